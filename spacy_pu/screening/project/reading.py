"""Following the log to keep each reader's stopping test and check up to date.

A reader is one reviewer, or the whole team where it shares the work.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy

from spacy_pu.screening.checking import UNREAD, Check, Reading, Target, check
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import (
    FOUND_AGAIN,
    NO_ABSTRACT,
    OTHER_LANGUAGE,
    RANKING,
    SAMPLE,
    SECOND_VOTE,
    SPLIT_OFF,
)
from spacy_pu.screening.project.votes import CONFLICT

_MAX_TITLES_ONLY = 0.8  # of a search. Beyond this, titles are what the ranker learns from.
_FLAG_COUNT = 8


class Layout:
    """What is known of each publication before it is read, in arrays by ascending id.

    keys: uniform random numbers, which depend on its text and on the project's seed alone.
    kinds: for each reason why a publication must be read before a stop, which ones it holds for.
    """

    def __init__(self, state: State) -> None:
        self.ids = numpy.array(list(state.search_of), dtype="int64")
        searches = numpy.array(list(state.search_of.values()), dtype="int64")
        self.rows = {s: numpy.flatnonzero(searches == s) for s in sorted(state.search_sizes)}
        records = state.records
        owners = self.ids.searchsorted(records["publication"])
        has_abstract, in_other_language = (
            numpy.bincount(owners, records[name], len(self.ids)) > 0
            for name in ("has_abstract", "in_other_language")
        )
        for rows in self.rows.values():
            has_abstract[rows] |= (~has_abstract[rows]).mean() > _MAX_TITLES_ONLY
        # Hidden behind its twin, such a record had no chance to be offered or drawn.
        splits = (e for e in state.pairs if e.action == "different" and json.loads(e.note))
        halves = [
            state.publication_of.get(r or 0, 0) for e in splits for r in (e.record, int(e.value))
        ]
        self.kinds = {
            NO_ABSTRACT: ~has_abstract,
            OTHER_LANGUAGE: in_other_language,
            FOUND_AGAIN: numpy.isin(self.ids, list(state.found_again)),
            SPLIT_OFF: numpy.isin(self.ids, halves),
        }
        # A copy from a seed file or a later search must not change the key.
        is_foreign = records["search"] != searches[owners]
        order = numpy.lexsort((records["fingerprint"], is_foreign, owners))
        firsts = order[numpy.unique(owners[order], return_index=True)[1]]
        self.keys = random_keys(records["fingerprint"][firsts], state.settings["sample_seed"])


def random_keys(fingerprints: numpy.ndarray, salt: str) -> numpy.ndarray:
    """Hash each fingerprint to a number between 0 and 1."""
    digests = (hashlib.sha256(salt.encode() + b" " + one).digest()[:8] for one in fingerprints)
    return numpy.frombuffer(b"".join(digests), dtype=">u8") / 2.0**64


class Needed(NamedTuple):
    """Publications that a stop still needs read, and why."""

    why: str
    ids: numpy.ndarray


@dataclass(frozen=True)
class Progress:
    """One reader's progress through one search.

    required: the publications that must be read, by kind, and `needed` the unread ones among them
        with the rest of the sample, once the check is due.
    awaiting: how many publications lack their second vote.
    """

    check: Check
    read: int
    included: int
    unread: int
    required: dict[str, int]
    sample: numpy.ndarray
    needed: list[Needed]
    awaiting: int

    @property
    def most_left(self) -> int:
        """How many publications a stop may yet need read, unless its check finds one."""
        needed = sum(len(one.ids) for one in self.needed) + self.check.follow_up
        return min(needed, self.unread) if self.check.is_due else self.unread


class Reader:
    """How one reviewer, or the team if the name is None, has read each publication."""

    def __init__(self, state: State, name: str | None) -> None:
        self._state, self._name, self._layout = state, name, layout(state)
        size = len(self._layout.ids)
        self._times, self._news = numpy.full(size, UNREAD), numpy.zeros(size, dtype="int64")
        self._flags = numpy.zeros((_FLAG_COUNT, size), dtype=bool)
        self._seen = 0, False
        self._progress: dict[Target, dict[int, Progress]] = {}

    def progress(self, target: Target) -> dict[int, Progress]:
        """Test each search alone: its records had no chance to be among the decisions before it."""
        state = self._state
        if (seen := (len(state.touched), state.has_stopped)) != self._seen:
            new, self._seen, self._progress = state.touched[self._seen[0] :], seen, {}
            for publication in set(new):
                self._update(publication)
        if target not in self._progress:
            searches = self._layout.rows.items()
            self._progress[target] = {s: self._search(rows, target) for s, rows in searches}
        return self._progress[target]

    def _update(self, publication: int) -> None:
        """Go by the decisions that stand, whoever made them, and take each doubt against a stop."""
        state, votes = self._state, self._state.screening
        names = votes.stacks if self._name is None else [self._name]
        stacks = [stack for n in names if (stack := votes.stacks.get(n, {}).get(publication))]
        first = min((stack[0] for stack in stacks), key=lambda e: e.position, default=None)
        standing, seeded = votes.outcome(publication), state.seeds.get(publication)
        is_kept = bool(seeded) or standing not in (None, "exclude")
        own = {vote.value for vote in votes.of(publication) if vote.reviewer in names}
        time = news = first.position if first else seeded or UNREAD
        if first and first.value == "exclude":
            # The ranker learns from an overturned exclusion, but not from an open conflict.
            overturned = [e.position for e in votes.deciding(publication) if standing != CONFLICT]
            news = seeded or max(overturned, default=time)
        is_read = bool(first and not seeded)
        flags = (
            is_read,
            first and first.offered == RANKING,
            first and first.offered == SAMPLE,
            is_kept and time != UNREAD,
            is_read and (standing == "include" or (standing == CONFLICT and "include" in own)),
            is_read and "include" in own,
            is_kept and time == UNREAD,
            not seeded and 0 < len(votes.of(publication)) < state.votes_needed,
        )
        row = self._layout.ids.searchsorted(publication)
        self._times[row], self._flags[:, row] = time, list(map(bool, flags))
        self._news[row] = news if is_kept and time != UNREAD else 0

    def _search(self, rows: numpy.ndarray, target: Target) -> Progress:
        times, ids = self._times[rows], self._layout.ids[rows]
        read, ranked, sampled, relevant, found, included, kept, awaiting = self._flags[:, rows]
        kinds = {why: flags[rows] for why, flags in self._layout.kinds.items()}
        unrankable, keys = kinds[NO_ABSTRACT] | kinds[OTHER_LANGUAGE], self._layout.keys[rows]
        required, news = numpy.any([kept, *kinds.values()], axis=0), int(self._news[rows].max())
        reading = Reading(times, ranked, sampled, relevant, found, unrankable, required, keys, news)
        result, is_unread, needed = check(reading, target), times == UNREAD, []
        left = is_unread.copy()
        # What withdrew a stop comes first, even if the rule no longer passes.
        if result.is_due or self._state.has_stopped:
            urgent = {SECOND_VOTE: kept} | {why: kinds[why] for why in (FOUND_AGAIN, SPLIT_OFF)}
            for why, flags in (urgent | kinds if result.is_due else urgent).items():
                needed.append(Needed(why, ids[left & flags]))
                left &= ~flags
        if result.is_due:
            needed.append(Needed(SAMPLE, ids[result.sample_left[left[result.sample_left]]]))
        return Progress(
            result,
            read=int(read.sum()),
            included=int(included.sum()),
            unread=int(is_unread.sum()),
            required={why: int((flags & (read | is_unread)).sum()) for why, flags in kinds.items()},
            sample=ids[result.sample],
            needed=[one for one in needed if len(one.ids)],
            awaiting=int(awaiting.sum()),
        )


def layout(state: State) -> Layout:
    """Return the state's Layout, which is computed once."""
    if (key := (Layout, state.settings["sample_seed"])) not in state.derived:
        state.derived[key] = Layout(state)
    return state.derived[key]


def progress(state: State, reviewer: str, target: Target | None = None) -> dict[int, Progress]:
    """Return each search's progress as it counts for a reviewer."""
    name = None if state.is_team else reviewer
    if (key := (Reader, name, state.votes_needed, layout(state))) not in state.derived:
        state.derived[key] = Reader(state, name)
    return state.derived[key].progress(target or state.target)
