"""The hypergeometric stopping test of Callaghan and Müller-Hansen (2020)."""

from collections.abc import Sequence

import numpy

TARGET_RECALL = 0.95


def stopping_p_value(decisions: Sequence[bool], unscreened: int) -> float:
    """The p-value of "recall is still below the target", for decisions in screening order.

    Each run of latest decisions is treated as a random sample of what was unscreened when it began,
    and the smallest p-value is taken. That is cautious if the ranking is no worse than random.
    """
    from scipy.stats import hypergeom

    if not unscreened:
        return 0.0
    sizes = numpy.arange(1, len(decisions) + 1)
    found_in_sample = numpy.cumsum(decisions[::-1])
    found = sum(decisions)
    min_missed = int(found / TARGET_RECALL + 1e-9) + 1 - found
    if min_missed > unscreened:
        return 0.0
    pool, relevant = unscreened + sizes, found_in_sample + min_missed
    return float(hypergeom.cdf(found_in_sample, pool, relevant, sizes).min(initial=1))
