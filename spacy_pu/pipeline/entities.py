"""Writing doc.ents without losing the difference between O and missing."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from spacy_pu.context.rules import FLAGS
from spacy_pu.models.decoding import runs

# The components set these. They are registered on import, so that workers have them too.
SPAN_ATTRIBUTES = (
    "pu_score",
    "pu_source",  # "list", "abbreviation", "extension" or "model"
    "concept_name",
    "concept_similarity",
    "concept_score",  # the probability that the best guess is right, with or without an id
    "concept_ancestors",  # the ids above the concept, nearest first
    "concept_xrefs",  # its ids in other terminologies
    "concept_candidates",  # (id, preferred name, similarity) of each, best first
    "concept_ambiguous",  # true if several concepts fit equally, and the Doc does not settle it
    "context_cues",  # the words that set each of its flags
)
FLAG_ATTRIBUTES = tuple(f"is_{flag}" for flag in FLAGS)

if not Doc.has_extension("pu_score"):
    Doc.set_extension("pu_score", default=None)
for _name in (*SPAN_ATTRIBUTES, *FLAG_ATTRIBUTES):
    if not Span.has_extension(_name):
        Span.set_extension(_name, default=False if _name in FLAG_ATTRIBUTES else None)

CONTEXT_KEY = "spacy_pu.context"  # in user_data, once mention_context has read the Doc
HITS_NAME = "distant_ruler"  # the name of the ruler's span group, whatever its key
OVERLAPPING_KEY = "overlapping"  # mentions that lie inside entities, or share their words
UNLINKED_KEY = "unlinked"  # predictions that fit no concept of a nearly complete terminology
SPECIFIC_KEY = "specific_hits"  # the hits of familiar words that the list shows to be names
CONFIRMED_KEY = "confirmed_hits"  # the hits of terms that the user has marked yes


def ruler_group(doc: Doc) -> SpanGroup | None:
    """The span group of distant_ruler, or None if no ruler has run."""
    return next((group for group in doc.spans.values() if group.name == HITS_NAME), None)


def ruler_hits(doc: Doc) -> Iterable[Span]:
    """All of the ruler's hits, ambiguous ones included."""
    return ruler_group(doc) or ()


class Scored(NamedTuple):
    """A span with the values of its `pu_score` and `pu_source`."""

    span: Span
    score: float
    source: str


def add_entities(doc: Doc, scored: Sequence[Scored], *, overwrite: bool) -> None:
    """Add spans that do not overlap each other. Tokens outside them stay as they are."""
    if not doc.ents:
        doc.set_ents([one.span for one in scored], default="unmodified")
        for one in scored:
            set_attributes(*one)
        return
    owners = {index: entity for entity in doc.ents for index in range(entity.start, entity.end)}
    added: list[Span] = []
    replaced: set[int] = set()
    for span, score, source in scored:
        rivals = {owners[i].start: owners[i] for i in range(span.start, span.end) if i in owners}
        alike = [rival for rival in rivals.values() if rival.label == span.label]
        same = any((rival.start, rival.end) == (span.start, span.end) for rival in alike)
        # An entity that is confirmed keeps its id and its score.
        if same and owners[span.start]._.pu_score is not None:
            continue
        if not rivals or overwrite:
            replaced.update(token.i for rival in rivals.values() for token in rival)
            added.append(span)
            extends = any(len(rival) < len(span) for rival in alike)
            set_attributes(span, score, "extension" if extends and source == "model" else source)
    # set_ents would keep the stub of an entity that a new one cuts.
    for index in replaced:
        doc[index].ent_id = doc[index].ent_kb_id = 0
    stubs = replaced.difference(token.i for span in added for token in span)
    doc.set_ents(added, missing=[doc[i : i + 1] for i in sorted(stubs)], default="unmodified")


def set_attributes(span: Span, score: float, source: str) -> None:
    """Set a span's `pu_score` and `pu_source`."""
    extensions = span._
    extensions.pu_score, extensions.pu_source = score, source


def mark_rest_outside(doc: Doc) -> None:
    """Turn the missing tokens into O."""
    is_missing = doc.to_array("ENT_IOB") == 0
    unknown = [Span(doc, *run) for run in runs(is_missing, numpy.zeros_like(is_missing))]
    doc.set_ents([], outside=unknown, default="unmodified")


def score_entities(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    """Meaningful on fully labelled Docs only: spaCy ignores predictions on missing tokens."""
    return get_ner_prf(examples)
