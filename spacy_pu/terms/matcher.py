"""Leftmost-longest matching of a term list, on an Aho-Corasick automaton.

The automaton reads each unit of a text as a code of three characters. That keeps it small, puts
every hit on word boundaries, and makes a position in the scan a unit's number times three.
"""

import re
from collections.abc import Iterable
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import ahocorasick

from spacy_pu.errors import InputError
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

Case = Literal["smart", "exact", "fold"]

_CODE_LENGTH = 3
_UNKNOWN_UNIT = " " * _CODE_LENGTH
_REMEMBERED_HITS = 100_000


class Hit(NamedTuple):
    """Characters of a text, and the terms that match them: one for each label, in label order."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def is_ambiguous(self) -> bool:
        return len(self.terms) > 1


class _Codes(dict[str, str]):
    def __missing__(self, unit: str) -> str:
        # Each position has a range of its own, so a key cannot match across two codes. The first
        # ranges are small because the automaton searches a node's children one by one.
        n = len(self)
        code = self[unit] = chr(64 + n % 32) + chr(256 + n // 32 % 128) + chr(512 + n // 4096)
        return code


class TermMatcher:
    def __init__(self, *, case: Case = "smart", plurals: bool = False) -> None:
        check_case(case)
        self.case = case
        self.plurals = plurals
        self.terms: list[Term] = []
        self._codes = _Codes()
        self._listed: dict[str, tuple[Term, ...]] = {}
        self._inflected: dict[str, tuple[Term, ...]] = {}
        self._automaton: Any = None
        self._terms_by_hit: dict[str, tuple[Term, ...]] = {}

    def add(self, terms: Iterable[Term]) -> dict[str, list[str]]:
        """Returns the conflicts that the new terms are part of."""
        self._automaton, self._terms_by_hit = None, {}
        code, listed, shared = self._codes.__getitem__, self._listed, set()
        for term in terms:
            key = "".join(map(code, folded_units(term.text)))
            known = listed.get(key, ())
            if term in known:
                continue
            self.terms.append(term)
            listed[key] = (*known, term)
            if known:
                shared.add(key)
            if self.plurals and (spelled := spelling(term.text))[-1:].isalpha():
                key = "".join(map(code, folded_units(_plural(spelled))))
                self._inflected[key] = (*self._inflected.get(key, ()), term)
        return self._conflicts(listed[key] for key in shared)

    def conflicts(self) -> dict[str, list[str]]:
        """The terms that can match the same text under several labels, with those labels."""
        return self._conflicts(terms for terms in self._listed.values() if len(terms) > 1)

    def _conflicts(self, groups: Iterable[tuple[Term, ...]]) -> dict[str, list[str]]:
        found = {}
        for group in groups:
            texts = {term.text for term in group} if len({t.label for t in group}) > 1 else ()
            for text in texts:
                if len(rivals := self._terms_matching(text)) > 1:
                    found[min(rival.text for rival in rivals)] = [rival.label for rival in rivals]
        return dict(sorted(found.items()))

    def candidates(self, text: str) -> list[Hit]:
        """Every hit, overlapping ones included."""
        if not self.terms:
            return []
        if self._automaton is None:
            self._automaton = _automaton([self._listed, self._inflected])
        parts, units = gaps_and_folded_units(text)
        # iter_long() misses hits that lie inside a longer term's failed prefix.
        found = list(self._automaton.iter(self._coded(units)))
        if not found:
            return []
        # Gaps and units alternate, so unit n lies between edges 2n and 2n + 1.
        edges = list(accumulate(map(len, parts)))
        if len(self._terms_by_hit) > _REMEMBERED_HITS:
            self._terms_by_hit = {}
        hits, remembered = [], self._terms_by_hit
        for last, length in found:
            start = edges[(last + 1 - length) // _CODE_LENGTH * 2]
            end = edges[last // _CODE_LENGTH * 2 + 1]
            written = text[start:end]
            if (terms := remembered.get(written)) is None:
                terms = remembered[written] = self._terms_matching(written)
            if terms:
                hits.append(Hit(start, end, terms))
        return hits

    def _coded(self, units: list[str]) -> str:
        return "".join(map(self._codes.get, units, repeat(_UNKNOWN_UNIT)))

    def _terms_matching(self, text: str) -> tuple[Term, ...]:
        """A listed term comes before another term's plural."""
        key, written = self._coded(folded_units(text)), spelling(text)
        for table, inflect in ((self._listed, str), (self._inflected, _plural)):
            forms = [(inflect(spelling(term.text)), term) for term in table.get(key, ())]
            by_label: dict[str, Term] = {}
            # Sorting makes the result independent of the order of the list.
            for spelled, term in sorted(forms, key=lambda f: (f[0] != written, not f[1].id, f[1])):
                if _case_fits(term.case or self.case, spelled, written):
                    by_label.setdefault(term.label, term)
            if by_label:
                return tuple(by_label[label] for label in sorted(by_label))
        return ()


def _automaton(tables: Iterable[Iterable[str]]) -> Any:
    automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
    for keys in tables:
        for key in keys:
            automaton.add_word(key)
    automaton.make_automaton()
    return automaton


def check_case(case: str, path: Path | None = None, line: int | None = None) -> None:
    if case not in get_args(Case):
        raise InputError(f"{case!r} is not a case rule.", "Use smart, exact or fold.", path, line)


def leftmost_longest(hits: list[Hit]) -> list[Hit]:
    if len(hits) < 2:
        return hits
    chosen: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
        if not chosen or hit.start >= chosen[-1].end:
            chosen.append(hit)
    return chosen


def _case_fits(case: str, term: str, written: str) -> bool:
    """Whether two spellings that are equal when folded also match under the case rule."""
    if case == "fold" or term == written:
        return True
    if case == "exact":
        return False
    term_units, written_units = term.split(" "), written.split(" ")
    is_phrase = sum(unit[0].isalpha() for unit in term_units) > 1
    return all(
        _keeps_capitals(unit, other) or (is_phrase and unit.istitle())
        for unit, other in zip(term_units, written_units, strict=True)
    )


def _keeps_capitals(term: str, written: str) -> bool:
    return not any(a.isupper() and b.islower() for a, b in zip(term, written, strict=False))


def _plural(spelled: str) -> str:
    """The regular English plural of the last word."""
    if re.search(r"[^aeiou]y$", spelled):
        return spelled[:-1] + "ies"
    if spelled.endswith("sis"):
        return spelled[:-2] + "es"
    return spelled + ("es" if re.search(r"(s|x|z|ch|sh)$", spelled) else "s")
