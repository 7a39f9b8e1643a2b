"""Names that other words interrupt: `breast and ovarian cancer`, `absent left thumb`."""

from collections.abc import Iterator, Sequence
from itertools import compress, count, takewhile
from typing import NamedTuple

from spacy_pu.terms.index import WordIndex

MAX_ITEM_UNITS = 3  # of one of the things that are listed, such as `low - set`
MAX_ITEMS = 5
MAX_PART_UNITS = 5  # of a name, on each side of the gap


class Gap(NamedTuple):
    """Units that a name may leave out.

    item: the units of the enumeration's item that stands next to the shared words; none for
        an inserted word or a short form in brackets.
    shares_ending: whether the shared words follow the gap; else they come before it.
    """

    start: int
    end: int
    item: Sequence[str]
    shares_ending: bool


def interrupted_names(units: Sequence[str], index: WordIndex) -> Iterator[tuple[int, Gap, int]]:
    """The first unit, the gap and the last unit of each pair of runs that may be one name."""
    for gap in _gaps(units, index):
        if gap.start < 1 or gap.end >= len(units) or units[gap.end] in index.stops:
            continue
        before, after = units[gap.start - 1], units[gap.end]
        if index.start[after] is None:
            continue
        if before not in index.function_words and index.start[before] is None:
            continue
        for first in range(gap.start - 1, max(gap.start - MAX_PART_UNITS, 0) - 1, -1):
            if units[first] in index.stops:
                if units[first] in index.function_words or units[first] == "-":
                    continue
                break
            state = index.walk(units[first : gap.start])
            if state is None or not state.names:
                break
            for last in range(gap.end, min(gap.end + MAX_PART_UNITS, len(units))):
                if units[last] in index.passed_over:
                    continue
                if (state := state[units[last]]) is None:
                    break
                if state.terms and _is_parallel(units, first, gap, last, index):
                    yield first, gap, last


def _is_parallel(units: Sequence[str], first: int, gap: Gap, last: int, index: WordIndex) -> bool:
    """Whether the other item makes a listed name too, or is a single word in a plain compound."""
    before, after = units[first : gap.start], units[gap.end : last + 1]
    if "," in after:
        return False
    is_plain = index.function_words.isdisjoint([*before, *after])
    is_pair = len(gap.item) == 1 and "," not in units[gap.start : gap.end]
    if not gap.item or (is_plain and gap.shares_ending and is_pair):
        return True
    if gap.shares_ending:
        others = [[*before[:n], *gap.item, *after] for n in range(len(before))]
    else:
        others = [[*before, *gap.item, *after[n + 1 :]] for n in range(len(after))]
    return any(state and state.terms for state in map(index.walk, others))


def _gaps(units: Sequence[str], index: WordIndex) -> Iterator[Gap]:
    openers = index.lexicon.conjunctions | index.lexicon.insertions | {"("}
    if openers.isdisjoint(units):
        return
    links = index.function_words | {"'"}
    for at in compress(count(), map(openers.__contains__, units)):
        if units[at] in index.lexicon.insertions:
            yield Gap(at, at + 1, (), shares_ending=True)
            continue
        if units[at] == "(":
            if units[at + 2 : at + 3] == [")"] and not index.lexicon.is_relation(units[at + 1]):
                yield Gap(at, at + 3, (), shares_ending=True)
            continue
        # Each separator as its start and its end: `, and` and `and / or` are one.
        end = at + (3 if units[at + 1 : at + 2] == ["/"] else 1)
        separators = [(at - (units[at - 1 : at] == [","]), end)]
        for number in range(MAX_ITEMS):
            start = separators[number][0]
            edges = _item_edges(units, start - 1, -1, index)
            for edge in edges:
                item, first = units[edge:start], edge - (units[edge - 1 : edge] == ["-"])
                for _, stop in separators:
                    if units[first - 1] in index.function_words:  # `of the lip and of the palate`
                        stop += len([*takewhile(links.__contains__, units[stop : stop + 3])])
                    yield Gap(first, stop, item, shares_ending=False)
            if not edges or units[edges[-1] - 1 : edges[-1]] != [","]:
                break
            separators.append((edges[-1] - 1, edges[-1]))
        for edge in _item_edges(units, end, 1, index):
            item, after = units[end : edge + 1], edge + 1 + (units[edge + 1 : edge + 2] == ["-"])
            for start, _ in separators:
                # A hyphen may hang on an item, as in `T- and B-cells`.
                yield Gap(start - (units[start - 1] == "-"), after, item, shares_ending=True)


def _item_edges(units: Sequence[str], start: int, step: int, index: WordIndex) -> list[int]:
    """Where an item that has this unit at one end may have its other end."""
    edges = []
    for at in range(start, start + step * MAX_ITEM_UNITS, step):
        if not 0 <= at < len(units) or (units[at] != "-" and units[at] in index.stops):
            break
        if units[at] != "-":
            edges.append(at)
    return edges
