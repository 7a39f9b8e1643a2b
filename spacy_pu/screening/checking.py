"""The check before a stop: what must be read beyond the stopping rule, and what that proves.

Every publication has a random key. The sample is the publications with the lowest keys among those
that were unread at the last find, so a find draws a new one.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy

from spacy_pu.screening.stopping import RULES, History, fewest_missed

UNREAD = numpy.iinfo("int64").max
FOLLOW_UP = 25  # ranked exclusions in a row, in which the ranker can act on its last find
_SLACK = 0.10  # the sample alone proves a recall this far below the target, or better
_MAX_MISSED = 14  # and it meets any sub-topic of this size, if the target does not allow as many
_DUE_P_VALUE = 0.3  # a sample that is read sooner is too often cut short by a find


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
    sample, sample_left: the present sample, and its unread part, by ascending key.
    follow_up: how many more ranked exclusions must follow the last find.
    most_missed: the upper confidence bound on the unread relevant ones, once the sample is read.
    is_due: whether the rule passes, or would once the sample is read.
    """

    history: History
    p_value: float
    required: numpy.ndarray
    sample: numpy.ndarray
    sample_left: numpy.ndarray
    follow_up: int
    most_missed: int
    is_due: bool
    has_passed: bool


def check(reading: Reading, target: Target) -> Check:
    """Run the stopping rule on a search, and work out what its check still needs."""
    times, is_rankable = reading.times, ~reading.is_unrankable
    is_unread, level = times == UNREAD, 1 - target.confidence
    history = _history(reading)
    missed = misses_to_rule_out(history.found, target.recall)
    last_find = times[reading.may_be_relevant & is_rankable].max(initial=-1)
    pool = numpy.flatnonzero(is_rankable & (times > last_find))
    size = math.ceil(sample_share(missed, target.confidence) * len(pool))
    sample = pool[numpy.argsort(reading.keys[pool], kind="stable")[:size]]
    sample_left = sample[is_unread[sample]]
    followed = (reading.is_ranked & (times > reading.last_news)).sum()
    follow_up = min(max(0, FOLLOW_UP - int(followed)), history.unread)
    required = numpy.flatnonzero(reading.is_required & is_unread)

    p_value = RULES[target.rule].p_value
    p = p_value(history, target.recall)
    is_due = p < level or (
        p < _DUE_P_VALUE and p_value(_after(history, len(sample_left)), target.recall) < level
    )
    has_passed = p < level and not (len(required) or len(sample_left) or follow_up)
    most_missed = min(missed - 1, history.unread)
    return Check(
        history, p, required, sample, sample_left, follow_up, most_missed, is_due, has_passed
    )


def misses_to_rule_out(found: int, recall: float) -> int:
    """The least number of unread relevant records that the sample must show to be unlikely."""
    tolerated = min(fewest_missed(found, recall - _SLACK), _MAX_MISSED)
    return max(tolerated, fewest_missed(found, recall))


@cache
def sample_share(missed: int, confidence: float) -> float:
    """The share f of the unread to sample, at which (1 - f)^missed / f is the error allowed.

    A sample meets none of r relevant records with a chance of at most (1 - f)^r. Each find lowers
    r and draws a new sample, so the chances are summed over all r from `missed` up.
    """
    from scipy.optimize import brentq

    return float(brentq(lambda f: (1 - f) ** missed - (1 - confidence) * f, 0, 1))


def _history(reading: Reading) -> History:
    """What the rule sees. An exclusion that was picked is no evidence about the unread."""
    rankable = numpy.flatnonzero(~reading.is_unrankable)
    read = rankable[reading.times[rankable] != UNREAD]
    read = read[numpy.argsort(reading.times[read], kind="stable")]
    keys = reading.keys[read]
    lowest_unread = reading.keys[rankable[reading.times[rankable] == UNREAD]].min(initial=1)
    # A spreadsheet does not say which rows were the sample, but each had the lowest key left.
    lowest_left = numpy.minimum.accumulate(keys[::-1])[::-1].clip(max=lowest_unread)
    is_sampled = reading.is_sampled[read] | (reading.is_ranked[read] & (keys <= lowest_left))
    is_ranked, relevant = reading.is_ranked[read] & ~is_sampled, reading.may_be_relevant[read]
    counted = is_ranked | is_sampled | relevant
    found, unread = int(reading.is_found.sum()), len(rankable) - len(read)
    return History(relevant[counted], found, unread, is_ranked[counted])


def _after(history: History, sampled: int) -> History:
    """The history after this many more random records have been excluded."""
    none = numpy.zeros(sampled, dtype=bool)
    relevant, is_ranked = (
        numpy.append(history.relevant, none),
        numpy.append(history.is_ranked, none),
    )
    return replace(history, relevant=relevant, is_ranked=is_ranked, unread=history.unread - sampled)
