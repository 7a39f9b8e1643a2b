"""The Start and Update steps: exports, duplicates, seeds and earlier decisions."""

from collections.abc import Callable
from typing import TypeVar

from spacy_pu.errors import InputError, warn
from spacy_pu.records.references import COLUMN_ROLES, UnknownColumnsError
from spacy_pu.screening.project.review import Review
from spacy_pu.web.fields import Fields
from spacy_pu.web.site import Reply, View, count

T = TypeVar("T")

_MATCHES_SHOWN = 10
_SEEDS_SHOWN = 100


def step_reached(review: Review) -> str:
    status = review.status()
    has_begun = status.seeds or review.question or status.unread < status.publications
    return "screen" if has_begun and status.publications > status.seeds else "start"


def start(review: Review, fields: Fields) -> View:
    query = fields.text("query")
    values = {
        "status": review.status(),
        "sources": review.sources(),
        "seeds": review.search(show="seed", limit=_SEEDS_SHOWN),
        "query": query,
        "matches": review.search(query, limit=_MATCHES_SHOWN) if query else None,
        "columns": COLUMN_ROLES,
    }
    return View("screening/start.html", values)


def update(review: Review, fields: Fields) -> View:
    values = {"status": review.status(), "sources": review.sources(), "columns": COLUMN_ROLES}
    return View("screening/update.html", values)


def duplicates(review: Review, fields: Fields) -> View:
    status = review.status()
    totals = {"doubtful": status.doubtful, "merged": status.records - status.publications}
    show = fields.choice("show", totals, "doubtful")
    position = max(0, min(fields.integer("position", 0), totals[show] - 1))
    find = review.doubtful_duplicates if show == "doubtful" else review.merged_duplicates
    pair = next(iter(find(position, 1)), None)
    values = {"pair": pair, "show": show, "position": position, "totals": totals}
    return View("screening/duplicates.html", values)


def judge_duplicates(review: Review, fields: Fields) -> Reply:
    same = fields.choice("same", ["yes", "no"]) == "yes"
    review.judge_duplicates(fields.integer("first"), fields.integer("second"), same)
    return Reply("Merged as one publication." if same else "Kept as two publications.")


def add(review: Review, fields: Fields) -> Reply:
    sources = _read_uploads(review.add, fields)
    message = (
        f"Added {count(sum(source.records for source in sources), 'record')}, "
        f"with {count(sum(source.duplicates for source in sources), 'duplicate')}"
    )
    decisions = sum(source.decisions for source in sources)
    return Reply(message + (f" and {count(decisions, 'earlier decision')}." if decisions else "."))


def remove_source(review: Review, fields: Fields) -> Reply:
    review.remove_source(fields.integer("source"))
    return Reply("Removed its records from the review. The file itself is untouched.")


def add_seeds(review: Review, fields: Fields) -> Reply:
    sources = _read_uploads(review.add_seeds, fields)
    return Reply(f"Added {count(sum(source.records for source in sources), 'seed')}.")


def add_identifiers(review: Review, fields: Fields) -> Reply:
    before = review.status().seeds
    if missing := review.add_seeds_by_identifier(fields.text("identifiers")):
        warn(f"No record in your exports has: {', '.join(missing)}. Give those in a file instead.")
    return Reply(f"Added {count(review.status().seeds - before, 'seed')}.")


def set_seed(review: Review, fields: Fields) -> Reply:
    is_seed = fields.choice("seed", ["yes", "no"]) == "yes"
    review.set_seed(fields.integer("record"), is_seed)
    return Reply("Added as a seed." if is_seed else "No longer a seed.")


def set_question(review: Review, fields: Fields) -> Reply:
    if (question := fields.text("question")) != review.question:
        review.configure(question=question)
    return Reply(go="screen") if fields.text("then") else Reply("Saved.", "start")


def import_decisions(review: Review, fields: Fields) -> Reply:
    return Reply(f"Imported {count(_read_uploads(review.import_decisions, fields), 'decision')}.")


def _read_uploads(read: Callable[..., T], fields: Fields) -> T:
    columns = {role: name for role in COLUMN_ROLES if (name := fields.text(f"column-{role}"))}
    try:
        return read(
            fields.files("files"), columns=columns or None, encoding=fields.text("encoding") or None
        )
    except UnknownColumnsError as error:
        cause = f"None of its columns is known to hold titles: {', '.join(error.header)}."
        remedy = "Open “Name the columns”, say which one does, and try again."
        raise InputError(cause, remedy, error.path) from None
