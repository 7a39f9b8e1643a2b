"""A terminology's concepts, with what is built from their names when it is first needed."""

import random
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.search import Search

MAX_CACHED = 50_000


class Candidate(NamedTuple):
    """A concept, with the similarity of its closest name."""

    id: str
    similarity: float


_Cache = dict[tuple[str, str], list[Candidate]]


class Concepts:
    """A label narrows a look-up to the names that have it, unless none has."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._listed: _Cache = {}
        self._nearest: _Cache = {}

    @cached_property
    def search(self) -> Search | None:
        """The index for similar names."""
        return Search.fit(self.names)

    @cached_property
    def threshold(self) -> float:
        """The least similarity that gives an id, estimated from the names."""
        return _estimate_threshold(self.search) if self.search else CONFIG.default_threshold

    def listed(self, text: str, label: str) -> list[Candidate]:
        """The concepts that have this name, or a variant of it."""
        if (text, label) not in self._listed:
            found = [Candidate(concept, 1.0) for concept in self.names.find(text, label)]
            _remember(self._listed, (text, label), found)
        return self._listed[text, label]

    def nearest(self, text: str, label: str) -> list[Candidate]:
        """The concepts with the most similar names, best first."""
        if (text, label) not in self._nearest:
            number = self.names.label_numbers.get(label)
            pairs = (
                self.search.nearest(text, number)[: CONFIG.max_candidates] if self.search else []
            )
            _remember(self._nearest, (text, label), [Candidate(*pair) for pair in pairs])
        return self._nearest[text, label]


def _remember(cache: _Cache, key: tuple[str, str], candidates: list[Candidate]) -> None:
    if len(cache) >= MAX_CACHED:
        cache.clear()
    cache[key] = candidates


def _estimate_threshold(search: Search) -> float:
    """The threshold that gets most held-out names right.

    Each is linked twice: without itself, when its concept is the right answer, and without its
    whole concept, when no concept is.
    """
    groups = (list(rows) for _, rows in groupby(range(len(search.ids)), search.ids.__getitem__))
    concepts = [rows for rows in groups if len(rows) > 1]
    if len(concepts) < CONFIG.min_trials:
        return CONFIG.default_threshold
    generator, right, unlisted = random.Random(0), [], []
    for rows in generator.sample(concepts, min(len(concepts), CONFIG.max_trials)):
        at = generator.choice(rows)
        text, label = search.rows[at], search.labels[at]
        for concept, similarity in search.nearest(text, label, [at])[:1]:
            right += [similarity] * (concept == search.ids[at])
        unlisted += [similarity for _, similarity in search.nearest(text, label, rows)[:1]]
    grid = numpy.array(CONFIG.threshold_percents)[:, None] / 100
    gains = (1 - CONFIG.unlisted_share) * (numpy.array(right) >= grid).sum(axis=1)
    losses = CONFIG.unlisted_share * (numpy.array(unlisted) >= grid).sum(axis=1)
    return round(grid[numpy.argmax(gains - losses)].item() - CONFIG.text_margin, 2)
