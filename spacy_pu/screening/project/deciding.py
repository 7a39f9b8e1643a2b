"""Writing decisions and settings to the log. Each is on disk when its function returns."""

import getpass
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.database import new_key
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.ordering import Model, Ordering, review_ranker
from spacy_pu.screening.project.results import CHOICES
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry, Store
from spacy_pu.screening.stopping import RULES

_MIN_SHARE, _MAX_SHARE = 0.5, 0.999


def login() -> str:
    """Return the user's login name."""
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "reviewer"


def reviewer_name(state: State, name: str | None) -> str:
    """Return the name as the project spells it. The default is the one last used by this login."""
    if name is None:
        name = state.names.get(login(), login())
    if not (name := " ".join(name.split())):
        raise InputError("The reviewer's name is empty.", "Give a name or initials.")
    return _as_known(name, list(state.decisions))


def reasons(state: State, reviewer: str) -> list[str]:
    """A reviewer's reasons for exclusion, in order of first use."""
    stacks = state.decisions.get(reviewer, {}).values()
    used = (e.reason for stack in stacks for e in stack if e.reason and e.value == "exclude")
    return list(dict.fromkeys(used))


def entry(
    reviewer: str, action: str, record: int, choice: str, reason: str, note: str, key: str | None
) -> Entry:
    """Check a decision, and return its row for the log."""
    if choice not in CHOICES:
        raise InputError(f"{choice!r} is not a decision.", f"Use one of {', '.join(CHOICES)}.")
    reason, note = " ".join(reason.split()), re.sub(r"\r\n?", "\n", note).strip()
    return Entry(reviewer, action, record, choice, reason, note, key=key or new_key())


def decide(catalogue: Catalogue, ordering: Ordering, entry: Entry, only_if_undecided: bool) -> None:
    """Log a decision, and whether the ranking offered its record."""
    store, reviewer = catalogue.store, entry.reviewer
    with catalogue.writing() as state:
        publication = state.publication(entry.record or 0)
        is_unread = state.is_unread(reviewer, publication)
        if store.has_key(entry.key) or (only_if_undecided and not is_unread):
            return
        if publication in state.seeds:
            raise InputError("A seed counts as included.", "Remove it as a seed first.")
        if not state.search_of[publication]:
            raise InputError("No search found this record.", "Make it a seed again, or leave it.")
        if state.names.get(login()) != reviewer:
            store.append(Entry(reviewer, "sign", value=login()))
        in_order = publication in ordering.offered(state, reviewer)
        if in_order and (model := ordering.model(state, reviewer)):
            _log_model(store, state, reviewer, model)
        reason = entry.reason and _as_known(entry.reason, reasons(state, reviewer))
        store.append(replace(entry, record=publication, reason=reason, in_order=in_order))


def _log_model(store: Store, state: State, reviewer: str, model: Model) -> None:
    """Log each ranker and encoder when it is first used, for the methods paragraph."""
    folder = Path(model.encoder)
    basis = folder.name if folder.is_absolute() else model.encoder or "words"
    if (model.ranker, basis) not in state.rankers:
        store.append(Entry(reviewer, "ranked", value=basis, note=model.ranker))


def undo(catalogue: Catalogue, ordering: Ordering, reviewer: str, key: str | None) -> int | None:
    """Take back the reviewer's last decision, and return its publication."""
    store = catalogue.store
    with catalogue.writing() as state:
        if repeated := store.rows("SELECT record FROM log WHERE key = ?", key):
            return state.publication_of.get(repeated[0][0])
        if not (last := next(reversed(state.undoable[reviewer].values()), None)):
            return None
        store.append(Entry(reviewer, "undo", last.record, last.key, key=key or new_key()))
        publication = state.publication(last.record or 0)
    if last.in_order:
        ordering.offered(catalogue.state(), reviewer).append(publication)
    return publication


def resolve(catalogue: Catalogue, entry: Entry) -> None:
    """Log the resolution of a conflict."""
    with catalogue.writing() as state:
        publication = state.publication(entry.record or 0)
        if len({e.value for r in state.decisions if (e := state.latest(r, publication))}) < 2:
            raise InputError("The reviewers do not differ on this record.", "Change a decision.")
        if not catalogue.store.has_key(entry.key):
            catalogue.store.append(replace(entry, record=publication))


def configure(catalogue: Catalogue, reviewer: str, **settings: Any) -> None:
    """Log the settings that are given and differ."""
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given.keys() & {"recall", "confidence"}:
        if not _MIN_SHARE <= given[name] <= _MAX_SHARE + 1e-9:
            cause = f"A {name} of {100 * given[name]:g}% is out of range."
            raise InputError(cause, f"Give {_MIN_SHARE} (50%) to {_MAX_SHARE} (99.9%).")
        given[name] = round(given[name], 6)
    if (rule := given.get("stopping_rule")) is not None and rule not in RULES:
        raise InputError(f"There is no stopping rule {rule!r}.", f"Use {' or '.join(RULES)}.")
    if "ranker" in given:
        review_ranker(given["ranker"])
    with catalogue.writing() as state:
        for name, value in given.items():
            if state.settings[name] != (text := str(value).strip()):
                catalogue.store.append(Entry(reviewer, name, value=text))


def _as_known(text: str, known: list[str]) -> str:
    """Typed in another letter case, a name or a reason is still the same one."""
    return text if text in known else next((k for k in known if k.lower() == text.lower()), text)
