"""Scoring a collection of any size with a ranker that was fitted on a sample of it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy

from spacy_pu.progress import track
from spacy_pu.rankers.base import UNLABELLED, Items, Ranker, State
from spacy_pu.scale.workers import Workers

Embed = Callable[[Sequence[str]], numpy.ndarray]
_Shard = tuple[Sequence[str], numpy.ndarray | None]

MOST_UNLABELLED_FITTED = 30_000  # they only describe the collection, and more adds nothing
_SHARD_RECORDS = 5_000


def fitting_sample(labels: numpy.ndarray, seed: int) -> numpy.ndarray:
    """The positions of every labelled record, and of a random part of the others."""
    unlabelled = numpy.random.default_rng(seed).permutation(numpy.flatnonzero(labels == UNLABELLED))
    return numpy.union1d(
        numpy.flatnonzero(labels != UNLABELLED), unlabelled[:MOST_UNLABELLED_FITTED]
    )


def score_in_shards(
    ranker: Ranker, state: State, texts: Sequence[str], embed: Embed | None, workers: Workers
) -> numpy.ndarray:
    starts = range(0, len(texts), _SHARD_RECORDS)

    def shards() -> Iterator[_Shard]:
        for start in starts:
            part = texts[start : start + _SHARD_RECORDS]
            yield part, None if embed is None else embed(part)

    scores = workers.map(partial(_score, ranker, state), shards())
    return numpy.concatenate(list(track(scores, "Scoring", len(starts))))


def _score(ranker: Ranker, state: State, shard: _Shard) -> numpy.ndarray:
    texts, vectors = shard
    return ranker.score(state, Items(texts, lambda _: numpy.asarray(vectors)))
