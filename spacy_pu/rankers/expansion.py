"""Fitting a ranker, scoring a collection of any size, and choosing the cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy

from spacy_pu.errors import InputError, warn
from spacy_pu.progress import say, track
from spacy_pu.rankers import cutoff
from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED, Embed, Items, Ranker, State
from spacy_pu.scale.workers import Workers
from spacy_pu.text import is_blank

_Shard = tuple[Sequence[str], numpy.ndarray | None]

MAX_UNLABELLED_FITTED = 30_000  # they only describe the collection, and more adds nothing
_SHARD_RECORDS = 5_000
_FEW_SEEDS = 5
DEFAULT_SHARE = 0.05  # that is selected where no cut-off can be estimated
_MAX_TITLE_CHARACTERS = 70


@dataclass(frozen=True)
class Expansion:
    """A collection's ranking.

    scores, selected: one for each record of the collection, in its order. Only the order of the
        scores means anything. A screened record is never selected.
    threshold: the score at the cut-off.
    seed_ranks: where each seed would have been found; empty if there is only one.
    remaining: how many relevant records are not yet found; None if there is only one seed, or
        the seeds have little in common.
    """

    scores: numpy.ndarray
    selected: numpy.ndarray
    threshold: float
    seed_scores: numpy.ndarray
    seed_ranks: list[int]
    remaining: cutoff.Estimate | None


def fit_expansion(
    ranker: Ranker,
    seed_texts: Sequence[str],
    collection: Sequence[str],
    decisions: Mapping[int, bool],
    embed: Embed,
    workers: Workers,
    seed: int,
) -> tuple[State, bool, Expansion]:
    """Fit the ranker and rank the collection, which is read in shards and need not be in memory.

    Return what the ranker learned, whether it read sentence vectors, and the ranking.
    """
    seeds, size = len(seed_texts), len(collection)
    labels = _labels(seed_texts, size, decisions)
    shuffled = numpy.random.default_rng(seed).permutation(numpy.flatnonzero(labels == UNLABELLED))
    sample = numpy.setdiff1d(numpy.arange(len(labels)), shuffled[MAX_UNLABELLED_FITTED:])
    items = Items([*seed_texts, *(collection[at - seeds] for at in sample[seeds:])], embed)
    say("Ranking...")
    state = ranker.fit(items, labels[sample], seed)
    seed_scores, scores = numpy.split(ranker.score(state, items).astype(float), [seeds])
    if len(scores) < size:
        needed = embed if items.has_vectors else None
        scores = _score_in_shards(ranker, state, collection, needed, workers).astype(float)

    ranks, remaining = numpy.zeros(0, dtype=int), None
    depth = round(DEFAULT_SHARE * size) + 1
    if seeds > 1:
        share = max((labels[sample] == UNLABELLED).sum(), 1) / max(size - len(decisions), 1)
        ranks = cutoff.held_out_ranks(ranker, items, labels[sample], seeds, seed, share)
        ranks = ranks.clip(max=size + 1)
    if seeds > 1 and cutoff.is_better_than_chance(ranks, size):
        found = sum(decisions.values())
        remaining = cutoff.estimate_remaining(ranks, size, len(decisions), found)
        depth = cutoff.best_depth(ranks, size) - len(decisions)
        depth = max(depth, remaining.best) if decisions else depth
    _warn_about_seeds(seed_texts, size, ranks)

    unscreened = numpy.flatnonzero(labels[seeds:] == UNLABELLED)
    order = unscreened[numpy.argsort(-scores[unscreened], kind="stable")]
    selected = numpy.isin(numpy.arange(size), order[:depth])
    # Midway to the first record left out, so that rounding cannot move one across it.
    around = scores[order[max(min(depth, len(order)) - 1, 0) : depth + 1]]
    threshold = float(around.mean() if len(around) else scores.max())
    expansion = Expansion(scores, selected, threshold, seed_scores, ranks.tolist(), remaining)
    return state, items.has_vectors, expansion


def _score_in_shards(
    ranker: Ranker, state: State, texts: Sequence[str], embed: Embed | None, workers: Workers
) -> numpy.ndarray:
    starts = range(0, len(texts), _SHARD_RECORDS)
    parts = (texts[start : start + _SHARD_RECORDS] for start in starts)
    shards = ((part, embed(part) if embed else None) for part in parts)
    scores = workers.map(partial(_score, ranker, state), shards)
    return numpy.concatenate(list(track(scores, "Scoring", len(starts))))


def _score(ranker: Ranker, state: State, shard: _Shard) -> numpy.ndarray:
    texts, vectors = shard
    return ranker.score(state, Items(texts, lambda _: vectors))


def _labels(seed_texts: Sequence[str], size: int, decisions: Mapping[int, bool]) -> numpy.ndarray:
    seeds = len(seed_texts)
    if not seeds or any(map(is_blank, seed_texts)):
        cause = "A seed has no text." if seeds else "There are no seeds."
        raise InputError(cause, "Give the text of at least one relevant document.")
    if not size:
        raise InputError("The collection is empty.", "Give the documents to rank.")
    labels = numpy.repeat([RELEVANT, UNLABELLED], [seeds, size])
    for position, is_relevant in decisions.items():
        if not 0 <= position < size:
            raise InputError(
                f"There is a decision for position {position}.", f"Use 0 to {size - 1}."
            )
        labels[seeds + position] = RELEVANT if is_relevant else EXCLUDED
    if (labels == RELEVANT).all():
        raise InputError("Every record is known to be relevant.", "Add records to rank.")
    return labels


def _warn_about_seeds(seed_texts: Sequence[str], size: int, ranks: numpy.ndarray) -> None:
    seeds = len(seed_texts)
    share = f"{DEFAULT_SHARE:.0%}"
    if seeds == 1:
        warn(f"With one seed nothing can be estimated, so the top {share} is selected. Add more.")
    elif not cutoff.is_better_than_chance(ranks, size):
        warn(
            "The seeds have little in common that sets them apart from the collection, so nothing "
            f"can be estimated and the top {share} is selected. Add more."
        )
    elif seeds < _FEW_SEEDS:
        warn(f"With only {seeds} seeds the cut-off and the estimate are rough. Ten is better.")
    else:
        for position in numpy.flatnonzero(ranks > size / 2).tolist():
            title = seed_texts[position].partition("\n")[0][:_MAX_TITLE_CHARACTERS]
            warn(
                f"The seed {title!r} is unlike the others: they rank it {ranks[position]} of "
                f"{size}. Remove it if it is a mistake, or else add more like it."
            )
