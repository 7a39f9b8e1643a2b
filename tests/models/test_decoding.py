import numpy
import pytest

from spacy_pu.models.decoding import decode

OUT, A, B, LEANS_B = [0.9, 0.05, 0.05], [0.1, 0.9, 0], [0.2, 0, 0.8], [0.1, 0.4, 0.5]


def entities(rows, continues=0.9, breaks=(), threshold=0.5):
    is_break = numpy.isin(numpy.arange(len(rows)), breaks)
    return decode(numpy.array(rows), numpy.zeros(len(rows)) + continues, is_break, threshold)


def test_runs_and_scores():
    assert entities([A, A, OUT, B]) == pytest.approx({(0, 2, 1): 0.9, (3, 4, 2): 0.8})


def test_doubt_divides_a_scores_odds_and_moves_no_boundary():
    rows = numpy.array([A, [0.3, 0.7, 0], OUT, [0.4, 0.6, 0], OUT, [0, 1, 0]])
    found = decode(rows, numpy.ones(6), numpy.zeros(6, dtype=bool), 0.5, doubt=numpy.log(2))
    assert found == pytest.approx({(0, 2, 1): 2 / 3, (5, 6, 1): 1})  # odds of 4, 1.5 and no limit


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        ([A, A, A], {"continues": [0, 0.1, 0.9]}, [(0, 1, 1), (1, 3, 1)]),
        ([A, A], {"breaks": [1]}, [(0, 1, 1), (1, 2, 1)]),
        ([A, LEANS_B], {}, [(0, 2, 1)]),
        ([A, B], {"continues": 1}, [(0, 1, 1), (1, 2, 2)]),
        ([A, OUT, B], {"threshold": 0.85}, [(0, 1, 1)]),
        ([OUT, OUT], {}, []),
    ],
)
def test_boundaries(rows, settings, expected):
    assert list(entities(rows, **settings)) == expected
