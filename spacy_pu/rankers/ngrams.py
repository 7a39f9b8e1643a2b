"""Hashed counts of words and word pairs.

scikit-learn's vectorisers build every pair as a string, which takes several times as long.
"""

import re
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy

FEATURES = 2**24
_WORD = re.compile(r"\w\w+")
_TEXTS_PER_BLOCK = 5000


def count_ngrams(texts: Sequence[str], *, pairs: bool) -> Any:
    from scipy.sparse import vstack

    starts = range(0, max(len(texts), 1), _TEXTS_PER_BLOCK)
    return vstack([_count(texts[at : at + _TEXTS_PER_BLOCK], pairs) for at in starts], format="csr")


def _count(texts: Sequence[str], pairs: bool) -> Any:
    from scipy.sparse import csr_array

    split = [_WORD.findall(text.lower()) for text in texts]
    words = list(chain.from_iterable(split))
    hashes = {word: zlib.crc32(word.encode()) for word in set(words)}
    columns = numpy.fromiter(map(hashes.__getitem__, words), dtype="int64", count=len(words))
    rows = numpy.repeat(numpy.arange(len(texts)), [len(text) for text in split])
    if pairs:
        same_text = rows[1:] == rows[:-1]
        mixed = ((columns[:-1] * 1_000_003 + columns[1:] * 7919) >> 5)[same_text]
        rows, columns = numpy.append(rows, rows[1:][same_text]), numpy.append(columns, mixed)
    cells, counts = numpy.unique(rows * FEATURES + columns % FEATURES, return_counts=True)
    row_starts = numpy.searchsorted(cells, numpy.arange(len(texts) + 1) * FEATURES)
    arrays = (
        counts.astype("float32"),
        (cells % FEATURES).astype("int32"),
        row_starts.astype("int32"),
    )
    return csr_array(arrays, shape=(len(texts), FEATURES))


def document_frequencies(counts: Any) -> numpy.ndarray:
    return numpy.bincount(counts.indices, minlength=FEATURES)


def dense(features: numpy.ndarray, values: numpy.ndarray, default: float = 0) -> numpy.ndarray:
    """A table with a value for every feature, from the few that are stored."""
    table = numpy.full(FEATURES, default, dtype=values.dtype)
    table[features] = values
    return table
