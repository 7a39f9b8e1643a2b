"""An ordered map over a pool of local processes.

joblib does not suit: it draws every shard however slowly the results are used, and its workers
outlive a killed job.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any, TypeVar

from spacy_pu.errors import InputError

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_work: Any = None  # in a worker process, what it does with each shard


@dataclass
class LocalProcesses:
    count: int
    gpu_id: int = -1

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        threads = max(1, usable_cores() // self.count)
        # A fork need not build the work again, but would inherit torch's threads in a broken state.
        may_fork = sys.platform == "linux" and "torch" not in sys.modules
        context = get_context("fork" if may_fork else "spawn")
        pool = ProcessPoolExecutor(self.count, context, _start, (work, threads))
        try:
            futures = (pool.submit(_run, shard) for shard in shards)
            yield from (future.result() for future in prefetch(futures, 2 * self.count))
        except BrokenProcessPool:
            raise InputError(
                "A worker process died, perhaps for lack of memory.",
                "Run the command again to resume, with a lower --n-process. In a Python script, "
                'put the call under `if __name__ == "__main__":`.',
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prefetch(items: Iterable[Result], count: int) -> Iterator[Result]:
    """Yield the items, drawing `count` in advance to keep the workers busy in bounded memory."""
    waiting: deque[Result] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def limit_threads(threads: int) -> None:
    os.environ.update(TOKENIZERS_PARALLELISM="false", OMP_NUM_THREADS=str(threads))
    if torch := sys.modules.get("torch"):  # label has no need of it
        torch.set_num_threads(threads)


def _start(work: Callable[[Any], Any], threads: int) -> None:
    global _work
    _work = work
    limit_threads(threads)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the job is killed, instead of waiting for ever with a model in memory."""
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(shard: Any) -> Any:
    return _work(shard)
