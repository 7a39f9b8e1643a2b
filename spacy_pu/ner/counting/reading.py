"""Reading the output of label and tag, a document at a time."""

import json
import re
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from spacy.vocab import Vocab

from spacy_pu.context.rules import FLAGS
from spacy_pu.errors import InputError
from spacy_pu.io.files import files_with_suffixes, suffix_of
from spacy_pu.io.jsonl import is_json, read_objects
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, without_formula_guard
from spacy_pu.io.tables import (
    Table,
    column_key,
    is_workbook,
    read_delimited,
    read_sheet,
    read_workbook,
)
from spacy_pu.io.text import TextFile
from spacy_pu.ner.formats.docbin import read_docs
from spacy_pu.ner.formats.mention_table import (
    COLUMNS,
    DOCUMENTS_SHEET,
    SEPARATOR,
    TOTAL_COLUMN,
    is_mention_header,
)
from spacy_pu.ner.formats.sentences import Sentences
from spacy_pu.ner.formats.tagged_text import TaggedText
from spacy_pu.pipeline.entities import FLAG_ATTRIBUTES
from spacy_pu.records.values import as_text
from spacy_pu.scale.sorting import Sorter

_FORMS = "Give the output of label or tag, written as .jsonl, .csv, .tsv, .xlsx or .spacy."
_FLAGS = tuple(zip(FLAGS, FLAG_ATTRIBUTES, strict=True))
# A spreadsheet saves these in its own language.
_TRUE = ("true", "1", "yes", "wahr", "vrai", "vero", "verdadero", "verdadeiro", "waar")
_TRUTH = dict.fromkeys(_TRUE, True)
_TRUTH |= dict.fromkeys(["false", "0", "no", "falsch", "faux", "falso", "onwaar"], False)
_FORMATTED = re.compile(r"(\d{1,3}(?:[,.\s'’]\d{3}){1,5}|\d{1,18})(?:[.,]00?)?")
_MAX_DOCUMENT_GAP = 10_000_000


class Mention(NamedTuple):
    """What counting needs of a span. `flags` is None if its context was never read."""

    start: int
    end: int
    text: str
    label: str
    id: str
    name: str
    flags: tuple[str, ...] | None
    sentence: str
    sentence_start: int
    xrefs: Sequence[str]
    ancestors: Sequence[str]


class TaggedDocument(NamedTuple):
    """A document's number, its fields, and its mentions in order.

    `fields` is None for a document that has no row in a table, so that they are unknown.
    """

    number: int
    fields: Mapping[str, Any] | None
    mentions: list[Mention]


@dataclass
class MentionFiles:
    """Files of mentions, whose documents are numbered on from one file to the next.

    wanted: fields to take from a table even if they stand after its mentions' own columns.
    incomplete: once they are read, a table that lacks documents with no mention, or their fields.
    """

    paths: list[Path]
    encoding: str | None = None
    wanted: Sequence[str] = ()
    incomplete: Path | None = None

    def __iter__(self) -> Iterator[TaggedDocument]:
        suffixes, number = (".jsonl", ".spacy", *TABLE_SUFFIXES), 0
        listed = (
            files_with_suffixes(p, suffixes, _FORMS) if p.is_dir() else [p] for p in self.paths
        )
        for path in {path.resolve(): path for paths in listed for path in paths}.values():
            for fields, mentions in self._read(path):
                self.incomplete = path if fields is None else self.incomplete
                yield TaggedDocument(number := number + 1, fields, sorted(mentions, key=_place))

    def _read(self, path: Path) -> Iterator[tuple[Mapping[str, Any] | None, list[Mention]]]:
        if suffix_of(path) == ".spacy":
            for record in map(TaggedText.from_doc, read_docs(path, Vocab())):
                yield record.fields, list(map(_as_mention, (*record.spans, *record.overlapping)))
            return
        listing = None
        if is_workbook(path):
            table, is_guarded = read_workbook(path, is_mention_header), False
            listing = read_sheet(path, DOCUMENTS_SHEET)
        elif is_json(file := TextFile(path, self.encoding)):
            yield from (_from_record(record, path, line) for line, record in read_objects(file))
            return
        else:
            table, is_guarded = read_delimited(file, is_mention_header), True
        if table is None or table.column(["document"]) is None:
            raise InputError("This is not a file of mentions that can be counted.", _FORMS, path)
        has_total = yield from _from_table(table, listing, path, self.wanted, is_guarded=is_guarded)
        self.incomplete = self.incomplete if has_total else path


_place = itemgetter(0, 1)


def _as_mention(span: Mapping[str, Any]) -> Mention:
    get = span.get
    flags = tuple([flag for flag, key in _FLAGS if get(key)])
    return Mention(
        int(span["start"]),
        int(span["end"]),
        as_text(span["text"]),
        as_text(span["label"]),
        as_text(get("id")),
        as_text(get("name")),
        flags if flags or "is_negated" in span else None,
        as_text(span["sentence"]),
        int(span["sentence_start"]),
        get("xrefs") or (),
        get("ancestors") or (),
    )


def _from_record(record: dict[str, Any], path: Path, line: int) -> tuple[Any, list[Mention]]:
    if not isinstance(record.get("spans"), list):
        raise InputError('This record has no "spans", so it was not tagged.', _FORMS, path, line)
    text, sentences = record.pop("text", ""), None
    try:
        spans = [*record.pop("spans"), *(record.pop("overlapping", None) or ())]
        for span in spans:
            if "sentence_start" not in span or "text" not in span:  # a script has thinned it out
                start, end, sentences = (
                    span["start"],
                    span["end"],
                    sentences or Sentences(None, text),
                )
                span["sentence_start"], span["sentence"] = sentences.around(
                    start, min(end, len(text))
                )
                span.setdefault("text", text[start:end])
        return record, list(map(_as_mention, spans))
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        cause = "A span lacks its start, end or label, or an offset is not a number."
        raise InputError(cause, _FORMS, path, line) from None


def _from_table(
    table: Table, listing: Table | None, path: Path, wanted: Sequence[str], *, is_guarded: bool
) -> Generator[tuple[Mapping[str, Any] | None, list[Mention]], None, bool]:
    """Gather each document's rows, which a spreadsheet may have sorted in any order.

    The documents that have no row take their fields from `listing`, a workbook's second sheet.
    Returns whether the table says how many documents there were.
    """
    keys = list(map(column_key, table.header))
    own = {name: keys.index(column_key(name)) for name in COLUMNS if column_key(name) in keys}
    extra, number_at = set(map(column_key, wanted)), keys.index("document")
    extra.update(key for key in keys if "year" in extra and "date" in key.split())
    fields = {
        table.header[at]: at
        for at, key in enumerate(keys)
        if key
        and at != number_at
        and at not in own.values()
        and (at < own["start"] or key in extra)
    }
    needed = {name for name in fields if extra & {column_key(name), _unprefixed(name)}}
    listed = _listed_fields(listing, fields, needed, path) if listing else {}
    # Documents with no fields of their own differ only by their place.
    unlisted: dict[str, str] | None = None if needed or fields.keys() - {"file", "line"} else {}
    total = max(listed, default=0)

    def rows() -> Iterator[tuple[int, int, list[str], list[Mention]]]:
        nonlocal total
        for line, cells in table.rows:
            if is_guarded:
                cells = [without_formula_guard(c) if c[:1] == "'" else c for c in cells]
            row = {name: cells[at] for name, at in own.items()}
            try:
                number, mentions = _whole_number(cells[number_at]), _row_mentions(row)
                total = max(total, _whole_number(row.get(TOTAL_COLUMN) or "0"))
            except InputError as error:
                raise InputError(error.cause, error.remedy, path, line) from None
            yield number, line, [cells[at] for at in fields.values()], mentions

    def without_rows(first: int, end: int, line: int | None) -> Iterator[Any]:
        if not 0 <= end - first < _MAX_DOCUMENT_GAP:
            cause = f"The document number {end} is not one that label or tag gave."
            raise InputError(cause, "Keep the column document as it was written.", path, line)
        return ((listed.get(number, unlisted), []) for number in range(first, end))

    last = 0
    for number, group in groupby(Sorter(itemgetter(0), rows()), itemgetter(0)):
        values, mentions = dict.fromkeys(fields, ""), []
        for _, line, cells, found in group:
            mentions += found
            for name, cell in zip(fields, cells, strict=True):
                if cell and values[name] not in ("", cell):
                    cause = f"Document {number} has two values under {name!r}."
                    remedy = (
                        "Give each run's table as a file of its own, with one value a document."
                    )
                    raise InputError(cause, remedy, path, line)
                values[name] = values[name] or cell
        yield from without_rows(last + 1, number, line)
        yield values, mentions
        last = number
    yield from without_rows(last + 1, max(total, last) + 1, None)
    return total > 0


def _unprefixed(name: str) -> str:
    return column_key(name).removeprefix("document ")


def _listed_fields(
    listing: Table, names: Collection[str], needed: set[str], path: Path
) -> dict[int, dict[str, str] | None]:
    """Each document's fields by its number. They are None if a `needed` one is not listed."""
    if (number_at := listing.column(["document"])) is None:
        return {}
    columns = {name: listing.column([column_key(name)]) for name in names}
    has_needed = all(columns[name] is not None for name in needed)
    found: dict[int, dict[str, str] | None] = {}
    for line, cells in listing.rows:
        values = {name: "" if at is None else cells[at] for name, at in columns.items()}
        try:
            found[_whole_number(cells[number_at])] = values if has_needed else None
        except InputError as error:
            cause = f"In the sheet {DOCUMENTS_SHEET!r}, {error.cause}"
            raise InputError(cause, error.remedy, path, line) from None
    return found


def _row_mentions(row: dict[str, Any]) -> list[Mention]:
    """The mention of a row, and those that overlap it."""
    for key in ("start", "end", "sentence_start"):
        row[key] = _whole_number(row[key])
    for key in FLAG_ATTRIBUTES:
        if cell := row.pop(key, "").strip():
            if cell.lower() not in _TRUTH:
                raise InputError(f"{key} is {cell!r}.", "Write true or false.")
            row[key] = _TRUTH[cell.lower()]
    row |= {key: row.get(key, "").strip() for key in ("text", "label", "id", "name")}
    row |= {key: row[key].split(SEPARATOR) for key in ("xrefs", "ancestors") if row.get(key)}
    if not (cell := row.get("overlapping_spans", "").strip()):
        return [_as_mention(row)]
    shared = {key: row[key] for key in ("sentence", "sentence_start")}
    shared |= {"is_negated": False} if "is_negated" in row else {}
    try:
        return [_as_mention(row), *(_as_mention(shared | span) for span in json.loads(cell))]
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise InputError("overlapping_spans has been changed.", "Restore or empty it.") from None


def _whole_number(cell: str) -> int:
    """Read a count or an offset, whose digits a spreadsheet may have grouped."""
    if cell.isdecimal() and len(cell) < 19:
        return int(cell)
    if match := _FORMATTED.fullmatch(cell.strip()):
        return int(re.sub(r"\D", "", match[1]))
    remedy = "Give whole numbers under document, start, end and sentence_start."
    raise InputError(f"{cell[:20]!r} is not a whole number.", remedy)
