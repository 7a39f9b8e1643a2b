"""Collecting a table's columns from records that each have their own fields."""

from collections.abc import Collection, Mapping
from typing import Any

from spacy_pu.io.spreadsheets import Cell
from spacy_pu.io.tables import column_key
from spacy_pu.records.values import as_text

MAX_SPARSE_COLUMNS = 500
OVERFLOW_COLUMN = "other_fields"


class TableColumns:
    """The names met so far. Those with a key among `unified` share a column, however spelt.

    Records that all have different fields would make a table of quadratic size. So once it has
    `MAX_SPARSE_COLUMNS` more columns than a record fills, new fields go in one column, as JSON.
    """

    def __init__(self, unified: Collection[str] = ()) -> None:
        self._names: dict[str, None] = {}
        self._spellings = dict.fromkeys(unified, "")

    @property
    def names(self) -> list[str]:
        """The columns, in the order in which they were met."""
        return list(self._names)

    def add(self, fields: Mapping[str, Any]) -> dict[str, Cell]:
        """Note a record's names, and return its cells by column."""
        cells: dict[str, Cell] = {}
        overflow = {}
        for name, value in fields.items():
            if (key := column_key(name)) in self._spellings:
                first = self._spellings[key] = self._spellings[key] or name
                name = name if first in fields or first in cells else first
            elif name not in self._names and len(self._names) > MAX_SPARSE_COLUMNS + len(fields):
                overflow[name] = value
                continue
            self._names[name] = None
            cells[name] = as_text(value) if isinstance(value, list | dict) else value
        if overflow:
            self._names[OVERFLOW_COLUMN] = None
            own = {OVERFLOW_COLUMN: fields[OVERFLOW_COLUMN]} if OVERFLOW_COLUMN in fields else {}
            cells[OVERFLOW_COLUMN] = as_text(overflow | own)
        return cells
