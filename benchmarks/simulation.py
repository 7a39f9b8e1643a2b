"""Whole reviews, screened to their checked stop: python -m benchmarks.simulation [--family NAME]...

The families are the fourteen reviews, and three ways to hide relevant records from a ranker.
"""

import random
import re
import string
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
import typer

import spacy_pu
from benchmarks.processes import in_parallel
from benchmarks.ranking_scores import reading_scores
from benchmarks.screening import peer_features, peer_model
from benchmarks.tables import print_markdown
from scripts.reviews import COCHRANE_REVIEWS, REVIEWS, is_relevant, review_records
from spacy_pu.cli import run
from spacy_pu.defaults import DOCUMENT_ENCODER

app = typer.Typer(add_completion=False)
SEEDS, BATCH, TARGET, ALTERED = 3, 10, 0.95, 0.15
NAMES = [*REVIEWS, *COCHRANE_REVIEWS]
FAMILIES = ("reviews", "pairs", "no-abstract", "language")
ENCODERS = {"words": None, "encoder": DOCUMENT_ENCODER}
_CIPHER = str.maketrans(string.ascii_lowercase, "ucrtolmpeswfbdanhgzvikjyxq")


class Job(NamedTuple):
    family: str
    names: tuple[str, ...]
    ranking: str
    draws: int


class Run(NamedTuple):
    job: Job
    scores: dict[str, float]


def labelled(job: Job) -> list[dict[str, Any]]:
    """The set's records, in random order. Seeds are drawn from those that `may_be_seed`."""
    chance, rows = random.Random(zlib.crc32(job.names[0].encode())), []
    for name in job.names:
        for record in (record for record in review_records(name) if record.text):
            title, abstract, is_altered = record.title, record.abstract, chance.random() < ALTERED
            if is_altered and job.family == "no-abstract" and title:
                abstract = ""
            if is_foreign := is_altered and job.family == "language":
                title, abstract = (scrambled(text) for text in (title, abstract))
            may_be_seed = is_relevant(record) and name == job.names[0] and not is_foreign
            row = {"title": title, "abstract": abstract, "is_relevant": is_relevant(record)}
            rows.append(row | {"may_be_seed": may_be_seed})
    chance.shuffle(rows)
    return rows


def scrambled(text: str) -> str:
    """The text in a language that shares no word with English."""
    return re.sub(r"[a-z]+", lambda word: word[0].translate(_CIPHER), text.lower())


def peer_finds(tf_idf: Any, relevant: numpy.ndarray, seeds: list[int], seed: int) -> numpy.ndarray:
    """Whether each record is relevant, in the peer's reading order.

    Once it has an exclusion, the peer is fitted on the screened records alone.
    """
    read, others = seeds, numpy.setdiff1d(numpy.arange(len(relevant)), seeds)
    unread = numpy.random.default_rng(seed).permutation(others)
    while relevant[unread].any():
        rows = numpy.append(read, unread) if relevant[read].all() else numpy.array(read)
        model = peer_model(tf_idf[rows], numpy.isin(rows, read) & relevant[rows])
        unread = unread[numpy.argsort(-model.decision_function(tf_idf)[unread], kind="stable")]
        read, unread = [*read, *unread[:BATCH]], unread[BATCH:]
    return relevant[[*read[SEEDS:], *unread]]


def screen(review: spacy_pu.Review, relevant: set[int], to_the_last: bool) -> dict[str, float]:
    """Read until a stop is allowed, and with `to_the_last` until all the relevant are found too."""
    size, finds, scores = review.status().unread, list[bool](), dict[str, float]()
    while not scores or (to_the_last and sum(finds) < len(relevant)):
        record = review.next(marks=False)
        assert record
        review.decide(record.id, "include" if record.id in relevant else "exclude")
        finds.append(record.id in relevant)
        if not scores and (stopping := review.stopping()).may_stop:
            (test,), missed = stopping.searches, len(relevant) - sum(finds)
            scores = {"saved": 1 - len(finds) / size, "recall": sum(finds) / len(relevant)}
            scores["proved"] = test.found / (test.found + test.most_missed)
            scores["beyond the bound"] = missed > test.most_missed
    return scores | (
        reading_scores(numpy.pad(finds, (0, size - len(finds)))) if to_the_last else {}
    )


def run_set(job: Job) -> list[Run]:
    rows, runs, tf_idf = labelled(job), [], None
    for draw in range(job.draws):
        with spacy_pu.Review(None, encoder=ENCODERS[job.ranking], batch=BATCH, seed=draw) as review:
            review.add([{name: row[name] for name in ("title", "abstract")} for row in rows])
            if not draw:
                records = review.search().records
                ids = numpy.array([record.id for record in records])
                relevant, may_be_seed = (
                    numpy.array([any(rows[at - 1][name] for at in r.record_ids) for r in records])
                    for name in ("is_relevant", "may_be_seed")
                )
            choose = numpy.random.default_rng(draw).choice
            seeds = choose(numpy.flatnonzero(may_be_seed), SEEDS, replace=False).tolist()
            for seed in ids[seeds].tolist():
                review.set_seed(seed)
            to_find = set(ids[relevant].tolist()).difference(ids[seeds].tolist())
            scores = screen(review, to_find, to_the_last=job.family == "reviews")
        if job.family == "reviews" and job.ranking == "encoder":
            tf_idf = tf_idf if draw else peer_features(r.reference.text for r in records)
            peer = reading_scores(peer_finds(tf_idf, relevant, seeds, draw))
            scores |= {f"peer's {name}": value for name, value in peer.items()}
        runs.append(Run(job, scores))
    return runs


def mean(runs: Sequence[Run], measure: str) -> float:
    return 100 * float(numpy.mean([one.scores[measure] for one in runs]))


def stopping_row(name: str, runs: Sequence[Run]) -> list[object]:
    short = [one.job for one in runs if one.scores["recall"] < TARGET - 1e-9]
    worst, wrong = max(map(short.count, short), default=0), mean(runs, "beyond the bound")
    least = 100 * min(one.scores["recall"] for one in runs)
    figures = least, mean(runs, "proved"), round(wrong * len(runs) / 100)
    return [name, mean(runs, "saved"), f"{len(short)} of {len(runs)}", worst, *figures]


def report(runs: list[Run]) -> None:
    groups, reviews = defaultdict(list), defaultdict(list)
    for one in runs:
        groups[f"{one.job.family}, {one.job.ranking}"].append(one)
        if "peer's loss" in one.scores:
            reviews[one.job.names[0]].append(one)
    header = ["", "Saved", "Runs short", "Most in a set", "Least recall", "Proved", "Beyond that"]
    print_markdown("Stopping", header, [stopping_row(*group) for group in groups.items()])
    if reviews:
        measures = ["loss", "peer's loss", "WSS@95", "peer's WSS@95", "saved"]
        reviews["All"] = groups["reviews, encoder"]
        rows = [[name, *(mean(own, m) for m in measures)] for name, own in reviews.items()]
        if own := groups.get("reviews, words"):
            rows.append(["Words alone", *("" if "peer" in m else mean(own, m) for m in measures)])
        print_markdown("Ranking", ["", *measures], rows)


@app.command()
def main(family: list[str] | None = None, review: list[str] | None = None, draws: int = 10) -> None:
    names = review or NAMES
    singles, pairs = list(zip(names)), list(zip(names[:7], names[7:], strict=False))
    jobs = [
        Job(kind, group, ranking, draws)
        for kind in family or FAMILIES
        for ranking in ENCODERS
        for group in (pairs if kind == "pairs" else singles)
    ]
    report(in_parallel(run_set, jobs))


if __name__ == "__main__":
    run(app)
