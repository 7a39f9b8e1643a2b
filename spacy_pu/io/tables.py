"""Reading delimited text and workbooks as rows of strings under a header.

The separator is not guessed: it is the one that reveals a known header. A sniffer would split a
one-column list at its commas, and be misled by a title above the header.
"""

import csv
import io
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from spacy_pu.errors import InputError, first_line
from spacy_pu.io.files import read_bytes, suffix_of
from spacy_pu.io.limits import MAX_LINE_CHARACTERS, over_limit
from spacy_pu.io.set_aside import reject
from spacy_pu.io.spreadsheets import join_run_on_columns
from spacy_pu.io.text import TextFile

Row = tuple[int, list[str]]  # the line that the row starts on, and its cells
IsHeader = Callable[[set[str]], bool]

_SEPARATORS = ",\t;|"
_MAX_TITLE_ROWS = 30  # how far down a header is looked for
_MAX_EMPTY_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]{0,60}?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    """A header and the rows below it, which can be read once. `above` are the rows over it."""

    header: list[str]
    rows: Iterator[Row]
    above: list[list[str]] = field(default_factory=list)

    def column(self, names: Iterable[str]) -> int | None:
        """Return the position of the first of `names` that the header has."""
        keys = [column_key(name) for name in self.header]
        return next((keys.index(name) for name in names if name in keys), None)

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield rows by column name. Repeated and nameless columns are numbered."""
        named = {name: self.header.index(name) for name in self.header if name}
        others = {
            f"{name} (column {position + 1})".lstrip(): position
            for position, name in enumerate(self.header)
            if named.get(name) != position
        }
        for line, cells in self.rows:
            fields = {name: cells[position] for name, position in named.items()}
            yield line, fields | {name: cells[at] for name, at in others.items() if cells[at]}


@dataclass(frozen=True, eq=False)
class _Sheet:
    name: str
    is_visible: bool
    values: list[list]


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalise a column name: lower case, with one space between words."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def is_workbook(path: Path) -> bool:
    return read_bytes(path, 4) in _WORKBOOK_SIGNATURES


def read_delimited(file: TextFile, *header_tests: IsHeader) -> Table | None:
    """Read the table under the first row whose column keys pass a test. Earlier tests win."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    tops = {s: list(islice(_split(file, s, head=True), _MAX_TITLE_ROWS)) for s in _SEPARATORS}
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
    elif header[0] > 1 and suffix_of(file.path) == ".txt":
        below = [len(cells) > 1 for line, cells in tops[separator] if line > header[0] and cells]
        if 2 * sum(below) <= len(below):
            return None  # a line like `name, type` in a plain list
    return _table(header, _rows(file, separator, len(header[1])), file.path)


def read_headerless(source: TextFile | Path, separator: str | None = None) -> Table:
    """Read all rows of a text file, or of a workbook's filled sheet, under empty names."""
    if isinstance(source, Path):
        filled = {s: _unnamed(_cells(s.values), source) for s in _sheets(source) if s.values}
        return _only_table(filled, source) if filled else _unnamed([], source)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    return _unnamed(_rows(source, separator or "\x1f"), source.path)


def _unnamed(rows: Iterable[Row], path: Path) -> Table:
    rows = list(rows)
    return _table((0, [""] * max((len(cells) for _, cells in rows), default=0)), rows, path)


def _rows(file: TextFile, separator: str, width: int = 0) -> Iterator[Row]:
    quoting = csv.QUOTE_MINIMAL
    # Such exports often leave their quotation marks unescaped.
    is_in_doubt = separator in "\t\x1f" and any('"' in line for _, line in file.raw_lines())
    if is_in_doubt and separator == "\t" and width > 1 and _leaves_quotes_open(file, width):
        quoting = csv.QUOTE_NONE
    elif is_in_doubt:
        try:
            deque(_split(file, separator, strict=True), maxlen=0)
        except InputError:
            quoting = csv.QUOTE_NONE
    return _split(file, separator, strict=True, quoting=quoting)


def _leaves_quotes_open(file: TextFile, width: int) -> bool:
    """Whether a cell leaves a quotation mark open, though each line is a whole tabbed row."""
    found = False
    for _, line in file.lines():
        tabs = line.count("\t")
        if line.strip() and tabs not in (width - 1, width):
            return False
        # One tab too many ends the line, as in Web of Science, or else is inside a quoted cell.
        if tabs == width and '"' in line and len(next(csv.reader([line], "excel-tab"))) == width:
            return False
        found = found or any(c[:1] == '"' and c.count('"') % 2 for c in line.split("\t"))
    return found


def _split(file: TextFile, separator: str, head: bool = False, **options: Any) -> Iterator[Row]:
    lines = io.StringIO(file.head, newline="") if head else (text for _, text in file.raw_lines())
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **options)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise over_limit("cell", MAX_LINE_CHARACTERS, file.path, line) from None
        cause = "A quoted cell does not end where it should."
        remedy = 'Close the quotation mark, and write "" for one inside a cell.'
        raise InputError(cause, remedy, file.path, line) from None


def read_workbook(path: Path, *header_tests: IsHeader) -> Table | None:
    """Read the sheet that has a header which passes a test. Earlier tests win."""
    sheets = _sheets(path)
    for is_header in header_tests:
        headers = {sheet: _find_header(_cells(sheet.values), is_header) for sheet in sheets}
        if found := {s: _sheet_table(s, row, path) for s, row in headers.items() if row}:
            return _only_table(found, path)
    return None


def read_sheet(path: Path, name: str) -> Table | None:
    """Read the sheet of this name under its first row, if there is one."""
    for sheet in _sheets(path, name):
        if header := next(_cells(sheet.values), None):
            return _sheet_table(sheet, header, path)
    return None


def _sheet_table(sheet: _Sheet, header: Row, path: Path) -> Table:
    table = _table(header, _cells(sheet.values), path)
    if any(" (part " in name for name in table.header):
        rows = list(table.rows)
        kept = join_run_on_columns(table.header, [cells for _, cells in rows])
        table.header = [table.header[at] for at in kept]
        table.rows = ((line, [cells[at] for at in kept]) for line, cells in rows)
    return table


def _only_table(tables: dict[_Sheet, Table], path: Path) -> Table:
    """Return the first visible sheet's table. Reading it fails if another has further rows.

    Those may be more of the same, or an old version, or what was left out on purpose.
    """
    first, *others = [sheet for sheet in tables if sheet.is_visible] or [next(iter(tables))]
    table = tables[first]
    others = [sheet for sheet in others if not _is_notes(tables[sheet], table)]

    def rows() -> Iterator[Row]:
        own = list(table.rows)
        if more := [sheet.name for sheet in others if _adds_rows(tables[sheet], table, own)]:
            cause = f"The sheet {more[0]!r} has rows that the sheet {first.name!r} lacks."
            remedy = "Save each sheet as a file of its own, or hide those that are not to be read."
            raise InputError(cause, remedy, path)
        yield from own

    return replace(table, rows=rows()) if others else table


def _is_notes(other: Table, table: Table) -> bool:
    """Whether what passed for another sheet's header is a row of a legend, or a lone heading."""
    keys = set(map(column_key, other.header)) - {""}
    is_entry = other.above and _filled((0, other.above[-1])) >= len(keys) > 1
    return bool(is_entry) or (len(keys) == 1 and table.column(keys) is None)


def _adds_rows(other: Table, table: Table, rows: list[Row]) -> bool:
    """Whether `other` is more than a selection of a table's rows, by the columns of both."""
    keys, other_keys = (list(map(column_key, one.header)) for one in (table, other))
    pairs = [(keys.index(key), other_keys.index(key)) for key in {*keys} & {*other_keys} - {""}]
    if not any(keys):
        pairs = [(at, at) for at in range(min(len(keys), len(other_keys)))]
    known = {tuple(cells[at] for at, _ in pairs) for _, cells in rows if pairs}
    return any(tuple(cells[at] for _, at in pairs) not in known for _, cells in other.rows)


def _sheets(path: Path, name: str | None = None) -> list[_Sheet]:
    """Read all sheets, or only the one of this name."""
    data = read_bytes(path)
    try:
        if data.startswith(b"PK"):
            _check_not_sparse(data, path)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            _Sheet(
                one.name,
                one.visible == SheetVisibleEnum.Visible,
                workbook.get_sheet_by_name(one.name).to_python(skip_empty_area=False),
            )
            for one in workbook.sheets_metadata
            if name in (None, one.name)
        ]
    except InputError:
        raise
    except Exception as error:  # zipfile and calamine have a dozen errors for a damaged file
        cause = f"This is not a workbook that can be opened ({first_line(error)})."
        raise InputError(cause, "Save it again as .xlsx or CSV.", path) from None


def _check_not_sparse(data: bytes, path: Path) -> None:
    """Refuse a sheet with a far-off cell, since calamine allocates every cell up to it."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        last_row, last_column, filled, rest = 0, b"A", 0, b""
        with archive.open(name) as sheet:
            while block := sheet.read(1 << 20):
                cells, rest = _FILLED_CELL.findall(rest + block), block[-200:]
                last_row = max([last_row, *(int(row) for _, row in cells)])
                last_column = max([last_column.rjust(3), *{c.rjust(3) for c, _ in cells}])
                filled += len(cells)
        column = last_column.strip().decode()
        if last_row * (xl_cell_to_rowcol(f"{column}1")[1] + 1) > _MAX_EMPTY_CELLS + 20 * filled:
            cause = f"A sheet reaches to {column}{last_row}, but is nearly empty."
            raise InputError(cause, "Delete the stray cells, or save the table as CSV.", path)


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
    """Return the header row. A lone cell, such as a title `Terms`, gives way to a wider row."""
    found = [
        row for row in islice(rows, _MAX_TITLE_ROWS) if is_header(set(map(column_key, row[1])))
    ]
    return next((row for row in found if _filled(row) > 1), found[0] if found else None)


def _table(header: Row, rows: Iterable[Row], path: Path) -> Table:
    header_line, names = header[0], [name.strip() for name in header[1]]
    rows = iter(rows)
    top = list(islice(rows, max(header_line - 1, 0)))

    def body() -> Iterator[Row]:
        for line, cells in chain(top, rows):
            stripped = list(map(str.strip, cells))
            if line <= header_line or not any(stripped) or stripped == names:
                continue
            if len(cells) == len(names):
                yield line, cells
            elif any(stripped[len(names) :]):
                cause = f"This row has {len(cells)} cells, but the header has {len(names)}."
                remedy = "Put quotation marks around cells that contain the separator."
                reject(InputError(cause, remedy, path, line), cells)
            else:
                yield line, (cells + [""] * len(names))[: len(names)]

    return Table(names, body(), [cells for line, cells in top if line < header_line])
