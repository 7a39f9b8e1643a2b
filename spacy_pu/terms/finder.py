"""Deciding which of a list's matches in a text stand."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

from spacy_pu.terms.abbreviations import find_definitions, is_acronym
from spacy_pu.terms.acronyms import MAX_SHORT_CHARACTERS, UNSUPPORTED, Acronyms, Lookup
from spacy_pu.terms.conventions import Conventions, Sample, describe, first_texts
from spacy_pu.terms.everyday import EVERYDAY, everyday_forms
from spacy_pu.terms.generic import HeadWords, SpecificWords, concept_of, generic_concepts
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import MAX_REMEMBERED, Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.overlaps import resolve_overlaps
from spacy_pu.terms.rules import MatchRules, usual_form
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import variant_key
from spacy_pu.text import spelling

GENERIC = "a generic concept"
LEFT_OUT = "in a branch that is left out"
REJECTED = "rejected"
NEGATIVE_REASONS = (REJECTED, GENERIC, LEFT_OUT, UNSUPPORTED)  # these rule out any entity there

Place = tuple[int, int]


class Found(NamedTuple):
    """What a text holds.

    hits: the flat hits, in order.
    overlapping: the nested and the coordinated ones.
    set_aside: the matches that do not stand and lie inside no hit, each with the reason.
    abbreviated: the places of the short forms whose sense a definition or the document settled.
    specific: those of `hits` that are familiar words, and that the list shows to be names.
    """

    hits: list[Hit]
    overlapping: list[Hit]
    set_aside: list[tuple[Hit, str]]
    abbreviated: set[Place]
    specific: list[Hit]


class _Verdict(NamedTuple):
    """For one way of writing: the terms that stand, and the others with the reason."""

    terms: tuple[Term, ...]
    refused: tuple[tuple[tuple[Term], str], ...]


class HitFinder:
    """Matches a store's terms, and sets aside what is generic, distrusted or unsupported.

    It remembers what it works out from the list, so make a new one when the list changes.
    """

    _scanned: dict[int, tuple[list[Hit], list[Hit]]]

    def __init__(
        self, store: TermStore, hierarchy: Hierarchy, *, abbreviations: bool, trust_hits: bool
    ) -> None:
        self.store, self.hierarchy = store, hierarchy
        self.abbreviations, self.trust_hits = abbreviations, trust_hits
        self._forget()

    @cached_property
    def generic(self) -> frozenset[str]:
        """The generic concepts, apart from those that the user has confirmed."""
        if self.trust_hits:
            return frozenset()
        terms = self.store.listed.terms
        generic = generic_concepts(terms, self._heads, self.hierarchy)
        if not (generic and self._has_confirmed):
            return frozenset(generic)
        confirmed = {(t.label, variant_key(t.text)) for t in terms if t.confirmed}
        named = (t for t in terms if t.id in generic or t.confirmed)
        chosen = (t for t in named if (t.label, variant_key(t.text)) in confirmed)
        return frozenset(generic.difference(map(concept_of, chosen)))

    def adapt(self, texts: Iterable[str]) -> dict[str, str]:
        """Set the store's rules from a sample of a corpus, and return its acronyms' senses."""
        texts = first_texts(texts)
        if self._conventions:
            self.store.set_rules(self._conventions.rules_for(texts))
        if self.trust_hits:
            return {}
        matcher = self._trusting(self.store.listed)
        scanned = [(text, _scan(matcher, text)) for text in texts]
        sample = [(text, leftmost_longest(candidates)) for text, (candidates, _) in scanned]
        self.store.set_rules(replace(matcher.rules, distrusted=self._distrusted(sample, matcher)))
        self._forget()
        self._matchers[self.store.listed] = matcher
        # The same texts are mostly labelled next. Keeping their hashes keeps none of their words.
        self._scanned = {hash(text): found for text, found in scanned}
        if not self.abbreviations:
            return {}

        def hits_in(text: str) -> list[Hit]:
            return leftmost_longest(self._standing(text, matcher.candidates(text), matcher, []))

        return self._acronyms.learn(texts, hits_in, self._lookup(matcher, {}))

    def describe(self) -> list[str]:
        """Describe how the terms are matched, a sentence each."""
        listed = self.store.listed
        lines = describe(listed.rules, listed.terms)
        if not self.trust_hits and (
            count := self._acronyms.count_needing_support(listed.rules.common_nouns)
        ):
            lines.append(
                f"{count:,} short acronym(s) count only where the document names their concept "
                "otherwise too, or the corpus defines them so."
            )
        return lines

    def find(
        self,
        text: str,
        senses: dict[str, str],
        denied: Collection[tuple[int, int, str]] = (),
        is_possible: Callable[[int, int], bool] | None = None,
    ) -> Found:
        """Find the hits in a text.

        senses: what `adapt` returned.
        denied: the start, end and label of what is known not to be an entity.
        is_possible: a test that the start and end of each hit must pass.
        """
        listed = self.store.listed
        if not listed.rules.adapted and self._conventions:
            listed = self._conventions.matcher_for(text)
        matcher, set_aside = self._trusting(listed), list[tuple[Hit, str]]()
        scanned = self._scanned.pop(hash(text), None)
        candidates, coordinated = scanned or _scan(matcher, text)
        left_out = self._left_out(text)
        if left_out and (explained := self._explained(left_out, text, candidates, matcher.rules)):
            candidates = [hit for hit in candidates if hit not in explained]
            set_aside += [(hit, LEFT_OUT) for hit in sorted(explained)]
        candidates = self._standing(text, candidates, matcher, set_aside)
        coordinated = self._standing(text, coordinated, None, [])
        rejected: list[Hit] = []
        if self.store.has_decisions:
            candidates, rejected = self.store.overrule(text, candidates, listed)
            denied = {*denied, *((*hit[:2], term.label) for hit in rejected for term in hit.terms)}
            coordinated = [
                hit
                for hit in coordinated
                if not any(self.store.is_rejected(*term[:2]) for term in hit.terms)
            ]
        candidates, abbreviated = _without(candidates, denied), set[Place]()
        if candidates and (self.abbreviations or not self.trust_hits):
            definitions = find_definitions(text) if self.abbreviations else {}
            candidates, abbreviated, unsupported = self._acronyms.resolve(
                text, candidates, definitions, self._lookup(matcher, senses)
            )
            candidates = _without(candidates, denied)
            set_aside += unsupported
        coordinated = _without(coordinated, denied)
        if is_possible:
            candidates = [hit for hit in candidates if is_possible(*hit[:2])]
            coordinated = [hit for hit in coordinated if is_possible(*hit[:2])]
        hits, overlapping = resolve_overlaps(candidates, coordinated, self.hierarchy)
        # spaCy keeps a span's extensions by its ends, so each place has room for one concept.
        unique = {hit[:2]: hit for hit in reversed([*hits, *overlapping])} if overlapping else {}
        overlapping = [hit for hit in overlapping if unique[hit[:2]] is hit]
        if left_out:
            taken = {hit[:2] for hit, _ in set_aside}
            set_aside += [(hit, LEFT_OUT) for hit in left_out if hit[:2] not in taken]
        set_aside = [*((hit, REJECTED) for hit in rejected), *_outside(set_aside, hits)]
        judged = () if self.trust_hits else hits
        specific = [h for h in judged if self._specific.has(text[h.start : h.end].lower(), h.terms)]
        return Found(hits, overlapping, set_aside, abbreviated, specific)

    def _distrusted(self, sample: Sample, matcher: TermMatcher) -> dict[str, dict[str, str]]:
        """For each label, its junk, and the sample's everyday words and generic concepts."""
        rules = matcher.rules
        found = everyday_forms(sample, rules.common_nouns, self._heads, self.hierarchy, self._words)
        judged = sample if self.generic else []
        written = {(text[a:b], terms) for text, hits in judged for a, b, terms in hits}
        for form, terms in written:
            for term in filter(self._generic_reason, terms):
                found.setdefault(term.label, {})[usual_form(spelling(form))] = GENERIC
        junk = self._conventions.junk(rules, sample) if self._conventions else {}
        for label, forms in junk.items():
            found.setdefault(label, {}).update(forms)
        return {label: dict(sorted(found[label].items())) for label in sorted(found)}

    def _forget(self) -> None:
        self._verdicts: dict[tuple[str, tuple[Term, ...]], _Verdict] = {}
        self._closest: dict[tuple[TermMatcher, str], list[Term]] = {}
        self._matchers: dict[TermMatcher, TermMatcher] = {}
        self._scanned = {}
        self._rules = self.store.listed.rules

    def _trusting(self, listed: TermMatcher) -> TermMatcher:
        """The same matcher without distrust, so that what is set aside can be told."""
        if self._rules is not self.store.listed.rules or len(self._verdicts) > MAX_REMEMBERED:
            self._forget()
        if listed not in self._matchers:
            self._matchers[listed] = listed.with_rules(replace(listed.rules, distrusted={}))
        return self._matchers[listed]

    def _lookup(self, matcher: TermMatcher, learned: dict[str, str]) -> Lookup:
        return Lookup(partial(self._senses, matcher), learned, matcher.rules.common_nouns)

    def _senses(self, matcher: TermMatcher, written: str) -> Sequence[Term]:
        if accepted := self.store.accepted_as(written):
            return accepted
        if (matcher, written) not in self._closest:
            self._closest[matcher, written] = matcher.closest(written)
        return self._closest[matcher, written]

    def _standing(
        self,
        text: str,
        hits: list[Hit],
        matcher: TermMatcher | None,
        set_aside: list[tuple[Hit, str]],
    ) -> list[Hit]:
        """The hits that are neither generic nor distrusted. The rest are added to `set_aside`."""
        if self.trust_hits and not self._rules.distrusted:
            return hits
        kept = []
        for hit in hits:
            start, end, terms = hit
            written = text[start:end]
            if (verdict := self._verdicts.get((written, terms))) is None:
                verdict = self._verdicts[written, terms] = self._judge(written, terms, matcher)
            if verdict.terms:
                kept.append(hit if verdict.terms == terms else Hit(start, end, verdict.terms))
            for alone, reason in verdict.refused:
                set_aside.append((hit if alone == terms else Hit(start, end, alone), reason))
        return kept

    def _judge(
        self, written: str, terms: tuple[Term, ...], matcher: TermMatcher | None
    ) -> _Verdict:
        kept, refused, spelled = [], [], spelling(written)
        for term in terms:
            reason = self._generic_reason(term)
            reason = reason or self._rules.distrusted.get(term.label, {}).get(
                usual_form(spelled), ""
            )
            if self._rules.distrusted.get(term.label, {}).get(term.text.lower()) == EVERYDAY:
                reason = reason or EVERYDAY  # `basal` goes with `base`
            if not (reason or self._rules.adapted or self.trust_hits) and self._conventions:
                reason = self._conventions.junk_reason(term, spelled)
            may_be_confirmed = reason and self._has_confirmed
            twins = [term, *matcher.closest(written)] if may_be_confirmed and matcher else [term]
            confirmed = [twin for twin in twins if twin.confirmed and twin.label == term.label]
            if reason and not confirmed:
                refused.append(((term,), reason))
            else:
                kept.append(confirmed[0] if reason else term)
        return _Verdict(tuple(kept), tuple(refused))

    def _generic_reason(self, term: Term) -> str:
        return GENERIC if self.generic and concept_of(term) in self.generic else ""

    def _left_out(self, text: str) -> list[Hit]:
        """The names of concepts that are left out, as hits of every label."""
        if not self.store.excluded:
            return []
        return [
            Hit(start, end, tuple(term._replace(label=label) for label in self._labels))
            for start, end, (term,) in leftmost_longest(self._excluded.candidates(text))
        ]

    def _explained(
        self, left_out: list[Hit], text: str, hits: list[Hit], rules: MatchRules
    ) -> set[Hit]:
        """The hits that are mere variants, and that a left-out name explains better.

        `cystic` is no cyst in `cystic duct`, nor are `ganglia` that are listed so.
        """
        ends = [hit.end for hit in left_out]

        def is_explained(hit: Hit) -> bool:
            at = bisect_left(ends, hit.end)
            if at == len(ends) or left_out[at].start > hit.start:
                return False
            written, other = spelling(text[hit.start : hit.end]), left_out[at]
            if any(rules.distance(term, written) is not None for term in hit.terms):
                return False
            return other[:2] != hit[:2] or other.terms[0].text.lower() == written.lower()

        return set(filter(is_explained, hits))

    @cached_property
    def _excluded(self) -> TermMatcher:
        """A short acronym among the names has too many senses to rule anything out.

        Nor does a concept that the hierarchy does not place, which may belong to a kept branch.
        """
        listed = self.store.listed
        rules = MatchRules(
            listed.rules.case,
            listed.rules.plurals,
            listed.rules.variants,
            ignored_capitals={"": "initial"},
            common_nouns=[""],
            lang=listed.rules.lang,
        )
        matcher = TermMatcher(rules, like=listed, in_order=True)
        names = (
            t
            for t in self.store.excluded
            if (len(t.text) > MAX_SHORT_CHARACTERS or not is_acronym(t.text))
            and not self.hierarchy.is_unplaced(t.id)
        )
        matcher.add(names, check=False)
        return matcher

    @cached_property
    def _has_confirmed(self) -> bool:
        return any(map(attrgetter("confirmed"), self.store.listed.terms))

    @cached_property
    def _labels(self) -> list[str]:
        return sorted({term.label for term in self.store.listed.terms})

    @cached_property
    def _words(self) -> OrdinaryWords:
        return OrdinaryWords(self.store.listed.rules.lang)

    @cached_property
    def _heads(self) -> HeadWords:
        return HeadWords(self.store.listed.terms)

    @cached_property
    def _specific(self) -> SpecificWords:
        return SpecificWords(self._heads, self.hierarchy, self._words)

    @cached_property
    def _acronyms(self) -> Acronyms:
        return Acronyms(
            self.store.listed.terms, self._heads, self._words, trust_hits=self.trust_hits
        )

    @cached_property
    def _conventions(self) -> Conventions | None:
        """None if the settings leave nothing to decide."""
        listed = self.store.listed
        rules = listed.rules
        if rules.case == "auto" or rules.plurals is None or rules.variants or not self.trust_hits:
            return Conventions(listed, self._words)
        return None


def _scan(matcher: TermMatcher, text: str) -> tuple[list[Hit], list[Hit]]:
    """The candidates and the coordinated names. Found together, they split the text only once."""
    return matcher.candidates(text), matcher.coordinated(text)


def _without(hits: list[Hit], denied: Collection[tuple[int, int, str]]) -> list[Hit]:
    if not denied:
        return hits
    kept = (
        Hit(start, end, tuple(term for term in terms if (start, end, term.label) not in denied))
        for start, end, terms in hits
    )
    return [hit for hit in kept if hit.terms]


def _outside(set_aside: list[tuple[Hit, str]], hits: list[Hit]) -> Iterator[tuple[Hit, str]]:
    """Those that lie inside none of the flat hits, in the order of the text."""
    at = 0
    for one in sorted(set_aside, key=lambda one: one[0][:2]):
        start, end, _ = one[0]
        while at < len(hits) and hits[at].end <= start:
            at += 1
        if at == len(hits) or start < hits[at].start or end > hits[at].end:
            yield one
