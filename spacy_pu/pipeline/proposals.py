"""Passing pu_ner's token probabilities to term_linker, which decides spans and ids together."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy
from spacy.tokens import Doc, Span

from spacy_pu.pipeline.entities import OVERLAPPING_KEY, UNLINKED_KEY, ruler_hits, set_attributes
from spacy_pu.pipeline.negatives import flags, rejected_spans
from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.detection import Detected, Known, detect, positions_in, safe_mentions
from spacy_pu.terms.linking.document import Text
from spacy_pu.terms.linking.scoring import Candidate, Context

Place = tuple[int, int, str]  # characters, and a label


class Proposals(NamedTuple):
    """The tagger's own view of a Doc.

    probabilities: (tokens, labels), before any shift for the ruler's hits.
    least: the lowest mean probability that an entity may have.
    may_replace: whether an entity that was there before the tagger may give way to a longer one.
    wants_more: whether the user has lowered the tagger's threshold.
    """

    labels: Sequence[str]
    probabilities: numpy.ndarray
    least: float
    may_replace: bool
    wants_more: bool


# Kept beside the Docs and not on them, so that no saved Doc holds the arrays.
PROPOSALS: WeakKeyDictionary[Doc, Proposals] = WeakKeyDictionary()


def revise_entities(
    doc: Doc, text: Text, concepts: Concepts, bar: float, context: Context
) -> dict[Place, list[Candidate]] | None:
    """Add the mentions that have a safe id, and return the candidates of the places looked at.

    Returns None, and changes nothing, unless pu_ner has just tagged the Doc and the score has
    been fitted on a corpus.
    """
    proposals = PROPOSALS.pop(doc, None)
    if not (proposals and concepts.scorer.hit_counts and len(proposals.probabilities) == len(doc)):
        return None
    layout = _Layout(doc, text, concepts, may_replace=proposals.may_replace)
    found = [] if flags(doc).get("complete") else _detect(doc, text, proposals, concepts, context)
    for one in safe_mentions(found, bar):
        if one.probability >= proposals.least:
            layout.add(one)
    layout.keep_predictions(found)
    layout.write()
    return layout.guesses


def _detect(
    doc: Doc, text: Text, proposals: Proposals, concepts: Concepts, context: Context
) -> list[Detected]:
    starts = [word.start for word in text.words]
    tokens = numpy.searchsorted([token.idx for token in doc], starts, "right") - 1
    probabilities = dict(
        zip(proposals.labels, proposals.probabilities[tokens].T.tolist(), strict=True)
    )
    hits = [*ruler_hits(doc), *doc.spans.get(OVERLAPPING_KEY, ())]
    known = [Known(*place_of(hit), hit.id_) for hit in hits if hit.id]
    known += [Known(*place_of(span)) for span in rejected_spans(doc)]
    found = detect(text.words, probabilities, known, concepts, context)
    # A listed name that is no hit was refused by the ruler, so only the tagger itself may tag it.
    return [
        one
        for one in found
        if not concepts.listed(text.text[one.start : one.end], one.label)
        and not _is_listed_short_form(one, text, concepts)
    ]


def _is_listed_short_form(one: Detected, text: Text, concepts: Concepts) -> bool:
    words = [text.words[at] for at in sorted(one.positions)]
    long_form = " ".join(word.lower for word in words)
    return words[0].start == words[-1].start and bool(concepts.listed(long_form, one.label))


def drop_repeated(doc: Doc) -> None:
    """Remove each overlapping mention that lies inside an extension with the same id."""
    owners = {t.i: e for e in doc.ents if e.kb_id and e._.pu_source == "extension" for t in e}
    if owners and OVERLAPPING_KEY in doc.spans:
        doc.spans[OVERLAPPING_KEY] = [
            span
            for span in doc.spans[OVERLAPPING_KEY]
            if (owner := owners.get(span.start)) is None
            or owner.end < span.end
            or owner.kb_id != span.kb_id
        ]


def withhold_unlinked(doc: Doc, labels: Collection[str]) -> None:
    """Move the tagger's entities of these labels that fit no concept to a span group."""
    hits = {hit.start for hit in ruler_hits(doc)}
    unlinked = [
        entity
        for entity in doc.ents
        if entity.label_ in labels
        and not (entity.kb_id or entity._.concept_ambiguous)
        and entity._.pu_source in ("model", "abbreviation")
        and entity.start not in hits
    ]
    if unlinked:
        doc.set_ents([], outside=unlinked, default="unmodified")
        doc.spans[UNLINKED_KEY] = unlinked


def place_of(span: Span) -> Place:
    """A span's characters and label."""
    return span.start_char, span.end_char, span.label_


class _Layout:
    """The flat entities, as they are decided: first the hits, then safe mentions, then the rest."""

    def __init__(self, doc: Doc, text: Text, concepts: Concepts, *, may_replace: bool) -> None:
        self.doc, self.text, self.concepts, self.before = doc, text, concepts, doc.ents
        self.may_replace, self.hit_starts = may_replace, {hit.start for hit in ruler_hits(doc)}
        self.guesses: dict[Place, list[Candidate]] = {}
        self.owners: dict[int, Span] = {}  # by token
        self.overlapping: list[Span] = []
        self.extended: set[Place] = set()  # the hits that lie inside the tagger's entities
        self.predicted = [e for e in self.before if e._.pu_source in ("model", "extension")]
        predicted = {at: one for one in self.predicted for at in range(one.start, one.end)}
        for entity in self.before:
            if entity.start not in predicted:
                self._own(entity)
        # A hit that the tagger extended has its place until the safe mentions are known.
        for hit in ruler_hits(doc):
            around = predicted.get(hit.start)
            if around and around.label == hit.label and hit.end <= around.end:
                if hit._.pu_source is None:
                    set_attributes(hit, 1.0, "list")
                self._own(hit)
                self.extended.add(place_of(hit))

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
        """Whether a mention has all of a hit's words, and is a kind of it or is built on it."""
        is_ours = rival.start in self.hit_starts or rival._.pu_source == "abbreviation"
        words = positions_in(self.text.words, rival.start_char, rival.end_char)
        is_inside = one.start <= rival.start_char and rival.end_char <= one.end
        if not (self.may_replace and is_ours and is_inside and one.positions.issuperset(words)):
            return False
        above = self.concepts.ancestors(one.candidates[0].id)
        return not rival.kb_id or one.head in words or rival.kb_id_ in above

    def keep_predictions(self, found: Sequence[Detected]) -> None:
        """Keep the tagger's entities that nothing surer overlaps, each with its best guesses.

        One that extends hits stays too, unless the terminology is complete for its label.
        """
        for entity in self.predicted:
            rivals = self._rivals(entity)
            is_open = entity.label_ not in self.concepts.scorer.complete_labels
            if all(is_open and place_of(rival) in self.extended for rival in rivals):
                self.overlapping += [rival for rival in rivals if rival.kb_id]
                self._own(entity)
        for one in found:
            span = self.doc.char_span(one.start, one.end, alignment_mode="expand")
            owner = self.owners.get(span.start) if span else None
            if span and owner and span.end <= owner.end and owner.label_ == one.label:
                self.guesses.setdefault(place_of(owner), one.candidates)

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
