"""Leftmost-longest matching of a term list, on an Aho-Corasick automaton."""

import re
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import ahocorasick

from spacy_pu.errors import InputError
from spacy_pu.matching.words import fold, spelling, unit_pattern
from spacy_pu.records import Term

Case = Literal["smart", "exact", "fold"]


class Hit(NamedTuple):
    """Characters of a text, and the terms that match them: one for each label, in label order."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def is_ambiguous(self) -> bool:
        return len(self.terms) > 1


class _Form(NamedTuple):
    spelled: str
    term: Term
    is_plural: bool


class TermMatcher:
    def __init__(self, *, case: Case = "smart", plurals: bool = False) -> None:
        check_case(case)
        self.case = case
        self.plurals = plurals
        self.terms: dict[Term, None] = {}  # an ordered set
        self._automaton = ahocorasick.Automaton()

    def add(self, terms: Iterable[Term]) -> None:
        for term in terms:
            if term in self.terms:
                continue
            self.terms[term] = None
            spelled = spelling(term.text)
            self._add_form(_Form(spelled, term, False))
            if self.plurals and spelled[-1:].isalpha():
                self._add_form(_Form(_plural(spelled), term, True))

    def _add_form(self, form: _Form) -> None:
        key = _key(form.spelled)
        self._automaton.add_word(key, (*self._automaton.get(key, ()), form))

    def conflicts(self, among: Iterable[Term] | None = None) -> dict[str, list[str]]:
        """The terms that can match the same text under several labels, with those labels."""
        found = {}
        for term in self.terms if among is None else among:
            forms = self._automaton.get(_key(spelling(term.text)))
            for form in forms if len(forms) > 1 else ():
                rivals = self._terms_matching(forms, form.spelled)
                if len(rivals) > 1:
                    found[min(rival.text for rival in rivals)] = [rival.label for rival in rivals]
        return dict(sorted(found.items()))

    def candidates(self, text: str) -> list[Hit]:
        """Every hit, overlapping ones included."""
        if not self.terms:
            return []
        if self._automaton.kind != ahocorasick.AHOCORASICK:
            self._automaton.make_automaton()
        spelled = spelling(text)
        folded = fold(spelled)
        # iter_long() misses hits that lie inside a longer term's failed prefix.
        found = list(self._automaton.iter(f" {folded} "))
        if not found:
            return []
        units = spelled.split(" ")
        offsets = [match.span() for match in unit_pattern(text).finditer(text)]
        unit_ends = accumulate(len(unit) + 1 for unit in folded.split(" "))
        units_before = {end: count for count, end in enumerate(unit_ends, start=1)}
        hits = []
        for position, forms in found:
            stop = units_before[position]
            first = stop - forms[0].spelled.count(" ") - 1
            if terms := self._terms_matching(forms, " ".join(units[first:stop])):
                hits.append(Hit(offsets[first][0], offsets[stop - 1][1], terms))
        return hits

    def _terms_matching(self, forms: Iterable[_Form], written: str) -> tuple[Term, ...]:
        fitting = [
            form for form in forms if _case_fits(form.term.case or self.case, form.spelled, written)
        ]
        listed = [form for form in fitting if not form.is_plural] or fitting
        by_label: dict[str, Term] = {}
        # Sorting makes the result independent of the order of the list.
        for form in sorted(listed, key=lambda f: (f.spelled != written, not f.term.id, f.term)):
            by_label.setdefault(form.term.label, form.term)
        return tuple(by_label[label] for label in sorted(by_label))


def check_case(case: str, path: Path | None = None, line: int | None = None) -> None:
    if case not in get_args(Case):
        raise InputError(f"{case!r} is not a case rule.", "Use smart, exact or fold.", path, line)


def leftmost_longest(hits: Iterable[Hit]) -> list[Hit]:
    chosen: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
        if not chosen or hit.start >= chosen[-1].end:
            chosen.append(hit)
    return chosen


def _key(spelled: str) -> str:
    return f" {fold(spelled)} "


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
