"""Comparing models, trying one on any text, retraining, and moving decisions in and out."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Response

from spacy_pu.errors import InputError
from spacy_pu.io.pages import count
from spacy_pu.ner.review.model_review import Kind
from spacy_pu.ner.review.pool import Entity
from spacy_pu.web.app import download, reply
from spacy_pu.web.forms import FormText, Index, Uploads
from spacy_pu.web.job import Job
from spacy_pu.web.review.session import IdleReview, Page, Session

router = APIRouter()

_MAX_TRIED_CHARACTERS = 20_000
_FILE_NAMES = {"term": "terms.xlsx", "sentence": "sentences.jsonl", "check": "check.jsonl"}


@router.get("/compare")
def compare(review: IdleReview, page: Page, model: Index) -> Response:
    """Show the judged sentences that an earlier model tagged differently."""
    return page("review/compare.html", rows=review.differences(model))


@router.post("/try-text")
def try_text(session: Session, text: FormText = "") -> Response:
    """Keep a text for the Try it page."""
    if len(text) > _MAX_TRIED_CHARACTERS:
        raise InputError(f"This box takes {_MAX_TRIED_CHARACTERS:,} characters.", "Shorten it.")
    session.tried_text = text
    return reply()


@router.get("/try")
def show_tried(session: Session, page: Page) -> Response:
    """Show what the pipeline tags in the text that was last tried."""
    spans = session.review.nlp(text).ents if (text := session.tried_text) else ()
    entities = [Entity(span.start_char, span.end_char, span.label_) for span in spans]
    return page("review/try.html", text=text, entities=entities, spans=spans)


@router.get("/model")
def show_model(review: IdleReview, page: Page) -> Response:
    """Show the forms for retraining, exports and imports."""
    return page("review/model.html", terms=review.terms())


@router.post("/retrain")
def retrain(session: Session) -> Response:
    """Start retraining in the background."""

    def work() -> None:
        session.review.retrain()
        session.review.next_term()

    session.job = Job("Retraining", work)
    return reply()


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
