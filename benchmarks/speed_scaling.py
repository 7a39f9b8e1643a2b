"""Whole commands on ever larger collections, which are spliced from real records."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy

from benchmarks.ner_settings import RESULTS, SETTINGS
from benchmarks.processes import run_module
from benchmarks.screening import load_review
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown
from scripts.reviews import REVIEWS
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.models.cache import cached_vectors
from spacy_pu.models.sentences import SentenceEncoder

_SEEDS = 20
_HEADER = ["Command", "Abstracts", "Seconds", "Peak GB"]


def spliced(texts: list[str], numbers: range) -> Iterator[str]:
    """Each starts with a new word that says what it was made from."""
    for number in numbers:
        one, other = number % len(texts), number * 7919 // 11 % len(texts)
        head, tail = texts[one].split(), texts[other].split()
        yield " ".join(
            [f"r{number}x{one}x{other}", *head[: len(head) // 2], *tail[len(tail) // 2 :]]
        )


def streaming() -> None:
    texts, rows = abstracts(), []
    terms, cnn = SETTINGS["bc5cdr"]().terms, RESULTS / "conll-cnn"
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = Path(folder, "corpus.jsonl"), Path(folder, "out.jsonl")
        commands: dict[str, tuple[list[object], list[int]]] = {
            "label": (["label", "--terms", terms], [5_000, 50_000]),
            "label --n-process 2": (["label", "--terms", terms, "--n-process", 2], [50_000]),
            "tag, distilled": (["tag", cnn], [1_000, 10_000]),
        }
        for name, (arguments, sizes) in commands.items():
            for size in sizes:
                write_jsonl(corpus, ({"text": text} for text in spliced(texts, range(size))))
                seconds, peak = run_module(
                    "spacy_pu", *arguments, corpus, "-o", output, "--overwrite"
                )
                rows.append([name, f"{size:,}", seconds, f"{peak:.2f}"])
    print_markdown("Streaming", _HEADER, rows)


def expanding() -> None:
    reviews = [load_review(name) for name in REVIEWS]
    texts = [text for review in reviews for text in review.texts]
    vectors = numpy.concatenate([review.vectors for review in reviews])

    def mean_of_parents(batch: list[str]) -> list[numpy.ndarray]:
        parents = (text.partition(" ")[0].split("x")[1:] for text in batch)
        return [vectors[list(map(int, pair))].mean(axis=0) for pair in parents]

    rows, namespace = [], SentenceEncoder(DOCUMENT_ENCODER).cache_namespace
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, SPACY_PU_CACHE=folder):
        files = [Path(folder, name) for name in ("seeds.jsonl", "collection.jsonl")]
        for size in (10_000, 100_000, 1_000_000):
            for file, numbers in zip(
                files, (range(_SEEDS), range(_SEEDS, _SEEDS + size)), strict=True
            ):
                write_jsonl(file, ({"abstract": text} for text in spliced(texts, numbers)))
                deque(cached_vectors(namespace, spliced(texts, numbers), mean_of_parents), maxlen=0)
            seconds, peak = run_module(
                "spacy_pu", "expand", *files, "-o", Path(folder, f"{size}.csv")
            )
            rows.append(["expand, vectors cached", f"{size:,}", seconds, f"{peak:.2f}"])
    print_markdown("Expanding", _HEADER, rows)
