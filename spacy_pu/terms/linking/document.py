"""Linking the mentions of one document, which explain each other."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from spacy_pu.terms.abbreviations import find_definitions, find_uses, naming_span
from spacy_pu.terms.linking.concepts import Candidate, Concepts
from spacy_pu.terms.linking.config import CONFIG

_OPENING = re.compile(r" ?[(\[] ?")
_CLOSING = re.compile(r" ?[)\],;]")


class Query(NamedTuple):
    """A mention to link, in characters, with what a ruler knows of it."""

    start: int
    end: int
    label: str
    id: str = ""  # given by a ruler
    hit: "Query | None" = None  # the listed name that this mention extends


class Link(NamedTuple):
    """The candidates, best first, and those that fit best: none, one, or several equally."""

    candidates: list[Candidate]
    best: list[Candidate]

    def with_best(self, best: list[Candidate]) -> "Link":
        """Return the link with these as its best candidates."""
        ids = {candidate.id for candidate in best}
        shown = CONFIG.max_listed_candidates
        return Link(best[:shown] + [c for c in self.candidates[:shown] if c.id not in ids], best)

    def narrowed(self, ids: set[str]) -> "Link":
        """Of concepts that fit equally, keep those among `ids`, if there are any."""
        kept = [candidate for candidate in self.best if candidate.id in ids] if ids else []
        return self.with_best(kept) if kept else self


def link_mentions(
    text: str, mentions: Sequence[Query], concepts: Concepts, threshold: float | None
) -> list[Link]:
    """Link ordered, disjoint mentions. A threshold of None is the terminology's own."""
    document = _Document(text, mentions, concepts, threshold)
    links = [document.link(mention) for mention in mentions]
    mentioned = {link.best[0].id for link in links if len(link.best) == 1}
    return [link.narrowed(mentioned) for link in links]


class _Document:
    def __init__(
        self, text: str, mentions: Sequence[Query], concepts: Concepts, threshold: float | None
    ) -> None:
        self.text, self.mentions = text, mentions
        self.concepts, self.threshold = concepts, threshold
        self.spans = [(mention.start, mention.end) for mention in mentions]
        self.uses = list(find_uses(text, find_definitions(text)))

    def link(self, mention: Query) -> Link:
        written, (long_form, naming) = self._written(mention), self._expanded(mention)
        forms = [long_form, *([self._written(naming)] if naming else [])]
        if mention.id:
            return self._given(mention, [written, *forms])
        listed = self._listed(forms, mention.label)
        if listed:
            return Link(listed, listed)
        links = (self._nearest(form, mention.label) for form in forms)
        link = max(links, key=lambda link: [c.similarity for c in link.candidates[:1]])
        if long_form == written and _is_symbol(written):
            ids = self._symbol_ids(written, mention.label)
            if len(ids) == 1 and self._fits(CONFIG.symbol_similarity):
                return link.with_best([Candidate(min(ids), CONFIG.symbol_similarity)])
        whole = naming or mention
        if link.best or not whole.hit:
            return link
        # The share of the text that the hit covers stands in for an unknown similarity.
        share = round(len(self._written(whole.hit)) / len(self._written(whole)), 4)
        known, best = dict(link.candidates), self.link(whole.hit).best
        return link.with_best([Candidate(c.id, known.get(c.id, share)) for c in best])

    def _given(self, mention: Query, forms: list[str]) -> Link:
        """A ruler's id stands, unless it is only one of several that share the name."""
        given = Candidate(mention.id, 1.0)
        lists = (self._listed([form], mention.label) for form in forms)
        shared = next((listed for listed in lists if given in listed), [given])
        link = Link(shared, shared)
        if len(shared) == 1 or forms[1] == forms[0]:
            return link
        meant = (
            self._listed(forms[1:], mention.label) or self._nearest(forms[1], mention.label).best
        )
        return link.narrowed({candidate.id for candidate in meant})

    def _written(self, mention: Query) -> str:
        return self.text[mention.start : mention.end]

    def _listed(self, names: list[str], label: str) -> list[Candidate]:
        """The concepts of the first of these names that is listed."""
        return next(filter(None, (self.concepts.listed(name, label) for name in names)), [])

    def _fits(self, similarity: float) -> bool:
        return similarity >= (self.concepts.threshold if self.threshold is None else self.threshold)

    def _nearest(self, name: str, label: str) -> Link:
        candidates = self.concepts.nearest(name, label)
        best = [c for c in candidates if c.similarity == candidates[0].similarity]
        return Link(candidates, best if best and self._fits(best[0].similarity) else [])

    def _expanded(self, mention: Query) -> tuple[str, Query | None]:
        """The text with short forms written out, and the mention that defines it if it is one."""
        first, last = (bisect_left(self.uses, (at,)) for at in (mention.start, mention.end))
        text, naming, at = "", None, mention.start
        for start, end, definition in self.uses[first:last]:
            # A mention that holds the definition needs no help from it.
            if end <= mention.end and not mention.start <= definition.start < mention.end:
                text += self.text[at:start] + self.text[definition.start : definition.end]
                at = end
                if (start, end) == mention[:2]:
                    naming = naming_span(definition, self.spans)
        return text + self.text[at : mention.end], None if naming is None else self.mentions[naming]

    @cached_property
    def _named(self) -> dict[tuple[str, str], str]:
        """The id of each text and label that is a name of just one concept."""
        keys = ((self._written(mention), mention.label) for mention in self.mentions)
        return {key: ids[0].id for key in keys if len(ids := self.concepts.listed(*key)) == 1}

    @cached_property
    def _by_initial(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        found = defaultdict(list)
        for (name, label), concept in self._named.items():
            found[name[0].lower(), label].append((name.lower(), concept))
        return found

    @cached_property
    def _beside(self) -> dict[tuple[str, str], set[str]]:
        """For a text and label, the ids of the names that it is paired with by brackets."""
        found = defaultdict(set)
        for pair in pairwise(self.mentions):
            if _OPENING.fullmatch(self.text, pair[0].end, pair[1].start) and _CLOSING.match(
                self.text, pair[1].end
            ):
                for one, other in (pair, pair[::-1]):
                    if concept := self._named.get((self._written(other), one.label)):
                        found[self._written(one), one.label].add(concept)
        return found

    def _symbol_ids(self, symbol: str, label: str) -> set[str]:
        """The concepts of the document that an undefined symbol may stand for."""
        # Without a digit, brackets often hold something else: `Boston (USA)`.
        if any(map(str.isdigit, symbol)) and (symbol, label) in self._beside:
            return self._beside[symbol, label]
        letters = [c for c in symbol.removesuffix("s").lower() if c.isalpha()]
        names = self._by_initial.get((symbol[0].lower(), label), ())
        return {c for name, c in names if len(name) > len(symbol) and _in_order(letters, name)}


def _is_symbol(text: str) -> bool:
    """`Ca`, `DEX`, `CsA` and `FK 506`, but no ordinary word with a capital."""
    return (
        len(text) <= CONFIG.max_symbol_characters
        and text != text.lower()
        and (
            len(text) <= CONFIG.max_titled_symbol_characters
            or not (text.istitle() and text.isalpha())
        )
    )


def _in_order(letters: list[str], text: str) -> bool:
    rest = iter(text)
    return all(letter in rest for letter in letters)
