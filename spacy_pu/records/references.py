"""Reading bibliographic records. A file's format is told by its name or its opening."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, files_with_suffixes, suffix_of
from spacy_pu.io.jsonl import Objects, is_json, read_objects
from spacy_pu.io.set_aside import reject
from spacy_pu.io.tables import (
    IsHeader,
    Table,
    column_key,
    is_workbook,
    read_delimited,
    read_workbook,
)
from spacy_pu.io.text import TextFile
from spacy_pu.records.bibtex import is_bibtex, read_bibtex
from spacy_pu.records.earlier import DecisionReader, agreed_decision
from spacy_pu.records.fields import FIELD_NAMES, Columns, has_text_column, to_reference
from spacy_pu.records.ranking import ranking_marks, split_marks
from spacy_pu.records.reference import Reference
from spacy_pu.records.tagged import detect_dialect, read_tagged_records
from spacy_pu.records.wos import is_wos, read_wos
from spacy_pu.records.xml import is_xml, read_xml

Records = PathLike | Iterable[PathLike | Mapping[str, Any] | Reference]

COLUMN_ROLES = (*FIELD_NAMES, "decision", "reason", "note", "reviewer")
_EXPORT_SUFFIXES = (
    *(".ris", ".nbib", ".ciw", ".bib", ".bibtex", ".xml"),
    *(".csv", ".tsv", ".xlsx", ".xls", ".jsonl", ".json"),
)
_TEXT_SUFFIXES = (".txt", ".md")
_FORMATS = "RIS, nbib, Web of Science, BibTeX, EndNote or PubMed XML, a table or JSONL"
_NAMES_SHOWN = 12


class UnknownColumnsError(InputError):
    """No column is known to hold the title or the abstract. `header` has those to choose from."""

    header: list[str]
    path: Path | str


def read_references(
    path: PathLike,
    columns: Columns | None = None,
    *,
    decisions: bool = True,
    encoding: str | None = None,
) -> Iterator[Reference]:
    """Read the records of a file or a folder.

    columns: the column for any of `COLUMN_ROLES`, where a table has an unusual name for it.
    decisions: whether to read the screening decisions that come with the records.
    """
    path, columns = Path(path), _checked(columns)
    if not path.is_dir():
        yield from _build(*_read_fields(path, columns, encoding), path, columns, decisions)
        return
    for file in files_with_suffixes(path, _TEXT_SUFFIXES + _EXPORT_SUFFIXES, f"Give {_FORMATS}."):
        if suffix_of(file) in _TEXT_SUFFIXES and _is_prose(
            text := TextFile(file, encoding), columns
        ):
            fields = {"text": text.read(limits.MAX_DOCUMENT_CHARACTERS)}
            yield from _build("", [(1, fields)], file, {}, decisions)
        else:
            yield from _build(*_read_fields(file, columns, encoding), file, columns, decisions)


def as_references(
    items: Records,
    columns: Columns | None = None,
    *,
    source: str = "memory",
    decisions: bool = True,
    encoding: str | None = None,
) -> Iterator[Reference]:
    """Read records from a path, a data frame, or paths, dicts, texts and `Reference`s."""
    for path, records in split_inputs(items):
        if path is not None:
            yield from read_references(path, columns, decisions=decisions, encoding=encoding)
            continue
        for is_built, run in groupby(enumerate(records, 1), lambda r: isinstance(r[1], Reference)):
            numbered = list(run)
            if is_built:
                yield from (replace(one, source=one.source or source) for _, one in numbered)
            else:
                rows = ((at, _as_fields(record, source, at)) for at, record in numbered)
                yield from _build("", rows, source, _checked(columns), decisions)


def split_inputs(items: Any) -> list[tuple[Path | None, list[Any]]]:
    """Return each path with no records, and each run of records in memory with no path."""
    if isinstance(items, str | os.PathLike):
        return [(Path(items), [])]
    if hasattr(items, "columns"):  # a pandas or Polars data frame
        items = items.to_dicts() if hasattr(items, "to_dicts") else items.to_dict("records")
    inputs: list[tuple[Path | None, list[Any]]] = []
    for is_path, run in groupby(
        [items] if isinstance(items, Mapping | Reference) else items, _is_path
    ):
        found: list[Any] = list(run)
        inputs += [(Path(path), []) for path in found] if is_path else [(None, found)]
    return inputs


def _is_path(item: Any) -> bool:
    """Whether this names a file. A mistyped name must not be ranked as a text."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    is_named = item.lower().removesuffix(".gz").endswith(_EXPORT_SUFFIXES + _TEXT_SUFFIXES)
    is_one_word = bool(re.fullmatch(r"[!-~]+", item))
    return is_named or is_one_word or os.path.exists(item)  # noqa: PTH110 - a long text is no error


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


def _checked(columns: Columns | None) -> dict[str, str]:
    named = {role.strip().lower(): name for role, name in (columns or {}).items() if name}
    if unknown := [role for role in named if role not in COLUMN_ROLES]:
        raise InputError(f"There is no field {unknown[0]!r}.", f"Use {', '.join(COLUMN_ROLES)}.")
    return named


def _header_tests(columns: Columns) -> list[IsHeader]:
    named = {column_key(columns[role]) for role in ("title", "abstract") if role in columns}
    return [lambda keys: bool(keys & named), has_text_column]


def _is_prose(file: TextFile, columns: Columns) -> bool:
    """Whether a text file in a folder is one document, and not an export."""
    if detect_dialect(file) or is_wos(file) or is_bibtex(file) or is_xml(file):
        return False
    header = next(iter(file.head.lstrip().splitlines()), "").split("\t")
    keys = set(map(column_key, header))
    return len(header) < 2 or not any(test(keys) for test in _header_tests(columns))


def _read_fields(path: Path, columns: Columns, encoding: str | None) -> tuple[str, Objects]:
    """Return the dialect, and each record's fields as the file has them."""
    if is_workbook(path):
        return "", _rows(path, columns)
    file = TextFile(path, encoding)
    if is_json(file) or not file.head.strip():
        return "", read_objects(file)
    if dialect := detect_dialect(file):
        return dialect, read_tagged_records(file, dialect)
    if is_wos(file):
        return "wos", read_wos(file)
    if is_xml(file):
        return "", read_xml(file)
    return "", read_bibtex(file) if is_bibtex(file) else _rows(file, columns)


def _rows(source: Path | TextFile, columns: Columns) -> Objects:
    def read(*tests: IsHeader) -> Table | None:
        if isinstance(source, Path):
            return read_workbook(source, *tests)
        return read_delimited(source, *tests)

    path = source if isinstance(source, Path) else source.path
    if table := read(*_header_tests(columns)):
        _warn_of_missing_columns(table.header, columns, path)
        return table.records()
    table = read(lambda keys: len(keys - {""}) > 2, lambda keys: len(keys - {""}) > 1, any)
    raise _unknown_columns("column", table.header if table else [], columns, path, 1)


def _warn_of_missing_columns(header: list[str], columns: Columns, path: Path) -> None:
    """Named columns that a table wholly lacks are taken to be meant for another file."""
    keys = set(map(column_key, header)) - {""}
    missing = [name for name in columns.values() if column_key(name) not in keys]
    if 0 < len(missing) < len(columns):
        warn(f"There is no column {missing[0]!r}. Check its spelling.", path)
    has_titles = to_reference(dict.fromkeys(header, "a title"), "", columns).title
    if not has_titles and len(keys) > 1 and "text" not in keys:
        warn("No column is known to hold titles. If one does, give --column title=NAME.", path)


def _unknown_columns(
    noun: str, header: Iterable[str], columns: Columns, path: Path | str, line: int
) -> UnknownColumnsError:
    names = [name for name in header if name]
    named = [repr(columns[role]) for role in ("title", "abstract") if role in columns]
    shown = ", ".join(repr(name[:40]) for name in islice(names, _NAMES_SHOWN))
    cause = f"No {noun} is called {' or '.join(named) or 'title, abstract or text'}."
    found = f" There are {shown}{', and more' * (len(names) > _NAMES_SHOWN)}." if names else ""
    remedy = f"Name them with --column title=NAME --column abstract=NAME, or give {_FORMATS}."
    error = UnknownColumnsError(cause + found, remedy, path, line)
    error.header, error.path = names, path
    return error


def _build(
    dialect: str,
    records: Iterable[tuple[int, dict[str, Any]]],
    path: Path | str,
    columns: Columns,
    with_decisions: bool,
) -> Iterator[Reference]:
    earlier, tests = DecisionReader(path, columns), _header_tests(columns)
    has_text, first = bool(dialect), None
    for line, all_fields in records:
        has_text = has_text or any(test(set(map(column_key, all_fields))) for test in tests)
        first = first or (line, all_fields)
        fields, own = split_marks(all_fields, path) if with_decisions else (all_fields, {})
        reference = to_reference(fields, dialect, columns)
        if with_decisions:
            reference.earlier_decisions = earlier.read(reference, own, line)
            reference.decision = agreed_decision(reference.earlier_decisions)
        marks = ranking_marks(own, is_decided=bool(reference.earlier_decisions))
        vars(reference).update({"source": str(path)} | marks)
        if len(reference.text) > limits.MAX_DOCUMENT_CHARACTERS:
            reject(limits.over_limit("record", limits.MAX_DOCUMENT_CHARACTERS, path, line), fields)
        else:
            yield reference
    if first and not has_text:
        raise _unknown_columns("field", first[1], columns, path, first[0])
    earlier.warn_of_unread()
