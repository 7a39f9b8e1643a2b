"""The ranker for screening one record at a time: `fused`, made quick to refit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy

from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED, Items
from spacy_pu.rankers.lexical import LexicalRanker
from spacy_pu.rankers.ngrams import (
    TfIdf,
    apply_tf_idf,
    count_stems,
    fit_tf_idf_in_chunks,
    stem_features,
)
from spacy_pu.rankers.pude_kde import PudeKdeRanker, log_density

Span = tuple[int, int]

_DENSITY = PudeKdeRanker(compressor="pca")
_MAX_VECTORS_FITTED = 20_000
_MAX_MARKED_STEMS = 8
_MIN_MARKED_SHARE = 0.2  # of the strongest word's weight


class Densities:
    """A collection's compressed vectors, and its own density at each. They need no labels."""

    def __init__(self, vectors: numpy.ndarray) -> None:
        sample = numpy.random.default_rng(0).permutation(len(vectors))[:_MAX_VECTORS_FITTED]
        self._state = _DENSITY.fit(_as_items(vectors[sample]), numpy.zeros(len(sample)), 0)
        blocks = numpy.array_split(vectors, 1 + len(vectors) // _MAX_VECTORS_FITTED)
        self._codes = numpy.concatenate([self._compressed(block) for block in blocks])
        self._background = log_density(self._codes, self._state["collection"], _DENSITY.bandwidth)

    def log_ratio(self, rows: numpy.ndarray, query: numpy.ndarray | None) -> numpy.ndarray:
        """puDE's score of every record, given the relevant rows and perhaps a query's vector."""
        centres = self._codes[rows]
        if query is not None:
            centres = numpy.concatenate([centres, self._compressed(query[None])])
        return log_density(self._codes, centres, _DENSITY.bandwidth) - self._background

    def _compressed(self, vectors: numpy.ndarray) -> numpy.ndarray:
        return _DENSITY.codes(self._state, _as_items(vectors))


class Pool:
    """All that can be computed from a collection before there are labels.

    `densities` may be set later. Until then, the ranking rests on words alone.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.tf_idf = fit_tf_idf_in_chunks(texts)
        self.densities: Densities | None = None


class Query(NamedTuple):
    """A written question, which counts as one more relevant record. It is a TF-IDF row."""

    words: Any
    vector: numpy.ndarray | None = None

    @classmethod
    def of(cls, text: str, pool: Pool, vector: numpy.ndarray | None = None) -> "Query":
        features, idf, _ = pool.tf_idf
        # The stems do not join a short word with its plural, and a question has few words to spare.
        words = re.findall(r"\w{4,}", text)
        others = [word[:-1] if word.endswith("s") else f"{word}s" for word in words]
        counts = count_stems([" ".join([*text.split(), *others])])
        return cls(apply_tf_idf(features, idf, counts), vector)


class Ranked(NamedTuple):
    """A score for each record, and a weight for each word feature. None if nothing was learned."""

    scores: numpy.ndarray
    weights: numpy.ndarray | None


@dataclass
class ActiveRanker:
    """Weighted ensemble of puDE and a TF-IDF SVM, fitted on the decisions so far.

    A sample of `unread_sample` unread records stands in for more negatives, so the time of a fit
    depends on the number of decisions and hardly on the size of the collection.
    """

    words: LexicalRanker = field(default_factory=LexicalRanker)
    density_weight: float = 0.375
    unread_sample: int = 500

    def rank(self, pool: Pool, labels: numpy.ndarray, query: Query | None, seed: int) -> Ranked:
        """Score every record. With nothing relevant to go by, the scores are random."""
        from scipy.sparse import vstack

        relevant, matrix = labels == RELEVANT, pool.tf_idf.matrix
        shuffled = numpy.random.default_rng(seed).permutation(len(labels))
        if relevant.all() or not (relevant.any() or query):
            return Ranked(shuffled.astype(float), None)
        sample = shuffled[labels[shuffled] == UNLABELLED][: self.unread_sample]
        rows = numpy.union1d(numpy.flatnonzero(labels != UNLABELLED), sample)
        fitted, targets = matrix[rows], labels[rows]
        if query:
            fitted = vstack([fitted, query.words], format="csr")
            targets = numpy.append(targets, RELEVANT)
        if query and not relevant.any():
            # An SVM with one short positive puts first the records that share no word with any.
            excluded = matrix[labels == EXCLUDED]
            weights = query.words.toarray()[0] - excluded.sum(axis=0) / (2 * excluded.shape[0] + 2)
        else:
            weights = self.words.weights(fitted, targets, seed)
        scores = _standardised(matrix @ weights, ~relevant)
        vector = query.vector if query else None
        if (densities := pool.densities) and (relevant.any() or vector is not None):
            ratios = _standardised(densities.log_ratio(relevant, vector), ~relevant)
            scores += self.density_weight * (ratios - scores)
        return Ranked(scores, weights)


def supporting_words(
    texts: Sequence[str], tf_idf: TfIdf, weights: numpy.ndarray
) -> list[list[Span]]:
    """Return for each part of one record the spans of the words that most raise its score."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def is_telling(word: str) -> bool:
        return word.lower() not in ENGLISH_STOP_WORDS and not word.isdigit()

    parts = [[(w.span(), f) for w, f in stem_features(t) if is_telling(w[0])] for t in texts]
    found = numpy.array([feature for part in parts for _, feature in part], dtype=int)
    features, counts = numpy.unique(found, return_counts=True)
    columns = tf_idf.features.searchsorted(features).clip(max=len(tf_idf.features) - 1)
    is_known = tf_idf.features[columns] == features
    support = is_known * weights[columns] * tf_idf.idf[columns] * (1 + numpy.log(counts))
    best = numpy.argsort(-support, kind="stable")[:_MAX_MARKED_STEMS]
    marked = set(features[best[support[best] > _MIN_MARKED_SHARE * support.max(initial=0)]])
    return [[span for span, feature in part if feature in marked] for part in parts]


def _standardised(scores: numpy.ndarray, among: numpy.ndarray) -> numpy.ndarray:
    return (scores - scores[among].mean()) / (scores[among].std() + 1e-6)


def _as_items(vectors: numpy.ndarray) -> Items:
    return Items([""] * len(vectors), lambda _: vectors.astype("float32"))
