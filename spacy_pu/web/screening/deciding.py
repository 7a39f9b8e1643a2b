"""The Screen and Look back steps."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from spacy_pu.errors import InputError, warn
from spacy_pu.screening.project.results import Choice, Record
from spacy_pu.web.app import FormIndex, FormText, Index, RequestId, Trimmed, page, reply
from spacy_pu.web.screening.filters import label, shortened
from spacy_pu.web.screening.session import OwnReview, link

router = APIRouter()

PAGE_SIZE = 25
Selection = Literal[
    "decided",
    "include",
    "exclude",
    "maybe",
    "kept",
    "conflict",
    "awaiting",
    "unread",
    "seed",
    "all",
]
DONE = {"include": "Included", "exclude": "Excluded", "maybe": "Marked maybe"}
DONE["not retrieved"] = "Not retrieved"


async def _search(
    query: Trimmed = "", show: Selection = "decided", with_reason: str = "", page: Index = 0
) -> dict[str, Any]:
    return {"query": query, "show": show, "with_reason": with_reason, "page": page}


async def _decision(
    request: Request,
    record: FormIndex,
    choice: Annotated[Choice | None, Form()] = None,
    reason: FormText = "",
    note: FormText = "",
    exclude_for: FormText = "",
    request_id: RequestId = None,
) -> dict[str, Any]:
    if not (choice or exclude_for):
        raise InputError("No decision was chosen.", "Include, exclude or mark the record as maybe.")
    values: dict[str, Any] = {
        "record": record,
        "choice": choice or "exclude",
        "reason": exclude_for or reason,
    }
    values |= {"note": note, "request_id": request_id}
    # A form without these boxes must leave a decision's reason and note as they are.
    absent = {"reason", "note"}.difference(await request.form(), ["reason"] * bool(exclude_for))
    return {name: value for name, value in values.items() if name not in absent}


Search = Annotated[dict[str, Any], Depends(_search)]
PostedDecision = Annotated[dict[str, Any], Depends(_decision)]  # the arguments of `decide`


@router.get("/screen")
def screen(review: OwnReview, second_votes: bool = False) -> Response:
    """Show the next record, of all or of those that await a second vote."""
    status, stopping = review.status(), review.stopping()
    record = review.next(second_votes=second_votes) if status.ready else None
    values = {"status": status, "record": record, "stopping": stopping}
    return page("screening/screen.html", second_votes=second_votes, **values)


@router.get("/ranking")
def ranking(review: OwnReview) -> Response:
    """Say what the order rests on. The Screen page asks every second."""
    return page("screening/ranking.html", status=review.status())


@router.post("/decide")
def decide(review: OwnReview, decision: PostedDecision) -> Response:
    """Save a first decision on a record."""
    return reply(_outcome(review.decide(**decision, only_if_undecided=True), decision))


@router.post("/undo")
def undo(review: OwnReview, request_id: RequestId = None) -> Response:
    """Take back the reviewer's last decision."""
    if (undone := review.undo(request_id=request_id)) is None:
        return reply("There is nothing to undo.")
    now = f"It is back to {undone.decision.choice}" if undone.decision else "It is unread again"
    return reply(f"Undone. {now}: {title(undone)}")


@router.get("/look-back")
def look_back(review: OwnReview, search: Search) -> Response:
    """List one page of the records that a search finds."""
    query, show, reason, number = search.values()
    options = {"show": show, "reason": reason or None, "limit": PAGE_SIZE}
    matches = review.search(query, offset=number * PAGE_SIZE, **options)
    if number and not matches.records:  # a change has emptied the last page
        search["page"] = max(0, matches.total - 1) // PAGE_SIZE
        matches = review.search(query, offset=search["page"] * PAGE_SIZE, **options)
    return page("screening/look_back.html", matches=matches, search=search, size=PAGE_SIZE)


@router.get("/record")
def show_record(review: OwnReview, record: Index, search: Search) -> Response:
    """Show one record of a search, with its decision."""
    return page("screening/record.html", record=review.record(record), search=search)


@router.post("/change")
def change(review: OwnReview, decision: PostedDecision, search: Search) -> Response:
    """Replace a decision, and go back to the search."""
    return reply(_outcome(review.decide(**decision), decision), link(review, "look-back", **search))


def _outcome(saved: Record, asked: dict[str, Any]) -> str:
    stands = saved.decision
    if not stands or stands.choice != asked["choice"]:
        cause = f"“{title(saved)}” was already dealt with in another tab, and that stands"
        kept = f" ({stands.choice}). Anything that you typed is in its note" if stands else ""
        warn(f"{cause}{kept}. You can change it in Look back.")
        return ""
    reason = f" ({stands.reason})" if stands.reason else ""
    return f"{DONE[stands.choice]}{reason}: {title(saved)}"


def title(record: Record) -> str:
    """Return a short name for a record, for a message."""
    return shortened(label(record.reference))
