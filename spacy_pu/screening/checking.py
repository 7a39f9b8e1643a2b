"""The check before a stop: what must be read beyond the stopping rule, and what that proves.

Every publication has a random key, and each draw of the sample is the unread one with the lowest.

The key is a hash of its text and the project's seed, so a spreadsheet's rounds draw the same sample
as the page. The sample tests "m relevant records are unread" against "0.15 m are". A draw from n
unread records covers log(n / (n - 1)). With x covered and h relevant records drawn, it passes once

    0.85 m x - h log(1 / 0.15) >= log(1 / (1 - confidence))
"""

import math
from dataclasses import dataclass

import numpy

from spacy_pu.screening.stopping import RULES, History, fewest_missed

UNREAD = numpy.iinfo("int64").max
FOLLOW_UP = 25  # ranked exclusions in a row, in which the ranker can act on its last find
_SLACK = 0.15  # the sample alone proves a recall this far below the target, or better
_MAX_MISSED = 25  # and rules out this many misses, unless the target itself allows more
_RATE_RATIO = 0.15  # the sample's test weighs so many misses against this share of them
_DUE_P_VALUE = 0.3  # before this, the ranking is still the better way to find records


@dataclass(frozen=True)
class Target:
    """A stopping rule's name, with the recall and the confidence that it tests for."""

    rule: str
    recall: float
    confidence: float


@dataclass(frozen=True)
class Reading:
    """How one search has been read. Each array has a value for each of its publications.

    times: when it was first read, or UNREAD. Only their order matters.
    is_ranked, is_sampled: whether the ranking offered it, or the sample did.
    may_be_relevant, is_found: whether it is not excluded, and whether it is surely included.
    is_unrankable: whether the ranker cannot judge it. The rule and the sample leave these out.
    is_required: whether it must be read before a stop. All that are unrankable must be.
    last_news: the last time at which any of them turned out to be relevant.
    """

    times: numpy.ndarray
    is_ranked: numpy.ndarray
    is_sampled: numpy.ndarray
    may_be_relevant: numpy.ndarray
    is_found: numpy.ndarray
    is_unrankable: numpy.ndarray
    is_required: numpy.ndarray
    keys: numpy.ndarray
    last_news: int


@dataclass(frozen=True)
class Check:
    """Where one search stands. Publications are given by their positions in the Reading.

    required: the unread ones that must be read.
    sample, hits: the random draws so far, and how many of them may be relevant.
    sample_left: the draws that are still needed, if none is relevant. It is empty until due.
    follow_up: how many more ranked exclusions must follow the last find.
    most_missed: the upper confidence bound on the unread relevant ones, once the sample is read.
    is_due: whether the rule passes, or would once the sample is read.
    """

    history: History
    p_value: float
    required: numpy.ndarray
    sample: numpy.ndarray
    hits: int
    sample_left: numpy.ndarray
    follow_up: int
    most_missed: int
    is_due: bool
    has_passed: bool


def check(reading: Reading, target: Target) -> Check:
    """Run the stopping rule on a search, and work out what its check still needs."""
    times, level = reading.times, 1 - target.confidence
    unread = numpy.flatnonzero((times == UNREAD) & ~reading.is_unrankable)
    history, sample, covered = _history(reading, unread)
    hits, missed = (
        int(reading.may_be_relevant[sample].sum()),
        misses_to_rule_out(history.found, target),
    )
    size = sample_size(len(unread), missed, target.confidence, hits, covered)
    followed = (reading.is_ranked & (times > reading.last_news)).sum()
    follow_up = min(max(0, FOLLOW_UP - int(followed)), len(unread))
    required = numpy.flatnonzero(reading.is_required & (times == UNREAD))

    p_value = RULES[target.rule].p_value
    p = p_value(history, target.recall)
    is_due = p < level or (
        p < _DUE_P_VALUE and p_value(history.after_sample(size), target.recall) < level
    )
    has_passed = p < level and not (len(required) or size or follow_up)
    sample_left = (
        unread[numpy.argsort(reading.keys[unread], kind="stable")[:size]] if is_due else unread[:0]
    )
    most_missed = min(missed - 1, len(unread))
    return Check(
        history, p, required, sample, hits, sample_left, follow_up, most_missed, is_due, has_passed
    )


def misses_to_rule_out(found: int, target: Target) -> int:
    """The least number of unread relevant records that the sample must show to be unlikely."""
    tolerated = min(fewest_missed(found, target.recall - _SLACK), _MAX_MISSED)
    return max(tolerated, fewest_missed(found, target.recall))


def sample_size(unread: int, missed: int, confidence: float, hits: int, covered: float) -> int:
    """How many more random records must be irrelevant, to rule out that `missed` are unread.

    It is a sequential likelihood-ratio test, which stays valid however often it is looked at and
    whatever is read between its draws. A draw from n records covers log(n / (n - 1)).
    """
    evidence = -math.log(1 - confidence) - hits * math.log(_RATE_RATIO)
    left = max(0.0, evidence / (1 - _RATE_RATIO) / missed - covered)
    return math.ceil(-unread * math.expm1(-left) - 1e-9)


def _history(reading: Reading, unread: numpy.ndarray) -> tuple[History, numpy.ndarray, float]:
    """Return what the rule sees, the sample so far, and how much that has covered.

    An exclusion that was picked is no evidence about the unread.
    """
    read = numpy.flatnonzero((reading.times != UNREAD) & ~reading.is_unrankable)
    read = read[numpy.argsort(reading.times[read], kind="stable")]
    keys, relevant = reading.keys[read], reading.may_be_relevant[read]
    # A spreadsheet does not say which rows were the sample, but each had the lowest key left.
    lowest = numpy.minimum.accumulate(keys[::-1])[::-1].clip(
        max=reading.keys[unread].min(initial=1)
    )
    is_sampled = reading.is_sampled[read] | (
        (reading.is_ranked[read] | relevant) & (keys <= lowest)
    )
    is_ranked = reading.is_ranked[read] & ~is_sampled
    counted = is_ranked | is_sampled | relevant
    others = len(unread) + numpy.arange(len(read))[::-1][is_sampled]
    covered = float(numpy.log1p(1 / others.clip(1)).sum())
    found = int(reading.is_found.sum())
    return (
        History(relevant[counted], found, len(unread), is_ranked[counted]),
        read[is_sampled],
        covered,
    )
