"""Each reviewer's reading order, refitted when it is asked for or on a thread."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy

from spacy_pu.defaults import RANKER
from spacy_pu.errors import first_line
from spacy_pu.methods import make_ranker, method_config
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED, Items, NoVectorsError, Ranker
from spacy_pu.rankers.explain import centroid_weights, supporting_words
from spacy_pu.rankers.fused import FusedRanker
from spacy_pu.rankers.ngrams import TfIdf
from spacy_pu.records.reference import Reference
from spacy_pu.screening.project.features import Features
from spacy_pu.screening.project.project import Project
from spacy_pu.screening.project.queue import Offer, Queue
from spacy_pu.screening.project.state import State

_LABELS = {"include": RELEVANT, "exclude": EXCLUDED, "maybe": UNLABELLED}
_REVIEW_SETTINGS = {
    "max_unlabelled": 500,  # so that the time of a refit hardly depends on the size of the review
    "collection_cost": 1.0,  # a review must find the last relevant records, not just the next
}
_CLOSING_SECONDS = 10  # a thread that is still downloading the encoder is left behind


@dataclass(frozen=True)
class Model:
    """A fitted ranker, with the weights that its records' words are marked by.

    ranker: its registered name.
    encoder: the name of the one that it read, if any.
    """

    ranker: str
    encoder: str
    tf_idf: TfIdf
    word_weights: numpy.ndarray


@dataclass(frozen=True)
class Order:
    """The unread publications, best first, and the state that they were ranked in.

    model: None for a random order.
    """

    ids: numpy.ndarray
    model: Model | None
    features: Features
    features_version: int
    reranked_at: int
    changes: int


def review_ranker(name: str) -> tuple[str, Ranker]:
    """Return a ranker's registered name, and the ranker as it is set for frequent refits."""
    config = method_config("ranker", name)
    settings = {key: value for key, value in _REVIEW_SETTINGS.items() if key in config}
    return config["@misc"], make_ranker(name, **settings)


def _training_choices(state: State, reviewer: str) -> dict[int, str]:
    """The reviewer's own choices, and what is settled. A first vote must not show in the order."""
    votes = state.screening
    settled = votes.publications() if state.is_team else votes.resolutions
    outcomes = {p: outcome for p in settled if (outcome := state.outcome(p)) in _LABELS}
    return state.choices(reviewer) | outcomes | dict.fromkeys(state.seeds, "include")


class Ordering:
    """The orders of one open project. Callers hold the store's lock, which guards all of this.

    With `background`, a stale order is served while a thread refits it, and words alone are used
    while another thread computes the vectors. Without, the caller waits, and results repeat.
    """

    def __init__(
        self,
        project: Project,
        encoder: SentenceEncoder | None,
        background: bool,
        batch: int,
        seed: int,
    ) -> None:
        self._project, self._encoder, self._background = project, encoder, background
        self._batch, self._seed = batch, seed
        self._features: Features | None = None
        self._embedding: Features | None = None  # those whose vectors a thread was started on
        self._ranker = cache(review_ranker)
        self._orders: dict[str, Order] = {}
        self.queue = Queue()
        self._changed = threading.Condition(project.lock)
        self._wanted: list[str] = []
        self._threads: list[threading.Thread] = []
        self._error: Exception | None = None
        self._encoder_problem = ""
        self._is_closed = False
        if background:
            self._start(self._refit_when_wanted)

    def next(self, reviewer: str, *, second_votes: bool) -> Offer | None:
        """Return what the queue offers, once there is an order."""
        state = self._project.state()
        while state.search_of and not self.refresh(state, reviewer):
            self._changed.wait()
            state = self._project.state()
        if not state.search_of:
            return None
        ids = self._orders[reviewer].ids
        # The order lacks what was split off or taken back since the fit.
        return self.queue.next(
            state, reviewer, lambda: chain(map(int, ids), state.search_of), second_votes
        )

    def refresh(self, state: State, reviewer: str) -> bool:
        """Refit a stale order, or have it refitted. Return whether there is one to serve."""
        if error := self._error:
            self._error = None
            raise error
        if self._is_stale(state, reviewer):
            if not self._background:
                self._refit(reviewer)
            elif reviewer not in self._wanted:
                self._wanted.append(reviewer)
                self._changed.notify_all()
        return self._order(state, reviewer) is not None

    def is_ready(self, state: State, reviewer: str) -> bool:
        """Whether `next` would answer without waiting for the thread."""
        return not self._background or not state.search_of or self.refresh(state, reviewer)

    def marks(
        self, state: State, reviewer: str, reference: Reference
    ) -> list[list[tuple[int, int]]]:
        """The spans in the title and in the abstract of the words that speak for a record."""
        if not (model := self.model(state, reviewer)):
            return [[], []]
        texts = reference.title, reference.abstract
        return supporting_words(texts, model.tf_idf, model.word_weights)

    def model(self, state: State, reviewer: str) -> Model | None:
        """The model behind the reviewer's order, if there is one."""
        return order.model if (order := self._order(state, reviewer)) else None

    @property
    def embedded(self) -> float:
        """The share of the publications that have a vector."""
        return self._features.embedded if self._features else 0.0

    def description(self, state: State, reviewer: str) -> str:
        """Say in a sentence or two what the reviewer's order rests on."""
        if not (order := self._order(state, reviewer)):
            return "The records are not ranked yet."
        if not (model := order.model):
            return "In random order, until you include a record or give a seed or a question."
        is_default = model.ranker == self._ranker(RANKER)[0]
        ranked = "Ranked" if is_default else f"Ranked with {state.settings['ranker']},"
        if model.encoder:
            return f"{ranked} by words and meaning."
        if self._encoder_problem:
            return f"{ranked} by words alone, as the encoder failed. {self._encoder_problem}"
        if order.features.is_wanted and not order.features_version:
            return f"{ranked} by words for now. The vectors are {self.embedded:.0%} done."
        return f"{ranked} by words alone."

    def close(self) -> None:
        """Stop the threads. The caller must not hold the lock."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._project.close()  # which ends any reading that the threads are at
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)

    def _order(self, state: State, reviewer: str) -> Order | None:
        order = self._orders.get(reviewer)
        return order if order and order.reranked_at == state.reranked_at else None

    def _is_stale(self, state: State, reviewer: str) -> bool:
        order = self._order(state, reviewer)
        return (
            not order
            or abs(state.changes_for(reviewer) - order.changes) >= self._batch
            or not order.features.covers(state)
            or order.features_version != order.features.version
        )

    def _refit(self, reviewer: str) -> None:
        """Take the labels under the lock, and fit without it if this is the thread."""
        with self._project.reading() as state:
            choices, question = _training_choices(state, reviewer), state.query
            ranker, reranked_at = state.settings["ranker"], state.reranked_at
            changes = state.changes_for(reviewer)
            self._orders = {r: o for r, o in self._orders.items() if o.reranked_at == reranked_at}
            if self._features and not self._features.covers(state):
                self._features = None
        if not state.search_of:
            return
        features = self._features or Features(self._project, state, self._encoder, self._background)
        self._features, version = features, features.version
        items, rows = features.items(question, ranker), features.ids.searchsorted(list(choices))
        labels = numpy.repeat([UNLABELLED, RELEVANT], [len(features.ids), items.has_question])
        labels[rows] = [_LABELS[choice] for choice in choices.values()]
        # Ties go at random, as some files list their relevant records together.
        shuffled = numpy.random.default_rng(self._seed).permutation(len(features.ids))
        scores, model = shuffled, None
        if RELEVANT in labels and (labels != RELEVANT).any():
            scores, model = self._fit(ranker, items, labels)
        elif self._background and ranker == RANKER:
            _ = items.topic_vectors, items.optional_vectors  # to be ready for the first seed
        unread = shuffled[~numpy.isin(shuffled, rows)]
        ids = features.ids[unread[numpy.argsort(-scores[unread], kind="stable")]]
        with self._changed:
            self._orders[reviewer] = Order(ids, model, features, version, reranked_at, changes)
            # Only now, since loading the encoder would double the wait for the first record.
            if self._background and features.is_wanted and features is not self._embedding:
                self._embed_on_thread(features)

    def _fit(self, name: str, items: Items, labels: numpy.ndarray) -> tuple[numpy.ndarray, Model]:
        registered, ranker = self._ranker(name)
        try:
            learned = ranker.fit(items, labels, self._seed)
            scores = numpy.asarray(ranker.score(learned, items), dtype=float)
        except NoVectorsError:
            if not self._encoder:
                raise
            return self._fit(RANKER, items, labels)  # until the thread has the vectors
        encoder = self._encoder.name if self._encoder and items.has_vectors else ""
        if isinstance(ranker, FusedRanker):
            return scores, Model(registered, encoder, items.tf_idf, learned["word_weights"])
        weights = centroid_weights(items.tf_idf, labels == RELEVANT)
        return scores, Model(registered, encoder, items.tf_idf, weights)

    def _start(self, work: Callable[[], None]) -> None:
        (thread := threading.Thread(target=work, daemon=True)).start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _embed_on_thread(self, features: Features) -> None:
        def embed() -> None:
            try:
                features.embed(lambda: self._features is features and not self._is_closed)
                features.version += 1
            except Exception as error:  # whatever it is, screening goes on without vectors
                self._encoder_problem = f"{first_line(error)}."

        self._embedding, self._encoder_problem = features, ""
        self._start(embed)

    def _refit_when_wanted(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._is_closed)
                if self._is_closed:
                    return
                reviewer = self._wanted[0]
            try:
                self._refit(reviewer)
                with self._project.reading() as state:
                    self._wanted.remove(reviewer)
                    if state.search_of and self._is_stale(state, reviewer):
                        self._wanted.append(reviewer)
                    self._changed.notify_all()
            except Exception as error:  # it is raised in the next caller
                with self._changed:
                    self._error, self._wanted = error, []
                    self._changed.notify_all()
