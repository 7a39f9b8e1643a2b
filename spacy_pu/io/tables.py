"""Delimited text and workbooks, read as rows of strings under a header."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import read_bytes
from spacy_pu.io.limits import LINE_CHARACTERS
from spacy_pu.io.rejects import reject
from spacy_pu.io.text import TextFile

Row = tuple[int, list[str]]  # the line that the row starts on, and its cells
IsHeader = Callable[[set[str]], bool]

_SEPARATORS = ",\t;|"
_TITLE_ROWS = 30  # how far down a header is looked for
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    """The rows can be read once."""

    header: list[str]
    rows: Iterator[Row]

    def column(self, names: Iterable[str]) -> int | None:
        """The position of the first of `names` that the header has."""
        keys = [column_key(name) for name in self.header]
        return next((keys.index(name) for name in names if name in keys), None)

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Rows by column name. Repeated and nameless columns are numbered, so no cell is lost."""
        named = {name: self.header.index(name) for name in self.header if name}
        others = {
            f"{name} (column {position + 1})".lstrip(): position
            for position, name in enumerate(self.header)
            if named.get(name) != position
        }
        for line, cells in self.rows:
            fields = {name: cells[position] for name, position in named.items()}
            yield line, fields | {name: cells[at] for name, at in others.items() if cells[at]}


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A header as it is compared: in lower case, with one space between words."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def is_workbook(path: Path) -> bool:
    return read_bytes(path, 4) in _WORKBOOK_SIGNATURES


def read_delimited(file: TextFile, *header_tests: IsHeader) -> Table | None:
    """The table under the first row whose column keys pass a test; earlier tests come first."""
    csv.field_size_limit(max(csv.field_size_limit(), LINE_CHARACTERS))
    tops = {
        separator: list(islice(csv_rows(file.head, separator), _TITLE_ROWS))
        for separator in _SEPARATORS
    }
    for is_header in header_tests:
        headers = {s: row for s, top in tops.items() if (row := _find_header(top, is_header))}
        if headers:
            break
    else:
        return None
    # A title row can look like a one-column header under the wrong separator.
    separator, header = max(
        headers.items(), key=lambda item: (_filled(item[1]) > 1, -item[1][0], len(item[1][1]))
    )
    if len(header[1]) == 1:
        separator = "\x1f"  # one column has no separator, so its commas are text
    # Tab-separated exports often leave their quotation marks unescaped.
    quoted = separator not in "\t\x1f" or _is_well_quoted(file, separator)
    return _table(header, _split(file, separator, quoted=quoted), file.path)


def csv_rows(text: str, separator: str) -> Iterator[Row]:
    """A lenient reading, for telling what a file is."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _is_well_quoted(file: TextFile, separator: str) -> bool:
    try:
        deque(_split(file, separator, quoted=True), maxlen=0)
    except InputError:
        return False
    return True


def _split(file: TextFile, separator: str, *, quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        (line.removeprefix("\ufeff") for _, line in file.raw_lines()),
        delimiter=separator,
        strict=True,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        cause = "A quoted cell does not end where it should."
        remedy = 'Close the quotation mark, and write "" for one inside a cell.'
        raise InputError(cause, remedy, file.path, line) from None


def read_workbook(path: Path, *header_tests: IsHeader) -> Table | None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        cause = f"This is not a workbook that can be opened ({first_line(error)})."
        raise InputError(cause, "Save it again as .xlsx or CSV.", path) from None
    for is_header in header_tests:
        found = {n: row for n, v in sheets.items() if (row := _find_header(_cells(v), is_header))}
        if found:
            first, *others = found
            if others:
                warn(f"Read the sheet {first!r} only. Save {others} as files of their own.", path)
            return _table(found[first], _cells(sheets[first]), path)
    return None


def _cells(values: list[list]) -> Iterator[Row]:
    return ((line, list(map(_cell_text, row))) for line, row in enumerate(values, start=1))


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _find_header(rows: Iterable[Row], is_header: IsHeader) -> Row | None:
    """A lone cell, such as a title `Terms`, gives way to a wider header below it."""
    found = [row for row in islice(rows, _TITLE_ROWS) if is_header(set(map(column_key, row[1])))]
    return next((row for row in found if _filled(row) > 1), found[0] if found else None)


def _table(header: Row, rows: Iterable[Row], path: Path) -> Table:
    header_line, names = header[0], [name.strip() for name in header[1]]

    def body() -> Iterator[Row]:
        for line, cells in rows:
            stripped = [cell.strip() for cell in cells]
            if line <= header_line or not any(stripped) or stripped == names:
                continue
            if any(stripped[len(names) :]):
                cause = f"This row has {len(cells)} cells, but the header has {len(names)}."
                remedy = "Put quotation marks around cells that contain the separator."
                reject(InputError(cause, remedy, path, line), cells)
            else:
                yield line, (cells + [""] * len(names))[: len(names)]

    return Table(names, body())
