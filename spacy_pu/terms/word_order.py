"""Whether a name still means the same when its words are written in another order."""

from collections.abc import Sequence
from itertools import pairwise

from spacy_pu.terms.lexicon import Lexicon
from spacy_pu.terms.variants import GREEK, JOINS, Word, is_marker

Pairs = list[tuple[int, int]]  # the position of each content word in the name, and in the text


def can_be_reordered(listed: Sequence[Word], written: Sequence[Word]) -> bool:
    """Whether both are free of punctuation, but for hyphens, elisions and the name's commas."""
    return (
        not (listed[0].gap or listed[-1].gap or written[0].gap or written[-1].gap)
        and all(gap.strip() in JOINS or gap == ", " for gap in _gaps(listed))
        and all(gap.strip() in JOINS and " -" not in gap for gap in _gaps(written))
    )


def _gaps(words: Sequence[Word]) -> list[str]:
    return [b.gap for a, b in pairwise(words) if not (b.gap == "'" and a.text.isalpha())]


def content_words(words: Sequence[Word], lexicon: Lexicon) -> list[int]:
    """The positions of all but the function words; none if one of those is first or last."""
    found = [
        at
        for at, word in enumerate(words[:-1])
        if word.lower not in lexicon.function_words or (len(word.text) == 1 and word.text.isupper())
    ]
    return found if found and (found[0], found[-1]) == (0, len(words) - 2) else []


class Reordering:
    """A name's content words, numbered in its order, and where the text has them.

    cuts: the words that the text does not have right after the word before them.
    listed_links, written_links: the words that follow a function word.
    markers: the numbers and letters.
    """

    def __init__(self, listed: Sequence[Word], written: Sequence[Word], pairs: Pairs) -> None:
        ours, theirs = zip(*pairs, strict=True)
        self._listed, self._written = [listed[at] for at in ours], [written[at] for at in theirs]
        self._ranks = ranks = list(map(sorted(theirs).index, theirs))
        self.cuts = {n for n in range(1, len(pairs)) if ranks[n] != ranks[n - 1] + 1}
        self.listed_links = {n for n, at in enumerate(ours) if n and at - 1 not in ours}
        self.written_links = {n for n, at in enumerate(theirs) if at and at - 1 not in theirs}
        self._before_first = written[theirs[0] - 1].lower if theirs[0] else ""
        self.markers = [n for n, word in enumerate(self._listed) if is_marker(word.lower)]

    def keeps_roles(self, lexicon: Lexicon) -> bool:
        """Whether nothing has moved past a word like `without`, and markers mark the same words."""
        for n, word in enumerate(self._listed):
            has_moved = {n, n + 1} & self.cuts or max(self._ranks[: n + 1]) != n
            if has_moved and lexicon.is_relation(word.lower):
                return False
        return all(map(self._marks_the_same, self.markers))

    def turns_around(self, lexicon: Lexicon) -> bool:
        """Whether the first word has taken another role: `prey of birds`, `the pain is back`."""
        if self._before_first not in lexicon.copulas:
            return bool(self.listed_links) and 0 in self.written_links
        first = self._written[0].lower
        return lexicon.words.is_stop_word(first) and not lexicon.is_modifier(first)

    def _marks_the_same(self, n: int) -> bool:
        listed, written = self._listed[n], self._written[n]
        if len(listed.text) == 1 and listed.text.isupper() and written.text.islower():
            return False  # `a protein` is not `protein A`
        if len(self.markers) == 1 and GREEK.get(listed.lower, listed.lower) in GREEK.values():
            return True  # `alpha interferon` is `interferon alpha`
        if len(self.markers) > 1 and len(self.cuts) > 1:
            return not {n, n + 1} & self.cuts
        # It stays with the word before it or, if it opens a phrase, with the one after it.
        opens = not n or n in self.listed_links or "," in listed.gap
        return n + opens not in self.cuts

    def splits_a_compound(self) -> bool:
        """Whether a function word has come between two words, as in `blood in vessels`."""
        return bool(self.written_links - self.listed_links - self.cuts - {0})

    def is_marked(self) -> bool:
        """Whether a function word or a marker shows the new order. `cell stem` has neither."""
        return bool(self.markers or self.listed_links ^ self.written_links)

    def trails_its_modifier(self, lexicon: Lexicon) -> bool:
        """Whether a leading modifier now follows the rest, as in the note `ears small`."""
        first = self._listed[0].lower
        return (
            len(self.cuts) == 1 and first == self._written[0].lower and lexicon.is_modifier(first)
        )
