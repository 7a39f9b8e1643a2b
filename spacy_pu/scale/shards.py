"""Splitting a stream into shards, and lists that are stored on disk."""

import pickle
import tempfile
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from spacy_pu.errors import InputError

T = TypeVar("T")


def in_shards(items: Iterable[T], limit: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Group items into lists. Each ends with the item that brings its size to `limit`."""
    shard: list[T] = []
    size = 0
    for item in items:
        shard.append(item)
        size += size_of(item)
        if size >= limit:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


class LazyList(Sequence[T]):
    """A list whose items are made when they are asked for."""

    def __init__(self, length: int, item_at: Callable[[int], T]) -> None:
        self._positions, self._item_at = range(length), item_at

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._item_at(position) for position in self._positions[index]]
        return self._item_at(self._positions[index])


def concatenated(*parts: Sequence[T]) -> LazyList[T]:
    """Join sequences without reading them."""
    starts = [0, *accumulate(map(len, parts))]

    def item_at(position: int) -> T:
        part = bisect_right(starts, position) - 1
        return parts[part][position - starts[part]]

    return LazyList(starts[-1], item_at)


class Spool(LazyList[T]):
    """A list that grows in a nameless temporary file, which only this process unpickles."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        file, offsets = tempfile.TemporaryFile(), array("q", [0])  # noqa: SIM115 - closed below

        def item_at(position: int) -> T:
            file.seek(offsets[position])
            return pickle.loads(file.read(offsets[position + 1] - offsets[position]))

        weakref.finalize(item_at, file.close)
        super().__init__(0, item_at)
        self._file, self._offsets = file, offsets
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        """Store more items."""
        file, offsets = self._file, self._offsets
        try:
            file.seek(offsets[-1])
            for item in items:
                offsets.append(offsets[-1] + file.write(pickle.dumps(item)))
            file.flush()
        except OSError as error:
            cause = f"A temporary file could not be written ({error.strerror})."
            remedy = "Point TMPDIR at a disk with room for the input."
            raise InputError(cause, remedy, tempfile.gettempdir()) from None
        self._positions = range(len(offsets) - 1)
