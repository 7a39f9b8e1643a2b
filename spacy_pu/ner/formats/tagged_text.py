"""A tagged document as plain data, which is what the writers of text formats take."""

import re
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

import spacy_pu.pipeline.entities  # noqa: F401 - registers the span attributes
from spacy_pu.ner.document import FIELDS_KEY
from spacy_pu.ner.formats.sentences import Sentences
from spacy_pu.pipeline.docs import text_of
from spacy_pu.records.values import as_text

_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")
_NAME_FIELDS = ("id", "pmid", "doc_id", "document_id")


class TaggedText(NamedTuple):
    """A text, its entities as the spans of the JSONL output, and the document's own fields."""

    text: str
    spans: list[dict[str, Any]]
    fields: dict[str, Any]

    @classmethod
    def from_doc(cls, doc: Doc) -> "TaggedText":
        """Collect a Doc's text, entities and fields."""
        text, spans = text_of(doc), []
        if entities := doc.ents:
            sentences = Sentences(doc, text)
            spans = [_as_span(entity, text, sentences) for entity in entities]
        return cls(text, spans, doc.user_data.get(FIELDS_KEY, {}))

    def name(self, number: int) -> str:
        """Return the document's id field as one word, or else its number in the corpus."""
        fields = {key.lower(): value for key, value in self.fields.items()}
        names = (as_text(fields.get(key)).strip() for key in _NAME_FIELDS)
        return re.sub(r"[\s|]+", "_", printable(next(filter(None, names), str(number))))


def printable(text: str) -> str:
    """Replace with a space each character that XML or a text file cannot hold. Offsets stay."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    """Replace tabs and line ends with spaces too."""
    return re.sub("[\t\n\r\x85\u2028\u2029]", " ", printable(text))


def _as_span(entity: Span, text: str, sentences: Sentences) -> dict[str, Any]:
    start, end, values = entity.start_char, entity.end_char, entity._
    sentence_start, sentence = sentences.around(start, end)
    linked = {
        "id": entity.id_ or entity.kb_id_ or None,
        "name": values.concept_name or None,
        "similarity": _rounded(values.concept_similarity),
        "candidates": [
            {"id": concept, "name": name, "similarity": _rounded(similarity)}
            for concept, name, similarity in values.concept_candidates or ()
        ]
        or None,
        "ambiguous": True if values.concept_ambiguous else None,
    }
    return {
        "start": start,
        "end": end,
        "text": text[start:end],
        "label": entity.label_,
        **{key: value for key, value in linked.items() if value is not None},
        "score": _rounded(values.pu_score),
        "source": values.pu_source or "model",
        "sentence": sentence,
        "sentence_start": sentence_start,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 4)
