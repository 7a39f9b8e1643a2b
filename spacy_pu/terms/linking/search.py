"""Finding the concepts whose names are most like a text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.words import WordModel, words_of
from spacy_pu.terms.variants import name_forms


def trigrams(word: str) -> list[str]:
    """The character 3-grams of a word that is padded with spaces."""
    return [f" {word} "[at : at + 3] for at in range(len(word))]


@dataclass(frozen=True)
class TrigramIndex:
    """Cosine search by TF-IDF on the character 3-grams of words.

    The texts that hold `grams[i]` are `rows[starts[i]:starts[i + 1]]`.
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


@dataclass(frozen=True)
class Search:
    """Retrieves names by their 3-grams, and ranks them again by aligning their words.

    A row is a distinct set of words of one concept and label. A concept's rows are adjacent,
    and the first is its preferred name's.
    """

    rows: list[str]
    ids: list[str]
    labels: numpy.ndarray
    words: WordModel
    index: TrigramIndex

    @classmethod
    def fit(cls, names: Names) -> Self | None:
        """Index the names. Return None if no name has a letter or a digit."""
        concepts = defaultdict[str, dict[tuple[str, int], None]](dict)
        for text, label, concept in zip(names.texts, names.labels, names.ids, strict=True):
            for form in name_forms(text):
                if row := " ".join(words_of(form)):
                    concepts[concept][row, names.label_numbers[label]] = None
        if not concepts:
            return None
        rows = [row for own in concepts.values() for row, _ in own]
        ids = [concept for concept, own in concepts.items() for _ in own]
        labels = numpy.array([label for own in concepts.values() for _, label in own], numpy.int32)
        words = WordModel.fit([row for row, _ in own] for own in concepts.values())
        del concepts
        return cls(rows, ids, labels, words, TrigramIndex.fit(rows))

    def nearest(
        self, text: str, label: int | None, hidden: Collection[int] = ()
    ) -> list[tuple[str, float]]:
        """Ids with their similarities, best first. The `hidden` rows are left out."""
        words = words_of(text)
        swaps = (pair for word in words for pair in self.words.substitutes.get(word, {}).items())
        query = dict(sorted(swaps)) | dict.fromkeys(words, 1.0)
        cosines = self.index.cosines(query)
        if label is not None:
            cosines *= self.labels == label
        cosines[list(hidden)] = 0
        rows = numpy.flatnonzero(cosines > cosines.max() / CONFIG.cosine_ratio)
        best: dict[str, float] = {}
        for at in rows[
            numpy.argsort(-cosines[rows], kind="stable")[: CONFIG.max_retrieved]
        ].tolist():
            similarity = self._similarity(words, at, cosines[at].item())
            best[self.ids[at]] = max(best.get(self.ids[at], 0), similarity)
        return sorted(best.items(), key=lambda item: -item[1])

    def _similarity(self, words: list[str], at: int, cosine: float) -> float:
        name = self.rows[at].split()
        table = [[self.words.similarity(word, other) for other in name] for word in words]
        score = (
            CONFIG.cosine_weight * cosine
            + CONFIG.text_weight * self._mean(words, map(max, table))
            + CONFIG.name_weight * self._mean(name, map(max, zip(*table, strict=True)))
            + CONFIG.preferred_weight * (not at or self.ids[at - 1] != self.ids[at])
        )
        return round(
            min(score * (1 - CONFIG.short_name_penalty / len(name)), CONFIG.max_similarity), 4
        )

    def _mean(self, words: list[str], values: Iterable[float]) -> float:
        weights = list(map(self.words.weight, words))
        return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)
