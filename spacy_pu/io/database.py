"""An SQLite file that holds a user's decisions: its format, transactions and backups."""

import os
import shutil
import sqlite3
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged

_WAIT_SECONDS = 60


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def new_key() -> str:
    return uuid.uuid4().hex


class Format(NamedTuple):
    """A kind of file. `noun` names it in messages, and `remedy` is for a file of another kind.

    schema: it must make an append-only table `log`, with the columns `id` and `key`.
    migrations: for each earlier version, the function that brings a file to the next one.
    """

    noun: str
    remedy: str
    application_id: int
    version: int
    schema: Sequence[str]
    migrations: Mapping[int, Callable[["Database"], None]] = {}


class _Seen(NamedTuple):
    inode: int
    changed: int
    last_row: tuple[int, str] | None


class Database:
    """One connection, which threads share under `lock`. Without a path, it is temporary."""

    def __init__(self, path: Path | None, format: Format, *, create: bool = True) -> None:
        self.path, self.lock, self._format = path, threading.RLock(), format
        self._file = path and path.resolve()
        self._seen: _Seen | None = None
        if path and (path.is_dir() or not (create or path.is_file())):
            raise InputError(f"There is no {format.noun} here.", "Name a file.", path)
        with self._explained():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                _set_aside_foreign_journal(path.resolve())
            self._database = sqlite3.connect(
                self._file or "",  # in memory while it is small, and then in a nameless file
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
        if self.path:
            self.rows("PRAGMA synchronous = EXTRA")
            self.rows("PRAGMA fullfsync = ON")
            self.rows("PRAGMA cache_spill = OFF")  # the file stays whole during a long import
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
        if self.rows("PRAGMA quick_check(1)") != [("ok",)]:
            cause = f"This {self._format.noun} is incomplete, as if copied while it was written."
            raise InputError(cause, "Use another copy of it.", self.path)
        if version < self._format.version:
            self._migrate(in_place=create)
        if self._file:
            self._seen = self._look(self._file)

    def _migrate(self, *, in_place: bool) -> None:
        """Bring the file to this format. One that is only to be read is migrated in a copy."""
        places = (self._file, self._file.parent) if self._file else ()
        if is_copy := not (in_place and all(os.access(place, os.W_OK) for place in places)):
            copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            with self._explained(), closing(self._database):
                self._database.backup(copy)
            self._database, self._file = copy, None
        with self.transaction():
            [(version,)] = self.rows("PRAGMA user_version")  # another process may have been first
            for earlier in range(version, self._format.version):
                self._format.migrations[earlier](self)
            self.rows(f"PRAGMA user_version = {self._format.version}")
        self.rows(f"PRAGMA query_only = {is_copy}")

    def rows(self, statement: str, *values: Any) -> list[Any]:
        """Run a statement, and return its rows."""
        with self.lock, self._explained():
            self._check_not_replaced()
            rows = self._database.execute(statement, values).fetchall()
            self._check_not_replaced()  # which also notes what the statement added
            return rows

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run a statement for each of the rows, all or none."""
        with self.transaction(), self._explained():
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

    def backup(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a whole copy, whatever other threads and processes are doing."""
        path, inputs = Path(path), [self._file] if self._file else []
        with (
            reserved(path, [path.suffix.lower()], overwrite, inputs),
            self.lock,
            staged(path, private=True) as draft,
            self._explained(),
        ):
            self._check_not_replaced()
            with closing(sqlite3.connect(draft)) as copy:
                self._database.backup(copy)

    def close(self) -> None:
        with self.lock:
            self._database.close()

    def _look(self, file: Path) -> "_Seen":
        status = file.stat()
        last = self._database.execute("SELECT id, key FROM log ORDER BY id DESC LIMIT 1").fetchone()
        return _Seen(status.st_ino, status.st_ctime_ns, last)

    def _check_not_replaced(self) -> None:
        """Refuse to go on if the file is gone, is another one, or has lost a row of its log."""
        file, seen = self._file, self._seen
        if not file or not seen or self._database.in_transaction:
            return
        with suppress(FileNotFoundError):
            if (status := file.stat()).st_ino == seen.inode:
                if status.st_ctime_ns == seen.changed:
                    return
                self._database.execute("PRAGMA shrink_memory")  # cached pages may be another's
                now, query = self._look(file), "SELECT 1 FROM log WHERE id = ? AND key = ?"
                if not seen.last_row or self._database.execute(query, seen.last_row).fetchall():
                    self._seen = now
                    return
        cause = f"This {self._format.noun} was replaced, moved or deleted while it was open."
        restart = "Stop spacy-pu with Ctrl-C in its terminal, and run the command again."
        raise InputError(cause, "Close it, and open it again.", self.path, page_remedy=restart)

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


def _set_aside_foreign_journal(path: Path) -> None:
    """Rename the journal of a killed write if the file has since been replaced by a backup.

    SQLite would roll any journal back into the file, so that is first tried on a copy.
    """
    journal = path.with_name(f"{path.name}-journal")
    if not (journal.exists() and path.exists()):
        return
    # A journal that is still in use does not ask for a rollback.
    if _state(path, "mode=ro") != "SQLITE_READONLY_ROLLBACK":
        return
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(journal, folder)
        recovered = _state(Path(shutil.copy(path, folder)), "mode=rw")
    if recovered != "ok" and _state(path, "immutable=1") == "ok":
        aside = journal.replace(journal.with_name(f"{journal.name}.stale"))
        warn(f"An interrupted write to another copy left a journal, now in {aside.name}.", path)


def _state(path: Path, options: str) -> str:
    """Return "ok" if the file passes SQLite's integrity check, or else what is wrong."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)) as database:
            return database.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        return error.sqlite_errorname
