"""The project file: its tables, its format version and its transactions."""

import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, first_line

FORMAT_VERSION = 1
_APPLICATION_ID = 0x73505552  # "sPUR"
_WAIT_SECONDS = 60
_NOT_A_PROJECT = (
    "This file is not a spacy-pu project.",
    "Name a project, or a new file such as review.sqlite. Exports are added to a project.",
)
# Ids are never used twice, so the log and the word index may safely name a removed record.
_SCHEMA = (
    """CREATE TABLE sources (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
        digest TEXT NOT NULL, is_seeds INTEGER NOT NULL, added TEXT NOT NULL,
        decisions INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL,
        search INTEGER NOT NULL, publication INTEGER NOT NULL, fingerprint BLOB NOT NULL,
        has_abstract INTEGER NOT NULL, doi TEXT NOT NULL, pmid TEXT NOT NULL)""",
    "CREATE INDEX records_by_publication ON records (publication)",
    "CREATE TABLE contents (id INTEGER PRIMARY KEY, reference TEXT NOT NULL, fields TEXT NOT NULL)",
    "CREATE VIRTUAL TABLE words USING fts5 (text, content='', detail=none, columnsize=0)",
    "CREATE TABLE doubtful (first INTEGER NOT NULL, second INTEGER NOT NULL, reason TEXT NOT NULL)",
    """CREATE TABLE log (id INTEGER PRIMARY KEY, reviewer TEXT NOT NULL, action TEXT NOT NULL,
        record INTEGER, value TEXT NOT NULL, reason TEXT NOT NULL, note TEXT NOT NULL,
        in_order INTEGER NOT NULL, time TEXT NOT NULL, key TEXT NOT NULL UNIQUE)""",
    *(
        f"""CREATE TRIGGER log_no_{change} BEFORE {change} ON log
            BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"""
        for change in ("update", "delete")
    ),
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def new_key() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of the log. What `value` holds depends on the action:

    decide, import, resolve: the choice.      undo: the key of the entry that is taken back.
    same, different: the other record's id.   add, remove: the source's name.
    question, recall, confidence, full_text: the setting.      seed, unseed: nothing.
    ranker: "words", or the encoder that the order also rested on from here on.
    sign: the login under which this reviewer works, so that the name is remembered.

    in_order: whether the ranking chose the record, which the stopping test relies on.
    key: tells a repeated request, or an entry that was merged before, from a new one.
    """

    reviewer: str
    action: str
    record: int | None = None
    value: str = ""
    reason: str = ""
    note: str = ""
    in_order: bool = False
    time: str = field(default_factory=now)
    key: str = field(default_factory=new_key)


class Store:
    """One connection, which threads share under `lock`. Without a path, it is held in memory."""

    def __init__(self, path: Path | None, *, create: bool = True) -> None:
        self.path, self.lock = path, threading.RLock()
        if path and (path.is_dir() or not (create or path.is_file())):
            raise InputError("There is no project file here.", "Name a file.", path)
        with self._explained():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                path.resolve() if path else ":memory:",
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _prepare(self, create: bool) -> None:
        # The default rollback journal is kept. With a write-ahead log, a copy of the one file
        # would lack the latest decisions.
        self.rows("PRAGMA synchronous = EXTRA")
        self.rows("PRAGMA fullfsync = ON")
        # SQLite takes a file of one byte for an empty database.
        is_empty = not self.path or not self.path.stat().st_size
        if create and is_empty:
            with self.transaction():
                if not self.rows("SELECT 1 FROM sqlite_master"):  # another process may be first
                    for statement in _SCHEMA:
                        self.rows(statement)
        if self.rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(*_NOT_A_PROJECT, self.path)
        if (version := self.rows("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            cause = f"This project has format {version}, and this release reads {FORMAT_VERSION}."
            raise InputError(cause, "Upgrade spacy-pu.", self.path)

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self.lock, self._explained():
            return self._database.execute(statement, values).fetchall()

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.lock, self._explained():
            self._database.executemany(statement, rows)

    def next_id(self, table: str) -> int:
        used = self.rows("SELECT seq FROM sqlite_sequence WHERE name = ?", table)
        return used[0][0] + 1 if used else 1

    def append(self, *entries: Entry) -> None:
        rows = ([getattr(entry, name) for name in Entry.__slots__] for entry in entries)
        self.many("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def entries_after(self, position: int) -> list[tuple[int, Entry]]:
        rows = self.rows("SELECT * FROM log WHERE id > ? ORDER BY id", position)
        return [(row[0], Entry(*row[1:])) for row in rows]

    def has_key(self, key: str | None) -> bool:
        return bool(key and self.rows("SELECT 1 FROM log WHERE key = ?", key))

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All of the block's changes are on disk when it ends, or none. It may be nested."""
        with self.lock:
            with self._explained():
                is_nested = self._database.in_transaction
            if is_nested:
                yield
                return
            self.rows(f"BEGIN {mode}")
            try:
                yield
                self.rows("COMMIT")
            except BaseException:
                self._database.rollback()
                raise

    def close(self) -> None:
        with self.lock:
            self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError:
            raise InputError("The text is not valid Unicode.", "Type it again.") from None
        except (sqlite3.Error, OSError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_NOTADB":
                raise InputError(*_NOT_A_PROJECT, self.path) from None
            remedy = {
                "SQLITE_BUSY": "Another program is writing to it. Try again when that is done.",
                "SQLITE_CORRUPT": "The file is damaged or cut off. Use a copy of it.",
            }.get(name, "Check the path, its permissions and the free space.")
            cause = f"The project cannot be read or written ({first_line(error)})."
            raise InputError(cause, remedy, self.path) from error
