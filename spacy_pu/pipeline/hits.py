"""Writing what a ruler found on a Doc."""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, SpanGroup

from spacy_pu.pipeline.entities import (
    CONFIRMED_KEY,
    HITS_NAME,
    OVERLAPPING_KEY,
    SPECIFIC_KEY,
    Scored,
    add_entities,
    set_attributes,
)
from spacy_pu.pipeline.negatives import REJECTED_KEY, add_rejected, rejected_places, rejected_spans
from spacy_pu.terms.finder import NEGATIVE_REASONS, REJECTED, Found
from spacy_pu.terms.matcher import Hit

NO_CONCEPT_KEY = "no_concept_hits"  # the hits of terms that the user has given no concept


def spans_of(doc: Doc, hits: Iterable[Hit]) -> list[Any]:
    """A span for each term of each hit, or None where the hit does not fit the tokens."""
    return [
        doc.char_span(start, end, term.label, term.id or 0, span_id=term.id or 0)
        for start, end, terms in hits
        for term in terms
    ]


def set_hits(doc: Doc, found: Found, spans: list[Any], key: str, *, overwrite: bool) -> SpanGroup:
    """Set the entities and the span groups. `spans` are the `spans_of` the flat hits."""
    _set_negatives(doc, found)
    group = doc.spans[key] = SpanGroup(doc, name=HITS_NAME, spans=spans)
    hits = found.hits
    if len(spans) > len(hits):
        group.attrs["ambiguous"] = sum(hit.is_ambiguous for hit in hits)
        spans = spans_of(doc, [hit for hit in hits if not hit.is_ambiguous])
    if confirmed := [hit for hit in hits if hit.terms[0].confirmed]:
        doc.spans[CONFIRMED_KEY] = spans_of(doc, confirmed)
    if unlinked := [hit for hit in (*hits, *found.overlapping) if hit.terms[0].no_concept]:
        doc.spans[NO_CONCEPT_KEY] = list(filter(None, spans_of(doc, unlinked)))
    if found.specific:
        doc.spans[SPECIFIC_KEY] = spans_of(doc, found.specific)

    def scored(span: Any) -> Scored:
        is_short = (span.start_char, span.end_char) in found.abbreviated
        return Scored(span, 1.0, "abbreviation" if is_short else "list")

    if spans:
        add_entities(doc, list(map(scored, spans)), overwrite=overwrite)
    if overlapping := spans_of(doc, [hit for hit in found.overlapping if not hit.is_ambiguous]):
        earlier = doc.spans.setdefault(OVERLAPPING_KEY)
        known = {(span.start, span.end, span.label, span.id) for span in earlier}
        earlier.extend([s for s in overlapping if (s.start, s.end, s.label, s.id) not in known])
        for span in overlapping:
            set_attributes(*scored(span))
    return group


def _set_negatives(doc: Doc, found: Found) -> None:
    """Add the known negatives, and withdraw those inferred earlier where there is now a hit."""
    known = rejected_places(doc)
    if stale := known.intersection((*hit[:2], t.label) for hit in found.hits for t in hit.terms):
        group = doc.spans[REJECTED_KEY]
        spans = [
            s for s in rejected_spans(doc) if (s.start_char, s.end_char, s.label_) not in stale
        ]
        doc.spans[REJECTED_KEY] = SpanGroup(doc, name=group.name, attrs=group.attrs, spans=spans)
    reasons: dict[tuple[int, int, str], str] = {}
    for (start, end, terms), reason in found.set_aside:
        for term in terms if reason in NEGATIVE_REASONS else ():
            reasons.setdefault((start, end, term.label), reason)
    negatives = [
        doc.char_span(*place, span_id=0 if reason == REJECTED else reason)
        for place, reason in reasons.items()
        if place not in known
    ]
    if negatives:
        add_rejected(doc, negatives)
