"""Where each seed would have ranked, had it been an unknown record of the collection."""

import numpy

from spacy_pu.rankers.base import UNLABELLED, Items, Ranker

_FOLDS = 4


def held_out_ranks(
    ranker: Ranker, items: Items, labels: numpy.ndarray, seeds: int, seed: int, sampled_share: float
) -> numpy.ndarray:
    """The ranks, from 1, of the first `seeds` items among all the others. Needs two seeds.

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
