"""An open project: its current state, and its records as References."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy_pu.records.reference import Reference, merge_references
from spacy_pu.records.values import as_strings, as_text
from spacy_pu.screening.project.results import Record
from spacy_pu.screening.project.state import REGROUPING_ACTIONS, State, as_decision
from spacy_pu.screening.project.store import Store
from spacy_pu.text import UNSPACED

_RECORDS_PER_QUERY = 500
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Project(Store):
    """A store with its State, which is brought up to date with other processes on every use."""

    _state: State | None = None

    @contextmanager
    def reading(self) -> Iterator[State]:
        """Hold the lock, and yield the current state."""
        with self.lock:
            yield self.state()

    @contextmanager
    def writing(self) -> Iterator[State]:
        """Open a transaction, and yield the state at its start."""
        with self.lock:
            position = None
            try:
                with self.transaction():
                    position = (state := self.state()).position
                    yield state
            except BaseException:
                if self._state and self._state.position != position:
                    self._state = None  # it has seen entries that were rolled back
                raise

    def state(self) -> State:
        """Return the current state. It changes under a caller who does not hold the lock."""
        with self.lock:
            entries = self.entries_after(self._state.position) if self._state else []
            if self._state and not any(entry.action in REGROUPING_ACTIONS for _, entry in entries):
                self._state.apply(entries)
            else:
                with self.transaction("DEFERRED"):
                    self._state = State(self)
            return self._state

    def load(self, records: Sequence[int], *, with_fields: bool = False) -> list[Reference]:
        """Read records by id. One that another process has just removed comes back empty."""
        columns = f"id, reference, {'fields' if with_fields else 'NULL'}"
        query = f"SELECT {columns} FROM contents WHERE id IN (SELECT value FROM json_each(?))"
        found = {
            record: Reference.from_dict(json.loads(values) | {"fields": json.loads(fields or "{}")})
            for record, values, fields in self.rows(query, json.dumps(list(records)))
        }
        return [found.get(record) or Reference("") for record in records]

    def add_fields(self, records: Sequence[int], references: Sequence[Reference]) -> None:
        """Add to stored records what a later export of them has more, if it has the same tags."""
        for record, new in zip(records, references, strict=True):
            [old] = self.load([record], with_fields=True)
            fields = dict(old.fields)
            for name, value in new.fields.items() if new.dialect == old.dialect else ():
                before, after = as_text(fields.get(name)), as_text(value)
                if after not in before:
                    both = [*as_strings(fields.get(name)), *as_strings(value)]
                    fields[name] = value if before in after else list(dict.fromkeys(both))
            if fields != old.fields:
                stored = json.dumps(fields, ensure_ascii=False, default=str)
                self.rows("UPDATE contents SET fields = ? WHERE id = ?", stored, record)

    def record(self, state: State, group: Sequence[int], reviewer: str) -> Record:
        """Some or all of one publication's records, merged."""
        references, publication = self.load(group, with_fields=True), state.publication(group[0])
        entry = None if publication in state.seeds else state.latest(reviewer, publication)
        return Record(
            group[0],
            _merged(references),
            list(group),
            [reference.source for reference in references],
            publication in state.seeds,
            as_decision(entry) if entry else None,
        )

    def matching(self, state: State, words: Sequence[str]) -> set[int]:
        """The publications with a record in which each of the words begins a word."""
        query = " ".join(f'"{word}"*' for word in words)
        rows = self.rows("SELECT rowid FROM words WHERE words MATCH ?", query)
        return {state.publication_of[r] for (r,) in rows if r in state.publication_of}


class ReviewBase:
    """What the mixins of a Review share: the open project, and who is working on it."""

    path: Path
    reviewer: str
    _project: Project


class Publications(Sequence[Reference]):
    """One merged Reference for each of some publications, read from the file when asked for."""

    def __init__(
        self, project: Project, state: State, ids: Sequence[int], *, with_fields: bool = False
    ) -> None:
        self.ids, self._project, self._members = ids, project, state.members
        self._with_fields = with_fields

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._load([self.ids[index]])[0]
        return self._load(self.ids[index])

    def __iter__(self) -> Iterator[Reference]:
        for start in range(0, len(self), _RECORDS_PER_QUERY):
            yield from self[start : start + _RECORDS_PER_QUERY]

    def _load(self, ids: Sequence[int]) -> list[Reference]:
        groups = [self._members(publication) for publication in ids]
        records = [record for group in groups for record in group]
        references = iter(self._project.load(records, with_fields=self._with_fields))
        return [_merged([next(references) for _ in group]) for group in groups]


def _merged(references: list[Reference]) -> Reference:
    return references[0] if len(references) == 1 else merge_references(references)


def stored_forms(reference: Reference, source: str) -> tuple[str, str, str]:
    """A record's standard fields and its own as JSON, and its text for the word index."""
    # Decisions belong in the log, where other reviewers do not see them.
    marks: Any = dict.fromkeys(("decision", "screened_order", "earlier_rank", "search"))
    bare = replace(reference, fields={}, source=source, earlier_decisions=(), **marks)
    parts = (bare.text, *bare.authors, bare.journal, bare.year, bare.doi, bare.pmid, *bare.keywords)
    return (
        json.dumps(bare.to_dict(), ensure_ascii=False),
        json.dumps(reference.fields, ensure_ascii=False, default=str),
        _spaced(" ".join(parts)),
    )


def query_words(query: str) -> list[str]:
    """Split a query as the word index splits text. A link to a DOI stands for the DOI."""
    query = re.sub(r"(?i)(https?://)?(dx\.)?doi\.org/|\b(doi|pmid):", " ", query)
    return re.findall(r"[^\W_]+", _spaced(query))


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)
