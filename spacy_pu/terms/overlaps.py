"""Choosing the flat hits of a text, and those that overlap them.

With a hierarchy, a name inside an entity of its own label counts only if it has several words and
names an ancestor, like `hearing loss` in `conductive hearing loss`. So `yolk` in `yolk sac` is no
mention, and `carcinoma` in `basal cell carcinoma` is only among the entity's ancestors.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import Hit, leftmost_longest
from spacy_pu.terms.term import Term


def resolve_overlaps(
    candidates: list[Hit], coordinated: Iterable[Hit] = (), hierarchy: Hierarchy | None = None
) -> tuple[list[Hit], list[Hit]]:
    """The flat hits, and the nested and coordinated ones, each in the order of the text."""
    flat, shared = leftmost_longest(candidates), set(coordinated)
    if len(flat) == len(candidates) and not shared:
        return flat, []
    places, ends = {hit[:2] for hit in flat}, [hit.end for hit in flat]
    overlapping = set()
    for hit in (*(hit for hit in candidates if hit[:2] not in places), *shared):
        near = flat[bisect_right(ends, hit.start) : bisect_left(ends, hit.end) + 1]
        around = [one for one in near if one.start < hit.end]
        is_nested = hit not in shared and any(
            one.start <= hit.start and hit.end <= one.end for one in around
        )
        outer = [term for one in around for term in one.terms]
        if any(
            all(_is_own_mention(term, other, hierarchy, is_nested=is_nested) for other in outer)
            for term in hit.terms
        ):
            overlapping.add(hit)
    return flat, sorted(overlapping)


def _is_own_mention(term: Term, outer: Term, graph: Hierarchy | None, *, is_nested: bool) -> bool:
    """Whether a term that overlaps a flat hit's term is a mention beside it.

    Within one label of a hierarchy, a nested name must be an ancestor: `hearing loss` holds in
    `conductive hearing loss`, but `yolk` does not in `yolk sac`. An ancestor's name of one word,
    like `hernia` in `umbilical hernia`, is only the outer name's head.
    """
    if term.label != outer.label:
        return True
    if (term.id or term.text) == (outer.id or outer.text):
        return False
    if not graph or outer.id not in graph.parents:
        return True
    if term.id in graph.ancestors(outer.id, parts=True):
        return not term.text.isalpha()
    return not is_nested
