"""Finding the words of a vocabulary that are spelled like a given one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy

_MIN_COSINE = 0.3
_MAX_SIMILAR = 12


def trigrams(word: str) -> list[str]:
    """The character 3-grams of a word that is padded with spaces."""
    return [f" {word} "[at : at + 3] for at in range(len(word))]


@dataclass(frozen=True)
class TrigramIndex:
    """Cosine search by TF-IDF on character 3-grams.

    The words that hold `grams[i]` are `rows[starts[i]:starts[i + 1]]`.
    Searching needs NumPy alone: importing scikit-learn takes longer than loading the index.
    """

    grams: dict[str, int]
    starts: numpy.ndarray
    rows: numpy.ndarray
    norms: numpy.ndarray

    @classmethod
    def fit(cls, words: Sequence[str]) -> Self:
        """Index some words."""
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(analyzer=trigrams, binary=True, dtype=numpy.float32)
        matrix = counter.fit_transform(words).tocsc()
        norms = numpy.sqrt(matrix @ _idf(numpy.diff(matrix.indptr), len(words)) ** 2)
        grams = {gram: at for at, gram in enumerate(counter.get_feature_names_out())}
        return cls(grams, matrix.indptr, matrix.indices, norms.astype(numpy.float32))

    def cosines(self, word: str) -> numpy.ndarray:
        """The cosine of every indexed word with this one."""
        products, length = numpy.zeros(len(self.norms), numpy.float32), 0.0
        for at in map(self.grams.get, dict.fromkeys(trigrams(word))):
            rows = self.rows[:0] if at is None else self.rows[self.starts[at] : self.starts[at + 1]]
            weight = _idf(len(rows), len(self.norms)) ** 2
            products[rows] += weight
            length += weight
        return products / (self.norms * numpy.float32(length**0.5 or 1))

    def similar(self, word: str) -> list[int]:
        """The positions of the most similar words."""
        cosines = self.cosines(word)
        found = numpy.flatnonzero(cosines > _MIN_COSINE)
        return found[numpy.argsort(-cosines[found], kind="stable")[:_MAX_SIMILAR]].tolist()


def _idf(count: numpy.ndarray | int, total: int) -> numpy.ndarray:
    return numpy.log((1 + total) / (1 + count)) + 1
