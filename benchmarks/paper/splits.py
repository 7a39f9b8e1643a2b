"""A split of a corpus as frozen word vectors, and what the taggers that read one share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy
import spacy
import torch
from numpy.typing import ArrayLike
from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.ner_settings import Files
from spacy_pu.models.decoding import runs
from spacy_pu.ner.document import make_labelled_doc
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.ner.training.sampling import partial_docs
from spacy_pu.teacher.tokens import Tokens

Spans = set[tuple[int, int, int]]  # the start, end and class of each entity


@dataclass
class Split:
    tokens: Tokens
    features: numpy.ndarray

    @property
    def vectors(self) -> torch.Tensor:
        return torch.from_numpy(self.features)


Tagger = Callable[[Split], Spans]


def distant_docs(
    files: Files, sentences: int | None = None, nlp: Language | None = None
) -> list[Doc]:
    """The training text, or its first `sentences`, with the list's hits or the annotations.

    The ruler is added to `nlp`, if that is given.
    """
    nlp = nlp or spacy.blank("en")
    if not files.terms:
        return list(partial_docs(nlp, [], read_labelled(files.annotations or ())[:sentences]))
    raw = list(read_corpus(files.train))[:sentences]
    add_ruler(nlp, files.terms).adapt(document.text for document in raw)
    return list(partial_docs(nlp, raw, []))


def gold_docs(path: Path, words: int | None = None) -> list[Doc]:
    """A file's documents, or an evenly spread sample with about `words` words."""
    nlp, documents = spacy.blank("en"), read_labelled(path)
    total = sum(len(document.text.split()) for document in documents)
    every = max(1, round(total / (words or total)))
    return [make_labelled_doc(nlp, document) for document in documents[::every]]


def spans_of(classes: numpy.ndarray, breaks: numpy.ndarray) -> Spans:
    """Each run of one class that crosses no break."""
    return {(start, end, int(classes[start])) for start, end in runs(classes, breaks)}


def span_vectors(vectors: torch.Tensor, spans: ArrayLike) -> list[torch.Tensor]:
    """The vectors of the spans' first words, and those of their last."""
    places = torch.as_tensor(numpy.asarray(spans))
    return [vectors[places[:, 0]], vectors[places[:, 1] - 1]]


def train(
    parameters: Iterable[torch.Tensor], loss: Callable[[], torch.Tensor], steps: int, rate: float
) -> None:
    """AdamW, with a learning rate that falls to zero."""
    optimizer = torch.optim.AdamW(parameters, rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        schedule.step()
