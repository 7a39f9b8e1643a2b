"""Choosing where shards run: in this process, in a process pool, or on Ray."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from spacy_pu.errors import InputError
from spacy_pu.scale.processes import LocalProcesses, Result, Shard, usable_cores
from spacy_pu.scale.ray_cluster import open_cluster


class Workers(Protocol):
    gpu_id: int  # the GPU that a worker should select, or -1

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        """Yield results in order. `work` is pickled once a worker, so it may hold a model."""
        ...


class ThisProcess:
    gpu_id = -1  # unused: this process has already selected its device

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        return map(work, shards)


@contextmanager
def open_workers(n_process: int, ray_address: str | None, gpu_id: int = -1) -> Iterator[Workers]:
    """Yield the workers that `--n-process` and `--ray-address` ask for."""
    if n_process < 1 and n_process != -1:
        raise InputError(f"--n-process is {n_process}.", "Give 1 or more, or -1 for every core.")
    # Ray is never started here: whatever its settings, it would query cloud metadata addresses.
    if ray_address == "local":
        count = n_process if n_process > 1 else 1 if gpu_id >= 0 else usable_cores()
        yield LocalProcesses(count, gpu_id)
    elif ray_address:
        with open_cluster(ray_address, n_process if n_process > 1 else None, gpu_id >= 0) as ray:
            yield ray
    elif n_process == 1:
        yield ThisProcess()
    else:
        yield LocalProcesses(usable_cores() if n_process == -1 else n_process, gpu_id)
