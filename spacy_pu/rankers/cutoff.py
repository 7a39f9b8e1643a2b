"""Estimating the cut-off and the number of relevant records that remain, without labels.

Both use the cross-validated ranks of the seeds, and so assume that the seeds are typical.

Seeds that are more alike than the other relevant records, such as one group's papers, make both too
small. The puDE slides instead pick their threshold and epoch on test labels.
"""

from typing import NamedTuple

import numpy

from spacy_pu.rankers.base import UNLABELLED, Items, Ranker

# Positives alone cannot tell how many of the best-ranked records are relevant. These are the
# assumed share, with the range that is thought possible.
_TOP_PRECISION, _MIN_PRECISION, _MAX_PRECISION = 0.4, 0.15, 1.0
_TOP_SEEDS = 0.25
_MIN_FOUND = 5
_SIGNIFICANCE = 0.05
_FOLDS = 4
_DRAWS = 2000
_INTERVAL = (5, 50, 95)
_SHARPNESS = 2.4
_MIN_RECALL = 0.55  # or a few lucky seeds at the very top would set the cut-off


class Estimate(NamedTuple):
    """A median with its 90% interval."""

    low: int
    best: int
    high: int


def held_out_ranks(
    ranker: Ranker, items: Items, labels: numpy.ndarray, seeds: int, seed: int, sampled_share: float
) -> numpy.ndarray:
    """Return the rank, from 1, of each of the first `seeds` items when it is held out.

    `sampled_share` of the collection's unlabelled records are among the items.
    Screened records are hidden fold by fold too, since a model overrates what it was fitted on.
    """
    folds = min(_FOLDS, seeds)
    random = numpy.random.default_rng(seed)
    fold_of = (
        numpy.append(random.permutation(seeds), random.permutation(len(items) - seeds)) % folds
    )
    is_seed = numpy.arange(len(items)) < seeds
    ranks = numpy.zeros(seeds, dtype=int)
    for fold in range(folds):
        hidden = (labels != UNLABELLED) & (fold_of == fold)
        scores = ranker.score(ranker.fit(items, labels * ~hidden, seed), items)
        ahead = scores >= scores[hidden & is_seed][:, None]
        rivals = (labels == UNLABELLED) / sampled_share + folds * (hidden & ~is_seed)
        ranks[hidden[:seeds]] = 1 + (ahead @ rivals).round()
    return ranks


def is_better_than_chance(ranks: numpy.ndarray, size: int) -> bool:
    """Whether the held-out seeds rank high enough to estimate anything from.

    The ranks of unrelated seeds are uniform, which Fisher's method tests.
    """
    from scipy.stats import combine_pvalues

    p_value = combine_pvalues(ranks / (size + 1)).pvalue
    return bool(p_value < _SIGNIFICANCE and numpy.median(ranks) <= size / 3)


def estimate_remaining(ranks: numpy.ndarray, size: int, screened: int, found: int) -> Estimate:
    """Estimate the relevant records left after `screened` of `size` were read from the top."""
    random = numpy.random.default_rng(0)
    passed = int((ranks <= screened).sum())
    if found >= _MIN_FOUND and passed:
        # Capture and recapture: the share of seeds that reading so far would have met.
        totals = found / random.beta(passed + 0.5, len(ranks) - passed + 0.5, _DRAWS)
    else:
        count = max(1, round(_TOP_SEEDS * len(ranks)))
        share = random.beta(count, len(ranks) - count + 1, _DRAWS)
        low, mode, high = numpy.log([_MIN_PRECISION, _TOP_PRECISION, _MAX_PRECISION])
        precision = numpy.exp(random.triangular(low, mode, high, _DRAWS))
        totals = numpy.sort(ranks)[count - 1] * precision / share
    remaining = numpy.percentile(totals - found, _INTERVAL).clip(0, size - screened)
    return Estimate(*(round(value) for value in remaining))


def best_depth(ranks: numpy.ndarray, size: int) -> int:
    """Return the depth with the highest recall² / depth, a stand-in for F1.

    This is Lee and Liu's criterion for positive and unlabelled data, and needs no prior.
    """
    depths = numpy.unique(numpy.geomspace(1, size, 400).round())
    # A few seeds give a staircase, whose corners are noise. Smooth it on a log scale.
    recall = (1 / (1 + (ranks / depths[:, None]) ** _SHARPNESS)).mean(axis=1)
    is_deep_enough = recall >= min(_MIN_RECALL, recall[-1])
    return int(depths[(is_deep_enough * recall**2 / depths).argmax()])
