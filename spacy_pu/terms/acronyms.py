"""Which sense a short form has in a document, if any.

The document's own definition decides. Without one, a short acronym that is only a synonym needs
its document to name the concept otherwise too, or else the corpus to define it so.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from spacy_pu.terms.abbreviations import (
    Definition,
    abbreviates,
    find_definitions,
    find_uses,
    is_acronym,
    naming_span,
)
from spacy_pu.terms.matcher import Hit, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms, variant_words
from spacy_pu.text import folded_units

UNSUPPORTED = "an acronym that its document does not support"
DEFINED_OTHERWISE = "defined otherwise in its document"
MAX_SHORT_CHARACTERS = 3
MIN_AGREEMENT = 0.75  # of the corpus's definitions of a short form, for their sense to count
MIN_TO_OVERRULE = 2  # definitions, for a sense that the list does not give
_STEM_LETTERS = 4
_GENE_LIKE = re.compile(r"[A-Z]+\d[A-Z]?")

Senses = Callable[[str], Sequence[Term]]  # the listed terms that a text may stand for


class Resolved(NamedTuple):
    """The candidates that stand, the places where a definition gave the sense, and the rest."""

    candidates: list[Hit]
    settled: set[tuple[int, int]]
    set_aside: list[tuple[Hit, str]]


class Acronyms:
    """Decides on the short forms in a text. With `trust_hits`, every listed one stands."""

    def __init__(self, terms: Sequence[Term], words: OrdinaryWords, *, trust_hits: bool) -> None:
        self._words, self._trust_hits = words, trust_hits
        self._preferred = {term.id: term for term in reversed(terms) if term.id}
        self._listed = {term for term in terms if self._is_short_form(term.text)}
        self._names: dict[str, list[str]] = {term.id: [] for term in self._listed if term.id}
        for term in terms:
            if term.id in self._names and term not in self._listed:
                self._names[term.id].append(name_forms(term.text)[-1])

    def _is_short_form(self, name: str) -> bool:
        """Whether a name is an acronym, or would be taken for one in capitals, like `r1`."""
        if len(name) <= MAX_SHORT_CHARACTERS and not self._words.is_familiar(name.lower()):
            name = name.upper()
        return is_acronym(name)

    def needs_support(self, term: Term) -> bool:
        """Whether a term is a short acronym or a gene-like symbol, and only a synonym."""
        if term not in self._listed or not term.id or term.confirmed or self._trust_hits:
            return False
        preferred, short = self._preferred[term.id].text, term.text
        if folded_units(name_forms(preferred)[-1]) == folded_units(short):
            return False
        if (length := sum(map(str.isalnum, short))) > MAX_SHORT_CHARACTERS:
            is_symbol = bool(_GENE_LIKE.fullmatch(short)) and not is_acronym(preferred)
            return is_symbol and not self._is_spelled_out(term)
        is_distinctive = not short.isalpha() or self._words.is_known_acronym(short)  # IL-2, DNA
        return not (
            length == MAX_SHORT_CHARACTERS and is_distinctive and self._is_spelled_out(term)
        )

    def learn(
        self, texts: Iterable[str], hits_in: Callable[[str], list[Hit]], senses: Senses
    ) -> dict[str, str]:
        """The id that the texts define each listed acronym as. An empty one vetoes the list's."""
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text in texts:
            for short, start, end in find_definitions(text).values():
                if is_acronym(short) and (listed := senses(short)):
                    long_form = text[start:end]
                    hits, definition = hits_in(long_form), Definition(short, 0, end - start)
                    terms = self._defined(long_form, definition, hits, listed, senses)
                    ids = {term.id for term in terms}
                    votes[_singular(short)][ids.pop() if len(ids) == 1 else ""] += 1
        learned = {}
        for short, counts in sorted(votes.items()):
            [(concept, count)] = counts.most_common(1)
            if not (ids := {term.id for term in senses(short) if term.id}):
                continue
            is_agreed = bool(concept) and count >= MIN_AGREEMENT * counts.total()
            if is_agreed and (concept in ids or count >= MIN_TO_OVERRULE):
                learned[short] = concept
            elif ids.isdisjoint(counts) and counts.total() >= MIN_TO_OVERRULE:
                learned[short] = ""
        return learned

    def resolve(
        self,
        text: str,
        candidates: list[Hit],
        definitions: Mapping[str, Definition],
        senses: Senses,
        learned: Mapping[str, str],
    ) -> Resolved:
        """Give each short form its sense, from the text's definitions or else from `learned`."""
        by_place, result = {hit[:2]: hit for hit in candidates}, Resolved([], set(), [])

        def decide(place: tuple[int, int], terms: tuple[Term, ...], reason: str) -> None:
            listed = by_place.get(place)
            if not terms and listed:
                result.set_aside.append((by_place.pop(place), reason))
            elif terms:
                by_place[place] = Hit(*place, terms)
                own = senses(text[slice(*place)]) if listed else ()
                if {term[1:3] for term in terms} != {term[1:3] for term in own}:
                    result.settled.add(place)

        def is_fixed(place: tuple[int, int]) -> bool:
            listed = by_place[place].terms if place in by_place else ()
            return any(self._trust_hits or term.confirmed for term in listed)

        defined = set()
        if definitions:
            hits = leftmost_longest(candidates)
            meanings = {}
            for start, end, definition in find_uses(text, definitions):
                defined.add((start, end))
                if not is_fixed((start, end)):
                    if (key := (definition, written := text[start:end])) not in meanings:
                        own = senses(written) if (start, end) in by_place else ()
                        meanings[key] = self._defined(text, definition, hits, own, senses)
                    decide((start, end), meanings[key], DEFINED_OTHERWISE)
        shorts = [
            place
            for place, hit in by_place.items()
            if place not in defined
            and not self._listed.isdisjoint(hit.terms)
            and is_acronym(text[slice(*place)])
            and not is_fixed(place)
        ]
        if shorts:
            undefined = set(shorts)
            others = (hit for place, hit in by_place.items() if place not in undefined)
            mentioned = {term.id for hit in others for term in hit.terms}
            for place in shorts:
                written = text[slice(*place)]
                usual = learned.get(_singular(written))
                if (terms := self._supported(senses(written), mentioned, usual)) is not None:
                    decide(place, terms, UNSUPPORTED)
        return result._replace(candidates=list(by_place.values()))

    def _supported(
        self, listed: Sequence[Term], mentioned: set[str], usual: str | None
    ) -> tuple[Term, ...] | None:
        """The sense that the document or else the corpus gives. None leaves the hit as it is."""
        backed = [term for term in listed if term.id in mentioned and term.id]
        agreed = [term for term in backed or listed if term.id and term.id == usual]
        if len({term.id for term in agreed or backed}) == 1:
            return _one_per_label(agreed or backed)
        if backed or any(not self._names.get(term.id) for term in listed):
            return None
        if usual is not None:
            return (self._preferred[usual],) if usual in self._preferred else ()
        return () if all(map(self.needs_support, listed)) else None

    def _defined(
        self,
        text: str,
        definition: Definition,
        hits: list[Hit],
        listed: Sequence[Term],
        senses: Senses,
    ) -> tuple[Term, ...]:
        """What a defined short form stands for, given the flat hits and its own listed senses."""
        long_form = text[definition.start : definition.end]
        fitting = [term for term in listed if self._fits(term, long_form)]
        if (at := naming_span(definition, hits)) is None:
            return _one_per_label(fitting)
        start, end, terms = hits[at]
        if start > definition.start:  # only its head is listed, which is another concept
            return _one_per_label(fitting or (term._replace(id="") for term in terms))
        if any(term.confirmed for term in terms):
            return terms
        named, ids = senses(text[start:end]) or terms, {term.id for term in listed}
        named = [term for term in named if term.label in {one.label for one in terms}]
        return _one_per_label([term for term in named if term.id in ids] or named)

    def _fits(self, term: Term, long_form: str) -> bool:
        """Whether an unlisted long form may be what a listed short form stands for."""
        names = self._names.get(term.id, ())
        known = {word[:_STEM_LETTERS] for name in names for word in variant_words(name)}
        words = [word[:_STEM_LETTERS] for word in variant_words(long_form) if len(word) > 2]
        if sum(word in known for word in words) > len(words) / 2:
            return True
        # Two letters fit too many long forms for one of them to be taken on trust.
        is_long = sum(map(str.isalnum, term.text)) > 2
        return is_long and not self.needs_support(term) and not self._is_spelled_out(term)

    def _is_spelled_out(self, term: Term) -> bool:
        return any(abbreviates(term.text, name) for name in self._names.get(term.id, ()))


def _one_per_label(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The first term of each label. Where a label has several concepts, it gets no id."""
    by_label: dict[str, Term] = {}
    for term in terms:
        first = by_label.setdefault(term.label, term)
        if term.id and first.id != term.id:
            by_label[term.label] = first._replace(id="")
    return tuple(by_label[label] for label in sorted(by_label))


def _singular(short: str) -> str:
    return short[:-1] if short.endswith("s") and short[:-1].isupper() and len(short) > 2 else short
