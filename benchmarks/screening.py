"""Every ranker and ASReview's default model in one ranking: python -m benchmarks.screening

`--ranker` names the others to run beside the default, and `--cochrane` takes the eight Cochrane
reviews instead of the six.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.processes import in_parallel
from benchmarks.ranking_scores import ranking_scores
from benchmarks.tables import print_markdown
from scripts.reviews import COCHRANE_REVIEWS, REVIEWS, is_relevant, review_records
from spacy_pu.cli import run
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.methods import built_in, make_method
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.rankers import Items
from spacy_pu.rankers.expansion import Expansion, fit_expansion
from spacy_pu.scale.workers import ThisProcess

app = typer.Typer(add_completion=False)
PEER = "ASReview default"
_SCREENED = 100
_FEWEST_RELEVANT = {20: 40, 50: 101}  # that a review needs, by the number of seeds


class Review(NamedTuple):
    name: str
    texts: list[str]
    vectors: numpy.ndarray
    relevant: numpy.ndarray


class Draw(NamedTuple):
    review: str
    seeds: int
    scores: dict[str, dict[str, float]]
    extras: dict[str, float]


def load_review(name: str) -> Review:
    records = [record for record in review_records(name) if record.text]
    texts = [record.text for record in records]
    relevant = numpy.array([is_relevant(record) for record in records])
    return Review(name, texts, SentenceEncoder(DOCUMENT_ENCODER)(texts), relevant)


def peer_features(texts: Iterable[str]) -> Any:
    """ASReview 3's default TF-IDF."""
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95).fit_transform(texts)


def peer_model(tf_idf: Any, labels: numpy.ndarray) -> LinearSVC:
    """ASReview 3's default classifier, fitted with its own settings and weights."""
    weights = numpy.where(labels, 1, labels.sum() / (9.8 * (labels == 0).sum()))
    return LinearSVC(C=0.11, random_state=0).fit(tf_idf, labels, weights / weights.mean())


def run_draw(review: Review, tf_idf: Any, seeds: int, draw: int, rankers: list[str]) -> Draw:
    random = numpy.random.default_rng(draw)
    chosen = random.choice(numpy.flatnonzero(review.relevant), seeds, replace=False)
    # Some files list the relevant records together, which must not break ties.
    others = random.permutation(numpy.setdiff1d(numpy.arange(len(review.texts)), chosen))
    order, truth = numpy.append(chosen, others), review.relevant[others]
    items = Items([review.texts[at] for at in order], lambda _: review.vectors[order])
    labels = (numpy.arange(len(order)) < seeds).astype(int)

    default = make_method("ranker", "fused")

    def expand(decisions: dict[int, bool]) -> Expansion:
        texts = items.texts[:seeds], items.texts[seeds:]
        options: Any = {"embed": lambda _: items.vectors, "workers": ThisProcess(), "seed": draw}
        return fit_expansion(default, *texts, decisions, **options)[-1]

    expansion = expand({})
    peer = peer_model(tf_idf[order], labels)  # the collection stands in for negatives
    rankings = {"fused": expansion.scores, PEER: peer.decision_function(tf_idf[others])}
    for name in set(rankers) - rankings.keys():
        ranker = make_method("ranker", name)
        rankings[name] = ranker.score(ranker.fit(items, labels, draw), items)[seeds:]
    depth = int(expansion.selected.sum())
    scores = {name: ranking_scores(values, truth, depth) for name, values in rankings.items()}

    read = numpy.argsort(-expansion.scores)[:_SCREENED]
    decisions = {int(at): bool(truth[at]) for at in read}
    second = expand(decisions)
    rest = numpy.setdiff1d(numpy.arange(len(truth)), read)
    extras = {}
    for when, result, left in (("first", expansion, truth), ("second", second, truth[rest])):
        extras[f"AP on the unread, {when} round"] = ranking_scores(
            result.scores[rest], truth[rest], 1
        )["AP"]
        extras[f"No estimate, {when} round"] = float(result.remaining is None)
        if result.remaining is None:
            continue
        extras[f"Range holds the truth, {when} round"] = float(
            result.remaining.low <= left.sum() <= result.remaining.high
        )
        extras[f"Estimate over truth, {when} round"] = result.remaining.best / left.sum()
    return Draw(review.name, seeds, scores, extras)


def run_review(job: tuple[Review, int, int, list[str]]) -> list[Draw]:
    review, seeds, draws, rankers = job
    tf_idf = peer_features(review.texts)
    return [run_draw(review, tf_idf, seeds, draw, rankers) for draw in range(draws)]


def report(draws: list[Draw], seeds: int) -> None:
    by_review = defaultdict(list)
    for draw in draws:
        by_review[draw.review].append(draw)

    def mean(group: list[Draw], ranker: str, measure: str) -> float:
        return 100 * float(numpy.mean([draw.scores[ranker][measure] for draw in group]))

    def extra(group: list[Draw], key: str) -> float:
        return 100 * float(numpy.mean([draw.extras[key] for draw in group if key in draw.extras]))

    def by_ranker() -> Iterator[str]:
        yield from sorted(draws[0].scores, key=lambda ranker: -mean(draws, ranker, "AP"))

    measures = list(draws[0].scores[PEER])
    print_markdown(
        f"{seeds} seeds, mean of {len(by_review)} sets. F1 is at the default ranker's cut-off.",
        ["Ranker", *measures],
        ([name, *(mean(draws, name, measure) for measure in measures)] for name in by_ranker()),
    )
    groups = by_review.values()
    print_markdown(
        f"{seeds} seeds, AP / WSS@95",
        ["Ranker", *by_review],
        (
            [name, *(f"{mean(g, name, 'AP'):.1f} / {mean(g, name, 'WSS@95'):.0f}" for g in groups)]
            for name in by_ranker()
        ),
    )
    print_markdown(
        f"{seeds} seeds, the default in per cent; the second round follows {_SCREENED} decisions",
        ["", *by_review, "Mean"],
        (
            [key, *(extra(group, key) for group in (*groups, draws))]
            for key in sorted({key for draw in draws for key in draw.extras})
        ),
    )


@app.command()
def main(draws: int = 10, ranker: list[str] | None = None, cochrane: bool = False) -> None:
    reviews = [load_review(name) for name in (COCHRANE_REVIEWS if cochrane else REVIEWS)]
    jobs = [
        (review, seeds, draws, ranker or list(built_in("ranker")))
        for seeds, fewest in _FEWEST_RELEVANT.items()
        for review in reviews
        if review.relevant.sum() >= fewest
    ]
    results = in_parallel(run_review, jobs)
    for seeds in _FEWEST_RELEVANT:
        report([draw for draw in results if draw.seeds == seeds], seeds)


if __name__ == "__main__":
    run(app)
