"""An SQLite file that holds a user's decisions: its format version and its transactions."""

import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from spacy_pu.errors import InputError, first_line

_WAIT_SECONDS = 60


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def new_key() -> str:
    return uuid.uuid4().hex


class Format(NamedTuple):
    """A kind of file. `noun` names it in messages, and `remedy` is for a file of another kind."""

    noun: str
    remedy: str
    application_id: int
    version: int
    schema: Sequence[str]


class Database:
    """One connection, which threads share under `lock`. Without a path, it is held in memory."""

    def __init__(self, path: Path | None, format: Format, *, create: bool = True) -> None:
        self.path, self.lock, self._format = path, threading.RLock(), format
        if path and (path.is_dir() or not (create or path.is_file())):
            raise InputError(f"There is no {format.noun} here.", "Name a file.", path)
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
                    for statement in self._format.schema:
                        self.rows(statement)
                    self.rows(f"PRAGMA application_id = {self._format.application_id}")
                    self.rows(f"PRAGMA user_version = {self._format.version}")
        if self.rows("PRAGMA application_id") != [(self._format.application_id,)]:
            raise self._of_another_kind()
        if (version := self.rows("PRAGMA user_version")[0][0]) > self._format.version:
            cause = (
                f"This file has format {version}, and this release reads {self._format.version}."
            )
            raise InputError(cause, "Upgrade spacy-pu.", self.path)

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self.lock, self._explained():
            return self._database.execute(statement, values).fetchall()

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.lock, self._explained():
            self._database.executemany(statement, rows)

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

    def _of_another_kind(self) -> InputError:
        cause = f"This file is not a spacy-pu {self._format.noun}."
        return InputError(cause, self._format.remedy, self.path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError:
            raise InputError("The text is not valid Unicode.", "Type it again.") from None
        except (sqlite3.Error, OSError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_NOTADB":
                raise self._of_another_kind() from None
            remedy = {
                "SQLITE_BUSY": "Another program is writing to it. Try again when that is done.",
                "SQLITE_CORRUPT": "The file is damaged or cut off. Use a copy of it.",
            }.get(name, "Check the path, its permissions and the free space.")
            cause = f"The {self._format.noun} cannot be read or written ({first_line(error)})."
            raise InputError(cause, remedy, self.path) from error
