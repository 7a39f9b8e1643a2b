"""Comparing models, trying one on any text, and moving decisions in and out."""

from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.ner.review.model_review import ModelReview
from spacy_pu.ner.review.pool import Entity
from spacy_pu.web.fields import Fields
from spacy_pu.web.site import Download, Reply, View, count

_MAX_TRIED_CHARACTERS = 20_000
_FILE_NAMES = {"term": "terms.xlsx", "sentence": "sentences.jsonl", "check": "check.jsonl"}


def compare(review: ModelReview, fields: Fields) -> View:
    return View("review/compare.html", {"rows": review.differences(fields.integer("model"))})


def text_to_try(fields: Fields) -> str:
    if len(text := fields.text("text")) > _MAX_TRIED_CHARACTERS:
        cause = f"This box takes {_MAX_TRIED_CHARACTERS:,} characters."
        raise InputError(cause, "For more, use spacy-pu tag.")
    return text


def tried(review: ModelReview, text: str) -> View:
    spans = review.nlp(text).ents if text else ()
    entities = [Entity(span.start_char, span.end_char, span.label_) for span in spans]
    return View("review/try.html", {"text": text, "entities": entities, "spans": spans})


def model(review: ModelReview, fields: Fields) -> View:
    return View("review/model.html", {"path": review.path, "terms": review.terms()})


def import_terms(review: ModelReview, fields: Fields) -> Reply:
    return Reply(f"Imported {count(review.import_terms(fields.files('files')), 'new decision')}.")


def export(review: ModelReview, fields: Fields) -> Download:
    kind: Any = fields.choice("kind", _FILE_NAMES)
    review.export(kind, path := fields.scratch_path(_FILE_NAMES[kind]))
    return Download(path.name, path.read_bytes())
