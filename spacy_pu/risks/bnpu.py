"""Bounded non-negative PU learning, one label against all (Peng et al. 2019)."""

from dataclasses import dataclass, replace

from spacy.util import registry
from thinc.api import get_array_module

from spacy_pu.risks.base import Array, Loss, TokenBatch
from spacy_pu.risks.mpu import MpuRisk


@registry.misc("spacy_pu.bnpu_risk.v1")
@dataclass
class BnpuRisk:
    """The sum of a binary non-negative risk for each label, on its logit against column 0."""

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
