"""Writing Docs with their entities, in the format that the suffix names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from spacy_pu.formats.docbin import FIELDS_KEY, write_docbin
from spacy_pu.formats.jsonl import write_jsonl
from spacy_pu.formats.output import staged

TAGGED_SUFFIXES = (".jsonl", ".spacy")


def write_tagged(path: Path, docs: Iterable[Doc]) -> None:
    with staged(path) as draft:
        if path.suffix.lower() == ".spacy":
            write_docbin(draft, map(_without_activations, docs))
        else:
            write_jsonl(draft, map(_as_object, docs))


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
