"""A terminology's concepts, with what is built from their names when it is first needed."""

from functools import cached_property
from typing import NamedTuple

from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.search import Search
from spacy_pu.terms.linking.threshold import DEFAULT_THRESHOLD, estimate_threshold

MAX_CANDIDATES = 5
MAX_CACHED = 50_000


class Candidate(NamedTuple):
    id: str
    similarity: float


class Concepts:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._cache: dict[tuple[str, str, bool], list[Candidate]] = {}

    @cached_property
    def search(self) -> Search | None:
        return Search.fit(self.names)

    @cached_property
    def threshold(self) -> float:
        return estimate_threshold(self.search) if self.search else DEFAULT_THRESHOLD

    def candidates(self, text: str, label: str, *, listed_only: bool = False) -> list[Candidate]:
        """The concepts that list the text, or else the most similar ones, best first.

        They have the label, unless no name has it.
        """
        key = text, label, listed_only
        if key not in self._cache:
            found = [Candidate(concept, 1.0) for concept in self.names.find(text, label)]
            if not found and not listed_only and self.search:
                nearest = self.search.nearest(text, self.names.label_numbers.get(label))
                found = [Candidate(*pair) for pair in nearest[:MAX_CANDIDATES]]
            if len(self._cache) >= MAX_CACHED:
                self._cache.clear()
            self._cache[key] = found
        return self._cache[key]
