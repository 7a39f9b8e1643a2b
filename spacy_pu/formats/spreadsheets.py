"""Writing tables in which users' text stays text."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

Cell = str | int | float | bool | None

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_XLSX_CELL_CHARACTERS = 32_000


def write_csv(path: Path, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    # Excel takes a file without the byte order mark for a legacy encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([_csv_cell(cell) for cell in row] for row in [header, *rows])


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def without_formula_guard(cell: str) -> str:
    """Undo the apostrophe that `write_csv` puts before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_xlsx(
    path: Path,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    choices: Mapping[str, list[str]],
) -> None:
    """`choices` gives columns a drop-down list. Text too long for a cell runs on in new columns."""
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file) as workbook:
        sheet, names = workbook.add_worksheet(), list(header)
        for line, row in enumerate(rows, start=1):
            for column, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write(line, column, cell)
                    continue
                for part, start in enumerate(range(0, len(cell), _XLSX_CELL_CHARACTERS), start=1):
                    if part > 1:
                        name = f"{header[column]} (part {part})"
                        names += [] if name in names else [name]
                    at = column if part == 1 else names.index(name)
                    sheet.write_string(line, at, cell[start : start + _XLSX_CELL_CHARACTERS])
        bold = workbook.add_format({"bold": True})
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, bold)
            sheet.set_column(column, column, 60 if name.lower() in ("title", "abstract") else 12)
            if name in choices:
                rule = {"validate": "list", "source": choices[name]}
                sheet.data_validation(1, column, len(rows), column, rule)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(names) - 1)
