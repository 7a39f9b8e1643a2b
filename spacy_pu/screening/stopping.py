"""Two tests of "recall is still below the target", and a forecast of when they will pass."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy

from spacy_pu.errors import InputError

TARGET_RECALL = 0.95
CONFIDENCE = 0.95
_ODDS_QUANTILE = 0.05
_MAX_ODDS = 2.0  # at 2.5, one run in 16 of those that it was tuned on stopped below the target
_DRAWS = 40
_MIN_READ = 50
_DECAY = (1.0, 3.5)  # the range of the exponent by which the inclusion rate falls


@dataclass(frozen=True)
class History:
    """What a stopping rule may know of one search.

    relevant: for each record read in the ranking's order, whether it may be relevant.
    found: how many records are surely relevant, however they were found.
    picked: the positions of the relevant ones that the ranking did not offer.
    read: how many records were read, in order or not.
    """

    relevant: numpy.ndarray
    found: int
    unread: int
    picked: Sequence[int] = ()
    read: int = 0


class StoppingRule(NamedTuple):
    """`name` is for a methods section, and `title` and `assumption` are for the page.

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
    unbiased, missed = _hypergeometric(history, recall), _fewest_missed(history.found, recall)
    if missed > history.unread:
        return unbiased
    odds = min(math.sqrt(odds_lower_bound(history, missed)), _MAX_ODDS)
    return min(unbiased, urn_p_value(history, missed, odds))


RULES = {
    "biased-urn": StoppingRule(
        "a biased-urn test (which assumes that the ranking still favours relevant records)",
        "Biased urn",
        "The order still favours the relevant records that are left, if only a little.",
        _biased_urn,
    ),
    "hypergeometric": StoppingRule(
        "the hypergeometric test of Callaghan and Müller-Hansen (2020)",
        "Hypergeometric",
        "The order is no worse than random.",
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
    met = 1 - (history.unread / (history.unread + sizes)) ** odds
    return float(bdtr(hits, hits + missed, met).min())


def odds_lower_bound(history: History, missed: int) -> float:
    """A lower bound on how many times sooner a relevant record is drawn than another.

    A draw from the urn is a race in which each record waits an exponential time, and the odds are
    the relevant records' rate. The `missed` ones are still waiting.
    """
    from scipy.special import gammaincinv

    offered = numpy.delete(history.relevant, history.picked)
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
    missed = _fewest_missed(len(sizes) - 1 if found is None else found, recall)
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
    for step in range(len(sizes)):
        inside, outside = hits - step, missed + step
        term = term * inside * (unscreened - outside) / ((sizes - inside + 1) * (outside + 1))
        total += term
        if not (term > 1e-13 * total).any():
            break
    return float(total.min(initial=1))


def draw_reading_left(
    history: History, rule: StoppingRule, recall: float, confidence: float
) -> numpy.ndarray | None:
    """Sample the reading that is left. Return None until inclusions have slowed down.

    The inclusion rate is taken to fall as a power of the number read. Its level comes from the
    later half of the reading.
    """
    read = len(history.relevant)
    early, late = (
        int(history.relevant[: read // 2].sum()),
        int(history.relevant[-(read // 2) :].sum()),
    )
    if read < _MIN_READ or late >= early:
        return None
    random = numpy.random.default_rng(0)
    times = numpy.arange(read - read // 2 + 1, read + history.unread + 1) / read
    draws = []
    for decay in numpy.linspace(*_DECAY, _DRAWS):
        past, coming = numpy.split(times**-decay, [read // 2])
        future = random.random(history.unread) < random.gamma(late + 0.5) * coming / past.sum()
        draws.append(_first_stop(history, future, rule, recall, 1 - confidence))
    return numpy.array(draws)


def _first_stop(
    history: History, future: numpy.ndarray, rule: StoppingRule, recall: float, level: float
) -> int:
    def passes(more: int) -> bool:
        relevant, found = numpy.append(history.relevant, future[:more]), int(future[:more].sum())
        later = replace(
            history, relevant=relevant, found=history.found + found, unread=history.unread - more
        )
        return rule.p_value(later, recall) < level

    return bisect_left(range(history.unread), True, key=passes)


def _latest_runs(decisions: Sequence[bool] | numpy.ndarray) -> numpy.ndarray:
    """At k, the length of the longest run with k hits. A shorter one has a larger p-value."""
    return numpy.append(numpy.flatnonzero(numpy.asarray(decisions)[::-1]), len(decisions))


def _fewest_missed(found: int, recall: float) -> int:
    """How many missed records it takes to put recall below the target."""
    return int(found / recall + 1e-9) + 1 - found
