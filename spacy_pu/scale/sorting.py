"""Sorting more items than fit in memory."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

from spacy_pu.scale.shards import Spool

T = TypeVar("T")

RUN_ITEMS = 50_000
_BLOCK_ITEMS = 100  # merging holds one block of each run


class Sorter(Generic[T]):
    """A stable merge sort, whose sorted runs are kept in a temporary file."""

    def __init__(self, key: Callable[[T], Any], items: Iterable[T] = ()) -> None:
        self._key = key
        self._blocks: Spool[list[T]] = Spool()
        self._runs: list[range] = []
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        """Add items."""
        rest = iter(items)
        while run := sorted(islice(rest, RUN_ITEMS), key=self._key):
            first = len(self._blocks)
            self._blocks.extend(
                run[at : at + _BLOCK_ITEMS] for at in range(0, len(run), _BLOCK_ITEMS)
            )
            self._runs.append(range(first, len(self._blocks)))

    def __iter__(self) -> Iterator[T]:
        runs = ((item for at in run for item in self._blocks[at]) for run in self._runs)
        return heapq.merge(*runs, key=self._key)
