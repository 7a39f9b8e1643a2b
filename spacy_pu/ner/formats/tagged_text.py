"""A tagged document as plain data, which is what the writers of text formats take."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from spacy_pu.ner.document import FIELDS_KEY
from spacy_pu.ner.formats.sentences import Sentences
from spacy_pu.pipeline.docs import text_of
from spacy_pu.pipeline.entities import (
    CONTEXT_KEY,
    FLAG_ATTRIBUTES,
    OVERLAPPING_KEY,
    SPAN_ATTRIBUTES,
)
from spacy_pu.records.values import as_text

_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")
SPAN_KEYS = {
    *("start", "end", "text", "label", "id", "name", "id_score", "similarity", "ancestors"),
    *("xrefs", "best_guess", "best_guess_name", "best_guess_score", "candidates", "ambiguous"),
    *("score", "source", "sentence", "sentence_start"),
}
_NAME_FIELDS = ("id", "pmid", "doc_id", "document_id")
_NO_FLAGS = dict.fromkeys(FLAG_ATTRIBUTES, False)
_LINKING_ATTRIBUTES = set(SPAN_ATTRIBUTES) - {"context_cues"}


class TaggedText(NamedTuple):
    """A text, its mentions as the spans of the JSONL output, and the document's own fields."""

    text: str
    spans: list[dict[str, Any]]
    fields: dict[str, Any]
    overlapping: Sequence[dict[str, Any]] = ()

    @classmethod
    def from_doc(cls, doc: Doc) -> "TaggedText":
        """Collect a Doc's text, entities, fields and overlapping mentions."""
        text, fields = text_of(doc), doc.user_data.get(FIELDS_KEY, {})
        entities = doc.ents
        others = sorted(doc.spans[OVERLAPPING_KEY]) if OVERLAPPING_KEY in doc.spans else []
        if not (entities or others):
            return cls(text, [], fields, [])
        sentences, extensions = Sentences(doc, text), _extensions(doc)
        flags, spans = _NO_FLAGS if CONTEXT_KEY in doc.user_data else {}, []
        for span in (*entities, *others):
            values = extensions.get((span.start_char, span.end_char), {})
            spans.append(row := _as_span(span, values, text, sentences))
            row |= flags
            for name in sorted(values.keys() - _LINKING_ATTRIBUTES):
                if Span.has_extension(name) and (value := _as_json(span._.get(name))) is not None:
                    row[f"user_{name}" if name in SPAN_KEYS else name] = value
        return cls(text, spans[: len(entities)], fields, spans[len(entities) :])

    def mentions(self) -> list[tuple[dict[str, Any], bool]]:
        """Return every span, with whether it is an overlapping one."""
        return [(span, False) for span in self.spans] + [(span, True) for span in self.overlapping]

    def name(self, number: int) -> str:
        """Return the document's id field as one word, or else its number in the corpus."""
        fields = {key.lower(): value for key, value in self.fields.items()}
        names = (as_text(fields.get(key)).strip() for key in _NAME_FIELDS)
        return re.sub(r"[\s|]+", "_", printable(next(filter(None, names), str(number))))


def flags_of(span: Mapping[str, Any]) -> list[str]:
    """The flags that are true of a span, like "negated"."""
    return [name.removeprefix("is_") for name in FLAG_ATTRIBUTES if span.get(name)]


def is_span_list(value: Any) -> bool:
    """Whether a record's field holds nothing but spans."""
    return isinstance(value, list) and all(
        isinstance(one, dict) and one.keys() >= {"start", "end", "label"} for one in value
    )


def printable(text: str) -> str:
    """Replace with a space each character that XML or a text file cannot hold. Offsets stay."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    """Replace tabs and line ends with spaces too."""
    return re.sub("[\t\n\r\x85\u2028\u2029]", " ", printable(text))


def _as_span(
    entity: Span, extensions: Mapping[str, Any], text: str, sentences: Sentences
) -> dict[str, Any]:
    start, end, value = entity.start_char, entity.end_char, extensions.get
    span = {"start": start, "end": end, "text": text[start:end], "label": entity.label_}
    concept = entity.id_ or entity.kb_id_
    if concept or value("concept_candidates") or value("concept_ambiguous"):
        span |= _link(concept, extensions)
    span["score"], span["source"] = _rounded(value("pu_score")), value("pu_source") or "model"
    sentence_start, span["sentence"] = sentences.around(start, end)
    span["sentence_start"] = sentence_start
    return span


def _link(concept: str, extensions: Mapping[str, Any]) -> dict[str, Any]:
    """What term_linker has said of a span."""
    value = extensions.get
    candidates = [
        {"id": candidate, "name": name, "similarity": _rounded(similarity)}
        for candidate, name, similarity in value("concept_candidates") or ()
    ]
    linked: dict[str, Any] = {}
    if concept:
        linked = {
            "id": concept,
            "name": value("concept_name") or None,
            "id_score": _rounded(value("concept_score")),
            "similarity": _rounded(value("concept_similarity")),
            "ancestors": value("concept_ancestors") or None,
            "xrefs": value("concept_xrefs") or None,
        }
    elif candidates:
        linked = {
            "best_guess": candidates[0]["id"],
            "best_guess_name": candidates[0]["name"],
            "best_guess_score": _rounded(value("concept_score")),
        }
    linked |= {"candidates": candidates or None, "ambiguous": value("concept_ambiguous") or None}
    return {key: given for key, given in linked.items() if given is not None}


def _extensions(doc: Doc) -> dict[tuple[int, int], dict[str, Any]]:
    """The values of the extensions that are set on each span, by the span's characters."""
    found: dict[Any, dict[str, Any]] = defaultdict(dict)
    for key, value in doc.user_data.items():
        if type(key) is tuple and len(key) == 4 and key[0] == "._.":
            found[key[2:]][key[1]] = value
    return found


def _as_json(value: Any) -> Any:
    """Convert an extension's value to JSON's types. A Span, a date or the like becomes text."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = list(map(_as_json, value))
        return items if isinstance(value, list | tuple) else sorted(items, key=str)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


@lru_cache(maxsize=1000)
def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 4)
