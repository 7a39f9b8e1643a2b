"""The Protocol and Reviewers steps."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from spacy_pu.io.pages import count
from spacy_pu.web.app import FormIndex, FormText, Index, Uploads, page, preview, reply
from spacy_pu.web.screening.deciding import PostedDecision
from spacy_pu.web.screening.session import OwnReview, link

router = APIRouter()


@router.get("/protocol")
def protocol(review: OwnReview) -> Response:
    """Show the criteria, the reasons, the words to highlight, the votes and the pilot."""
    return page("screening/protocol.html", protocol=review.protocol(), status=review.status())


@router.post("/set-protocol")
def set_protocol(
    review: OwnReview,
    criteria: FormText = "",
    exclusion_criteria: FormText = "",
    reasons: FormText = "",
    include_words: FormText = "",
    exclude_words: FormText = "",
    votes: Annotated[Literal["alone", "shared", "two"], Form()] = "alone",
) -> Response:
    """Save the protocol."""
    review.configure(
        criteria=criteria,
        exclusion_criteria=exclusion_criteria,
        reasons=reasons,
        include_words=include_words,
        exclude_words=exclude_words,
        votes=2 if votes == "two" else 1,
        share_work=votes == "shared",
    )
    return reply("Saved the protocol.")


@router.post("/start-pilot")
def start_pilot(review: OwnReview, size: FormIndex) -> Response:
    """Draw the pilot's records."""
    review.start_pilot(size)
    return reply(f"Drew {count(size, 'record')}, which every reviewer is offered first.")


@router.get("/reviewers")
def overview(
    review: OwnReview,
    show: Literal["", "open", "resolved"] = "",
    full_text: bool = False,
    position: Index = 0,
) -> Response:
    """Show the agreement. Another reviewer's decisions appear only once `show` asks for them."""
    lists = {
        stage: {
            "open": [conflict for conflict in conflicts if not conflict.resolution],
            "resolved": [conflict for conflict in conflicts if conflict.resolution],
        }
        for stage in (False, True)
        for conflicts in [review.conflicts(full_text=stage)]
    }
    listed = lists[full_text].get(show, [])
    return page(
        "screening/conflicts.html" if show else "screening/reviewers.html",
        names=review.reviewers(),
        agreements={
            "Pilot": review.agreement(pilot=True),
            "Screening": review.agreement(),
            "Full text": review.agreement(full_text=True),
        },
        totals={stage: {name: len(own[name]) for name in own} for stage, own in lists.items()},
        show=show,
        full_text=full_text,
        conflicts=listed,
        position=max(0, min(position, len(listed) - 1)),
    )


@router.post("/choose-reviewer")
def choose_reviewer(
    review: OwnReview, name: FormText, step: Annotated[Literal["", "reviewers"], Form()] = ""
) -> Response:
    """Go on under another name, in this tab."""
    chosen = review.as_reviewer(name)
    return reply(f"You are deciding as {chosen.reviewer}.", link(chosen, step))


@router.post("/preview-merge")
def preview_merge(review: OwnReview, files: Uploads, name: FormText = "") -> Response:
    """Say what merging another reviewer's project file would do."""
    return preview(review.preview_merge(files[0], reviewer=name or None).message)


@router.post("/merge")
def merge(review: OwnReview, files: Uploads, name: FormText = "") -> Response:
    """Merge another reviewer's project file."""
    return reply(f"Merged {count(review.merge(files[0], reviewer=name or None), 'new decision')}.")


@router.post("/undo-merge")
def undo_merge(review: OwnReview) -> Response:
    """Take back the last merge."""
    review.undo_merge()
    return reply("The merge is undone.")


@router.post("/resolve")
def resolve(review: OwnReview, decision: PostedDecision) -> Response:
    """Settle a conflict on a title and abstract."""
    review.resolve(**decision)
    return reply(f"Resolved as {decision['choice']}.")


@router.post("/resolve-report")
def resolve_report(review: OwnReview, decision: PostedDecision) -> Response:
    """Settle a conflict on a full text."""
    review.resolve_report(**decision)
    return reply(f"Resolved as {decision['choice']}.")
