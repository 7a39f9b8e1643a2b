"""Reading bibliographic records. A file's format is told by its name or its opening."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.files import files_with_suffixes, suffix_of
from spacy_pu.io.records import (
    RECORD_FORMATS,
    as_text,
    has_text_column,
    read_records,
    title_and_abstract,
    value_for,
)
from spacy_pu.io.ris import detect_dialect
from spacy_pu.io.set_aside import reject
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
    for file in files_with_suffixes(path, _TEXT_SUFFIXES + _EXPORT_SUFFIXES, RECORD_FORMATS):
        text = TextFile(file) if suffix_of(file) in _TEXT_SUFFIXES else None
        if text and not detect_dialect(text):
            yield _reference({"text": text.read(limits.MAX_DOCUMENT_CHARACTERS)}, "", file, 1)
        else:
            yield from _read_file(file, text)


def _read_file(path: Path, file: TextFile | None = None) -> Iterator[Reference]:
    dialect, records = read_records(path, file)
    has_text, first_line = bool(dialect), None
    for line, fields in records:
        has_text = has_text or has_text_column(set(map(column_key, fields)))
        first_line = first_line or line
        reference = _reference(fields, dialect, path, line)
        if len(reference.text) > limits.MAX_DOCUMENT_CHARACTERS:
            reject(limits.over_limit("record", limits.MAX_DOCUMENT_CHARACTERS, path, line), fields)
        else:
            yield reference
    if first_line and not has_text:
        cause = "No field is called title, abstract or text."
        raise InputError(cause, RECORD_FORMATS, path, first_line)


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
