import numpy
import pytest
from scipy.stats import hypergeom, nchypergeom_wallenius

from spacy_pu.screening.stopping import (
    RULES,
    History,
    odds_lower_bound,
    stopping_p_value,
    urn_p_value,
)


def drawn(random, relevant, size, odds):
    """An order from Wallenius's urn, drawn one record at a time."""
    finds = []
    for left in range(size, 0, -1):
        finds.append(random.random() < odds * relevant / (odds * relevant + left - relevant))
        relevant -= finds[-1]
    return numpy.array(finds)


def after(finds, read, picked=0):
    is_ranked = numpy.arange(read) >= picked
    return History(finds[:read], int(finds[:read].sum()), len(finds) - read, is_ranked)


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


@pytest.mark.parametrize("odds", [1.0, 1.7, 2.5])
@pytest.mark.parametrize("gaps", [[400], [300, 20], [200, 250, 10]])
def test_the_urn_is_close_to_scipys(odds, gaps):
    finds = numpy.array([find for gap in gaps for find in [True] + [False] * gap])
    runs = ((size, finds[-size:].sum()) for size in range(1, len(finds) + 1))
    expected = min(nchypergeom_wallenius.cdf(k, 1500 + n, k + 4, n, odds) for n, k in runs)
    found = urn_p_value(History(finds, len(gaps), 1500, finds | True), 4, odds)
    assert found == pytest.approx(expected, rel=0.02)


def test_the_urn_gives_random_draws_no_advantage():
    finds, is_ranked = numpy.zeros(300, dtype=bool), numpy.arange(300) < 200
    expected = nchypergeom_wallenius.pmf(0, 1300, 4, 200, 2) * hypergeom.pmf(0, 1100, 4, 100)
    assert urn_p_value(History(finds, 0, 1000, is_ranked), 4, 2) == pytest.approx(
        expected, rel=0.01
    )


@pytest.mark.parametrize("odds", [3, 10])
def test_the_odds_shown_are_a_close_lower_bound(odds):
    random = numpy.random.default_rng(0)
    histories = [after(drawn(random, 50, 3000, odds), 900) for _ in range(40)]
    bounds = numpy.array([odds_lower_bound(history, 50 - history.found) for history in histories])
    assert (bounds > odds).sum() <= 5
    assert numpy.median(bounds) > 0.65 * odds


@pytest.mark.parametrize("odds", [1, 2, 8])
def test_the_urn_rarely_stops_early_and_never_later(odds):
    random, early = numpy.random.default_rng(0), 0
    for _ in range(40):
        finds = drawn(random, 60, 1000, odds)
        for history in (after(finds, read) for read in range(50, 1001, 50)):
            p_value = RULES["biased-urn"].p_value(history, 0.95)
            assert p_value <= RULES["hypergeometric"].p_value(history, 0.95)
            if p_value < 0.05:
                early += history.found < 57
                break
    assert early <= 2


def test_finds_that_the_ranking_did_not_offer_show_nothing_about_it():
    finds = numpy.arange(1000) < 30
    assert odds_lower_bound(after(finds, 400), 2) > 10
    assert odds_lower_bound(after(finds, 400, picked=30), 2) == 1
