"""Timing a command in a process of its own, and spreading jobs over the cores."""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from multiprocessing import get_context
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from spacy_pu.progress import track
from spacy_pu.scale.processes import usable_cores

REPEATS = 3
# A small process in between, since a child's peak memory starts from that of its parent.
_MEASURE = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_module(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of `python -m ...`."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", *map(str, arguments)]
    seconds, kilobytes = map(float, subprocess.check_output(command).split())
    return seconds, kilobytes / 2**20


def taking_turns(jobs: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Repeat the measurements in turn, so that a slow spell of the machine falls on them all."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(REPEATS)]
    return {name: [found[name] for found in rounds] for name in jobs}


def in_parallel(work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]:
    with get_context("spawn").Pool(min(usable_cores(), len(jobs)), _one_thread) as pool:
        batches = track(pool.imap(work, jobs), "Benchmarking", len(jobs))
        return [result for batch in batches for result in batch]


def _one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
    warnings.simplefilter("ignore")


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
