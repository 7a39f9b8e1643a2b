"""Class-weighted positive-negative learning, which takes unmatched tokens for negatives."""

from dataclasses import dataclass

from spacy.util import registry

from spacy_pu.risks.base import (
    Array,
    Loss,
    TokenBatch,
    absolute_error,
    prior_coefficients,
    softmax,
)


@registry.misc("spacy_pu.mpn_risk.v1")
@dataclass
class MpnRisk:
    """m·R⁺ + (1 − Σπ) · mean loss of unmatched tokens against 0."""

    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        negatives = (1 - sum(batch.priors)) * batch.mean_over(batch.labels == 0)
        coefficients = self.positive_weight * prior_coefficients(batch) + negatives
        return absolute_error(softmax(logits), batch.labels, coefficients)
