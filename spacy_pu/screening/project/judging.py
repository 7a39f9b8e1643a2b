"""Merging and splitting duplicates by hand, with a preview and an undo."""

import json
from collections.abc import Sequence

from rapidfuzz import fuzz

from spacy_pu.errors import InputError
from spacy_pu.io.pages import count
from spacy_pu.records.reference import Reference
from spacy_pu.screening.comparison import compare
from spacy_pu.screening.profile import Profile
from spacy_pu.screening.project.project import Project, ReviewBase, query_words
from spacy_pu.screening.project.results import Pair
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry, Store
from spacy_pu.screening.project.votes import Votes

PAIR_LISTS = ("doubtful", "merged", "apart")

_Groups = tuple[list[int], list[int], str]


class JudgingMixin(ReviewBase):
    """The methods of a Review that join and split records."""

    def doubtful_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Pairs that may be one publication. They stay apart until they are judged."""
        return self.pairs("doubtful", offset=offset, limit=limit)[0]

    def merged_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Each merged record, beside the first of its publication."""
        return self.pairs("merged", offset=offset, limit=limit)[0]

    def pairs(
        self, show: str, query: str = "", *, offset: int = 0, limit: int | None = None
    ) -> tuple[list[Pair], int]:
        """Return some of the pairs that a search finds, and the number of them all.

        show: doubtful, merged, or apart for those that were judged to be different.
        """
        if show not in PAIR_LISTS:
            raise InputError(f"There is no list {show!r}.", f"Use {', '.join(PAIR_LISTS)}.")
        with self._project.reading() as state:
            found = _listed(state, show)
            if words := query_words(query.lower()):
                matching, owner = self._project.matching(state, words), state.publication
                found = [one for one in found if matching & {owner(one[0][0]), owner(one[1][0])}]
            return [self._pair(state, *one) for one in found[max(offset, 0) :][:limit]], len(found)

    def preview_duplicates(self, first: int, second: int) -> Pair:
        """Say what merging two records would do, or splitting them if they are merged."""
        with self._project.reading() as state:
            one, other = _publications(state, first, second)
            if one == other:
                return self._pair(state, [first], [second], "")
            return self._pair(state, state.members(one), state.members(other), "")

    def judge_duplicates(self, first: int, second: int, same: bool) -> None:
        """Merge two records into one publication, or keep them apart.

        A decision stays on the text that was read. Where merged copies differ, the include stands.
        """
        with self._project.writing() as state:
            _publications(state, first, second)
            moved = json.dumps(regroup(self._project, first, second, same))
            action = "same" if same else "different"
            self._project.append(Entry(self.reviewer, action, first, str(second), note=moved))

    def undo_duplicates(self) -> Pair | None:
        """Take back this reviewer's last judgement of a pair, and return that pair."""
        with self._project.writing() as state:
            own = [e for e in state.pairs if e.reviewer == self.reviewer]
            if not (own := [e for e in own if int(e.value) in state.publication_of]):
                return None
            ungroup(self._project, last := own[-1])
            self._project.append(Entry(self.reviewer, "undo_pair", last.record, last.origin))
        return self.preview_duplicates(last.record or 0, int(last.value))

    def _pair(self, state: State, first: list[int], second: list[int], reason: str) -> Pair:
        records = [self._project.record(state, group, self.reviewer) for group in (first, second)]
        if state.publication(first[0]) != state.publication(second[0]):
            choice = self._choice(state, first + second)
            preview = (
                f"Merged, they are one publication of {len(first + second)} records: {choice}."
            )
        else:
            groups = _split(
                self._project, state.members(state.publication(first[0])), *first, *second
            )
            sides = [f"{count(len(one), 'record')}: {self._choice(state, one)}" for one in groups]
            preview = f"Split, the left one has {sides[0]}. The right one has {sides[1]}."
        return Pair(records[0], records[1], reason, preview)

    def _choice(self, state: State, group: list[int]) -> str:
        """Say what would stand for this reviewer on a publication with just these records."""
        own, votes = state.screening.stacks.get(self.reviewer, {}), Votes()
        entries = (e for p in set(map(state.publication, group)) for e in own.get(p, ()))
        for entry in sorted(entries, key=lambda entry: entry.position):
            if entry.record in group:
                votes.add(0, entry)
        if min(group) in state.seeds:
            return "a seed"
        vote = votes.latest(self.reviewer, 0)
        return f"your {vote.value} stands" if vote else "you have not read it"


def regroup(project: Project, first: int, second: int, same: bool) -> list[int]:
    """Join two records' publications, or part them. Return the records that moved."""
    one, other = _group_of(project, first), _group_of(project, second)
    if same == (one == other):
        return []
    kept, moved = (one, other) if same else _split(project, one, first, second)
    for group in [kept + moved] if same else [kept, moved]:
        _set_group(project, group)
    return moved


def ungroup(store: Store, entry: Entry) -> None:
    """Reverse what a judgement did to the groups."""
    first, second = _group_of(store, entry.record or 0), _group_of(store, int(entry.value))
    if moved := set(json.loads(entry.note)):
        groups = [first + second]
        if entry.action == "same":
            groups = [[r for r in first if r in moved], [r for r in first if r not in moved]]
        for group in filter(None, groups):
            _set_group(store, group)


def restore_groups(store: Store, groups: Sequence[Sequence[int]]) -> None:
    """Group records as they once were. A later copy stays with the record that it joined."""
    for group in groups:
        if left := [record for record in group if _group_of(store, record)]:
            _set_group(store, left)
    store.rows(
        """UPDATE records SET publication = first.publication FROM records AS first
        WHERE first.id = records.publication AND first.publication != first.id"""
    )


def _publications(state: State, first: int, second: int) -> tuple[int, int]:
    if first == second:
        raise InputError("These are one and the same record.", "Give two records' ids.")
    return state.publication(first), state.publication(second)


def _listed(state: State, show: str) -> list[_Groups]:
    if show == "merged":
        return [([p], [copy], "") for p, copies in state.duplicates.items() for copy in copies]
    pairs = state.doubtful
    if show == "apart":
        owner = state.publication_of.get
        judged = ((owner(e.record or 0, 0), owner(int(e.value), 0)) for e in reversed(state.pairs))
        unique = dict.fromkeys((min(pair), max(pair)) for pair in judged)
        pairs = [(a, b, "") for a, b in unique if 0 < a < b]
    return [(state.members(a), state.members(b), why) for a, b, why in pairs]


def _split(
    project: Project, members: Sequence[int], first: int, second: int
) -> tuple[list[int], list[int]]:
    """Part two records. Each other copy goes with the one that it is more like."""
    references = dict(zip(members, project.load(members), strict=True))

    def similarity(one: int, other: int) -> tuple[bool, float]:
        a, b = references[one], references[other]
        return not compare(Profile(a), Profile(b)).is_different, fuzz.ratio(_cited(a), _cited(b))

    others = (record for record in members if record not in (first, second))
    moved = [second, *(r for r in others if similarity(r, second) > similarity(r, first))]
    return [record for record in members if record not in moved], sorted(moved)


def _cited(reference: Reference) -> str:
    numbers = reference.year, reference.volume, reference.pages, reference.doi
    return " ".join([reference.text[:1000], *reference.authors[:3], *numbers]).casefold()


def _group_of(store: Store, record: int) -> list[int]:
    query = (
        "SELECT id FROM records WHERE publication = (SELECT publication FROM records WHERE id = ?)"
    )
    return sorted(member for (member,) in store.rows(query, record))


def _set_group(store: Store, group: Sequence[int]) -> None:
    store.many("UPDATE records SET publication = ? WHERE id = ?", ((min(group), r) for r in group))
