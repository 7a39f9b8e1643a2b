"""An inverted index from words to the names that hold them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy

from spacy_pu.terms.abbreviations import is_acronym
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.spelling import TrigramIndex
from spacy_pu.terms.linking.words import WordModel, name_words
from spacy_pu.terms.variants import name_forms

LEFT_OUT = -1  # the label's number for a name of a branch that is left out
_MAX_NAMES = 100
_MAX_FRAMES = 3000  # names that are looked at for each word


@dataclass(frozen=True)
class NameIndex:
    """A row for each distinct sequence of words of one concept and label.

    rows: the words' numbers, which count from 1 in the order of `words.concept_counts`, then zeros.
    concepts: each row's position in `ids`. They ascend.
    labels: each row's position in `label_names`, or LEFT_OUT.
    """

    ids: list[str]
    label_names: list[str]
    words: WordModel
    spelling: TrigramIndex
    rows: numpy.ndarray
    concepts: numpy.ndarray
    labels: numpy.ndarray

    @classmethod
    def fit(cls, names: Iterable[Sequence[str]], lang: str) -> Self | None:
        """Index (text, label, id) triples, but no acronyms. Return None if that leaves nothing."""
        by_id = defaultdict[str, dict[tuple[tuple[str, ...], str], None]](dict)
        for text, label, concept in names:
            words = name_words(name_forms(text)[-1], lang)
            if 0 < len(words) <= CONFIG.max_name_words and not is_acronym(text):
                by_id[concept][words, label] = None
        if not by_id:
            return None
        model = WordModel.fit((words for words, _ in own) for own in by_id.values())
        numbers = {word: at for at, word in enumerate(model.concept_counts, 1)}
        flat = [row for own in by_id.values() for row in own]
        lengths = numpy.array([len(words) for words, _ in flat])
        rows = numpy.zeros((len(flat), lengths.max()), numpy.int32)
        is_word = numpy.arange(rows.shape[1]) < lengths[:, None]
        rows[is_word] = numpy.fromiter((numbers[w] for words, _ in flat for w in words), "int32")
        label_names = sorted({label for _, label in flat} - {""})
        positions = {label: at for at, label in enumerate(label_names)}
        labels = numpy.array([positions.get(label, LEFT_OUT) for _, label in flat], numpy.int32)
        concepts = numpy.arange(len(by_id), dtype="int32").repeat(list(map(len, by_id.values())))
        spelling = TrigramIndex.fit(list(numbers))
        return cls(list(by_id), label_names, model, spelling, rows, concepts, labels)

    def without(self, hidden: Sequence[int]) -> "NameIndex":
        """The index as if the terminology lacked these rows."""
        is_kept = numpy.ones(len(self.rows), bool)
        is_kept[list(hidden)] = False
        affected = [self.rows_of(concept) for concept in sorted(set(self.concepts[~is_kept]))]
        before = WordModel.fit(map(self.name, rows) for rows in affected)
        after = WordModel.fit((self.name(at) for at in rows if is_kept[at]) for rows in affected)
        arrays = {name: getattr(self, name)[is_kept] for name in ("rows", "concepts", "labels")}
        return replace(self, words=self.words.changed(before, after), **arrays)

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words by their numbers, in sorted order."""
        return ["", *self.words.concept_counts]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.vocabulary)}

    def __contains__(self, word: str) -> bool:
        return bool(self.words.concept_counts.get(word))

    def name(self, row: int) -> list[str]:
        """The words of a row."""
        return [self.vocabulary[number] for number in self.rows[row].tolist() if number]

    def rows_of(self, concept: int) -> range:
        """The rows of the concept at this position of `ids`."""
        return range(*self.concepts.searchsorted(numpy.array([concept, concept + 1], "int32")))

    @cached_property
    def is_head_first(self) -> bool:
        """Whether names are built on their first word. That end has fewer different words."""
        rows = self.rows[(lengths := numpy.count_nonzero(self.rows, axis=1)) > 1]
        lasts = rows[numpy.arange(len(rows)), lengths[lengths > 1] - 1]
        return len(numpy.unique(rows[:, 0])) < len(numpy.unique(lasts))

    def words_of_concept(self, concept: int) -> set[str]:
        """The words of the first names of the concept at this position of `ids`."""
        return {word for row in self.rows_of(concept)[:_MAX_NAMES] for word in self.name(row)}

    @cached_property
    def _weights(self) -> numpy.ndarray:
        return numpy.array([0, *map(self.words.weight, self.vocabulary[1:])], numpy.float32)

    @cached_property
    def _by_rare_word(self) -> "_Postings":
        """A name that lacks both of its two weightiest words is not worth finding."""
        order = numpy.argsort(-self._weights[self.rows], axis=1, kind="stable")[:, :2]
        return _Postings(numpy.take_along_axis(self.rows, order, 1), len(self.vocabulary))

    @cached_property
    def _by_word(self) -> "_Postings":
        return _Postings(self.rows, len(self.vocabulary))

    def search(
        self, strengths: Mapping[str, float], label: str, least: float, needed: Container[str]
    ) -> list[int]:
        """The rows that these weighted words cover best, and by a share of at least `least`.

        Each holds one of the `needed` words.
        A label narrows the search to its own names and the left-out ones, unless no name has it.
        """
        if not strengths:
            return []
        items = sorted(
            (self._numbers[w], strength, w in needed) for w, strength in strengths.items()
        )
        numbers, values, is_needed = (
            numpy.array([0, *column]) for column in zip(*items, strict=True)
        )
        found = numpy.concatenate([self._by_rare_word[item[0]] for item in items])
        if label in self.label_names:
            labels = self.labels[found]
            found = found[(labels == self.label_names.index(label)) | (labels == LEFT_OUT)]
        rows = self.rows[found]
        places = numbers.searchsorted(rows, "right") - 1
        places *= numbers[places] == rows
        weights = self._weights[rows]
        covered = (weights * values[places]).sum(axis=1)
        shares = covered / weights.sum(axis=1)
        kept = numpy.flatnonzero((shares >= least) & is_needed[places].any(axis=1))
        ranks = -shares[kept] * covered[kept] ** 0.1  # longer names win a tie
        best = found[kept[numpy.argsort(ranks, kind="stable")[: 2 * CONFIG.max_retrieved]]]
        return list(dict.fromkeys(best.tolist()))[: CONFIG.max_retrieved]

    @cached_property
    def _hashes(self) -> numpy.ndarray:
        """A random number for each word. Their sum stands for a set of words."""
        hashes = numpy.random.default_rng(0).integers(2**58, size=len(self.vocabulary))
        hashes[0] = 0
        return hashes

    @cached_property
    def _names_by_hash(self) -> tuple[numpy.ndarray, numpy.ndarray]:
        sums = sum(self._hashes[column] for column in self.rows.T)
        order = numpy.argsort(sums, kind="stable")
        return numpy.take(sums, order), self.concepts[order]

    def frames(self, word: str) -> dict[int, int]:
        """For each name with this word, a hash of its other words, and its concept."""
        number = self._numbers.get(word, 0)
        found = self._by_word[number][:_MAX_FRAMES]
        others = self._hashes[self.rows[found]].sum(axis=1) - self._hashes[number]
        return dict(zip(others.tolist(), self.concepts[found].tolist(), strict=True))

    def holders(self, words: Iterable[str]) -> int:
        """Count the concepts that have a name with all of these words."""
        numbers = [self._numbers[word] for word in words]
        found = min((self._by_word[number] for number in numbers), key=len)[:_MAX_FRAMES]
        has_all = numpy.isin(self.rows[found], numbers).sum(axis=1) == len(numbers)
        return len(set(self.concepts[found[has_all]].tolist()))

    def narrowed(self, word: str) -> int:
        """Count the concepts that have another's name with this word added."""
        if not (frames := self.frames(word)):
            return 0
        (sums, concepts), own = self._names_by_hash, numpy.array(list(frames.values()))
        places = sums.searchsorted(others := numpy.array(list(frames))).clip(max=len(sums) - 1)
        return len(set(own[(sums[places] == others) & (concepts[places] != own)].tolist()))


class _Postings:
    """The rows of a matrix that hold each number above 0."""

    def __init__(self, matrix: numpy.ndarray, size: int) -> None:
        rows, numbers = matrix.nonzero()[0].astype("int32"), matrix[matrix > 0]
        self._rows = rows[numpy.argsort(numbers, kind="stable")]
        self._starts = numpy.append(0, numpy.bincount(numbers, minlength=size).cumsum())

    def __getitem__(self, number: int) -> numpy.ndarray:
        return self._rows[self._starts[number] : self._starts[number + 1]]
