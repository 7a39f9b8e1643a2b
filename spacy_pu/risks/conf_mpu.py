"""Confidence-based multi-class PU learning (Zhou, Li and Li 2022)."""

from dataclasses import dataclass
from typing import ClassVar

from spacy.util import registry

from spacy_pu.risks.base import (
    Array,
    Loss,
    TokenBatch,
    absolute_error,
    prior_coefficients,
    softmax,
)


@registry.misc("spacy_pu.conf_mpu_risk.v1")
@dataclass
class ConfMpuRisk:
    """m·R⁺, plus the loss against 0 of the unmatched tokens whose confidence is at most τ.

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
