"""Choosing parts of a terminology: what --branch and --skip-branch hold."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.fuzz import ratio

from spacy_pu.errors import InputError
from spacy_pu.terms.formats.concepts import id_prefix, short_id
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.term import Term

_SHOWN = 3
_ROOTS_COMPARED = 100  # each can take a pass over the graph


class Branch(NamedTuple):
    """A part of a terminology. `head` is its top concept, or "" for a prefix like C or GO.

    key: its id, tree number or prefix, which unlike a name holds from one release to the next.
    """

    label: str
    head: str
    concepts: set[str]
    key: str = ""

    @property
    def setting(self) -> str:
        """The value of --branch that chooses it."""
        return f"{self.label}={self.key}" if self.label else self.key


class BranchFinder:
    """Finds a branch by an id however it is written, a tree number, a name or an id prefix."""

    def __init__(self, hierarchy: Hierarchy, terms: Sequence[Term]) -> None:
        self._hierarchy, self._terms = hierarchy, terms
        ids = (term.id for term in terms if term.id)
        self._ids = dict.fromkeys([*ids, *hierarchy.children, *hierarchy.parts])

    def find(self, setting: str, *, labelled: bool = True) -> Branch:
        """Return the branch that `[LABEL=]ID` stands for."""
        match = re.fullmatch(r"([^=/\\]+)=(.*)", setting) if labelled else None
        label, key = (match[1].strip(), match[2].strip()) if match else ("", setting.strip())
        if not key:
            raise InputError(f"The branch {setting!r} has no id.", "Write it as LABEL=ID or ID.")
        hierarchy = self._hierarchy
        heads = [key] if key in self._ids else self._by_id(key)
        if not heads:
            for start in (key, key.upper()):
                if numbered := hierarchy.under_tree_number(start):
                    is_concept = start in hierarchy.tree_numbers[numbered[0]]
                    return Branch(label, numbered[0] if is_concept else "", set(numbered), start)
            prefix = key.casefold().rstrip(":_*")
            if prefixed := {one for one in self._ids if id_prefix(one).casefold() == prefix != ""}:
                return Branch(label, "", prefixed, key)
            heads = self._by_name(key)
        if not hierarchy:
            cause = f"The terms have no hierarchy, so there is no branch {key!r}."
            remedy = "Give the ontology itself, MeSH's tree numbers too, or --parent-column."
            raise InputError(cause, remedy)
        if len(heads) > 1:
            cause = f"The branch {key!r} could be any of {len(heads)} concepts."
            raise InputError(cause, f"Give its id: {self._describe(heads)}.")
        if not heads:
            raise InputError(f"No concept has the id or name {key!r}.", self._remedy(key))
        [head] = heads
        return Branch(label, head, {head, *hierarchy.descendants(head, parts=True)}, head)

    def _by_id(self, key: str) -> list[str]:
        """Try the whole id, and then the id with or without its prefix or the start of its IRI."""
        wanted, known = _id_key(key), self._spellings
        if found := known.get(wanted):
            return list(found)
        if ":" in wanted and (found := known.get(re.split(r"[:/#]", wanted)[-1])):
            return [] if wanted.rpartition(":")[2].isdecimal() else list(found)
        endings = tuple(f"{mark}{wanted}" for mark in ":/#")
        is_tree_number = self._hierarchy.under_tree_number(key.upper())
        ending = (one for spelt, ids in known.items() if spelt.endswith(endings) for one in ids)
        return [] if is_tree_number else list(dict.fromkeys(ending))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        current = {_id_key(old): [new] for old, new in self._hierarchy.current_ids.items()}
        own = defaultdict(list)
        for concept in self._ids:
            own[_id_key(concept)].append(concept)
        return current | own

    def _by_name(self, key: str) -> list[str]:
        name = key.casefold()
        preferred = [one for one, text in self._hierarchy.names.items() if text.casefold() == name]
        named = (t.id for t in self._terms if t.id and not t.kind and t.text.casefold() == name)
        return [one for one in preferred if one in self._ids] or list(dict.fromkeys(named))

    def _remedy(self, key: str) -> str:
        names = self._hierarchy.names
        keys = {one: [one] for one in self._ids} | {names[one]: [one] for one in names}
        keys |= {n: [one] for one, ns in self._hierarchy.tree_numbers.items() for n in ns}
        similar = process.extract(
            key, list(keys), scorer=ratio, processor=str.casefold, limit=_SHOWN, score_cutoff=70
        )
        if near := [one for text, *_ in similar for one in keys[text]]:
            return f"The nearest are: {self._describe(near)}."
        return "`spacy-pu audit` without the branch shows the top-level branches."

    def _describe(self, concepts: Iterable[str]) -> str:
        shown = list(dict.fromkeys(concepts))[:_SHOWN]
        return ", ".join(f"{one} ({self._hierarchy.name(one)})" for one in shown)


def _id_key(concept: str) -> str:
    return short_id(concept.strip("<>")).casefold().replace("_", ":")


def branch_labels(
    branches: Sequence[Branch], skipped: Sequence[Branch], borrowed: Collection[str]
) -> dict[str, str]:
    """The label of each concept in the branches. The first branch that holds it counts.

    Skipping wins, except over a branch inside the skipped one. A borrowed concept is held only by
    a branch that is itself borrowed.
    """
    labels: dict[str, str] = {}
    for branch in reversed(branches):
        held = branch.concepts.difference(
            *(skip.concepts for skip in skipped if not branch.concepts < skip.concepts)
        )
        if branch.head and branch.head not in borrowed:
            held = held.difference(borrowed)
        if not held:
            raise InputError("A branch is skipped whole.", "Skip only parts of a --branch.")
        labels |= dict.fromkeys(held, branch.label)
    return labels


def top_level(hierarchy: Hierarchy, branches: Sequence[Branch], kept: set[str]) -> list[str]:
    """The branches to report by: those just below each chosen branch, or below the main root."""
    numbers = (number for one in kept for number in hierarchy.tree_numbers.get(one, ()))
    if not branches and (letters := {n[0] for n in numbers if n[0] in hierarchy.names}):
        return sorted(letters)
    found: list[str] = []
    for branch in branches or [Branch("", "", kept)]:
        inside = branch.concepts & kept
        tops, half = heads(hierarchy, branch, kept), len(inside) // 2
        likely = nlargest(_ROOTS_COMPARED, tops, lambda one: len(hierarchy.children.get(one, ())))
        large = (one for one in likely if hierarchy.descendant_count(one, half) == half)
        main = tops if len(tops) == 1 else list(islice(large, 1))
        found += [one for one in tops if one not in main]
        seen = set(main)
        while len(main) == 1:
            below = [*hierarchy.children.get(main[0], ()), *hierarchy.parts.get(main[0], ())]
            if not (below := [one for one in below if one in inside and one not in seen]):
                break
            seen.update(main := below)
        found += main
    return list(dict.fromkeys(found))


def heads(hierarchy: Hierarchy, branch: Branch, kept: set[str]) -> list[str]:
    """A branch's top concept. For a prefix, its kept concepts that are below none of the others."""
    if branch.head:
        return [branch.head]
    concepts = branch.concepts & kept

    def is_head(concept: str) -> bool:
        if any("." not in number for number in hierarchy.tree_numbers.get(concept, ())):
            return concepts.isdisjoint(hierarchy.ancestors(concept))
        above = [*hierarchy.parents.get(concept, ()), *hierarchy.wholes.get(concept, ())]
        return concepts.isdisjoint(above)

    return sorted(filter(is_head, concepts))
