"""The graph of a terminology: which concept is a kind or a part of which."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import islice
from typing import Any, Self

Edges = dict[str, list[str]]


@dataclass(frozen=True)
class Hierarchy:
    """Concepts by their ids, with those that are left out. It tolerates cycles.

    It is empty, and false, for a flat list. Where concepts have tree numbers, as in MeSH, those
    decide ancestry: a concept with two places has other descendants in each.

    parents: what each concept is directly a kind of.
    wholes: what it is directly a part of. Methods follow these edges too if given `parts=True`.
    names: the preferred name of each concept, and of each letter of MeSH's tree.
    xrefs: its ids in other terminologies.
    current_ids: the concept that each alternate or replaced id stands for.
    tree_numbers: each concept's places in a numbered tree, like C18.452.
    branches: the top concepts of the chosen branches, each with the label that it was given.
    top_level: the branches to report by: the children of the chosen branches, or else of the root.
    """

    parents: Edges = field(default_factory=dict)
    wholes: Edges = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    xrefs: Edges = field(default_factory=dict)
    current_ids: dict[str, str] = field(default_factory=dict)
    tree_numbers: Edges = field(default_factory=dict)
    branches: dict[str, str] = field(default_factory=dict)
    top_level: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.parents or self.wholes or self.tree_numbers)

    def __or__(self, other: Self) -> Self:
        """Join two graphs. A concept of both has the edges of both, and its first name."""
        return type(self)(
            _joined(self.parents, other.parents),
            _joined(self.wholes, other.wholes),
            other.names | self.names,
            _joined(self.xrefs, other.xrefs),
            other.current_ids | self.current_ids,
            _joined(self.tree_numbers, other.tree_numbers),
            other.branches | self.branches,
            list(dict.fromkeys([*self.top_level, *other.top_level])),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the graph as JSON values, which share its memory."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name))}

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        """Load what `to_json` gave."""
        return cls(**value)

    def is_unplaced(self, concept: str) -> bool:
        """Whether the graph has this concept, but nothing above or below it."""
        edges = self.parents, self.tree_numbers, self.wholes, self.children, self.parts
        return concept in self.names and not any(concept in its for its in edges)

    def name(self, concept: str) -> str:
        """A concept's preferred name, or else its id."""
        return self.names.get(concept, concept)

    def current(self, concept: str) -> str:
        """The id that an alternate or replaced one stands for, or else the id itself."""
        return self.current_ids.get(concept, concept)

    @cached_property
    def children(self) -> Edges:
        """The direct kinds of each concept that has any."""
        return _reversed(self.parents)

    @cached_property
    def parts(self) -> Edges:
        """The direct parts of each concept that has any."""
        return _reversed(self.wholes)

    @cached_property
    def roots(self) -> list[str]:
        """The concepts that have children and no parent."""
        return [concept for concept in self.children if concept not in self.parents]

    def ancestors(self, concept: str, *, parts: bool = False) -> list[str]:
        """Every concept above this one, the nearest first."""
        order, seen = [concept], {concept}
        entered = {concept}  # those that were not reached through tree numbers
        for one in order:
            stated = self.parents.get(one, []) + (self.wholes.get(one, []) if parts else [])
            if one in self.tree_numbers:
                stated = [other for other in stated if other not in self.tree_numbers]
            entered.update(stated)
            for other in [*(self._numbered_above(one) if one in entered else ()), *stated]:
                if other not in seen:
                    seen.add(other)
                    order.append(other)
        return order[1:]

    def descendants(self, concept: str, *, parts: bool = False) -> list[str]:
        """Every concept below this one."""
        return list(self._reach([concept], parts))[1:]

    def descendant_count(self, concept: str, limit: int | None = None) -> int:
        """Count the kinds of a concept, up to `limit`, which also bounds the time."""
        return sum(1 for _ in islice(self._reach([concept], False), 1, limit and limit + 1))

    def with_descendants(self, concepts: Iterable[str]) -> list[str]:
        """These concepts and all their kinds, each once."""
        return list(self._reach(concepts, False))

    def under_tree_number(self, start: str) -> list[str]:
        """The concepts at and below a tree number, or whose number starts so, like C or C0."""
        return list(self._reach(self._numbered_from(start), False, whole_trees=False))

    def top_branches(self, concept: str) -> list[str]:
        """Those of `top_level` that a concept is in. It is in none if it lies above them."""
        found = [concept, *self.ancestors(concept, parts=True)]
        found += [number[0] for one in found for number in self.tree_numbers.get(one, ())]
        return [one for one in dict.fromkeys(found) if one in self._top_level]

    @cached_property
    def _top_level(self) -> set[str]:
        return set(self.top_level)

    @cached_property
    def _numbered(self) -> dict[str, str]:
        return {n: concept for concept, numbers in self.tree_numbers.items() for n in numbers}

    @cached_property
    def _sorted_numbers(self) -> list[str]:
        return sorted(self._numbered)

    def _numbered_from(self, start: str) -> Iterator[str]:
        if start in self._numbered:
            yield self._numbered[start]
            start += "."  # so that 1 does not hold 10
        numbers = self._sorted_numbers
        for at in range(bisect_left(numbers, start), len(numbers)):
            if not numbers[at].startswith(start):
                break
            yield self._numbered[numbers[at]]

    def _numbered_above(self, concept: str) -> list[str]:
        numbers = self.tree_numbers.get(concept, ())
        steps = sorted((step, above) for n in numbers for step, above in enumerate(_above(n)))
        return [self._numbered[number] for _, number in steps if number in self._numbered]

    def _reach(
        self, starts: Iterable[str], parts: bool, *, whole_trees: bool = True
    ) -> Iterator[str]:
        """Yield the starts and all below them, breadth first.

        whole_trees: whether to go down from every tree number of the starts.
        """
        queue, seen, trees = [(starts, whole_trees)], set(), self.tree_numbers
        for concepts, is_entry in queue:
            for concept in concepts:
                if concept in seen:
                    continue
                seen.add(concept)
                yield concept
                if is_entry:
                    queue += [(self._numbered_from(n), False) for n in trees.get(concept, ())]
                for edges in (self.children, self.parts) if parts else (self.children,):
                    if below := edges.get(concept):
                        unnumbered = (one for one in below if one not in trees)
                        queue.append((unnumbered if concept in trees else below, True))


def parents_in_tree(tree_numbers: Edges) -> Edges:
    """Each concept's parents: for each of its numbers, the nearest concept above."""
    numbered = {number: concept for concept, numbers in tree_numbers.items() for number in numbers}
    parents = {}
    for concept, numbers in tree_numbers.items():
        found = []
        for number in numbers:
            while (number := number.rpartition(".")[0]) and number not in numbered:
                pass
            if number and numbered[number] != concept:
                found.append(numbered[number])
        if found:
            parents[concept] = list(dict.fromkeys(found))
    return parents


def _above(number: str) -> Iterator[str]:
    while number := number.rpartition(".")[0]:
        yield number


def _reversed(edges: Edges) -> Edges:
    sources = defaultdict(list)
    for source, targets in edges.items():
        for target in targets:
            sources[target].append(source)
    return dict(sources)


def _joined(first: Edges, second: Edges) -> Edges:
    shared = first.keys() & second.keys()
    return first | second | {key: list(dict.fromkeys(first[key] + second[key])) for key in shared}
