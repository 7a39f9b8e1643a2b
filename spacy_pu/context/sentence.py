"""A sentence as a row of words and cue phrases, with the mentions that lie on them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from spacy_pu.context.rules import CueIndex, Phrase, Roles
from spacy_pu.text import gaps_and_folded_units

NO_ROLES: Roles = {}

_WRAPPED_LINE_CHARACTERS = 60  # a shorter line was ended on purpose
_BULLET = re.compile(r"[-*•·–]\s|\d+[.)]\s")
_OPEN_ROLES = ("forward", "separator", "preposition")


@dataclass(slots=True)
class Item:
    """A word, or a phrase of the rules.

    name_end: the end of the mention that it is a part of, or 0.
    layout: "line" or "bullet" if it starts a new line which does not just continue the last.
    """

    start: int
    end: int
    roles: Roles
    is_word: bool
    name_end: int
    layout: str


def split_sentence(text: str, mentions: Sequence[tuple[int, int]], index: CueIndex) -> list[Item]:
    """Match the longest phrase at each word. None may cut across the edge of a mention."""
    parts, words = gaps_and_folded_units(text)
    edges = list(accumulate(map(len, parts)))
    starts, ends = edges[0::2], edges[1::2]
    name_ends, is_joined = [0] * len(words), [False] * (len(words) + 1)
    for start, end in mentions:
        first, last = bisect_right(ends, start), bisect_left(starts, end, hi=len(words))
        for at in range(first, last):
            name_ends[at] = max(name_ends[at], end)
            is_joined[at] |= at > first
    items: list[Item] = []
    stop, line_start, prefixes = 0, 0, index.prefixes
    for at, word in enumerate(words):
        if at < stop:
            continue
        stop, roles, name_end = at + 1, NO_ROLES, name_ends[at]
        phrase: Phrase = (word,)
        last = stop
        while phrase in prefixes:
            if (found := index.roles.get(phrase)) and (
                ends[last - 1] <= name_end or not (is_joined[at] or is_joined[last])
            ):
                stop, roles = last, found
            if last == len(words):
                break
            phrase, last = (*phrase, words[last]), last + 1
        start, end, layout = starts[at], ends[stop - 1], ""
        if roles and name_end:
            # A terminology may list `family history` or `no`, which stay cues. `NO` is a gas.
            is_whole = not (is_joined[at] or is_joined[stop] or text[start:end].isupper())
            name_end = 0 if is_whole else name_end
        if "\n" in parts[2 * at] and items and not is_joined[at]:
            layout, line_start = _layout(text, items, start, line_start), start
        items.append(Item(start, end, roles, word[:1].isalnum(), name_end, layout))
    return items


def _layout(text: str, items: list[Item], start: int, line_start: int) -> str:
    """What a line end between the last item and `start` means."""
    if _BULLET.match(text, start):
        return "bullet"
    before = items[-1]
    if "answer" in before.roles and len(items) > 1 and not items[-2].is_word:
        return "line"
    is_wrapped = before.end - line_start >= _WRAPPED_LINE_CHARACTERS and text[start].islower()
    is_open = not before.name_end and not before.roles.keys().isdisjoint(_OPEN_ROLES)
    return "" if is_wrapped or is_open else "line"
