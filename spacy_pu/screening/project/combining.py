"""Merging and splitting duplicates by hand, and merging another project file into this one."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.records.reference import Reference
from spacy_pu.screening.project.deciding import reviewer_name
from spacy_pu.screening.project.earlier import covered_searches
from spacy_pu.screening.project.importing import Batch, add_batches, stored_ids
from spacy_pu.screening.project.project import Project, ReviewBase
from spacy_pu.screening.project.results import Pair
from spacy_pu.screening.project.store import Entry, Store

_OWN_ACTIONS = ("decide", "import", "undo")
_PAIR_ACTIONS = ("same", "different")
_SHARED_ACTIONS = ("resolve", "seed", "unseed", *_PAIR_ACTIONS)


class CombiningMixin(ReviewBase):
    """The methods of a Review that join and split records, and merge projects."""

    def doubtful_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Pairs that may be one publication. They stay apart until they are judged."""
        with self._project.reading() as state:
            found = [(state.members(a), state.members(b), why) for a, b, why in state.doubtful]
            return self._pairs(found[max(offset, 0) :][:limit])

    def merged_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Each merged record, beside the first of its publication."""
        with self._project.reading() as state:
            found = [([p], [copy], "") for p, copies in state.duplicates.items() for copy in copies]
            return self._pairs(found[max(offset, 0) :][:limit])

    def judge_duplicates(self, first: int, second: int, same: bool) -> None:
        """Merge two records into one publication, or keep them apart."""
        with self._project.writing() as state:
            both = {state.publication(first), state.publication(second)}
            if first == second:
                raise InputError("These are one and the same record.", "Give two records' ids.")
            if same and len({e.value for p in both if (e := state.latest(self.reviewer, p))}) > 1:
                warn("You decided differently on these two. The later decision now holds for both.")
            _regroup(self._project, first, second, same)
            action = "same" if same else "different"
            self._project.append(Entry(self.reviewer, action, first, str(second)))

    def merge(self, path: PathLike, *, reviewer: str | None = None) -> int:
        """Copy in what another project file has, and return the number of new decisions.

        reviewer: a name for that file's reviewer, if it uses one of this project's.
        """
        project, path = self._project, Path(path)
        name = reviewer and reviewer_name(project.state(), reviewer)
        with closing(Project(path, create=False)) as other, other.transaction("DEFERRED"):
            theirs = [entry for _, entry in other.entries_after(0)]
            sources = other.rows("SELECT id, name, digest, is_seeds FROM sources")
            query = "SELECT id, search, fingerprint FROM records WHERE source = ? ORDER BY id"
            records = {source: other.rows(query, source) for source, *_ in sources}
            known = set(project.rows("SELECT digest, is_seeds FROM sources"))
            batches = []
            for source, title, digest, is_seeds in sources:
                if (digest, is_seeds) not in known:
                    batch = Batch(title, _references(other, records[source]), bool(is_seeds))
                    batch.digest, batch.fingerprints = digest, [row[2] for row in records[source]]
                    batches.append(batch)

        with project.writing():
            new = _new_entries([entry for _, entry in project.entries_after(0)], theirs, name, path)
            add_batches(project, batches, self.reviewer)
            ids, found = {}, []
            for source, _, digest, is_seeds in sources:
                here = stored_ids(project, digest, is_seeds, [row[2] for row in records[source]])
                for (record, search, _), own in zip(records[source], here, strict=True):
                    ids[record] = own
                    found.append((search, own))
            state = project.state()
            covered, count = covered_searches(state, found), 0
            for entry in new:
                is_first_question = entry.action == "question" and not state.settings["question"]
                if is_first_question or entry.action == "ranked":
                    project.append(entry)
                if entry.record not in ids or entry.action not in _OWN_ACTIONS + _SHARED_ACTIONS:
                    continue
                record, value = ids[entry.record], entry.value
                if entry.action in _PAIR_ACTIONS:
                    if int(value) not in ids:
                        continue
                    value = str(ids[int(value)])
                    _regroup(project, record, int(value), entry.action == "same")
                publication = state.publication_of[record]
                if entry.action == "import" and state.latest(entry.reviewer, publication):
                    continue  # both imported it, and it may have been changed here since
                in_order = entry.in_order and state.search_of[publication] in covered
                project.append(replace(entry, record=record, value=value, in_order=in_order))
                count += entry.action in ("decide", "import")
            return count

    def _pairs(self, groups: list[tuple[list[int], list[int], str]]) -> list[Pair]:
        record = partial(self._project.record, self._project.state(), reviewer=self.reviewer)
        return [Pair(record(first), record(second), reason) for first, second, reason in groups]


def _regroup(store: Store, first: int, second: int, same: bool) -> None:
    """Join two records' publications, or take the later record out of the earlier one's."""
    rows = store.rows("SELECT publication FROM records WHERE id IN (?, ?)", first, second)
    low, high = min(rows)[0], max(rows)[0]
    if same:
        store.rows("UPDATE records SET publication = ? WHERE publication = ?", low, high)
    elif low == high:
        store.rows("UPDATE records SET publication = id WHERE id = ?", max(first, second))


def _references(project: Project, rows: list[tuple[int, int, bytes]]) -> Iterator[Reference]:
    for record, search, _ in rows:
        yield replace(project.load([record], with_fields=True)[0], search=search)


def _new_entries(
    ours: list[Entry], theirs: list[Entry], name: str | None, path: Path
) -> list[Entry]:
    """The entries that only the other file has. One name must not stand for two people."""
    our_keys, their_keys = ({entry.key for entry in log} for log in (ours, theirs))
    new = [entry for entry in theirs if entry.key not in our_keys]
    names = {entry.reviewer for entry in new if entry.action in ("decide", "undo")}
    names = names or {entry.reviewer for entry in new if entry.action == "import"}
    if name and len(names) > 1:
        cause = f"This project has new decisions by {' and '.join(sorted(names))}."
        raise InputError(cause, "Merge it without giving a name.", path)
    if name:
        new = [replace(e, reviewer=name) if e.reviewer in names else e for e in new]
    ahead = {e.reviewer for e in ours if e.action in _OWN_ACTIONS and e.key not in their_keys}
    if clashes := ahead & {entry.reviewer for entry in new if entry.action in _OWN_ACTIONS}:
        # Both may have imported the same earlier decisions, which is no clash.
        known = {(e.reviewer, e.value) for e in ours if e.action == "import"}
        own = [e for e in new if e.reviewer in clashes and e.action in _OWN_ACTIONS]
        if any(e.action != "import" or (e.reviewer, e.value) not in known for e in own):
            cause = f"Both projects have their own decisions under the name {min(clashes)!r}."
            raise InputError(cause, "Give another name for this file's reviewer.", path)
    return new
