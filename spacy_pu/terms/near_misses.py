"""Text that almost matches a term."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from wordfreq import get_frequency_dict

from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units

MAX_MISSPELLING_FREQUENCY = 1e-7  # in general text: about the 100,000 commonest words are above it

_HYPHEN = re.compile("[-\u2010-\u2015]")
_LONG_WORD = re.compile(r"\b[^\W\d_]{7,40}\b")  # in shorter words, one letter makes another word


class NearMiss(NamedTuple):
    """A text that differs slightly from a term, with its count."""

    text: str
    term: Term
    difference: str  # "case", "plural", "hyphen" or "spelling"
    times: int


class NearMissFinder:
    """Collects near misses. `caseless` are the labels whose initial capitals mean nothing."""

    def __init__(self, terms: Iterable[Term], lang: str, caseless: Collection[str] = ()) -> None:
        self._caseless = caseless
        self._lang = lang
        self._originals = {Term(_HYPHEN.sub(" ", t.text), t.label): t for t in terms}
        self._loose = TermMatcher(case="fold", plurals=True)
        self._loose.add(term for term in self._originals if term.text.strip())
        self._found: Counter[tuple[str, Term]] = Counter()
        self._words: Counter[str] = Counter()

    def read(self, text: str, hits: list[Hit]) -> None:
        """Count the near misses in a text, outside its hits."""
        matched = bytearray(len(text))
        for start, end, _ in hits:
            matched[start:end] = b"\1" * (end - start)
        for start, end, terms in leftmost_longest(self._loose.candidates(_HYPHEN.sub(" ", text))):
            if 0 in matched[start:end]:
                self._found[" ".join(text[start:end].split()), self._originals[terms[0]]] += 1
                matched[start:end] = b"\1" * (end - start)
        self._words.update(w[0] for w in _LONG_WORD.finditer(text) if not matched[w.start()])

    def near_misses(self) -> list[NearMiss]:
        """The near misses so far, the most frequent first."""
        found = [NearMiss(*pair, _difference(*pair), times) for pair, times in self._found.items()]
        return sorted([*found, *self._misspellings()], key=lambda miss: (-miss.times, miss.text))

    def _misspellings(self) -> Iterator[NearMiss]:
        """Two words are near if leaving out a letter of one, or of each, makes them equal."""
        frequencies: dict[str, float] = {}
        with suppress(LookupError):  # wordfreq lacks the language
            frequencies = get_frequency_dict(self._lang)
        words_by_form = defaultdict(list)
        for word in self._words:
            # A word of the general language is no misspelling, and a long list is near many.
            if frequencies.get(word.lower(), 0) < MAX_MISSPELLING_FREQUENCY:
                for form in _shortened(word.lower()):
                    words_by_form[form].append(word)
        nearest: dict[str, Term] = {}
        for term in self._originals.values():
            if _LONG_WORD.fullmatch(term.text):
                forms = _shortened(term.text.lower())
                nearest |= {w: term for form in forms for w in words_by_form.get(form, ())}
        for word, term in nearest.items():
            is_derived = word[:-1].lower() == term.text[:-1].lower()  # hypoxic, hypoxia
            keeps_capital = word[0].isupper() or term.text[0].islower()
            if not is_derived and (keeps_capital or term.label in self._caseless):
                yield NearMiss(word, term, "spelling", self._words[word])


def _shortened(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(1, len(word) + 1)}


def _difference(text: str, term: Term) -> str:
    if folded_units(text) == folded_units(term.text):
        return "case"
    written, listed = (folded_units(_HYPHEN.sub(" ", part)) for part in (text, term.text))
    return "hyphen" if written == listed else "plural"
