"""Writing and reading a table with a row for each mention."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.spreadsheets import (
    FIRST_SHEET,
    Cell,
    check_row_count,
    fits_in_sheet,
    without_formula_guard,
    write_table,
    write_workbook,
)
from spacy_pu.io.tables import Table, column_key
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.offsets import SpanChecker
from spacy_pu.ner.formats.tagged_text import SPAN_KEYS, TaggedText
from spacy_pu.pipeline.entities import FLAG_ATTRIBUTES
from spacy_pu.records.export import TableColumns
from spacy_pu.records.values import as_text
from spacy_pu.scale.shards import Spool

TOTAL_COLUMN = "documents_in_corpus"
DOCUMENTS_SHEET = "documents"
COLUMNS = (
    *("start", "end", "text", "label", "id", "name", *FLAG_ATTRIBUTES, "context_cues"),
    *("id_score", "similarity", "ancestors", "xrefs"),
    *("best_guess", "best_guess_name", "best_guess_score", "other_candidates", "ambiguous"),
    *("overlapping_mentions", "overlapping_ids", "score", "source", "sentence", "sentence_start"),
    *("overlapping_spans", TOTAL_COLUMN),
)
MAX_REPEATED_CHARACTERS = 10_000  # a longer field stands in its document's first row only
_LEFT_OUT_OF_JSON = {"sentence", "sentence_start", "candidates"}
SEPARATOR = " | "


def write_mention_table(path: Path, records: Iterable[TaggedText]) -> None:
    """Write the document's number and fields, `COLUMNS` and other attributes, for each mention.

    A document with no mention has no row, so a workbook lists all documents in a second sheet.
    """
    columns, attributes = TableColumns(), dict.fromkeys(COLUMNS)
    is_workbook = path.suffix.lower() == ".xlsx"
    total = 0

    def documents() -> Iterator[tuple[int, TaggedText]]:
        nonlocal total
        count = 0
        for total, record in enumerate(records, start=1):
            cells = columns.add(record.fields)
            spans = _with_overlapping(record)
            check_row_count(path, count := count + len(spans))
            for span in spans:
                attributes.update(dict.fromkeys(key for key in span if key not in SPAN_KEYS))
            if spans or is_workbook:
                yield total, TaggedText("", spans, cells)

    stored = Spool(documents())  # the header needs the fields of the last document too
    fields = list(columns.names)

    def rows() -> Iterator[list[Cell]]:
        for number, record in stored:
            cells = list(map(record.fields.get, fields))
            short = [None if len(str(cell)) > MAX_REPEATED_CHARACTERS else cell for cell in cells]
            for at, span in enumerate(record.spans):
                span |= {"other_candidates": _other_candidates(span), TOTAL_COLUMN: total}
                yield [number, *(short if at else cells), *(_cell(span, key) for key in attributes)]

    names = ["document", *_field_columns(fields, attributes)]
    if is_workbook and fits_in_sheet(total):
        listed = ([number, *map(record.fields.get, fields)] for number, record in stored)
        sheets = {FIRST_SHEET: ([*names, *attributes], rows()), DOCUMENTS_SHEET: (names, listed)}
        write_workbook(path, sheets)
    else:
        write_table(path, [*names, *attributes], rows())


def _cell(span: dict[str, Any], key: str) -> Cell:
    value = span.get(key)
    if not isinstance(value, list | dict):
        return value
    if key == "context_cues" and isinstance(value, dict):
        value = [f"{flag}: {cue}" for flag, cue in value.items()]
    return as_text(value, SEPARATOR)


def _with_overlapping(record: TaggedText) -> list[dict[str, Any]]:
    """Return the spans that get a row. No two overlap, so counting rows counts no word twice.

    An overlapping mention is named in the first row that it overlaps, or else has its own.
    """
    rows = list(record.spans)
    for span in record.overlapping:
        at = bisect_right(rows, span["start"], key=itemgetter("end"))
        if at == len(rows) or span["end"] <= rows[at]["start"]:
            rows.insert(at, span)
            continue
        concept = span.get("id")
        described = f"{span['text']} ({concept})" if concept else span["text"]
        rows[at].setdefault("overlapping_mentions", []).append(described)
        rows[at].setdefault("overlapping_ids", []).extend([concept] if concept else [])
        kept = {k: v for k, v in span.items() if k not in _LEFT_OUT_OF_JSON and v is not False}
        rows[at].setdefault("overlapping_spans", []).append(kept)
    return rows


def _field_columns(names: Sequence[str], others: Iterable[str]) -> Iterator[str]:
    """Name the fields' columns: a document's `id` becomes `document_id`."""
    own = {column_key(name) for name in ("document", *others)}
    taken = own | set(map(column_key, names))
    for name in names:
        if column_key(name) in own:
            while column_key(name) in taken:
                name = f"document_{name}"
            taken.add(column_key(name))
        yield name


def _other_candidates(span: dict[str, Any]) -> str:
    others = (one for one in span.get("candidates", ()) if one["id"] != span.get("id"))
    return SEPARATOR.join(f"{one['id']} {one['name']} ({one['similarity']})" for one in others)


def is_mention_header(keys: set[str]) -> bool:
    """Whether these column keys are those of a mention table."""
    return keys >= {"start", "end", "label", "sentence", "sentence start"}


def read_mention_table(table: Table, path: Path, *, guarded: bool) -> Iterator[Document]:
    """Yield each sentence as a document. `guarded` cells have an apostrophe before a formula."""
    documents: dict[tuple[str, int, str], Document] = {}
    check = SpanChecker(path)
    for line, cells in table.records():
        row = {column_key(k): without_formula_guard(v) if guarded else v for k, v in cells.items()}
        try:
            start, end, shift = (int(float(row[key])) for key in ("start", "end", "sentence start"))
        except (ValueError, OverflowError):
            remedy = "Give whole numbers under start, end and sentence_start."
            raise InputError("An offset is not a number.", remedy, path, line) from None
        text = row["sentence"]
        new = Document(text, path=str(path), line=line)
        document = documents.setdefault((row.get("document", ""), shift, text), new)
        span = {"start": start - shift, "end": end - shift, "label": row["label"]}
        mention = check(span | {"text": row.get("text") or None}, text, line)
        document.add(mention, [row.get("id", "").strip()])
    check.warn_of_repairs()
    return iter(documents.values())
