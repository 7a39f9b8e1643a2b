"""TF-IDF on stems, pairs of stems and the title, each scaled to a fixed share of a row."""

from typing import Any, NamedTuple

import numpy

from spacy_pu.rankers.ngrams import block_of, dense, document_frequencies

_BLOCK_LENGTHS = numpy.array([1, 0.4, 1], dtype="float32")


class TfIdf(NamedTuple):
    features: numpy.ndarray
    idf: numpy.ndarray
    matrix: Any


def fit_tf_idf(counts: Any) -> TfIdf:
    frequencies = document_frequencies(counts)
    # What occurs once says nothing about any other record, and is most of the features.
    features = numpy.union1d(numpy.flatnonzero(frequencies > 1), [0])
    idf = numpy.log((1 + counts.shape[0]) / (1 + frequencies[features])).astype("float32") + 1
    return TfIdf(features, idf, apply_tf_idf(features, idf, counts))


def apply_tf_idf(features: numpy.ndarray, idf: numpy.ndarray, counts: Any) -> Any:
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    columns = dense(features, numpy.arange(len(features), dtype="int32"), -1)[counts.indices]
    kept = columns >= 0
    row_starts = numpy.append(0, kept.cumsum(dtype="int32"))[counts.indptr].astype("int32")
    columns, blocks = columns[kept], block_of(counts.indices[kept])
    values = (1 + numpy.log(counts.data[kept])) * idf[columns]
    rows = numpy.repeat(numpy.arange(counts.shape[0], dtype="int32"), numpy.diff(row_starts))
    cells = rows * len(_BLOCK_LENGTHS) + blocks
    lengths = numpy.sqrt(numpy.bincount(cells, values**2)).astype("float32")
    values *= _BLOCK_LENGTHS[blocks] / lengths[cells]
    matrix = csr_array((values, columns, row_starts), (counts.shape[0], len(features)))
    return normalize(matrix, copy=False)
