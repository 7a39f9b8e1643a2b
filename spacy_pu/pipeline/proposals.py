"""Passing pu_ner's token probabilities to term_linker, which decides spans and ids together."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy
from spacy.tokens import Doc, Span

from spacy_pu.pipeline.entities import OVERLAPPING_KEY, ruler_hits, set_attributes
from spacy_pu.pipeline.negatives import flags, rejected_spans
from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.detection import Detected, Known, detect, positions_in, safe_mentions
from spacy_pu.terms.linking.document import Text
from spacy_pu.terms.linking.scoring import Candidate

Place = tuple[int, int, str]  # characters, and a label


class Proposals(NamedTuple):
    """The tagger's own view of a Doc.

    probabilities: (tokens, labels), before any shift for the ruler's hits.
    least: the lowest mean probability that an entity may have.
    may_replace: whether an entity that was there before the tagger may give way to a longer one.
    """

    labels: Sequence[str]
    probabilities: numpy.ndarray
    least: float
    may_replace: bool


# Kept beside the Docs and not on them, so that no saved Doc holds the arrays.
PROPOSALS: WeakKeyDictionary[Doc, Proposals] = WeakKeyDictionary()


def revise_entities(
    doc: Doc, text: Text, concepts: Concepts, bar: float, mentioned: Collection[str]
) -> dict[Place, list[Candidate]] | None:
    """Add the mentions that have a safe id, and return the candidates of the places looked at.

    Returns None, and changes nothing, unless pu_ner has just tagged the Doc and the score has
    been fitted on a corpus.
    """
    proposals = PROPOSALS.pop(doc, None)
    if not (proposals and concepts.scorer.hit_counts and len(proposals.probabilities) == len(doc)):
        return None
    starts = [word.start for word in text.words]
    rows = proposals.probabilities[
        doc.to_array("IDX").astype(int).searchsorted(starts, "right") - 1
    ]  # type: ignore[attr-defined]
    probabilities = dict(zip(proposals.labels, rows.T.tolist(), strict=True))
    hits = [*ruler_hits(doc), *doc.spans.get(OVERLAPPING_KEY, ())]
    known = [Known(*place_of(hit), hit.id_) for hit in hits if hit.id]
    known += [Known(*place_of(span)) for span in rejected_spans(doc)]
    found = (
        []
        if flags(doc).get("complete")
        else detect(text.words, probabilities, known, concepts, mentioned)
    )
    layout = _Layout(doc, text, proposals, concepts)
    # A listed name that is no hit was refused by the ruler, and needs the tagger's own word.
    unlisted = [
        one for one in found if not concepts.listed(text.text[one.start : one.end], one.label)
    ]
    for one in safe_mentions(unlisted, bar):
        if one.probability >= proposals.least:
            layout.add(one)
    layout.keep_predictions(unlisted)
    layout.write()
    return layout.guesses


def place_of(span: Span) -> Place:
    """A span's characters and label."""
    return span.start_char, span.end_char, span.label_


class _Layout:
    """The flat entities, as they are decided: first the hits, then safe mentions, then the rest."""

    def __init__(self, doc: Doc, text: Text, proposals: Proposals, concepts: Concepts) -> None:
        self.concepts = concepts
        self.doc, self.text, self.proposals, self.before = doc, text, proposals, doc.ents
        self.guesses: dict[Place, list[Candidate]] = {}
        self.owners: dict[int, Span] = {}
        self.overlapping: list[Span] = []
        self.predicted = [e for e in self.before if e._.pu_source in ("model", "extension")]
        predicted = {
            at: entity for entity in self.predicted for at in range(entity.start, entity.end)
        }
        self._predicted_at = predicted
        for entity in self.before:
            if entity.start not in predicted:
                self._own(entity)
        self.hits = {hit.start for hit in ruler_hits(doc)}
        for hit in ruler_hits(doc):
            entity = predicted.get(hit.start)
            if (
                hit.id
                and entity is not None
                and entity.label == hit.label
                and hit.end <= entity.end
            ):
                if hit._.pu_source is None:
                    set_attributes(hit, 1.0, "list")
                self._own(hit)

    def _own(self, span: Span) -> None:
        self.owners.update(dict.fromkeys(range(span.start, span.end), span))

    def _rivals(self, span: Span) -> list[Span]:
        found = (self.owners.get(at) for at in range(span.start, span.end))
        return list({one.start: one for one in found if one is not None}.values())

    def add(self, one: Detected) -> None:
        """Make a mention an entity if it holds its rivals, and else an overlapping one."""
        span = self.doc.char_span(one.start, one.end, one.label, alignment_mode="expand")
        if span is None:
            return
        rivals = self._rivals(span)
        if rivals and (rivals[0].start, rivals[0].end) == (span.start, span.end):
            self.guesses[place_of(span)] = one.candidates
            return
        is_flat = all(self._gives_way(rival, one) for rival in rivals)
        if is_flat:
            self.overlapping += [rival for rival in rivals if rival.kb_id]
            self._own(span)
        else:
            self.overlapping.append(span)
        set_attributes(span, one.probability, "extension" if rivals and is_flat else "model")
        self.guesses[place_of(span)] = one.candidates

    def _gives_way(self, rival: Span, one: Detected) -> bool:
        words = positions_in(self.text.words, rival.start_char, rival.end_char)
        is_inside = one.start <= rival.start_char and rival.end_char <= one.end
        if (
            rival.kb_id
            and one.head not in words
            and rival.kb_id_ not in self.concepts.ancestors(one.candidates[0].id)
        ):
            return False
        is_ours = rival.start in self.hits or rival._.pu_source == "abbreviation"
        return (
            self.proposals.may_replace and is_ours and is_inside and one.positions.issuperset(words)
        )

    def keep_predictions(self, found: Sequence[Detected]) -> None:
        """Keep the tagger's entities that nothing surer overlaps, each with its best guesses."""
        for entity in self.predicted:
            if not self._rivals(entity):
                self._own(entity)
        for one in found:
            span = self.doc.char_span(one.start, one.end, alignment_mode="expand")
            entity = None if span is None else self.owners.get(span.start)
            if (
                entity is not None
                and span is not None
                and span.end <= entity.end
                and entity.label_ == one.label
            ):
                self.guesses.setdefault(place_of(entity), one.candidates)

    def write(self) -> None:
        """Set the entities that have changed, and add the overlapping mentions."""
        after = {place_of(span): span for span in self.owners.values()}
        before = {place_of(span): span for span in self.before}
        added = [span for place, span in after.items() if place not in before]
        freed = [t for place, span in before.items() if place not in after for t in span]
        for token in freed:
            token.ent_id = token.ent_kb_id = 0
        if added or freed:
            outside = [self.doc[t.i : t.i + 1] for t in freed if t.i not in self.owners]
            self.doc.set_ents(added, outside=outside, default="unmodified")
        if self.overlapping:
            self.doc.spans.setdefault(OVERLAPPING_KEY).extend(self.overlapping)
