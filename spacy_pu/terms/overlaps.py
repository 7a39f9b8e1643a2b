"""Choosing the flat hits of a text, and those that overlap them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import Hit, leftmost_longest
from spacy_pu.terms.term import Term


def resolve_overlaps(
    candidates: list[Hit], coordinated: Iterable[Hit] = (), hierarchy: Hierarchy | None = None
) -> tuple[list[Hit], list[Hit]]:
    """The flat hits, and the nested and coordinated ones, each in the order of the text.

    A hit that overlaps a flat hit of its own concept is the same mention, and is left out.
    So is a single word that names an ancestor of that hit, like `hernia` in `umbilical hernia`.
    """
    flat = leftmost_longest(candidates)
    places, ends = {hit[:2] for hit in flat}, [hit.end for hit in flat]
    overlapping = set()
    for hit in (*(hit for hit in candidates if hit[:2] not in places), *coordinated):
        around = flat[bisect_right(ends, hit.start) : bisect_left(ends, hit.end) + 1]
        terms = [term for one in around if one.start < hit.end for term in one.terms]
        said = set(map(_meaning, terms))
        if hierarchy and all(term.text.isalpha() for term in hit.terms):
            said.update(
                (t.label, above) for t in terms for above in hierarchy.ancestors(t.id, parts=True)
            )
        if not said.issuperset(map(_meaning, hit.terms)):
            overlapping.add(hit)
    return flat, sorted(overlapping)


def _meaning(term: Term) -> tuple[str, str]:
    return term.label, term.id or term.text
