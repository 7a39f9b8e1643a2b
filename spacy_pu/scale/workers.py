"""One ordered map over shards, whoever runs it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any, Protocol, TypeVar

from spacy_pu.errors import InputError

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_work: Any = None  # in a worker process, what it does with each shard


class Workers(Protocol):
    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        """Results in order. `work` is pickled once for each worker, so it may hold a model."""
        ...


class ThisProcess:
    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        return map(work, shards)


class LocalProcesses:
    def __init__(self, count: int) -> None:
        self._count = count

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        threads = max(1, usable_cores() // self._count)
        # A fork would inherit torch's thread pools in a broken state.
        pool = ProcessPoolExecutor(self._count, get_context("spawn"), _start, (work, threads))
        try:
            futures = (pool.submit(_run, shard) for shard in shards)
            yield from (future.result() for future in ahead(futures, 2 * self._count))
        except BrokenProcessPool:
            raise InputError(
                "A worker process died, perhaps for lack of memory.",
                "Run the command again to resume, with a lower --n-process. In a Python script, "
                'put the call under `if __name__ == "__main__":`.',
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def open_workers(n_process: int, ray_address: str | None, gpu_id: int = -1) -> Iterator[Workers]:
    if n_process < 1 and n_process != -1:
        raise InputError(f"--n-process is {n_process}.", "Give 1 or more, or -1 for every core.")
    if ray_address:
        from spacy_pu.scale.ray_cluster import open_cluster

        with open_cluster(ray_address, n_process if n_process > 1 else None, gpu_id >= 0) as ray:
            yield ray
    elif n_process == 1:
        yield ThisProcess()
    else:
        yield LocalProcesses(usable_cores() if n_process == -1 else n_process)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterable[Result], count: int) -> Iterator[Result]:
    """The items, drawn `count` early: enough to keep workers busy, and no more in memory."""
    waiting: deque[Result] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def limit_threads(threads: int) -> None:
    import torch

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(threads)


def _start(work: Callable[[Any], Any], threads: int) -> None:
    global _work
    _work = work
    limit_threads(threads)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """The workers of a killed job would otherwise wait for ever, each holding a model."""
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(shard: Any) -> Any:
    return _work(shard)
