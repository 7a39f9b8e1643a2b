"""Searching and filtering a project's publications, and exporting a selection."""

from functools import partial
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved
from spacy_pu.records.export import EXPORT_SUFFIXES, write_references
from spacy_pu.screening.project.project import Project, Publications, ReviewBase, query_words
from spacy_pu.screening.project.results import CHOICES, Matches
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.project.votes import AWAITING, CONFLICT, KEPT

SELECTIONS = ("all", "decided", *CHOICES, "kept", "unread", "seed", "conflict", "awaiting")
SOURCE_NAMES = "SELECT records.id, name FROM records JOIN sources ON source = sources.id"


class SelectingMixin(ReviewBase):
    """The methods of a Review that list and export publications."""

    def search(
        self,
        query: str = "",
        *,
        show: str = "all",
        reason: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> Matches:
        """Find records by their words, authors or ids, or by this reviewer's reasons and notes.

        show: all, decided, include, exclude, maybe, kept (include or maybe), unread, seed,
            conflict or awaiting (a second vote).
        """
        with self._project.reading() as state:
            ids = _select(self._project, self.reviewer, show, query, reason)
            groups = map(state.members, ids[max(offset, 0) :][:limit])
            records = [self._project.record(state, group, self.reviewer) for group in groups]
            return Matches(records, len(ids))

    def export(
        self,
        path: PathLike,
        show: str = "include",
        *,
        query: str = "",
        reason: str | None = None,
        own: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write a selection as `search` finds it, if it is not empty, and return its size.

        It goes by all reviewers' decisions, and the seeds are included, unless `own` is set.
        """
        project, reviewer = self._project, self.reviewer if own else None
        with reserved(path, EXPORT_SUFFIXES, overwrite, [self.path]), project.reading() as state:
            ids = _select(project, reviewer, show, query, reason)
            names = dict(project.rows(SOURCE_NAMES))
            if ids:
                references = Publications(project, state, ids, with_fields=True)
                columns = (
                    export_columns(state, reviewer, publication, names) for publication in ids
                )
                write_references(path, references, columns)
        return len(ids)


def _select(
    project: Project, reviewer: str | None, show: str, query: str, reason: str | None
) -> list[int]:
    """Return publications by one reviewer's decisions, or by those that stand for all.

    One reviewer's decisions come latest first, and anything else in the order of import.
    """
    if show not in SELECTIONS:
        raise InputError(f"There is no selection {show!r}.", f"Use {', '.join(SELECTIONS)}.")
    state, is_own = project.state(), reviewer and show not in (CONFLICT, AWAITING)
    entries = partial(_entries, state, reviewer)
    choices = state.choices(reviewer) if reviewer and is_own else state.outcomes()
    if show == "all":
        found = [p for p, search in state.search_of.items() if search or p in state.seeds]
    elif show == "seed":
        found = sorted(state.seeds)
    elif show == "unread":
        dealt_with = choices.keys() | state.seeds
        found = [p for p, search in state.search_of.items() if search and p not in dealt_with]
    else:
        ordered = reversed(choices) if is_own else sorted(choices)
        shown = KEPT if show == "kept" else [show]
        found = [p for p in ordered if show == "decided" or choices[p] in shown]
    if reason is not None:
        wanted = reason.strip().lower()
        found = [p for p in found if any(e.reason.lower() == wanted for e in entries(p))]
    if query.strip():
        words = query_words(query.lower())
        matching = project.matching(state, words) if words else set()
        for publication in choices if words else ():
            remarks = " ".join(f"{entry.reason} {entry.note}" for entry in entries(publication))
            if all(word in remarks.lower() for word in words):
                matching.add(publication)
        found = [publication for publication in found if publication in matching]
    return found


def export_columns(
    state: State, reviewer: str | None, publication: int, names: dict[int, str]
) -> dict[str, Any]:
    """Return the columns that an export adds. `names` has each record's source."""
    entries, is_seed = _entries(state, reviewer, publication), publication in state.seeds
    choice = state.screening.outcome(publication)
    if is_seed or reviewer:
        choice = "include" if is_seed else entries[0].value if entries else None
    resolutions = [] if reviewer or is_seed else state.screening.resolved_by(publication)
    votes = [entry for entry in entries if entry not in resolutions]
    # The decision column holds only what can be read back.
    cells = {"decision": ["maybe" if choice == CONFLICT else choice or ""]}
    cells["reason"], cells["note"] = [e.reason for e in entries], [e.note for e in entries]
    cells["decided_by"] = [e.reviewer for e in resolutions or votes]
    if len({entry.value for entry in resolutions or votes}) > 1:
        cells["decided_by"] = [f"{e.reviewer}: {e.value}" for e in resolutions or votes]
    status = state.outcome(publication) if not reviewer else None
    cells["status"] = ["seed" if is_seed else status if status in (CONFLICT, AWAITING) else ""]
    cells["sources"] = [names[record] for record in state.members(publication)]
    return {name: "; ".join(filter(None, dict.fromkeys(parts))) for name, parts in cells.items()}


def _entries(state: State, reviewer: str | None, publication: int) -> list[Entry]:
    """One reviewer's vote, or else any resolution and every vote."""
    if publication in state.seeds:
        return []
    if reviewer is None:
        return state.screening.resolved_by(publication) + state.screening.of(publication)
    return [entry] if (entry := state.screening.latest(reviewer, publication)) else []
