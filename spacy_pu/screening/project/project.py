"""An open project: its current state, and its records as References."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy_pu.records.reference import Reference, merge_references
from spacy_pu.records.retractions import RETRACTED
from spacy_pu.records.values import as_strings, as_text
from spacy_pu.screening.project.results import Record
from spacy_pu.screening.project.state import REGROUPING_ACTIONS, State, as_decision
from spacy_pu.screening.project.store import Store
from spacy_pu.screening.project.verdict import stop_events
from spacy_pu.screening.project.votes import Votes
from spacy_pu.text import UNSPACED

_RECORDS_PER_QUERY = 500
_UNSPACED = re.compile(f"[{UNSPACED}]")


class _Rollback(Exception):  # noqa: N818
    """Ends a trial."""


class Project(Store):
    """A store with its State, which is brought up to date with other processes on every use."""

    _state: State | None = None
    _is_writing = False

    @contextmanager
    def reading(self) -> Iterator[State]:
        """Hold the lock, and yield the current state."""
        with self.lock:
            yield self.state()

    @contextmanager
    def writing(self) -> Iterator[State]:
        """Open a transaction, and yield the state at its start.

        If its changes bring about a stop or withdraw one, that is logged with them.
        """
        with self.lock:
            position, is_nested, self._is_writing = None, self._is_writing, True
            try:
                with self.transaction():
                    position = (state := self.state()).position
                    yield state
                    if not is_nested and (now := self.state()).position != position:
                        self.append(*stop_events(now, *self.entries_after(now.position - 1)))
            except BaseException:
                if self._state and self._state.position != position:
                    self._state = None  # it has seen entries that were rolled back
                raise
            finally:
                self._is_writing = is_nested

    @contextmanager
    def trial(self) -> Iterator[State]:
        """Like `writing`, but nothing is kept."""
        with suppress(_Rollback), self.writing() as state:
            yield state
            raise _Rollback

    def state(self) -> State:
        """Return the current state. It changes under a caller who does not hold the lock."""
        with self.lock:
            entries = self.entries_after(self._state.position) if self._state else []
            if self._state and not any(entry.action in REGROUPING_ACTIONS for entry in entries):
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
        notices = self._state.retractions if self._state and with_fields else {}
        for record in found.keys() & notices.keys():
            if notices[record].value == RETRACTED:
                found[record].fields["retracted"] = True
        return [found.get(record) or Reference("") for record in records]

    def shown_record(self, state: State, publication: int) -> int:
        """Return the record whose text a publication is shown with, and so is decided on."""
        if len(members := state.members(publication)) == 1:
            return publication
        texts = dict(zip(members, (one.text for one in self.load(members)), strict=True))
        return max(members, key=lambda record: (len(texts[record]), texts[record]))

    def add_fields(self, records: Sequence[int], references: Sequence[Reference]) -> None:
        """Add to stored records what a later export of them has more, if it has the same tags."""
        for record, new in zip(records, references, strict=True):
            [old] = self.load([record])
            [(stored,)] = self.rows("SELECT fields FROM contents WHERE id = ?", record)
            fields, old.fields = json.loads(stored), json.loads(stored)
            for name, value in new.fields.items() if new.dialect == old.dialect else ():
                before, after = as_text(fields.get(name)), as_text(value)
                if after not in before:
                    both = [*as_strings(fields.get(name)), *as_strings(value)]
                    fields[name] = value if before in after else list(dict.fromkeys(both))
            if fields != old.fields:
                stored = json.dumps(fields, ensure_ascii=False, default=str)
                self.rows("UPDATE contents SET fields = ? WHERE id = ?", stored, record)

    def record(
        self, state: State, group: Sequence[int], reviewer: str, votes: Votes | None = None
    ) -> Record:
        """Some or all of one publication's records, merged. `votes` is by default the screening."""
        references, publication = self.load(group, with_fields=True), state.publication(group[0])
        is_moot, votes = not votes and publication in state.seeds, votes or state.screening
        entry = None if is_moot else votes.latest(reviewer, publication)
        undone = None if entry else votes.undone.get((reviewer, publication))
        merged, notices = _merged(references), filter(None, map(state.retractions.get, group))
        notice = next((": ".join(filter(None, [e.value, e.note])) for e in notices if e.value), "")
        if merged.retracted and not notice.startswith(RETRACTED):
            notice = RETRACTED
        return Record(
            group[0],
            merged,
            list(group),
            [reference.source for reference in references],
            publication in state.seeds,
            as_decision(entry) if entry else None,
            undone=as_decision(undone) if undone else None,
            retraction=notice,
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
    names = "decision", "screened_order", "earlier_rank", "search", "ranking_size"
    marks: Any = dict.fromkeys(names)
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
