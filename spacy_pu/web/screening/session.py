"""The review as the reviewer of one tab sees it.

The reviewer's name is in the address of every link and form. So a tab always saves under the name
that it shows, even if another tab has another reviewer.
"""

from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Request

from spacy_pu.screening.project.review import Review


def link(review: Review, path: str, /, **query: object) -> str:
    """Return the address of a page or an action, for this review's reviewer."""
    filled = {name: value for name, value in query.items() if value != ""}
    return f"{path}?{urlencode(filled | {'reviewer': review.reviewer})}"


def _own_review(request: Request, reviewer: str = "") -> Review:
    review = request.app.state.review.as_reviewer(reviewer or request.app.state.review.reviewer)
    request.state.review, request.state.link = review, partial(link, review)
    return review


OwnReview = Annotated[Review, Depends(_own_review)]
