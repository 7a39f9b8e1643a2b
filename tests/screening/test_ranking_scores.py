import numpy
import pytest
from sklearn.metrics import average_precision_score

from benchmarks.ranking_scores import ranking_scores, reading_scores


def test_worked_example():
    scores, relevant = -numpy.arange(10.0), numpy.isin(numpy.arange(10), [0, 2, 5])
    assert ranking_scores(scores, relevant, 4) == pytest.approx(
        {"AP": average_precision_score(relevant, scores), "P@10%": 1, "R@10%": 1 / 3}
        | {"P@20%": 1 / 2, "R@20%": 1 / 3, "WSS@95": 0.35, "F1": 4 / 7, "Oracle F1": 2 / 3}
    )


def test_the_loss_of_a_reading_order():
    # The curves' areas are 0+1+1+2 here, 1+2+2+2 at best, and 0+0+1+2 at worst.
    assert reading_scores(numpy.array([False, True, False, True]))["loss"] == 3 / 4
