"""BM25, with the seeds as one long query."""

from dataclasses import dataclass

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import RELEVANT, Items, State
from spacy_pu.rankers.ngrams import dense, document_frequencies


@registry.misc("spacy_pu.bm25_ranker.v1")
@dataclass
class Bm25Ranker:
    """Lucene's variant of BM25, tested against bm25s.

    A bm25s index scores only the documents in it, while a fitted pipe must score any Doc.
    """

    k1: float = 1.5
    b: float = 0.75

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Weight each of the seeds' words by its count and its IDF."""
        query = items.words[labels == RELEVANT].sum(axis=0)
        features = numpy.flatnonzero(query)
        frequencies = document_frequencies(items.words)[features]
        idf = numpy.log1p((len(items) - frequencies + 0.5) / (frequencies + 0.5))
        return {
            "features": features,
            "weights": (query[features] * idf).astype("float32"),
            "mean_length": numpy.array(max(items.words.sum(), 1) / len(items)),
        }

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Return each item's BM25 score."""
        counts = items.words.copy()
        damping = self.k1 * (1 - self.b + self.b * counts.sum(axis=1) / state["mean_length"])
        counts.data /= counts.data + numpy.repeat(damping, numpy.diff(counts.indptr))
        return counts @ dense(state["features"], state["weights"])
