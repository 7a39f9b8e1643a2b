"""How far a cue reaches in its sentence.

The method is ConText's (Harkema et al. 2009): a cue holds until a terminating word. Here a verb or
a preposition also bounds it, once it has reached a mention.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from spacy_pu.context.sentence import Item

MAX_WORDS_BETWEEN = 10  # in a row that are no mention, and have no separator among them
_MAX_WORDS_BACK = 3
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}


class Scopes:
    """Finds the mentions that a cue reaches, by their positions in `mentions`."""

    def __init__(self, text: str, items: list[Item], mentions: Sequence[tuple[int, int]]) -> None:
        self._text, self._items, self._mentions = text, items, mentions
        self._opening: dict[int, list[int]] = {}
        self._closing: dict[int, list[int]] = {}
        starts, ends = [item.start for item in items], [item.end for item in items]
        self._last_items = [bisect_left(starts, end) - 1 for _, end in mentions]
        for number, (start, _) in enumerate(mentions):
            self._opening.setdefault(bisect_right(ends, start), []).append(number)
            self._closing.setdefault(self._last_items[number], []).append(number)

    def reached(self, at: int, scope: str, flag: str) -> Iterator[int]:
        """Yield the mentions that the cue at a position marks.

        A cue inside a name, as in `migraine without aura`, holds only for the rest of that name.
        """
        if name_end := self._items[at].name_end:
            found = self._forward(at, flag, name_end) if scope == "forward" else ()
            yield from (number for number in found if self._mentions[number][1] <= name_end)
        elif scope == "forward":
            yield from self._forward(at, flag, len(self._text))
        elif scope == "backward":
            yield from self._backward(at, flag)
        elif scope == "adjacent":
            yield from self._adjacent(at)
        elif scope == "answer":
            yield from self._answered(at)
        else:
            yield from self._nearest(at, 1 if scope == "next" else -1)

    def _forward(self, cue: int, flag: str, limit: int) -> Iterator[int]:
        """Go on through a list of mentions. A phrase like `in the chest` is passed over."""
        words, has_reached, is_paused, list_layout, brackets = 0, False, False, "", 0
        for at in range(cue + 1, len(self._items)):
            item, before = self._items[at], self._items[at - 1]
            brackets += _BRACKETS.get(self._text[item.start : item.end], 0)
            if item.start >= limit or brackets < 0:
                return
            if item.layout:
                if self._text[before.start] == ":" and not has_reached:
                    list_layout = item.layout
                elif item.layout != list_layout:
                    return
                words, is_paused = 0, False
            if at in self._opening and not is_paused:
                yield from self._opening[at]
                has_reached = True
            roles = item.roles
            if item.name_end or at in self._opening:
                words = 0
            elif flag in roles.get("stop", ()):
                if self._text[item.start] not in ":：" or at > cue + 1:  # "Denies: fever" goes on
                    return
            elif flag in roles.get("forward", ()) or has_reached and flag in roles.get("verb", ()):
                return
            elif "separator" in roles:
                words, is_paused = 0, False
            elif has_reached and flag in roles.get("preposition", ()):
                is_paused = True
            elif (words := words + item.is_word) > MAX_WORDS_BETWEEN:
                return

    def _backward(self, cue: int, flag: str) -> Iterator[int]:
        """Go back through a list of mentions, to the start of the clause."""
        words, has_reached = 0, False
        for at in range(cue - 1, -1, -1):
            item = self._items[at]
            if self._items[at + 1].layout:
                return
            if at in self._closing:
                yield from self._closing[at]
                has_reached = True
            roles = item.roles
            if item.name_end or at in self._closing:
                words = 0
            elif any(flag in roles.get(scope, ()) for scope in ("stop", "backward")):
                return
            elif "separator" in roles:
                if not has_reached:  # the cue is about something that is no mention
                    return
                words = 0
            elif (has_reached and not roles.keys().isdisjoint(("preposition", "verb"))) or (
                words := words + item.is_word
            ) > _MAX_WORDS_BACK:
                return

    def _nearest(self, cue: int, step: int) -> Iterator[int]:
        """The one mention before or after a cue, with at most a few fillers between."""
        edges = self._opening if step > 0 else self._closing
        for at in range(cue + step, cue + step * (_MAX_WORDS_BACK + 2), step):
            if not 0 <= at < len(self._items) or self._items[max(at, at - step)].layout:
                return
            if at in edges:
                yield from edges[at]
                return
            if "filler" not in self._items[at].roles:
                return

    def _answered(self, cue: int) -> Iterator[int]:
        """The mention that a cue answers, as in `Fever: no` but not `Fever: no chills`."""
        items = self._items
        is_last = cue + 1 == len(items) or items[cue + 1].layout or not items[cue + 1].is_word
        if is_last and cue and not items[cue].layout:
            has_mark = self._text[items[cue - 1].start] in ":：?=-–|"
            yield from self._closing.get(cue - 1 - has_mark, ())

    def _adjacent(self, cue: int) -> Iterator[int]:
        """The mentions joined to a cue on either side: `normal tone and gait`, `gait is normal`.

        One that another word follows, as in `normal liver cells`, only describes that word.
        """
        items = self._items
        if self._is_plain(cue + 1) and not items[cue + 1].roles:
            return
        if not (following := list(self._joined(cue, 1))):
            yield from self._joined(cue, -1)
        for number in following:
            after = self._last_items[number] + 1
            if not self._is_plain(after) or items[after].roles:
                yield number

    def _is_plain(self, at: int) -> bool:
        """Whether there is a word at a position, on the same line, that starts no mention."""
        if at == len(self._items) or at in self._opening:
            return False
        return self._items[at].is_word and not self._items[at].layout

    def _joined(self, cue: int, step: int) -> Iterator[int]:
        """The nearest mention, and the rest of a list like `tone, bulk and strength`."""
        edges = self._opening if step > 0 else self._closing
        found, at = list(self._nearest(cue, step)), cue + step
        yield from found
        while found and at not in edges:
            at += step
        pending, is_closed = list[int](), False
        while found and 0 <= (at := at + step) < len(self._items):
            item = self._items[at]
            if self._items[max(at, at - step)].layout:
                return
            pending += edges.get(at, ())
            if not item.name_end:
                if "separator" not in item.roles or (not item.is_word and (is_closed or step < 0)):
                    return
                is_closed |= item.is_word
            elif is_closed:
                yield from pending
                pending = []
