"""The default ranker: a weighted mean of several models' z-scores.

The SVM reads TF-IDF of word stems, of pairs of those, and of the title. A record's keywords are not
read: of the two benchmark reviews that have them, they helped one and harmed the other.

With few records and few seeds, the models learn chance matches. So the cosine to the relevant
records' centroid joins them, at (cosine_size / (records × relevant records))² times their total
weight. It leads for three seeds among a hundred records, and is next to nothing for a thousand.

puDE divides the seeds' density by the collection's. This ranker keeps only the first by default,
since its classifiers already set the seeds against the collection.
"""

from dataclasses import dataclass

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED, Items, State, nested, part
from spacy_pu.rankers.ngrams import word_features
from spacy_pu.rankers.pude_kde import PudeKdeRanker, log_density

_TOPIC_BANDWIDTH, _VECTOR_BANDWIDTH = 0.41, 0.32
_EXCLUSION_COST, _HALVING_EXCLUSIONS = 0.03, 10
_VECTOR_COSINE_SHARE = 0.75
_TRUSTED_WORD_RECORDS, _TRUSTED_PHRASE_RECORDS, _PHRASE_WEIGHT = 8, 5, 0.4
_RIDGE_PENALTY = 0.5
_PUDE = PudeKdeRanker(compressor="pca", topic_weight=0)


@registry.misc("spacy_pu.fused_ranker.v2")
@dataclass
class FusedRanker:
    """Classifiers, which order the first records best, and densities, which find the last.

    svm_weight, ridge_weight: of an SVM on words, and of ridge regression on topics.
    topic_density_weight, vector_density_weight: of the relevant records' kernel density, on topics
        and on sentence vectors.
    pude_weight: of puDE's density ratio on sentence vectors.
    vector_ridge_weight: of ridge regression on sentence vectors.
    cosine_size: where the relevant records times the collection's size is below this, the cosine to
        their centroid outweighs the rest, which have too little to learn from.
    collection_cost: the unlabelled records' total weight as negatives, before any exclusions.
    max_unlabelled: fit the classifiers on a sample of this many unlabelled items, for speed.
    """

    svm_weight: float = 0.6
    ridge_weight: float = 0.6
    topic_density_weight: float = 0.25
    vector_density_weight: float = 0.5
    pude_weight: float = 0.0
    max_unlabelled: int | None = None
    vector_ridge_weight: float = 0.3
    cosine_size: float = 1000.0
    collection_cost: float = 3.0

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Fit the models. Without an encoder, those on sentence vectors are left out."""
        relevant, rows = labels == RELEVANT, self._fitted_rows(items, labels, seed)
        vectors = items.optional_vectors
        targets, weighed = 2.0 * relevant[rows] - 1, costs(labels[rows], self.collection_cost)
        state = items.text_model() | {
            "word_weights": _word_weights(items, labels, rows, weighed, seed),
            "topic_weights": ridge_weights(items.topic_vectors[rows], targets, weighed),
            "relevant_topics": items.topic_vectors[relevant],
            "word_centroid": _centroid_weights(items, relevant),
        }
        on_words = [self.svm_weight, self.ridge_weight, self.topic_density_weight]
        on_vectors, cosines = [0.0, 0.0, 0.0], numpy.array([1.0, 0.0])
        if vectors is not None:
            on_vectors = [self.vector_density_weight, self.pude_weight, self.vector_ridge_weight]
            cosines = numpy.array([1 - _VECTOR_COSINE_SHARE, _VECTOR_COSINE_SHARE])
            state["relevant_vectors"] = vectors[relevant]
            state["vector_weights"] = ridge_weights(vectors[rows], targets, weighed)
            state |= nested("pude", _PUDE.fit(items, labels, seed)) if self.pude_weight else {}
        cosines *= (
            sum(on_words + on_vectors) * (self.cosine_size / len(items) / relevant.sum()) ** 2
        )
        state["weights"] = numpy.array([*on_words, *on_vectors, *cosines])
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


def costs(labels: numpy.ndarray, collection_cost: float) -> numpy.ndarray:
    """Return each record's sample weight, where a relevant record's is 1.

    Unlabelled records stand in for negatives only until there are real ones. They hide the
    records that are still to be found, and a classifier would learn to rank those low.
    """
    excluded, unlabelled = labels == EXCLUDED, labels == UNLABELLED
    collection = collection_cost / (1 + excluded.sum() / _HALVING_EXCLUSIONS)
    each = collection / max(1, unlabelled.sum())
    return numpy.select([excluded, unlabelled], [_EXCLUSION_COST, each], 1.0)


def ridge_weights(
    inputs: numpy.ndarray, targets: numpy.ndarray, weights: numpy.ndarray
) -> numpy.ndarray:
    """Fit ridge regression. Unlike scikit-learn's, it takes inputs with no columns."""
    roots = numpy.sqrt(weights)
    scaled = ((inputs - weights @ inputs / weights.sum()) * roots[:, None]).astype("float32")
    scatter = scaled.T @ scaled + _RIDGE_PENALTY * numpy.eye(inputs.shape[1])
    return numpy.linalg.solve(scatter, scaled.T @ (roots * targets)).astype("float32")


def _word_weights(
    items: Items, labels: numpy.ndarray, rows: numpy.ndarray, weights: numpy.ndarray, seed: int
) -> numpy.ndarray:
    from sklearn.svm import LinearSVC

    words, relevant = items.tf_idf.matrix, labels == RELEVANT
    if items.has_question and relevant.sum() == 1:
        # Rocchio's weights. An SVM with one short positive favours records with only rare words.
        excluded = words[labels == EXCLUDED]
        return words[-1:].toarray()[0] - excluded.sum(axis=0) / (2 * excluded.shape[0] + 2)
    svm = LinearSVC(dual=True, tol=1e-2, random_state=seed)
    fitted = words if len(rows) == len(items) else words[rows]
    return svm.fit(fitted, relevant[rows], weights).coef_[0].astype("float32")


def _centroid_weights(items: Items, relevant: numpy.ndarray) -> numpy.ndarray:
    """The relevant records' mean. What few records share is mostly chance, and counts for less."""
    features, idf, words = items.tf_idf
    others = ((1 + len(items) - items.has_question) / numpy.exp(idf - 1)).round() - 2
    is_word, is_stop_word = word_features(features)
    on_words = ~is_stop_word * (others / _TRUSTED_WORD_RECORDS).clip(0, 1)
    on_phrases = _PHRASE_WEIGHT * (others >= _TRUSTED_PHRASE_RECORDS)
    weights = words[relevant].mean(axis=0) * numpy.where(is_word, on_words, on_phrases)
    return weights.astype("float32")


def _model_scores(state: State, items: Items) -> numpy.ndarray:
    """Return a column for each model, in the order of the ranker's weights."""
    words, topics = items.transform(state)
    models = (
        lambda: words @ state["word_weights"],
        lambda: topics @ state["topic_weights"],
        lambda: log_density(topics, state["relevant_topics"], _TOPIC_BANDWIDTH),
        lambda: log_density(items.vectors, state["relevant_vectors"], _VECTOR_BANDWIDTH),
        lambda: _PUDE.score(part("pude", state), items),
        lambda: items.vectors @ state["vector_weights"],
        lambda: words @ state["word_centroid"],
        lambda: items.vectors @ state["relevant_vectors"].mean(axis=0),
    )
    scores = numpy.zeros((len(items), len(state["weights"])))
    for column in numpy.flatnonzero(state["weights"]):
        scores[:, column] = models[column]()
    return scores
