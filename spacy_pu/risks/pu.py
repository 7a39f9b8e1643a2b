"""The risks of positive-unlabelled learning. `base.pu_terms` defines R⁺ and R⁻.

The CMPU paper prints m = 1, while the code behind its baselines uses 15 for CoNLL and 28 for
BC5CDR, as the `paper_*.cfg` configs do. That code also leaves the matches out of R⁻'s first mean.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

from spacy.util import registry
from thinc.api import get_array_module

from spacy_pu.risks.base import (
    Array,
    Loss,
    TokenBatch,
    absolute_error,
    prior_coefficients,
    pu_terms,
    softmax,
)


@registry.misc("spacy_pu.cmpu_risk.v1")
@dataclass
class CmpuRisk:
    """Constrained multi-class PU learning: m·R⁺ + max(λ·R⁺, R⁻).

    `constraint` is λ. `positive_weight` is m, which is 1 in the paper and more in its baselines.
    """

    constraint: float = 0.1
    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        positive, negative = pu_terms(logits, batch)
        floor = positive.times(self.constraint)
        return positive.times(self.positive_weight).plus(negative.at_least(floor))


@registry.misc("spacy_pu.unbiased_mpu_risk.v1")
@dataclass
class UnbiasedMpuRisk:
    """m·R⁺ + R⁻. A flexible model drives R⁻ below zero, and overfits."""

    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        positive, negative = pu_terms(logits, batch)
        return positive.times(self.positive_weight).plus(negative)


@registry.misc("spacy_pu.mpu_risk.v1")
@dataclass
class MpuRisk:
    """m·R⁺ + max(0, R⁻), which is CMPU with λ = 0."""

    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        return CmpuRisk(0, self.positive_weight)(logits, batch)


@registry.misc("spacy_pu.bnpu_risk.v1")
@dataclass
class BnpuRisk:
    """Bounded non-negative PU learning, one label against all (Peng et al. 2019).

    The sum of a binary non-negative risk for each label, on its logit against column 0.
    """

    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        total, gradient = 0.0, get_array_module(logits).zeros_like(logits)
        for number, prior in enumerate(batch.priors, start=1):
            binary = replace(batch, labels=(batch.labels == number) * 1, priors=[prior])
            loss = MpuRisk(self.positive_weight)(logits[:, [0, number]], binary)
            total += loss.value
            gradient[:, [0, number]] += loss.gradient
        return Loss(total, gradient)


@registry.misc("spacy_pu.conf_mpu_risk.v1")
@dataclass
class ConfMpuRisk:
    """Confidence-based multi-class PU learning (Zhou, Li and Li 2022).

    m·R⁺, plus the loss against 0 of the unmatched tokens whose confidence is at most τ.
    The confidence comes from a binary PU tagger. Where none was trained, the model's own is used.
    """

    needs_confidence: ClassVar[bool] = True
    threshold: float = 0.5
    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        probabilities = softmax(logits)
        confidence = 1 - probabilities[:, 0] if batch.confidence is None else batch.confidence
        is_negative = (batch.labels == 0) & (confidence <= self.threshold)
        negatives = is_negative * batch.mean_over(batch.labels >= 0)
        coefficients = self.positive_weight * prior_coefficients(batch) + negatives
        return absolute_error(probabilities, batch.labels, coefficients)
