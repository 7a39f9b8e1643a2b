"""The Reviewers step: a second reviewer's name and file, agreement and conflicts."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from spacy_pu.io.pages import count
from spacy_pu.web.app import reply
from spacy_pu.web.forms import FormText, Index, Uploads
from spacy_pu.web.screening.deciding import PostedDecision
from spacy_pu.web.screening.session import OwnReview, Page, link

router = APIRouter()


@router.get("/reviewers")
def overview(
    review: OwnReview, page: Page, show: Literal["", "open", "resolved"] = "", position: Index = 0
) -> Response:
    """Show the agreement. Another reviewer's decisions appear only once `show` asks for them."""
    conflicts = review.conflicts()
    lists = {
        "open": [conflict for conflict in conflicts if not conflict.resolution],
        "resolved": [conflict for conflict in conflicts if conflict.resolution],
    }
    listed = lists.get(show, [])
    return page(
        "screening/conflicts.html" if show else "screening/reviewers.html",
        names=review.reviewers(),
        agreements=review.agreement(),
        totals={name: len(found) for name, found in lists.items()},
        show=show,
        conflicts=listed,
        position=max(0, min(position, len(listed) - 1)),
    )


@router.post("/choose-reviewer")
def choose_reviewer(
    review: OwnReview, name: FormText, page: Annotated[Literal["", "reviewers"], Form()] = ""
) -> Response:
    """Go on under another name, in this tab."""
    chosen = review.as_reviewer(name)
    return reply(f"You are deciding as {chosen.reviewer}.", link(chosen, page))


@router.post("/merge")
def merge(review: OwnReview, files: Uploads, name: FormText = "") -> Response:
    """Merge another reviewer's project file."""
    return reply(f"Merged {count(review.merge(files[0], reviewer=name or None), 'new decision')}.")


@router.post("/resolve")
def resolve(review: OwnReview, decision: PostedDecision) -> Response:
    """Settle a conflict."""
    review.resolve(**decision)
    return reply(f"Resolved as {decision['choice']}.")
