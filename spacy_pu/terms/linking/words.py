"""Comparing names word by word, with what a terminology's synonyms say about its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from os.path import commonprefix
from typing import Self

from spacy_pu.terms.variants import variant_key
from spacy_pu.text import folded_units

MAX_SYNONYMS = 24  # of one concept, since all their pairs are compared
MAX_SUBSTITUTES = 6
MAX_REPLACED_WORDS = 2
MIN_DICE = 0.5
MIN_STEM_LETTERS = 4
MIN_STEM_SHARE = 0.6
MIN_TYPO_LETTERS = 6
TYPO_LIKENESS = 0.95
OTHER_INITIAL_FACTOR = 0.7  # a shared ending often marks only a shared class


def words_of(text: str) -> list[str]:
    """The distinct words of a name, in the singular, in American spelling and in sorted order."""
    return sorted({_singular(unit) for unit in folded_units(text) if unit[:1].isalnum()})


_singular = lru_cache(maxsize=100_000)(variant_key)


@dataclass(frozen=True)
class WordModel:
    """
    concept_counts: in how many concepts' names each word stands.
    omissions: in how many concepts a synonym differs from another only by lacking the word.
    substitutes: for a word, those that synonyms put in its place, each with a strength up to 1.
    """

    size: int
    concept_counts: dict[str, int]
    omissions: dict[str, int]
    substitutes: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, concepts: Iterable[Sequence[str]]) -> Self:
        """Learn from each concept's names, given as their `words_of` joined by spaces."""
        counts, omissions, size = Counter[str](), Counter[str](), 0
        swaps = defaultdict[str, dict[str, float]](dict)
        for names in concepts:
            size += 1
            bags = [set(name.split()) for name in names]
            counts.update(set().union(*bags))
            omitted, swapped = _differences(bags[:MAX_SYNONYMS])
            omissions.update(omitted)
            for (word, other), weight in swapped.items():
                swaps[word][other] = swaps[word].get(other, 0) + weight
        substitutes = {word: _strongest(word, swaps.pop(word), counts) for word in sorted(swaps)}
        return cls(size, dict(sorted(counts.items())), dict(sorted(omissions.items())), substitutes)

    def weight(self, word: str) -> float:
        """Inverse concept frequency, reduced for a word that synonyms often leave out."""
        count = self.concept_counts.get(word, 0) + 1
        return math.log(1 + (self.size + 1) / count) * (1 - self.omissions.get(word, 0) / count)

    def likeness(self, word: str, other: str) -> float:
        """From 0 to 1, by a learned substitution or by spelling."""
        if word == other:
            return 1.0
        learned = self.substitutes[word].get(other, 0) if word in self.substitutes else 0.0
        return max(learned ** (1 / 3), _spelling_likeness(word, other))


def _spelling_likeness(word: str, other: str) -> float:
    """High for a slip of one letter or a long common stem, or else the squared Dice of 2-grams."""
    ours, theirs = _bigrams(word), _bigrams(other)
    dice = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    if dice < MIN_DICE:
        return 0.0
    if word[0] != other[0]:
        return OTHER_INITIAL_FACTOR * dice**2
    stem, longest = len(commonprefix([word, other])), max(len(word), len(other))
    if longest >= MIN_TYPO_LETTERS and _is_slip(word[stem:], other[stem:]):
        return TYPO_LIKENESS
    if stem >= max(MIN_STEM_LETTERS, MIN_STEM_SHARE * longest):
        return (2 * stem / (len(word) + len(other))) ** 0.25
    return dice**2


def _is_slip(one: str, other: str) -> bool:
    """Whether the first letter was changed, dropped, added, or swapped with the second."""
    return not any(map(str.isdigit, one[:1] + other[:1])) and (
        one[1:] in (other[1:], other) or one in (other[1:], other[1::-1] + other[2:])
    )


def _differences(bags: list[set[str]]) -> tuple[set[str], dict[tuple[str, str], float]]:
    """The words that one concept's names leave out, and the weighted pairs that they swap."""
    omitted, swapped = set[str](), dict[tuple[str, str], float]()
    for one, other in combinations(bags, 2):
        left, right = one - other, other - one
        if len(left) + len(right) == 1:
            omitted |= left | right
        elif max(len(left), len(right)) <= MAX_REPLACED_WORDS:
            for old, new in ((left, right), (right, left)):
                for pair in product(old, new):
                    # Two phrases with nothing in common say little about their words.
                    weight = 0.5 if len(old) == len(one) == len(other) > 1 else 1.0
                    weight /= len(old) * len(new) ** 0.5
                    swapped[pair] = max(swapped.get(pair, 0), weight)
    return omitted, swapped


def _strongest(word: str, swaps: dict[str, float], counts: Counter[str]) -> dict[str, float]:
    """A substitute is strong if it is the word's usual one, or if the two often swap."""
    ranked = sorted(swaps.items(), key=lambda item: (-item[1], item[0]))[:MAX_SUBSTITUTES]
    strengths = {}
    for other, count in ranked:
        usual = count / (ranked[0][1] + 0.5) * (count / (counts[word] + 1)) ** 0.25
        often = (count / (min(counts[word], counts[other]) + 1)) ** 0.5 if count >= 2 else 0
        strengths[other] = round(max(usual, often), 2)
    return strengths


@lru_cache(maxsize=20_000)
def _bigrams(word: str) -> frozenset[str]:
    return frozenset(f" {word} "[at : at + 2] for at in range(len(word) + 1))
