"""The base of the rankers that read each item as one dense vector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy

from spacy_pu.rankers.base import RELEVANT, Items, State, nested, part


@dataclass
class VectorRanker(ABC):
    """Ranks on each item's topics joined to its sentence vector, or on whichever there is.

    A general encoder blurs the distinctions within one search, which that search's topics keep.

    topic_weight: the length of the topics, where the sentence vector's is about 1. With 0, the
        sentence vector is read alone.
    """

    topic_weight: float = field(default=2.0, kw_only=True)

    @abstractmethod
    def fit_vectors(self, vectors: numpy.ndarray, relevant: numpy.ndarray, seed: int) -> State:
        """Learn to tell the relevant vectors from the collection."""

    @abstractmethod
    def score_vectors(self, state: State, vectors: numpy.ndarray) -> numpy.ndarray:
        """Score each vector."""

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        """Fit on the items' vectors. Excluded items count as part of the collection."""
        view = {"topic_weight": numpy.array(self.topic_weight, dtype="float32")}
        if self.topic_weight:
            view |= items.text_model()
            view |= {} if items.optional_vectors is None else scaling(items.vectors)
        state = self.fit_vectors(_vectors(view, items), labels == RELEVANT, seed)
        return state | nested("view", view)

    def score(self, state: State, items: Items) -> numpy.ndarray:
        """Score the items' vectors, built as they were for the fit."""
        return self.score_vectors(state, _vectors(part("view", state), items))


def scaling(vectors: numpy.ndarray) -> State:
    """Return the mean and scale that centre the vectors and give them unit mean variance."""
    scale = numpy.sqrt(vectors.var(axis=0).mean()) + 1e-8
    return {"mean": vectors.mean(axis=0), "scale": numpy.array(scale)}


def scaled(state: State, vectors: numpy.ndarray) -> numpy.ndarray:
    """Apply a `scaling`."""
    return ((vectors - state["mean"]) / state["scale"]).astype("float32", copy=False)


def _vectors(view: State, items: Items) -> numpy.ndarray:
    if not view["topic_weight"]:
        return items.vectors
    parts = [view["topic_weight"] * items.transform(view)[1]]
    if "mean" in view:  # it was fitted with an encoder
        parts.append(scaled(view, items.vectors) / items.vectors.shape[1] ** 0.5)
    joined = numpy.hstack(parts, dtype="float32")
    # Texts that share no word have no topics.
    return joined if joined.size else numpy.zeros((len(items), 1), dtype="float32")
