"""Cutting long inputs into windows, and windows into batches with little padding."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple


class Window(NamedTuple):
    """The encoder reads the words `seen`; the words `kept` take their vectors from it."""

    seen: range
    kept: range


def plan_windows(sizes: Sequence[int], limit: int, context: int) -> Iterator[Window]:
    """Windows of at most `limit` pieces, whose kept parts cover every word once.

    Each kept part has up to `context` pieces on either side. No word may be larger than
    `limit - 2 * context`.
    """
    before = [0, *accumulate(sizes)]
    start = 0
    while start < len(sizes):
        left = bisect_left(before, before[start] - context, hi=start)
        right = bisect_right(before, before[left] + limit) - 1
        stop = right
        if right < len(sizes):
            stop = bisect_right(before, before[left] + limit - context) - 1
        yield Window(range(left, right), range(start, stop))
        start = stop


def batch_by_length(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Indices of similar length together, up to `max_pieces` in a batch with its padding."""
    batch: list[int] = []
    pieces = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        # A further call of the encoder costs about as much as this many pieces of padding.
        wasteful = padded - pieces - lengths[index] > max_pieces // 16
        if batch and (padded > max_pieces or wasteful):
            yield batch
            batch, pieces = [], 0
        batch.append(index)
        pieces += lengths[index]
    if batch:
        yield batch


def batch_without_padding(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Yield indices of equal length together, up to `max_pieces` in a batch."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, rows in by_length.items():
        size = max(1, max_pieces // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
