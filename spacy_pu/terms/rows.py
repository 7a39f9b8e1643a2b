"""Rows of words as arrays of numbers, so that a long list is indexed without a loop over it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, count, repeat
from typing import Self

import numpy


class Rows:
    """A row of strings for each name.

    values: the distinct strings, in order of appearance.
    items: the rows one after another, as positions in `values`.
    sizes: the length of each row.
    """

    def __init__(self, values: list[str], items: numpy.ndarray, sizes: numpy.ndarray) -> None:
        self.values, self.items, self.sizes = values, items, sizes
        self.starts = numpy.cumsum(sizes) - sizes

    @classmethod
    def of(cls, items: Iterable[str], sizes: Iterable[int], known: Sequence[str] = ()) -> Self:
        """Number the strings of rows that follow one another, after those that are `known`."""
        numbers = defaultdict(count(len(known)).__next__, zip(known, count()))
        numbered = numpy.fromiter(map(numbers.__getitem__, items), numpy.int32)
        return cls(list(numbers), numbered, numpy.fromiter(sizes, numpy.int64))

    @classmethod
    def split(cls, texts: Sequence[str]) -> Self:
        """Cut each text at its spaces. No row is empty."""
        items = chain.from_iterable(map(str.split, texts, repeat(" ")))
        return cls.of(items, [text.count(" ") + 1 for text in texts])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> list[str]:
        start, size = self.starts.item(row), self.sizes.item(row)
        return list(map(self.values.__getitem__, self.items[start : start + size].tolist()))

    @property
    def owners(self) -> numpy.ndarray:
        """The row of each item."""
        return numpy.repeat(numpy.arange(len(self), dtype=numpy.int32), self.sizes)

    @property
    def ends(self) -> tuple[numpy.ndarray, numpy.ndarray]:
        """The first and the last item of each row, none of which may be empty."""
        return self.items[self.starts], self.items[self.starts + self.sizes - 1]

    @cached_property
    def keys(self) -> numpy.ndarray:
        """A 64-bit hash of each row that ignores the order of its items."""
        hashes = numpy.random.default_rng(0).integers(2**64, size=len(self.values), dtype="uint64")
        return self.sums(hashes)

    def where(self, test: Callable[[str], object]) -> numpy.ndarray:
        """Whether each of `values` passes a test."""
        return numpy.fromiter(map(test, self.values), bool, len(self.values))

    def sums(self, weights: numpy.ndarray) -> numpy.ndarray:
        """Add up the weights of each row's items, given one for each of `values`."""
        totals = numpy.zeros(len(self.items) + 1, "uint64")
        numpy.cumsum(weights[self.items], out=totals[1:])
        return totals[self.starts + self.sizes] - totals[self.starts]

    def flat_map(self, function: Callable[[str], Sequence[str]]) -> Self:
        """Replace each item by any number of others. It is called once for each of `values`."""
        results = list(map(function, self.values))
        inner = self.of(chain.from_iterable(results), map(len, results))
        sizes = inner.sizes[self.items]
        shifts = inner.starts[self.items] - (numpy.cumsum(sizes) - sizes)
        items = inner.items[numpy.repeat(shifts, sizes) + numpy.arange(sizes.sum())]
        return type(self)(inner.values, items, self.sums(inner.sizes).astype(numpy.int64))

    def plus(self, rows: Sequence[Sequence[str]]) -> Self:
        """Return these rows, and then some more."""
        if not rows:
            return self
        more = self.of(chain.from_iterable(rows), map(len, rows), self.values)
        items, sizes = numpy.append(self.items, more.items), numpy.append(self.sizes, more.sizes)
        return type(self)(more.values, items, sizes)


class Groups:
    """The members that have each of the keys from 0 to `count`, in ascending order."""

    def __init__(self, keys: numpy.ndarray, members: numpy.ndarray, count: int) -> None:
        self.sizes = numpy.bincount(keys, minlength=count)
        self._edges = numpy.append(0, numpy.cumsum(self.sizes))
        # Sorting the pairs as single numbers is several times as fast as argsort.
        self._members = numpy.sort(keys.astype(numpy.int64) << 32 | members).astype(numpy.int32)

    def __getitem__(self, key: int) -> list[int]:
        return self._members[self._edges.item(key) : self._edges.item(key + 1)].tolist()
