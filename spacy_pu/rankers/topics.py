"""Latent semantic analysis: a TF-IDF row as a short unit vector of the collection's topics."""

from typing import Any, NamedTuple

import numpy

_TOPICS = 64
_MAX_ROWS, _MAX_COLUMNS = 5000, 20_000  # more changes the main topics little
_MIN_RELATIVE_STRENGTH = 1e-3


class Topics(NamedTuple):
    """The TF-IDF columns that are used, their projection on the topics, and its mean."""

    columns: numpy.ndarray
    directions: numpy.ndarray
    centre: numpy.ndarray

    def of(self, matrix: Any) -> numpy.ndarray:
        """Return a unit vector of topics for each TF-IDF row."""
        codes = matrix[:, self.columns] @ self.directions - self.centre
        return codes / (numpy.linalg.norm(codes, axis=1, keepdims=True) + 1e-6)


def fit_topics(matrix: Any) -> Topics:
    """Fit a truncated SVD on a sample of the rows and the commonest columns."""
    from sklearn.utils.extmath import randomized_svd

    sample = matrix[numpy.random.default_rng(0).permutation(matrix.shape[0])[:_MAX_ROWS]]
    frequencies = numpy.bincount(sample.indices, minlength=sample.shape[1])
    columns = numpy.sort(numpy.argsort(-frequencies, kind="stable")[:_MAX_COLUMNS])
    sample = sample[:, columns]
    _, strengths, directions = randomized_svd(sample, _TOPICS, n_iter=4, random_state=0)
    # Directions with no variance are set by rounding alone, yet a new text would project on them.
    directions = directions[strengths > _MIN_RELATIVE_STRENGTH * strengths[0]].T
    return Topics(columns, directions, (sample @ directions).mean(axis=0))
