"""The When to stop and Finish steps."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from spacy_pu.errors import InputError
from spacy_pu.io.charts import count_curve
from spacy_pu.io.pages import count
from spacy_pu.screening.stopping import RULES
from spacy_pu.web.app import FormText, Uploads, download, page, reply
from spacy_pu.web.screening.deciding import Selection
from spacy_pu.web.screening.session import OwnReview

router = APIRouter()

Percentage = Annotated[float, Form(gt=0, lt=100)]


@router.get("/progress")
def progress(review: OwnReview) -> Response:
    """Show the recall curve, the stopping test and the forecast."""
    status = review.status()
    return page(
        "screening/progress.html",
        status=status,
        stopping=review.stopping(),
        rules=RULES,
        forecast=review.forecast(),
        curve=count_curve(review.recall_curve(), status.unread),
    )


@router.post("/set-target")
def set_target(
    review: OwnReview, recall: Percentage, confidence: Percentage, rule: FormText = ""
) -> Response:
    """Set the stopping test's target and rule."""
    review.configure(recall=recall / 100, confidence=confidence / 100, stopping_rule=rule or None)
    return reply("Saved the target.")


@router.get("/finish")
def finish(review: OwnReview) -> Response:
    """Show the counts, the retractions, the methods and the flow diagram."""
    return page("screening/finish.html", prisma=review.prisma())


@router.post("/add-retractions")
def add_retractions(review: OwnReview, files: Uploads) -> Response:
    """Check the records against Retraction Watch's list."""
    return reply(f"The list flags {count(review.add_retractions(files[0]), 'publication')} here.")


@router.post("/audit")
def audit(review: OwnReview) -> Response:
    """Download the audit file."""
    return download(f"{review.path.stem}-audit.zip", review.export_audit)


@router.post("/search-log")
def search_log(review: OwnReview, format: Annotated[Literal["csv", "xlsx"], Form()]) -> Response:
    """Download the PRISMA-S table."""
    return download(f"{review.path.stem}-searches.{format}", review.export_search_log)


@router.post("/flow-diagram")
def flow_diagram(review: OwnReview) -> Response:
    """Download the flow diagram."""
    return download(f"{review.path.stem}-prisma.svg", review.prisma_diagram)


@router.post("/export")
def export(
    review: OwnReview,
    format: Annotated[Literal["ris", "csv", "xlsx"], Form()],
    show: Annotated[Selection, Form()] = "include",
    query: FormText = "",
    with_reason: FormText = "",
    own: Annotated[bool, Form()] = False,
) -> Response:
    """Download a selection of the records."""

    def write(path: Path) -> None:
        if not review.export(path, show, query=query, reason=with_reason or None, own=own):
            raise InputError("This selection has no records.", "Choose another.")

    return download(f"{review.path.stem}-{show}.{format}", write)


@router.post("/backup")
def backup(review: OwnReview) -> Response:
    """Download a whole copy of the project."""
    return download(f"{review.path.stem}-backup{review.path.suffix}", review.backup)
