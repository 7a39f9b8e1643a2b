"""Tagging a review's passages, so that a decision on a term needs no second run of the encoder."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.ner.document import make_doc
from spacy_pu.ner.pipelines import WITHOUT_MODEL
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.progress import task
from spacy_pu.risks.base import sigmoid, softmax
from spacy_pu.scale.shards import in_shards
from spacy_pu.terms.matcher import Hit

_BATCH_CHARACTERS = 20_000


class Tagged(NamedTuple):
    """A Doc, with the model's own view of each token: its class, and whether it runs on."""

    doc: Doc
    probabilities: numpy.ndarray
    continues: numpy.ndarray


class Tagger:
    """A cache of what a pipeline tags in each passage."""

    def __init__(self, nlp: Language) -> None:
        self.nlp, self.ner = nlp, find_pu_ner(nlp)
        self._logits: dict[bytes, numpy.ndarray] = {}  # by the tokens, which a new term may split
        self._tagged: dict[Passage, Tagged] = {}
        self._listed: dict[Passage, Doc] = {}

    def __getitem__(self, passage: Passage) -> Tagged:
        if passage not in self._tagged:
            self._tag([passage])
        return self._tagged[passage]

    def prepare(self, passages: Iterable[Passage]) -> None:
        """Tag many passages at once, which is faster."""
        new = [passage for passage in dict.fromkeys(passages) if passage not in self._tagged]
        characters = sum(len(passage.text) for passage in new)
        with task("Tagging", characters) as advance:
            for batch in in_shards(new, _BATCH_CHARACTERS, lambda passage: len(passage.text)):
                self._tag(batch)
                advance(sum(len(passage.text) for passage in batch))

    def forget(self, find: Callable[[str], list[Hit]]) -> None:
        """Have the passages in which `find` has a hit tagged again."""
        for passage in {*self._tagged, *self._listed}:
            if find(passage.text):
                self._tagged.pop(passage, None)
                self._listed.pop(passage, None)

    def entities(self, sentence: Sentence) -> list[Entity]:
        """The entities that the whole pipeline gives."""
        return list(_entities(self[sentence.passage].doc, sentence))

    def listed(self, sentence: Sentence) -> list[Entity]:
        """The entities that the term list gives without the model."""
        if (passage := sentence.passage) not in self._listed:
            names = [n for n in self.nlp.pipe_names if self.nlp.pipe_factories[n] in WITHOUT_MODEL]
            with self.nlp.select_pipes(enable=names):
                self._listed[passage] = self.nlp(make_doc(self.nlp, passage.document()))
        return list(_entities(self._listed[passage], sentence))

    def _tag(self, passages: list[Passage]) -> None:
        """Run the pipeline, with pu_ner's predictions taken from the cache."""
        names, at = self.nlp.pipe_names, self.nlp.pipe_names.index(self.ner.name)
        docs = [make_doc(self.nlp, passage.document()) for passage in passages]
        docs = list(self.nlp.pipe(docs, disable=names[at:]))
        logits = self._predict(docs)
        self.ner.set_annotations(docs, numpy.concatenate(logits))  # type: ignore[arg-type]
        finished = self.nlp.pipe(docs, disable=names[: at + 1])
        for passage, doc, own in zip(passages, finished, logits, strict=True):
            self._tagged[passage] = Tagged(doc, softmax(own[:, :-1]), sigmoid(own[:, -1]))

    def _predict(self, docs: list[Doc]) -> list[numpy.ndarray]:
        keys = [doc.to_array("ORTH").tobytes() for doc in docs]
        if new := {
            key: doc for key, doc in zip(keys, docs, strict=True) if key not in self._logits
        }:
            scores = self.ner.model.ops.to_numpy(self.ner.predict(new.values()))
            parts = numpy.split(scores, numpy.cumsum(list(map(len, new.values())))[:-1])
            self._logits.update(zip(new, parts, strict=True))
        return [self._logits[key] for key in keys]


def _entities(doc: Doc, sentence: Sentence) -> Iterator[Entity]:
    _, start, end = sentence
    for span in doc.ents:
        if start <= span.start_char < end:
            place = span.start_char - start, min(span.end_char, end) - start
            yield Entity(*place, span.label_, span.kb_id_ or span.id_)
