"""The risks that take some or all unmatched tokens for negatives."""

import math
from dataclasses import dataclass

from spacy.util import registry
from thinc.api import get_array_module

from spacy_pu.risks.base import (
    Array,
    Loss,
    TokenBatch,
    absolute_error,
    cross_entropy,
    prior_coefficients,
    softmax,
)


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


@registry.misc("spacy_pu.mpn_risk.v1")
@dataclass
class MpnRisk:
    """Positive-negative learning: m·R⁺ + (1 − Σπ) · mean loss of unmatched tokens against 0."""

    positive_weight: float = 2.0

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        negatives = (1 - sum(batch.priors)) * batch.mean_over(batch.labels == 0)
        coefficients = self.positive_weight * prior_coefficients(batch) + negatives
        return absolute_error(softmax(logits), batch.labels, coefficients)


@registry.misc("spacy_pu.bert_es_risk.v1")
@dataclass
class BertEsRisk:
    """Cross-entropy with unmatched tokens as O, and early stopping (Liang et al. 2020).

    The loss is zero from `stop_step` on, before the model has learned the list's gaps.
    """

    stop_step: int = 100

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        loss = cross_entropy(softmax(logits), batch.labels, batch.mean_over(batch.labels >= 0))
        return loss.times(float(batch.step < self.stop_step))


@registry.misc("spacy_pu.top_neg_risk.v1")
@dataclass
class TopNegRisk:
    """Cross-entropy on the matches, and on the `share` of unmatched tokens most like them.

    This is Top-Neg (Xu, Bing and Lu 2023) for tokens instead of spans. Similarity is the mean
    cosine with the matches: of the vectors if given, else of the logits.
    """

    share: float = 0.5

    def __call__(self, logits: Array, batch: TokenBatch) -> Loss:
        """Return the risk and its gradient."""
        xp = get_array_module(logits)
        vectors = logits if batch.vectors is None else batch.vectors
        lengths = xp.sqrt(xp.einsum("ij,ij->i", vectors, vectors)) + 1e-9
        used, unmatched = batch.labels > 0, xp.flatnonzero(batch.labels == 0)
        similarity = vectors @ (used / lengths).astype(vectors.dtype).dot(vectors) / lengths
        count = math.ceil(self.share * len(unmatched))
        used[unmatched[xp.argsort(-similarity[unmatched])[:count]]] = True
        # Unweighted, as in the paper: dropping most negatives is what balances the classes.
        return cross_entropy(softmax(logits), batch.labels, used / max(int(used.sum()), 1))
