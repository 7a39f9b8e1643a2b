"""Linking the mentions of one document, which explain each other.

The first of these steps that gives a concept decides:

- An id from a ruler stands, unless several concepts share the name and the user has not chosen.
- A short form that the document defines is read as its long form.
- The text is a listed name, apart from case, hyphens, plural, spelling, inversion or a qualifier.
- The concept with the best score reaches the threshold.
- The entity has a hit as its head, and adds no number, symbol or negation.
- An undefined symbol has the letters of one listed word of the document, as `Ca` has of `calcium`.
  This is a guess, which a threshold above 0.75 turns off.

A name that several concepts share is settled by its long form, by a mention of one of them in the
document, by one being the others' ancestor or having it as its preferred name, or by one having
nine tenths of their hits in the corpus. Otherwise it is ambiguous, and gets no id.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from spacy_pu.terms.abbreviations import (
    Definition,
    find_definitions,
    find_uses,
    is_acronym,
    naming_span,
)
from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.detection import is_safe, positions_in
from spacy_pu.terms.linking.readings import zipf
from spacy_pu.terms.linking.scoring import Candidate, Context
from spacy_pu.terms.linking.words import Use, Word, is_negating_prefix, is_negation, words_in
from spacy_pu.terms.variants import variant_key

_OPENING = re.compile(r" ?[(\[] ?")
_CLOSING = re.compile(r" ?[)\],;]")


class Query(NamedTuple):
    """A mention to link, in characters, with what is known of it."""

    start: int
    end: int
    label: str
    id: str = ""  # given by a ruler
    is_settled: bool = False  # the ruler has chosen among the senses of this short form
    hit: "Query | None" = None  # the listed name that this mention extends
    guesses: list[Candidate] | None = None  # None until it has been aligned with the names


class Link(NamedTuple):
    """The candidates, best first, and those that fit best: none, one, or several equally."""

    candidates: list[Candidate]
    best: list[Candidate]

    @classmethod
    def listed(cls, ids: Sequence[str]) -> "Link":
        """The link to the concepts that have one name."""
        candidates = [Candidate(concept, 1.0, 1 / len(ids)) for concept in ids]
        return cls(candidates, candidates)

    def with_best(self, best: list[Candidate]) -> "Link":
        """Return the link with these as its best candidates."""
        ids = {candidate.id for candidate in best}
        shown = CONFIG.max_listed_candidates
        return Link(best[:shown] + [c for c in self.candidates[:shown] if c.id not in ids], best)

    def narrowed(self, ids: Collection[str]) -> "Link":
        """Of concepts that fit equally, keep those among `ids`, if there are any."""
        kept = [one for one in self.best if one.id in ids] if ids and len(self.best) > 1 else []
        share = CONFIG.settled_score * len(self.best) / max(len(kept), 1)
        kept = [one._replace(score=one.score * share) for one in kept]
        return self.with_best(kept) if 0 < len(kept) < len(self.best) else self


class Text:
    """A document's text, and what is worked out from it when it is first needed."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang = text, lang

    @cached_property
    def uses(self) -> list[Use]:
        """The places of the short forms that it defines."""
        return list(find_uses(self.text, find_definitions(self.text)))

    @cached_property
    def words(self) -> list[Word]:
        """Its content words."""
        return words_in(self.text, self.lang, self.uses)


class DocumentLinker:
    """Links ordered, disjoint mentions.

    is_ruled: a ruler has seen the text, so that an acronym which is no hit lacks support.
    """

    def __init__(
        self,
        text: Text,
        mentions: Sequence[Query],
        concepts: Concepts,
        bar: float,
        context: Context,
        *,
        is_ruled: bool,
    ) -> None:
        self.text, self.mentions, self.concepts = text, mentions, concepts
        self.bar, self.context, self.is_ruled = bar, context, is_ruled
        self._shared = cache(lambda *hit: Link.listed(concepts.sharing(*hit)))
        self._listed = cache(self._link_listed)

    def links(self, others: Sequence[Query] = ()) -> list[Link]:
        """A link for each mention, and then for each of the `others`, which may overlap them."""
        links = [self._link(mention) for mention in (*self.mentions, *others)]
        mentioned = {link.best[0].id for link in links if len(link.best) == 1}
        return [
            self._settled(link.narrowed(mentioned), mention) if len(link.best) > 1 else link
            for link, mention in zip(links, (*self.mentions, *others), strict=True)
        ]

    def _link(self, mention: Query) -> Link:
        written, label = self._written(mention), mention.label
        if mention.id and not mention.is_settled:
            link = self._shared(written, label, mention.id)
            if len(link.best) == 1 or not (definition := self._definition(mention)):
                return link
            meant = self._unlisted(mention._replace(id=""), definition).best
            return link.narrowed({candidate.id for candidate in meant})
        definition = self._definition(mention)
        naming = self._naming(mention, definition)
        if naming and mention.id in ("", naming.id):
            return self._link(naming)
        return Link.listed([mention.id]) if mention.id else self._unlisted(mention, definition)

    def _unlisted(self, mention: Query, definition: Definition | None) -> Link:
        """Link a mention that no ruler has given an id."""
        written, label, guesses = self._written(mention), mention.label, mention.guesses
        if guesses == []:
            return Link([], [])
        name = self.text.text[definition.start : definition.end] if definition else written
        if (
            not (self.is_ruled and is_acronym(name))
            and (link := self._listed(name, label)).candidates
            and not self._is_prefixed(mention)
        ):
            return link
        if guesses is None:
            span = positions_in(self.text.words, mention.start, mention.end)
            guesses = self.concepts.nearest(self.text.words, span, label, self.context)
        if guesses and is_safe(guesses[0], self.bar):
            return Link(guesses, [one for one in guesses if one[1:] == guesses[0][1:]])
        fallback = []
        if mention.hit:
            fallback = self._inherited(mention, mention.hit)
        elif not definition and self._is_symbol(written):
            ids, score = self._symbol_ids(written, label), CONFIG.symbol_score
            fallback = [Candidate(one, score, score) for one in ids if len(ids) == 1]
        link = Link(guesses, []).with_best(fallback)
        return link if sum(one.score for one in fallback) >= self.bar else Link(link.candidates, [])

    def _is_prefixed(self, mention: Query) -> bool:
        """Whether a prefix like `non-` stands before a mention, and turns it into another."""
        words = self.text.words
        at = positions_in(words, mention.start, mention.end).start
        is_joined = 0 < at < len(words) and words[at - 1].phrase == words[at].phrase
        return is_joined and is_negating_prefix(words[at - 1].key)

    def _link_listed(self, name: str, label: str) -> Link:
        listed = self.concepts.listed(name, label)
        link = Link.listed([concept for concept in listed if concept not in self.concepts.generic])
        if not (self.is_ruled and len(link.best) == 1):
            return link
        odds = CONFIG.refused_odds * math.exp(self.context.support(link.best[0].id))
        doubted = [link.best[0]._replace(score=odds / (1 + odds))]
        return Link(doubted, doubted if doubted[0].score >= self.bar else [])

    def _inherited(self, mention: Query, hit: Query) -> list[Candidate]:
        """The hit's concepts, unless a word that the mention adds may make it another concept."""
        words, own = self.text.words, positions_in(self.text.words, hit.start, hit.end)
        added = [words[at] for at in positions_in(words, *mention[:2]) if at not in own]
        if any(word.is_mark or is_negation(word.key) for word in added):
            return []
        # The share of the text that the hit covers stands in for a similarity.
        share = round((hit.end - hit.start) / (mention.end - mention.start), 4)
        best = self._link(hit).best
        return [Candidate(one.id, share, one.score * CONFIG.extension_score) for one in best]

    def _settled(self, link: Link, mention: Query) -> Link:
        """Choose among concepts that share a name by what the terminology and the corpus say."""
        concepts, key = self.concepts, variant_key(self._written(mention))
        ids, counts = [one.id for one in link.best], concepts.scorer.hit_counts
        if not 1 < len(ids) <= CONFIG.max_listed_candidates:
            return link
        for is_meant in (
            lambda one: all(one in concepts.ancestors(other) for other in ids if other != one),
            lambda one: variant_key(concepts.names.preferred.get(one, "")) == key,
            lambda one: (
                counts.get(one, 0) >= CONFIG.min_settling_hits
                and counts[one] >= CONFIG.settled_score * sum(counts.get(other, 0) for other in ids)
            ),
        ):
            if len(meant := list(filter(is_meant, ids))) == 1:
                return link.narrowed(meant)
        return link

    def _written(self, mention: Query) -> str:
        return self.text.text[mention.start : mention.end]

    def _definition(self, mention: Query) -> Definition | None:
        """The definition of a mention that is a short form."""
        uses = self.text.uses
        at = bisect_left(uses, mention[:2])
        return uses[at][2] if at < len(uses) and uses[at][:2] == mention[:2] else None

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [mention[:2] for mention in self.mentions]

    def _naming(self, mention: Query, definition: Definition | None) -> Query | None:
        """The mention that is the whole of a short form's long form."""
        at = naming_span(definition, self._spans) if definition else None
        if (
            at is None
            or definition is None
            or (naming := self.mentions[at]).start > definition.start
        ):
            return None
        return None if naming.label != mention.label or self._definition(naming) else naming

    def _is_symbol(self, text: str) -> bool:
        """`Ca`, `DEX` and `FK 506`, but no ordinary word, nor one that anyone knows, like `UK`."""
        is_word = text.istitle() and text.isalpha()
        return (
            len(text)
            <= (CONFIG.max_titled_symbol_characters if is_word else CONFIG.max_symbol_characters)
            and text != text.lower()
            and (is_word or zipf(text.lower(), self.text.lang) < CONFIG.max_symbol_zipf)
        )

    @cached_property
    def _named(self) -> dict[tuple[str, str], str]:
        """The id of each text and label that is a name of just one concept."""
        keys = ((self._written(mention), mention.label) for mention in self.mentions)
        return {key: ids[0] for key in keys if len(ids := self.concepts.listed(*key)) == 1}

    @cached_property
    def _by_initial(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        found = defaultdict(list)
        for (name, label), concept in self._named.items():
            if name.isalpha():
                found[name[0].lower(), label].append((name.lower(), concept))
        return found

    @cached_property
    def _beside(self) -> dict[tuple[str, str], set[str]]:
        """For a text and label, the ids of the names that it is paired with by brackets."""
        found, text = defaultdict(set), self.text.text
        for pair in pairwise(self.mentions):
            if _OPENING.fullmatch(text, pair[0].end, pair[1].start) and _CLOSING.match(
                text, pair[1].end
            ):
                for one, other in (pair, pair[::-1]):
                    concept = self._named.get((self._written(other), one.label))
                    if concept and self._stands_alone(other):
                        found[self._written(one), one.label].add(concept)
        return found

    def _stands_alone(self, mention: Query) -> bool:
        """Whether a name is more than the end of a longer one, as in `ammonium acetate`."""
        words = self.text.words
        at = positions_in(words, *mention[:2]).start
        is_joined = 0 < at < len(words) and words[at - 1].phrase == words[at].phrase
        return not is_joined or zipf(words[at - 1].lower, self.text.lang) >= CONFIG.min_common_zipf

    def _symbol_ids(self, symbol: str, label: str) -> set[str]:
        """The concepts of the document that an undefined symbol may stand for."""
        # Without a digit, brackets often hold something else: `Boston (USA)`.
        if any(map(str.isdigit, symbol)) and (symbol, label) in self._beside:
            return self._beside[symbol, label]
        letters = [c for c in symbol.removesuffix("s").lower() if c.isalnum()]
        names = self._by_initial.get((symbol[0].lower(), label), ())
        return {c for name, c in names if len(name) > len(symbol) and _in_order(letters, name)}


def _in_order(letters: list[str], text: str) -> bool:
    rest = iter(text)
    return all(letter in rest for letter in letters)
