"""Time and memory of `spacy-pu expand` with cached vectors: python -m benchmarks.screening_speed

The collections are spliced from real records, and their vectors are means of those records'.
"""

import os
import tempfile
from pathlib import Path

import numpy
import typer

from benchmarks.processes import run_module
from benchmarks.screening import load_review
from benchmarks.tables import print_markdown
from scripts.reviews import REVIEWS
from spacy_pu.cache import cached_vectors
from spacy_pu.cli import run
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.formats.jsonl import write_jsonl
from spacy_pu.models.sentences import SentenceEncoder

app = typer.Typer(add_completion=False)


def write_collection(folder: Path, texts: list[str], vectors: numpy.ndarray, size: int) -> None:
    pairs = numpy.random.default_rng(0).integers(len(texts), size=(size + 20, 2))
    made = {}
    for number, (one, other) in enumerate(pairs):
        head, tail = texts[one].split(), texts[other].split()
        text = " ".join([f"record{number}", *head[: len(head) // 2], *tail[len(tail) // 2 :]])
        made[text] = (vectors[one] + vectors[other]) / 2
    namespace = SentenceEncoder(DOCUMENT_ENCODER).cache_namespace
    list(cached_vectors(namespace, list(made), lambda batch: [made[t] for t in batch], "Caching"))
    rows = [{"abstract": text} for text in made]
    write_jsonl(folder / "seeds.jsonl", rows[:20])
    write_jsonl(folder / "collection.jsonl", rows[20:])


@app.command()
def main() -> None:
    reviews = [load_review(name) for name in REVIEWS]
    texts = [text for review in reviews for text in review.texts]
    vectors = numpy.concatenate([review.vectors for review in reviews])
    rows = []
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["SPACY_PU_CACHE"] = folder
            write_collection(Path(folder), texts, vectors, size)
            files = [Path(folder, name) for name in ("seeds.jsonl", "collection.jsonl")]
            cost = run_module("spacy_pu", "expand", *files, "-o", Path(folder, "out.csv"))
            rows.append([f"{size:,}", *cost])
    print_markdown("The whole command", ["Records", "Seconds", "Peak GB"], rows)


if __name__ == "__main__":
    run(app)
