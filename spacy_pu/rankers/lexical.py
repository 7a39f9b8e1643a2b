"""A linear SVM on TF-IDF, with the collection standing in for negatives."""

from dataclasses import dataclass

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import EXCLUDED, RELEVANT, Items, State


@registry.misc("spacy_pu.lexical_ranker.v1")
@dataclass
class LexicalRanker:
    """A class-balanced SVM, in which each class has a total weight of `cost`.

    An excluded record also weighs `exclusion_weight` times a relevant one.
    """

    cost: float = 4.0
    exclusion_weight: float = 0.3

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Fit the SVM, and return the vocabulary with a weight for each feature."""
        from sklearn.svm import LinearSVC

        features, idf, matrix = items.tf_idf
        relevant = labels == RELEVANT
        weights = numpy.where(relevant, 1 / relevant.sum(), 1 / (~relevant).sum())
        weights[labels == EXCLUDED] += self.exclusion_weight / relevant.sum()
        model = LinearSVC(C=self.cost, dual=True, tol=1e-2, random_state=seed)
        model.fit(matrix, relevant, sample_weight=weights)
        return {"features": features, "idf": idf, "weights": model.coef_[0].astype("float32")}

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Return the SVM's decision values, less the intercept."""
        return items.weighted_by(state["features"], state["idf"]) @ state["weights"]
