"""Constrained multi-class PU learning."""

from dataclasses import dataclass

from spacy.util import registry

from spacy_pu.risks.base import Array, Loss, TokenBatch, pu_terms


@registry.misc("spacy_pu.cmpu_risk.v1")
@dataclass
class CmpuRisk:
    """m·R⁺ + max(λ·R⁺, R⁻), with `constraint` as λ and `positive_weight` as m.

    The paper prints m = 1; the code that its baselines come from uses more.
    """

    constraint: float = 0.1
    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        positive, negative = pu_terms(logits, batch)
        floor = positive.times(self.constraint)
        return positive.times(self.positive_weight).plus(negative.at_least(floor))
