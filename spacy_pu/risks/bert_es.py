"""Plain cross-entropy with early stopping, as in BERT-ES (Liang et al. 2020)."""

from dataclasses import dataclass

from spacy.util import registry

from spacy_pu.risks.base import Array, Loss, TokenBatch, cross_entropy, softmax


@registry.misc("spacy_pu.bert_es_risk.v1")
@dataclass
class BertEsRisk:
    """Unmatched tokens count as O. From `stop_step` on the loss is zero, so that the model stops
    before it has learned the list's gaps; without gold labels, the step has to be fixed."""

    stop_step: int = 100

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        loss = cross_entropy(softmax(logits), batch.labels, batch.mean_over(batch.labels >= 0))
        return loss.times(float(batch.step < self.stop_step))
