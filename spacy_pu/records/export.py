"""Writing records with all their fields, one at a time, as RIS, a table or JSONL."""

from collections.abc import Callable, Iterable, Mapping, Sized
from itertools import repeat
from pathlib import Path
from typing import Any

from spacy_pu.io.files import PathLike
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import output_suffix, staged
from spacy_pu.io.spreadsheets import check_row_count, write_table
from spacy_pu.io.tables import column_key
from spacy_pu.records.columns import TableColumns
from spacy_pu.records.earlier import DECISION_KEYS
from spacy_pu.records.fields import FIELD_NAMES
from spacy_pu.records.other_fields import other_fields
from spacy_pu.records.reference import Reference
from spacy_pu.records.ris import as_ris
from spacy_pu.scale.shards import spool

EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ris", ".jsonl")

Entry = tuple[Reference, Mapping[str, Any]]  # a record, and the columns that spacy-pu adds to it


def write_references(
    path: PathLike,
    references: Iterable[Reference],
    extra: Iterable[Mapping[str, Any]] | None = None,
) -> None:
    """Write an export: the shared fields, then `extra` for each record, then its other fields."""
    check_row_count(Path(path), len(references) if isinstance(references, Sized) else 0)
    entries = zip(references, repeat({}) if extra is None else extra, strict=extra is not None)
    write_records(
        Path(path), entries, _as_row, lambda names: list(dict.fromkeys([*FIELD_NAMES, *names]))
    )


def write_records(
    path: Path,
    entries: Iterable[Entry],
    as_row: Callable[[Reference, Mapping[str, Any]], dict[str, Any]],
    ordered: Callable[[list[str]], list[str]],
    *,
    is_ranking: bool = False,
) -> None:
    """Write the format that the suffix names, in bounded memory unless it is a workbook.

    as_row: gives a record's values by name, for JSONL and tables.
    ordered: gives a table's header, from the names in the order in which they were met.
    """
    suffix = output_suffix(path, EXPORT_SUFFIXES)
    rows = (as_row(*entry) for entry in entries)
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
            stored = spool(map(columns.add, rows))  # the header needs the last record's names too
            header = ordered(columns.names)
            choices = {"decision": ["include", "exclude", "maybe"]} if is_ranking else None
            write_table(draft, header, (list(map(row.get, header)) for row in stored), choices)


def shared_fields(reference: Reference) -> dict[str, Any]:
    """Return the fields that every source gives, as values that JSON can hold."""
    values = {name: getattr(reference, name) for name in FIELD_NAMES}
    return values | {"authors": list(reference.authors), "keywords": list(reference.keywords)}


def without_clashes(fields: Mapping[str, Any], reserved: set[str]) -> dict[str, Any]:
    """Put `original_` before each name whose column key is reserved."""
    renamed: dict[str, Any] = {}
    for name, value in fields.items():
        if column_key(name) in reserved:
            name = f"original_{name}"
            while name in fields:
                name = f"original_{name}"
        renamed[name] = value
    return renamed


def _as_row(reference: Reference, added: Mapping[str, Any]) -> dict[str, Any]:
    row = shared_fields(reference) | {"record_type": reference.kind, **added}
    if reference.retracted:
        row["retracted"] = True
    return row | without_clashes(other_fields(reference), {*map(column_key, row), *DECISION_KEYS})
