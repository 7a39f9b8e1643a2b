"""An ordered map over Ray actors. Needs the ray extra."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import Any

from spacy_pu.errors import InputError, first_line
from spacy_pu.extras import require_extra
from spacy_pu.scale.processes import Result, Shard, limit_threads, prefetch

_MAX_RETRIES = 3  # of one shard, which may itself be what kills its worker
_MAX_WAIT_SECONDS = 10  # for CPUs or GPUs that an earlier step is still releasing


class _Actor:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        limit_threads(1)
        self._work = work

    def run(self, shard: Any) -> Any:
        return self._work(shard)


class RayActors:
    """A pool of Ray actors. One that dies is restarted, and its shards are run again."""

    def __init__(self, count: int | None, *, on_gpus: bool) -> None:
        self._count, self._resource = count, "GPU" if on_gpus else "CPU"
        self.gpu_id = 0 if on_gpus else -1  # Ray shows each actor only its own GPU

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        import ray

        count = self._free_slots()
        options = {"max_restarts": -1, "max_task_retries": _MAX_RETRIES}
        remote = ray.remote(num_cpus=1, num_gpus=int(self.gpu_id >= 0), **options)(_Actor)
        stored = ray.put(work)  # held to the end, since a restarted actor reads it again
        actors: list[Any] = []

        def submit(number: int, shard: Shard) -> Any:
            if number < count:  # so a short job starts no more actors than it needs
                actors.append(remote.remote(stored))
            return actors[number % count].run.remote(shard)

        try:
            yield from map(ray.get, prefetch(starmap(submit, enumerate(shards)), 3 * count))
        except ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), InputError):
                raise cause from None
            remedy = "Install the same spacy-pu on every node, and run the command again to resume."
            detail = str(error).strip().splitlines()[-1]
            raise InputError(f"A Ray worker failed ({detail}).", remedy) from error
        finally:
            for actor in actors if ray.is_initialized() else ():
                ray.kill(actor)

    def _free_slots(self) -> int:
        """Count the actors that can start now. Any more would wait for other jobs to end."""
        import ray

        def slots(resources: dict[str, float]) -> int:
            found = int(min(resources.get("CPU", 0), resources.get(self._resource, 0)))
            return min(found, self._count or found)

        wanted, deadline = slots(ray.cluster_resources()), time.monotonic() + _MAX_WAIT_SECONDS
        while (free := slots(ray.available_resources())) < wanted and time.monotonic() < deadline:
            time.sleep(0.1)
        if not free:
            cause = f"The Ray cluster has no free {self._resource}s."
            raise InputError(cause, "Wait for its other jobs to end, or add worker nodes.")
        return free


@contextmanager
def open_cluster(address: str, count: int | None, on_gpus: bool) -> Iterator[RayActors]:
    """Connect to Ray. A connection that the caller has already made is used, and left open."""
    require_extra("ray")
    import ray

    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            ray.init(address, log_to_driver=False, logging_level="error")
        except Exception as error:  # a timeout is a bare Exception
            cause = f"Ray cannot be reached at {address} ({first_line(error)})."
            raise InputError(cause, "Give its head node's address, or use --n-process.") from error
    try:
        yield RayActors(count, on_gpus=on_gpus)
    finally:
        if is_ours:
            ray.shutdown()
