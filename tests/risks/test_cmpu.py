import numpy
import pytest

from spacy_pu.risks import TokenBatch
from spacy_pu.risks.pu import CmpuRisk

PROBABILITIES = numpy.array([[0.2, 0.7, 0.1], [0.1, 0.3, 0.6], [0.9, 0.05, 0.05], [0.6, 0.2, 0.2]])
LABELS = numpy.array([1, 2, 0, 0])

# With C = 2 a token's loss is (2/3)(1 - p), and the mean of 1 - p_0 over all tokens is 0.55.
# Priors (0.1, 0.2): R⁺ = (2/3)(0.03 + 0.08), R⁻ = (2/3)(0.55 - 0.08 - 0.18), above λR⁺.
# Priors (0.4, 0.3): R⁺ = (2/3)(0.12 + 0.12), R⁻ = (2/3)(0.55 - 0.32 - 0.27), below λR⁺.
BRANCHES = [([0.1, 0.2], 0.11, 0.29), ([0.4, 0.3], 0.24, 0.2 * 0.24)]


@pytest.mark.parametrize(("priors", "positive", "second_term"), BRANCHES)
@pytest.mark.parametrize("weight", [1, 15])
def test_worked_example(priors, positive, second_term, weight):
    risk = CmpuRisk(constraint=0.2, positive_weight=weight)
    loss, _ = risk(numpy.log(PROBABILITIES), TokenBatch(LABELS, priors))
    assert loss == pytest.approx(2 / 3 * (weight * positive + second_term))


@pytest.mark.parametrize("priors", [priors for priors, _, _ in BRANCHES])
def test_gradient_on_both_branches(priors):
    risk, logits, batch = CmpuRisk(0.2, 3), numpy.log(PROBABILITIES), TokenBatch(LABELS, priors)
    steps = 1e-6 * numpy.eye(logits.size).reshape(-1, *logits.shape)
    slopes = [(risk(logits + s, batch)[0] - risk(logits - s, batch)[0]) / 2e-6 for s in steps]
    assert risk(logits, batch)[1].ravel() == pytest.approx(slopes, abs=1e-8)


def test_a_weight_equals_repeating_the_token():
    logits, repeats = numpy.log(PROBABILITIES), numpy.array([1, 2, 5, 3])
    weighted, _ = CmpuRisk()(logits, TokenBatch(LABELS, [0.1, 0.2], repeats))
    repeated, _ = CmpuRisk()(
        logits.repeat(repeats, 0), TokenBatch(LABELS.repeat(repeats), [0.1, 0.2])
    )
    assert weighted == pytest.approx(repeated)
