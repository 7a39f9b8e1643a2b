"""The Screen and Look back steps."""

from typing import Any
from urllib.parse import urlencode

from spacy_pu.errors import warn
from spacy_pu.screening.project.results import CHOICES, Matches, Record
from spacy_pu.screening.project.review import Review
from spacy_pu.web.fields import Fields
from spacy_pu.web.screening.filters import label, shortened
from spacy_pu.web.site import Reply, View

PAGE_SIZE = 25
SELECTIONS = {
    "decided": "All decisions",
    "include": "Included",
    "exclude": "Excluded",
    "maybe": "Maybe",
    "unread": "Unread",
    "seed": "Seeds",
    "all": "All records",
}
_DONE = {"include": "Included", "exclude": "Excluded", "maybe": "Marked maybe"}


def screen(review: Review, fields: Fields) -> View:
    status = review.status()
    values = {
        "status": status,
        "record": review.next() if status.ready else None,
        "stopping": review.stopping(),
    }
    return View("screening/screen.html", values)


def ranking(review: Review, fields: Fields) -> View:
    return View("screening/ranking.html", {"status": review.status()})


def record(review: Review, fields: Fields) -> View:
    values = {"record": review.record(fields.integer("record")), "search": _search(fields)}
    return View("screening/record.html", values)


def look_back(review: Review, fields: Fields) -> View:
    search = _search(fields)
    query, show, reason, page = search.values()

    def find(page: int) -> Matches:
        offset = page * PAGE_SIZE
        return review.search(
            query, show=show, reason=reason or None, offset=offset, limit=PAGE_SIZE
        )

    matches = find(page)
    if page and not matches.records:  # a change has emptied the last page
        search["page"] = max(0, matches.total - 1) // PAGE_SIZE
        matches = find(search["page"])
    values = {"matches": matches, "search": search, "selections": SELECTIONS, "size": PAGE_SIZE}
    return View("screening/look_back.html", values)


def decide(review: Review, fields: Fields) -> Reply:
    return Reply(_save(review, fields, only_if_undecided=True))


def change(review: Review, fields: Fields) -> Reply:
    back = f"look-back?{urlencode(_search(fields))}"
    return Reply(_save(review, fields, only_if_undecided=False), back)


def undo(review: Review, fields: Fields) -> Reply:
    undone = review.undo(request_id=fields.text("request") or None)
    if undone is None:
        return Reply("There is nothing to undo.")
    now = f"It is back to {undone.decision.choice}" if undone.decision else "It is unread again"
    return Reply(f"Undone. {now}: {_title(undone)}")


def _save(review: Review, fields: Fields, *, only_if_undecided: bool) -> str:
    listed_reason = fields.text("exclude-for")
    choice = "exclude" if listed_reason else fields.choice("choice", CHOICES)
    reason, note = listed_reason or fields.text("reason"), fields.text("note")
    record = fields.integer("record")
    earlier = None if only_if_undecided else review.record(record).decision
    if earlier and (earlier.choice, earlier.reason) == ("exclude", reason) and choice != "exclude":
        reason = ""  # the box still held the reason for the exclusion that is taken back
    saved = review.decide(
        record,
        choice,
        reason=reason,
        note=note,
        request_id=fields.text("request") or None,
        only_if_undecided=only_if_undecided,
    )
    stands = saved.decision
    if not stands or stands.choice != choice or (note and not stands.note):
        warn(
            f"“{_title(saved)}” was already dealt with in another tab, and that stands"
            f"{f' ({stands.choice})' if stands else ''}. You can change it in Look back."
        )
        return ""
    return f"{_DONE[choice]}{f' ({stands.reason})' if stands.reason else ''}: {_title(saved)}"


def _title(record: Record) -> str:
    return shortened(label(record.reference))


def _search(fields: Fields) -> dict[str, Any]:
    return {
        "query": fields.text("query"),
        "show": fields.choice("show", SELECTIONS, "decided"),
        "with-reason": fields.text("with-reason"),
        "page": fields.integer("page", 0),
    }
