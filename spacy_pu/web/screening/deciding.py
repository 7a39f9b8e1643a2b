"""The Screen, Look back and Reviewers steps."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Response

from spacy_pu.errors import InputError, warn
from spacy_pu.io.pages import count
from spacy_pu.screening.project.results import Choice, Record
from spacy_pu.web.app import FormIndex, FormText, Index, RequestId, Trimmed, Uploads, page, reply
from spacy_pu.web.screening.filters import label, shortened
from spacy_pu.web.screening.session import OwnReview, link

router = APIRouter()

PAGE_SIZE = 25
Selection = Literal["decided", "include", "exclude", "maybe", "conflict", "unread", "seed", "all"]
_DONE = {"include": "Included", "exclude": "Excluded", "maybe": "Marked maybe"}


async def _search(
    query: Trimmed = "", show: Selection = "decided", with_reason: str = "", page: Index = 0
) -> dict[str, Any]:
    return {"query": query, "show": show, "with_reason": with_reason, "page": page}


async def _decision(
    record: FormIndex,
    choice: Annotated[Choice | None, Form()] = None,
    reason: FormText = "",
    note: FormText = "",
    exclude_for: FormText = "",
    request_id: RequestId = None,
) -> dict[str, Any]:
    if not (choice or exclude_for):
        raise InputError("No decision was chosen.", "Include, exclude or mark the record as maybe.")
    values = {"record": record, "choice": choice or "exclude", "reason": exclude_for or reason}
    return values | {"note": note, "request_id": request_id}


Search = Annotated[dict[str, Any], Depends(_search)]
PostedDecision = Annotated[dict[str, Any], Depends(_decision)]  # the arguments of `decide`


@router.get("/screen")
def screen(review: OwnReview) -> Response:
    """Show the next record."""
    status = review.status()
    record = review.next() if status.ready else None
    return page("screening/screen.html", status=status, record=record, stopping=review.stopping())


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
    return reply(f"Undone. {now}: {_title(undone)}")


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
    earlier = review.record(decision["record"], marks=False).decision
    was_excluded = earlier and (earlier.choice, earlier.reason) == ("exclude", decision["reason"])
    if was_excluded and decision["choice"] != "exclude":
        decision["reason"] = ""  # the box still held the reason for the exclusion
    return reply(_outcome(review.decide(**decision), decision), link(review, "look-back", **search))


@router.get("/reviewers")
def overview(
    review: OwnReview, show: Literal["", "open", "resolved"] = "", position: Index = 0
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
    review: OwnReview, name: FormText, step: Annotated[Literal["", "reviewers"], Form()] = ""
) -> Response:
    """Go on under another name, in this tab."""
    chosen = review.as_reviewer(name)
    return reply(f"You are deciding as {chosen.reviewer}.", link(chosen, step))


@router.post("/merge")
def merge(review: OwnReview, files: Uploads, name: FormText = "") -> Response:
    """Merge another reviewer's project file."""
    return reply(f"Merged {count(review.merge(files[0], reviewer=name or None), 'new decision')}.")


@router.post("/resolve")
def resolve(review: OwnReview, decision: PostedDecision) -> Response:
    """Settle a conflict."""
    review.resolve(**decision)
    return reply(f"Resolved as {decision['choice']}.")


def _outcome(saved: Record, asked: dict[str, Any]) -> str:
    stands = saved.decision
    if not stands or stands.choice != asked["choice"] or (asked["note"] and not stands.note):
        warn(
            f"“{_title(saved)}” was already dealt with in another tab, and that stands"
            f"{f' ({stands.choice})' if stands else ''}. You can change it in Look back."
        )
        return ""
    reason = f" ({stands.reason})" if stands.reason else ""
    return f"{_DONE[stands.choice]}{reason}: {_title(saved)}"


def _title(record: Record) -> str:
    return shortened(label(record.reference))
