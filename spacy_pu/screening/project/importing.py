"""Storing new records, with their duplicates and the search that they belong to."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.database import now
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import Records, as_references, split_inputs
from spacy_pu.scale.shards import LazyList, spool
from spacy_pu.screening.duplicates import Duplicates, find_duplicates
from spacy_pu.screening.project.catalogue import Catalogue, Publications, stored_forms
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry, Store

_RECORDS_PER_INSERT = 1000


class Batch:
    """The records of one source, read to the end before the project is touched.

    marks: by position, the earlier decisions, and the place in the reading order if it is known.
    """

    def __init__(self, name: str, references: Iterable[Reference], is_seeds: bool = False) -> None:
        self.name, self.is_seeds = name, is_seeds
        self.fingerprints: list[bytes] = []
        self.searches: list[int] = []
        self.marks: dict[int, Any] = {}
        self.references = spool(map(self._note, references))
        # The same records, in any order and with any decisions, are the same source.
        self.digest = hashlib.sha256(b"".join(sorted(self.fingerprints))).hexdigest()

    def _note(self, reference: Reference) -> Reference:
        if reference.earlier_decisions and not self.is_seeds:
            order = reference.screened_order, reference.earlier_rank
            self.marks[len(self.searches)] = reference.earlier_decisions, order
        identity = repr((reference.text, reference.doi, reference.pmid, reference.year))
        self.fingerprints.append(hashlib.sha256(identity.encode()).digest()[:12])
        self.searches.append(reference.search or 1)
        return reference


def read_batches(
    records: Records,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    *,
    is_seeds: bool = False,
) -> list[Batch]:
    """Read each file, and each run of records in memory, as a batch."""

    def read(path: Path | None, in_memory: list[Any]) -> Batch:
        references = as_references(path or in_memory, columns, encoding=encoding)
        # Rows copied from a ranking make good seeds, but not those that were turned down.
        usable = (r for r in references if not (is_seeds and r.decision is False))
        batch = Batch(path.resolve().name if path else "memory", usable, is_seeds)
        if not batch.references:
            cause = f"This file holds no {'relevant ' * is_seeds}records."
            raise InputError(cause, "Export it again.", path)
        return batch

    return [read(*one) for one in split_inputs(records)]


def add_batches(catalogue: Catalogue, batches: Sequence[Batch], reviewer: str) -> list[int]:
    """Store the batches that are not there yet, and return their sources' ids."""
    store = catalogue.store
    with catalogue.writing() as state:
        known = set(store.rows("SELECT digest, is_seeds FROM sources"))
        new = []
        for batch in batches:
            if (batch.digest, batch.is_seeds) not in known:
                known.add((batch.digest, batch.is_seeds))
                new.append(batch)
        if not new:
            return []
        if not state.imported_at:  # so that a later default does not change this review's rule
            store.append(Entry(reviewer, "stopping_rule", value=state.settings["stopping_rule"]))
        first = store.next_id("records")
        publications = _group(catalogue, state, new, first)
        searches, sources = _search_numbers(state, new), []
        for batch in new:
            sources.append(_insert(store, batch, publications, searches, reviewer))
        return sources


def compare(catalogue: Catalogue, state: State, new: Sequence[Reference]) -> Duplicates:
    """Find duplicates among the publications, in the order of `search_of`, and the new records."""
    old = Publications(catalogue, state, list(state.search_of))
    both = LazyList(len(old) + len(new), lambda i: old[i] if i < len(old) else new[i - len(old)])
    return find_duplicates(both, start=len(old))


def _group(
    catalogue: Catalogue, state: State, batches: Sequence[Batch], first: int
) -> dict[int, int]:
    """Return the publication of each new record that is a duplicate, and store doubtful pairs."""
    places = [(batch, at) for batch in batches for at in range(len(batch.references))]
    new = LazyList(len(places), lambda at: places[at][0].references[places[at][1]])
    ids = [*state.search_of, *range(first, first + len(new))]
    found = compare(catalogue, state, new)
    pairs = ((ids[pair.first], ids[pair.second], pair.reason) for pair in found.doubtful)
    catalogue.store.many("INSERT INTO doubtful VALUES (?, ?, ?)", pairs)
    return {ids[at]: ids[group[0]] for group in found.groups for at in group[1:]}


def _search_numbers(state: State, batches: Sequence[Batch]) -> dict[tuple[bool, int], int]:
    """Number the new records' searches. Once reading of a search has begun, nothing joins it."""
    last = max(state.search_sizes, default=1)
    has_begun = any(state.search_of[p] == last for own in state.decisions.values() for p in own)
    keys = {(not b.marks, search) for b in batches if not b.is_seeds for search in b.searches}
    return {key: number for number, key in enumerate(sorted(keys), start=last + has_begun)}


def _insert(
    store: Store,
    batch: Batch,
    publications: Mapping[int, int],
    searches: Mapping[tuple[bool, int], int],
    reviewer: str,
) -> int:
    source, first = store.next_id("sources"), store.next_id("records")
    taken = {name for (name,) in store.rows("SELECT name FROM sources")}
    name = next(
        name
        for name in chain([batch.name], (f"{batch.name} ({n})" for n in range(2, len(taken) + 2)))
        if name not in taken
    )
    row = source, name, batch.digest, batch.is_seeds, now()
    store.rows("INSERT INTO sources VALUES (?, ?, ?, ?, ?, 0)", *row)
    remaining = enumerate(batch.references)
    while chunk := list(islice(remaining, _RECORDS_PER_INSERT)):
        records, contents, words = [], [], []
        for at, reference in chunk:
            record = first + at
            search = 0 if batch.is_seeds else searches[not batch.marks, batch.searches[at]]
            place = record, source, search, publications.get(record, record)
            facts = bool(reference.abstract), reference.doi, reference.pmid
            values, fields, text = stored_forms(reference, name)
            records.append((*place, batch.fingerprints[at], *facts))
            contents.append((record, values, fields))
            words.append((record, text))
        store.many("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)", records)
        store.many("INSERT INTO contents VALUES (?, ?, ?)", contents)
        store.many("INSERT INTO words (rowid, text) VALUES (?, ?)", words)
    store.append(Entry(reviewer, "add", value=name))
    if batch.is_seeds:
        store.append(*(Entry(reviewer, "seed", first + at) for at in range(len(batch.references))))
    return source


def stored_ids(store: Store, digest: str, is_seeds: bool, fingerprints: list[bytes]) -> list[int]:
    """The id here of each record of a source, which may have been stored in another order."""
    ids = defaultdict(list)
    for fingerprint, record in store.rows(
        """SELECT fingerprint, records.id FROM records JOIN sources ON source = sources.id
        WHERE digest = ? AND is_seeds = ? ORDER BY records.id DESC""",
        digest,
        is_seeds,
    ):
        ids[fingerprint].append(record)
    return [ids[fingerprint].pop() for fingerprint in fingerprints]
