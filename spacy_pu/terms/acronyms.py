"""Which sense a short form has in a document, if any.

The document's own definition decides. Without one, a short acronym that is only a synonym needs
its document to name the concept otherwise too, or else the corpus to define it so.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from spacy_pu.terms.abbreviations import (
    MAX_SHORT_FORM,
    Definition,
    abbreviates,
    find_definitions,
    find_uses,
    is_acronym,
    naming_span,
)
from spacy_pu.terms.generic import HeadWords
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
MIN_ZIPF_OF_FAMOUS_NAME = 4.6
_STEM_LETTERS = 4
_GENE_LIKE = re.compile(r"[A-Z]+\d[A-Z]?")


class Lookup(NamedTuple):
    """What is known beyond a text.

    senses: the listed terms that some words may stand for.
    learned: what `Acronyms.learn` gave.
    common_nouns: the labels whose names are not proper names.
    """

    senses: Callable[[str], Sequence[Term]]
    learned: Mapping[str, str]
    common_nouns: Sequence[str]


class Resolved(NamedTuple):
    """The candidates that stand, the places where a definition gave the sense, and the rest."""

    candidates: list[Hit]
    settled: set[tuple[int, int]]
    set_aside: list[tuple[Hit, str]]


class Acronyms:
    """Decides on the short forms in a text. With `trust_hits`, every listed one stands."""

    def __init__(
        self, terms: Sequence[Term], heads: HeadWords, words: OrdinaryWords, *, trust_hits: bool
    ) -> None:
        self._heads, self._words, self._trust_hits = heads, words, trust_hits
        self._preferred = {term.id: term for term in reversed(terms) if term.id}
        short = (term for term in terms if len(term.text) <= MAX_SHORT_FORM)
        self._listed = {term for term in short if self._is_short_form(term.text)}
        self._names: dict[str, list[str]] = {term.id: [] for term in self._listed if term.id}
        for term in terms:
            if term.id in self._names and term not in self._listed:
                self._names[term.id].append(name_forms(term.text)[-1])

    def learn(
        self, texts: Iterable[str], hits_in: Callable[[str], list[Hit]], lookup: Lookup
    ) -> dict[str, str]:
        """The id that the texts define each listed acronym as. An empty one vetoes the list's."""
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text in texts if self._names else ():
            for short, start, end in find_definitions(text).values():
                if is_acronym(short) and (listed := lookup.senses(short)):
                    long_form, definition = text[start:end], Definition(short, 0, end - start)
                    terms = self._defined(long_form, definition, hits_in(long_form), listed, lookup)
                    ids = {term.id for term in terms}
                    votes[_singular(short)][ids.pop() if len(ids) == 1 else ""] += 1
        learned = {}
        for short, counts in sorted(votes.items()):
            [(concept, count)] = counts.most_common(1)
            if not (ids := {term.id for term in lookup.senses(short) if term.id}):
                continue
            is_agreed = bool(concept) and count >= MIN_AGREEMENT * counts.total()
            if is_agreed and (concept in ids or count >= MIN_TO_OVERRULE):
                learned[short] = concept
            elif ids.isdisjoint(counts) and counts.total() >= MIN_TO_OVERRULE:
                learned[short] = ""
        return learned

    def count_needing_support(self, common_nouns: Sequence[str]) -> int:
        """How many listed acronyms count only where they are supported."""
        return len({t.text for t in self._listed if self._needs_support(t, common_nouns)})

    def resolve(
        self,
        text: str,
        candidates: list[Hit],
        definitions: Mapping[str, Definition],
        lookup: Lookup,
    ) -> Resolved:
        """Give each short form its sense, from the text's definitions or else by its support."""
        by_place = {hit[:2]: hit for hit in candidates}
        defined = {use[:2]: use[2] for use in find_uses(text, definitions)} if definitions else {}
        undefined = {
            place
            for place, hit in by_place.items()
            if place not in defined
            and not self._listed.isdisjoint(hit.terms)
            and self._is_written_short(text[slice(*place)])
        }
        if not (defined or undefined):
            return Resolved(list(by_place.values()), set(), [])
        flat = leftmost_longest(candidates) if defined else []
        result = Resolved([], set(), [])

        def settle(
            places: Iterable[tuple[int, int]],
            meaning: Callable[[tuple[int, int], Sequence[Term]], tuple[Term, ...] | None],
            reason: str,
        ) -> None:
            known = {}
            for place in places:
                written, hit = text[slice(*place)], by_place.get(place)
                if hit and (self._trust_hits or any(term.confirmed for term in hit.terms)):
                    continue
                if (key := (written, bool(hit))) not in known:
                    listed = lookup.senses(written) if hit else ()
                    terms = meaning(place, listed)
                    known[key] = terms, {t[1:3] for t in terms or ()} != {t[1:3] for t in listed}
                terms, is_settled = known[key]
                if terms:
                    by_place[place] = Hit(*place, terms)
                    result.settled.update([place] * is_settled)
                elif hit and terms is not None:
                    result.set_aside.append((by_place.pop(place), reason))

        settle(
            defined,
            lambda place, listed: self._defined(text, defined[place], flat, listed, lookup),
            DEFINED_OTHERWISE,
        )
        others = (hit for place, hit in by_place.items() if place not in undefined)
        mentioned = {term.id for hit in others for term in hit.terms} if undefined else set()
        settle(
            undefined,
            lambda place, listed: self._supported(text[slice(*place)], listed, mentioned, lookup),
            UNSUPPORTED,
        )
        return result._replace(candidates=list(by_place.values()))

    def _supported(
        self, short: str, listed: Sequence[Term], mentioned: set[str], lookup: Lookup
    ) -> tuple[Term, ...] | None:
        """The sense that the document or else the corpus gives. None leaves the hit as it is."""
        usual = lookup.learned.get(_singular(short))
        backed = [term for term in listed if term.id and term.id in mentioned]
        agreed = [term for term in backed or listed if term.id and term.id == usual]
        if len({term.id for term in agreed or backed}) == 1:
            return _one_per_label(agreed or backed)
        needs_support = [self._needs_support(term, lookup.common_nouns) for term in listed]
        # A concept with no longer name may be just what the corpus defines in other words.
        if backed or (not all(needs_support) and not all(self._names.get(t.id) for t in listed)):
            return None
        if usual is not None:
            return (self._preferred[usual],) if usual in self._preferred else ()
        return () if all(needs_support) else None

    def _defined(
        self,
        text: str,
        definition: Definition,
        hits: list[Hit],
        listed: Sequence[Term],
        lookup: Lookup,
    ) -> tuple[Term, ...]:
        """What a defined short form stands for, given the flat hits and its own listed senses."""
        at = naming_span(definition, hits)
        start, end, terms = hits[at] if at is not None else (0, 0, ())
        labels = {term.label for term in terms}
        if not terms or start > definition.start:  # a listed head names a wider concept
            long_form = text[definition.start : definition.end]
            fitting = [term for term in listed if self._fits(term, long_form, labels, lookup)]
            return _one_per_label(fitting or (term._replace(id="") for term in terms))
        if any(term.confirmed for term in terms):
            return terms
        named = [term for term in lookup.senses(text[start:end]) or terms if term.label in labels]
        ids = {term.id for term in listed}
        return _one_per_label([term for term in named if term.id in ids] or named)

    def _fits(self, term: Term, long_form: str, labels: set[str], lookup: Lookup) -> bool:
        """Whether a listed short form may stand for an unlisted long form, headed by `labels`."""
        names = self._names.get(term.id, ())
        known = {word[:_STEM_LETTERS] for name in names for word in variant_words(name)}
        words = [word[:_STEM_LETTERS] for word in variant_words(long_form) if len(word) > 2]
        if sum(word in known for word in words) > len(words) / 2:
            return True
        if self._needs_support(term, lookup.common_nouns) or self._is_spelled_out(term):
            return False
        # Two letters fit so many long forms that this one must look like the label's names.
        return (
            sum(map(str.isalnum, term.text)) > 2
            or term.label in labels
            or bool(self._heads.concepts(self._heads.head_of(long_form), term.label))
        )

    def _needs_support(self, term: Term, common_nouns: Sequence[str]) -> bool:
        """Whether a term is a short acronym or a gene-like symbol, and only a synonym."""
        if term not in self._listed or not term.id or term.confirmed or self._trust_hits:
            return False
        preferred, short = self._preferred[term.id].text, term.text
        if folded_units(name_forms(preferred)[-1]) == folded_units(short):
            return False
        if (length := sum(map(str.isalnum, short))) > MAX_SHORT_CHARACTERS:
            is_symbol = bool(_GENE_LIKE.fullmatch(short)) and not is_acronym(preferred)
            return is_symbol and not self._is_spelled_out(term)
        # `IL-2` and `DNA` are distinctive, and so is `UK` among proper names.
        is_distinctive = length == MAX_SHORT_CHARACTERS and (
            not short.isalpha() or self._words.is_known_acronym(short)
        )
        if term.label not in common_nouns and not self._words.is_stop_word(short):
            is_distinctive |= self._words.zipf(short) >= MIN_ZIPF_OF_FAMOUS_NAME
        return not (is_distinctive and self._is_spelled_out(term))

    def _is_short_form(self, name: str) -> bool:
        """Whether a name is an acronym, or too short and rare for a word, like `r1` or `Glu`."""
        if len(name) <= MAX_SHORT_CHARACTERS and (
            len(name) <= 2 or not self._words.is_familiar(name.lower())
        ):
            return name.lower() != name.upper()
        return is_acronym(name)

    def _is_written_short(self, written: str) -> bool:
        """Whether a short form's hit is written as one, and not as a word like `flu` or `Rib`."""
        if is_acronym(written) or len(written) <= 2:
            return True
        is_word = written.islower() or self._words.frequency(written.lower())
        return len(written) <= MAX_SHORT_CHARACTERS and not is_word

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
