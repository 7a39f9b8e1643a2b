"""Why a stretch of text is a hit of a term, and why another is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from spacy_pu.terms.boundaries import crosses_layout
from spacy_pu.terms.finder import GENERIC, LEFT_OUT, REJECTED, Found
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import Hit, TermMatcher
from spacy_pu.terms.origin import BLOCKED, Origin
from spacy_pu.terms.rejections import is_hashed
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms, variant_key
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

_MAX_UNITS = 8
_MAX_SPELLINGS_COMPARED = 1_000  # each takes a pass over the list
_MIN_MISSPELT_LETTERS = 6
_TO_TAG = "Mark it yes to tag it."


class Miss(NamedTuple):
    """A stretch of text, a term that is not a hit there, and the reason."""

    start: int
    end: int
    term: Term
    reason: str


def matching_rule(term: Term, written: str, matcher: TermMatcher) -> str:
    """Name the rule under which text is a hit of a term."""
    loose = replace(matcher.rules, case="fold", common_nouns=[term.label], distrusted={})
    distance = loose.distance(term, spelling(written))
    if distance is not None:
        is_same = spelling(written) == spelling(term.text)
        return "its plural" if distance else "as listed" if is_same else "in another letter case"
    forms, words = name_forms(term.text), set(map(variant_key, folded_units(written)))
    if variant_key(written) == variant_key(term.text):
        return "in another spelling, number or hyphenation"
    if variant_key(written) in map(variant_key, forms):
        return "without its inversion or qualifier"
    if not matcher.with_rules(loose).closest(written):
        return "coordinated with a neighbour, or interrupted by other words"
    if any(words.issuperset(map(variant_key, folded_units(form))) for form in forms):
        return "in another word order"
    return "with a word in another form"


class MissFinder:
    """Finds the terms that come close to a text's words, and are no hits."""

    def __init__(self, store: TermStore, hierarchy: Hierarchy, origin: Origin) -> None:
        self._store, self._hierarchy, self._origin = store, hierarchy, origin
        self._listed = store.listed

    def misses(self, text: str, found: Found) -> list[Miss]:
        """One miss for each place, in order. A miss inside a longer one is not told."""
        standing = [hit for hit in (*found.hits, *found.overlapping) if not hit.is_ambiguous]
        misses = [
            Miss(*hit[:2], hit.terms[0], self._ambiguity(hit))
            for hit in found.hits
            if hit.is_ambiguous
        ]
        misses += [self._set_aside(text, hit, reason) for hit, reason in found.set_aside]
        owners = {at: hit for hit in found.hits for at in range(hit.start, hit.end)}
        taken = {one[:2] for one in (*standing, *misses)}
        places = [place for place in _stretches(text) if place not in taken]
        for start, end in places:
            if miss := self._near(text, start, end, owners.get(start), owners.get(end - 1)):
                misses.append(miss)
        covered = {at for miss in misses for at in range(miss.start, miss.end)}.union(owners)
        free = (place for place in places if covered.isdisjoint(range(*place)))
        misses += self._misspelt(text, list(islice(free, _MAX_SPELLINGS_COMPARED)))
        kept: list[Miss] = []
        for miss in sorted(misses, key=lambda miss: (miss.start, -miss.end)):
            kept += [] if kept and miss.end <= kept[-1].end else [miss]
        return kept

    def _ambiguity(self, hit: Hit) -> str:
        labels = " and ".join(term.label for term in hit.terms)
        return f"It is listed under {labels}, so the list does not choose a label."

    def _set_aside(self, text: str, hit: Hit, reason: str) -> Miss:
        written, term = text[hit.start : hit.end], hit.terms[0]
        if reason == LEFT_OUT:
            listed = self._left_out.get(variant_key(written), [term])[0]
            return Miss(*hit[:2], listed._replace(label=""), self._other_branch(listed))
        if reason == REJECTED:
            is_blocked = any(
                variant_key(t.text) == variant_key(written) for t in self._origin.blocked
            )
            why = "It is blocked." if is_blocked else f"It was rejected as {term.label}."
            return Miss(*hit[:2], term._replace(text=written) if is_hashed(term) else term, why)
        kind = "too general to tag" if reason == GENERIC else "distrusted"
        return Miss(*hit[:2], term, f"It is {kind}: {reason}. {_TO_TAG}")

    def _other_branch(self, term: Term) -> str:
        hierarchy = self._hierarchy
        above = [term.id, *hierarchy.ancestors(term.id, parts=True)]
        skips = self._origin.settings.get("skip_branches", ())
        if skipped := next((one for one in above if one in skips), None):
            return f"It is in the branch {hierarchy.name(skipped)} ({skipped}), which is skipped."
        if hierarchy.is_unplaced(term.id):
            return "It has no place in the hierarchy, so no branch keeps it."
        shared = {one for top in hierarchy.branches for one in hierarchy.ancestors(top, parts=True)}
        top = next((one for one in reversed(above) if one not in shared), term.id)
        return f"It is in another branch, {hierarchy.name(top)} ({top}), which is left out."

    def _near(
        self, text: str, start: int, end: int, first: Hit | None, last: Hit | None
    ) -> Miss | None:
        """Explain one stretch. `first` and `last` are the hits that its ends lie in."""
        written, listed = text[start:end], self._listed
        is_inside = first is not None and first is last
        if (hit := first or last) and (terms := listed.terms_matching(written)):
            how = "lies inside" if is_inside else "overlaps"
            return Miss(start, end, terms[0], f"It {how} the hit {text[hit.start : hit.end]!r}.")
        if is_inside:
            return None
        key = variant_key(written)
        for term, reason in self._unused.get(key, ()):
            return Miss(
                start, end, term, "It is blocked." if reason == BLOCKED else f"It is {reason}."
            )
        for term in self._left_out.get(key, ()):
            if term.text == written or not term.text.isupper():
                return Miss(start, end, term, self._other_branch(term))
        for term in sorted(listed.similar(written)):
            if reason := self._broken_rule(term, text, start, end):
                return Miss(start, end, term, reason)
        return None

    def _broken_rule(self, term: Term, text: str, start: int, end: int) -> str:
        written, listed = text[start:end], self._listed
        if term in listed.closest(written):
            if listed.is_prefixed(text, start):
                return "A prefix before it changes its meaning."
            return (
                "The words around it give it another reading, or the document defines it otherwise."
            )
        if variant_key(written) not in map(variant_key, name_forms(term.text)):
            return ""
        if crosses_layout(term.text, written):
            return "A line end, a bullet or punctuation stands between its words."
        if folded_units(written) == folded_units(term.text) or term in self._folded.closest(
            written
        ):
            return "Its capitals differ from the term's."
        return f"Other numbers and spellings are not matched for {term.label}."

    def _misspelt(self, text: str, places: Sequence[tuple[int, int]]) -> Iterator[Miss]:
        places = [(start, end) for start, end in places if end - start >= _MIN_MISSPELT_LETTERS]
        for start, end in places:
            written = text[start:end].lower()
            names = (
                name for length in range(-1, 2) for name in self._by_length[len(written) + length]
            )
            if best := process.extractOne(
                written, list(names), scorer=OSA.distance, score_cutoff=1
            ):
                reason = "It differs by a letter, and the list matches no misspellings."
                yield Miss(start, end, self._by_length[len(best[0])][best[0]], reason)

    @cached_property
    def _folded(self) -> TermMatcher:
        return self._listed.with_rules(replace(self._listed.rules, case="fold", distrusted={}))

    @cached_property
    def _by_length(self) -> defaultdict[int, dict[str, Term]]:
        found: defaultdict[int, dict[str, Term]] = defaultdict(dict)
        for term in self._store.terms:
            found[len(name := term.text.lower())].setdefault(name, term)
        return found

    @cached_property
    def _unused(self) -> dict[str, list[tuple[Term, str]]]:
        found = defaultdict(list)
        for term, reason in self._origin.unused:
            for form in name_forms(term.text):
                found[variant_key(form)].append((term, reason))
        return found

    @cached_property
    def _left_out(self) -> dict[str, list[Term]]:
        found = defaultdict(list)
        for term in self._store.excluded:
            found[variant_key(term.text)].append(term)
        return found


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """Every run of a few units that starts and ends with a word."""
    parts, units = gaps_and_folded_units(text)
    edges = list(accumulate(map(len, parts)))
    words = [at for at, unit in enumerate(units) if unit[:1].isalnum()]
    for number, first in enumerate(words):
        for last in words[number : number + _MAX_UNITS]:
            if last - first < _MAX_UNITS:
                yield edges[2 * first], edges[2 * last + 1]
