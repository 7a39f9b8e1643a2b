"""Collecting what the files say about their concepts into one graph."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice

from spacy_pu.terms.formats.concepts import Fact, id_prefix, short_id
from spacy_pu.terms.formats.mesh import CATEGORIES, is_mesh_id
from spacy_pu.terms.hierarchy import Edges, Hierarchy, parents_in_tree
from spacy_pu.terms.term import Term

_MAX_CHAIN = 50


class Facts:
    """Facts about concepts, by their relation."""

    def __init__(self) -> None:
        self._values: defaultdict[str, Edges] = defaultdict(dict)

    def add(self, fact: Fact) -> None:
        """Note a fact."""
        concept, relation, value = fact
        if concept and value:
            self._values[relation].setdefault(concept, []).append(value)

    def current_ids(self, live: Collection[str], earlier: Mapping[str, str] = {}) -> dict[str, str]:
        """The live concept that each other id stands for, through any chain of replacements.

        An id that was split among several has none. `earlier` has an earlier release's.
        """
        successors = defaultdict(list)
        for new, olds in self._values.get("alternate", {}).items():
            for old in olds:
                successors[old].append(new)
        current = {}
        edges = {old: [new] for old, new in earlier.items()} | successors
        for old in (old for old in edges if old not in live):
            reached = [old]
            for one in islice(reached, _MAX_CHAIN):
                if one not in live:
                    reached += sorted(set(edges.get(one, ())).difference(reached))
            if len(ends := [one for one in reached if one in live]) == 1:
                current[old] = ends[0]
        return current

    def hierarchy(self, terms: Sequence[Term]) -> Hierarchy:
        """Return the graph, in which each concept is named by its first term."""
        values = self._values
        if not values:
            return Hierarchy()
        for edges in values.values():
            for own in edges.values():
                if len(own) > 1:
                    own[:] = dict.fromkeys(own)
        names: dict[str, str] = {}
        for term in terms:
            if term.id and not term.rejected:
                names.setdefault(term.id, term.text)
        for concept, own in values["name"].items():
            names.setdefault(concept, own[0])
        current, trees = self.current_ids(names), values["tree number"]
        references = _References(names, current, terms, values["parent"])
        parents, wholes = (
            references.resolved(values["parent"]),
            references.resolved(values["whole"]),
        )
        for concept, (letters, *_) in values["trees"].items():
            fitting = [
                parent
                for parent in parents.pop(concept, ())
                if any(number[0] in letters for number in trees.get(parent, letters))
            ]
            parents |= {concept: fitting} if fitting else {}
        if any(map(is_mesh_id, trees)):
            names = CATEGORIES | names
        stated = Hierarchy(parents, wholes, names, values["xref"], current, trees)
        return stated | Hierarchy(parents_in_tree(trees)) if trees else stated


class _References:
    """Finds the concept that a parent's id or name stands for."""

    def __init__(
        self, names: dict[str, str], current: dict[str, str], terms: Sequence[Term], parents: Edges
    ) -> None:
        self._names, self._current, self._terms, self._parents = names, current, terms, parents

    def resolved(self, edges: Edges) -> Edges:
        """The edges with ids for their targets, and no loops. An unknown target stays as it is."""
        for concept, targets in list(edges.items()):
            if not all(target in self._names and target != concept for target in targets):
                found = (one for target in targets for one in self._ids(target) if one != concept)
                targets[:] = dict.fromkeys(found)
                if not targets:
                    del edges[concept]
        return edges

    def _ids(self, target: str) -> list[str]:
        if concept := self._id(target):
            return [concept]
        parts = [self._id(part.strip()) for part in target.split(",")]
        if not all(parts):
            parts = [self._id(part) for part in target.split()]
            parts = parts if all(part and part in target for part in parts) else []
        return parts or [target]

    def _id(self, key: str) -> str:
        # pandas writes 12.0 in a column of numbers that has gaps.
        numbers = key.removesuffix(".0"), f"{key}.0"
        for spelt in (key, self._current.get(key), short_id(key), *numbers):
            if spelt in self._names or spelt in self._parents:
                return spelt
        is_id = id_prefix(key) and " " not in key
        return "" if is_id else self._by_name.get(key.casefold(), "")

    @cached_property
    def _by_name(self) -> dict[str, str]:
        synonyms = {t.text.casefold(): t.id for t in reversed(self._terms) if t.id and not t.kind}
        return synonyms | {name.casefold(): one for one, name in reversed(self._names.items())}
