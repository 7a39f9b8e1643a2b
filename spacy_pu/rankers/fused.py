"""The default ranker: a weighted mean of several models' z-scores."""

from dataclasses import dataclass

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED, Items, State, nested, part
from spacy_pu.rankers.pude_kde import PudeKdeRanker, log_density

_TOPIC_BANDWIDTH, _VECTOR_BANDWIDTH = 0.41, 0.32
_EXCLUSION_COST, _COLLECTION_COST, _HALVING_EXCLUSIONS = 0.03, 3.0, 10
_RIDGE_PENALTY = 0.5
_PUDE = PudeKdeRanker(compressor="pca", topic_weight=0)


@registry.misc("spacy_pu.fused_ranker.v2")
@dataclass
class FusedRanker:
    """Two classifiers, which order the first records best, and densities, which find the last.

    svm_weight, ridge_weight: of an SVM on words, and of ridge regression on topics.
    topic_density_weight, vector_density_weight: of the relevant records' kernel density, on topics
        and on sentence vectors.
    pude_weight: of puDE's density ratio on sentence vectors.
    max_unlabelled: fit the classifiers on a sample of this many unlabelled items, for speed.
    """

    svm_weight: float = 0.6
    ridge_weight: float = 0.6
    topic_density_weight: float = 0.25
    vector_density_weight: float = 0.5
    pude_weight: float = 0.0
    max_unlabelled: int | None = None

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Fit the models. Without an encoder, those on sentence vectors are left out."""
        relevant, rows = labels == RELEVANT, self._fitted_rows(items, labels, seed)
        vectors = items.optional_vectors
        weights = [self.svm_weight, self.ridge_weight, self.topic_density_weight, 0.0, 0.0]
        targets = 2.0 * relevant[rows] - 1
        state = items.text_model() | {
            "word_weights": _word_weights(items, labels, rows, seed),
            "topic_weights": ridge_weights(items.topic_vectors[rows], targets, costs(labels[rows])),
            "relevant_topics": items.topic_vectors[relevant],
        }
        if vectors is not None:
            weights[-2:] = self.vector_density_weight, self.pude_weight
            state["relevant_vectors"] = vectors[relevant]
            state |= nested("pude", _PUDE.fit(items, labels, seed)) if self.pude_weight else {}
        state["weights"] = numpy.array(weights)
        scores = _model_scores(state, items)[~relevant]
        return state | {"moments": numpy.stack([scores.mean(axis=0), scores.std(axis=0) + 1e-6])}

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Return the weighted mean of the models' z-scores."""
        mean, spread = state["moments"]
        z_scores = (_model_scores(state, items) - mean) / spread
        return numpy.average(z_scores, axis=1, weights=state["weights"])

    def _fitted_rows(self, items: Items, labels: numpy.ndarray, seed: int) -> numpy.ndarray:
        shuffled = numpy.random.default_rng(seed).permutation(len(items) - items.has_question)
        sample = shuffled[labels[shuffled] == UNLABELLED][: self.max_unlabelled]
        return numpy.union1d(numpy.flatnonzero(labels != UNLABELLED), sample)


def costs(labels: numpy.ndarray) -> numpy.ndarray:
    """Return each record's sample weight, where a relevant record's is 1.

    Unlabelled records stand in for negatives only until there are real ones. They hide the
    records that are still to be found, and a classifier would learn to rank those low.
    """
    excluded, unlabelled = labels == EXCLUDED, labels == UNLABELLED
    collection = _COLLECTION_COST / (1 + excluded.sum() / _HALVING_EXCLUSIONS)
    each = collection / max(1, unlabelled.sum())
    return numpy.select([excluded, unlabelled], [_EXCLUSION_COST, each], 1.0)


def ridge_weights(
    inputs: numpy.ndarray, targets: numpy.ndarray, weights: numpy.ndarray
) -> numpy.ndarray:
    """Fit ridge regression. Unlike scikit-learn's, it takes inputs with no columns."""
    centred = inputs - weights @ inputs / weights.sum()
    scatter = (centred.T * weights) @ centred + _RIDGE_PENALTY * numpy.eye(inputs.shape[1])
    return numpy.linalg.solve(scatter, centred.T @ (weights * targets)).astype("float32")


def _word_weights(
    items: Items, labels: numpy.ndarray, rows: numpy.ndarray, seed: int
) -> numpy.ndarray:
    from sklearn.svm import LinearSVC

    words, relevant = items.tf_idf.matrix, labels == RELEVANT
    if items.has_question and relevant.sum() == 1:
        # Rocchio's weights. An SVM with one short positive favours records with only rare words.
        excluded = words[labels == EXCLUDED]
        return words[-1:].toarray()[0] - excluded.sum(axis=0) / (2 * excluded.shape[0] + 2)
    svm = LinearSVC(dual=True, tol=1e-2, random_state=seed)
    fitted = words if len(rows) == len(items) else words[rows]
    return svm.fit(fitted, relevant[rows], costs(labels[rows])).coef_[0].astype("float32")


def _model_scores(state: State, items: Items) -> numpy.ndarray:
    """Return a column for each model, in the order of the ranker's weights."""
    words, topics = items.transform(state)
    scores = numpy.zeros((len(items), len(state["weights"])))
    scores[:, 0] = words @ state["word_weights"]
    scores[:, 1] = topics @ state["topic_weights"]
    scores[:, 2] = log_density(topics, state["relevant_topics"], _TOPIC_BANDWIDTH)
    if state["weights"][3]:
        scores[:, 3] = log_density(items.vectors, state["relevant_vectors"], _VECTOR_BANDWIDTH)
    if state["weights"][4]:
        scores[:, 4] = _PUDE.score(part("pude", state), items)
    return scores
