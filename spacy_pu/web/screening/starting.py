"""The Start step: exports and the search log, seeds, and earlier decisions."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from spacy_pu.errors import warn
from spacy_pu.io.pages import count
from spacy_pu.records.references import COLUMN_ROLES
from spacy_pu.screening.project.results import SOURCE_KINDS
from spacy_pu.screening.project.search_log import Details
from spacy_pu.web.app import FormIndex, FormText, Index, Trimmed, Uploads, page, reply
from spacy_pu.web.screening.session import OwnReview, link

router = APIRouter()

_MATCHES_SHOWN = 10
_SEEDS_SHOWN = 100

Ticked = Annotated[bool, Form()]


async def _read_options(request: Request, encoding: FormText = "") -> dict[str, Any]:
    form = await request.form()
    names = {role: str(form.get(f"column-{role}", "")).strip() for role in COLUMN_ROLES}
    columns = {role: name for role, name in names.items() if name}
    return {"columns": columns or None, "encoding": encoding or None}


async def _details(
    name: FormText = "",
    kind: FormText = "database",
    platform: FormText = "",
    date: FormText = "",
    strategy: FormText = "",
    is_update: Ticked = False,
) -> Details:
    return Details(
        name=name, kind=kind, platform=platform, date=date, strategy=strategy, is_update=is_update
    )


ReadOptions = Annotated[dict[str, Any], Depends(_read_options)]
PostedDetails = Annotated[Details, Depends(_details)]


@router.get("/start")
def start(review: OwnReview, query: Trimmed = "") -> Response:
    """Show the sources and the seeds, and what a search for more seeds finds."""
    return page(
        "screening/start.html",
        status=review.status(),
        sources=review.sources(),
        searches=review.search_log(),
        kinds=SOURCE_KINDS,
        seeds=review.search(show="seed", limit=_SEEDS_SHOWN),
        query=query,
        matches=review.search(query, limit=_MATCHES_SHOWN) if query else None,
        columns=COLUMN_ROLES,
    )


@router.post("/add")
def add(
    review: OwnReview, files: Uploads, options: ReadOptions, details: PostedDetails
) -> Response:
    """Add database exports. A box that is left as it was changes nothing on a known file."""
    given: dict[str, Any] = {
        name: value for name, value in details.items() if value not in ("", False, "database")
    }
    sources = review.add(files, **options | given)
    message = (
        f"Added {count(sum(source.records for source in sources), 'record')}, "
        f"with {count(sum(source.duplicates for source in sources), 'duplicate')}"
    )
    decisions = sum(source.decisions for source in sources)
    return reply(message + (f" and {count(decisions, 'earlier decision')}." if decisions else "."))


@router.post("/describe")
def describe(
    review: OwnReview, source: Annotated[list[Index], Form()], details: PostedDetails
) -> Response:
    """Save what a source is, for each of its files."""
    review.describe(source, **details)
    return reply("Saved in the search log.")


@router.post("/remove-source")
def remove_source(review: OwnReview, source: FormIndex) -> Response:
    """Remove the records of one file."""
    review.remove_source(source)
    return reply("Removed its records from the review. The file itself is untouched.")


@router.post("/add-seeds")
def add_seeds(
    review: OwnReview, files: Uploads, options: ReadOptions, previous_review: Ticked = False
) -> Response:
    """Add files of seeds."""
    sources = review.add_seeds(files, previous_review=previous_review, **options)
    return reply(f"Added {count(sum(source.records for source in sources), 'seed')}.")


@router.post("/add-identifiers")
def add_identifiers(review: OwnReview, identifiers: FormText) -> Response:
    """Make seeds of the records with these DOIs or PMIDs."""
    before = review.status().seeds
    if missing := review.add_seeds_by_identifier(identifiers):
        warn(f"No record in your exports has: {', '.join(missing)}. Give those in a file instead.")
    return reply(f"Added {count(review.status().seeds - before, 'seed')}.")


@router.post("/set-seed")
def set_seed(review: OwnReview, record: FormIndex, seed: Annotated[bool, Form()]) -> Response:
    """Make one record a seed, or an ordinary record again."""
    review.set_seed(record, seed)
    return reply("Added as a seed." if seed else "No longer a seed.")


@router.post("/set-question")
def set_question(
    review: OwnReview, question: FormText = "", name: FormText = "", then: FormText = ""
) -> Response:
    """Save the question, and go on under the name given."""
    own = review.as_reviewer(name or review.reviewer)
    if question != own.question:
        own.configure(question=question)
    return reply(go=link(own, "screen")) if then else reply("Saved.", link(own, "start"))


@router.post("/import-decisions")
def import_decisions(
    review: OwnReview, files: Uploads, options: ReadOptions, name: FormText = ""
) -> Response:
    """Import earlier decisions on the records that are here."""
    imported = review.import_decisions(files, reviewer=name or None, **options)
    return reply(f"Imported {count(imported, 'decision')}.")
