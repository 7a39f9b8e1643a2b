"""Template filters that cut a sentence at its entities."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from spacy_pu.ner.review.pool import Entity
from spacy_pu.text import gaps_and_folded_units, is_blank


def split_at_entities(text: str, entities: Sequence[Entity]) -> Iterator[tuple[str, Entity | None]]:
    """Yield the whole text, as stretches that are an entity or lie between two."""
    at = 0
    for entity in entities:
        yield text[at : entity.start], None
        yield text[entity.start : (at := entity.end)], entity
    yield text[at:], None


def units(text: str, entities: Sequence[Entity]) -> list[tuple[int, int, str]]:
    """Return the start, end and text of each word or sign, the least that can be selected."""
    edges = {0, *accumulate(map(len, gaps_and_folded_units(text)[0]))}
    edges.update(offset for entity in entities for offset in entity[:2])
    return [(a, b, text[a:b]) for a, b in pairwise(sorted(edges)) if not is_blank(text[a:b])]
