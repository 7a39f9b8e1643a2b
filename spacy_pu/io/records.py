"""Files of records with a text, title or abstract: tables, JSON, RIS and nbib."""

from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects, looks_like_json, read_objects
from spacy_pu.io.record_fields import TEXT_NAMES
from spacy_pu.io.ris import detect_dialect, read_nbib, read_ris
from spacy_pu.io.tables import column_key, csv_rows, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile


def read_records(path: Path, file: TextFile | None = None) -> tuple[str, Objects]:
    """The dialect ("ris", "nbib" or none), and each record's fields as the file has them."""
    if is_workbook(path):
        table = read_workbook(path, has_text_column)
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
        table = read_delimited(file, has_text_column)
        if table is None and suffix_of(path) in (".jsonl", ".ndjson"):
            return "", read_objects(file)
    if table is None:
        raise InputError("No column is called title, abstract or text.", RECORD_FORMATS, path, 1)
    return "", table.records()


def has_text_column(keys: set[str]) -> bool:
    return bool(keys & TEXT_NAMES)


def _opens_with_header(file: TextFile) -> bool:
    rows = (next(csv_rows(file.head[:5000], separator))[1] for separator in ",;\t")
    return any(len(cells) > 1 and has_text_column(set(map(column_key, cells))) for cells in rows)


def _unlisted(tags: dict[str, list[str]]) -> dict[str, Any]:
    return {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}


RECORD_FORMATS = (
    "Give RIS, nbib, CSV, TSV, xlsx or JSONL with a title, abstract or text, or a folder."
)
