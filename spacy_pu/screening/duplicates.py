"""Grouping the records that describe one publication."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy

from spacy_pu.records.reference import Reference
from spacy_pu.screening.comparison import Verdict, compare
from spacy_pu.screening.profile import Profile

_KEY_LETTERS = 30
_KEY_COUNT = 9
_MAX_BLOCK = 20  # in a larger block only neighbours are compared, which keeps the work linear
_NEIGHBOURS = 4
_MAX_CHECKED = 6  # members of a group that another group is checked against
_CACHED_PROFILES = 2048

Pair = tuple[int, int]


class DoubtfulPair(NamedTuple):
    """Two records that may be one publication, but were not merged, and why."""

    first: int
    second: int
    reason: str


class Duplicates(NamedTuple):
    """groups: the positions of each publication that has several records."""

    groups: list[list[int]]
    doubtful: list[DoubtfulPair]


def find_duplicates(references: Sequence[Reference], *, start: int = 0) -> Duplicates:
    """Find the certain and the doubtful duplicates. Those before `start` are known to be distinct.

    Only records that share a key are compared, and few of them are in memory at a time.
    """
    profile = lru_cache(_CACHED_PROFILES)(lambda at: Profile(references[at]))
    verdicts: dict[Pair, Verdict] = {}
    for pair in _candidate_pairs(references, profile, start):
        verdict = compare(*map(profile, pair))
        if verdict.strength or verdict.doubt:
            verdicts[pair] = verdict

    groups: dict[int, list[int]] = {}
    doubts = {pair: verdict.doubt for pair, verdict in verdicts.items() if verdict.doubt}
    # Strongest matches first, so that a sparse record cannot link two publications.
    for pair in sorted(verdicts.keys() - doubts.keys(), key=lambda p: (-verdicts[p].strength, p)):
        one, other = (groups.setdefault(at, [at]) for at in pair)
        if one is other or max(one[0], other[0]) < start:
            continue
        across = product(one[:_MAX_CHECKED], other[:_MAX_CHECKED])
        unmatched = (p for p in across if not verdicts.get((min(p), max(p)), Verdict()).strength)
        if any(compare(*map(profile, p)).is_different for p in unmatched):
            doubts[pair] = "They match, but another copy of one of them does not."
            continue
        smaller, larger = sorted((one, other), key=len)
        larger += smaller
        larger.sort()
        groups.update(dict.fromkeys(smaller, larger))

    doubtful: dict[Pair, DoubtfulPair] = {}
    for pair, reason in sorted(doubts.items()):
        first, second = sorted(groups.get(at, [at])[0] for at in pair)
        if first != second and second >= start:
            doubtful.setdefault((first, second), DoubtfulPair(*pair, reason))
    found = sorted(group for at, group in groups.items() if group[0] == at and len(group) > 1)
    return Duplicates(found, list(doubtful.values()))


def _keys(profile: Profile) -> list[object]:
    """Return blocking keys. A duplicate shares at least one, whichever field has a typo."""
    reference, title, author = profile.reference, profile.title, profile.first_author
    return [
        reference.doi,
        reference.pmid,
        title,
        len(title) >= _KEY_LETTERS and title[:_KEY_LETTERS],
        len(title) >= _KEY_LETTERS and title[-_KEY_LETTERS:],
        profile.volume and profile.page and (profile.volume, profile.page),
        author and profile.year and (author, profile.year, title[:8]),
        author and profile.page and (author, profile.page),
        "".join(filter(str.isalnum, reference.abstract[:200].casefold()))[:100],
    ]


def _sort_key(one: Profile) -> tuple:
    return one.title, one.first_author, one.year, one.volume, one.page, one.reference.abstract[:100]


def _candidate_pairs(
    references: Sequence[Reference], profile: Callable[[int], Profile], start: int
) -> Iterator[Pair]:
    keys = numpy.zeros((len(references), _KEY_COUNT), dtype="int64")
    for position, reference in enumerate(references):
        keys[position] = [hash(key) if key else 0 for key in _keys(Profile(reference))]
    codes = [numpy.zeros(0, dtype="int64")]
    for column in keys.T:
        order = numpy.argsort(column, kind="stable")
        values, firsts, sizes = numpy.unique(column[order], return_index=True, return_counts=True)
        shared = (sizes > 1) & (values != 0)
        blocks = (
            order[a : a + n].tolist() for a, n in zip(firsts[shared], sizes[shared], strict=True)
        )
        pairs = (pair for block in blocks if block[-1] >= start for pair in _pairs(block, profile))
        codes.append(numpy.fromiter((a * len(keys) + b for a, b in pairs if b >= start), "int64"))
    return (divmod(int(code), len(keys)) for code in numpy.unique(numpy.concatenate(codes)))


def _pairs(block: list[int], profile: Callable[[int], Profile]) -> Iterator[Pair]:
    if len(block) <= _MAX_BLOCK:
        yield from combinations(block, 2)
        return
    block.sort(key=lambda at: _sort_key(profile(at)))
    for place, at in enumerate(block):
        for other in block[place + 1 : place + 1 + _NEIGHBOURS]:
            yield min(at, other), max(at, other)
