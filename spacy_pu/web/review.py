"""The pages of `spacy-pu review`. They call a ModelReview and show what it returns."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from functools import partial
from hashlib import sha256
from itertools import accumulate, pairwise
from threading import Event
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, FastAPI, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Json

from spacy_pu.errors import InputError, warn
from spacy_pu.io.pages import ROWS_SHOWN, count, templates
from spacy_pu.ner.explain import explain
from spacy_pu.ner.review.figures import format_share
from spacy_pu.ner.review.history import Changes, Choice, Kind
from spacy_pu.ner.review.model_review import ModelReview
from spacy_pu.ner.review.pool import Entity, Sentence
from spacy_pu.ner.review.queues import Occurrence, TermQuestion
from spacy_pu.text import gaps_and_folded_units, is_blank
from spacy_pu.web.app import (
    FormIndex,
    FormText,
    Index,
    RequestId,
    Trimmed,
    Uploads,
    download,
    make_app,
    page,
    reply,
)
from spacy_pu.web.job import Job

STEPS = {
    "terms": "Terms",
    "sentences": "Sentences",
    "check": "Check",
    "try": "Try it",
    "model": "Retrain and export",
    "decisions": "Decisions",
}
_EXAMPLES = 5
_NEW_CONCEPT = "+"  # its value in editor.js's menu
_DONE = {"accept": "Accepted", "reject": "Rejected", "skip": "Skipped"}
_MAX_TRIED_CHARACTERS = 20_000
_FILE_NAMES = {"term": "terms.xlsx", "sentence": "sentences.jsonl", "check": "check.jsonl"}

router = APIRouter()


class ReviewSession:
    """A review, which either one request or a background job has at a time."""

    def __init__(self, review: ModelReview) -> None:
        self.review, self.lock, self.tried_text = review, asyncio.Lock(), ""
        self.job = Job("Reading a sample of the corpus", review.next_term)


class JobRunningError(Exception):
    """A page was asked for during a job. The app shows the job's progress instead."""


async def _idle_review(request: Request) -> AsyncIterator[ModelReview]:
    session = request.app.state.session
    async with session.lock:
        request.state.review, request.state.job = session.review, session.job
        if session.job.is_running and request.method == "GET":
            raise JobRunningError
        if session.job.is_running:
            raise InputError("The model is busy.", "Try again when the progress bar is full.")
        yield session.review


IdleReview = Annotated[ModelReview, Depends(_idle_review, scope="function")]
Entities = Annotated[Json[list[Entity]], Form()]
FormChoice = Annotated[Choice, Form()]
Searched = Annotated[Trimmed, Query(max_length=1000)]


def _new_id(concept: FormText = "", new_id: FormText = "") -> str | None:
    """The id that is typed for a new concept, or "" to make one. None if another is chosen."""
    return new_id if concept == _NEW_CONCEPT else None


NewId = Annotated[str | None, Depends(_new_id)]


def make_site(review: ModelReview) -> FastAPI:
    """Make the app for a review, and start tagging its sample of the corpus."""
    templates.filters.update(units=_units, share=lambda one: format_share(one and one._asdict()))
    app = make_app(review.folder.resolve().name, STEPS)
    app.state.session = ReviewSession(review)
    app.include_router(router)
    app.get("/")(lambda: RedirectResponse("terms", 303))
    app.add_exception_handler(JobRunningError, lambda request, error: page("review/waiting.html"))
    return app


@router.get("/terms")
def terms(review: IdleReview) -> Response:
    """Ask about the next term."""
    if not (question := review.next_term()):
        return page("review/terms.html", question=None)
    return page("review/terms.html", **_question_values(question))


@router.post("/decide-term")
def decide_term(
    review: IdleReview,
    token: FormText,
    choice: FormChoice,
    entities: Entities,
    new_id: NewId,
    request_id: RequestId = None,
) -> Response:
    """Save a decision on the term that was asked about, as it is now marked."""
    question = review.next_term()
    if not question or token != _token(question.text, question.label):
        return _stale()
    text, label, concept = _marked(review, question, choice, entities, new_id)
    asked = question.text, question.label
    review.decide_term(
        *asked, choice, new_text=text, new_label=label, id=concept, request_id=request_id
    )
    return reply(f"{_DONE[choice]}: {text}")


@router.get("/sentences")
def sentences(review: IdleReview) -> Response:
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
def check(review: IdleReview) -> Response:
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
def concepts(review: IdleReview, text: Searched = "", label: str = "", id: str = "") -> Response:
    """List the concepts that fit a name, after the one that is already chosen."""
    chosen = {concept: name for concept, name in review.concepts(id, "").items() if concept == id}
    return page("review/concepts.html", concepts=chosen | review.concepts(text, label))


@router.get("/search-concepts")
def search_concepts(review: IdleReview, text: Searched = "", label: str = "") -> Response:
    """List the concepts that a search finds."""
    return page("review/concepts.html", concepts=review.search_concepts(text, label))


@router.get("/decisions")
def decisions(
    review: IdleReview,
    query: Searched = "",
    kind: Literal[Kind, ""] = "",
    start: Index = 0,
) -> Response:
    """List the decisions that a search finds, the latest first."""
    found = review.decisions(query, kind or None)[::-1]
    start = min(start, max(len(found) - 1, 0) // ROWS_SHOWN * ROWS_SHOWN)
    search = {"query": query, "kind": kind, "start": start}
    return page("review/decisions.html", found=found, search=search)


@router.get("/decision")
def show_decision(request: Request, review: IdleReview, number: Index) -> Response:
    """Show a decision in the editor."""
    decision = review.decision(number)
    if decision.sentence is None:
        values = _question_values(review.question_of(decision))
    elif decision.choice == "skip":
        values = _editor_values(review, decision.sentence)
    else:
        values = {"entities": decision.entities}
    search = {key: value for key, value in request.query_params.items() if key != "number"}
    back = f"decisions?{urlencode(search)}"
    return page("review/decision.html", decision=decision, back=back, **values)


@router.post("/change")
def change(
    review: IdleReview,
    number: FormIndex,
    choice: FormChoice,
    entities: Entities,
    back: Annotated[str, Form(pattern=r"^decisions\?")],
    new_id: NewId,
    token: FormText = "",
    request_id: RequestId = None,
) -> Response:
    """Save a changed decision, and go back to the list."""
    decision = review.decision(number)
    changes: Changes = {"choice": "skip"} if choice == "skip" else {"entities": entities}
    if decision.sentence is None:
        if token != _token(decision.text, decision.label):
            raise InputError("This decision was changed in another tab.", "Reload the page.")
        question = review.question_of(decision)
        text, label, concept = _marked(review, question, choice, entities, new_id)
        changes = {"choice": choice, "text": text, "label": label, "id": concept}
    review.change(number, request_id=request_id, **changes)
    return reply(f"Changed decision {number}.", go=back)


@router.post("/withdraw")
def withdraw(review: IdleReview, number: FormIndex, request_id: RequestId = None) -> Response:
    """Take back one decision."""
    review.withdraw(number, request_id=request_id)
    return reply(f"Withdrew decision {number}.")


def _question_values(question: TermQuestion) -> dict[str, Any]:
    examples = [
        (one.sentence.text, [Entity(one.start, one.end, question.label, question.id)])
        for one in _examples(question)
    ]
    token = _token(question.text, question.label)
    return {"question": question, "examples": examples, "token": token}


def _marked(
    review: ModelReview,
    question: TermQuestion,
    choice: Choice,
    entities: Sequence[Entity],
    new_id: str | None,
) -> tuple[str, str, str | None]:
    """Read the text, the label and the concept that the editor shows for a term."""
    if choice == "skip" or not entities:
        return question.text, question.label, None
    first, (start, end, label, concept) = _examples(question)[0], entities[0]
    is_moved = (start, end) != (first.start, first.end)
    if new_id is not None and choice == "accept":
        concept = review.new_id(new_id)
    return first.sentence.text[start:end] if is_moved else question.text, label, concept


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
    # No id means that the linker is unsure, so saving must not claim that there is no concept.
    entities = [one._replace(id=one.id or None) for one in review.entities(sentence)]
    return {"sentence": sentence, "entities": entities, "token": _token(sentence.text)}


def _token(*parts: str) -> str:
    """Hash a question, to tell whether a form is about what is now being asked."""
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def _stale() -> Response:
    warn("The review has moved on in another tab, so this was not saved. Here is the next one.")
    return reply()


@router.get("/compare")
def compare(review: IdleReview, model: Index | None = None) -> Response:
    """Show the judged sentences that an earlier model, by default the last, tagged differently."""
    earlier = review.previous_model() if model is None else model
    differences = None if earlier is None else review.differences(earlier)
    return page("review/compare.html", differences=differences)


@router.post("/try-text")
def try_text(request: Request, review: IdleReview, text: FormText = "") -> Response:
    """Keep a text for the Try it page."""
    if len(text) > _MAX_TRIED_CHARACTERS:
        raise InputError(f"This box takes {_MAX_TRIED_CHARACTERS:,} characters.", "Shorten it.")
    request.app.state.session.tried_text = text
    return reply()


@router.get("/try")
def show_tried(request: Request, review: IdleReview) -> Response:
    """Show what the pipeline tags in the text that was last tried, and why."""
    found = explain(review.nlp, request.app.state.session.tried_text)
    entities = [Entity(m.start, m.end, m.label) for m in found.mentions if not m.is_overlapping]
    return page("review/try.html", found=found, entities=entities)


@router.get("/model")
def show_model(review: IdleReview) -> Response:
    """Show the forms for retraining, exports and imports."""
    return page("review/model.html", terms=review.terms())


@router.post("/retrain")
def retrain(request: Request, review: IdleReview) -> Response:
    """Start retraining in the background."""
    cancel = Event()

    def work() -> bool:
        is_saved = review.retrain(cancel=cancel)
        review.next_term()
        return is_saved

    request.app.state.session.job = Job("Retraining", work, cancel)
    return reply()


@router.post("/cancel")
def cancel_job(request: Request) -> Response:
    """Ask the background job to stop."""
    if cancel := request.app.state.session.job.cancel:
        cancel.set()
    return reply(go="model")


@router.post("/import-terms")
def import_terms(review: IdleReview, files: Uploads) -> Response:
    """Import tables of terms that are marked yes and no."""
    return reply(f"Imported {count(review.import_terms(files), 'new decision')}.")


@router.post("/export")
def export(review: IdleReview, kind: Annotated[Kind, Form()]) -> Response:
    """Download the decisions of one kind."""
    return download(_FILE_NAMES[kind], partial(review.export, kind))


@router.post("/backup")
def backup(review: IdleReview) -> Response:
    """Download a whole copy of the file of decisions."""
    return download(f"{review.path.stem}-backup{review.path.suffix}", review.backup)


def _units(text: str, entities: Sequence[Entity]) -> list[tuple[int, int, str]]:
    """Return the start, end and text of each word or sign, the least that can be selected."""
    edges = {0, *accumulate(map(len, gaps_and_folded_units(text)[0]))}
    edges.update(offset for entity in entities for offset in entity[:2])
    return [(a, b, text[a:b]) for a, b in pairwise(sorted(edges)) if not is_blank(text[a:b])]
