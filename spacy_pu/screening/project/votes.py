"""The votes of one stage of a review, and the outcome that they give each publication."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spacy_pu.screening.project.store import CHANGE, Entry

CONFLICT, AWAITING, NOT_RETRIEVED = "conflict", "awaiting", "not retrieved"
KEPT = ("include", "maybe")  # both go forward to the full text
_MOST_INCLUSIVE_FIRST = (*KEPT, "exclude", NOT_RETRIEVED)


class Votes:
    """Each reviewer's votes and the resolutions, on titles and abstracts or on full texts.

    stacks: for each reviewer and publication, in reading order, the entries not taken back.
    undoable: each reviewer's entries that can be taken back, by key, the latest last.
    undone: each reviewer's last entry to be taken back, for each publication.
    one_reason: whether exclusions for different reasons are a conflict.
    """

    def __init__(self, *, one_reason: bool = False) -> None:
        self.stacks: dict[str, dict[int, list[Entry]]] = {}
        self.undoable: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self.undone: dict[tuple[str, int], Entry] = {}
        self.resolutions: dict[int, list[Entry]] = {}
        self._one_reason = one_reason

    def add(self, publication: int, entry: Entry) -> None:
        """Count a vote."""
        before = self.latest(entry.reviewer, publication)
        self.stacks.setdefault(entry.reviewer, {}).setdefault(publication, []).append(entry)
        if entry.action != "import":
            self.undoable[entry.reviewer][entry.origin] = entry
        self._reopen_if_changed(publication, before)

    def undo(self, publication: int, entry: Entry) -> None:
        """Take back the vote that an entry names, if it is of this stage."""
        if undone := self.undoable[entry.reviewer].pop(entry.value, None):
            before, own = self.latest(entry.reviewer, publication), self.stacks[entry.reviewer]
            own[publication].remove(undone)
            if not own[publication]:
                del own[publication]
            self.undone[entry.reviewer, publication] = undone
            self._reopen_if_changed(publication, before)

    def latest(self, reviewer: str, publication: int) -> Entry | None:
        """Return the reviewer's standing vote on a publication, if there is one.

        Of votes on copies that were merged later, the most inclusive stands, with all their notes.
        """
        if not (stack := self.stacks.get(reviewer, {}).get(publication)):
            return None
        if len(stack) == 1:
            return stack[0]
        by_record = {entry.record: entry for entry in _since_last_change(stack)}.values()
        best = min(by_record, key=lambda e: (_MOST_INCLUSIVE_FIRST.index(e.value), not e.reason))
        others = [entry for entry in by_record if entry is not best]
        reasons = (f"A copy: {e.value}, {e.reason}" for e in others if e.reason not in best.reason)
        return replace(best, note=joined([best.note, *(e.note for e in others), *reasons]))

    def of(self, publication: int) -> list[Entry]:
        """Every reviewer's standing vote."""
        return [vote for name in self.stacks if (vote := self.latest(name, publication))]

    def counted(self, publication: int) -> list[Entry]:
        """The votes that count. That one reviewer lacks a paper is moot once another has it."""
        votes = self.of(publication)
        return [vote for vote in votes if vote.value != NOT_RETRIEVED] or votes

    def resolved_by(self, publication: int) -> list[Entry]:
        """The resolutions that stand. There are several if they were made in different files."""
        stack = self.resolutions.get(publication)
        if not stack or not self.differ(self.counted(publication)):
            return []
        return list({entry.reviewer: entry for entry in _since_last_change(stack)}.values())

    def differ(self, entries: Iterable[Entry]) -> bool:
        """Whether votes differ at all. Include against maybe does, but is no conflict."""
        has_reason = "exclude" if self._one_reason else None
        return len({(e.value, e.value == has_reason and e.reason.lower()) for e in entries}) > 1

    def deciding(self, publication: int) -> list[Entry]:
        """The resolutions, or else the votes."""
        return self.resolved_by(publication) or self.counted(publication)

    def outcome(self, publication: int, votes_needed: int = 1) -> str | None:
        """Return the choice that stands for all, CONFLICT, AWAITING, or None without a vote."""
        if not (entries := self.deciding(publication)):
            return None
        best = min((entry.value for entry in entries), key=_MOST_INCLUSIVE_FIRST.index)
        if self.differ(entries) and any(entry.value not in KEPT for entry in entries):
            return CONFLICT
        is_short = votes_needed > 1 and len(self.counted(publication)) < votes_needed
        return AWAITING if is_short and best != NOT_RETRIEVED else best

    def reason(self, publication: int) -> str:
        """The first reason that is given for an exclusion, by a resolution or else by a vote."""
        entries = [*self.resolved_by(publication), *self.of(publication)]
        return next((e.reason for e in entries if e.value == "exclude" and e.reason), "")

    def publications(self) -> set[int]:
        """The publications that have a vote."""
        return set[int]().union(*self.stacks.values())

    def reviewers(self) -> list[str]:
        """The reviewers who have a vote."""
        return [name for name, own in self.stacks.items() if own]

    def _reopen_if_changed(self, publication: int, before: Entry | None) -> None:
        """A resolution settles one disagreement, and not the one after a vote has changed."""
        if before and publication in self.resolutions:
            now = self.latest(before.reviewer, publication)
            if not now or self.differ([before, now]):
                del self.resolutions[publication]


def joined(notes: Iterable[str]) -> str:
    """Join notes with line breaks, leaving out any that another holds."""
    unique = list(dict.fromkeys(filter(None, notes)))
    lines = [set(note.splitlines()) for note in unique]
    return "\n".join(
        n for n, own in zip(unique, lines, strict=True) if not any(map(own.__lt__, lines))
    )


def as_known(text: str, known: Sequence[str]) -> str:
    """Typed in another letter case, a name or a reason is still the same one."""
    return text if text in known else next((k for k in known if k.lower() == text.lower()), text)


def _since_last_change(stack: Sequence[Entry]) -> Sequence[Entry]:
    return stack[
        max((at for at, entry in enumerate(stack) if entry.offered == CHANGE), default=0) :
    ]
