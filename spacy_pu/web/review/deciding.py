"""The Terms, Sentences and Check steps."""

from hashlib import sha256
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import Json

from spacy_pu.errors import warn
from spacy_pu.ner.review.model_review import Kind, ModelReview
from spacy_pu.ner.review.pool import Entity, Sentence
from spacy_pu.ner.review.queues import Occurrence, TermQuestion
from spacy_pu.web.app import reply
from spacy_pu.web.forms import FormIndex, FormText, RequestId, Trimmed
from spacy_pu.web.review.session import IdleReview, Page

router = APIRouter()

Entities = Annotated[Json[list[Entity]], Form()]
_EXAMPLES = 5
_DONE = {"accept": "Accepted", "reject": "Rejected", "skip": "Skipped"}


@router.get("/terms")
def terms(review: IdleReview, page: Page) -> Response:
    """Ask about the next term."""
    if not (question := review.next_term()):
        return page("review/terms.html", question=None)
    examples = [
        (one.sentence.text, [Entity(one.start, one.end, question.label, question.id)])
        for one in _examples(question)
    ]
    token = _token(question.text, question.label)
    return page("review/terms.html", question=question, examples=examples, token=token)


@router.post("/decide-term")
def decide_term(
    review: IdleReview,
    token: FormText,
    choice: Annotated[Literal["accept", "reject", "skip"], Form()],
    entities: Entities,
    request_id: RequestId = None,
) -> Response:
    """Save a decision on the term that was asked about, as it is now marked."""
    question = review.next_term()
    if not question or token != _token(question.text, question.label):
        return _stale()
    first, changes = _examples(question)[0], dict[str, Any]()
    for start, end, label, concept in entities[:1] if choice == "accept" else ():
        is_moved = (start, end) != (first.start, first.end)
        changes = {"new_label": label, "id": concept or ""}
        changes["new_text"] = first.sentence.text[start:end] if is_moved else None
    review.decide_term(question.text, question.label, choice, **changes, request_id=request_id)
    return reply(f"{_DONE[choice]}: {changes.get('new_text') or question.text}")


@router.get("/sentences")
def sentences(review: IdleReview, page: Page) -> Response:
    """Show the next sentence to correct."""
    return page("review/sentences.html", **_editor_values(review, review.next_sentence()))


@router.post("/correct")
def correct(
    review: IdleReview,
    token: FormText,
    entities: Entities,
    choice: FormText = "save",
    request_id: RequestId = None,
) -> Response:
    """Save a sentence's entities, or skip it."""
    sentence, is_skipped = review.next_sentence(), choice == "skip"
    if not sentence or token != _token(sentence.text):
        return _stale()
    review.correct_sentence(sentence, None if is_skipped else entities, request_id=request_id)
    return reply("Skipped." if is_skipped else "Saved.")


@router.get("/check")
def check(review: IdleReview, page: Page) -> Response:
    """Show the next random sentence, and the scores so far."""
    position = review.next_to_check()
    values = _editor_values(review, None if position is None else review.sample[position])
    return page("review/check.html", check=review.check(), position=position, **values)


@router.post("/judge")
def judge(
    review: IdleReview, position: FormIndex, entities: Entities, request_id: RequestId = None
) -> Response:
    """Save the right entities of a random sentence."""
    if position != review.next_to_check():
        return _stale()
    review.judge(position, entities, request_id=request_id)
    return reply("Saved.")


@router.post("/undo")
def undo(
    review: IdleReview, kind: Annotated[Kind, Form()], request_id: RequestId = None
) -> Response:
    """Take back the last decision of one kind."""
    is_undone = review.undo(kind, request_id=request_id)
    return reply("Undone." if is_undone else "There is nothing to undo.")


@router.get("/concepts")
def concepts(
    review: IdleReview,
    page: Page,
    text: Annotated[Trimmed, Query(max_length=1000)] = "",
    label: str = "",
    id: str = "",
) -> Response:
    """List the concepts that fit a name, after the one that is already chosen."""
    chosen = {concept: name for concept, name in review.concepts(id, "").items() if concept == id}
    return page("review/concepts.html", concepts=chosen | review.concepts(text, label))


def _examples(question: TermQuestion) -> list[Occurrence]:
    """A few in distinct sentences. The first, which can be edited, is tagged if any is."""
    first = max(question.occurrences, key=lambda one: one.is_tagged)
    distinct: dict[str, Occurrence] = {}
    for one in (first, *question.occurrences):
        distinct.setdefault(one.sentence.text, one)
    return list(distinct.values())[:_EXAMPLES]


def _editor_values(review: ModelReview, sentence: Sentence | None) -> dict[str, Any]:
    if sentence is None:
        return {"sentence": None}
    entities = review.entities(sentence)
    return {"sentence": sentence, "entities": entities, "token": _token(sentence.text)}


def _token(*parts: str) -> str:
    """Hash a question, to tell whether a form is about what is now being asked."""
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def _stale() -> Response:
    warn("The review has moved on in another tab, so this was not saved. Here is the next one.")
    return reply()
