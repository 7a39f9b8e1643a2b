"""The Terms, Sentences and Check steps."""

from hashlib import sha256
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.ner.review.model_review import Kind, ModelReview
from spacy_pu.ner.review.pool import Entity, Sentence
from spacy_pu.ner.review.term_queue import Occurrence, TermQuestion
from spacy_pu.web.fields import Fields
from spacy_pu.web.review.spans import posted_entities
from spacy_pu.web.site import Reply, View

KINDS: tuple[Kind, ...] = ("term", "sentence", "check")
_EXAMPLES = 5
_DONE = {"accept": "Accepted", "reject": "Rejected", "skip": "Skipped"}


def terms(review: ModelReview, fields: Fields) -> View:
    values: dict[str, Any] = {"question": (question := review.next_term())}
    if question:
        values["examples"] = [
            (one.sentence.text, [Entity(one.start, one.end, question.label, question.id)])
            for one in _examples(question)
        ]
        values["token"] = _token(question.text, question.label)
    return View("review/terms.html", values)


def decide_term(review: ModelReview, fields: Fields) -> Reply:
    question = review.next_term()
    if not question or fields.text("token") != _token(question.text, question.label):
        return _stale()
    choice: Any = fields.choice("choice", _DONE)
    first, changes = _examples(question)[0], dict[str, Any]()
    for start, end, label, concept in posted_entities(fields)[:1] if choice == "accept" else ():
        is_moved = (start, end) != (first.start, first.end)
        changes = {"new_label": label, "id": concept or ""}
        changes["new_text"] = first.sentence.text[start:end] if is_moved else None
    review.decide_term(question.text, question.label, choice, **changes, **_request(fields))
    return Reply(f"{_DONE[choice]}: {changes.get('new_text') or question.text}")


def sentences(review: ModelReview, fields: Fields) -> View:
    return View("review/sentences.html", _to_edit(review, review.next_sentence()))


def correct(review: ModelReview, fields: Fields) -> Reply:
    sentence, is_skipped = review.next_sentence(), fields.text("choice") == "skip"
    if not sentence or fields.text("token") != _token(sentence.text):
        return _stale()
    entities = None if is_skipped else posted_entities(fields)
    review.correct_sentence(sentence, entities, **_request(fields))
    return Reply("Skipped." if is_skipped else "Saved.")


def check(review: ModelReview, fields: Fields) -> View:
    position = review.next_to_check()
    values = _to_edit(review, None if position is None else review.sample[position])
    return View("review/check.html", values | {"check": review.check(), "position": position})


def judge(review: ModelReview, fields: Fields) -> Reply:
    if (position := fields.integer("position")) != review.next_to_check():
        return _stale()
    review.judge(position, posted_entities(fields), **_request(fields))
    return Reply("Saved.")


def undo(review: ModelReview, fields: Fields) -> Reply:
    kind: Any = fields.choice("kind", KINDS)
    return Reply(
        "Undone." if review.undo(kind, **_request(fields)) else "There is nothing to undo."
    )


def concepts(review: ModelReview, fields: Fields) -> View:
    if len(text := fields.text("text")) > 1000:
        raise InputError("This is too long to be a name.")
    found = review.concepts(fields.text("id"), "") if fields.text("id") else {}
    own = {concept: name for concept, name in found.items() if concept == fields.text("id")}
    return View(
        "review/concepts.html", {"concepts": own | review.concepts(text, fields.text("label"))}
    )


def _examples(question: TermQuestion) -> list[Occurrence]:
    """A few in distinct sentences. The first, which can be edited, is tagged if any is."""
    first = max(question.occurrences, key=lambda one: one.is_tagged)
    distinct: dict[str, Occurrence] = {}
    for one in (first, *question.occurrences):
        distinct.setdefault(one.sentence.text, one)
    return list(distinct.values())[:_EXAMPLES]


def _to_edit(review: ModelReview, sentence: Sentence | None) -> dict[str, Any]:
    if sentence is None:
        return {"sentence": None}
    entities = review.entities(sentence)
    return {"sentence": sentence, "entities": entities, "token": _token(sentence.text)}


def _token(*parts: str) -> str:
    """Tells whether a form is about what is now being asked."""
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def _request(fields: Fields) -> dict[str, Any]:
    return {"request_id": fields.text("request") or None}


def _stale() -> Reply:
    warn("The review has moved on in another tab, so this was not saved. Here is the next one.")
    return Reply()
