"""A terminology's concepts, with what is built from their names when it is first needed."""

from functools import cached_property
from typing import NamedTuple

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.search import Search
from spacy_pu.terms.linking.threshold import estimate_threshold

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
        return estimate_threshold(self.search) if self.search else CONFIG.default_threshold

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
