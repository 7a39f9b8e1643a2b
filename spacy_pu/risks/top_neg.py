"""Top-Neg's choice of negatives (Xu, Bing and Lu 2023), for tokens instead of spans."""

import math
from dataclasses import dataclass

from spacy.util import registry
from thinc.api import get_array_module

from spacy_pu.risks.base import Array, Loss, TokenBatch, cross_entropy, softmax


@registry.misc("spacy_pu.top_neg_risk.v1")
@dataclass
class TopNegRisk:
    """Cross-entropy on the matches, and on the `share` of unmatched tokens most like them.

    Similarity is the mean cosine with the matches: of the vectors if given, else of the logits.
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
