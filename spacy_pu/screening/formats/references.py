"""Reading bibliographic records. A file's format is told from its content."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of, visible_files
from spacy_pu.io.record_fields import as_text, title_and_abstract, value_for
from spacy_pu.io.records import (
    RECORD_FORMATS,
    has_text_column,
    read_records,
)
from spacy_pu.io.rejects import reject
from spacy_pu.io.ris import detect_dialect
from spacy_pu.io.tables import column_key
from spacy_pu.io.text import TextFile
from spacy_pu.screening.formats.ranking import split_marks
from spacy_pu.screening.reference import Reference

_EXPORT_SUFFIXES = (".ris", ".nbib", ".csv", ".tsv", ".xlsx", ".xls", ".jsonl", ".json")
_TEXT_SUFFIXES = (".txt", ".md")
_DOI = re.compile(r"10\.\d{4,9}/\S+")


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


def _read_file(path: Path, file: TextFile | None = None) -> Iterator[Reference]:
    dialect, records = read_records(path, file)
    has_text, first_line = bool(dialect), None
    for line, fields in records:
        has_text, first_line = (
            has_text or has_text_column(set(map(column_key, fields))),
            first_line or line,
        )
        reference = _reference(fields, dialect, path, line)
        if len(reference.text) > limits.DOCUMENT_CHARACTERS:
            reject(limits.over_limit("record", limits.DOCUMENT_CHARACTERS, path, line), fields)
        else:
            yield reference
    if first_line and not has_text:
        raise InputError(
            "No field is called title, abstract or text.", RECORD_FORMATS, path, first_line
        )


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
