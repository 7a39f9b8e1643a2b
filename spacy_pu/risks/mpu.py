"""Multi-class PU learning, unbiased and non-negative."""

from dataclasses import dataclass

from spacy.util import registry

from spacy_pu.risks.base import Array, Loss, TokenBatch, pu_terms
from spacy_pu.risks.cmpu import CmpuRisk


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
