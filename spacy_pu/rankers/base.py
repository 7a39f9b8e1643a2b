"""What a ranker is, and what it is given."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy

from spacy_pu.rankers.ngrams import count_ngrams

State = dict[str, numpy.ndarray]

RELEVANT, UNLABELLED, EXCLUDED = 1, 0, -1


class Items:
    """Texts and their representations, each computed only if a ranker asks for it."""

    def __init__(
        self, texts: Sequence[str], embed: Callable[[Sequence[str]], numpy.ndarray]
    ) -> None:
        self.texts = texts
        self._embed = embed

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def vectors(self) -> numpy.ndarray:
        """(n, width), from the sentence encoder."""
        return self._embed(self.texts)

    @property
    def has_vectors(self) -> bool:
        return "vectors" in vars(self)

    @cached_property
    def words(self) -> Any:
        """A sparse matrix of hashed word counts."""
        return count_ngrams(self.texts, pairs=False)

    @cached_property
    def words_and_pairs(self) -> Any:
        return count_ngrams(self.texts, pairs=True)


class Ranker(Protocol):
    """A ranker holds settings only. What it learns is plain arrays, which makes it easy to save."""

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """`labels` marks each item RELEVANT, UNLABELLED or EXCLUDED."""
        ...

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Higher is more relevant. An item's score does not depend on the other items."""
        ...


def nested(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": array for name, array in state.items()}


def part(prefix: str, state: State) -> State:
    """The inverse of `nested`."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in state.items() if name.startswith(start)}
