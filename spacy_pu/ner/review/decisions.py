"""The file of a user's decisions on a pipeline, and what they add up to."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spacy_pu.io.database import Database, Format, new_key, now
from spacy_pu.migrations import migrate_decisions
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from spacy_pu.pipeline.predictions import term_key
from spacy_pu.terms.rejections import hashed
from spacy_pu.terms.term import Term

# The kinds of rows in the log, with their subjects and values:
#   term      the label and usual form that was asked about; a list of Terms, or {"skipped": text}
#   sentence  its text; whether it is tokenised, and its entities, or null if it was skipped
#   check     its position in `sample`; its entities
#   model     the digest of a pipeline's weights; null. That pipeline's meta holds the row's key.
#   undo      the key of the row that is taken back
# The value WITHDRAWN, in a row of the first three kinds, leaves its subject undecided.
WITHDRAWN = "withdrawn"
FORMAT = Format(
    noun="file of decisions",
    remedy="Name one that spacy-pu review wrote, or a new file.",
    application_id=0x73505544,  # "sPUD"
    version=2,
    migrations={1: migrate_decisions},
    schema=(
        """CREATE TABLE log (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, time TEXT NOT NULL,
            kind TEXT NOT NULL, subject TEXT NOT NULL, value TEXT NOT NULL)""",
        """CREATE TABLE passages (id INTEGER PRIMARY KEY, text TEXT NOT NULL,
            is_tokenised INTEGER NOT NULL)""",
        """CREATE TABLE sample (position INTEGER PRIMARY KEY, passage INTEGER NOT NULL,
            start INTEGER NOT NULL, end INTEGER NOT NULL)""",
        """CREATE TABLE models (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
            time TEXT NOT NULL, entities TEXT NOT NULL)""",
    ),
)


class Row(NamedTuple):
    """A row of the log."""

    key: str
    time: str
    kind: str
    subject: str
    value: Any


class Snapshot(NamedTuple):
    """What a model tagged in each sentence of the check's sample, when it was first reviewed."""

    id: int
    time: str
    entities: list[list[Entity]]


class Decisions(Database):
    """An append-only log. A later decision on a subject replaces an earlier one.

    current_id: what a stored id is read as, in the release of the terminology that is in use.
    """

    def __init__(self, path: Path, current_id: Callable[[str], str] = str) -> None:
        super().__init__(path, FORMAT)
        self._current_id = current_id

    def add(self, kind: str, subject: str, value: Any, key: str | None = None) -> None:
        """Append a row, unless the log already has its key."""
        row = key or new_key(), now(), kind, subject, json.dumps(value)
        self.rows("INSERT OR IGNORE INTO log VALUES (NULL, ?, ?, ?, ?, ?)", *row)

    def add_terms(self, terms: Iterable[Term]) -> None:
        """Append a decision for each accepted or rejected term."""
        with self.transaction():
            for term in terms:
                self.add("term", term_key(*term[:2]), [term._asdict()])

    def standing(self, kind: str) -> list[Row]:
        """The rows of one kind that were not taken back, the latest last."""
        rows = self.rows(
            """SELECT key, time, kind, subject, value FROM log WHERE kind = ?
            AND key NOT IN (SELECT subject FROM log WHERE kind = 'undo') ORDER BY id""",
            kind,
        )
        return [Row(*row)._replace(value=self._loaded(row[-1])) for row in rows]

    def current(self, kind: str) -> list[Row]:
        """The last row for each subject of one kind, unless it is withdrawn; the latest last."""
        rows = self.standing(kind)
        last = {row.subject: row for row in rows}
        return [row for row in rows if last[row.subject] is row and row.value != WITHDRAWN]

    def latest(self, kind: str) -> dict[str, Any]:
        """The last value for each subject of one kind."""
        return {row.subject: row.value for row in self.current(kind)}

    def subjects(self) -> list[tuple[Any, str]]:
        """The kind and the subject of all that was ever decided on, the earliest first."""
        return self.rows(
            """SELECT kind, subject FROM log WHERE kind NOT IN ('model', 'undo')
            GROUP BY kind, subject ORDER BY min(id)"""
        )

    def replace_ids(self) -> None:
        """Write the current ids into every row. This is for a copy of a file."""
        with self.transaction():
            for table, column in (("log", "value"), ("models", "entities")):
                rows = self.rows(f"SELECT {column}, id FROM {table}")
                changed = ((json.dumps(self._loaded(value)), id_) for value, id_ in rows)
                self.many(f"UPDATE {table} SET {column} = ? WHERE id = ?", changed)

    def _loaded(self, value: str) -> Any:
        return _with_ids(json.loads(value), self._current_id)

    def has_key(self, key: str | None) -> bool:
        """Whether the log has a row with this key."""
        return bool(self.rows("SELECT 1 FROM log WHERE key = ?", key))

    def undo(self, kind: str, key: str | None = None) -> bool:
        """Take back the last row of one kind. Return whether there was one."""
        with self.transaction():
            if rows := self.standing(kind):
                self.add("undo", rows[-1].key, None, key)
            return bool(rows)

    def terms(self) -> list[Term]:
        """The accepted and the rejected terms."""
        terms = (term for row in self.current("term") for term in terms_in(row))
        latest = {term_key(term.text, term.label): term for term in terms}.values()
        # A wheel holds its rejections as digests, which accepting the text overrules.
        accepted = {hashed(t._replace(rejected=True))[:2] for t in latest if not t.rejected}
        return [term for term in latest if term[:2] not in accepted]

    def sentences(self) -> Iterator[tuple[Passage, list[Entity]]]:
        """The corrected sentences, with their entities."""
        for text, (is_tokenised, entities) in self.latest("sentence").items():
            if entities is not None:
                yield Passage(text, is_tokenised), _entities(entities)

    def checked(self) -> dict[int, list[Entity]]:
        """The entities of each judged sentence, by its position in the sample."""
        return {int(at): _entities(entities) for at, entities in self.latest("check").items()}

    def sample(self) -> list[Sentence]:
        """The check's sample."""
        rows = self.rows("SELECT * FROM passages")
        passages = {id_: Passage(text, bool(is_tokenised)) for id_, text, is_tokenised in rows}
        rows = self.rows("SELECT passage, start, end FROM sample ORDER BY position")
        return [Sentence(passages[passage], start, end) for passage, start, end in rows]

    def draw_sample(self, sentences: Sequence[Sentence]) -> None:
        """Store the check's sample, unless there is one: every model is scored on the first."""
        ids = {passage: at for at, passage in enumerate({s.passage: 0 for s in sentences})}
        with self.transaction():
            if not self.rows("SELECT 1 FROM sample LIMIT 1"):
                self.many("INSERT INTO passages VALUES (?, ?, ?)", ((ids[p], *p) for p in ids))
                rows = ((at, ids[one.passage], *one[1:]) for at, one in enumerate(sentences))
                self.many("INSERT INTO sample VALUES (?, ?, ?, ?)", rows)

    def add_snapshot(self, digest: str, entities: list[list[Entity]]) -> None:
        """Store what a model tags in the sample, unless that is stored already."""
        row = digest, now(), json.dumps(entities)
        self.rows("INSERT OR IGNORE INTO models VALUES (NULL, ?, ?, ?)", *row)

    def snapshots(self) -> list[Snapshot]:
        """The snapshots, the earliest first."""
        rows = self.rows("SELECT id, time, entities FROM models ORDER BY id")
        return [
            Snapshot(id_, time, list(map(_entities, self._loaded(all_))))
            for id_, time, all_ in rows
        ]

    def last_snapshot_before(self, digest: str) -> int | None:
        """The id of the latest snapshot of other weights than these, if there is one."""
        return self.rows("SELECT max(id) FROM models WHERE digest != ?", digest)[0][0]

    def digests(self) -> set[str]:
        """The digests of the weights of the pipelines that were reviewed with this file."""
        return {*self.latest("model"), *(row[0] for row in self.rows("SELECT digest FROM models"))}


def terms_in(row: Row) -> list[Term]:
    """The terms that a row accepts or rejects."""
    return [Term(**term) for term in row.value] if isinstance(row.value, list) else []


def _with_ids(value: Any, current_id: Callable[[str], str]) -> Any:
    match value:
        case {"id": str(concept)}:  # a term
            return value | {"id": current_id(concept)}
        case [int(), int(), str(), str(concept)] if concept:  # an entity
            return [*value[:3], current_id(concept) or None]
        case list():
            return [_with_ids(item, current_id) for item in value]
    return value


def _entities(rows: Iterable[Sequence[Any]]) -> list[Entity]:
    return [Entity(*row) for row in rows]
