"""What a risk is, and the pieces that the risks share. NumPy and CuPy arrays both work."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from thinc.api import get_array_module

Array = Any


@dataclass(frozen=True)
class TokenBatch:
    """What is known about n tokens, for C entity classes.

    labels: (n,) 1..C where a token is matched, 0 where it is unlabelled.
    priors: (C,) the share of all tokens that truly belong to each class.
    weights: (n,) how much of the corpus each token stands for, where matches were oversampled.
    vectors: (n, width) the classifier's input, if at hand.
    confidence: (n,) a binary tagger's entity probability, for a risk with `needs_confidence`.
    step: the number of updates so far.
    missing: (n,) true on the unlabelled tokens that are not marked O, where the two are told apart.
    """

    labels: Array
    priors: Array
    weights: Array = None
    vectors: Array = None
    confidence: Array = None
    step: int = 0
    missing: Array = None

    def mean_over(self, mask: Array) -> Array:
        """Coefficients (n,) that average over the masked tokens; zeros if there are none."""
        weights = mask * (1.0 if self.weights is None else self.weights)
        return weights / max(float(weights.sum()), 1e-12)


class Risk(Protocol):
    """A loss on the tokens of one batch."""

    def __call__(self, logits: Array, batch: TokenBatch) -> tuple[float, Array]:
        """The loss and its gradient, for logits (n, C + 1) with "no entity" in column 0."""
        ...


class Loss(NamedTuple):
    """A value with its gradient for the logits, so that formulas can be written as printed."""

    value: float
    gradient: Array

    def plus(self, other: "Loss") -> "Loss":
        """Add another loss."""
        return Loss(self.value + other.value, self.gradient + other.gradient)

    def times(self, factor: float) -> "Loss":
        """Multiply by a constant."""
        return Loss(factor * self.value, factor * self.gradient)

    def at_least(self, floor: "Loss") -> "Loss":
        """Return the larger of this loss and `floor`."""
        return self if self.value >= floor.value else floor


def softmax(logits: Array) -> Array:
    """Return the softmax of each row."""
    exponentials = get_array_module(logits).exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def sigmoid(logits: Array) -> Array:
    """Return the logistic function, without overflow."""
    return 0.5 + 0.5 * get_array_module(logits).tanh(logits / 2)


def absolute_error(probabilities: Array, classes: Array, coefficients: Array) -> Loss:
    """Σ coefficient · MAE(softmax, one-hot class), where the MAE equals 2(1 − p)/(C + 1)."""
    xp = get_array_module(probabilities)
    one_hot = xp.eye(probabilities.shape[1], dtype=probabilities.dtype)[classes]
    right = (probabilities * one_hot).sum(axis=1)
    scaled = (coefficients * 2 / probabilities.shape[1]).astype(probabilities.dtype)
    gradient = (scaled * right)[:, None] * (probabilities - one_hot)
    return Loss(float((scaled * (1 - right)).sum()), gradient)


def cross_entropy(probabilities: Array, classes: Array, coefficients: Array) -> Loss:
    """Σ coefficient · −log(the probability of the token's class)."""
    xp = get_array_module(probabilities)
    one_hot = xp.eye(probabilities.shape[1], dtype=probabilities.dtype)[classes]
    surprise = -xp.log((probabilities * one_hot).sum(axis=1) + 1e-30)
    gradient = coefficients.astype(probabilities.dtype)[:, None] * (probabilities - one_hot)
    return Loss(float((coefficients * surprise).sum()), gradient)


def exclusion_loss(logits: Array, denied: Array) -> Loss:
    """The mean of −log(the probability of the classes that are not `denied`), over all tokens."""
    xp = get_array_module(logits)
    probabilities = softmax(logits)
    allowed = (probabilities * ~denied).sum(axis=1)
    gradient = probabilities - softmax(xp.where(denied, -xp.inf, logits))
    return Loss(float(-xp.log(allowed + 1e-30).mean()), gradient / len(logits))


def prior_coefficients(batch: TokenBatch) -> Array:
    """π_i / n_i on each match of class i. A class that the batch lacks adds nothing."""
    return sum(
        prior * batch.mean_over(batch.labels == index)
        for index, prior in enumerate(batch.priors, start=1)
    )


def pu_terms(logits: Array, batch: TokenBatch) -> tuple[Loss, Loss]:
    """R⁺ and R⁻ of multi-class PU learning.

    R⁺ = Σ π_i · mean loss of class-i matches against i
    R⁻ = mean loss of all tokens against 0 − Σ π_i · mean loss of class-i matches against 0

    The first mean of R⁻ includes the matches, as the derivation requires. Leaving them out
    over-corrects more and more as the term list grows.
    """
    probabilities, matches = softmax(logits), prior_coefficients(batch)
    everything = batch.mean_over(batch.labels >= 0)
    return (
        absolute_error(probabilities, batch.labels, matches),
        absolute_error(probabilities, 0 * batch.labels, everything - matches),
    )
