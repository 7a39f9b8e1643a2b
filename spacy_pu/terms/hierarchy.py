"""The graph of a terminology: which concept is a kind of which."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Hierarchy:
    """Concepts by their ids. It is empty for a flat list, and tolerates cycles.

    parents: the direct parents of each concept that has any.
    """

    parents: dict[str, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.parents)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """The direct children of each concept that has any."""
        children = defaultdict(list)
        for concept, parents in self.parents.items():
            for parent in parents:
                children[parent].append(concept)
        return dict(children)

    def ancestors(self, concept: str) -> list[str]:
        """Every concept above this one, the nearest first."""
        return _reachable(concept, self.parents)

    def descendants(self, concept: str) -> list[str]:
        """Every concept below this one, the nearest first."""
        return _reachable(concept, self.children)


def _reachable(start: str, edges: dict[str, list[str]]) -> list[str]:
    """Breadth-first search, without the start."""
    order, seen = [start], {start}
    for concept in order:
        for other in edges.get(concept, ()):
            if other not in seen:
                seen.add(other)
                order.append(other)
    return order[1:]
