"""Merging and splitting duplicates by hand, and merging another project file into this one."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.records.reference import Reference
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.earlier import covered_searches
from spacy_pu.screening.project.importing import Batch, add_batches, stored_ids
from spacy_pu.screening.project.results import Pair
from spacy_pu.screening.project.store import Entry, Store

_OWN_ACTIONS = ("decide", "import", "undo")
_PAIR_ACTIONS = ("same", "different")
_SHARED_ACTIONS = ("resolve", "seed", "unseed", *_PAIR_ACTIONS)


def pairs(
    catalogue: Catalogue, reviewer: str, offset: int, limit: int | None, *, merged: bool
) -> list[Pair]:
    """Return one page of the merged pairs, or of the doubtful ones."""
    with catalogue.reading() as state:
        if merged:
            found = [([p], [copy], "") for p, copies in state.duplicates.items() for copy in copies]
        else:
            found = [(state.members(a), state.members(b), why) for a, b, why in state.doubtful]
        record = partial(catalogue.record, state, reviewer=reviewer)
        return [Pair(record(a), record(b), why) for a, b, why in found[max(offset, 0) :][:limit]]


def judge_duplicates(
    catalogue: Catalogue, first: int, second: int, same: bool, reviewer: str
) -> None:
    """Merge or split two records, and log it."""
    with catalogue.writing() as state:
        both = {state.publication(first), state.publication(second)}
        if first == second:
            raise InputError("These are one and the same record.", "Give two records' ids.")
        if same and len({e.value for p in both if (e := state.latest(reviewer, p))}) > 1:
            warn("You decided differently on these two. The later decision now stands for both.")
        regroup(catalogue.store, first, second, same)
        catalogue.store.append(Entry(reviewer, "same" if same else "different", first, str(second)))


def regroup(store: Store, first: int, second: int, same: bool) -> None:
    """Join two records' publications, or take the later record out of the earlier one's."""
    rows = store.rows("SELECT publication FROM records WHERE id IN (?, ?)", first, second)
    low, high = min(rows)[0], max(rows)[0]
    if same:
        store.rows("UPDATE records SET publication = ? WHERE publication = ?", low, high)
    elif low == high:
        store.rows("UPDATE records SET publication = id WHERE id = ?", max(first, second))


def merge_project(catalogue: Catalogue, path: Path, name: str | None, reviewer: str) -> int:
    """Copy what another project has and this one lacks. Its new decisions go under `name`."""
    other, store = Catalogue(path, create=False), catalogue.store
    with closing(other.store), other.store.transaction("DEFERRED"):
        theirs = [entry for _, entry in other.store.entries_after(0)]
        sources = other.store.rows("SELECT id, name, digest, is_seeds FROM sources")
        query = "SELECT id, search, fingerprint FROM records WHERE source = ? ORDER BY id"
        records = {source: other.store.rows(query, source) for source, *_ in sources}
        known = set(store.rows("SELECT digest, is_seeds FROM sources"))
        batches = []
        for source, title, digest, is_seeds in sources:
            if (digest, is_seeds) not in known:
                batches.append(Batch(title, _references(other, records[source]), bool(is_seeds)))
                batches[-1].digest = digest
                batches[-1].fingerprints = [row[2] for row in records[source]]

    with catalogue.writing():
        new = _new_entries([entry for _, entry in store.entries_after(0)], theirs, name, path)
        add_batches(catalogue, batches, reviewer)
        ids, found = {}, []
        for source, _, digest, is_seeds in sources:
            here = stored_ids(store, digest, is_seeds, [row[2] for row in records[source]])
            for (record, search, _), own in zip(records[source], here, strict=True):
                ids[record] = own
                found.append((search, own))
        state = catalogue.state()
        covered, count = covered_searches(state, found), 0
        for entry in new:
            is_first_question = entry.action == "question" and not state.settings["question"]
            if is_first_question or entry.action == "ranked":
                store.append(entry)
            if entry.record not in ids or entry.action not in _OWN_ACTIONS + _SHARED_ACTIONS:
                continue
            record, value = ids[entry.record], entry.value
            if entry.action in _PAIR_ACTIONS:
                if int(value) not in ids:
                    continue
                value = str(ids[int(value)])
                regroup(store, record, int(value), entry.action == "same")
            publication = state.publication_of[record]
            if entry.action == "import" and state.latest(entry.reviewer, publication):
                continue  # both imported it, and it may have been changed here since
            in_order = entry.in_order and state.search_of[publication] in covered
            store.append(replace(entry, record=record, value=value, in_order=in_order))
            count += entry.action in ("decide", "import")
        return count


def _references(project: Catalogue, rows: list[tuple[int, int, bytes]]) -> Iterator[Reference]:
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
