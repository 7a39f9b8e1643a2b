"""Leftmost-longest matching of a term list, on an Aho-Corasick automaton.

The automaton reads each unit of a text as a code of three characters. That keeps it small, puts
every hit on word boundaries, and makes a position in the scan a unit's number times three. It finds
text that may be a term, and the matching rules then decide whether it is.
"""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from itertools import accumulate, compress, count
from typing import Any, NamedTuple, Self

import ahocorasick

from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms, plural, variant_stem
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

_CODE_LENGTH = 3
_UNKNOWN_UNIT = " " * _CODE_LENGTH
MAX_REMEMBERED = 100_000


class Hit(NamedTuple):
    """Characters of a text, and the terms that match them: one for each label, in label order."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def is_ambiguous(self) -> bool:
        """Whether the text fits several labels."""
        return len(self.terms) > 1


class _Codes(dict[str, str]):
    """The code of each unit. With variants, units share their stem's code, and a hyphen has none.

    Where `learns` is false, a unit of no term gets a code that matches nothing.
    """

    def __init__(self, stems: dict[str, str], *, variants: bool, learns: bool) -> None:
        self._stems, self._variants, self._learns = stems, variants, learns

    def __missing__(self, unit: str) -> str:
        stem = variant_stem(unit) if self._variants else unit
        if self._learns and stem not in self._stems:
            # Each position has a range of its own, so a key cannot match across two codes. The
            # first ranges are small because the automaton searches a node's children one by one.
            n = len(self._stems)
            self._stems[stem] = chr(64 + n % 32) + chr(256 + n // 32 % 128) + chr(512 + n // 4096)
        code = self[unit] = self._stems.get(stem, _UNKNOWN_UNIT)
        return code


class TermMatcher:
    """Finds terms in text. It takes the rules, or else their settings, like `case="fold"`."""

    def __init__(
        self, rules: MatchRules | None = None, *, like: "TermMatcher | None" = None, **settings: Any
    ) -> None:
        self.rules = rules or MatchRules(**settings)
        self.terms: list[Term] = []
        self._stems = {"": ""}
        self._by_key: dict[str, Collection[Term]] = {}
        self._has_edge_hyphens = False
        self._automaton: Any = None
        self._forget()

    def with_rules(self, rules: MatchRules) -> Self:
        """Return a matcher that shares this index, so `plurals` and `variants` must not differ."""
        self._build()
        other = copy(self)
        other.rules = rules
        other._forget()
        return other

    def add(self, terms: Iterable[Term], *, check: bool = True) -> dict[str, list[str]]:
        """Add terms and, with `check`, return the conflicts that they are part of."""
        self._automaton = None
        self._forget()
        variants, plurals = self.rules.variants, self.rules.plurals
        by_key, shared = self._by_key, set()
        code = _Codes(self._stems, variants=variants, learns=True).__getitem__
        for term in terms:
            forms = name_forms(term.text) if variants else [term.text]
            if plurals and (spelled := spelling(term.text))[-1:].isalpha():
                forms.append(plural(spelled))
            for number, form in enumerate(forms):
                units = folded_units(form)
                key = "".join(map(code, units))
                known = by_key.get(key, ())
                if term in known:
                    if number:
                        continue
                    break
                if isinstance(known, dict):
                    known[term] = None
                else:  # a tuple is smaller, and a dict is quicker if many concepts share a name
                    by_key[key] = dict.fromkeys([*known, term]) if known else (term,)
                if not number:
                    self.terms.append(term)
                    if known:
                        shared.add(key)
                    if variants and "-" in (*units[:1], *units[-1:]):
                        self._has_edge_hyphens = True
        return self._conflicts(by_key[key] for key in shared) if check else {}

    def conflicts(self) -> dict[str, list[str]]:
        """The terms that can match the same text under several labels, with those labels."""
        return self._conflicts(terms for terms in self._by_key.values() if len(terms) > 1)

    def _conflicts(self, groups: Iterable[Collection[Term]]) -> dict[str, list[str]]:
        found = {}
        for group in groups:
            texts = {term.text for term in group} if len({t.label for t in group}) > 1 else ()
            for text in texts:
                if len(rivals := self.terms_matching(text)) > 1:
                    found[min(rival.text for rival in rivals)] = [rival.label for rival in rivals]
        return dict(sorted(found.items()))

    def candidates(self, text: str) -> list[Hit]:
        """Every hit, overlapping ones included."""
        if len(self._terms_by_hit) + len(self._text_codes) > MAX_REMEMBERED:
            self._forget()
        hits, remembered = [], self._terms_by_hit
        for start, end in self._places(text):
            written = text[start:end]
            if (terms := remembered.get(written)) is None:
                terms = remembered[written] = self.terms_matching(written)
            if terms:
                hits.append(Hit(start, end, terms))
        return hits

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        if not self.terms:
            return
        self._build()
        parts, units = gaps_and_folded_units(text)
        codes = list(map(self._text_codes.__getitem__, units))
        # iter_long() misses hits that lie inside a longer term's failed prefix.
        found = list(self._automaton.iter("".join(codes)))
        if not found:
            return
        # Gaps and units alternate, so unit n lies between edges 2n and 2n + 1.
        edges, scanned = list(accumulate(map(len, parts))), list(compress(count(), codes))
        for position, length in found:
            first = scanned[(position + 1 - length) // _CODE_LENGTH]
            last = scanned[position // _CODE_LENGTH]
            yield edges[2 * first], edges[2 * last + 1]
            if self._has_edge_hyphens:
                left, right = (codes[max(at, 0) : at + 1] == [""] for at in (first - 1, last + 1))
                wider = {(first - left, last), (first, last + right), (first - left, last + right)}
                yield from ((edges[2 * a], edges[2 * b + 1]) for a, b in wider - {(first, last)})

    def similar(self, text: str) -> Collection[Term]:
        """The terms that could match all of `text`, before the rules are applied."""
        return self._by_key.get("".join(map(self._text_codes.__getitem__, folded_units(text))), ())

    def coordinated(self, text: str) -> list[Hit]:
        """The names that share words across a conjunction."""
        return []

    def is_prefixed(self, text: str, start: int) -> bool:
        """Whether a prefix like `non-` changes the meaning of what begins at `start`."""
        return text[:start].lower().endswith(("non-", "pre-"))

    def terms_matching(self, text: str) -> tuple[Term, ...]:
        """The closest term of each label that matches all of `text`."""
        by_label = {term.label: term for term in reversed(self.closest(text))}
        return tuple(by_label[label] for label in sorted(by_label))

    def closest(self, text: str) -> list[Term]:
        """The terms that match all of `text` most closely, the preferred one first."""
        written = spelling(text)
        rated = ((self.rules.distance(term, written), term) for term in self.similar(text))
        found = [(distance, term) for distance, term in rated if distance is not None]
        closest = min((distance for distance, _ in found), default=0)
        # Sorting makes the result independent of the order of the list.
        return sorted(
            (term for distance, term in found if distance == closest),
            key=lambda t: (
                written not in (s := spelling(t.text), plural(s)),
                bool(t.kind),
                not t.id,
                not t.confirmed,
                t,
            ),
        )

    def _forget(self) -> None:
        self._terms_by_hit: dict[str, tuple[Term, ...]] = {}
        self._text_codes = _Codes(self._stems, variants=self.rules.variants, learns=False)

    def _build(self) -> None:
        if self._automaton is None:
            automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
            automaton.add_word("\0")  # matches nothing, but an empty automaton cannot be searched
            for key in self._by_key:
                automaton.add_word(key)
            automaton.make_automaton()
            self._automaton = automaton


def leftmost_longest(hits: list[Hit]) -> list[Hit]:
    """Resolve overlaps: the leftmost hit wins, and then the longest."""
    if len(hits) < 2:
        return hits
    chosen: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
        if not chosen or hit.start >= chosen[-1].end:
            chosen.append(hit)
    return chosen
