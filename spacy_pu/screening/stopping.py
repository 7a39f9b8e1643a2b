"""Stopping rules, and the hypergeometric test of Callaghan and Müller-Hansen (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy

TARGET_RECALL = 0.95
CONFIDENCE = 0.95


@dataclass(frozen=True)
class History:
    """What a stopping rule may know of one search.

    finds: for each record read in the ranking's order, whether it may be relevant.
    found: how many records are surely relevant, however they were found.
    """

    finds: numpy.ndarray
    found: int
    unread: int


class StoppingRule(Protocol):
    """A test of "recall is still below the target". `name` is for a methods section."""

    name: str

    def p_value(self, history: History, recall: float) -> float: ...


class HypergeometricTest:
    """Assumes only that the ranking is no worse than random."""

    name = "the hypergeometric test of Callaghan and Müller-Hansen (2020)"

    def p_value(self, history: History, recall: float) -> float:
        return stopping_p_value(history.finds, history.unread, recall, history.found)


DEFAULT_RULE: StoppingRule = HypergeometricTest()


def stopping_p_value(
    decisions: Sequence[bool] | numpy.ndarray,
    unscreened: int,
    recall: float = TARGET_RECALL,
    found: int | None = None,
) -> float:
    """The p-value of "recall is still below the target", for decisions in screening order.

    Each run of latest decisions is treated as a random sample of what was unscreened when it began,
    and the smallest p-value is taken. That is cautious if the ranking is no worse than random.
    `found` is the number of relevant records found, if that is not the number among the decisions.
    """
    from scipy.special import gammaln

    # Of the runs that hold k finds, the longest has the smallest p-value, so only it is tried.
    sizes = numpy.append(numpy.flatnonzero(numpy.asarray(decisions)[::-1]), len(decisions))
    found = len(sizes) - 1 if found is None else found
    missed = int(found / recall + 1e-9) + 1 - found  # the fewest that put recall below the target
    if missed > unscreened:
        return 0.0

    def log_choose(n: numpy.ndarray | int, k: numpy.ndarray | int) -> numpy.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    # The hypergeometric distribution function, summed downwards from k until the terms vanish.
    # scipy.stats.hypergeom takes too long for a test after every decision.
    finds = numpy.arange(len(sizes))
    term = numpy.exp(
        log_choose(sizes, finds)
        + log_choose(unscreened, missed)
        - log_choose(sizes + unscreened, finds + missed)
    )
    # A sum that starts far out in the upper tail is 1, but its first term would underflow.
    is_high = finds > (finds + missed) * sizes / (sizes + unscreened)
    total = numpy.where(is_high & (term < 1e-30), 1.0, term)
    term = numpy.where(total == 1, 0.0, term)
    for step in range(len(sizes)):
        inside, outside = finds - step, missed + step
        term = term * inside * (unscreened - outside) / ((sizes - inside + 1) * (outside + 1))
        total += term
        if not (term > 1e-13 * total).any():
            break
    return float(total.min(initial=1))
