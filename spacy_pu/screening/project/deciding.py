"""Offering records, and writing decisions and resolutions to the log, at either stage."""

import getpass
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.database import new_key
from spacy_pu.screening.project.highlights import highlights
from spacy_pu.screening.project.ordering import Ordering
from spacy_pu.screening.project.project import ReviewBase
from spacy_pu.screening.project.results import CHOICES, Record
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import CHANGE, RANKING, Entry
from spacy_pu.screening.project.votes import Votes, as_known, joined


class DecidingMixin(ReviewBase):
    """The methods of a Review that offer records, and take decisions on titles and abstracts."""

    _ordering: Ordering

    def next(self, *, marks: bool = True, second_votes: bool = False) -> Record | None:
        """Return the record to read, the same until it is decided, or None if all are read.

        second_votes: offer only records that await a second vote.
        """
        with self._project.reading():
            if not (offer := self._ordering.next(self.reviewer, second_votes=second_votes)):
                return None
            return replace(self.record(offer.publication, marks=marks), offered=offer.why)

    def record(self, record: int, *, marks: bool = True) -> Record:
        """Return a record's publication. `marks` adds the spans of the words to highlight."""
        with self._project.reading() as state:
            members = state.members(state.publication(record))
            found = self._project.record(state, members, self.reviewer)
            if not marks:
                return found
            title, abstract = self._ordering.marks(state, self.reviewer, found.reference)
            return highlights(state, replace(found, title_marks=title, abstract_marks=abstract))

    def decide(
        self,
        record: int,
        choice: str,
        *,
        reason: str | None = None,
        note: str | None = None,
        request_id: str | None = None,
        only_if_undecided: bool = False,
    ) -> Record:
        """Include, exclude or mark as maybe, and return the record with the decision that stands.

        reason, note: if one is left out, a decision that is changed keeps its own.
        request_id: a call that repeats one changes nothing.
        only_if_undecided: let an earlier choice stand, and add the reason and the note to it.
        """
        with self._project.writing() as state:
            publication = state.publication(record)
            entry = self._entry(state, "decide", publication, choice, CHOICES, request_id)
            if publication in state.seeds and not only_if_undecided:
                raise InputError("A seed counts as included.", "Remove it as a seed first.")
            if publication not in state.seeds and not state.search_of[publication]:
                raise InputError(
                    "No search found this record.", "Make it a seed again, or leave it."
                )
            earlier = state.screening.latest(self.reviewer, publication)
            entry = with_remarks(state, entry, earlier, reason, note, only_if_undecided)
            is_repeat = only_if_undecided and earlier and _says(entry) == _says(earlier)
            if not (is_repeat or publication in state.seeds or self._project.has_key(entry.key)):
                self._log_vote(state, entry if earlier else self._as_offered(state, entry))
        return self.record(record, marks=False)

    def undo(self, *, request_id: str | None = None) -> Record | None:
        """Take back the last decision or change, and return its record if there was one."""
        with self._project.reading():
            with self._project.writing() as state:
                undone = self._undo(state.screening, request_id)
            if not undone or undone.record not in state.publication_of:
                return None
            state, publication = self._project.state(), state.publication(undone.record or 0)
            if undone.offered not in ("", CHANGE):
                self._ordering.queue.offer(state, self.reviewer, publication, undone.offered)
            return self.record(publication, marks=False)

    def resolve(
        self,
        record: int,
        choice: str,
        *,
        reason: str | None = None,
        note: str | None = None,
        request_id: str | None = None,
    ) -> None:
        """Settle a conflict. The reviewers' own decisions, and so their agreement, stay."""
        with self._project.writing() as state:
            entry = self._entry(state, "resolve", record, choice, CHOICES, request_id)
            self._resolve(state, state.screening, entry, reason, note)

    def _entry(
        self,
        state: State,
        action: str,
        record: int,
        choice: str,
        choices: Sequence[str],
        key: str | None,
    ) -> Entry:
        if choice not in choices:
            raise InputError(f"{choice!r} is not a decision.", f"Use one of {', '.join(choices)}.")
        shown = self._project.shown_record(state, state.publication(record))
        return Entry(self.reviewer, action, shown, choice, key=key or new_key())

    def _as_offered(self, state: State, entry: Entry) -> Entry:
        """Add why the record was offered, and log the model behind that if it is new."""
        offers = self._ordering.queue.offers(state, self.reviewer)
        if not (offer := offers.get(state.publication(entry.record or 0))):
            return entry
        if offer.why == RANKING and (model := self._ordering.model(state, self.reviewer)):
            folder = Path(model.encoder)
            basis = folder.name if folder.is_absolute() else model.encoder or "words"
            if (model.ranker, basis) not in state.rankers:
                self._project.append(Entry(self.reviewer, "ranked", value=basis, note=model.ranker))
        return replace(entry, offered=offer.why)

    def _log_vote(self, state: State, entry: Entry) -> None:
        if state.names.get(_login()) != self.reviewer:
            self._project.append(Entry(self.reviewer, "sign", value=_login()))
        self._project.append(entry)

    def _undo(self, votes: Votes, key: str | None) -> Entry | None:
        """Return the vote that is taken back, or for a repeated request the entry that did it."""
        if repeated := self._project.rows("SELECT record FROM log WHERE key = ?", key):
            return Entry(self.reviewer, "undo", repeated[0][0])
        if last := next(reversed(votes.undoable[self.reviewer].values()), None):
            undo = Entry(self.reviewer, "undo", last.record, last.origin, key=key or new_key())
            self._project.append(undo)
        return last

    def _resolve(
        self, state: State, votes: Votes, entry: Entry, reason: str | None, note: str | None
    ) -> Entry:
        publication = state.publication(entry.record or 0)
        if not votes.differ(votes.counted(publication)):
            raise InputError("The reviewers do not differ on this record.", "Change a decision.")
        earlier = next(reversed(votes.resolved_by(publication)), None)
        entry = with_remarks(state, entry, earlier, reason, note)
        if not self._project.has_key(entry.key):
            self._project.append(entry)
        return entry


def with_remarks(
    state: State,
    entry: Entry,
    earlier: Entry | None,
    reason: str | None,
    note: str | None,
    earlier_stands: bool = False,
) -> Entry:
    """Give an entry its reason and note. Those of the entry that it replaces are never dropped."""
    old_reason, old_note = (earlier.reason, earlier.note) if earlier else ("", "")
    reason = old_reason if reason is None else as_known(" ".join(reason.split()), state.reasons)
    note = old_note if note is None else re.sub(r"\r\n?", "\n", note).strip()
    if earlier and earlier_stands:
        is_kept = reason in ("", old_reason) or (entry.value == earlier.value and not old_reason)
        note = joined([old_note, note, "" if is_kept else f"Also: {reason}"])
        entry, reason = replace(entry, value=earlier.value), old_reason or reason * is_kept
    return replace(entry, reason=reason, note=note, offered=CHANGE if earlier else "")


def reviewer_name(state: State, name: str | None) -> str:
    """Return the name as the project spells it. The default is the one last used by this login."""
    if name is None:
        name = state.names.get(_login(), _login())
    if not (name := " ".join(name.split())):
        raise InputError("The reviewer's name is empty.", "Give a name or initials.")
    return as_known(name, [*state.screening.stacks, *state.full_text.stacks])


def _says(entry: Entry) -> tuple[str, str, str]:
    return entry.value, entry.reason, entry.note


def _login() -> str:
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "reviewer"
