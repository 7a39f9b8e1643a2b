import numpy

from benchmarks.ranking_scores import ranking_scores
from spacy_pu.rankers.cutoff import best_depth, estimate_remaining


def simulate(seed):
    """100 relevant among 2,000, and the ranks that 20 more like them would get."""
    random, relevant = numpy.random.default_rng(seed), numpy.arange(2000) < 100
    scores = random.normal(size=2000) + 1.8 * relevant
    return scores, relevant, 1 + (scores > random.normal(1.8, size=(20, 1))).sum(axis=1)


def test_the_cut_off_comes_near_the_oracles():
    shares = []
    for scores, relevant, ranks in map(simulate, range(30)):
        depth = best_depth(ranks, 2000)
        result = ranking_scores(scores, relevant, depth)
        shares.append(result["F1"] / result["Oracle F1"])
    assert numpy.mean(shares) > 0.85


def test_the_range_holds_the_truth_before_and_after_screening():
    held = []
    for scores, relevant, ranks in map(simulate, range(50)):
        found = relevant[numpy.argsort(-scores)[:200]].sum()
        before, after = (
            estimate_remaining(ranks, 2000, 0, 0),
            estimate_remaining(ranks, 2000, 200, found),
        )
        held.append([before.low <= 100 <= before.high, after.low <= 100 - found <= after.high])
        assert after.high < 500
    assert numpy.mean(held, axis=0).min() >= 0.75
