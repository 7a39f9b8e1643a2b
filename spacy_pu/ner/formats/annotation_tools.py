"""Reading the JSON of Prodigy, doccano, Label Studio and BioC, and lists of spaCy's pairs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.jsonl import Objects, from_pair
from spacy_pu.io.set_aside import reject
from spacy_pu.ner.document import Context, Document
from spacy_pu.ner.formats import bioc
from spacy_pu.ner.formats.annotators import one_annotator_each
from spacy_pu.ner.formats.offsets import DISCONTINUOUS, SpanChecker
from spacy_pu.ner.formats.tagged_text import is_span_list

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")

# The text; the spans, or None if the record has no place for any; and whether they are complete.
Annotation = tuple[Any, list[Any] | None, bool]


def read_labelled_json(objects: Objects, path: Path) -> Iterator[Document]:
    """Yield each record as a document, with its accepted and rejected spans."""
    check, has_spans, skipped = SpanChecker(path), [], []
    for line, record in one_annotator_each(unpack(objects, path, check), path):
        if (annotation := _as_annotation(record)) is None:
            skipped.append(line)
            continue
        text, spans, complete = annotation
        if not isinstance(text, str):
            cause = f'There is no "text" string among the fields {list(record)}.'
            raise InputError(cause, 'Give each record a "text".', path, line)
        has_spans.append(spans is not None)
        document = Document(text, complete=complete, path=str(path), line=line)
        document.context = _context(record.get("context"), document)
        for span in spans or ():
            mention = check(span, text, line)
            if _answer(span) == "accept":
                document.add(mention, _concept_ids(span))
                if span.get("id_judged") is False:
                    document.unjudged_ids.add(mention)
            elif _answer(span) == "reject":
                document.rejected.append(mention)
        for span in record["overlapping"] if is_span_list(record.get("overlapping")) else ():
            document.add(check(span, text, line), _concept_ids(span), overlapping=True)
        document.has_discontinuous = any(span.get(DISCONTINUOUS) is True for span in spans or ())
        yield document
    if has_spans and not any(has_spans):
        raise InputError('No record has "spans".', "Give the entities under that key.", path)
    if skipped:
        message = f"Left out {len(skipped)} task(s) that were ignored, rejected or not finished."
        warn(message, path, skipped[0])
    check.warn_of_repairs()


def _as_annotation(record: dict[str, Any]) -> Annotation | None:
    """Return None for a task that was skipped, which says nothing about its text."""
    keys = {key.lower(): key for key in record}
    text = record.get(keys.get("text", "data"))
    lists = (record[keys[name]] for name in _SPAN_KEYS if name in keys)
    found = [value for value in lists if isinstance(value, list | dict)]
    # label and tag write `spans` beside the corpus's own fields, which may have any name.
    first = found[0] if "spans" in keys and found else next(filter(None, found), [])
    spans = [span for item in _listed(first) for span in _plain_spans(item)]
    # Rejecting a task with several spans does not say which of them is wrong.
    if _answer(record) == "reject" and len(spans) == 1 and isinstance(spans[0], dict):
        return text, [spans[0] | {"answer": "reject"}], False
    if _answer(record) in ("reject", "ignore"):
        return None
    has_place = found or "answer" in record or "spans" in keys
    return text, spans if has_place else None, bool(found) and record.get("complete") is True


def _context(value: Any, part: Document) -> Context | None:
    """Read the document around a sentence of an exported check."""
    match value:
        case {"text": str(text), "start": int(start), "is_tokenised": bool(is_tokenised)}:
            if start < 0 or not text.startswith(part.text, start):
                cause = f'The "context" does not have this text at {start}.'
                raise InputError(cause, 'Correct its "start", or remove it.', part.path, part.line)
            return Context(Document.from_tokens(text) if is_tokenised else Document(text), start)
    return None


def _concept_ids(span: dict[str, Any]) -> list[str]:
    """Return a span's ids. A number is not one: tools number their own annotations."""
    values = _listed(span.get("kb_id") or span.get("id"))
    return [value.strip() for value in values if isinstance(value, str) and value != "-1"]


def _plain_spans(item: Any) -> list[Any]:
    match item:
        case [start, end, label]:
            return [{"start": start, "end": end, "label": label}]
        case [start, end, label, concept]:
            return [{"start": start, "end": end, "label": label, "id": concept}]
        case {"start_offset": start, "end_offset": end}:
            return [item | {"start": start, "end": end}]
        case {"labels": list(labels)}:
            return [item | {"label": label} for label in labels]
    return [item]


def _answer(item: dict[str, Any]) -> str:
    return str(item.get("answer", "accept")).strip().lower()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def unpack(objects: Objects, path: Path, check: SpanChecker | None = None) -> Objects:
    """Yield a record for each document. BioC's labels are parsed only if `check` is given."""
    for line, outer in objects:
        for record in _inner_records(outer):
            try:
                if not isinstance(record, dict):
                    cause = f"{str(record)[:40]!r} stands among the documents, but is not one."
                    raise InputError(cause, "Remove it.", path, line)
                is_bioc = "passages" in record and not record.get("text")
                yield line, bioc.as_record(record, path, line, check) if is_bioc else record
            except InputError as error:
                reject(error, record)


def _inner_records(outer: dict[str, Any]) -> list[Any]:
    match outer:
        case {"text": _} | {"data": _} | {"passages": _} | {"title": _}:
            pass
        case {"documents": list(documents)} | {"PubTator3": list(documents)}:
            return documents
        case {"annotations": list(pairs)} if any(from_pair(pair) is not pair for pair in pairs):
            return [from_pair(pair) for pair in pairs if pair is not None]  # null was skipped
    return [outer]
