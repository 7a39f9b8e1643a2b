"""How far to read, and how many relevant records remain, judged without labels.

Both rest on the held-out ranks of the seeds, and so on the seeds being typical relevant records.
"""

from typing import NamedTuple

import numpy

# Positives alone cannot tell how many of the best-ranked records are relevant. These are the
# assumed share, with the range that is thought possible.
_TOP_PRECISION, _LOWEST_PRECISION, _HIGHEST_PRECISION = 0.4, 0.15, 1.0
_TOP_SEEDS = 0.25
_FEWEST_FOUND = 5
_DRAWS = 2000
_INTERVAL = (5, 50, 95)
_SHARPNESS = 2.4
_LOWEST_RECALL = 0.55  # or a few lucky seeds at the very top would set the cut-off


class Estimate(NamedTuple):
    """A best guess, and a range meant to hold the truth nine times in ten."""

    low: int
    best: int
    high: int


def estimate_remaining(ranks: numpy.ndarray, size: int, screened: int, found: int) -> Estimate:
    """Relevant records not yet found, after `screened` of `size` were read from the top."""
    random = numpy.random.default_rng(0)
    passed = int((ranks <= screened).sum())
    if found >= _FEWEST_FOUND and passed:
        # Capture and recapture: the share of seeds that reading so far would have met.
        totals = found / random.beta(passed + 0.5, len(ranks) - passed + 0.5, _DRAWS)
    else:
        count = max(1, round(_TOP_SEEDS * len(ranks)))
        share = random.beta(count, len(ranks) - count + 1, _DRAWS)
        low, mode, high = numpy.log([_LOWEST_PRECISION, _TOP_PRECISION, _HIGHEST_PRECISION])
        precision = numpy.exp(random.triangular(low, mode, high, _DRAWS))
        totals = numpy.sort(ranks)[count - 1] * precision / share
    remaining = numpy.percentile(totals - found, _INTERVAL).clip(0, size - screened)
    return Estimate(*(round(value) for value in remaining))


def best_depth(ranks: numpy.ndarray, size: int) -> int:
    """The depth with the highest recall² / depth, which like F1 rises with precision and recall.

    This is Lee and Liu's criterion for positive and unlabelled data, and needs no prior.
    """
    depths = numpy.unique(numpy.geomspace(1, size, 400).round())
    # A few seeds give a staircase, whose corners are noise. Smooth it on a log scale.
    recall = (1 / (1 + (ranks / depths[:, None]) ** _SHARPNESS)).mean(axis=1)
    is_deep_enough = recall >= min(_LOWEST_RECALL, recall[-1])
    return int(depths[(is_deep_enough * recall**2 / depths).argmax()])
