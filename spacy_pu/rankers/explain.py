"""Finding the words that make a record look relevant."""

from collections.abc import Sequence

import numpy

from spacy_pu.rankers.ngrams import TfIdf, stem_features

_MAX_MARKED_STEMS = 8
_MIN_MARKED_SHARE = 0.2  # of the strongest word's weight


def centroid_weights(tf_idf: TfIdf, relevant: numpy.ndarray) -> numpy.ndarray:
    """Return each feature's mean in the relevant rows, minus its mean in the others."""
    signs = numpy.where(relevant, 1 / relevant.sum(), -1 / (~relevant).sum())
    return signs.astype("float32") @ tf_idf.matrix


def supporting_words(
    texts: Sequence[str], tf_idf: TfIdf, weights: numpy.ndarray
) -> list[list[tuple[int, int]]]:
    """Return for each part of one record the offsets of the words that most raise its score."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def is_content(word: str) -> bool:
        return word.lower() not in ENGLISH_STOP_WORDS and not word.isdigit()

    parts = [[(w.span(), f) for w, f in stem_features(t) if is_content(w[0])] for t in texts]
    found = numpy.array([feature for part in parts for _, feature in part], dtype=int)
    features, counts = numpy.unique(found, return_counts=True)
    columns = tf_idf.features.searchsorted(features).clip(max=len(tf_idf.features) - 1)
    is_known = tf_idf.features[columns] == features
    support = is_known * weights[columns] * tf_idf.idf[columns] * (1 + numpy.log(counts))
    best = numpy.argsort(-support, kind="stable")[:_MAX_MARKED_STEMS]
    marked = set(features[best[support[best] > _MIN_MARKED_SHARE * support.max(initial=0)]])
    return [[span for span, feature in part if feature in marked] for part in parts]
