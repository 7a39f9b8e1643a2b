"""Delimited text and workbooks, read as rows of strings under a header."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.formats.text import read_bytes, read_text

Row = tuple[int, list[str]]  # the line that the row starts on, and its cells
IsHeader = Callable[[set[str]], bool]

_SEPARATORS = ",\t;|"
_TITLE_ROWS = 30  # how far down a header is looked for
_MAX_CELL_CHARACTERS = 100_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    header: list[str]
    rows: list[Row]

    def column(self, names: Iterable[str]) -> int | None:
        """The position of the first of `names` that the header has."""
        keys = [column_key(name) for name in self.header]
        return next((keys.index(name) for name in names if name in keys), None)

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Rows by column name. Repeated and nameless columns are numbered, so no cell is lost."""
        names: dict[str, int] = {}
        for position, name in enumerate(self.header):
            if name and name not in names:
                names[name] = position
            elif any(cells[position] for _, cells in self.rows):
                names[f"{name} (column {position + 1})".lstrip()] = position
        for line, cells in self.rows:
            yield line, {name: cells[position] for name, position in names.items()}


def column_key(name: str) -> str:
    """A header as it is compared: in lower case, with one space between words."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def is_workbook(path: Path) -> bool:
    return read_bytes(path, 4) in _WORKBOOK_SIGNATURES


def read_table(path: Path, is_header: IsHeader) -> Table | None:
    """The table under the first row whose column keys `is_header` accepts, if there is one."""
    if is_workbook(path):
        return _read_workbook(path, is_header)
    return parse_delimited(read_text(path), path, is_header)


def parse_delimited(text: str, path: Path, is_header: IsHeader) -> Table | None:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    headers = []
    for separator in _SEPARATORS:
        if header := _find_header(_split(text, separator, path, strict=False), is_header):
            headers.append((-header[0], len(header[1]), separator == ",", separator, header))
    if not headers:
        return None
    # A title row can look like a one-column header under the wrong separator.
    *_, separator, header = max(headers, key=lambda found: (found[1] > 1, found))
    # Tab-separated exports often leave their quotation marks unescaped.
    try:
        rows = list(_split(text, separator, path, strict=True))
    except InputError:
        if separator != "\t":
            raise
        rows = list(_split(text, separator, path, strict=True, quoted=False))
    return _table(header, rows, path)


def _split(
    text: str, separator: str, path: Path, *, strict: bool, quoted: bool = True
) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        strict=strict,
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
        raise InputError(cause, remedy, path, line) from None


def _read_workbook(path: Path, is_header: IsHeader) -> Table | None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        cause = f"This is not a workbook that can be opened ({first_line(error)})."
        raise InputError(cause, "Save it again as .xlsx or CSV.", path) from None
    tables = {}
    for name, values in sheets.items():
        rows = [(line, list(map(_cell_text, row))) for line, row in enumerate(values, start=1)]
        if header := _find_header(rows, is_header):
            tables[name] = _table(header, rows, path)
    if len(tables) > 1:
        first, *others = tables
        warn(f"Read the sheet {first!r} only. Save {others} as files of their own.", path)
    return next(iter(tables.values()), None)


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _find_header(rows: Iterable[Row], is_header: IsHeader) -> Row | None:
    headers = (
        row for row in islice(rows, _TITLE_ROWS) if is_header({column_key(c) for c in row[1]})
    )
    return next(headers, None)


def _table(header: Row, rows: list[Row], path: Path) -> Table:
    header_line, names = header[0], [name.strip() for name in header[1]]
    body = []
    for line, cells in rows:
        stripped = [cell.strip() for cell in cells]
        if line <= header_line or not any(stripped) or stripped == names:
            continue
        if any(stripped[len(names) :]):
            cause = f"This row has {len(cells)} cells, but the header has {len(names)}."
            remedy = "Put quotation marks around cells that contain the separator."
            raise InputError(cause, remedy, path, line)
        body.append((line, (cells + [""] * len(names))[: len(names)]))
    return Table(names, body)
