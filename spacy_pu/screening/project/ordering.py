"""Each reviewer's reading order, refitted when it is asked for or on a thread."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice

import numpy

from spacy_pu.errors import first_line
from spacy_pu.rankers.active import ActiveRanker, Span, supporting_words
from spacy_pu.rankers.base import EXCLUDED, RELEVANT, UNLABELLED
from spacy_pu.records.reference import Reference
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.features import Encoder, Features
from spacy_pu.screening.project.progress import passed_searches
from spacy_pu.screening.project.state import State

_LABELS = {"include": RELEVANT, "exclude": EXCLUDED, "maybe": UNLABELLED}
_CLOSING_SECONDS = 10  # a thread that is still downloading the encoder is left behind


@dataclass(frozen=True)
class Order:
    """One fit: the publications, best first, and what it was fitted on."""

    ids: numpy.ndarray
    features: Features
    weights: numpy.ndarray | None
    has_vectors: bool
    reranked_at: int
    changes: int


class Ordering:
    """The orders of one open project. Callers hold the store's lock, which guards all of this.

    With `background`, a stale order is served while a thread refits it, and words alone are used
    while another thread computes the vectors. Without, the caller waits, and results repeat.
    """

    def __init__(
        self, catalogue: Catalogue, encoder: str | None, *, background: bool, batch: int, seed: int
    ) -> None:
        self.ranker = ActiveRanker()
        self._catalogue, self._background = catalogue, background
        self._batch, self._seed = batch, seed
        self._encoder = Encoder(encoder) if encoder else None
        self._features: Features | None = None
        self._orders: dict[str, Order] = {}
        self._offered: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        self._changed = threading.Condition(catalogue.store.lock)
        self._wanted: list[str] = []
        self._threads: list[threading.Thread] = []
        self._error: Exception | None = None
        self._encoder_problem = ""
        self._is_closed = False
        if background:
            self._start(self._refit_when_wanted)

    def offered(self, state: State, reviewer: str) -> list[int]:
        """The publications that the reviewer was shown and has not decided, the latest last."""
        shown = self._offered[reviewer, state.reranked_at]
        shown[:] = [publication for publication in shown if state.is_unread(reviewer, publication)]
        return shown

    def next(self, reviewer: str) -> int | None:
        """Return the best unread publication. Searches that still need reading come first."""
        state = self._catalogue.state()
        while state.search_of and not self.refresh(state, reviewer):
            self._changed.wait()
            state = self._catalogue.state()
        if not (shown := self.offered(state, reviewer)) and state.search_of:
            # The order lacks what was split off or taken back since the fit.
            ranked = chain(map(int, self._orders[reviewer].ids), state.search_of)
            unread = (p for p in ranked if state.is_unread(reviewer, p))
            passed = passed_searches(state, reviewer)
            shown += islice((p for p in unread if state.search_of[p] not in passed), 1)
        return shown[-1] if shown else None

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

    def marks(self, state: State, reviewer: str, reference: Reference) -> list[list[Span]]:
        """The spans in the title and in the abstract of the words that speak for a record."""
        order = self._order(state, reviewer)
        if not order or order.weights is None:
            return [[], []]
        texts = reference.title, reference.abstract
        return supporting_words(texts, order.features.pool.tf_idf, order.weights)

    def basis(self, state: State, reviewer: str) -> str:
        """What the order rests on: the encoder's name, "words", or nothing."""
        order = self._order(state, reviewer)
        if not order or order.weights is None:
            return ""
        return self._encoder.name if self._encoder and order.has_vectors else "words"

    @property
    def embedded(self) -> float:
        return self._features.embedded if self._features else 0.0

    def description(self, state: State, reviewer: str) -> str:
        if not self._order(state, reviewer):
            return "The records are not ranked yet."
        if not (basis := self.basis(state, reviewer)):
            return "In random order, until you include a record or give a seed or a question."
        if basis != "words":
            return "Ranked by words and meaning."
        if self._encoder_problem:
            return f"Ranked by words alone, as the encoder failed. {self._encoder_problem}"
        if self._encoder:
            return f"Ranked by words for now. The vectors are {self.embedded:.0%} done."
        return "Ranked by words alone."

    def close(self) -> None:
        """Stop the threads. The caller must not hold the lock."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._catalogue.store.close()  # which ends any reading that the threads are at
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)

    def _order(self, state: State, reviewer: str) -> Order | None:
        order = self._orders.get(reviewer)
        return order if order and order.reranked_at == state.reranked_at else None

    def _is_stale(self, state: State, reviewer: str) -> bool:
        order = self._order(state, reviewer)
        return (
            not order
            or abs(state.changes[reviewer] - order.changes) >= self._batch
            or not order.features.covers(state)
            or order.has_vectors != (order.features.pool.vectors is not None)
        )

    def _refit(self, reviewer: str) -> None:
        """Take the labels under the lock, and fit without it if this is the thread."""
        with self._catalogue.reading() as state:
            choices = state.choices(reviewer) | dict.fromkeys(state.seeds, "include")
            question, version = state.settings["question"], state.reranked_at
            changes = state.changes[reviewer]
            self._orders = {r: o for r, o in self._orders.items() if o.reranked_at == version}
            if self._features and not self._features.covers(state):
                self._features = None
        if not state.search_of:
            return
        features = self._features or self._new_features(state)
        rows = features.ids.searchsorted(list(choices))
        labels = numpy.full(len(features.ids), UNLABELLED)
        labels[rows] = [_LABELS[choice] for choice in choices.values()]
        has_vectors = features.pool.vectors is not None
        scores, weights = self.ranker.rank(
            features.pool, labels, features.query(question), self._seed
        )
        # Ties go at random, as some files list their relevant records together.
        unread = numpy.random.default_rng(self._seed).permutation(len(labels))
        unread = unread[~numpy.isin(unread, rows)]
        ids = features.ids[unread[numpy.argsort(-scores[unread], kind="stable")]]
        with self._changed:
            self._orders[reviewer] = Order(ids, features, weights, has_vectors, version, changes)

    def _new_features(self, state: State) -> Features:
        features = Features(self._catalogue, state, self._encoder)
        if not self._background:
            features.embed()
        self._features = features
        if self._background and self._encoder:
            self._start(lambda: self._embed(features))
        return features

    def _start(self, work: Callable[[], None]) -> None:
        (thread := threading.Thread(target=work, daemon=True)).start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _embed(self, features: Features) -> None:
        try:
            self._encoder_problem = ""
            features.embed(lambda: self._features is features and not self._is_closed)
        except Exception as error:  # whatever it is, screening goes on without vectors
            self._encoder_problem = f"{first_line(error)}."

    def _refit_when_wanted(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._is_closed)
                if self._is_closed:
                    return
                reviewer = self._wanted[0]
            try:
                self._refit(reviewer)
                with self._catalogue.reading() as state:
                    self._wanted.remove(reviewer)
                    if state.search_of and self._is_stale(state, reviewer):
                        self._wanted.append(reviewer)
                    self._changed.notify_all()
            except Exception as error:  # it is raised in the next caller
                with self._changed:
                    self._error, self._wanted = error, []
                    self._changed.notify_all()
