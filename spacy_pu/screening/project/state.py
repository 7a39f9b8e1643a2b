"""What a project's records and log add up to."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, cast

from spacy_pu.defaults import RANKER, STOPPING_RULE
from spacy_pu.screening.checking import Target
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.results import PREVIOUS_REVIEW, Choice, Decision
from spacy_pu.screening.project.store import Entry, Store
from spacy_pu.screening.project.votes import AWAITING, CONFLICT, KEPT, Votes
from spacy_pu.screening.stopping import CONFIDENCE, TARGET_RECALL

# After these, the log is replayed from its start.
REGROUPING_ACTIONS = ("add", "remove", "describe", "same", "different", "undo_pair", "undo_merge")
# After these, the old order is not worth showing while the new one is fitted.
_RERANKING_ACTIONS = (
    *("add", "remove", "seed", "unseed", "import", "undo_merge"),
    *("question", "criteria", "ranker"),
)
PROTOCOL = {
    **dict.fromkeys(("question", "criteria", "exclusion_criteria", "reasons"), ""),
    **{"include_words": "", "exclude_words": "", "votes": "1", "share_work": "no"},
}
SETTINGS = PROTOCOL | {
    **{"stopping_rule": STOPPING_RULE, "recall": str(TARGET_RECALL), "confidence": str(CONFIDENCE)},
    **{"ranker": RANKER, "sample_seed": "0"},
    "full_text": "",  # counts that were typed before there was a full-text stage
}


class State(Catalogue):
    """The publications, and the log replayed over them.

    The log names records, so that a decision survives when duplicates are merged or split.

    seeds: each with its position in the log. They count as included, whatever was decided on them.
    previous: the publications that the review's previous version had finished with.
    previous_counts: the full-text counts that were typed for that version.
    stop: the entry of the stop, unless it has been withdrawn. `has_stopped` stays true.
    touched: the publication of each entry that names a record, in order.
    changes: how many of those entries each reviewer has made. Resolutions are under "", for all.
    names: the reviewer who last decided under each login.
    position: the last row of the log that was applied.
    imported_at, reranked_at: the last row that changed the sources, and that needs a new order.
    derived: where other modules keep what they have computed from this state.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store, entries := store.standing_entries())
        self.seeds: dict[int, int] = {}
        self.screening, self.full_text = Votes(), Votes(one_reason=True)
        self.pilot: dict[int, None] = {}  # an ordered set
        self.studies: dict[int, str] = {}
        self.retractions: dict[int, Entry] = {}  # by record
        self.pairs: list[Entry] = []
        self.merges: list[Entry] = []
        self.previous: set[int] = set()
        self.previous_counts = ""
        self._reasons: dict[str, str] = {}  # by their lower case
        self.stop: Entry | None = None
        self.has_stopped = False
        self.touched: list[int] = []
        self.changes: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        self.rankers: list[tuple[str, str]] = []  # the registered name, and "words" or encoder
        self.settings = dict(SETTINGS)
        self.position = self.imported_at = self.reranked_at = 0
        self.derived: dict[Any, Any] = {}
        self._updated_at = self.first_new_source and self.files[self.first_new_source].added_at
        self.apply(entries)
        self.doubtful = self._unjudged(store.rows("SELECT * FROM doubtful ORDER BY rowid"))
        files = self.files.items()
        sources = {source for source, file in files if file.description.kind == PREVIOUS_REVIEW}
        self.included_before = {p for p in self.seeds if sources & self._sources(p)}

    def apply(self, entries: Iterable[Entry]) -> None:
        """Replay further rows of the log."""
        for entry in entries:
            self.position, action = entry.position, entry.action
            if self.position == self._updated_at:
                self._close_version()
            if action in _RERANKING_ACTIONS:
                self.reranked_at = self.position
            if action in ("add", "remove", "undo_merge"):
                self.imported_at = self.position
            elif action == "sign":
                self.names[entry.value] = entry.reviewer
            elif action == "ranked":
                self.rankers.append((entry.note, entry.value))
            elif action == "merge":
                self.merges.append(entry)
            elif action in ("stop", "reopen"):
                self.stop, self.has_stopped = entry if action == "stop" else None, True
            elif action in self.settings:
                self.settings[action] = entry.value
                if action == "reasons":
                    self._reasons = {reason.lower(): reason for reason in entry.value.splitlines()}
            elif publication := self.publication_of.get(entry.record or 0):
                self._apply_to(publication, entry)

    def _apply_to(self, publication: int, entry: Entry) -> None:
        match entry.action:
            case "decide" | "import":
                self.screening.add(publication, entry)
            case "assess":
                self.full_text.add(publication, entry)
            case "undo":
                self.screening.undo(publication, entry)
                self.full_text.undo(publication, entry)
            case "resolve" | "resolve_report":
                votes = self.screening if entry.action == "resolve" else self.full_text
                votes.resolutions.setdefault(publication, []).append(entry)
            case "seed":
                self.seeds.setdefault(publication, entry.position)
            case "unseed":
                self.seeds.pop(publication, None)
            case "pilot":
                self.pilot[publication] = None
            case "study":
                self.studies[publication] = entry.value
            case "retraction":
                self.retractions[entry.record or 0] = entry
            case "same" | "different":
                self.pairs.append(entry)
                if entry.action == "same" and self._hides_a_vote(publication):
                    del self.screening.resolutions[publication]
        if entry.reason and entry.value == "exclude":
            self._reasons.setdefault(entry.reason.lower(), entry.reason)
        if publication in self.previous and not self._is_finished(publication):
            self.previous.remove(publication)
        self.touched.append(publication)
        self.changes["" if entry.action == "resolve" else entry.reviewer] += 1

    def _hides_a_vote(self, publication: int) -> bool:
        """Whether a resolution to exclude one copy would overrule a vote to keep another."""
        resolved = {
            e.record for e in self.screening.resolved_by(publication) if e.value not in KEPT
        }
        kept = {vote.record for vote in self.screening.of(publication) if vote.value in KEPT}
        return bool(resolved and kept - resolved)

    def _close_version(self) -> None:
        if not self.full_text.reviewers():
            self.previous_counts, self.settings["full_text"] = self.settings["full_text"], ""
        self.previous = set(filter(self._is_finished, self.dealt_with()))

    def _is_finished(self, publication: int) -> bool:
        if (outcome := self.outcome(publication)) not in KEPT or self.previous_counts:
            return outcome in (*KEPT, "exclude")
        return self.report_outcome(publication) not in (None, AWAITING, CONFLICT)

    def _sources(self, publication: int) -> set[int]:
        return {self.origin(record)[0] for record in self.members(publication)}

    def _unjudged(self, pairs: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
        judged = ((entry.record or 0, int(entry.value)) for entry in self.pairs)
        left, seen = [], {frozenset(map(self.publication_of.get, pair)) for pair in judged}
        for first, second, reason in pairs:
            both = frozenset(map(self.publication_of.get, (first, second)))
            if len(both) == 2 and None not in both and both not in seen:
                seen.add(both)
                left.append((self.publication_of[first], self.publication_of[second], reason))
        return left

    @property
    def reasons(self) -> list[str]:
        """The team's list of reasons, followed by those that were first used since it was set."""
        return list(self._reasons.values())

    @property
    def target(self) -> Target:
        """The stopping rule and its target."""
        recall, confidence = float(self.settings["recall"]), float(self.settings["confidence"])
        return Target(self.settings["stopping_rule"], recall, confidence)

    @property
    def votes_needed(self) -> int:
        """How many votes decide a record or a report."""
        return int(self.settings["votes"])

    @property
    def is_team(self) -> bool:
        """Whether the reviewers read as one, with one stopping test between them."""
        return self.votes_needed > 1 or self.settings["share_work"] == "yes"

    @property
    def query(self) -> str:
        """The text that the ranker reads as one more relevant record."""
        return "\n".join(filter(None, (self.settings["question"], self.settings["criteria"])))

    def changes_for(self, reviewer: str) -> int:
        """How many entries have been made that the reviewer's ranking may learn from."""
        return len(self.touched) if self.is_team else self.changes[reviewer] + self.changes[""]

    def choices(self, reviewer: str) -> dict[int, str]:
        """A reviewer's choice on each publication, in reading order. The seeds are left out."""
        own = (p for p in self.screening.stacks.get(reviewer, ()) if p not in self.seeds)
        return {p: vote.value for p in own if (vote := self.screening.latest(reviewer, p))}

    def is_unread(self, reviewer: str, publication: int) -> bool:
        """Whether the reviewer has yet to screen it. A former seed that no search found is not."""
        has_voted = publication in self.screening.stacks.get(reviewer, ())
        return bool(self.search_of.get(publication)) and not (
            has_voted or publication in self.seeds
        )

    def dealt_with(self) -> set[int]:
        """The publications that have anyone's vote, and the seeds."""
        return self.screening.publications().union(self.seeds)

    def outcome(self, publication: int) -> str | None:
        """What stands for all reviewers on a title and abstract. See `Votes.outcome`."""
        if publication in self.seeds:
            return "include"
        return self.screening.outcome(publication, self.votes_needed)

    def outcomes(self) -> dict[int, str]:
        """The outcome of each publication that has one, by ascending id."""
        return {p: outcome for p in sorted(self.dealt_with()) if (outcome := self.outcome(p))}

    def report_outcome(self, publication: int) -> str | None:
        """What stands for all reviewers on a full text."""
        return self.full_text.outcome(publication, self.votes_needed)

    def sought(self) -> list[int]:
        """The publications that go on to the full-text stage."""
        return sorted(filter(self.is_sought, self.dealt_with()))

    def is_sought(self, publication: int) -> bool:
        """Whether screening has kept it, and no earlier version has counted its report."""
        is_counted = self.previous_counts and publication in self.previous
        is_done = is_counted or publication in self.included_before
        return not is_done and self.outcome(publication) in KEPT


def as_decision(entry: Entry) -> Decision:
    """Return a row of the log as the Decision that callers see."""
    time = datetime.fromisoformat(entry.time).astimezone(UTC).isoformat()
    return Decision(cast(Choice, entry.value), entry.reason, entry.note, entry.reviewer, time)
