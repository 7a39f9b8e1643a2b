"""Storing new records, with their duplicates and the search that they belong to."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import inf

from spacy_pu.errors import InputError, warn
from spacy_pu.io.database import now
from spacy_pu.records.fields import Columns
from spacy_pu.records.languages import in_other_language
from spacy_pu.records.reference import EarlierDecision, Reference
from spacy_pu.records.references import Records, read_references, split_inputs
from spacy_pu.scale.shards import LazyList, Spool, concatenated
from spacy_pu.screening.duplicates import Duplicates, find_duplicates
from spacy_pu.screening.project.project import Project, Publications, stored_forms
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry, Store

_RECORDS_PER_INSERT = 1000


class Batch:
    """The records of one source, read to the end before the project is touched.

    marks: the earlier decisions, by the record's position.
    known: the positions of the records that a ranking or an export lists as its seeds.
    searches: each record's search in the ranking or the project that it comes from, or else 0.
    to_screen: the number of its records, without those that a ranking lists as seeds or duplicates.
    ranking_size: what that number was when its ranking was written, or else 0.
    """

    def __init__(self, name: str, references: Iterable[Reference], is_seeds: bool = False) -> None:
        self.name, self.is_seeds = name, is_seeds
        self.fingerprints: list[bytes] = []
        self.searches: list[int] = []
        self.marks: dict[int, Sequence[EarlierDecision]] = {}
        self.known: list[int] = []
        self.to_screen = self.ranking_size = 0
        self._orders, self._ranks = array("d"), array("d")
        self.references = Spool(map(self._note, references))
        # The same records, in any order and with any decisions, are the same source.
        self.digest = hashlib.sha256(b"".join(sorted(self.fingerprints))).hexdigest()

    def place(self, position: int) -> tuple[float, float]:
        """Return a record's `screened_order` and `rank` in a ranking, each infinite if unknown."""
        return self._orders[position], self._ranks[position]

    def _note(self, reference: Reference) -> Reference:
        if reference.earlier_decisions and not self.is_seeds:
            self.marks[len(self.searches)] = reference.earlier_decisions
        if reference.earlier_status == "known" and reference.decision is not False:
            self.known.append(len(self.searches))
        self.to_screen += reference.earlier_status not in ("known", "duplicate")
        self.ranking_size = max(self.ranking_size, reference.ranking_size or 0)
        identity = repr((reference.text, reference.doi, reference.pmid, reference.year))
        self.fingerprints.append(hashlib.sha256(identity.encode()).digest()[:12])
        self.searches.append(reference.search or 0)
        self._orders.append(inf if reference.screened_order is None else reference.screened_order)
        # A ranking lists its seeds, but does not offer them for reading.
        self._ranks.append((reference.earlier_status != "known" and reference.earlier_rank) or inf)
        return reference


def read_batch(
    name: str,
    records: Records,
    *,
    columns: Columns | None,
    encoding: str | None,
    is_seeds: bool = False,
) -> Batch:
    """Read a file, a folder or a run of records in memory."""
    references = read_references(records, columns, source=name, encoding=encoding)
    return Batch(name, _not_turned_down(references, name) if is_seeds else references, is_seeds)


def _not_turned_down(seeds: Iterable[Reference], name: str) -> Iterator[Reference]:
    """Rows copied from a ranking make good seeds, unless they are marked exclude or maybe."""
    skipped = 0
    for seed in seeds:
        if seed.decision or (seed.decision is None and not seed.earlier_decisions):
            yield seed
        else:
            skipped += 1
    if skipped:
        warn(f"{skipped} record(s) are marked exclude or maybe, and are not seeds.", name)


def read_batches(
    records: Records, columns: Columns | None, encoding: str | None, *, is_seeds: bool = False
) -> list[Batch]:
    """Read each file, and each run of records in memory, as a batch. None may be empty."""
    batches = []
    for path, rows in split_inputs(records):
        name = path.resolve().name if path else "memory"
        batch = read_batch(
            name, path or rows, columns=columns, encoding=encoding, is_seeds=is_seeds
        )
        if not batch.references:
            cause = f"This file holds no {'relevant ' * is_seeds}records."
            raise InputError(cause, "Export it again.", path)
        batches.append(batch)
    return batches


def add_batches(
    project: Project,
    batches: Sequence[Batch],
    reviewer: str,
    *,
    seed: int = 0,
    with_contents: bool = True,
) -> list[int]:
    """Store the batches, and return their sources' ids. Their records get consecutive ids.

    seed: of the project's random samples, if these are its first records.
    with_contents: also store the records' text, and index it for searching.
    """
    if not batches:
        return []
    with project.writing() as state:
        if not state.imported_at:  # so that a later default does not change this review's rule
            project.append(Entry(reviewer, "stopping_rule", value=state.settings["stopping_rule"]))
            project.append(Entry(reviewer, "sample_seed", value=str(seed)))
        publications = _group(project, state, batches, first := project.next_id("records"))
        sources = [
            _insert(project, batch, publications, searches, reviewer, with_contents)
            for batch, searches in zip(batches, _search_numbers(state, batches), strict=True)
        ]
        new = concatenated(*(batch.references for batch in batches))
        if with_contents or any(batch.marks for batch in batches):  # or no stop will be tested
            flag_languages(project, first, LazyList(len(new), lambda at: new[at].abstract))
        return sources


def flag_languages(store: Store, first: int, new: Sequence[str] = ()) -> None:
    """Flag the records in another language. `new` has the abstracts from the id `first` on."""
    query = "SELECT id, coalesce(json_extract(reference, '$.abstract'), '') FROM contents"
    old = dict(store.rows(f"{query} WHERE id < ?", first))
    flags = in_other_language(concatenated(list(old.values()), new))
    ids = concatenated(list(old), range(first, first + len(new)))
    store.rows("UPDATE records SET in_other_language = 0 WHERE in_other_language")
    flagged = ([ids[at]] for at in flags.nonzero()[0].tolist())
    store.many("UPDATE records SET in_other_language = 1 WHERE id = ?", flagged)


def compare(project: Project, state: State, new: Sequence[Reference]) -> Duplicates:
    """Find duplicates among the publications, in the order of `search_of`, and the new records."""
    old = Publications(project, state, list(state.search_of))
    return find_duplicates(concatenated(old, new), start=len(old))


def _group(project: Project, state: State, batches: Sequence[Batch], first: int) -> dict[int, int]:
    """Return the publication of each new record that is a duplicate, and store doubtful pairs."""
    new = concatenated(*(batch.references for batch in batches))
    found = compare(project, state, new)
    ids = concatenated(list(state.search_of), range(first, first + len(new)))
    pairs = ((ids[pair.first], ids[pair.second], pair.reason) for pair in found.doubtful)
    project.many("INSERT INTO doubtful VALUES (?, ?, ?)", pairs)
    return {ids[at]: ids[group[0]] for group in found.groups for at in group[1:]}


def _search_numbers(state: State, batches: Sequence[Batch]) -> list[dict[int, int]]:
    """Give each of each batch's `searches` its number here. Nothing joins a search being read.

    A publication belongs to its lowest search, so the ranking that was read furthest comes first.
    """

    def key(at: int, search: int) -> tuple[int, int, int]:
        marks = len(batches[at].marks)
        return (-marks, at, search) if marks and search else (0, not marks, search or 1)

    last = max(state.search_sizes, default=1)
    has_begun = any(state.search_of[p] == last for p in state.screening.publications())
    keys = [{s: key(at, s) for s in set(batch.searches)} for at, batch in enumerate(batches)]
    used = {k for b, own in zip(batches, keys, strict=True) if not b.is_seeds for k in own.values()}
    numbers = {key: number for number, key in enumerate(sorted(used), start=last + has_begun)}
    return [{search: numbers.get(key, 0) for search, key in own.items()} for own in keys]


def _insert(
    store: Store,
    batch: Batch,
    publications: Mapping[int, int],
    searches: Mapping[int, int],
    reviewer: str,
    with_contents: bool,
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
            record, search = first + at, 0 if batch.is_seeds else searches[batch.searches[at]]
            place = record, source, search, publications.get(record, record)
            facts = bool(reference.abstract), reference.doi, reference.pmid
            records.append((*place, batch.fingerprints[at], *facts))
            if with_contents:
                values, fields, text = stored_forms(reference, name)
                contents.append((record, values, fields))
                words.append((record, text))
        store.many("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", records)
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
