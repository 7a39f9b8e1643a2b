"""Giving a short form its long form's label and id, throughout the document that defines it."""

from spacy.tokens import Doc

from spacy_pu.pipeline.docs import text_of
from spacy_pu.pipeline.entities import Scored, add_entities
from spacy_pu.pipeline.negatives import rejected_places
from spacy_pu.terms.abbreviations import find_definitions, find_uses, naming_span


def tag_abbreviations(doc: Doc) -> None:
    """Make the model's entities agree with the definitions. The ruler's stay as they are."""
    text, entities = text_of(doc), doc.ents
    if not entities or not (definitions := find_definitions(text)):
        return
    places, denied = [(e.start_char, e.end_char) for e in entities], rejected_places(doc)
    owners = {at: entity for entity in entities for at in range(entity.start, entity.end)}
    added, removed = [], []
    for start, end, definition in find_uses(text, definitions):
        if (span := doc.char_span(start, end)) is None:
            continue
        rivals = [owners[token.i] for token in span if token.i in owners]
        if any(
            r.start < span.start or r.end > span.end or r._.pu_source != "model" for r in rivals
        ):
            continue
        if (at := naming_span(definition, places)) is None:
            removed += [span] if rivals else []
        elif (start, end, entities[at].label_) not in denied:
            span.label = entities[at].label
            added.append(Scored(span, entities[at]._.pu_score, "abbreviation"))
    doc.set_ents([], outside=removed + [one.span for one in added], default="unmodified")
    add_entities(doc, added, overwrite=True)
