"""The app of `spacy-pu screen`, and its first page."""

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse

from spacy_pu.io.pages import templates
from spacy_pu.screening.project.review import Review
from spacy_pu.web.app import make_app, page
from spacy_pu.web.screening import (
    deciding,
    duplicates,
    filters,
    finishing,
    full_text,
    starting,
    team,
)
from spacy_pu.web.screening.session import OwnReview, link

STEPS = {
    "start": "Start",
    "protocol": "Protocol",
    "screen": "Screen",
    "look-back": "Look back",
    "progress": "When to stop",
    "full-text": "Full text",
    "finish": "Finish",
    "reviewers": "Reviewers",
}

templates.filters.update({function.__name__: function for function in filters.FILTERS})


def make_site(review: Review, *, is_named: bool = True) -> FastAPI:
    """Make the app for a review. `is_named` is false if its reviewer's name is only a guess."""
    app = make_app(review.path.stem, STEPS)
    app.state.review = review
    for step in (starting, duplicates, team, deciding, full_text, finishing):
        app.include_router(step.router)

    @app.get("/")
    def first_page(own: OwnReview, reviewer: str = "") -> Response:
        # A guess could show one reviewer another's decisions, or hide their own from them.
        if not (is_named or reviewer) and set(own.reviewers()) - {own.reviewer}:
            return page("screening/who.html")
        status = own.status()
        has_begun = status.seeds or own.question or status.unread < status.publications
        step = "screen" if has_begun and status.publications > status.seeds else "start"
        return RedirectResponse(link(own, step), 303)

    return app
