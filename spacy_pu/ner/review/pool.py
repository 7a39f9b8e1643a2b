"""The sample of a corpus that a review works on, cut into sentences."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.sentences import sentence_starts
from spacy_pu.ner.training.sampling import sample_documents

POOL_CHARACTERS = 250_000
MAX_PASSAGE_CHARACTERS = 5000  # an abstract stays whole, with its abbreviations
_AT_MOST_A_SENTENCE = re.compile(r"\S(?:.{0,598}\S(?!\S)|\S{0,599})", re.DOTALL)


class Passage(NamedTuple):
    """A document, or a part of a long one. It is tagged as a whole.

    is_tokenised: whether its file gave the tokens, which then have one space between them.
    """

    text: str
    is_tokenised: bool = False

    def document(self) -> Document:
        """The passage as a document, with its tokens if the file gave them."""
        return Document.from_tokens(self.text) if self.is_tokenised else Document(self.text)


class Sentence(NamedTuple):
    """A sentence, in characters of its passage."""

    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        """The sentence's own text."""
        return self.passage.text[self.start : self.end]


class Entity(NamedTuple):
    """A mention, in characters of its sentence. `id` is "" for no concept, and None if unknown."""

    start: int
    end: int
    label: str
    id: str | None = None


def sample_sentences(documents: Iterable[Document]) -> list[Sentence]:
    """The sentences of a random sample of passages, in random order. It is the same every time."""
    parts = (part.document() for document in documents for part in _passages(document))
    sample = sample_documents(parts, POOL_CHARACTERS, seed=0)
    passages = (Passage(document.text, document.words is not None) for document in sample)
    sentences = [Sentence(one, *place) for one in passages for place in _places(one)]
    random.Random(0).shuffle(sentences)
    return sentences


def _passages(document: Document) -> Iterator[Passage]:
    words, text = document.words, document.text
    whole = Passage(text, bool(words and all(words)) and words == text.split(" "))
    first = last = 0
    for start, end in _places(whole) if len(text) > MAX_PASSAGE_CHARACTERS else ():
        if end - first > MAX_PASSAGE_CHARACTERS and last > first:
            yield whole._replace(text=text[first:last])
            first = start
        last = end
    yield whole._replace(text=text[first:])


def _places(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    edges = [0, *([] if passage.is_tokenised else sentence_starts(text)), len(text)]
    for start, end in pairwise(edges):
        yield from (match.span() for match in _AT_MOST_A_SENTENCE.finditer(text, start, end))
