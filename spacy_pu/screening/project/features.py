"""A project's publications as the Items that a ranker takes."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy

from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.progress import task
from spacy_pu.rankers.base import Embed, Items
from spacy_pu.rankers.ngrams import TfIdf, apply_tf_idf, count_stems
from spacy_pu.rankers.topics import Topics
from spacy_pu.scale.shards import concatenated
from spacy_pu.screening.notices import ranking_texts
from spacy_pu.screening.project.project import Project, Publications
from spacy_pu.screening.project.state import State

_TEXTS_PER_STEP = 64  # between two checks of whether the vectors are still wanted
_ENCODING = threading.Lock()  # a tokenizer cannot be used by two threads at once


class Features:
    """The publications as they were at one time. Vectors are computed once a ranker asks for them.

    ids: the publication in each row, in ascending order.
    embedded: the share of them that have a vector.
    is_wanted: whether a ranker has asked for the vectors.
    version: raise it to have `items` built again, with the vectors that have arrived since.

    With `background`, a ranker gets none until the owner has called `embed`. Without, it waits.
    """

    def __init__(
        self, project: Project, state: State, encoder: SentenceEncoder | None, background: bool
    ) -> None:
        self.ids = numpy.array(sorted(state.search_of))
        self.embedded, self.version = 0.0, 0
        self._vectors: numpy.ndarray | None = None
        self._records = Items(ranking_texts(Publications(project, state, self.ids.tolist())))
        self._encoder, self._background, self.is_wanted = encoder, background, False
        self._state = state
        self._items: dict[tuple[str, str, int], Items] = {}

    def covers(self, state: State) -> bool:
        """Whether every publication has a row. A merge keeps that true, and a split does not."""
        is_regrouped = state is not self._state and state.imported_at == self._state.imported_at
        if is_regrouped and numpy.isin(list(state.search_of), self.ids).all():
            self._state = state
        return state is self._state

    def items(self, question: str, ranker: str) -> Items:
        """Return an item for each row, followed by the question if there is one."""
        # Each ranker has its own, whose `has_vectors` then says whether that ranker reads them.
        if (key := (question, ranker, self.version)) not in self._items:
            embed = partial(self._vectors_with, question)
            self._items = {key: _ReviewItems(self._records, question, embed)}
        return self._items[key]

    def embed(self, go_on: Callable[[], bool] = lambda: True) -> None:
        """Compute the vectors. They are cached as they come, so an interruption loses little."""
        blocks = []
        with task("Embedding", len(self.ids)) as advance:
            for start in range(0, len(self.ids), _TEXTS_PER_STEP):
                if not go_on():
                    return
                blocks.append(self._encode(self._records.texts[start : start + _TEXTS_PER_STEP]))
                self.embedded = start / len(self.ids)
                advance(len(blocks[-1]))
        self._vectors, self.embedded = numpy.concatenate(blocks), 1.0

    def _vectors_with(self, question: str, texts: Sequence[str]) -> numpy.ndarray | None:
        if self._encoder and self._vectors is None and not self.is_wanted:
            if not self._background:
                self.embed()
            self.is_wanted = True
        if self._vectors is None or not question:
            return self._vectors
        return numpy.concatenate([self._vectors, self._encode([question])])

    def _encode(self, texts: Sequence[str]) -> numpy.ndarray:
        assert self._encoder
        with _ENCODING:
            return self._encoder(texts)


class _ReviewItems(Items):
    """The records and the question, in the vocabulary and the topics of the records alone."""

    def __init__(self, records: Items, question: str, embed: Embed) -> None:
        super().__init__(concatenated(records.texts, [question] if question else []), embed)
        self._records, self.has_question = records, bool(question)

    @cached_property
    def tf_idf(self) -> TfIdf:
        from scipy.sparse import vstack

        features, idf, matrix = self._records.tf_idf
        if self.has_question:
            # Stemming does not join a short word with its plural, and a question has few words.
            words = re.findall(r"\w{4,}", question := self.texts[-1])
            others = [word[:-1] if word.endswith("s") else f"{word}s" for word in words]
            counts = count_stems([" ".join([*question.split(), *others])])
            matrix = vstack([matrix, apply_tf_idf(features, idf, counts)], format="csr")
        return TfIdf(features, idf, matrix)

    @cached_property
    def topics(self) -> Topics:
        return self._records.topics
