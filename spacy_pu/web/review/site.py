"""The app of `spacy-pu review`."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from spacy_pu.io.pages import templates
from spacy_pu.ner.review.figures import format_share
from spacy_pu.ner.review.model_review import ModelReview
from spacy_pu.web.app import make_app, page
from spacy_pu.web.review import deciding, spans, updating
from spacy_pu.web.review.session import JobRunningError, ReviewSession

STEPS = {
    "terms": "Terms",
    "sentences": "Sentences",
    "check": "Check",
    "try": "Try it",
    "model": "Retrain and export",
}

templates.filters.update(split_at_entities=spans.split_at_entities, units=spans.units)
templates.filters.update(share=lambda share: format_share(share and share._asdict()))


def make_site(review: ModelReview) -> FastAPI:
    """Make the app for a review, and start tagging its sample of the corpus."""
    app = make_app(review.folder.resolve().name, STEPS)
    app.state.session = ReviewSession(review)
    app.include_router(deciding.router)
    app.include_router(updating.router)
    app.get("/")(lambda: RedirectResponse("terms", 303))

    @app.exception_handler(JobRunningError)
    def show_progress(request: Request, error: JobRunningError) -> Response:
        return page(request, "review/waiting.html", job=app.state.session.job)

    return app
