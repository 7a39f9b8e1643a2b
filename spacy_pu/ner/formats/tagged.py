"""Writing Docs with their entities, in the format that the suffix names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin

from spacy_pu.errors import InputError
from spacy_pu.io.jsonl import json_line
from spacy_pu.io.output import staged
from spacy_pu.ner.document import FIELDS_KEY

TAGGED_SUFFIXES = (".jsonl", ".spacy")


def encode_tagged(docs: Iterable[Doc], suffix: str) -> bytes:
    if suffix != ".spacy":
        return "".join(json_line(_as_object(doc)) for doc in docs).encode()
    docbin = DocBin(store_user_data=True)
    for doc in docs:
        # A stock transformer leaves a view of its whole batch's output on each Doc.
        doc.user_data.pop(("._.", "trf_data", None, None), None)  # type: ignore[call-overload]
        try:
            docbin.add(doc)
        except OverflowError:
            cause = f"The record {doc.text[:60]!r} has an integer too large for a .spacy file."
            raise InputError(cause, "Put it in quotation marks, or write .jsonl.") from None
    return docbin.to_bytes()


def write_tagged(path: Path, parts: Iterable[bytes]) -> None:
    """Write the results of `encode_tagged` as one file."""
    with staged(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".spacy":
            whole = DocBin(store_user_data=True)
            for part in parts:
                whole.merge(DocBin(store_user_data=True).from_bytes(part))
            parts = [whole.to_bytes()]
        file.writelines(parts)


def _as_object(doc: Doc) -> dict[str, Any]:
    spans = []
    for entity in doc.ents:
        span = {"start": entity.start_char, "end": entity.end_char, "label": entity.label_}
        score = entity._.pu_score
        span["score"] = None if score is None else round(score, 4)
        spans.append(span | ({"id": entity.id_} if entity.id_ else {}))
    return {"text": doc.text, "spans": spans} | doc.user_data.get(FIELDS_KEY, {})
