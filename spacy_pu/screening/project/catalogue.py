"""A project's records by publication and by source, without their text."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy

from spacy_pu.errors import InputError
from spacy_pu.screening.project.results import CITATION_SEARCH, Description
from spacy_pu.screening.project.store import Entry, Store

_RECORDS_PER_QUERY = 50_000
_RERUN_SHARE, _MIN_RERUN_RECORDS = 0.9, 20
_COLUMNS = [
    *((name, "int64") for name in ("id", "publication", "source", "search")),
    *((name, "bool") for name in ("has_abstract", "in_other_language")),
    ("fingerprint", "S12"),
]


class File(NamedTuple):
    """An imported file. `added_at` is its position in the log."""

    name: str
    is_seeds: bool
    added_at: int
    description: Description


def _read_records(store: Store) -> Iterator[numpy.ndarray]:
    query = f"SELECT {', '.join(dict(_COLUMNS))} FROM records WHERE id BETWEEN ? AND ? ORDER BY id"
    for first in range(0, store.next_id("records"), _RECORDS_PER_QUERY):
        yield numpy.array(store.rows(query, first, first + _RECORDS_PER_QUERY - 1), dtype=_COLUMNS)


class Catalogue:
    """Which records there are, and where they came from. A publication's id is its first record's.

    records: a row for each, by ascending id.
    search_of: for each publication, the first search that found it, or 0 if only a seed file did.
    files: by their source's id.
    """

    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        self.records = numpy.concatenate(list(_read_records(store)))
        self.publication_of: dict[int, int] = {}
        self.duplicates: dict[int, list[int]] = {}
        self.search_of: dict[int, int] = {}
        columns = (map(int, self.records[name]) for name in ("id", "publication", "search"))
        for record, publication, search in zip(*columns, strict=True):
            self.publication_of[record] = publication
            if record != publication:
                self.duplicates.setdefault(publication, []).append(record)
            earlier = self.search_of.get(publication) or search
            self.search_of[publication] = min(earlier, search or earlier)
        self.search_sizes = Counter(search for search in self.search_of.values() if search)
        added = {entry.value: entry.position for entry in entries if entry.action == "add"}
        described = {
            self.origin(entry.record)[0]: Description(**json.loads(entry.value))
            for entry in entries
            if entry.action == "describe" and entry.record in self.publication_of
        }
        self.files = {
            source: File(
                name, bool(is_seeds), added[name], described.get(source, Description(name))
            )
            for source, name, is_seeds in store.rows("SELECT id, name, is_seeds FROM sources")
        }

    def publication(self, record: int) -> int:
        """Return the id of a record's publication."""
        if record not in self.publication_of:
            raise InputError(f"There is no record {record!r}.", "Use an id from this project.")
        return self.publication_of[record]

    def members(self, publication: int) -> list[int]:
        """Return the ids of a publication's records."""
        return [publication, *self.duplicates.get(publication, ())]

    def origin(self, record: int | None) -> tuple[int, int]:
        """Return a record's source and search."""
        row = self.records[self._ids.searchsorted(record or 0)]
        return int(row["source"]), int(row["search"])

    @cached_property
    def _ids(self) -> numpy.ndarray:
        return numpy.ascontiguousarray(self.records["id"])

    @cached_property
    def first_new_source(self) -> int:
        """The first source of the latest update, or 0 if the review has never been updated."""
        sources, searches = self.records["source"], self.records["search"]
        updates = [source for source, file in self.files.items() if file.description.is_update]
        latest = searches[numpy.isin(sources, updates)].max(initial=0)
        return int(sources[searches == latest].min()) if latest else 0

    @cached_property
    def found_again(self) -> set[int]:
        """The publications that a later search or a citation search has found a second time.

        A search that repeats nearly all of an earlier file is that search run again, which says
        nothing new about those records.
        """
        origins = {p: set(map(self.origin, self.members(p))) for p in self.duplicates}
        repeated: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        for publication, found in origins.items():
            for source, first in found:
                for later in (search for _, search in found if search > first > 0):
                    repeated[source, later].add(publication)
        pairs = numpy.unique(self.records[["source", "publication"]]) if repeated else self.records
        sizes = numpy.bincount(pairs["source"])
        reruns = {
            (source, later)
            for (source, later), publications in repeated.items()
            if len(publications) >= max(_MIN_RERUN_RECORDS, _RERUN_SHARE * sizes[source])
        }

        def is_news(publication: int, source: int, search: int) -> bool:
            others = {other for other, found_by in origins[publication] if found_by} - {source}
            if self.files[source].description.kind == CITATION_SEARCH:
                return bool(others)
            is_later = search > self.search_of[publication]
            return is_later and not any((other, search) in reruns for other in others)

        return {p for p, found in origins.items() if any(is_news(p, *one) for one in found)}
