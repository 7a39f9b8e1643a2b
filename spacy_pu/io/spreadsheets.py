"""Writing CSV, TSV and xlsx so that a spreadsheet never runs a cell as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from spacy_pu.errors import InputError

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
FIRST_SHEET = "Sheet1"

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_MAX_CELL_CHARACTERS = 32_000
_MAX_XLSX_DIGITS = 15  # a longer number would be rounded
_MAX_XLSX_ROWS = 1_048_575
_RUN_ON = re.compile(r"(.+) \(part (\d{1,4})\)")
_WIDE_COLUMNS = ("title", "abstract", "example", "term", "other_candidates")


def write_table(
    path: Path, header: Sequence[str], rows: Rows, choices: Mapping[str, list[str]] | None = None
) -> None:
    """Write the format that the suffix names. In xlsx, `choices` gives columns a drop-down list."""
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, {FIRST_SHEET: (header, rows)}, choices)
        return
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    # Excel takes a file without the byte order mark for a legacy encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([_csv_cell(cell) for cell in row] for row in chain([header], rows))


def fits_in_sheet(count: int) -> bool:
    """Whether a workbook's sheet can hold this many rows."""
    return count <= _MAX_XLSX_ROWS


def check_row_count(path: Path, count: int) -> None:
    """Refuse more rows than a workbook can hold, if `path` names one."""
    if path.suffix.lower() == ".xlsx" and not fits_in_sheet(count):
        cause = f"A workbook holds only {_MAX_XLSX_ROWS:,} rows."
        raise InputError(cause, "Write a .csv.", path.name)


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def without_formula_guard(cell: Any) -> Any:
    """Undo the apostrophe that a CSV file gets before what a spreadsheet would run."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_workbook(
    path: Path,
    sheets: Mapping[str, tuple[Sequence[str], Rows]],
    choices: Mapping[str, list[str]] | None = None,
) -> None:
    """Write a sheet for each name, header and rows."""
    tables = {name: list(islice(rows, _MAX_XLSX_ROWS + 1)) for name, (_, rows) in sheets.items()}
    check_row_count(path, max(map(len, tables.values())))
    data = io.BytesIO()  # on a full disk, xlsxwriter would hide the cause and leave its own files
    with Workbook(data, {"nan_inf_to_errors": True, "in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, (header, _) in sheets.items():
            _write_sheet(workbook.add_worksheet(name), header, tables[name], choices or {}, bold)
    path.write_bytes(data.getbuffer())


def _write_sheet(
    sheet: Any, header: Sequence[str], rows: Rows, choices: Mapping[str, list[str]], bold: Any
) -> None:
    """Text too long for a cell runs on in new columns, which `join_run_on_columns` undoes."""
    names, line = list(header), 0
    for line, row in enumerate(rows, start=1):
        for column, cell in enumerate(row):
            if isinstance(cell, int) and abs(cell) >= 10**_MAX_XLSX_DIGITS:
                cell = str(cell)
            if not isinstance(cell, str):
                sheet.write(line, column, cell)
                continue
            for part, start in enumerate(range(0, len(cell), _MAX_CELL_CHARACTERS), start=1):
                if part > 1:
                    name = f"{header[column]} (part {part})"
                    names += [] if name in names else [name]
                at = column if part == 1 else names.index(name)
                sheet.write_string(line, at, cell[start : start + _MAX_CELL_CHARACTERS])
    for column, name in enumerate(names):
        sheet.write_string(0, column, name, bold)
        is_wide = name == "sentence" or name.lower().startswith(_WIDE_COLUMNS)
        sheet.set_column(column, column, 60 if is_wide else 12)
        if name in choices:
            rule = {"validate": "list", "source": choices[name]}
            sheet.data_validation(1, column, max(line, 1), column, rule)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, line, len(names) - 1)


def join_run_on_columns(header: Sequence[str], rows: Sequence[list[str]]) -> list[int]:
    """Join text that ran on in further columns, in place. Return the other columns' positions.

    A user's own column `Notes (part 2)` stays, since the cells before it are not nearly full.
    """
    parts = sorted(
        (int(match[2]), header.index(match[1]), at)
        for at, match in enumerate(map(_RUN_ON.fullmatch, header))
        if match and match[1] in header
    )
    joined = set()
    for _, first, at in parts:
        if all(len(row[first]) > _MAX_CELL_CHARACTERS // 2 for row in rows if row[at]):
            for row in (row for row in rows if row[at]):
                row[first] += row[at]
                joined.add(at)
    return [at for at in range(len(header)) if at not in joined]
