"""Reading records from the rows of a table or a workbook."""

import re
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import column_key, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.records.decisions import is_ranking
from spacy_pu.records.fields import Columns, Fields, has_text, known_fields

FORMATS = "RIS, nbib, Web of Science, BibTeX, EndNote or PubMed XML, a table or JSONL"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")

_SEPARATOR = re.compile(r"\t|[,;|](?! )")  # in prose, a space follows these
_MAX_FIRST_ROWS = 30
_NAMES_SHOWN = 12
_MAX_LABEL_CHARACTERS = 100
_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|sum(me)?|count|gesamt)\b[\W\d]*", re.I)


def is_table(file: TextFile, columns: Columns) -> bool:
    """Whether a file that could be prose opens with a table's header."""
    header, *rows = _first_rows(file)
    if not has_text(header, columns):
        return False
    # One known name may be a heading in a table of contents, or the first label of a form.
    return len(known_fields(header, columns)) > 1 or (
        all(name.strip('"')[:1].isalpha() for name in header)
        and all(len(row) >= len(header) > 1 for row in rows[:-1] or rows or [[]])
        and not known_fields((row[0] for row in rows), columns)
    )


def may_be_table(file: TextFile, columns: Columns) -> bool:
    """Whether a file that was given as an export is named as a table, or is shaped like one."""
    first, second, *_ = [*filter(str.strip, file.head.splitlines()), "", ""]
    return (
        suffix_of(file.path) in TABLE_SUFFIXES
        or column_key(first) in ("title", "text", *map(column_key, columns.values()))
        or any(0 < first.count(mark) <= second.count(mark) for mark in "\t,;|")
        or any(len(known_fields(row, columns)) > 1 for row in _first_rows(file))
    )


def _first_rows(file: TextFile) -> list[list[str]]:
    lines = islice(filter(str.strip, file.head.splitlines()), _MAX_FIRST_ROWS)
    return [_SEPARATOR.split(line) for line in list(lines) or [""]]


def read_rows(source: Path | TextFile, named: Columns | None) -> Objects:
    """Yield each row of a workbook or a text file that is a record."""
    if isinstance(source, Path):
        path, read = source, partial(read_workbook, source)
    else:
        path, read = source.path, partial(read_delimited, source)
    columns = named or {}
    given = {column_key(columns[role]) for role in ("title", "abstract") if role in columns}
    if not (table := read(lambda keys: bool(keys & given), lambda keys: has_text(keys, {}))):
        table = read(lambda keys: len(keys - {""}) > 2, lambda keys: len(keys - {""}) > 1, any)
        raise unknown_columns("column", table.header if table else [], named, path, 1)
    if [column_key(name) for name in table.header] == ["summary"] and table.above:
        raise InputError("This is no export, but prose under headings.", f"Give {FORMATS}.", path)
    if named is not None:
        _warn_of_missing_columns(table.header, named, path)
    keys = set(map(column_key, table.header))
    is_guarded = path is not source and (is_ranking(keys) or "record_type" in table.header)
    line, skipped = 0, []
    fields: dict[str, str] = {}
    for line, fields in table.records():
        if is_guarded:
            fields = {without_formula_guard(k): without_formula_guard(v) for k, v in fields.items()}
        if len(keys) > 2 and _is_remark(fields, columns):
            skipped.append(line)
        else:
            yield line, fields
    if skipped:
        warn(f"Skipped {len(skipped)} row(s) with a total or a remark.", path, skipped[0])
    if line and not fields.get(table.header[-1], "filled") and _is_unfinished(source):
        warn("The last row lacks some of its cells, so the file may be cut off.", path, line)


def _warn_of_missing_columns(header: list[str], columns: Columns, path: Path) -> None:
    """Named columns that a table wholly lacks are taken to be meant for another file."""
    keys = set(map(column_key, header)) - {""}
    missing = [name for name in columns.values() if column_key(name) not in keys]
    if 0 < len(missing) < len(columns):
        warn(f"There is no column {missing[0]!r}. Check its spelling.", path)
    if "title" not in known_fields(header, columns) and len(keys) > 1 and "text" not in keys:
        remedy, on_page = "give --column title=NAME.", "name it under “Name the columns”."
        cause = "No column is known to hold titles. If one does,"
        warn(cause, path, remedy=remedy, page_remedy=on_page)


def _is_remark(row: dict[str, str], columns: Columns) -> bool:
    """Whether a row is a spreadsheet's total, or a line of prose in a column of ids."""
    if max(map(len, row.values())) > _MAX_LABEL_CHARACTERS:
        return False
    words = [cell.strip() for cell in row.values() if any(map(str.isalpha, cell))]
    if len(words) != 1:
        return False
    fields = Fields(row, "", columns)
    if _TOTAL.fullmatch(words[0]):
        return not fields.first("abstract")
    is_alone = sum(map(bool, row.values())) == 1 and " " in words[0]
    is_first = next(iter(row.values())).strip() == words[0]
    return is_alone and is_first and not any(map(fields.first, ("title", "abstract", "authors")))


def _is_unfinished(source: Path | TextFile) -> bool:
    """Whether a text file, whose last cell is empty, stops before that cell's separator."""
    last = deque(source.raw_lines() if isinstance(source, TextFile) else (), maxlen=1)
    return any(not re.search(r'(^|[\r\n,;|\t])("")? *\Z', line[-20:]) for _, line in last)


def unknown_columns(
    noun: str, header: Iterable[str], columns: Columns | None, path: Path | str, line: int
) -> InputError:
    """Return the error for a table or a JSON object with no title, abstract or text."""
    names = [name for name in header if name]
    named = [repr(columns[role]) for role in ("title", "abstract") if columns and role in columns]
    shown = ", ".join(repr(name[:40]) for name in islice(names, _NAMES_SHOWN))
    cause = f"No {noun} is called {' or '.join(named) or 'title, abstract or text'}."
    found = f" There are {shown}{', and more' * (len(names) > _NAMES_SHOWN)}." if names else ""
    remedy = f"Name them with --column title=NAME --column abstract=NAME, or give {FORMATS}."
    on_page = "Open “Name the columns”, say which one holds the titles, and try again."
    if columns is None:
        remedy = on_page = 'Rename the one that holds the documents to "text".'
    return InputError(cause + found, remedy, path, line, page_remedy=on_page)
