"""Comparing names word by word, with what a terminology's synonyms say about its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from os.path import commonprefix
from typing import Self

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.variants import variant_key
from spacy_pu.text import folded_units


def words_of(text: str) -> list[str]:
    """The distinct words of a name, in the singular, in American spelling and in sorted order."""
    return sorted({_singular(unit) for unit in folded_units(text) if unit[:1].isalnum()})


_singular = lru_cache(maxsize=100_000)(variant_key)


@dataclass(frozen=True)
class WordModel:
    """Word weights and substitutes, learned from a terminology.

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
            omitted, swapped = _differences(bags[: CONFIG.max_synonyms])
            omissions.update(omitted)
            for (word, other), weight in swapped.items():
                swaps[word][other] = swaps[word].get(other, 0) + weight
        substitutes = {word: _strongest(word, swaps.pop(word), counts) for word in sorted(swaps)}
        return cls(size, dict(sorted(counts.items())), dict(sorted(omissions.items())), substitutes)

    def weight(self, word: str) -> float:
        """Inverse concept frequency, reduced for a word that synonyms often leave out."""
        count = self.concept_counts.get(word, 0) + 1
        return math.log(1 + (self.size + 1) / count) * (1 - self.omissions.get(word, 0) / count)

    def similarity(self, word: str, other: str) -> float:
        """From 0 to 1, by a learned substitution or by spelling."""
        if word == other:
            return 1.0
        learned = self.substitutes[word].get(other, 0) if word in self.substitutes else 0.0
        return max(learned**CONFIG.substitute_power, _spelling_similarity(word, other))


def _spelling_similarity(word: str, other: str) -> float:
    """High for a one-letter typo or a long common stem, or else the squared Dice of 2-grams."""
    ours, theirs = _bigrams(word), _bigrams(other)
    dice = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    if dice < CONFIG.min_dice:
        return 0.0
    if word[0] != other[0]:
        return CONFIG.other_initial_factor * dice**CONFIG.dice_power
    stem, longest = len(commonprefix([word, other])), max(len(word), len(other))
    if longest >= CONFIG.min_typo_letters and _is_typo(word[stem:], other[stem:]):
        return CONFIG.typo_similarity
    if stem >= max(CONFIG.min_stem_letters, CONFIG.min_stem_share * longest):
        return (2 * stem / (len(word) + len(other))) ** CONFIG.stem_power
    return dice**CONFIG.dice_power


def _is_typo(one: str, other: str) -> bool:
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
        elif max(len(left), len(right)) <= CONFIG.max_replaced_words:
            for old, new in ((left, right), (right, left)):
                for pair in product(old, new):
                    is_disjoint = len(old) == len(one) == len(other) > 1
                    weight = CONFIG.disjoint_weight if is_disjoint else 1.0
                    weight /= len(old) * len(new) ** 0.5
                    swapped[pair] = max(swapped.get(pair, 0), weight)
    return omitted, swapped


def _strongest(word: str, swaps: dict[str, float], counts: Counter[str]) -> dict[str, float]:
    """A substitute is strong if it is the word's usual one, or if the two often swap."""
    ranked = sorted(swaps.items(), key=lambda item: (-item[1], item[0]))[: CONFIG.max_substitutes]
    strengths = {}
    for other, count in ranked:
        usual = count / (ranked[0][1] + CONFIG.usual_smoothing)
        usual *= (count / (counts[word] + 1)) ** CONFIG.usual_power
        is_frequent = count >= CONFIG.min_frequent_swaps
        often = is_frequent * (count / (min(counts[word], counts[other]) + 1)) ** 0.5
        strengths[other] = round(max(usual, often), 2)
    return strengths


@lru_cache(maxsize=20_000)
def _bigrams(word: str) -> frozenset[str]:
    return frozenset(f" {word} "[at : at + 2] for at in range(len(word) + 1))
