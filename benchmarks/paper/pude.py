"""The puDE slides' protocol on the PubMed set: python -m benchmarks.paper.pude [--encoder NAME]

The slides' pools are far richer in relevant records than this set, so irrelevant ones are left out
until the share is theirs. `--whole` keeps them all. F1 is at the best cut-off, as in the slides.
"""

from collections import defaultdict
from typing import Any

import numpy
import typer

from benchmarks.ranking_scores import ranking_scores
from benchmarks.tables import print_markdown
from scripts.reviews import is_relevant, review_records
from spacy_pu.cli import run
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.methods import make_ranker
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.rankers import Items

app = typer.Typer(add_completion=False)
_SHARES = {20: 1844 / 10012, 50: 2568 / 10027}  # by the number of seeds, for the slides' topic 1
_MEASURES = ["Oracle F1", "AP", "P@10%", "P@20%", "R@10%", "R@20%"]
_ON_VECTORS = ("nnpu", "vpu", "pude-kde", "pude-em")
_RANKERS = {
    "bm25": make_ranker("bm25"),
    **{f"{name}, on vectors alone": make_ranker(name, topic_weight=0) for name in _ON_VECTORS},
    **{name: make_ranker(name) for name in (*_ON_VECTORS, "fused")},
}


def run_draw(
    texts: list[str], vectors: Any, relevant: numpy.ndarray, seeds: int, draw: int
) -> dict[str, dict[str, float]]:
    random = numpy.random.default_rng(draw)
    chosen = random.choice(numpy.flatnonzero(relevant), seeds, replace=False)
    order = numpy.append(chosen, random.permutation(numpy.setdiff1d(range(len(texts)), chosen)))
    items = Items([texts[at] for at in order], lambda _: vectors[order])
    labels, truth = (numpy.arange(len(order)) < seeds).astype(int), relevant[order[seeds:]]
    scores = {"At random": random.random(len(order))}
    for name, ranker in _RANKERS.items():
        scores[name] = ranker.score(ranker.fit(items, labels, draw), items)
    return {name: ranking_scores(values[seeds:], truth, 1) for name, values in scores.items()}


@app.command()
def main(encoder: str = DOCUMENT_ENCODER, whole: bool = False, draws: int = 5) -> None:
    records = [record for record in review_records("pubmed") if record.text]
    positives = [record.text for record in records if is_relevant(record)]
    negatives = [record.text for record in records if not is_relevant(record)]
    numpy.random.default_rng(0).shuffle(negatives)
    embed = SentenceEncoder(encoder)
    for seeds, share in _SHARES.items():
        wanted = None if whole else round((len(positives) - seeds) * (1 - share) / share)
        texts = positives + negatives[:wanted]
        vectors, relevant = embed(texts), numpy.arange(len(texts)) < len(positives)
        results = defaultdict(list)
        for draw in range(draws):
            for name, scores in run_draw(texts, vectors, relevant, seeds, draw).items():
                results[name].append([100 * scores[measure] for measure in _MEASURES])
        rows = ([name, *numpy.mean(values, axis=0)] for name, values in results.items())
        title = f"{seeds} seeds and a pool of {len(texts) - seeds:,}, on {encoder}"
        print_markdown(title, ["", *_MEASURES], rows)


if __name__ == "__main__":
    run(app)
