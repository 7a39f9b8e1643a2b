"""Two tests of "recall is still below the target"."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy

from spacy_pu.errors import InputError

TARGET_RECALL = 0.95
CONFIDENCE = 0.95
_TERMS_AT_ONCE = 24
_ODDS_QUANTILE = 0.05
_MAX_ODDS = 2.0  # at 2.5, one run in 16 of those that it was tuned on stopped below the target


@dataclass(frozen=True)
class History:
    """What a stopping rule may know of one search.

    relevant: for each record in reading order, whether it may be relevant.
    found: how many records are surely relevant, however they were found.
    is_ranked: for each record, whether the ranking offered it. Any other is taken for random.
    """

    relevant: numpy.ndarray
    found: int
    unread: int
    is_ranked: numpy.ndarray

    def after_sample(self, size: int) -> "History":
        """The history after this many more random records have been excluded."""
        none = numpy.zeros(size, dtype=bool)
        relevant, is_ranked = numpy.append(self.relevant, none), numpy.append(self.is_ranked, none)
        return History(relevant, self.found, self.unread - size, is_ranked)


class StoppingRule(NamedTuple):
    """`name` and `assumption` are for sentences, and `title` is for a menu.

    p_value: of "recall is still below the target", given a history and that target.
    """

    name: str
    title: str
    assumption: str
    p_value: Callable[[History, float], float]


def _hypergeometric(history: History, recall: float) -> float:
    """Treat the latest reading as a random sample of what was unread."""
    return stopping_p_value(history.relevant, history.unread, recall, history.found)


def _biased_urn(history: History, recall: float) -> float:
    """Treat the latest reading as draws from Wallenius's urn, which favours relevant records.

    The records still missing are the hardest to rank, so they get only the square root of the odds
    that the ranking has shown so far. It never asks for more than the hypergeometric test.
    """
    unbiased, missed = _hypergeometric(history, recall), fewest_missed(history.found, recall)
    if missed > history.unread:
        return unbiased
    odds = min(math.sqrt(odds_lower_bound(history, missed)), _MAX_ODDS)
    return min(unbiased, urn_p_value(history, missed, odds))


RULES = {
    "biased-urn": StoppingRule(
        "a biased-urn test",
        "Biased urn",
        "the ranking still favours the relevant records that are left, if only a little",
        _biased_urn,
    ),
    "hypergeometric": StoppingRule(
        "the hypergeometric test of Callaghan and Müller-Hansen (2020)",
        "Hypergeometric",
        "the ranking is no worse than random for the relevant records that are left",
        _hypergeometric,
    ),
}


def check_rule(name: str) -> None:
    """Refuse a name that is not in RULES."""
    if name not in RULES:
        raise InputError(f"There is no stopping rule {name!r}.", f"Use {' or '.join(RULES)}.")


def urn_p_value(history: History, missed: int, odds: float) -> float:
    """The least probability, over the latest runs, of so few hits if `missed` were still unread.

    It is the binomial limit of Wallenius's distribution, for when few records are relevant.
    """
    from scipy.special import bdtr

    sizes = _latest_runs(history.relevant)
    hits = numpy.arange(len(sizes))
    # The chance that a run meets any one of the relevant records that were unread before it.
    pools = history.unread + numpy.arange(1, len(history.relevant) + 1)
    passed_over = numpy.log1p(-1 / pools) * numpy.where(history.is_ranked[::-1], odds, 1)
    met = -numpy.expm1(numpy.append(0, passed_over.cumsum())[sizes])
    return float(bdtr(hits, hits + missed, met).min())


def odds_lower_bound(history: History, missed: int) -> float:
    """A lower bound on how many times sooner a relevant record is drawn than another.

    A draw from the urn is a race in which each record waits an exponential time, and the odds are
    the relevant records' rate. The `missed` ones are still waiting.
    """
    from scipy.special import gammaincinv

    offered = history.relevant[history.is_ranked]
    times = -numpy.log1p(-numpy.arange(len(offered) + 1) / (len(offered) + history.unread))
    if not (count := offered.sum()):
        return 1.0
    waited = times[1:][offered].sum() + missed * times[-1]
    return max(1.0, float(gammaincinv(count, _ODDS_QUANTILE) / waited))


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

    sizes = _latest_runs(decisions)
    missed = fewest_missed(len(sizes) - 1 if found is None else found, recall)
    if missed > unscreened:
        return 0.0

    def log_choose(n: numpy.ndarray | int, k: numpy.ndarray | int) -> numpy.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    # The hypergeometric distribution function, summed downwards from k until the terms vanish.
    # scipy.stats.hypergeom takes too long for a test after every decision.
    hits = numpy.arange(len(sizes))
    term = numpy.exp(
        log_choose(sizes, hits)
        + log_choose(unscreened, missed)
        - log_choose(sizes + unscreened, hits + missed)
    )
    # A sum that starts far out in the upper tail is 1, but its first term would underflow.
    is_high = hits > (hits + missed) * sizes / (sizes + unscreened)
    total = numpy.where(is_high & (term < 1e-30), 1.0, term)
    term = numpy.where(total == 1, 0.0, term)
    for start in range(0, len(sizes), _TERMS_AT_ONCE):
        steps = numpy.arange(start, start + _TERMS_AT_ONCE)[:, None]
        inside, outside = (hits - steps).clip(0), missed + steps
        ratios = inside * (unscreened - outside).clip(0) / ((sizes - inside + 1) * (outside + 1))
        terms = term * ratios.cumprod(axis=0)
        total, term = total + terms.sum(axis=0), terms[-1]
        if not (term > 1e-13 * total).any():
            break
    return float(total.min(initial=1))


def _latest_runs(decisions: Sequence[bool] | numpy.ndarray) -> numpy.ndarray:
    """At k, the length of the longest run with k hits. A shorter one has a larger p-value."""
    return numpy.append(numpy.flatnonzero(numpy.asarray(decisions)[::-1]), len(decisions))


def fewest_missed(found: int, recall: float) -> int:
    """How many missed records it takes to put recall below the target."""
    return int(found / recall + 1e-9) + 1 - found
