"""Writing Docs with their entities, in the format that the suffix names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin

from spacy_pu.io.jsonl import json_line
from spacy_pu.io.output import staged
from spacy_pu.ner.document import FIELDS_KEY

TAGGED_SUFFIXES = (".jsonl", ".spacy")


def encode_tagged(docs: Iterable[Doc], suffix: str) -> bytes:
    if suffix == ".spacy":
        return DocBin(docs=map(_without_activations, docs), store_user_data=True).to_bytes()
    return "".join(json_line(_as_object(doc)) for doc in docs).encode()


def write_tagged(path: Path, parts: Iterable[bytes]) -> None:
    """Join what `encode_tagged` gave."""
    with staged(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".spacy":
            whole = DocBin(store_user_data=True)
            for part in parts:
                whole.merge(DocBin(store_user_data=True).from_bytes(part))
            parts = [whole.to_bytes()]
        file.writelines(parts)


def _without_activations(doc: Doc) -> Doc:
    # A stock transformer leaves a view of its whole batch's output on each Doc.
    doc.user_data.pop(("._.", "trf_data", None, None), None)  # type: ignore[call-overload]
    return doc


def _as_object(doc: Doc) -> dict[str, Any]:
    spans = []
    for entity in doc.ents:
        span = {"start": entity.start_char, "end": entity.end_char, "label": entity.label_}
        score = entity._.pu_score
        span["score"] = None if score is None else round(score, 4)
        spans.append(span | ({"id": entity.id_} if entity.id_ else {}))
    return {"text": doc.text, "spans": spans} | doc.user_data.get(FIELDS_KEY, {})
