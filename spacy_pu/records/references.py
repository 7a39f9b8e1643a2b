"""Reading bibliographic records from files, folders and memory."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, files_with_suffixes, suffix_of
from spacy_pu.io.set_aside import reject
from spacy_pu.io.text import TextFile
from spacy_pu.records.decisions import DECISION_ROLES, DecisionReader, split_ranking_columns
from spacy_pu.records.fields import FIELD_NAMES, Columns, Fields, has_text, shared_values
from spacy_pu.records.files import READ_SUFFIXES, TEXT_SUFFIXES, is_export, read_fields
from spacy_pu.records.reference import Reference
from spacy_pu.records.tables import FORMATS, unknown_columns

Records = PathLike | Iterable[PathLike | Mapping[str, Any] | Reference]

COLUMN_ROLES = FIELD_NAMES + DECISION_ROLES
_SUFFIXES = TEXT_SUFFIXES + READ_SUFFIXES
_MAX_NAME_WORDS = 3  # a longer string that names no file is a text
_EXPONENT = re.compile(r"\d([.,]\d+)?E\+?\d+", re.I)


def read_references(
    items: Records,
    columns: Columns | None = None,
    *,
    source: str = "memory",
    decisions: bool = True,
    encoding: str | None = None,
) -> Iterator[Reference]:
    """Read records from a file, a folder, a data frame, or paths, dicts, texts and `Reference`s.

    columns: the column for any of `COLUMN_ROLES`, where a table has an unusual name for it.
    decisions: whether to read the screening decisions that come with the records.
    """
    columns = {role.strip().lower(): name for role, name in (columns or {}).items() if name}
    if unknown := [role for role in columns if role not in COLUMN_ROLES]:
        raise InputError(f"There is no field {unknown[0]!r}.", f"Use {', '.join(COLUMN_ROLES)}.")
    for path, records in split_inputs(items):
        if path is not None:
            yield from _read_path(path, columns, decisions, encoding)
        for is_built, run in groupby(enumerate(records, 1), lambda r: isinstance(r[1], Reference)):
            if is_built:
                yield from (replace(one, source=one.source or source) for _, one in run)
            else:
                rows = ((at, _as_fields(record, source, at)) for at, record in run)
                yield from _build("", rows, source, columns, decisions)


def _read_path(
    path: Path, columns: Columns, decisions: bool, encoding: str | None
) -> Iterator[Reference]:
    is_folder = path.is_dir()
    for file in files_with_suffixes(path, _SUFFIXES, f"Give {FORMATS}.") if is_folder else [path]:
        text = TextFile(file, encoding) if is_folder and suffix_of(file) in TEXT_SUFFIXES else None
        if text and not is_export(text, columns):
            fields = {"text": text.read(limits.MAX_DOCUMENT_CHARACTERS)}
            yield from _build("", [(1, fields)], file, {}, decisions)
        else:
            dialect, records = read_fields(text or file, columns, encoding)
            yield from _build(dialect, records, file, columns, decisions)


def split_inputs(items: Any) -> list[tuple[Path | None, list[Any]]]:
    """Return each path with no records, and each run of records in memory with no path."""
    if isinstance(items, str | os.PathLike):
        return [(Path(items), [])]
    if hasattr(items, "columns"):  # a pandas or Polars data frame
        items = items.to_dicts() if hasattr(items, "to_dicts") else items.to_dict("records")
    items = [items] if isinstance(items, Mapping | Reference) else items
    items, inputs = list(items), list[tuple[Path | None, list[Any]]]()
    has_texts = any(isinstance(item, str) and not _is_path(item, False) for item in items)
    for is_path, run in groupby(items, lambda item: _is_path(item, has_texts)):
        found = list(run)
        inputs += [(Path(path), []) for path in found] if is_path else [(None, found)]
    return inputs


def _is_path(item: Any, among_texts: bool) -> bool:
    """Whether this names a file. A mistyped name must not be ranked as a text."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    # os.path takes a text that is too long for a name, where Path raises an error.
    if re.fullmatch(r"[!-~]+", item) or os.path.exists(item):  # noqa: PTH110
        return True
    is_named = item.lower().removesuffix(".gz").endswith(_SUFFIXES)
    is_in_folder = os.path.isdir(os.path.dirname(item))  # noqa: PTH112, PTH120
    is_short = len(item.split()) <= _MAX_NAME_WORDS
    return is_named and (is_in_folder or (is_short and not among_texts))


def _as_fields(record: Any, source: str, number: int) -> dict[str, Any]:
    if isinstance(getattr(record, "text", record), str):  # a text, or a spaCy Doc
        return {"text": getattr(record, "text", record)}
    if not isinstance(record, Mapping):
        cause = f"Record {number} is of type {type(record).__name__}."
        raise InputError(cause, "Give a dict with a title or an abstract, or a text.", source)
    return {str(name): _as_json(value) for name, value in record.items()}


def _as_json(value: Any) -> Any:
    """Convert what a data frame holds, such as NaN, arrays and dates."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, Mapping):
        return {str(name): _as_json(inner) for name, inner in value.items()}
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, str | int | None):
        return value
    return None if str(value) in ("<NA>", "NaT") else str(value)


def _build(
    dialect: str,
    records: Iterable[tuple[int, dict[str, Any]]],
    path: Path | str,
    columns: Columns,
    with_decisions: bool,
) -> Iterator[Reference]:
    earlier, any_has_text, first, rounded = DecisionReader(path, columns), bool(dialect), None, []
    for line, all_fields in records:
        any_has_text = any_has_text or has_text(all_fields, columns)
        first = first or (line, all_fields)
        fields, own = split_ranking_columns(all_fields) if with_decisions else (all_fields, {})
        record = Fields(fields, dialect, columns)
        values = shared_values(record)
        reference = Reference(**values, fields=fields, dialect=dialect, source=str(path))
        if with_decisions:
            earlier.read(reference, own, line)
        if not reference.pmid and _EXPONENT.fullmatch(record.first("pmid")):
            rounded.append(line)
        if len(reference.text) > limits.MAX_DOCUMENT_CHARACTERS:
            reject(limits.over_limit("record", limits.MAX_DOCUMENT_CHARACTERS, path, line), fields)
        else:
            yield reference
    if first and not any_has_text:
        raise unknown_columns("field", first[1], columns, path, first[0])
    if rounded:
        cause = f"{len(rounded)} PMID(s) were rounded by a spreadsheet, and are not used."
        warn(cause, path, rounded[0], remedy="Use the export as the database wrote it.")
    earlier.warn_of_unread()
