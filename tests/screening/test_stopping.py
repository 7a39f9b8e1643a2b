import numpy
import pytest

from spacy_pu.screening.stopping import stopping_p_value


@pytest.mark.parametrize(("sample", "expected"), [(50, 0.857), (600, 0.064), (650, 0.043)])
def test_worked_examples(sample, expected):
    decisions = [True] * 40 + [False] * sample
    assert stopping_p_value(decisions, 1000 - sample) == pytest.approx(expected, abs=5e-4)


def test_it_rarely_stops_early_under_a_fair_ranking():
    random, early = numpy.random.default_rng(0), 0
    relevant = numpy.arange(400) < 40
    for _ in range(30):
        order = relevant[numpy.argsort(-(random.normal(size=400) + 2 * relevant))].tolist()
        stop = next(n for n in range(40, 401, 40) if stopping_p_value(order[:n], 400 - n) < 0.05)
        early += sum(order[:stop]) < 38
    assert early <= 2
