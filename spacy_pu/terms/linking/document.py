"""Linking the mentions of one document, which explain each other."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from spacy_pu.terms.abbreviations import find_definitions, find_uses, naming_span
from spacy_pu.terms.linking.concepts import Candidate, Concepts


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    id: str = ""  # given by a ruler
    hit: "Mention | None" = None  # the listed name that this mention extends


class Link(NamedTuple):
    """The candidates, best first, and those that fit best: none, one, or several equally."""

    candidates: list[Candidate]
    best: list[Candidate]


def link_mentions(
    text: str, mentions: Sequence[Mention], concepts: Concepts, threshold: float | None
) -> list[Link]:
    """Link ordered, disjoint mentions. A threshold of None is the terminology's own."""
    document = _Document(text, mentions, concepts, threshold)
    links = [document.link(mention) for mention in mentions]
    mentioned = {link.best[0].id for link in links if len(link.best) == 1}
    return [_narrowed(link, mentioned) for link in links]


class _Document:
    def __init__(
        self, text: str, mentions: Sequence[Mention], concepts: Concepts, threshold: float | None
    ) -> None:
        self.text, self.mentions, self.concepts, self.threshold = (
            text,
            mentions,
            concepts,
            threshold,
        )
        self.spans = [(mention.start, mention.end) for mention in mentions]
        self.uses = list(find_uses(text, find_definitions(text)))

    def link(self, mention: Mention) -> Link:
        written, long_forms = self.text[mention.start : mention.end], self._long_forms(mention)
        listed = self.concepts.candidates(written, mention.label, listed_only=True)
        if mention.id:
            given = Candidate(mention.id, 1.0)
            if given not in listed or len(listed) == 1:
                return Link([given], [given])
            link = Link(listed, listed)
            for form in long_forms:
                link = _narrowed(link, {c.id for c in self._by_name(form, mention.label).best})
            return link
        links = [self._by_name(form, mention.label) for form in long_forms or [written]]
        link = max(links, key=lambda link: [c.similarity for c in link.candidates[:1]])
        if link.best or not mention.hit:
            return link
        # The share of the text that the listed name covers stands in for an unknown similarity.
        share = round((mention.hit.end - mention.hit.start) / len(written), 4)
        known = dict(link.candidates)
        best = [Candidate(c.id, known.get(c.id, share)) for c in self.link(mention.hit).best]
        return Link(best + [c for c in link.candidates if c not in best], best)

    def _by_name(self, name: str, label: str) -> Link:
        candidates = self.concepts.candidates(name, label)
        top = candidates[0].similarity if candidates else 0.0
        if 0 < top < 1:
            if top < (self.concepts.threshold if self.threshold is None else self.threshold):
                return Link(candidates, [])
        return Link(candidates, [c for c in candidates if c.similarity == top])

    def _long_forms(self, mention: Mention) -> list[str]:
        """The mention with its short forms written out, and the mention that defines it."""
        first, last = (bisect_left(self.uses, (at,)) for at in (mention.start, mention.end))
        parts, forms, at = [], [], mention.start
        for start, end, definition in self.uses[first:last]:
            # A mention that holds the definition needs no help from it.
            if end <= mention.end and not mention.start <= definition.start < mention.end:
                parts += [self.text[at:start], self.text[definition.start : definition.end]]
                at = end
                naming = naming_span(definition, self.spans)
                if (start, end) == mention[:2] and naming is not None:
                    forms.append(self.text[slice(*self.spans[naming])])
        return ["".join([*parts, self.text[at : mention.end]]), *forms] if parts else []


def _narrowed(link: Link, ids: set[str]) -> Link:
    """Of concepts that fit equally, keep those among `ids`, if there are any."""
    best = [candidate for candidate in link.best if candidate.id in ids] or link.best
    return Link(best + [c for c in link.candidates if c not in best], best)
