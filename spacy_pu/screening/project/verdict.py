"""The verdict on stopping, in words, and the stop as an event in the log."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy

from spacy_pu.io.pages import count, listed
from spacy_pu.screening.checking import Target
from spacy_pu.screening.forecast import draw_reading_left
from spacy_pu.screening.project.reading import Progress, progress
from spacy_pu.screening.project.results import Forecast, SearchTest, Stop, Stopping
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import (
    FOUND_AGAIN,
    NO_ABSTRACT,
    OTHER_LANGUAGE,
    SAMPLE,
    SECOND_VOTE,
    SPLIT_OFF,
    Entry,
)
from spacy_pu.screening.project.votes import AWAITING
from spacy_pu.screening.stopping import RULES

KIND_PHRASES = {
    SECOND_VOTE: "that another reviewer has voted on",
    NO_ABSTRACT: "without an abstract",
    OTHER_LANGUAGE: "apparently in another language",
    FOUND_AGAIN: "that a later source found again",
    SPLIT_OFF: "that had been taken for duplicates",
    SAMPLE: "drawn at random",
}
_TOO_SOON = "Cannot estimate yet"
_ALL_READ = "You may stop: every record has been read."
_PERCENTILES = (5, 50, 95)


def stopping(state: State, reviewer: str) -> Stopping:
    """Say whether a reviewer may stop, and what is proved or still to do."""
    target, searches = state.target, progress(state, reviewer)
    tests = [_test(search, one, target) for search, one in searches.items()]
    failed = [test for test in tests if not test.may_stop]
    awaiting = sum(one.awaiting for one in searches.values())
    may_stop = not failed and not awaiting and any(test.read for test in tests)
    if may_stop:
        message = _verdict(tests, target)
    elif failed:
        message = " ".join(f"Search {t.search}: " * (len(tests) > 1) + t.message for t in failed)
    elif awaiting:
        message = (
            f"Keep screening: {count(awaiting, 'record awaits', 'records await')} a second vote."
        )
    else:
        message = f"{_TOO_SOON}: there is nothing to screen."
    return Stopping(
        may_stop, message, target.recall, target.confidence, tests, target.rule, awaiting
    )


def forecast(state: State, reviewer: str) -> Forecast:
    """Estimate the reading that is left in the searches that have not passed."""
    waiting = [one for one in progress(state, reviewer).values() if not one.check.has_passed]
    if not waiting:
        result = stopping(state, reviewer)
        left = 0 if result.may_stop else result.awaiting or None
        return Forecast(left, left, left, "None. You may stop." if left == 0 else result.message)
    draws = [
        one.most_left if one.check.is_due else draw_reading_left(one.check, state.target)
        for one in waiting
    ]
    known, most = [one for one in draws if one is not None], sum(one.unread for one in waiting)
    if len(known) < len(waiting):
        cause = "a forecast needs inclusions to have slowed down"
        return Forecast(None, None, None, f"{_TOO_SOON}: {cause}. It is {most:,} at most.")
    low, best, high = (min(round(n), most) for n in numpy.percentile(sum(known), _PERCENTILES))
    spread = f"and probably {low:,} to {high:,}" if low < high else "if none of them is relevant"
    return Forecast(low, best, high, f"About {best:,} more before you may stop, {spread}.")


def supported_stop(state: State, target: Target) -> Stop | None:
    """Return the stop that the standing decisions support for the whole review, if there is one.

    A search is done once any reader has passed, as together they have found no less. It is also
    done once each of its records has been read by someone.
    """
    if not (reviewers := state.screening.reviewers()):
        return None
    readers = [progress(state, name, target) for name in reviewers[: 1 if state.is_team else None]]
    tests = []
    for search, size in sorted(state.search_sizes.items()):
        own = [reader[search] for reader in readers]
        if own[0].awaiting:
            return None
        if passed := [one for one in own if one.check.has_passed]:
            tests.append(_test(search, min(passed, key=lambda one: one.unread), target))
        elif sum(size - one.unread for one in own) < size or _has_unread(state, search):
            return None
    return Stop(target.rule, target.recall, target.confidence, tests)


def _has_unread(state: State, search: int) -> bool:
    return (
        sum(state.search_of[p] == search for p in state.dealt_with()) < state.search_sizes[search]
    )


def read_stop(entry: Entry) -> Stop:
    """Return the stop that an entry holds."""
    values = json.loads(entry.value)
    return Stop(**values | {"searches": [SearchTest(**test) for test in values["searches"]]})


def stop_events(state: State, cause: Entry) -> list[Entry]:
    """Return the entries that log a stop, or its withdrawal, after the log's last entry."""
    events, stop = [], supported_stop(state, state.target)
    if state.stop:
        logged = read_stop(state.stop)
        if stop and supported_stop(state, Target(logged.rule, logged.recall, logged.confidence)):
            return []
        searches = progress(state, cause.reviewer).values()
        is_waiting = not stop and all(one.check.has_passed for one in searches)
        events.append(
            Entry(cause.reviewer, "reopen", value=AWAITING if is_waiting else cause.action)
        )
    if stop:
        events.append(Entry(cause.reviewer, "stop", value=json.dumps(asdict(stop))))
    return events


def percent(share: float) -> str:
    """Format a share, with no more digits than it has."""
    return f"{100 * share:g}%"


def p_text(p_value: float) -> str:
    """Format a p-value. It is rounded down, so that one that has passed never reads as 0.050."""
    return "p < 0.001" if p_value < 0.001 else f"p = {math.floor(1000 * p_value + 1e-9) / 1000:.3f}"


def proved(tests: Sequence[SearchTest]) -> str:
    """Say what the samples of searches that have passed show, at the target's confidence."""
    found, missed = (sum(getattr(t, name) for t in tests) for name in ("found", "most_missed"))
    if not missed:
        return "no relevant record is unread"
    recall = math.floor(100 * found / (found + missed))
    verb = "relevant record is", "relevant records are"
    return f"at most {count(missed, *verb)} unread, which is a recall of at least {recall}%"


def sample_text(tests: Sequence[SearchTest]) -> str:
    """Describe the searches' samples, and what they found."""
    size, hits = sum(t.sampled for t in tests), sum(t.sampled_relevant for t in tests)
    found = count(hits, "was", "were") if hits else "none was"
    return f"a random sample of {count(size, 'unread record')}, of which {found} relevant"


def _verdict(tests: Sequence[SearchTest], target: Target) -> str:
    if not (partly_read := [test for test in tests if test.unread]):
        return _ALL_READ
    each = " for each search" * (len(partly_read) > 1)
    return (
        f"You may stop. Proved, with {percent(target.confidence)} confidence{each}: "
        f"{proved(tests)}. That rests only on {sample_text(partly_read)}. "
        f"Assumed: {RULES[target.rule].assumption}. If so, you have found at least "
        f"{percent(target.recall)} of the relevant records, with the same confidence."
    )


def _test(search: int, one: Progress, target: Target) -> SearchTest:
    check, history = one.check, one.check.history
    is_known = check.is_due or bool(history.found and not history.relevant.all())
    needed = Counter({why: len(ids) for why, ids in one.needed})
    test = SearchTest(
        search,
        one.read,
        one.included,
        one.unread,
        check.p_value if is_known else None,
        check.has_passed,
        "",
        history.found,
        len(check.sample),
        check.hits,
        check.most_missed,
        one.required,
        dict(needed),
    )
    if check.has_passed:
        message = _verdict([test], target)
    elif needed and check.is_due:
        parts = [f"{count(n, 'record')} {KIND_PHRASES[why]}" for why, n in needed.items()]
        message = f"Keep screening. A stop is near, and its check needs {listed(parts)}."
    elif check.is_due:
        left = count(check.follow_up, "more record")
        message = f"Keep screening. The ranking must follow up the last find, with {left}."
    elif not is_known:
        cause = "nothing is included" if not history.found else "no offered record is excluded"
        message = f"{_TOO_SOON}: {cause} so far. Keep screening."
    else:
        message = (
            f"Keep screening. You may still have less than {percent(target.recall)} of the "
            f"relevant records ({p_text(check.p_value)}; stopping needs less than "
            f"{1 - target.confidence:.3g})."
        )
    return replace(test, message=message)
