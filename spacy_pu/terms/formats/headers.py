"""Opening a term table: under its header, or by column numbers where it has none."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of
from spacy_pu.io.tables import (
    IsHeader,
    Table,
    column_key,
    read_delimited,
    read_headerless,
    read_workbook,
)
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.columns import (
    TermColumns,
    has_term_and_label_columns,
    is_code_list,
    known_columns,
    names_terms,
)
from spacy_pu.terms.formats.lists import separator_of
from spacy_pu.terms.formats.mesh import is_mesh_id

Source = TextFile | Path  # a path is a workbook's

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def table_with_known_header(source: Source) -> Table | None:
    """Return the table under a header with a usual name for its terms, if there is one."""
    # In a plain list, a line `name` or `pattern` is a term and not a header.
    is_table = isinstance(source, Path) or suffix_of(source.path) in _TABLE_SUFFIXES
    has_terms = names_terms if is_table else is_sure_header
    table = _read(source, has_term_and_label_columns, has_terms, is_code_list)
    if table is None:
        return None
    keys, above = set(map(column_key, table.header)) - {""}, table.above
    # One usual word, straight below a row as wide as its own, is an entry in a list.
    is_entry = above and sum(bool(cell.strip()) for cell in above[-1]) >= len(keys)
    has_title = len(above) == 1 and keys <= {"term", "terms"}
    return None if is_entry and not has_title and not is_sure_header(keys) else table


def table_with_named_columns(source: Source, columns: TermColumns) -> Table | None:
    return _read(source, columns.names.issubset) if columns.names else None


def table_of_descriptors(file: TextFile) -> Table | None:
    """Return a table with no header whose lines are a MeSH id, a name and its synonyms."""
    first = re.match(r'[\s"]*([\w:]+)[ "]*([\t,;])', file.head)
    if not (first and is_mesh_id(first[1])):
        return None
    table = read_headerless(file, first[2])
    rows = list(table.rows)
    if not all(is_mesh_id(cells[0].strip()) and not any(cells[3:]) for _, cells in rows):
        return None
    # A third column of labels or tree numbers repeats itself, or has no lowercase letters.
    third = [cell for _, cells in rows for cell in cells[2:3] if cell]
    if third and (2 * len(set(third)) <= len(third) or all(map(str.isupper, third))):
        return None
    header = ["id", "preferred name", "synonyms by bars", *table.header[3:]]
    return Table(header[: len(table.header)], iter(rows))


def table_of_objects(objects: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    """Return JSON objects, such as a scispaCy knowledge base's, as a table with their keys."""
    columns: dict[str, int] = {}
    rows = []
    for line, value in objects:
        cells = {columns.setdefault(key, len(columns)): cell for key, cell in value.items()}
        rows.append((line, [_cell_text(cells.get(at)) for at in range(len(columns))]))
    width = len(columns)
    return Table(list(columns), ((line, [*row, *[""] * (width - len(row))]) for line, row in rows))


def _cell_text(value: object) -> str:
    if isinstance(value, list):
        return json.dumps([str(one) for one in value if isinstance(one, str | int)])
    return "" if value is None or isinstance(value, dict) else str(value)


def table_for_columns(source: Source, columns: TermColumns) -> Table:
    """Return the table in which the given columns are to be found."""
    if table := table_with_named_columns(source, columns) or table_with_known_header(source):
        return table
    path = source if isinstance(source, Path) else source.path
    separator = None if isinstance(source, Path) else separator_of(source)
    table = read_headerless(source, separator)
    top = list(islice(table.rows, 20))
    if not top:
        raise InputError("There are no terms here.", "Check that this is the right file.", path)
    if not columns.names:
        if not _is_header([cells for _, cells in top]):
            return Table(table.header, chain(top, table.rows))
        warn("Took this row for a header. If it is a term, add a header above it.", path, top[0][0])
    return Table([cell.strip() for cell in top[0][1]], chain(top[1:], table.rows))


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the first row is a header: it says `id`, or has no digits where all others do."""
    first, *others = rows
    if "id" in map(column_key, first):
        return True
    has_digits = [[any(map(str.isdigit, cell)) for cell in row] for row in rows]
    is_unlike = any(all(column[1:]) for column in zip(*has_digits, strict=True))
    return len(others) > 1 and is_unlike and not any(has_digits[0])


def is_sure_header(keys: set[str]) -> bool:
    """Whether a header has a column of terms, and another usual one."""
    return (names_terms(keys) and known_columns(keys) > 1) or is_code_list(keys)


def _read(source: Source, *tests: IsHeader) -> Table | None:
    if isinstance(source, Path):
        return read_workbook(source, *tests)
    return read_delimited(source, *tests)
