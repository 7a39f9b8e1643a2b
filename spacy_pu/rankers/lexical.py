"""A linear SVM on TF-IDF of words and word pairs, with the collection standing in for negatives."""

from dataclasses import dataclass
from typing import Any

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import EXCLUDED, RELEVANT, Items, State
from spacy_pu.rankers.ngrams import dense, document_frequencies


@registry.misc("spacy_pu.lexical_ranker.v1")
@dataclass
class LexicalRanker:
    """`cost` is what the seeds weigh in all, and so does the collection. Each excluded record
    weighs `exclusion_weight` times a seed."""

    cost: float = 10.0
    exclusion_weight: float = 0.3

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        from sklearn.svm import LinearSVC

        frequencies = document_frequencies(items.words_and_pairs)
        # What occurs once says nothing about any other record, and is most of the features.
        features = numpy.flatnonzero(frequencies > 1)
        if not len(features):
            features = numpy.zeros(1, dtype=int)
        idf = numpy.log((1 + len(items)) / (1 + frequencies[features])).astype("float32") + 1
        state = {"features": features, "idf": idf}
        relevant = labels == RELEVANT
        weights = numpy.where(relevant, 1 / relevant.sum(), 1 / (~relevant).sum())
        weights[labels == EXCLUDED] += self.exclusion_weight / relevant.sum()
        model = LinearSVC(C=self.cost, tol=1e-2, random_state=seed)
        model.fit(_tf_idf(state, items), relevant, sample_weight=weights)
        return state | {"weights": model.coef_[0].astype("float32")}

    def score(self, state: State, items: Items) -> numpy.ndarray:
        return _tf_idf(state, items) @ state["weights"]


def _tf_idf(state: State, items: Items) -> Any:
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    counts, size = items.words_and_pairs, len(state["features"])
    columns = dense(state["features"], numpy.arange(size, dtype="int32"), -1)[counts.indices]
    kept = columns >= 0
    columns = columns[kept]
    row_starts = numpy.append(0, kept.cumsum(dtype="int32"))[counts.indptr].astype("int32")
    values = (1 + numpy.log(counts.data[kept])) * state["idf"][columns]
    return normalize(csr_array((values, columns, row_starts), (len(items), size)), copy=False)
