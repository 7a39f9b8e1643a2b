"""The page on which pairs of records are merged and split."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from spacy_pu.screening.project.judging import PAIR_LISTS
from spacy_pu.web.app import FormIndex, Index, Trimmed, page, reply
from spacy_pu.web.screening.deciding import title
from spacy_pu.web.screening.session import OwnReview

router = APIRouter()


@router.get("/duplicates")
def duplicates(
    review: OwnReview,
    show: Literal["doubtful", "merged", "apart"] = "doubtful",
    query: Trimmed = "",
    position: Index = 0,
) -> Response:
    """Show one pair of records side by side, with what a judgement would do."""
    totals = {name: review.pairs(name, query, limit=0)[1] for name in PAIR_LISTS}
    position = max(0, min(position, totals[show] - 1))
    pair = next(iter(review.pairs(show, query, offset=position, limit=1)[0]), None)
    values = {"show": show, "query": query, "position": position, "totals": totals}
    return page("screening/duplicates.html", pair=pair, **values)


@router.post("/judge-duplicates")
def judge_duplicates(
    review: OwnReview, first: FormIndex, second: FormIndex, same: Annotated[bool, Form()]
) -> Response:
    """Merge two records, or keep them apart."""
    review.judge_duplicates(first, second, same)
    return reply("Merged as one publication." if same else "Kept as two publications.")


@router.post("/undo-duplicates")
def undo_duplicates(review: OwnReview) -> Response:
    """Take back the reviewer's last judgement."""
    pair = review.undo_duplicates()
    return reply(f"Undone: {title(pair.first)}" if pair else "There is nothing to undo.")
