"""The Full text step."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from spacy_pu.errors import InputError
from spacy_pu.web.app import FormIndex, FormText, Index, RequestId, download, page, reply
from spacy_pu.web.screening.deciding import DONE, PAGE_SIZE, PostedDecision, title
from spacy_pu.web.screening.session import OwnReview, link

router = APIRouter()

Show = Literal["to assess", "include", "exclude", "not retrieved", "conflict", "all"]


@router.get("/full-text")
def full_text(
    review: OwnReview, show: Show = "to assess", position: Index = 0, record: Index = 0
) -> Response:
    """Show one report to vote on, or list the reports with one outcome."""
    totals, size = review.report_counts(), 1 if show == "to assess" else PAGE_SIZE
    position = max(0, min(position, (totals[show] - 1) // size))
    reports = review.reports(show, offset=position * size, limit=size)
    report = review.report(record) if record else reports[0] if reports and size == 1 else None
    values = {"show": show, "position": position, "size": size, "totals": totals, "chosen": record}
    return page("screening/full_text.html", report=report, reports=reports, **values)


@router.post("/assess")
def assess(
    review: OwnReview, decision: PostedDecision, show: Show = "to assess", position: Index = 0
) -> Response:
    """Save a vote on a full text, and go back to the list that it came from."""
    done = f"{DONE[decision['choice']]}: {title(review.assess(**decision).record)}"
    return reply(done, link(review, "full-text", show=show, position=position))


@router.post("/undo-assessment")
def undo_assessment(review: OwnReview, request_id: RequestId = None) -> Response:
    """Take back the reviewer's last vote on a full text, and show that report."""
    if not (report := review.undo_assessment(request_id=request_id)):
        return reply("There is nothing to undo.")
    return reply(
        f"Undone: {title(report.record)}", link(review, "full-text", record=report.record.id)
    )


@router.post("/set-study")
def set_study(review: OwnReview, record: FormIndex, study: FormText = "") -> Response:
    """Name the study that a report belongs to."""
    review.set_study(record, study)
    return reply(f"Grouped under {study}." if study else "It is a study by itself.")


@router.post("/export-reports")
def export_reports(
    review: OwnReview,
    format: Annotated[Literal["ris", "csv", "xlsx"], Form()],
    show: Annotated[Show, Form()] = "include",
) -> Response:
    """Download a list of reports."""

    def write(path: Path) -> None:
        if not review.export_reports(path, show):
            raise InputError("This list has no reports.", "Choose another.")

    return download(f"{review.path.stem}-reports-{show.replace(' ', '-')}.{format}", write)
