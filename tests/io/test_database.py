"""A file of decisions survives kills, copies and backups, or says that it did not."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from spacy_pu import InputError, InputWarning, Review
from spacy_pu.io.database import Database, Format

NOTES = Format("notebook", "", 7, 1, ["CREATE TABLE log (id INTEGER PRIMARY KEY, key TEXT)"])
# With a small cache, pages reach the file before the commit, as they do during it.
KILLED_WRITE = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("PRAGMA cache_size = 5")
database.execute("BEGIN")
database.executemany("INSERT INTO log (key) VALUES (?)", [["lost" * 200]] * 2000)
os._exit(9)
"""


def add(database, keys):
    database.many("INSERT INTO log (key) VALUES (?)", ([key] for key in keys))


def keys_in(path, format=NOTES):
    with closing(Database(path, format)) as database:
        return [key for (key,) in database.rows("SELECT key FROM log ORDER BY id")]


def numbered(prefix, count):
    return [f"{prefix} {number} {'x' * 200}" for number in range(count)]


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "notes", NOTES)) as database:
        add(database, numbered("early", 100))
        database.backup(tmp_path / "backup.db")
        add(database, numbered("late", 900))
        yield database


def kill_a_write(database):
    database.close()
    assert subprocess.run([sys.executable, "-c", KILLED_WRITE, database.path]).returncode == 9
    assert database.path.with_name("notes-journal").exists()


def test_a_killed_write_is_rolled_back(database):
    kill_a_write(database)
    assert keys_in(database.path) == numbered("early", 100) + numbered("late", 900)


def test_a_backup_put_back_after_a_killed_write_opens_whole(database, tmp_path):
    kill_a_write(database)
    shutil.copy(tmp_path / "backup.db", database.path)
    with pytest.warns(InputWarning, match="interrupted write"):
        assert keys_in(database.path) == numbered("early", 100)


def test_a_copy_made_during_a_long_write_has_what_was_there_before(database, tmp_path):
    with database.transaction():
        add(database, numbered("imported", 30_000))
        shutil.copy(database.path, tmp_path / "copy")
    assert keys_in(tmp_path / "copy") == numbered("early", 100) + numbered("late", 900)


@pytest.mark.parametrize("kept_share", [0.3, 0.9])
def test_an_incomplete_copy_is_refused(database, tmp_path, kept_share):
    content = database.path.read_bytes()
    (tmp_path / "copy").write_bytes(content[: int(kept_share * len(content))])
    with pytest.raises(InputError, match="copy: .*(incomplete|cut off)"):
        keys_in(tmp_path / "copy")


@pytest.mark.parametrize("put_back", [shutil.copy, shutil.move])
def test_nothing_is_written_to_a_file_that_was_replaced_while_open(database, tmp_path, put_back):
    put_back(tmp_path / "backup.db", database.path)
    with pytest.raises(InputError, match="replaced, moved or deleted while it was open"):
        add(database, ["astray"])
    assert keys_in(database.path) == numbered("early", 100)


def test_another_programs_write_is_no_replacement(database):
    with closing(Database(database.path, NOTES)) as other:
        add(other, ["theirs"])
    add(database, ["ours"])
    assert keys_in(database.path)[-2:] == ["theirs", "ours"]


def test_a_backup_replaces_nothing_unasked(database, tmp_path):
    with pytest.raises(InputError, match="exists"):
        database.backup(tmp_path / "backup.db")
    assert keys_in(tmp_path / "backup.db") == numbered("early", 100)


def test_a_migration_runs_once_and_whole_or_not_at_all(database):
    def failing(database):
        add(database, ["half"])
        raise KeyboardInterrupt

    database.close()
    with pytest.raises(KeyboardInterrupt):
        keys_in(database.path, NOTES._replace(version=2, migrations={1: failing}))
    assert len(keys_in(database.path)) == 1000
    later = NOTES._replace(version=2, migrations={1: lambda database: add(database, ["migrated"])})
    for _ in range(2):
        assert keys_in(database.path, later)[1000:] == ["migrated"]


@pytest.mark.parametrize("is_read_only", [True, False], ids=["read-only", "a colleague's"])
def test_a_file_that_is_only_read_is_migrated_in_a_copy(database, monkeypatch, is_read_only):
    database.close()
    before = database.path.read_bytes()
    monkeypatch.setattr("os.access", lambda *_: not is_read_only)  # the root user may write all
    later = NOTES._replace(version=2, migrations={1: lambda database: add(database, ["migrated"])})
    with closing(Database(database.path, later, create=is_read_only)) as opened:
        assert opened.rows("SELECT key FROM log WHERE id > 1000") == [("migrated",)]
        with pytest.raises(InputError, match="cannot be read or written"):
            add(opened, ["astray"])
    assert database.path.read_bytes() == before


def test_an_open_review_notices_a_backup_copied_over_it(write, tmp_path):
    path = tmp_path / "birds.review"
    with Review(path, encoder=None) as review:
        review.add(write("search.csv", "title\nHerons in reeds\nVoles in meadows\nOwls in barns"))
        shutil.copy(path, tmp_path / "backup")
        review.decide(1, "include")
        shutil.copy(tmp_path / "backup", path)
        with pytest.raises(InputError, match="replaced"):
            review.decide(2, "exclude")
    assert path.read_bytes() == (tmp_path / "backup").read_bytes()
