"""Offering records, and writing decisions and settings to the log."""

import getpass
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.database import new_key
from spacy_pu.screening.project.ordering import Ordering, review_ranker
from spacy_pu.screening.project.project import ReviewBase
from spacy_pu.screening.project.results import CHOICES, Record
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.stopping import check_rule

_MIN_SHARE, _MAX_SHARE = 0.5, 0.999


class DecidingMixin(ReviewBase):
    """The methods of a Review that offer records, and take decisions and settings."""

    _ordering: Ordering

    def next(self, *, marks: bool = True) -> Record | None:
        """Return the record to read, the same until it is decided, or None if all are read."""
        with self._project.reading():
            publication = self._ordering.next(self.reviewer)
            return self.record(publication, marks=marks) if publication else None

    def record(self, record: int, *, marks: bool = True) -> Record:
        """Return a record's publication. `marks` adds the spans of the words that speak for it."""
        with self._project.reading() as state:
            members = state.members(state.publication(record))
            found = self._project.record(state, members, self.reviewer)
            if not marks:
                return found
            title, abstract = self._ordering.marks(state, self.reviewer, found.reference)
            return replace(found, title_marks=title, abstract_marks=abstract)

    def decide(
        self,
        record: int,
        choice: str,
        *,
        reason: str = "",
        note: str = "",
        request_id: str | None = None,
        only_if_undecided: bool = False,
    ) -> Record:
        """Include, exclude or mark as maybe, and return the record with the decision that stands.

        A call that repeats a `request_id` changes nothing.
        """
        entry = self._entry("decide", record, choice, reason, note, request_id)
        with self._project.writing() as state:
            is_unread = state.is_unread(self.reviewer, state.publication(record))
            if not self._project.has_key(entry.key) and (is_unread or not only_if_undecided):
                self._log_decision(state, state.publication(record), entry)
        return self.record(record, marks=False)

    def undo(self, *, request_id: str | None = None) -> Record | None:
        """Take back the last decision or change, and return its record if there was one."""
        with self._project.writing() as state:
            if repeated := self._project.rows("SELECT record FROM log WHERE key = ?", request_id):
                publication = state.publication_of.get(repeated[0][0])
                return self.record(publication, marks=False) if publication else None
            if not (last := next(reversed(state.undoable[self.reviewer].values()), None)):
                return None
            key = request_id or new_key()
            self._project.append(Entry(self.reviewer, "undo", last.record, last.key, key=key))
            publication = state.publication(last.record or 0)
            if last.in_order:
                self._ordering.offered(self._project.state(), self.reviewer).append(publication)
            return self.record(publication, marks=False)

    def reasons(self) -> list[str]:
        """This reviewer's reasons for exclusion, in order of first use."""
        with self._project.reading() as state:
            stacks = state.decisions.get(self.reviewer, {}).values()
            used = (
                e.reason for stack in stacks for e in stack if e.reason and e.value == "exclude"
            )
            return list(dict.fromkeys(used))

    def resolve(
        self,
        record: int,
        choice: str,
        *,
        reason: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> None:
        """Settle a conflict. The reviewers' own decisions, and so their agreement, stay."""
        entry = self._entry("resolve", record, choice, reason, note, request_id)
        with self._project.writing() as state:
            publication = state.publication(record)
            if len({own.value for own in state.own_entries(publication)}) < 2:
                raise InputError(
                    "The reviewers do not differ on this record.", "Change a decision."
                )
            if not self._project.has_key(entry.key):
                self._project.append(replace(entry, record=publication))

    def configure(
        self,
        *,
        question: str | None = None,
        recall: float | None = None,
        confidence: float | None = None,
        full_text: str | None = None,
        stopping_rule: str | None = None,
        ranker: str | None = None,
    ) -> None:
        """Change the settings that are given, for every reviewer.

        recall, confidence: the stopping test's target.
        full_text: a free text on the full-text stage.
        stopping_rule: biased-urn or hypergeometric.
        ranker: a ranker's short or registered name.
        """
        given = {"question": question, "full_text": full_text}
        given |= {"stopping_rule": stopping_rule, "ranker": ranker}
        for name, share in (("recall", recall), ("confidence", confidence)):
            if share is not None and not _MIN_SHARE <= share <= _MAX_SHARE + 1e-9:
                cause = f"A {name} of {100 * share:g}% is out of range."
                raise InputError(cause, f"Give {_MIN_SHARE} (50%) to {_MAX_SHARE} (99.9%).")
            given[name] = None if share is None else str(round(share, 6))
        if stopping_rule is not None:
            check_rule(stopping_rule)
        if ranker is not None:
            review_ranker(ranker)
        with self._project.writing() as state:
            for name, value in given.items():
                if value is not None and state.settings[name] != value.strip():
                    self._project.append(Entry(self.reviewer, name, value=value.strip()))

    @property
    def question(self) -> str:
        """The written review question, or an empty string."""
        return self._project.state().settings["question"]

    @property
    def full_text(self) -> str:
        """The free text on the full-text stage, or an empty string."""
        return self._project.state().settings["full_text"]

    @property
    def ranker(self) -> str:
        """The name of the ranker that orders the records."""
        return self._project.state().settings["ranker"]

    def _entry(
        self, action: str, record: int, choice: str, reason: str, note: str, key: str | None
    ) -> Entry:
        if choice not in CHOICES:
            raise InputError(f"{choice!r} is not a decision.", f"Use one of {', '.join(CHOICES)}.")
        reason, note = " ".join(reason.split()), re.sub(r"\r\n?", "\n", note).strip()
        return Entry(self.reviewer, action, record, choice, reason, note, key=key or new_key())

    def _log_decision(self, state: State, publication: int, entry: Entry) -> None:
        """Log whether the ranking offered its record too, and any login or model that is new."""
        reviewer, append = self.reviewer, self._project.append
        if publication in state.seeds:
            raise InputError("A seed counts as included.", "Remove it as a seed first.")
        if not state.search_of[publication]:
            raise InputError("No search found this record.", "Make it a seed again, or leave it.")
        if state.names.get(_login()) != reviewer:
            append(Entry(reviewer, "sign", value=_login()))
        in_order = publication in self._ordering.offered(state, reviewer)
        if in_order and (model := self._ordering.model(state, reviewer)):
            folder = Path(model.encoder)
            basis = folder.name if folder.is_absolute() else model.encoder or "words"
            if (model.ranker, basis) not in state.rankers:
                append(Entry(reviewer, "ranked", value=basis, note=model.ranker))
        reason = entry.reason and _as_known(entry.reason, self.reasons())
        append(replace(entry, record=publication, reason=reason, in_order=in_order))


def reviewer_name(state: State, name: str | None) -> str:
    """Return the name as the project spells it. The default is the one last used by this login."""
    if name is None:
        name = state.names.get(_login(), _login())
    if not (name := " ".join(name.split())):
        raise InputError("The reviewer's name is empty.", "Give a name or initials.")
    return _as_known(name, list(state.decisions))


def _login() -> str:
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "reviewer"


def _as_known(text: str, known: list[str]) -> str:
    """Typed in another letter case, a name or a reason is still the same one."""
    return text if text in known else next((k for k in known if k.lower() == text.lower()), text)
