import numpy
import pytest

from spacy_pu import InputWarning
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.priors import choose_priors
from tests import synthetic


@pytest.mark.parametrize("listed_share", [0.2, 0.7, 1.0])
def test_the_estimate_does_not_follow_the_lists_size(listed_share):
    features, tokens, truth = synthetic.corpus(listed_share)
    priors = choose_priors(features, tokens, {}, TeacherConfig()).values()
    assert [p.share for p in priors] == pytest.approx(
        numpy.bincount(truth)[1:] / len(truth), rel=0.3
    )
    assert all(p.source == "estimated" for p in priors)


def test_given_priors_stand_and_the_sum_stays_below_one():
    features, tokens, _ = synthetic.corpus(0.5)
    priors = choose_priors(features, tokens, {"A": 0.99}, TeacherConfig())
    assert priors["A"] == (0.99, "given")
    assert 0 < priors["B"].share < 0.01


def test_too_few_terms_give_a_guess_and_a_warning():
    features, tokens, _ = synthetic.corpus(0.01)
    with pytest.warns(InputWarning, match="too few"):
        priors = choose_priors(features, tokens, {}, TeacherConfig())
    assert [p.share for p in priors.values()] == pytest.approx(2 * tokens.matched_shares)
