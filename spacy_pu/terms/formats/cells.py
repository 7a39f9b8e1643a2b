"""Splitting the cells of a term table that hold several names or ids."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spacy_pu.errors import warn
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import Row
from spacy_pu.terms.formats.lists import unquoted

# How R, pandas, databases and people write an empty cell. `Na` is sodium.
EMPTY = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "none", "\\N"}
EMPTY |= {"", "-", "--", "\u2013", "\u2014", ".", "character(0)", "set()"}

# Each choice opens with a character, not a lookbehind, so that the search can skip ahead.
_BETWEEN = re.compile(r'[|\r\n]|;(?![^()]*\))|,(?<=",) (?=")')
_ONE_ID = re.compile(r"\w[\w:./#-]*")
_COMMA = re.compile(r",\s|(?<=[^\W\d_]{3}),")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# A list as Python, NumPy, JSON or R prints it.
_LIST = re.compile(rf"(?:[\[({{]|c\()\s*+(?:(?:{_STRING.pattern})[,\s]*+)*+[\])}}]")
_BRACKETED = re.compile(r"\[.*\]|\{.*\}")
_BRACKETED_ITEM = re.compile(r'"(?:[^"]|"")*+"|(?:[^,|;]|(?<=\d),(?=\d))++')


def split_cell(cell: str, between: re.Pattern[str] = _BETWEEN) -> list[str]:
    """The values of a cell: a printed list, or else values with a separator between them."""
    if (cell := cell.strip()) in EMPTY:
        return []
    if _LIST.fullmatch(cell):
        return [_string_value(string) for string in _STRING.findall(cell)]
    return list(map(unquoted, between.split(cell)))


def split_ids(cell: str) -> list[str]:
    """The values of a cell of ids or of parents. An id has no comma, but a name may."""
    if _ONE_ID.fullmatch(cell):
        return [] if cell in EMPTY else [cell]
    values = split_cell(without_formula_guard(cell))
    if len(values) == 1 and re.fullmatch(r"\[[\d., ]*\]", values[0]):
        values = values[0][1:-1].split(",")
    return [value.strip() for value in values if value.strip() not in EMPTY]


def joined_ids(values: list[str]) -> str:
    """Write values so that `split_ids` reads them back."""
    cell = "|".join(values)
    return cell if split_ids(cell) == values else json.dumps(values, ensure_ascii=False)


def synonym_splitter(
    key: str, rows: list[Row], column: int, path: Path, *, is_only: bool
) -> Callable[[str], list[str]]:
    """Choose what separates a column's synonyms. A comma may be part of a name, so it is last."""
    if key.endswith("by bars"):
        return lambda cell: cell.split("|")
    filled = ((line, cell) for line, cells in rows if (cell := cells[column].strip()) not in EMPTY)
    plain = [(line, cell) for line, cell in filled if not _LIST.fullmatch(cell)]
    if plain and all(_BRACKETED.fullmatch(cell) for _, cell in plain):
        return _split_bracketed
    between = _BETWEEN
    if any(_BETWEEN.search(cell) for _, cell in plain):
        pass
    elif key.endswith("symbols"):
        between = re.compile(",")
    # Among several columns, one with a name like `synonym 2` holds one name a cell.
    elif is_only or key in ("synonyms", "aliases"):
        for line, cell in plain:
            if _COMMA.search(cell):
                remedy = "If the commas belong to the names, end one cell with a |."
                warn(f"Took commas to separate synonyms, as in {cell[:60]!r}. {remedy}", path, line)
                between = _COMMA
                break
    return lambda cell: split_cell(cell, between)


def _split_bracketed(cell: str) -> list[str]:
    """Split a list with no quotation marks, as Spark and PostgreSQL print them."""
    if (cell := cell.strip()) in EMPTY or _LIST.fullmatch(cell):
        return split_cell(cell)
    return list(map(unquoted, _BRACKETED_ITEM.findall(cell[1:-1])))


def _string_value(string: str) -> str:
    with suppress(ValueError):
        return json.loads(string).encode(errors="replace").decode()
    text = re.sub(r"\\x([0-9a-f]{2})", lambda match: chr(int(match[1], 16)), string[1:-1])
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "nt" else match[1], text)
