"""Whole commands at a usual size and at ten times that, on text spliced from real records."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy

from benchmarks.concept_settings import mesh
from benchmarks.ner_settings import RESULTS
from benchmarks.processes import run_module
from benchmarks.screening import Review, load_review
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown
from scripts.reviews import REVIEWS
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.models.cache import cached_vectors
from spacy_pu.models.sentences import SentenceEncoder

_SEEDS = 20
_QUESTIONS = {
    "concepts": [],
    "a roll-up as a matrix": ["--roll-up", "C", "--matrix"],
    "by patient": ["--by", "patient"],
    "pairs": ["--pairs", "Chemical,Disease"],
}

Inputs = Callable[[int], list[object]]  # writes the input of a size, and returns the arguments


def spliced(texts: list[str], numbers: range) -> Iterator[str]:
    """Each starts with a new word that says what it was made from."""
    for number in numbers:
        one, other = number % len(texts), number * 7919 // 11 % len(texts)
        head, tail = texts[one].split(), texts[other].split()
        yield " ".join(
            [f"r{number}x{one}x{other}", *head[: len(head) // 2], *tail[len(tail) // 2 :]]
        )


def scaling() -> None:
    reviews = [load_review(name) for name in REVIEWS]
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, SPACY_PU_CACHE=name):
        folder, setting = Path(name), mesh()
        label = partial(_abstracts, folder, ["label", *setting.arguments[1:]])
        run_module("spacy_pu", *label(len(abstracts())))
        tagged = (folder / "out.jsonl").rename(folder / "tagged.jsonl")
        jobs: dict[str, tuple[int, Inputs]] = {
            "label, abstracts": (5_000, label),
            "tag, abstracts": (300, partial(_abstracts, folder, ["tag", RESULTS / "mesh"])),
            "tag with the CNN": (1_000, partial(_abstracts, folder, ["tag", RESULTS / "mesh-cnn"])),
            "expand, records": (20_000, partial(_records, folder, reviews)),
        }
        terms = [item for path in setting.terms for item in ("--terms", path)]
        for question, options in _QUESTIONS.items():
            jobs[f"count {question}"] = 300_000, partial(_mentions, tagged, [*terms, *options])
        rows = []
        for job, (size, inputs) in jobs.items():
            small, large = (run_module("spacy_pu", *inputs(size * times)) for times in (1, 10))
            rows.append([job, f"{size:,}", small[0], large[0], small[1], large[1]])
    header = ["", "Usual size", "Seconds", "At ten times", "Peak GB", "At ten times"]
    print_markdown("Scaling", header, rows)


def _abstracts(folder: Path, command: list[object], size: int) -> list[object]:
    corpus = folder / "corpus.jsonl"
    write_jsonl(corpus, ({"text": text} for text in spliced(abstracts(), range(size))))
    return [*command, corpus, "-o", folder / "out.jsonl", "--overwrite"]


def _records(folder: Path, reviews: list[Review], size: int) -> list[object]:
    """Each record's vector is put in the cache, as the mean of those that it was made from."""
    texts = [text for review in reviews for text in review.texts]
    vectors = numpy.concatenate([review.vectors for review in reviews])

    def mean_of_parents(batch: list[str]) -> list[numpy.ndarray]:
        parents = (text.partition(" ")[0].split("x")[1:] for text in batch)
        return [vectors[list(map(int, pair))].mean(axis=0) for pair in parents]

    namespace = SentenceEncoder(DOCUMENT_ENCODER).cache_namespace
    files = {
        folder / "seeds.jsonl": range(_SEEDS),
        folder / "collection.jsonl": range(_SEEDS, _SEEDS + size),
    }
    for file, numbers in files.items():
        write_jsonl(file, ({"abstract": text} for text in spliced(texts, numbers)))
        deque(cached_vectors(namespace, spliced(texts, numbers), mean_of_parents), maxlen=0)
    return ["expand", *files, "-o", folder / "out.csv", "--overwrite"]


def _mentions(tagged: Path, options: list[str], size: int) -> list[object]:
    """Tagged abstracts are repeated as the notes of ever more patients, two to each."""
    numbers, target = count(), tagged.with_name("mentions.jsonl")
    with target.open("w", encoding="utf-8") as output:
        while size > 0:
            with tagged.open(encoding="utf-8") as lines:
                for line in lines:
                    output.write(f'{{"patient": "P{next(numbers) // 2}", {line[1:]}')
                    if (size := size - line.count('"sentence_start": ')) <= 0:
                        break
    return ["count", target, *options, "-o", tagged.with_name("out.csv"), "--overwrite"]
