"""Reading bibliographic records. A file's format is told from its content."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_pu import limits
from spacy_pu.errors import InputError, warn
from spacy_pu.formats.bibliography import detect_dialect, read_nbib, read_ris
from spacy_pu.formats.files import suffix_of, visible_files
from spacy_pu.formats.jsonl import Objects, looks_like_json, read_objects
from spacy_pu.formats.ranking import split_marks
from spacy_pu.formats.reference_fields import TEXT_NAMES, as_text, title_and_abstract, value_for
from spacy_pu.formats.rejects import reject
from spacy_pu.formats.tables import column_key, csv_rows, is_workbook, read_delimited, read_workbook
from spacy_pu.formats.text import TextFile
from spacy_pu.records import Reference

_EXPORT_SUFFIXES = (".ris", ".nbib", ".csv", ".tsv", ".xlsx", ".xls", ".jsonl", ".json")
_TEXT_SUFFIXES = (".txt", ".md")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_FORMS = "Give RIS, nbib, CSV, TSV, xlsx or JSONL with a title, abstract or text, or a folder."


def read_references(path: Path) -> Iterator[Reference]:
    if not path.is_dir():
        yield from _read_file(path)
        return
    skipped = []
    for file in visible_files(path):
        text = TextFile(file) if suffix_of(file) in _TEXT_SUFFIXES else None
        if text and not detect_dialect(text.head):
            yield _reference({"text": text.read(limits.DOCUMENT_CHARACTERS)}, "", file, 1)
        elif text or suffix_of(file) in _EXPORT_SUFFIXES:
            yield from _read_file(file, text)
        else:
            skipped.append(file.name)
    if skipped:
        warn(f"Skipped {len(skipped)} file(s) of other kinds, such as {skipped[0]}.", path)


def read_records(path: Path, file: TextFile | None = None) -> tuple[str, Objects]:
    """The dialect ("ris", "nbib" or none), and each record's fields as the file has them."""
    if is_workbook(path):
        table = read_workbook(path, _names_text)
    else:
        file = file or TextFile(path)
        is_json = (
            suffix_of(path) in (".jsonl", ".ndjson", ".json") and file.head.lstrip()[:1] in "{["
        )
        if is_json or looks_like_json(file) or not file.head.strip():
            return "", read_objects(file)
        # A table's cell may quote an RIS record, but an RIS file never opens with a header.
        if (dialect := detect_dialect(file.head)) and not _opens_with_header(file):
            records = read_ris(file) if dialect == "ris" else read_nbib(file)
            return dialect, ((line, _unlisted(tags)) for line, tags in records)
        table = read_delimited(file, _names_text)
        if table is None and suffix_of(path) in (".jsonl", ".ndjson"):
            return "", read_objects(file)
    if table is None:
        raise InputError("No column is called title, abstract or text.", _FORMS, path, 1)
    return "", table.records()


def _read_file(path: Path, file: TextFile | None = None) -> Iterator[Reference]:
    dialect, records = read_records(path, file)
    has_text, first_line = bool(dialect), None
    for line, fields in records:
        has_text, first_line = (
            has_text or _names_text(set(map(column_key, fields))),
            first_line or line,
        )
        reference = _reference(fields, dialect, path, line)
        if len(reference.text) > limits.DOCUMENT_CHARACTERS:
            reject(limits.over_limit("record", limits.DOCUMENT_CHARACTERS, path, line), fields)
        else:
            yield reference
    if first_line and not has_text:
        raise InputError("No field is called title, abstract or text.", _FORMS, path, first_line)


def _names_text(keys: set[str]) -> bool:
    return bool(keys & TEXT_NAMES)


def _opens_with_header(file: TextFile) -> bool:
    rows = (next(csv_rows(file.head[:5000], separator))[1] for separator in ",;\t")
    return any(len(cells) > 1 and _names_text(set(map(column_key, cells))) for cells in rows)


def _unlisted(tags: dict[str, list[str]]) -> dict[str, Any]:
    return {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}


def _reference(fields: dict[str, Any], dialect: str, path: Path, line: int) -> Reference:
    fields, marks = split_marks(fields, path, line)
    identifiers = [value_for("DO", fields), *(as_text(fields.get(t), " ") for t in ("LID", "AID"))]
    doi, year = _DOI.search(" ".join(identifiers)), re.search(r"\d{4}", value_for("PY", fields))
    return Reference(
        *title_and_abstract(fields),
        doi=doi[0].lower().rstrip(".;") if doi else "",
        year=year[0] if year else "",
        fields=fields,
        dialect=dialect,
        source=marks.pop("source", str(path)),
        **marks,
    )
