"""Searching and filtering a project's publications, and exporting a selection."""

from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.output import check_output_file
from spacy_pu.records.export import EXPORT_SUFFIXES, write_references
from spacy_pu.screening.project.catalogue import Catalogue, Publications, query_words
from spacy_pu.screening.project.results import CHOICES
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry

SELECTIONS = ("all", "decided", *CHOICES, "unread", "seed", "conflict")


def select(
    catalogue: Catalogue,
    state: State,
    reviewer: str | None,
    show: str,
    query: str = "",
    reason: str | None = None,
) -> list[int]:
    """Return publications by one reviewer's decisions, or by those that stand for all.

    One reviewer's decisions come latest first, and anything else in the order of import.
    """
    if show not in SELECTIONS:
        raise InputError(f"There is no selection {show!r}.", f"Use {', '.join(SELECTIONS)}.")
    is_own = reviewer and show != "conflict"
    choices = state.choices(reviewer) if reviewer and is_own else state.joint_choices()
    if show == "all":
        found = [p for p, search in state.search_of.items() if search or p in state.seeds]
    elif show == "seed":
        found = sorted(state.seeds)
    elif show == "unread":
        dealt_with = choices.keys() | state.seeds
        found = [p for p, search in state.search_of.items() if search and p not in dealt_with]
    else:
        ordered = reversed(choices) if is_own else sorted(choices)
        found = [
            publication for publication in ordered if show in ("decided", choices[publication])
        ]
    if reason is not None:
        wanted = reason.strip().lower()
        found = [
            publication
            for publication in found
            if any(e.reason.lower() == wanted for e in _entries(state, reviewer, publication))
        ]
    if query.strip():
        words = query_words(query.lower())
        matching = catalogue.matching(state, words) if words else set()
        for publication in choices if words else ():
            remarks = " ".join(
                e.reason + " " + e.note for e in _entries(state, reviewer, publication)
            )
            if all(word in remarks.lower() for word in words):
                matching.add(publication)
        found = [publication for publication in found if publication in matching]
    return found


def export(
    catalogue: Catalogue,
    state: State,
    reviewer: str | None,
    ids: list[int],
    path: Path,
    overwrite: bool,
) -> None:
    """Write one merged record for each publication, with its decision."""
    inputs = [catalogue.store.path] if catalogue.store.path else []
    check_output_file(path, EXPORT_SUFFIXES, overwrite=overwrite, inputs=inputs)
    query = "SELECT records.id, name FROM records JOIN sources ON source = sources.id"
    names = dict(catalogue.store.rows(query))

    def columns(publication: int) -> dict[str, Any]:
        entries, is_seed = _entries(state, reviewer, publication), publication in state.seeds
        choices = {"include"} if is_seed else {entry.value for entry in entries}
        # The decision column holds only what can be read back.
        is_conflict = len(choices) > 1
        cells = {"decision": ["maybe"] if is_conflict else list(choices)}
        cells["reason"], cells["note"] = [e.reason for e in entries], [e.note for e in entries]
        cells["decided_by"] = [
            f"{e.reviewer}: {e.value}" if is_conflict else e.reviewer for e in entries
        ]
        cells["status"] = ["seed" if is_seed else "conflict" if is_conflict else ""]
        cells["sources"] = [names[record] for record in state.members(publication)]
        return {
            name: "; ".join(filter(None, dict.fromkeys(parts))) for name, parts in cells.items()
        }

    if ids:
        write_references(
            path, Publications(catalogue, state, ids, with_fields=True), map(columns, ids)
        )


def _entries(state: State, reviewer: str | None, publication: int) -> list[Entry]:
    if publication in state.seeds:
        return []
    if reviewer is None:
        return state.deciding_entries(publication)
    return [entry] if (entry := state.latest(reviewer, publication)) else []
