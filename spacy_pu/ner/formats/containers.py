"""Unpacking the JSON objects that hold many documents: BioC, and lists of spaCy's pairs."""

from collections import Counter
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.jsonl import Objects, from_pair
from spacy_pu.io.set_aside import reject
from spacy_pu.ner.formats import bioc


def unpack(objects: Objects, path: Path, repairs: Counter[str] | None = None) -> Objects:
    """Yield a record for each document. BioC's labels are parsed only if `repairs` is given."""
    for line, outer in objects:
        for record in _inner_records(outer):
            try:
                if not isinstance(record, dict):
                    cause = f"{str(record)[:40]!r} stands among the documents, but is not one."
                    raise InputError(cause, "Remove it.", path, line)
                is_bioc = "passages" in record and not record.get("text")
                yield line, bioc.as_record(record, path, line, repairs) if is_bioc else record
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
