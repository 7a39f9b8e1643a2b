"""The project file: its tables and its log."""

from dataclasses import dataclass, field
from pathlib import Path

from spacy_pu.io.database import Database, Format, new_key, now
from spacy_pu.migrations import migrate_project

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
)
FORMAT = Format(
    noun="project",
    remedy="Name a project, or a new file such as birds.review. Exports are added to a project.",
    application_id=0x73505552,  # "sPUR"
    version=2,
    schema=_SCHEMA,
    migrations={1: migrate_project},
)


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of the log. What `value` holds depends on the action:

    decide, import, resolve: the choice.      undo: the key of the entry that is taken back.
    same, different: the other record's id.   add, remove: the source's name.
    question, recall, confidence, stopping_rule, ranker, full_text: the setting.
    seed, unseed: nothing.
    ranked: "words", or the encoder that an order also rested on. The note is the ranker's
        registered name.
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
        rows = ([getattr(entry, name) for name in Entry.__slots__] for entry in entries)
        self.many("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def entries_after(self, position: int) -> list[tuple[int, Entry]]:
        """Return the log's rows after a position, each with its own."""
        rows = self.rows("SELECT * FROM log WHERE id > ? ORDER BY id", position)
        return [(row[0], Entry(*row[1:])) for row in rows]

    def has_key(self, key: str | None) -> bool:
        """Whether the log has a row with this key."""
        return bool(key and self.rows("SELECT 1 FROM log WHERE key = ?", key))
