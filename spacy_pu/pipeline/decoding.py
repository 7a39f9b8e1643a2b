"""From pu_ner's logits to the spans of each Doc."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy
from spacy.tokens import Doc, Span

from spacy_pu.models.decoding import decode
from spacy_pu.models.docs import doc_rows
from spacy_pu.pipeline.entities import Scored
from spacy_pu.pipeline.targets import visible_tokens
from spacy_pu.risks.base import sigmoid, softmax
from spacy_pu.terms.languages import PREFIXES

_HYPHENS = {"-", "--", *"\u2010\u2011\u2012\u2013\u2014\u00ad"}


def decode_docs(
    docs: Sequence[Doc],
    logits: numpy.ndarray,
    labels: Sequence[str],
    threshold: float,
    doubt: float,
    *,
    extend: bool,
) -> list[list[Scored]]:
    """Return each Doc's entities. All are decoded as one text, which is faster for short Docs.

    extend: whether the entities that a Doc has are certain, so that the model can only add to them.
    """
    probabilities, continues = softmax(logits[:, :-1]), sigmoid(logits[:, -1])
    starts = [rows.start for rows in doc_rows(docs)]
    existing = [{(e.start, e.end, e.label_): e for e in doc.ents} for doc in docs]
    certain = dict(zip(labels, numpy.eye(len(labels) + 1)[1:], strict=True))
    outside = numpy.eye(len(labels) + 1)[0]
    for first, places in zip(starts, existing, strict=True) if extend else ():
        for start, end, label in places:
            probabilities[first + start : first + end] = certain.get(label, outside)
            continues[first + start + 1 : first + end] = 1

    visible = visible_tokens(docs)
    breaks = _breaks(docs, starts, visible)
    entities = decode(probabilities[visible], continues[visible], breaks, threshold, doubt)
    positions, found = numpy.flatnonzero(visible).tolist(), [list[Scored]() for _ in docs]
    for (start, end, number), score in entities.items():
        at = bisect_right(starts, positions[start]) - 1
        place = positions[start] - starts[at], positions[end - 1] + 1 - starts[at]
        label, taken = labels[number - 1], found[at][-1].span.end if found[at] else 0
        # An entity that another component has set keeps its ids.
        span = existing[at].get((*place, label))
        if span := span or _off_hyphens(docs[at], *place, label, taken=taken):
            found[at].append(Scored(span, score, "model"))
    return found


def _breaks(docs: Sequence[Doc], starts: list[int], visible: numpy.ndarray) -> numpy.ndarray:
    """For each visible token, whether it opens a Doc or follows a blank line.

    An entity may be wrapped over a line, but not over a blank line.
    """
    opens = numpy.zeros(len(visible) + 1, dtype=bool)
    opens[starts] = True
    for row in numpy.flatnonzero(~visible).tolist():
        at = bisect_right(starts, row) - 1
        opens[row + 1] |= opens[row] or docs[at][row - starts[at]].text.count("\n") > 1
    return opens[:-1][visible]


def _off_hyphens(doc: Doc, start: int, end: int, label: str, *, taken: int) -> Span | None:
    """The span without a hyphen at either end, and with the `non` whose hyphen it starts on.

    A hyphen that is part of an entity already stays. The tokens before `taken` are not free.
    """

    def is_loose(at: int) -> bool:
        return doc[at].text in _HYPHENS and not doc[at].ent_type

    if is_loose(start) and start > taken and doc[start - 1].lower_ in PREFIXES:
        start -= 1
    while start < end and is_loose(start):
        start += 1
    while start < end and is_loose(end - 1):
        end -= 1
    return Span(doc, start, end, label) if start < end else None
