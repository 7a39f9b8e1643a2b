"""Finding the concepts whose names are most like a text."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy

from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.trigrams import TrigramIndex
from spacy_pu.terms.linking.words import WordModel, words_of
from spacy_pu.terms.variants import name_forms

MAX_RETRIEVED = 40
MAX_SIMILARITY = 0.99  # 1 is kept for a listed name
P = dict(sub=0.7, cos=0.3, q=0.35, n=0.35, u=0.0, pop=0.0)


@dataclass(frozen=True)
class Search:
    """Retrieves names by their 3-grams, and ranks them again by aligning their words.

    A row is a distinct set of words of one concept and label. A concept's rows are adjacent.
    """

    rows: list[str]
    ids: list[str]
    labels: numpy.ndarray
    words: WordModel
    index: TrigramIndex

    @classmethod
    def fit(cls, names: Names) -> Self | None:
        """None if no name has a letter or a digit."""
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
        query = {
            substitute: P["sub"] * strength / 100
            for word in words
            for substitute, strength in self.words.substitutes.get(word, {}).items()
        }
        cosines = self.index.cosines(dict.fromkeys(words, 1.0))
        wider = self.index.cosines(query | dict.fromkeys(words, 1.0)) if query else cosines
        if label is not None:
            wider *= self.labels == label
        wider[list(hidden)] = 0
        best: dict[str, float] = {}
        weights = [self.words.weight(word) for word in words]
        for at in _largest(wider):
            theirs = self.rows[at].split()
            table = [[self.words.likeness(word, other) for other in theirs] for word in words]
            ours = _mean(map(max, table), weights)
            back = _mean(map(max, zip(*table, strict=True)), list(map(self.words.weight, theirs)))
            score = P["cos"] * float(cosines[at]) + P["q"] * ours + P["n"] * back
            best[self.ids[at]] = max(best.get(self.ids[at], 0), min(score, MAX_SIMILARITY))
        return sorted(((c, round(s, 4)) for c, s in best.items()), key=lambda item: -item[1])


def _largest(scores: numpy.ndarray) -> list[int]:
    found = numpy.flatnonzero(scores > scores.max() / 3)
    return sorted(found[numpy.argsort(-scores[found], kind="stable")[:MAX_RETRIEVED]].tolist())


def _mean(values, weights: list[float]) -> float:
    return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)
