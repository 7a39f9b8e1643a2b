"""The default ranker's settings, each review left out: python -m benchmarks.ranker_settings

A quick replay, which refits whenever the reading has grown by 15%, and has no check before a stop.
"""

from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy
import typer
from sklearn.feature_extraction.text import TfidfVectorizer

import spacy_pu
from benchmarks.processes import in_parallel
from benchmarks.ranking_scores import reading_scores
from benchmarks.screening import load_review, peer_features, peer_model
from benchmarks.simulation import BATCH, ENCODERS, NAMES, SEEDS
from benchmarks.tables import print_markdown
from scripts.assets import ASSETS
from scripts.reviews import is_relevant
from spacy_pu.cli import run
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.rankers import Items
from spacy_pu.rankers.fused import FusedRanker
from spacy_pu.records.references import read_references

app = typer.Typer(add_completion=False)
GRID = {"collection_cost": (1, 3), "vector_ridge_weight": (0, 0.3), "cosine_size": (0, 1000)}
SETTINGS: list[dict[str, Any]] = [
    dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())
]
_GROWTH, _SAMPLE_DRAWS = 0.15, 40

Score = Callable[[numpy.ndarray], numpy.ndarray]  # from labels


def drawn(relevant: numpy.ndarray, draw: int) -> numpy.ndarray:
    return numpy.random.default_rng(draw).choice(numpy.flatnonzero(relevant), SEEDS, replace=False)


def loss(score: Score, relevant: numpy.ndarray, draw: int) -> float:
    labels, read = numpy.zeros(len(relevant), dtype=int), list[int]()
    labels[drawn(relevant, draw)] = 1
    unread = numpy.random.default_rng(draw).permutation(numpy.flatnonzero(labels == 0))
    while relevant[unread].any():
        unread = unread[numpy.argsort(-score(labels)[unread], kind="stable")]
        top, unread = numpy.split(unread, [max(BATCH, int(_GROWTH * len(read)))])
        labels[top] = 2 * relevant[top] - 1
        read += top.tolist()
    return reading_scores(relevant[[*read, *unread]])["loss"]


def losses(job: tuple[str, int]) -> list[list[float]]:
    """One review's mean loss for the peer, and for each of the settings."""
    review, draws = load_review(job[0]), range(job[1])
    items = Items(review.texts, lambda _: review.vectors)
    tf_idf = peer_features(review.texts)

    def peer(labels: numpy.ndarray) -> numpy.ndarray:
        rows = (labels != 0) | (labels.min() == 0)
        return peer_model(tf_idf[rows], labels[rows] == 1).decision_function(tf_idf)

    def ours(settings: dict[str, Any]) -> Score:
        ranker = FusedRanker(max_unlabelled=500, **settings)
        return lambda labels: ranker.score(ranker.fit(items, labels, 0), items)

    scores = [peer, *map(ours, SETTINGS)]
    return [[100 * numpy.mean([loss(s, review.relevant, d) for d in draws]) for s in scores]]


def first_records() -> None:
    """How often the first record is relevant, on the sample."""
    records = list(read_references(ASSETS / "sample/records.csv"))
    texts, relevant = [r.text for r in records], numpy.array(list(map(is_relevant, records)))
    views = {
        "words": TfidfVectorizer(stop_words="english").fit_transform(texts).toarray(),
        "encoder": SentenceEncoder(DOCUMENT_ENCODER)(texts),
    }
    hits: Counter[tuple[str, str]] = Counter()
    for (name, vectors), draw in product(views.items(), range(_SAMPLE_DRAWS)):
        seeds = drawn(relevant, draw)
        cosines = vectors @ vectors[seeds].mean(axis=0)
        cosines[seeds] = -1
        hits[name, "cosine"] += int(relevant[cosines.argmax()])
        with spacy_pu.Review(None, encoder=ENCODERS[name], seed=draw) as review:
            review.add(records)
            for seed in seeds.tolist():
                review.set_seed(seed + 1)
            first = review.next()
            hits[name, "ours"] += bool(first and is_relevant(first.reference))
    rows = ([name, hits[name, "ours"], hits[name, "cosine"]] for name in views)
    print_markdown(f"Relevant first records in {_SAMPLE_DRAWS} draws", ["", "Ours", "Cosine"], rows)


@app.command()
def main(draws: int = 5) -> None:
    first_records()
    table = numpy.array(in_parallel(losses, [(name, draws) for name in NAMES]))
    peer, ours = table[:, 0], table[:, 1:]
    chosen = (ours.sum(axis=0) - ours).argmin(axis=1)
    rows = [
        [*one.values(), ours[:, at].mean(), (chosen == at).sum()] for at, one in enumerate(SETTINGS)
    ]
    print_markdown("Mean loss", [*GRID, "Loss", "Chosen for"], rows)
    left_out = ours[numpy.arange(len(ours)), chosen].mean()
    typer.echo(f"Left out: {left_out:.2f}, which is {left_out / peer.mean():.3f} of the peer's.")


if __name__ == "__main__":
    run(app)
