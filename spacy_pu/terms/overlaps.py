"""Choosing the flat hits of a text, and those that overlap them."""

from collections.abc import Iterable

from spacy_pu.terms.matcher import Hit, leftmost_longest


def resolve_overlaps(
    text: str, candidates: list[Hit], coordinated: Iterable[Hit] = ()
) -> tuple[list[Hit], list[Hit]]:
    """The flat hits, and the nested and coordinated ones, each in the order of the text."""
    flat = leftmost_longest(candidates)
    places = {hit[:2] for hit in flat}
    return flat, sorted({*(hit for hit in candidates if hit[:2] not in places), *coordinated})
