"""Merging another project file into this one, with a preview and an undo."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy_pu.errors import InputError, warn
from spacy_pu.io.database import new_key
from spacy_pu.io.files import PathLike
from spacy_pu.io.pages import count, listed
from spacy_pu.records.reference import Reference
from spacy_pu.screening.project.deciding import reviewer_name
from spacy_pu.screening.project.earlier import covered_searches
from spacy_pu.screening.project.importing import Batch, add_batches, stored_ids
from spacy_pu.screening.project.judging import regroup, restore_groups, ungroup
from spacy_pu.screening.project.project import Project, ReviewBase
from spacy_pu.screening.project.results import MergePreview
from spacy_pu.screening.project.retractions import flag_retractions
from spacy_pu.screening.project.sources import delete_source
from spacy_pu.screening.project.state import PROTOCOL, State
from spacy_pu.screening.project.store import (
    CHANGE,
    RANKING,
    RESOLVING_ACTIONS,
    SAMPLE,
    VOTE_ACTIONS,
    Entry,
)
from spacy_pu.screening.project.votes import CONFLICT

_OWN_ACTIONS = (*VOTE_ACTIONS, "undo")
_PAIR_ACTIONS = ("same", "different")
_SHARED_ACTIONS = (
    *(*RESOLVING_ACTIONS, "seed", "unseed", "pilot", "study", "describe", "retraction"),
    *(*_PAIR_ACTIONS, "undo_pair"),
)
_MIN_SHARED = 0.5  # of either review's publications. With fewer, it is probably another review.


class _File(NamedTuple):
    """A source of the other project. Each record is its id, its search and its fingerprint."""

    name: str
    digest: str
    is_seeds: bool
    records: list[tuple[int, int, bytes]]


class MergingMixin(ReviewBase):
    """The methods of a Review that bring in another reviewer's file."""

    def preview_merge(self, path: PathLike, *, reviewer: str | None = None) -> MergePreview:
        """Say what `merge` would do, and change nothing."""
        with self._project.trial():
            preview = self._merge(Path(path), reviewer)
        return preview  # noqa: RET504 (a trial ends by raising)

    def merge(self, path: PathLike, *, reviewer: str | None = None) -> int:
        """Copy in what another project file has, and return the number of new votes.

        reviewer: a name for that file's reviewer, if it uses one of this project's. It is
            remembered when the file is merged again.
        """
        with self._project.writing() as state:
            size, preview = len(state.search_of), self._merge(Path(path), reviewer)
        if remarks := _remarks(preview, size):
            warn(" ".join(remarks), Path(path))
        return sum(preview.votes.values())

    def last_merge(self) -> str:
        """Return the name of the file whose merge `undo_merge` would take back, if there is one."""
        with self._project.reading() as state:
            return state.merges[-1].value if state.merges else ""

    def undo_merge(self) -> None:
        """Take back the last merge, with the records and the votes that it brought."""
        project = self._project
        with project.writing() as state:
            if not state.merges:
                raise InputError("No merge is left to undo.", "Merge a project file first.")
            merge, details = state.merges[-1], json.loads(state.merges[-1].note)
            changed = {record for group in details["groups"] for record in group}
            judged = (e for e in state.pairs if e.position > merge.position)
            if any(
                changed.intersection(state.members(state.publication(e.record or 0)))
                for e in judged
            ):
                cause = "Duplicates that this merge regrouped have been judged since."
                raise InputError(cause, "Undo those judgements first.", merge.value)
            restore_groups(project, details["groups"])
            for source in reversed(details["sources"]):
                if source in state.files:
                    delete_source(
                        project, state, source, range(details["after"] + 1, merge.position)
                    )
            project.append(Entry(self.reviewer, "undo_merge", value=merge.origin))

    def _merge(self, path: Path, reviewer: str | None) -> MergePreview:
        project, state = self._project, self._project.state()
        after, ours, conflicts = state.position, project.kept_entries(), _conflicts(state)
        first_new, before = project.next_id("records"), state
        size = len(before.search_of)
        with closing(Project(path, create=False)) as other, other.transaction("DEFERRED"):
            theirs = other.standing_entries()
            files, left_out, batches = _read_sources(project, other, ours, theirs)
        new = _new_entries(ours, theirs, reviewer and reviewer_name(state, reviewer), path)
        sources = add_batches(project, batches, self.reviewer)
        ids, found = {}, []
        for file in files:
            here = stored_ids(project, file.digest, file.is_seeds, [row[2] for row in file.records])
            for (record, search, _), own in zip(file.records, here, strict=True):
                ids[record] = own
                found.append((search, own))
        state = project.state()
        publications = {state.publication_of[record] for record in ids.values()}
        settings = _settings_to_take(ours, theirs, new)
        votes = _copy(project, state, new, settings, ids, covered_searches(state, found))
        flag_retractions(project, self.reviewer, first_new)
        if project.state().position > after:
            groups = _changed_groups(before, project.state())
            details = json.dumps({"after": after, "sources": sources, "groups": groups})
            project.append(Entry(self.reviewer, "merge", value=path.name, note=details))
        preview = MergePreview(
            shared=sum(publication < first_new for publication in publications),
            publications=len(publications),
            sources=[batch.name for batch in batches],
            left_out=left_out,
            votes=dict(votes),
            settings=settings,
            conflicts=_conflicts(project.state()) - conflicts,
            message="",
        )
        return replace(preview, message=" ".join([*_summary(preview), *_remarks(preview, size)]))


def _read_sources(
    project: Project, other: Project, ours: list[Entry], theirs: list[Entry]
) -> tuple[list[_File], list[str], list[Batch]]:
    """Return the other's sources, the names of those that were removed here, and the new ones."""
    known = set(project.rows("SELECT digest, is_seeds FROM sources"))
    removed = {entry.note for entry in ours if entry.action == "remove"}
    our_keys = {entry.origin for entry in ours}
    was_here = {entry.value: entry.origin in our_keys for entry in theirs if entry.action == "add"}
    files, left_out, batches = [], [], []
    for source, name, digest, is_seeds in other.rows(
        "SELECT id, name, digest, is_seeds FROM sources"
    ):
        query = "SELECT id, search, fingerprint FROM records WHERE source = ? ORDER BY id"
        file = _File(name, digest, bool(is_seeds), other.rows(query, source))
        if (digest, is_seeds) not in known:
            if was_here[name] or digest in removed:
                left_out.append(name)
                continue
            batches.append(batch := Batch(name, _references(other, file), file.is_seeds))
            batch.digest, batch.fingerprints = digest, [row[2] for row in file.records]
        files.append(file)
    return files, left_out, batches


def _references(project: Project, file: _File) -> Iterator[Reference]:
    for record, search, _ in file.records:
        yield replace(project.load([record], with_fields=True)[0], search=search)


def _copy(
    project: Project,
    state: State,
    new: list[Entry],
    settings: list[str],
    ids: dict[int, int],
    covered: set[int],
) -> Counter[str]:
    """Append the other file's entries under this one's ids, and count each reviewer's votes."""
    votes: Counter[str] = Counter()
    pairs = {entry.origin: entry for entry in state.pairs}
    for entry in new:
        if project.has_key(entry.key):  # from a merge that was undone
            entry = replace(entry, key=f"{entry.origin}+{new_key()}")
        if entry.action in (*settings, "ranked", "retraction_list"):
            project.append(entry)
        if entry.record not in ids or entry.action not in _OWN_ACTIONS + _SHARED_ACTIONS:
            continue
        entry = replace(entry, record=(record := ids[entry.record]))
        if entry.action in _PAIR_ACTIONS:
            if not (second := ids.get(int(entry.value))):
                continue
            moved = regroup(project, record, second, entry.action == "same")
            entry = replace(entry, value=str(second), note=json.dumps(moved))
        elif entry.action == "undo_pair" and entry.value in pairs:
            ungroup(project, pairs[entry.value])
        publication = state.publication_of[record]
        is_first_import = entry.action == "import" and entry.offered != CHANGE
        if is_first_import and state.screening.latest(entry.reviewer, publication):
            continue  # both imported it, and it may have been changed here since
        if entry.offered in (RANKING, SAMPLE) and state.search_of[publication] not in covered:
            entry = replace(entry, offered="")
        project.append(entry)
        votes.update([entry.reviewer] * (entry.action in VOTE_ACTIONS))
    return votes


def _new_entries(
    ours: list[Entry], theirs: list[Entry], name: str | None, path: Path
) -> list[Entry]:
    """The entries that only the other file has. One name must not stand for two people."""
    our_names = {entry.origin: entry.reviewer for entry in ours}
    their_keys = {entry.origin for entry in theirs}
    new = [entry for entry in theirs if entry.origin not in our_names]
    # An entry that both files have shows what its reviewer is called here.
    called = {e.reviewer: our_names[e.origin] for e in theirs if e.origin in our_names and e.record}
    renamed = {theirs: here for theirs, here in called.items() if theirs != here}
    names = {e.reviewer for e in new if e.action in _OWN_ACTIONS and e.action != "import"}
    names = names or {entry.reviewer for entry in new if entry.action == "import"}
    if name and len(names) > 1:
        cause = f"This project has new decisions by {' and '.join(sorted(names))}."
        raise InputError(cause, "Merge it without giving a name.", path)
    renamed |= dict.fromkeys(names, name) if name else {}
    ahead = {e.reviewer for e in ours if e.action in _OWN_ACTIONS and e.origin not in their_keys}
    # Both may have imported the same earlier decisions, which is no clash.
    imported = {(e.reviewer, e.value) for e in ours if e.action == "import"}
    taken = {here for theirs, here in called.items() if theirs != here}
    for entry in (entry for entry in new if entry.action in _OWN_ACTIONS):
        here = renamed.get(entry.reviewer, entry.reviewer)
        is_repeat = entry.action == "import" and (here, entry.value) in imported
        if (here in ahead or (here in taken and entry.reviewer not in renamed)) and not is_repeat:
            cause = f"Both projects have their own decisions under the name {here!r}."
            raise InputError(cause, "Give another name for this file's reviewer.", path)
    return [replace(entry, reviewer=renamed.get(entry.reviewer, entry.reviewer)) for entry in new]


def _settings_to_take(ours: list[Entry], theirs: list[Entry], new: list[Entry]) -> list[str]:
    """The parts of the protocol that were changed in the other file, and not here."""
    their_keys = {entry.origin for entry in theirs}
    changed_here = {entry.action for entry in ours if entry.origin not in their_keys}
    return sorted({entry.action for entry in new}.intersection(PROTOCOL) - changed_here)


def _changed_groups(before: State, after: State) -> list[list[int]]:
    """The earlier groups of the records that are now grouped otherwise."""
    moved = [r for r, owner in before.publication_of.items() if after.publication_of[r] != owner]
    owners = {before.publication_of[one] for r in moved for one in (r, after.publication_of[r])}
    return [before.members(publication) for publication in sorted(owners)]


def _conflicts(state: State) -> int:
    reports = map(state.report_outcome, state.sought())
    return [*state.outcomes().values(), *reports].count(CONFLICT)


def _summary(preview: MergePreview) -> Iterator[str]:
    total = count(preview.publications, "publication")
    yield f"Of its {total}, {preview.shared:,} are here already."
    if preview.sources:
        yield f"It adds the records of {listed(preview.sources)}."
    votes = [f"{count(number, 'new vote')} by {name}" for name, number in preview.votes.items()]
    yield f"It brings {listed(votes) or 'no new votes'}."
    if preview.settings:
        yield f"It sets the protocol's {listed(preview.settings).replace('_', ' ')}."
    if preview.conflicts > 0:
        yield f"It opens {count(preview.conflicts, 'conflict')}."


def _remarks(preview: MergePreview, size: int) -> list[str]:
    remarks = []
    if preview.shared < _MIN_SHARED * min(size, preview.publications):
        remarks.append("It shares few records with this review, and may be another one.")
    if preview.left_out:
        remarks.append(f"{listed(preview.left_out)} stays removed, with the votes on its records.")
    return remarks
