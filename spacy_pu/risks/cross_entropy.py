"""Cross-entropy on the tokens whose class is known."""

from dataclasses import dataclass

from spacy.util import registry

from spacy_pu.risks.base import Array, Loss, TokenBatch, cross_entropy, softmax


@registry.misc("spacy_pu.cross_entropy_risk.v1")
@dataclass
class CrossEntropyRisk:
    """The usual supervised loss: O is a negative, and missing tokens are skipped.

    It suits Docs that a teacher or a model has labelled. On partial Docs it has no negatives.
    """

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        coefficients = batch.mean_over(batch.labels >= 0)
        if batch.missing is not None:
            coefficients = coefficients * ~batch.missing
        return cross_entropy(softmax(logits), batch.labels, coefficients)
