"""Cutting a sentence at its entities for a template, and reading the entities that come back."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from spacy_pu.errors import InputError
from spacy_pu.ner.review.pool import Entity
from spacy_pu.text import gaps_and_folded_units, is_blank
from spacy_pu.web.fields import Fields


def pieces(text: str, entities: Sequence[Entity]) -> Iterator[tuple[str, Entity | None]]:
    """The whole text, as stretches that are an entity or lie between two."""
    at = 0
    for entity in entities:
        yield text[at : entity.start], None
        yield text[entity.start : (at := entity.end)], entity
    yield text[at:], None


def units(text: str, entities: Sequence[Entity]) -> list[tuple[int, int, str]]:
    """The start, end and text of each word or sign, which is the least that can be selected."""
    edges = {0, *accumulate(map(len, gaps_and_folded_units(text)[0]))}
    edges.update(offset for entity in entities for offset in entity[:2])
    return [(a, b, text[a:b]) for a, b in pairwise(sorted(edges)) if not is_blank(text[a:b])]


def posted_entities(fields: Fields) -> list[Entity]:
    try:
        return [
            Entity(int(start), int(end), str(label), None if concept is None else str(concept))
            for start, end, label, concept in json.loads(fields.text("entities"))
        ]
    except (ValueError, TypeError):
        raise InputError("The entities cannot be read.", "Load the page again.") from None
