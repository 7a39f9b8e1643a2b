"""Forecasting how much more must be read before a stopping rule allows a stop."""

from bisect import bisect_left
from dataclasses import replace

import numpy

from spacy_pu.screening.stopping import History, StoppingRule

_DRAWS = 40
_MIN_READ = 50
_DECAY = (1.0, 3.5)  # the range of the exponent by which the inclusion rate falls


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
