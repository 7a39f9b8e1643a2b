"""Counting a corpus's hits by the branches of their terminology."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from spacy_pu.terms.hierarchy import Hierarchy

NEARLY_ALL = 0.75  # a branch with this share of all hits is shown with its own branches
MAX_DEPTH = 8
MAX_SIBLINGS = 100  # the smaller ones are not shown
_TERMS_SHOWN = 5


class BranchHits(NamedTuple):
    """The hits in one branch. A concept that is in several branches counts in each.

    id: what `--branch` and `--skip-branch` take.
    depth: 0 at the top level. A deeper branch follows the one that it is in.
    concepts: how many of its concepts have hits.
    terms: the commonest ways in which they are written.
    """

    id: str
    name: str
    depth: int
    hits: int
    concepts: int
    terms: list[str]

    @property
    def argument(self) -> str:
        """The id, quoted for a shell."""
        return shlex.quote(self.id)


def hits_by_branch(hits: Mapping[tuple[str, str], int], hierarchy: Hierarchy) -> list[BranchHits]:
    """Sum up the counts of (concept id, text) by top-level branch, the largest first."""
    if not hierarchy:
        return []
    texts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (concept, text), count in hits.items():
        texts[concept][" ".join(text.lower().split()) if text[1:].islower() else text] += count
    total = sum(texts[concept].total() for concept in texts if concept)
    shown: set[str] = set()  # a branch with several parents is shown once, at its highest level

    def rows(memberships: Iterable[tuple[str, str]], depth: int) -> Iterator[BranchHits]:
        members = defaultdict(list)
        for branch, concept in memberships:
            members[branch].append(concept)
        shown.update(members)
        sizes = Counter({b: sum(texts[c].total() for c in members[b]) for b in sorted(members)})
        for rank, (branch, size) in enumerate(sizes.most_common(MAX_SIBLINGS)):
            concepts, written = members[branch], Counter[str]()
            for concept in concepts:
                written.update(texts[concept])
            terms = [text for text, _ in written.most_common(_TERMS_SHOWN)]
            yield BranchHits(branch, hierarchy.name(branch), depth, size, len(concepts), terms)
            if rank == 0 and size >= NEARLY_ALL * total and depth < MAX_DEPTH:
                below = _just_below(branch, hierarchy) - shown
                lines = ((c, [c, *hierarchy.ancestors(c, parts=True)]) for c in concepts)
                inner = ((b, concept) for concept, line in lines for b in below.intersection(line))
                yield from rows(inner, depth + 1)

    return list(rows(((b, one) for one in texts for b in hierarchy.top_branches(one)), 0))


def _just_below(branch: str, hierarchy: Hierarchy) -> set[str]:
    """A branch's direct kinds and parts. Those of a letter of MeSH's tree are its numbered tops."""
    if below := {*hierarchy.children.get(branch, ()), *hierarchy.parts.get(branch, ())}:
        return below
    numbered = hierarchy.tree_numbers.items()
    return {one for one, its in numbered for n in its if n[0] == branch and "." not in n}
