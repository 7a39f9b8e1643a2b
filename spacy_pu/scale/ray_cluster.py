"""The same map on Ray's actors. Needs the ray extra."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any
from unittest.mock import patch

from spacy_pu.errors import InputError, first_line
from spacy_pu.extras import require_extra
from spacy_pu.scale.workers import Result, Shard, ahead, limit_threads

_RETRIES = 3  # of one shard, which may itself be what kills its worker
# Ray reads these on import. The first keeps it from swapping 127.0.0.1 for the network address.
_EMBEDDED = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


class _Actor:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        limit_threads(1)
        self._work = work

    def run(self, shard: Any) -> Any:
        return self._work(shard)


class RayActors:
    """A worker that dies is started again, and its shards are run again."""

    def __init__(self, count: int, *, on_gpus: bool) -> None:
        self._count, self._on_gpus = count, on_gpus

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        import ray

        actors: list[Any] = []

        def started() -> Iterator[Any]:
            """One by one, so that a short job starts no more than it needs."""
            options = {"max_restarts": -1, "max_task_retries": _RETRIES}
            remote = ray.remote(num_cpus=1, num_gpus=int(self._on_gpus), **options)(_Actor)
            stored = ray.put(work)
            for _ in range(self._count):
                actors.append(remote.remote(stored))
                yield actors[-1]

        try:
            pairs = zip(shards, cycle(started()), strict=False)
            tasks = (actor.run.remote(shard) for shard, actor in pairs)
            yield from map(ray.get, ahead(tasks, 3 * self._count))
        except ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), InputError):
                raise cause from None
            remedy = "Install the same spacy-pu on every node, and run the command again to resume."
            detail = str(error).strip().splitlines()[-1]
            raise InputError(f"A Ray worker failed ({detail}).", remedy) from error
        finally:
            for actor in actors if ray.is_initialized() else ():
                ray.kill(actor)


@contextmanager
def open_cluster(address: str, count: int | None, on_gpus: bool) -> Iterator[RayActors]:
    """A connection that the caller has already made is used as it is, and left open."""
    require_extra("ray")
    if address == "local":
        os.environ.update(_EMBEDDED)
    import ray

    is_ours = not ray.is_initialized()
    if is_ours:
        _connect(address, count)
    try:
        available = int(ray.cluster_resources().get("GPU" if on_gpus else "CPU", 0))
        if not available:
            cause = f"The Ray cluster has no {'GPU' if on_gpus else 'CPU'}s."
            raise InputError(cause, "Add worker nodes, or leave out --gpu-id.")
        yield RayActors(min(count or available, available), on_gpus=on_gpus)
    finally:
        if is_ours:
            ray.shutdown()


def _connect(address: str, count: int | None) -> None:
    import ray

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": "error"}
    try:
        if address == "local":
            _start_embedded(options | {"num_cpus": count})
        else:
            ray.init(address, **options)
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        cause = f"Ray cannot be reached at {address} ({first_line(error)})."
        raise InputError(cause, "Give its head node's address, or local.") from error


def _start_embedded(options: dict[str, Any]) -> None:
    import ray
    from ray._private import node, ray_constants

    if ray_constants.ENABLE_RAY_CLUSTER:
        cause = "Ray was imported too early to be kept off the network."
        raise InputError(cause, "Call ray.init yourself first, or do not import ray before.")

    # With the dashboard and the statistics off, Ray still starts this server, and all that it does
    # is to ask the clouds' metadata addresses where it is running.
    def no_api_server(self: Any, **settings: Any) -> None:
        self._webui_url = ""

    with patch.object(node.Node, "start_api_server", no_api_server):
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **options)
