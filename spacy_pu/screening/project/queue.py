"""Choosing the record that a reviewer reads next, and remembering why it was offered."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spacy_pu.screening.project.reading import progress
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import PILOT, RANKING, SAMPLE, SECOND_VOTE

# Rows of the log. A record in a tab that was left open must come up before any stop.
_HELD_FOR = 10

Ranked = Callable[[], Iterable[int]]


class Offer(NamedTuple):
    """A publication that was shown, why, and the log's position at that time."""

    publication: int
    why: str
    position: int


class Queue:
    """The pilot comes first, then what a stop's check needs, and otherwise the ranking.

    In a team, nobody is offered a record that has its votes.
    """

    def __init__(self) -> None:
        self._offers: defaultdict[tuple[str, int], dict[int, Offer]] = defaultdict(dict)

    def offers(self, state: State, reviewer: str) -> dict[int, Offer]:
        """What the reviewer was shown and has not decided, the latest last."""
        shown = self._offers[reviewer, state.reranked_at]
        for publication in [p for p in shown if not state.is_unread(reviewer, p)]:
            del shown[publication]
        return shown

    def offer(self, state: State, reviewer: str, publication: int, why: str) -> Offer:
        """Make a publication the one that the reviewer reads next."""
        (shown := self.offers(state, reviewer)).pop(publication, None)
        return shown.setdefault(publication, Offer(publication, why, state.position))

    def next(self, state: State, reviewer: str, ranked: Ranked, second_votes: bool) -> Offer | None:
        """Return the same offer until it is decided, unless something else has become urgent."""
        last = next(reversed(self.offers(state, reviewer).values()), None)
        if last and last.position == state.position and not second_votes:
            return last
        busy = self._busy(state, reviewer) if state.is_team else set()
        for why, is_wanted, order in _tiers(state, reviewer, ranked, second_votes):
            if last and is_wanted(last.publication):
                # It keeps its reason, unless it now has a more urgent one.
                why = last.why if why == RANKING else why
                return self.offer(state, reviewer, last.publication, why)
            wanted = filter(is_wanted, order)
            if first := next(wanted, None):
                if first in busy and why != PILOT:  # two people would do one's work
                    first = next((p for p in wanted if p not in busy), first)
                return self.offer(state, reviewer, first, why)
        return None

    def _busy(self, state: State, reviewer: str) -> set[int]:
        """The records that others have just been shown, and whose votes will then be enough."""
        held = Counter(
            offer.publication
            for (name, reranked_at), shown in self._offers.items()
            if name != reviewer and reranked_at == state.reranked_at
            for offer in list(shown.values())[-1:]
            if state.position - offer.position < _HELD_FOR
            and state.is_unread(name, offer.publication)
        )
        return {p for p, n in held.items() if n + len(state.screening.of(p)) >= state.votes_needed}


def awaiting_second_vote(state: State, reviewer: str) -> set[int]:
    """The publications on which one other reviewer has voted, and nobody else."""
    others = (own for name, own in state.screening.stacks.items() if name != reviewer)
    unread = (p for p in set[int]().union(*others) if state.is_unread(reviewer, p))
    return {p for p in unread if len(state.screening.of(p)) == 1}


def _tiers(
    state: State, reviewer: str, ranked: Ranked, second_votes: bool
) -> Iterator[tuple[str, Callable[[int], bool], Iterable[int]]]:
    """Yield, most urgent first, a reason, which publications it holds for, and their order."""

    def is_open(publication: int) -> bool:
        is_full = state.is_team and len(state.screening.of(publication)) >= state.votes_needed
        return state.is_unread(reviewer, publication) and not is_full

    if second_votes:
        yield SECOND_VOTE, awaiting_second_vote(state, reviewer).__contains__, ranked()
        return
    yield PILOT, lambda p: p in state.pilot and state.is_unread(reviewer, p), state.pilot
    searches = progress(state, reviewer)
    for why, ids in (needed for one in searches.values() for needed in one.needed):
        wanted = ids.tolist()
        yield why, set(wanted).__contains__, wanted if why == SAMPLE else ranked()
    if going := {search for search, one in searches.items() if not one.check.has_passed}:
        yield RANKING, lambda p: is_open(p) and state.search_of[p] in going, ranked()
    if state.votes_needed > 1:
        yield SECOND_VOTE, awaiting_second_vote(state, reviewer).__contains__, ranked()
    yield RANKING, is_open, ranked()
