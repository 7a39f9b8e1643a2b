"""A reviewer's stopping test and forecast."""

from collections import Counter, defaultdict

import numpy

from spacy_pu.screening.project.results import Forecast, SearchTest, Stopping
from spacy_pu.screening.project.state import State
from spacy_pu.screening.stopping import RULES, History, draw_reading_left

_TOO_SOON = "Cannot estimate yet"
_PERCENTILES = (5, 50, 95)


def readings(state: State, reviewer: str) -> dict[int, History]:
    """Sort a reviewer's decisions by search, taking each doubt against stopping.

    A maybe breaks a run of exclusions, but is not counted as found. So does a record that became
    a seed. An exclusion that the ranking did not offer is no evidence about the unread records.
    """
    relevant: defaultdict[int, list[bool]] = defaultdict(list)
    picked: defaultdict[int, list[int]] = defaultdict(list)
    found: Counter[int] = Counter()
    skipped: Counter[int] = Counter()
    seeds, search_of = state.seeds, state.search_of
    for publication, stack in state.decisions.get(reviewer, {}).items():
        search = search_of[publication]
        if not stack[0].in_order and (publication in seeds or stack[-1].value != "exclude"):
            picked[search].append(len(relevant[search]))
        if publication in seeds:
            relevant[search].append(True)
            skipped[search] -= 1
        elif (choice := stack[-1].value) != "exclude":
            relevant[search].append(True)
            found[search] += choice == "include"
        elif stack[0].in_order:
            relevant[search].append(False)
        else:
            skipped[search] += 1
    seed_counts, result = Counter(search_of[publication] for publication in seeds), {}
    for search, size in sorted(state.search_sizes.items()):
        read = len(relevant[search]) + skipped[search]
        unread = size - seed_counts[search] - read
        in_order = numpy.array(relevant[search], dtype=bool)
        result[search] = History(in_order, found[search], unread, picked[search], read)
    return result


def stopping(state: State, reviewer: str) -> Stopping:
    """Test each search alone: its records had no chance to be among the decisions before it."""
    recall, confidence = _target(state)
    tests = [
        _test(search, history, state.settings["stopping_rule"], recall, confidence)
        for search, history in readings(state, reviewer).items()
    ]
    failed = [test for test in tests if not test.may_stop]
    may_stop = not failed and any(test.read for test in tests)
    if not failed and not may_stop:
        message = f"{_TOO_SOON}: there is nothing to screen."
    elif may_stop:
        message = _verdict(sum(test.unread for test in tests), recall, confidence)
    elif len(tests) == 1:
        message = failed[0].message
    else:
        message = " ".join(f"Search {test.search}: {test.message}" for test in failed)
    return Stopping(may_stop, message, recall, confidence, tests, state.settings["stopping_rule"])


def passed_searches(state: State, reviewer: str) -> set[int]:
    """The searches that need no more reading, while another still does."""
    if len(state.search_sizes) < 2:
        return set()
    tests = stopping(state, reviewer).searches
    passed = {test.search for test in tests if test.may_stop}
    return passed if len(passed) < len(tests) else set()


def forecast(state: State, reviewer: str) -> Forecast:
    """Estimate the reading that is left in the searches that have not passed their test."""
    result, by_search = stopping(state, reviewer), readings(state, reviewer)
    if result.may_stop:
        return Forecast(0, 0, 0, "None. You may stop.")
    waiting = [by_search[test.search] for test in result.searches if not test.may_stop]
    rule = RULES[result.rule]
    draws = [draw_reading_left(history, rule, *_target(state)) for history in waiting]
    known = [one for one in draws if one is not None]
    if not waiting:
        return Forecast(None, None, None, result.message)
    if len(known) < len(waiting):
        most = sum(history.unread for history in waiting)
        cause = "a forecast needs inclusions to have slowed down"
        return Forecast(None, None, None, f"{_TOO_SOON}: {cause}. It is {most:,} at most.")
    low, best, high = (round(n) for n in numpy.percentile(sum(known), _PERCENTILES))
    message = f"About {best:,} more before the test passes, and probably {low:,} to {high:,}."
    return Forecast(low, best, high, message)


def percent(share: float) -> str:
    """Format a share, with no more digits than it has."""
    return f"{100 * share:g}%"


def _target(state: State) -> tuple[float, float]:
    return float(state.settings["recall"]), float(state.settings["confidence"])


def _test(search: int, history: History, rule: str, recall: float, confidence: float) -> SearchTest:
    p_values = {name: test.p_value(history, recall) for name, test in RULES.items()}
    p_value = p_values[rule]
    may_stop, is_known = p_value < 1 - confidence, True
    if may_stop:
        message = _verdict(history.unread, recall, confidence)
    elif not history.found or history.relevant.all():
        cause = "nothing is included" if not history.found else "no offered record is excluded"
        message, is_known = f"{_TOO_SOON}: {cause} so far. Keep screening.", False
    else:
        message = (
            f"Keep screening. You may still have less than {percent(recall)} of the relevant "
            f"records (p = {p_value:.2g}; stopping needs less than {1 - confidence:.3g})."
        )
    shown, counts = p_values if is_known else {}, (history.read, history.found, history.unread)
    return SearchTest(search, *counts, shown.get(rule), may_stop, message, shown)


def _verdict(unread: int, recall: float, confidence: float) -> str:
    if not unread:
        return "You may stop: every record has been read."
    return (
        f"You may stop. With {percent(confidence)} confidence, you have found at least "
        f"{percent(recall)} of the relevant records."
    )
