"""What a project's records and log add up to."""

from collections import Counter, defaultdict
from typing import cast

from spacy_pu.defaults import RANKER, STOPPING_RULE
from spacy_pu.errors import InputError
from spacy_pu.screening.project.results import Choice, Decision
from spacy_pu.screening.project.store import Entry, Store
from spacy_pu.screening.stopping import CONFIDENCE, TARGET_RECALL

REGROUPING_ACTIONS = ("add", "remove", "same", "different")
# After these, the old order is not worth showing while the new one is fitted.
_RERANKING_ACTIONS = ("add", "remove", "seed", "unseed", "question", "import", "ranker")


class State:
    """The publications, and the log replayed over them.

    A publication's id is that of its first record. The log names records, so that a decision
    survives when duplicates are merged or split.

    search_of: for each publication, the first search that found it, or 0 if only a seed file did.
    decisions: for each reviewer and publication, in reading order, the entries not taken back.
    seeds: these count as included for every reviewer, whatever was decided on them.
    changes: how many entries each reviewer has made on records.
    names: the reviewer who last decided under each login.
    position: the last row of the log that was applied.
    imported_at, reranked_at: the last row that changed the sources, and that needs a new order.
    """

    def __init__(self, store: Store) -> None:
        self.publication_of: dict[int, int] = {}
        self.duplicates: dict[int, list[int]] = {}
        self.search_of: dict[int, int] = {}
        for record, publication, search in store.rows(
            "SELECT id, publication, search FROM records ORDER BY id"
        ):
            self.publication_of[record] = publication
            if record != publication:
                self.duplicates.setdefault(publication, []).append(record)
            earlier = self.search_of.get(publication) or search
            self.search_of[publication] = min(earlier, search or earlier)
        self.search_sizes = Counter(search for search in self.search_of.values() if search)
        self.seeds: set[int] = set()
        self.decisions: dict[str, dict[int, list[Entry]]] = {}
        self.undoable: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self.resolutions: dict[int, Entry] = {}
        self.changes: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        self.rankers: list[tuple[str, str]] = []  # the registered name, and "words" or encoder
        self.settings = {"question": "", "full_text": "", "ranker": RANKER}
        self.settings |= {"stopping_rule": STOPPING_RULE}
        self.settings |= {"recall": str(TARGET_RECALL), "confidence": str(CONFIDENCE)}
        self.position = self.imported_at = self.reranked_at = 0
        self._distinct: set[frozenset[int | None]] = set()
        self.apply(store.entries_after(0))
        self.doubtful = self._unjudged(store.rows("SELECT * FROM doubtful ORDER BY rowid"))

    def apply(self, entries: list[tuple[int, Entry]]) -> None:
        """Replay further rows of the log."""
        for position, entry in entries:
            self.position = position
            if entry.action in _RERANKING_ACTIONS:
                self.reranked_at = position
            if entry.action in ("add", "remove"):
                self.imported_at = position
            elif entry.action == "sign":
                self.names[entry.value] = entry.reviewer
            elif entry.action == "ranked":
                self.rankers.append((entry.note, entry.value))
            elif entry.action in self.settings:
                self.settings[entry.action] = entry.value
            elif publication := self.publication_of.get(entry.record or 0):
                self._apply_to(publication, entry)
                self.changes[entry.reviewer] += 1

    def _apply_to(self, publication: int, entry: Entry) -> None:
        match entry.action:
            case "decide" | "import":
                stack = self.decisions.setdefault(entry.reviewer, {}).setdefault(publication, [])
                if stack and stack[-1].value != entry.value:
                    self.resolutions.pop(publication, None)  # it settled another disagreement
                stack.append(entry)
                if entry.action == "decide":
                    self.undoable[entry.reviewer][entry.key] = entry
            case "undo" if undone := self.undoable[entry.reviewer].pop(entry.value, None):
                own = self.decisions[entry.reviewer]
                own[publication].remove(undone)
                if not own[publication] or own[publication][-1].value != undone.value:
                    self.resolutions.pop(publication, None)
                if not own[publication]:
                    del own[publication]
            case "resolve":
                self.resolutions[publication] = entry
            case "seed":
                self.seeds.add(publication)
            case "unseed":
                self.seeds.discard(publication)
            case "different":
                other = self.publication_of.get(int(entry.value))
                self._distinct.add(frozenset((publication, other)))

    def _unjudged(self, pairs: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
        left, seen = [], set(self._distinct)
        for first, second, reason in pairs:
            both = frozenset(map(self.publication_of.get, (first, second)))
            if len(both) == 2 and None not in both and both not in seen:
                seen.add(both)
                left.append((self.publication_of[first], self.publication_of[second], reason))
        return left

    def publication(self, record: int) -> int:
        """Return the id of a record's publication."""
        if record not in self.publication_of:
            raise InputError(f"There is no record {record!r}.", "Use an id from this project.")
        return self.publication_of[record]

    def members(self, publication: int) -> list[int]:
        """Return the ids of a publication's records."""
        return [publication, *self.duplicates.get(publication, ())]

    def latest(self, reviewer: str, publication: int) -> Entry | None:
        """Return the reviewer's standing decision on a publication, if there is one."""
        stack = self.decisions.get(reviewer, {}).get(publication)
        return stack[-1] if stack else None

    def choices(self, reviewer: str) -> dict[int, str]:
        """A reviewer's choice on each publication, in reading order. The seeds are left out."""
        own = self.decisions.get(reviewer, {})
        return {p: stack[-1].value for p, stack in own.items() if p not in self.seeds}

    def reviewers(self) -> list[str]:
        """The reviewers who have a decision."""
        return [name for name, own in self.decisions.items() if own]

    def is_unread(self, reviewer: str, publication: int) -> bool:
        """Whether it waits to be screened. A former seed that no search found does not."""
        is_dealt_with = publication in self.seeds or self.latest(reviewer, publication)
        return bool(self.search_of.get(publication)) and not is_dealt_with

    def deciding_entries(self, publication: int) -> list[Entry]:
        """The resolution, or else every reviewer's decision."""
        resolution = self.resolutions.get(publication)
        return [resolution] if resolution else self.own_entries(publication)

    def own_entries(self, publication: int) -> list[Entry]:
        """Every reviewer's decision."""
        return [own[publication][-1] for own in self.decisions.values() if publication in own]

    def joint_choices(self) -> dict[int, str]:
        """The choice that stands for all reviewers, which is "conflict" where they differ."""
        choices = dict.fromkeys(self.seeds, "include")
        for publication in set(self.resolutions).union(*self.decisions.values()) - self.seeds:
            values = {entry.value for entry in self.deciding_entries(publication)}
            choices[publication] = values.pop() if len(values) == 1 else "conflict"
        return choices


def as_decision(entry: Entry) -> Decision:
    """Return a row of the log as the Decision that callers see."""
    return Decision(cast(Choice, entry.value), entry.reason, entry.note, entry.reviewer, entry.time)
