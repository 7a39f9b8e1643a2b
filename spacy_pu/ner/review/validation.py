"""Checking a user's terms and entities against the pipeline, before they become decisions."""

from collections.abc import Iterable
from itertools import pairwise
from typing import get_args

from spacy_pu.errors import InputError
from spacy_pu.ner.review.history import Choice
from spacy_pu.ner.review.pool import Entity
from spacy_pu.ner.review.saved_model import SavedModel
from spacy_pu.pipeline.predictions import could_be_a_term
from spacy_pu.terms.term import NIL, Term


def check_label(model: SavedModel, label: str) -> None:
    """Refuse a label that neither the model nor its list has."""
    labels = model.tagger.ner.labels
    if label not in labels and (model.ruler is None or label not in model.ruler):
        remedy = f"Use {', '.join(labels)}, or train a new pipeline with it."
        raise InputError(f"The pipeline has no label {label!r}.", remedy)


def checked_term(
    model: SavedModel, text: str, label: str, concept: str | None, choice: Choice
) -> Term:
    """Return the term as it would be accepted. The concept "" is none, and None the linker's."""
    check_label(model, label)
    if choice not in get_args(Choice) or not could_be_a_term(text := " ".join(text.split())):
        raise InputError("This is no decision on a term.", "Accept, reject or skip some words.")
    if concept is not None and concept.strip().upper() in ("", NIL):
        return Term(text, label, confirmed=True, no_concept=model.linker is not None)
    return Term(text, label, (concept or "").strip(), confirmed=True)


def checked_entities(model: SavedModel, text: str, entities: Iterable[Entity]) -> list[Entity]:
    """Return a sentence's entities in order. Each must cover a word, and overlap no other."""
    given = sorted((Entity(*one) for one in entities), key=lambda entity: entity[:2])
    edges = [0, *(offset for entity in given for offset in entity[:2]), len(text)]
    overlaps = any(a > b for a, b in pairwise(edges))
    if overlaps or not all(text[start:end].strip() for start, end, *_ in given):
        raise InputError("An entity overlaps another, or covers no word.", "Correct its offsets.")
    for entity in given:
        check_label(model, entity.label)
    return given
