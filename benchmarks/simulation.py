"""Whole reviews through `simulate`, beside ASReview: python -m benchmarks.simulation [REVIEW]..."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

import numpy
import typer
from sklearn.feature_extraction.text import TfidfVectorizer

import spacy_pu
from benchmarks.processes import in_parallel
from benchmarks.ranking_scores import reading_scores
from benchmarks.screening import peer_model
from benchmarks.tables import print_markdown
from scripts.reviews import COCHRANE_REVIEWS, REVIEWS, is_relevant, review_records
from spacy_pu.cli import run

app = typer.Typer(add_completion=False)
SEEDS, BATCH = 3, 10


def peer_finds(tf_idf: Any, relevant: numpy.ndarray, seed: int) -> numpy.ndarray:
    """Whether each record is relevant, in the peer's reading order. The first rows are the seeds.

    Once it has an exclusion, the peer is fitted on the screened records alone.
    """
    read = list(range(SEEDS))
    unread = numpy.random.default_rng(seed).permutation(numpy.arange(SEEDS, len(relevant)))
    while relevant[unread].any():
        rows = numpy.append(read, unread) if relevant[read].all() else numpy.array(read)
        model = peer_model(tf_idf[rows], numpy.isin(rows, read) & relevant[rows])
        unread = unread[numpy.argsort(-model.decision_function(tf_idf[unread]), kind="stable")]
        read, unread = [*read, *unread[:BATCH]], unread[BATCH:]
    return relevant[[*read[SEEDS:], *unread]]


def run_review(job: tuple[str, int]) -> list[tuple[str, dict[str, float]]]:
    name, draws = job
    records = [record for record in review_records(name) if record.text]
    rows = [
        {"title": r.title, "abstract": r.abstract, "label_included": int(is_relevant(r))}
        for r in records
    ]
    results = []
    for draw in range(draws):
        ours = spacy_pu.simulate(rows, seeds=SEEDS, batch=BATCH, seed=draw)
        firsts = [entry.reference for entry in ours.records if not entry.duplicate_of]
        vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95)
        tf_idf = vectorizer.fit_transform([record.text for record in firsts])
        theirs = peer_finds(tf_idf, numpy.array([record.decision for record in firsts]), draw)
        scores = reading_scores(numpy.array(ours.finds))
        scores |= {f"Peer's {key}": value for key, value in reading_scores(theirs).items()}
        scores["Saved at the stop"] = 1 - ours.read_to_stop / ours.screened
        scores["Stops too soon"] = ours.found_at_stop < math.ceil(0.95 * ours.relevant - 1e-9)
        results.append((name, scores))
    return results


def mean_row(name: str, runs: Sequence[dict[str, float]]) -> list[object]:
    return [name, *(100 * float(numpy.mean([one[key] for one in runs])) for key in runs[0])]


@app.command()
def main(reviews: Annotated[list[str] | None, typer.Argument()] = None, draws: int = 10) -> None:
    results = in_parallel(
        run_review, [(n, draws) for n in reviews or [*REVIEWS, *COCHRANE_REVIEWS]]
    )
    by_review = defaultdict(list)
    for name, scores in results:
        by_review[name].append(scores)
    rows = [mean_row(name, runs) for name, runs in by_review.items()]
    rows.append(mean_row("Mean", [scores for _, scores in results]))
    print_markdown(f"{draws} draws of {SEEDS} seeds, in per cent", ["", *results[0][1]], rows)


if __name__ == "__main__":
    run(app)
