"""Forecasting the reading that is left before a search may stop."""

from bisect import bisect_left

import numpy

from spacy_pu.screening.checking import Check, Target, misses_to_rule_out, sample_size
from spacy_pu.screening.stopping import RULES, History

_DRAWS = 40
_MIN_READ = 50
_DECAY = (1.0, 3.5)  # the range of the exponent by which the inclusion rate falls


def draw_reading_left(check: Check, target: Target) -> numpy.ndarray | None:
    """Sample the reading that is left. Return None until inclusions have slowed down.

    The inclusion rate is taken to fall as a power of the number read. Its level comes from the
    later half of the reading.
    """
    history, read = check.history, len(check.history.relevant)
    early, late = history.relevant[: read // 2].sum(), history.relevant[-(read // 2) :].sum()
    if read < _MIN_READ or late >= early:
        return None
    random = numpy.random.default_rng(0)
    times = numpy.arange(read - read // 2 + 1, read + history.unread + 1) / read
    draws = []
    for decay in numpy.linspace(*_DECAY, _DRAWS):
        past, coming = numpy.split(times**-decay, [read // 2])
        future = random.random(history.unread) < random.gamma(late + 0.5) * coming / past.sum()
        draws.append(_first_stop(history, future, target) + len(check.required))
    return numpy.array(draws)


def _first_stop(history: History, future: numpy.ndarray, target: Target) -> int:
    """How much of a future ranking must be read, with the sample that then follows."""

    def after(ranked: int) -> History:
        found, unread = history.found + int(future[:ranked].sum()), history.unread - ranked
        size = sample_size(unread, misses_to_rule_out(found, target), target.confidence, 0, 0)
        relevant = numpy.append(history.relevant, future[:ranked])
        is_ranked = numpy.append(history.is_ranked, numpy.ones(ranked, dtype=bool))
        return History(relevant, found, unread, is_ranked).after_sample(size)

    def passes(ranked: int) -> bool:
        return RULES[target.rule].p_value(after(ranked), target.recall) < 1 - target.confidence

    return history.unread - after(bisect_left(range(history.unread), True, key=passes)).unread
