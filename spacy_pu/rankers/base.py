"""The Ranker protocol, and the Items that a ranker takes."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy

from spacy_pu.errors import InputError
from spacy_pu.rankers.ngrams import TfIdf, apply_tf_idf, count_stems, count_words, fit_tf_idf
from spacy_pu.rankers.topics import Topics, fit_topics

State = dict[str, numpy.ndarray]
Embed = Callable[[Sequence[str]], numpy.ndarray | None]

RELEVANT, UNLABELLED, EXCLUDED = 1, 0, -1


def no_vectors(texts: Sequence[str]) -> None:
    """Stand in for an encoder where there is none."""


class NoVectorsError(InputError):
    """A ranker asked for sentence vectors, and there are none."""


class Items:
    """Texts and their features. Each is computed when first used, and shared by every fit.

    embed: gives the texts' sentence vectors, or None if there is no encoder.
    has_question: whether the last item is a written review question, and not a record.
    """

    has_question = False

    def __init__(self, texts: Sequence[str], embed: Embed = no_vectors) -> None:
        self.texts = texts
        self._embed = embed

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def optional_vectors(self) -> numpy.ndarray | None:
        """The sentence vectors, of shape (n, width), or None if there is no encoder."""
        return self._embed(self.texts)

    @property
    def vectors(self) -> numpy.ndarray:
        """The sentence vectors, for a ranker that cannot do without them."""
        if self.optional_vectors is None:
            remedy = "Name an encoder, or another ranker."
            raise NoVectorsError("This ranker needs sentence vectors.", remedy)
        return self.optional_vectors

    @property
    def has_vectors(self) -> bool:
        """Whether a ranker has asked for the sentence vectors, and got them."""
        return vars(self).get("optional_vectors") is not None

    @cached_property
    def words(self) -> Any:
        """A sparse matrix of hashed word counts."""
        return count_words(self.texts)

    @cached_property
    def tf_idf(self) -> TfIdf:
        """TF-IDF, fitted on these texts."""
        return fit_tf_idf(self.texts)

    @cached_property
    def topics(self) -> Topics:
        """The latent topics of `tf_idf`."""
        return fit_topics(self.tf_idf.matrix)

    @cached_property
    def topic_vectors(self) -> numpy.ndarray:
        """Each text as a unit vector of `topics`."""
        return self.topics.of(self.tf_idf.matrix)

    def text_model(self) -> State:
        """Return the vocabulary and the topics, with which `transform` can encode other texts."""
        vocabulary = {"features": self.tf_idf.features, "idf": self.tf_idf.idf}
        return vocabulary | nested("topics", self.topics._asdict())

    def transform(self, model: State) -> tuple[Any, numpy.ndarray]:
        """Return the TF-IDF matrix and the topic vectors under any items' `text_model`."""
        if self._is_own(model["idf"]):
            return self.tf_idf.matrix, self.topic_vectors
        matrix = self.weighted_by(model["features"], model["idf"])
        return matrix, Topics(**part("topics", model)).of(matrix)

    def weighted_by(self, features: numpy.ndarray, idf: numpy.ndarray) -> Any:
        """Return the TF-IDF matrix under a vocabulary that may come from other texts."""
        if self._is_own(idf):
            return self.tf_idf.matrix
        return apply_tf_idf(features, idf, count_stems(self.texts))

    def _is_own(self, idf: numpy.ndarray) -> bool:
        return "tf_idf" in vars(self) and self.tf_idf.idf is idf


@runtime_checkable
class Ranker(Protocol):
    """Scores items. It holds only settings: what it learns is returned as plain arrays.

    A collection is scored in shards, so a score must not depend on the other items. A review refits
    on the same `Items` as decisions come in, so their features are computed once. Its written
    question is the last item, labelled RELEVANT. A ranker that has the setting `max_unlabelled`
    gets 500 there.
    """

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Learn from items that `labels` marks as RELEVANT, UNLABELLED or EXCLUDED."""
        ...

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Score each item, whatever the other items are. Higher is more relevant."""
        ...


def nested(prefix: str, state: State) -> State:
    """Prefix a state's keys, to store it inside another."""
    return {f"{prefix}.{name}": array for name, array in state.items()}


def part(prefix: str, state: State) -> State:
    """Take out the state that `nested` stored under a prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in state.items() if name.startswith(start)}
