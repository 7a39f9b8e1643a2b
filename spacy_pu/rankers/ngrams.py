"""Hashed counts of words and word pairs, and their TF-IDF, as sparse matrices.

Saved pipelines index their weights by these hashes, so scikit-learn's vectorisers cannot replace
them. Its TfidfTransformer can neither scale blocks of columns apart nor be restored from arrays.
"""

import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy

from spacy_pu.text import UNSPACED

Cells = tuple[numpy.ndarray, numpy.ndarray]  # a row and a column for each occurrence

FEATURES = 2**24
_QUARTER = FEATURES // 4
_WORD = re.compile(r"\w\w+")
_WORD_OR_CHARACTER = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}")
_STEM_LETTERS = 6  # cutting words short is a stemmer for any language with suffixes
_MAX_TITLE_CHARACTERS = 300
_TEXTS_PER_CHUNK = 5000
_BLOCK_LENGTHS = numpy.array([1, 0.4, 1], dtype="float32")


class TfIdf(NamedTuple):
    """The hashes in the vocabulary, their IDF, and a sparse row for each text."""

    features: numpy.ndarray
    idf: numpy.ndarray
    matrix: Any


def count_words(texts: Sequence[str]) -> Any:
    """Count each text's hashed words."""
    return _matrix(texts, lambda chunk: _hashes(chunk, None))


def count_stems(texts: Sequence[str]) -> Any:
    """Count in three blocks of columns: stems, the title's stems and pairs, and stem pairs."""
    return _matrix(texts, _stem_cells)


def fit_tf_idf(texts: Sequence[str]) -> TfIdf:
    """Fit TF-IDF on the texts' stems. Working in chunks takes a third of the memory."""
    from scipy.sparse import vstack

    starts = range(0, len(texts), _TEXTS_PER_CHUNK)
    chunks = [count_stems(texts[start : start + _TEXTS_PER_CHUNK]) for start in starts]
    frequencies: Any = sum(map(document_frequencies, chunks))
    # What occurs once says nothing about any other record, and is most of the features.
    features = numpy.union1d(numpy.flatnonzero(frequencies > 1), [0])
    idf = numpy.log((1 + len(texts)) / (1 + frequencies[features])).astype("float32") + 1
    for at, counts in enumerate(chunks):
        chunks[at] = apply_tf_idf(features, idf, counts)
    return TfIdf(features, idf, vstack(chunks, format="csr"))


def stem_features(text: str) -> list[tuple[re.Match[str], int]]:
    """Return each word of a text with its stem's feature, in the first block of `count_stems`."""
    words = (_WORD if text.isascii() else _WORD_OR_CHARACTER).finditer(text)
    return [(w, zlib.crc32(w[0].lower()[:_STEM_LETTERS].encode()) % _QUARTER) for w in words]


def word_features(features: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Whether each feature is a stem of the whole text, and whether of an English stop word."""
    return features < _QUARTER, numpy.isin(features, _stop_features())


@cache
def _stop_features() -> list[int]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return [feature for _, feature in stem_features(" ".join(ENGLISH_STOP_WORDS))]


def apply_tf_idf(features: numpy.ndarray, idf: numpy.ndarray, counts: Any) -> Any:
    """Weight the counts, and scale each block of a row to a fixed length."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    columns = dense(features, numpy.arange(len(features), dtype="int32"), -1)[counts.indices]
    kept = columns >= 0
    row_starts = numpy.append(0, kept.cumsum(dtype="int32"))[counts.indptr].astype("int32")
    columns, blocks = columns[kept], numpy.minimum(counts.indices[kept] // _QUARTER, 2)
    values = (1 + numpy.log(counts.data[kept])) * idf[columns]
    rows = numpy.repeat(numpy.arange(counts.shape[0], dtype="int32"), numpy.diff(row_starts))
    cells = rows * len(_BLOCK_LENGTHS) + blocks
    lengths = numpy.sqrt(numpy.bincount(cells, values**2)).astype("float32")
    values *= _BLOCK_LENGTHS[blocks] / lengths[cells]
    matrix = csr_array((values, columns, row_starts), (counts.shape[0], len(features)))
    return normalize(matrix, copy=False)


def document_frequencies(counts: Any) -> numpy.ndarray:
    """Return the number of texts that each hash occurs in."""
    return numpy.bincount(counts.indices, minlength=FEATURES)


def dense(features: numpy.ndarray, values: numpy.ndarray, default: float = 0) -> numpy.ndarray:
    """Expand sparse values to an array with one for every feature."""
    table = numpy.full(FEATURES, default, dtype=values.dtype)
    table[features] = values
    return table


def _stem_cells(texts: Sequence[str]) -> Cells:
    stems = _hashes(texts, _STEM_LETTERS)
    titles = _hashes(
        [text[:_MAX_TITLE_CHARACTERS].partition("\n")[0] for text in texts], _STEM_LETTERS
    )
    parts = [(stems, 0, 1), (titles, 1, 1), (_pairs(titles), 1, 1), (_pairs(stems), 2, 2)]
    rows = [cells[0] for cells, _, _ in parts]
    columns = [start * _QUARTER + cells[1] % (size * _QUARTER) for cells, start, size in parts]
    return numpy.concatenate(rows), numpy.concatenate(columns)


def _hashes(texts: Sequence[str], letters: int | None) -> Cells:
    split = [(_WORD if t.isascii() else _WORD_OR_CHARACTER).findall(t.lower()) for t in texts]
    words = list(chain.from_iterable(split))
    hashes = {word: zlib.crc32(word[:letters].encode()) for word in set(words)}
    columns = numpy.fromiter(map(hashes.__getitem__, words), dtype="int64", count=len(words))
    return numpy.repeat(numpy.arange(len(texts)), [len(text) for text in split]), columns


def _pairs(cells: Cells) -> Cells:
    rows, hashes = cells
    same_text = rows[1:] == rows[:-1]
    return rows[1:][same_text], ((hashes[:-1] * 1_000_003 + hashes[1:] * 7919) >> 5)[same_text]


def _matrix(texts: Sequence[str], cells_of: Callable[[Sequence[str]], Cells]) -> Any:
    from scipy.sparse import csr_array, vstack

    chunks = []
    for start in range(0, max(len(texts), 1), _TEXTS_PER_CHUNK):
        chunk = texts[start : start + _TEXTS_PER_CHUNK]
        rows, columns = cells_of(chunk)
        cells, counts = numpy.unique(rows * FEATURES + columns % FEATURES, return_counts=True)
        row_starts = numpy.searchsorted(cells, numpy.arange(len(chunk) + 1) * FEATURES)
        indices = (cells % FEATURES).astype("int32"), row_starts.astype("int32")
        chunks.append(csr_array((counts.astype("float32"), *indices), (len(chunk), FEATURES)))
    return vstack(chunks, format="csr")
