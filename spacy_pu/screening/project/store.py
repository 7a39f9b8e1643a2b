"""The project file: its tables and its log."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from spacy_pu.io.database import Database, Format, new_key
from spacy_pu.migrations import migrate_first_project, migrate_second_project

# Ids are never used twice, so the log and the word index may safely name a removed record.
_SCHEMA = (
    """CREATE TABLE sources (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
        digest TEXT NOT NULL, is_seeds INTEGER NOT NULL, added TEXT NOT NULL,
        decisions INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL,
        search INTEGER NOT NULL, publication INTEGER NOT NULL, fingerprint BLOB NOT NULL,
        has_abstract INTEGER NOT NULL, doi TEXT NOT NULL, pmid TEXT NOT NULL,
        in_other_language INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX records_by_publication ON records (publication)",
    "CREATE TABLE contents (id INTEGER PRIMARY KEY, reference TEXT NOT NULL, fields TEXT NOT NULL)",
    "CREATE VIRTUAL TABLE words USING fts5 (text, content='', detail=none, columnsize=0)",
    "CREATE TABLE doubtful (first INTEGER NOT NULL, second INTEGER NOT NULL, reason TEXT NOT NULL)",
    """CREATE TABLE log (id INTEGER PRIMARY KEY, reviewer TEXT NOT NULL, action TEXT NOT NULL,
        record INTEGER, value TEXT NOT NULL, reason TEXT NOT NULL, note TEXT NOT NULL,
        offered TEXT NOT NULL, time TEXT NOT NULL, key TEXT NOT NULL UNIQUE)""",
    "CREATE TABLE retractions (identifier TEXT PRIMARY KEY, nature TEXT, reason TEXT)",
    *(
        f"""CREATE TRIGGER log_no_{change} BEFORE {change} ON log
            BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"""
        for change in ("update", "delete")
    ),
)
FORMAT = Format(
    noun="project",
    remedy="Name a project, or a new file such as birds.review. Exports are added to a project.",
    application_id=0x73505552,  # "sPUR"
    version=3,
    schema=_SCHEMA,
    migrations={1: migrate_first_project, 2: migrate_second_project},
)


# Why a record was offered. A decision on one that the reviewer picked has none of these.
RANKING, SAMPLE, PILOT, SECOND_VOTE = "ranking", "random sample", "pilot", "second vote"
NO_ABSTRACT, OTHER_LANGUAGE, FOUND_AGAIN = "no abstract", "other language", "found again"
SPLIT_OFF = "split off"
CHANGE = "change"  # it replaces what stood on that publication
VOTE_ACTIONS, RESOLVING_ACTIONS = ("decide", "import", "assess"), ("resolve", "resolve_report")


def _local_time() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of the log. What `value` holds depends on the action:

    decide, import, resolve: the choice on title and abstract.
    assess, resolve_report: the choice on the full text.      study: the study's name.
    undo, undo_pair, undo_merge: the key of the entry that is taken back.
    same, different: the other record's id. The note lists the records that changed their group.
    add, remove: the source's name. A removal's note is its digest.
    describe: what the record's source is, as JSON.
    merge: the file's name. The note has the position after which its rows begin, its sources, and
        the groups of duplicates that it changed.
    A setting's name: its new value.                          seed, unseed, pilot: nothing.
    stop: its target and counts, as JSON.
    reopen: the action that withdrew a stop, or "awaiting" if only a second vote is missing.
    retraction: the kind of notice, or nothing if it is lifted.      retraction_list: a file's name.
    ranked: "words", or the encoder that an order also rested on. The note is the ranker's
        registered name.
    sign: the login under which this reviewer works, so that the name is remembered.

    offered: why the record was offered, which the stopping test relies on.
    time: in ISO 8601, with the offset of the reviewer's time zone.
    key: tells a repeated request, or an entry that was merged before, from a new one.
    position: the row's number, once it is stored.
    """

    reviewer: str
    action: str
    record: int | None = None
    value: str = ""
    reason: str = ""
    note: str = ""
    offered: str = ""
    time: str = field(default_factory=_local_time)
    key: str = field(default_factory=new_key)
    position: int = 0

    @property
    def origin(self) -> str:
        """Its key where it was made. A merge that is undone and repeated adds to that."""
        return self.key.partition("+")[0]


class Store(Database):
    """A project's database."""

    def __init__(self, path: Path | None, *, create: bool = True) -> None:
        super().__init__(path, FORMAT, create=create)

    def next_id(self, table: str) -> int:
        """Return the id that a table's next row will get."""
        used = self.rows("SELECT seq FROM sqlite_sequence WHERE name = ?", table)
        return used[0][0] + 1 if used else 1

    def append(self, *entries: Entry) -> None:
        """Add rows to the log."""
        rows = ([getattr(entry, name) for name in Entry.__slots__[:-1]] for entry in entries)
        self.many("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def entries_after(self, position: int) -> list[Entry]:
        """Return the log's rows after a position."""
        columns = ", ".join(Entry.__slots__[:-1])
        rows = self.rows(f"SELECT {columns}, id FROM log WHERE id > ? ORDER BY id", position)
        return [Entry(*row) for row in rows]

    def kept_entries(self) -> list[Entry]:
        """Return the log without the merges that were undone, and all that they brought."""
        entries, void = self.entries_after(0), set[int]()
        merges: dict[str, list[int]] = {}
        last = [-1]
        for entry in entries:
            if entry.action == "merge":
                first = json.loads(entry.note)["after"] + 1
                last = merges[entry.key] = list(range(first, entry.position + 1))
            elif entry.action in ("stop", "reopen") and entry.position == last[-1] + 1:
                last.append(entry.position)
            elif entry.action == "undo_merge":
                void.update(merges[entry.value])
        return [entry for entry in entries if entry.position not in void]

    def standing_entries(self) -> list[Entry]:
        """Return those entries without the judgements of pairs that were undone, too."""
        entries = self.kept_entries()
        undone = {entry.value for entry in entries if entry.action == "undo_pair"}
        return [entry for entry in entries if not undone or entry.origin not in undone]

    def has_key(self, key: str | None) -> bool:
        """Whether the log has a row with this key."""
        return bool(key and self.rows("SELECT 1 FROM log WHERE key = ?", key))
