"""Comparing names word by word, with what a terminology's synonyms say about its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

from spacy_pu.terms.variants import variant_key
from spacy_pu.text import folded_units

MAX_SYNONYMS = 24  # of one concept, since all their pairs are compared
MAX_SUBSTITUTES = 6
MIN_CONCEPTS = 2  # that must show a substitution
MIN_LIKENESS = 0.5


def words_of(text: str) -> list[str]:
    """The distinct words of a name, in the singular, in American spelling and in sorted order."""
    return sorted({_singular(unit) for unit in folded_units(text) if unit[:1].isalnum()})


_singular = lru_cache(maxsize=100_000)(variant_key)


@dataclass(frozen=True)
class WordModel:
    """
    concept_counts: in how many concepts' names each word stands.
    omissions: in how many concepts a synonym differs from another only by lacking the word.
    substitutes: for a word, those that synonyms put in its place, each with a strength up to 100.
    """

    size: int
    concept_counts: dict[str, int]
    omissions: dict[str, int]
    substitutes: dict[str, dict[str, int]]

    @classmethod
    def fit(cls, concepts: Iterable[Sequence[str]]) -> Self:
        """Learn from each concept's names, given as their `words_of` joined by spaces."""
        counts, omissions, swaps = Counter[str](), Counter[str](), Counter[tuple[str, ...]]()
        size = 0
        for names in concepts:
            size += 1
            bags = [set(name.split()) for name in names]
            counts.update(set().union(*bags))
            differences = {
                tuple(sorted(one ^ other))
                for one, other in combinations(bags[:MAX_SYNONYMS], 2)
                if len(one - other) <= 1 and len(other - one) <= 1
            }
            omissions.update(words[0] for words in differences if len(words) == 1)
            swaps.update(words for words in differences if len(words) == 2)
        substitutes = defaultdict[str, dict[str, int]](dict)
        for (one, other), count in sorted(swaps.items(), key=lambda item: (-item[1], item[0])):
            if count >= MIN_CONCEPTS:
                for word, substitute in ((one, other), (other, one)):
                    if len(substitutes[word]) < MAX_SUBSTITUTES:
                        share = count / (min(counts[one], counts[other]) + 1)
                        substitutes[word][substitute] = round(100 * math.sqrt(share))
        return cls(size, *(dict(sorted(d.items())) for d in (counts, omissions, substitutes)))

    def weight(self, word: str) -> float:
        """Inverse concept frequency, reduced for a word that synonyms often leave out."""
        count = self.concept_counts.get(word, 0) + 1
        return math.log(1 + (self.size + 1) / count) * (1 - self.omissions.get(word, 0) / count)

    def likeness(self, word: str, other: str) -> float:
        if word == other:
            return 1.0
        learned = self.substitutes[word].get(other, 0) / 100 if word in self.substitutes else 0.0
        ours, theirs = _bigrams(word), _bigrams(other)
        dice = 2 * len(ours & theirs) / (len(ours) + len(theirs))
        return max(learned, min(dice, 0.95) if dice >= MIN_LIKENESS else 0.0)


@lru_cache(maxsize=20_000)
def _bigrams(word: str) -> frozenset[str]:
    return frozenset(f" {word} "[at : at + 2] for at in range(len(word) + 1))
