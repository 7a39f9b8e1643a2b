"""One contract for every risk, and a worked example for each."""

from dataclasses import replace

import numpy
import pytest

from spacy_pu.methods import built_in, make_method
from spacy_pu.risks import TokenBatch

LOGITS = numpy.log([[0.2, 0.7, 0.1], [0.1, 0.3, 0.6], [0.9, 0.05, 0.05], [0.6, 0.2, 0.2]])
BATCH = TokenBatch(
    numpy.array([1, 2, 0, 0]),
    [0.4, 0.3],
    vectors=numpy.array([[1.0, 0], [1, 1], [-1, 0], [1, 0.5]]),
    confidence=numpy.array([0.9, 0.9, 0.1, 0.8]),
    missing=numpy.array([False, False, True, False]),
)
# With these priors R⁺ = (2/3)(0.24) and R⁻ = (2/3)(-0.04); m is 2.
WORKED = {
    "unbiased-mpu": 2 / 3 * (0.48 - 0.04),
    "mpu": 2 / 3 * 0.48,
    "cmpu": 2 / 3 * (0.48 + 0.024),
    "mpn": 2 / 3 * (0.48 + 0.3 * (0.1 + 0.4) / 2),
    "conf-mpu": 2 / 3 * (0.48 + 0.1 / 4),
    "bert-es": -numpy.log(0.7 * 0.6 * 0.9 * 0.6) / 4,
    "cross-entropy": -numpy.log(0.7 * 0.6 * 0.6) / 4,
    "top-neg": -numpy.log(0.7 * 0.6 * 0.6) / 3,
    "bnpu": (2 * 0.4 * 2 / 9 + (7 / 9 + 3 / 4 + 1 / 19 + 1 / 4) / 4 - 0.4 * 7 / 9)
    + (2 * 0.3 * 1 / 7 + (1 / 3 + 6 / 7 + 1 / 19 + 1 / 4) / 4 - 0.3 * 6 / 7),
}

pytestmark = pytest.mark.parametrize("name", built_in("risk"))


def test_worked_example(name):
    assert make_method("risk", name)(LOGITS, BATCH)[0] == pytest.approx(WORKED[name])


@pytest.mark.parametrize("priors", [[0.05, 0.1], [0.6, 0.35]])
def test_the_gradient_equals_finite_differences(name, priors):
    risk, batch = make_method("risk", name), replace(BATCH, priors=priors)
    steps = 1e-6 * numpy.eye(LOGITS.size).reshape(-1, *LOGITS.shape)
    slopes = [(risk(LOGITS + s, batch)[0] - risk(LOGITS - s, batch)[0]) / 2e-6 for s in steps]
    assert risk(LOGITS, batch)[1].ravel() == pytest.approx(slopes, abs=1e-7)


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [1, 0, 0, 0], [1, 2, 2, 1]])
def test_a_batch_may_lack_a_class_and_logits_may_be_huge(name, labels):
    logits = (1000 * LOGITS).astype("float32")
    loss, gradient = make_method("risk", name)(logits, TokenBatch(numpy.array(labels), [0.1, 0.1]))
    assert numpy.isfinite([loss, *gradient.ravel()]).all()
    assert (gradient.shape, gradient.dtype) == (logits.shape, logits.dtype)


def test_only_early_stopping_stops(name):
    _, gradient = make_method("risk", name)(LOGITS, replace(BATCH, step=10_000))
    assert gradient.any() == (name != "bert-es")
