"""Writing exports and rankings, a record at a time, as RIS, a table or JSONL.

Both keep every field that a record came with. Where duplicates differ in a shared field, an export
has the fullest record's value, and the others under names like `duplicate title`. A tag of PubMed
or Web of Science becomes the RIS tag that means the same, or a name like `WoS TC`.

In a table, a repeated tag's values are joined by `; `, and a retracted record has the column
`retracted`. In RIS it has the line `M3  - Retracted Publication`, a field that has no tag becomes a
note, and line breaks become spaces.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat, starmap
from operator import length_hint
from pathlib import Path
from typing import Any

from spacy_pu.io.files import PathLike
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import output_suffix, staged
from spacy_pu.io.spreadsheets import Cell, check_row_count, write_table
from spacy_pu.io.tables import column_key
from spacy_pu.records.decisions import (
    CHECK_COLUMN,
    DECISION_KEYS,
    LEADING_COLUMNS,
    RANKING_KEYS,
    SIZE_COLUMN,
    TRAILING_COLUMNS,
    decision_word,
)
from spacy_pu.records.fields import FIELD_NAMES
from spacy_pu.records.other_fields import other_fields
from spacy_pu.records.reference import Reference
from spacy_pu.records.ris import as_ris
from spacy_pu.records.values import as_text
from spacy_pu.scale.shards import Spool

EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ris", ".jsonl")
MAX_SPARSE_COLUMNS = 500
OVERFLOW_COLUMN = "other_fields"


@dataclass
class RankedReference:
    """A ranked record. `status` is "known", "duplicate", "title only", "unscored" or empty.

    stop_check: why the check before a stop needs it read, if it does.
    ranking_size: how many records there are to screen, by which deleted rows are noticed.
    """

    reference: Reference
    rank: int
    score: float | None
    selected: bool
    status: str
    duplicate_of: int | None
    stop_check: str = ""
    ranking_size: int = 0

    def own_fields(self) -> dict[str, Any]:
        """Return the columns that the ranking adds to the record."""
        search, value = self.reference.search, decision_word(self.reference)
        reasons = (d.reason for d in self.reference.earlier_decisions if d.value == value)
        reason = ", ".join(filter(None, dict.fromkeys(reasons)))
        return {
            "decision": f"{value}: {reason}" if reason else value,
            "rank": self.rank,
            "score": self.score,
            "selected": self.selected,
            "status": self.status,
            "duplicate_of": self.duplicate_of,
            **({CHECK_COLUMN: self.stop_check} if self.stop_check else {}),
            "screened_order": self.reference.screened_order,
            **({"search_number": search} if search else {}),
            **({SIZE_COLUMN: self.ranking_size} if self.ranking_size else {}),
            "source_file": self.reference.source,
        }


def write_references(
    path: PathLike,
    references: Iterable[Reference],
    extra: Iterable[Mapping[str, Any]] | None = None,
) -> None:
    """Write an export: the shared fields, then `extra` for each record, then its other fields."""
    check_row_count(Path(path), length_hint(references))
    entries = zip(references, repeat({}) if extra is None else extra, strict=extra is not None)
    _write(Path(path), entries, is_ranking=False)


def write_ranking(path: Path, ranking: Iterable[RankedReference]) -> None:
    """Write a ranking: its columns, and each record under its own field names."""
    check_row_count(path, length_hint(ranking))
    _write(path, ((entry.reference, entry.own_fields()) for entry in ranking), is_ranking=True)


def _write(
    path: Path, entries: Iterable[tuple[Reference, Mapping[str, Any]]], *, is_ranking: bool
) -> None:
    """Write each record with the columns added to it, in bounded memory unless to a workbook."""
    suffix = output_suffix(path, EXPORT_SUFFIXES)
    rows = starmap(_ranking_row if is_ranking else _export_row, entries)
    with staged(path) as draft:
        if suffix == ".ris":
            with draft.open("w", encoding="utf-8", newline="\r\n") as file:
                for reference, added in entries:
                    filled = {k: v for k, v in added.items() if is_ranking or v not in ("", None)}
                    file.write(as_ris(reference, filled, keep_tags=is_ranking))
        elif suffix == ".jsonl":
            write_jsonl(draft, rows)
        else:
            columns = TableColumns(FIELD_NAMES)
            stored = Spool(map(columns.add, rows))  # the header needs the last record's names too
            names = list(columns.names)
            header = _ranking_header(names) if is_ranking else names or FIELD_NAMES
            choices = {"decision": ["include", "exclude", "maybe"]} if is_ranking else None
            write_table(draft, header, (list(map(row.get, header)) for row in stored), choices)


def shared_fields(reference: Reference) -> dict[str, Any]:
    """Return the fields that every source gives."""
    return {name: getattr(reference, name) for name in FIELD_NAMES}


def _without_clashes(fields: Mapping[str, Any], reserved: set[str]) -> dict[str, Any]:
    """Put `original_` before each name whose column key is reserved."""
    renamed: dict[str, Any] = {}
    for name, value in fields.items():
        if column_key(name) in reserved:
            name = f"original_{name}"
            while name in fields:
                name = f"original_{name}"
        renamed[name] = value
    return renamed


def _export_row(reference: Reference, added: Mapping[str, Any]) -> dict[str, Any]:
    row = shared_fields(reference) | {"record_type": reference.kind, **added}
    if reference.retracted:
        row["retracted"] = True
    return row | _without_clashes(other_fields(reference), {*map(column_key, row), *DECISION_KEYS})


def _ranking_row(reference: Reference, own: Mapping[str, Any]) -> dict[str, Any]:
    fields = _without_clashes(reference.fields, RANKING_KEYS)
    # Every source gets the same columns to read, whatever it calls them.
    filled = {column_key(name) for name, value in fields.items() if as_text(value)}
    if "text" in filled and not reference.title:
        filled.add("abstract")
    shared = shared_fields(reference) | {"retracted": reference.retracted}
    added = {name: value for name, value in shared.items() if value and name not in filled}
    rest = {name: value for name, value in fields.items() if column_key(name) not in added}
    return {**own, **added, **rest}


def _ranking_header(names: list[str]) -> list[str]:
    spellings = {column_key(name): name for name in reversed(names)}
    shared = (spellings[field] for field in FIELD_NAMES if field in spellings)
    others = (name for name in names if name not in TRAILING_COLUMNS)
    trailing = (name for name in TRAILING_COLUMNS if name in names)
    return list(dict.fromkeys([*LEADING_COLUMNS, *shared, *others, *trailing]))


class TableColumns:
    """The names met so far. Those with a key among `unified` share a column, however spelt.

    Records that all have different fields would make a table of quadratic size. So once it has
    `MAX_SPARSE_COLUMNS` more columns than a record fills, new fields go in one column, as JSON.
    """

    def __init__(self, unified: Collection[str] = ()) -> None:
        self.names: dict[str, None] = {}  # an ordered set
        self._spellings = dict.fromkeys(unified, "")

    def add(self, fields: Mapping[str, Any]) -> dict[str, Cell]:
        """Note a record's names, and return its cells by column."""
        cells: dict[str, Cell] = {}
        overflow = {}
        for name, value in fields.items():
            if (key := column_key(name)) in self._spellings:
                first = self._spellings[key] = self._spellings[key] or name
                name = name if first in fields or first in cells else first
            elif name not in self.names and len(self.names) > MAX_SPARSE_COLUMNS + len(fields):
                overflow[name] = value
                continue
            self.names[name] = None
            cells[name] = as_text(value) if isinstance(value, list | tuple | dict) else value
        if overflow:
            self.names[OVERFLOW_COLUMN] = None
            own = {OVERFLOW_COLUMN: fields[OVERFLOW_COLUMN]} if OVERFLOW_COLUMN in fields else {}
            cells[OVERFLOW_COLUMN] = as_text(overflow | own)
        return cells
