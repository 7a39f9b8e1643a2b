"""Cosine search by TF-IDF on the character 3-grams of words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy


def trigrams(word: str) -> list[str]:
    """The character 3-grams of a word that is padded with spaces."""
    return [f" {word} "[at : at + 3] for at in range(len(word))]


@dataclass(frozen=True)
class TrigramIndex:
    """The texts that hold `grams[i]` are `rows[starts[i]:starts[i + 1]]`.

    Searching needs NumPy alone: importing scikit-learn takes longer than loading the index.
    """

    grams: dict[str, int]
    starts: numpy.ndarray
    rows: numpy.ndarray
    norms: numpy.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Index texts of space-separated words."""
        from sklearn.feature_extraction.text import CountVectorizer

        # Words repeat, so each is cut up only once.
        by_word = CountVectorizer(analyzer=str.split, dtype=numpy.float32)
        by_gram = CountVectorizer(analyzer=trigrams, dtype=numpy.float32)
        words = by_word.fit_transform(texts)
        matrix = (words @ by_gram.fit_transform(by_word.get_feature_names_out())).tocsc()
        matrix.data[:] = 1
        norms = numpy.sqrt(matrix @ _idf(numpy.diff(matrix.indptr), len(texts)) ** 2)
        grams = {gram: at for at, gram in enumerate(by_gram.get_feature_names_out())}
        return cls(grams, matrix.indptr, matrix.indices, norms.astype(numpy.float32))

    def cosines(self, words: Mapping[str, float]) -> numpy.ndarray:
        """The cosine of every text with some weighted words."""
        weights = defaultdict[str, float](float)
        for word, weight in words.items():
            for gram in trigrams(word):
                weights[gram] = max(weights[gram], weight)
        products, length = numpy.zeros(len(self.norms), numpy.float32), 0.0
        for gram, weight in weights.items():
            at = self.grams.get(gram)
            rows = self.rows[:0] if at is None else self.rows[self.starts[at] : self.starts[at + 1]]
            idf = _idf(len(rows), len(self.norms))
            numpy.add.at(products, rows, numpy.float32(weight * idf**2))
            length += (weight * idf) ** 2
        return products / (self.norms * numpy.float32(length**0.5 or 1))


def _idf(count: numpy.ndarray | int, total: int) -> numpy.ndarray:
    return numpy.log((1 + total) / (1 + count)) + 1
