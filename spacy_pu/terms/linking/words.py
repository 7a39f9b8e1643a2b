"""The words of names and texts, and what a terminology's synonyms say about them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, combinations, product
from typing import Any, NamedTuple, Self

from spacy_pu.terms.abbreviations import Definition
from spacy_pu.terms.languages import CONJUNCTIONS, GRAMMARS, PREFIXES, Grammar
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.variants import is_marker, variant_key, word_key
from spacy_pu.text import gaps_and_folded_units

_PHRASE_ENDS = frozenset(".;:!?()[]•。，、；：！？")
_NEGATING_PREFIXES = frozenset(map(word_key, {*PREFIXES, "anti"}))
_NEGATIONS = _NEGATING_PREFIXES | {"not", "without", "ohne", "kein", "keine", "sin", "sans", "no"}

Use = tuple[int, int, Definition]


class Word(NamedTuple):
    """A word of a text: its characters, its key, its lowercase form, and where it stands.

    is_mark: it is a number, a letter or a short symbol like `ST`, which may name a sibling concept.
    phrase: a number that it shares with its neighbours, up to punctuation or the end of a line.
    heading: the positions of the words before a colon that open its line.
    """

    start: int
    end: int
    key: str
    lower: str
    is_mark: bool = False
    phrase: int = 0
    heading: range = range(0)


@lru_cache(maxsize=100_000)
def key_of(unit: str) -> str:
    """What the spellings and the regular plural of a folded unit share."""
    return word_key(variant_key(unit).replace(" ", ""))


@lru_cache(maxsize=100_000)
def is_mark(key: str) -> bool:
    """Whether a word is a letter or holds a number, and so tells sibling concepts apart."""
    return is_marker(key) or any(map(str.isdigit, key))


def is_negation(key: str) -> bool:
    """Whether a word turns a name into another, as `non` does."""
    return key in _NEGATIONS


def is_negating_prefix(key: str) -> bool:
    """Whether a word does so from outside the name. A `no` before a name only denies it."""
    return key in _NEGATING_PREFIXES


def is_conjunction(lower: str, lang: str) -> bool:
    """Whether a lowercase word joins two names, as `and` does."""
    return lower in CONJUNCTIONS.get(lang, "").split()


@cache
def _function_words(lang: str) -> frozenset[str]:
    grammar = GRAMMARS.get(lang, Grammar())
    return frozenset(f"{grammar.function_words} {grammar.copulas}".split())


def _is_content(units: Sequence[str], at: int, lang: str) -> bool:
    unit = units[at]
    if unit == "s" and at and units[at - 1] == "'":
        return False
    # A single letter may be an article, but `vitamin D` must keep its letter in any language.
    return unit[:1].isalnum() and (len(unit) == 1 or unit not in _function_words(lang))


def name_words(name: str, lang: str) -> tuple[str, ...]:
    """The keys of a name's distinct content words, in order."""
    units = gaps_and_folded_units(name)[1]
    keys = (key_of(unit) for at, unit in enumerate(units) if _is_content(units, at, lang))
    return tuple(dict.fromkeys(keys))


def words_in(text: str, lang: str, uses: Iterable[Use] = ()) -> list[Word]:
    """The content words of a text. A defined short form is read as the words of its long form."""
    parts, units = gaps_and_folded_units(text)
    edges, short_forms = list(accumulate(map(len, parts))), {use[0]: use for use in uses}
    words, phrase, line, heading, done = list[Word](), 0, 0, range(0), 0
    for at, unit in enumerate(units):
        start, end = edges[2 * at], edges[2 * at + 1]
        if "\n" in (gap := parts[2 * at]) or "\t" in gap:
            # A single line break before a lowercase word is only a wrap.
            phrase += gap.strip(" \r") != "\n" or not text[start].islower()
            line, heading = len(words), range(0)
        if start < done:
            continue
        if start in short_forms:
            _, done, definition = short_forms[start]
            for word in words_in(text[definition.start : definition.end], lang):
                words.append(Word(start, done, *word[2:5], phrase, heading))
        elif _is_content(units, at, lang):
            key = key_of(unit)
            is_symbol = end - start <= CONFIG.max_mark_letters and text[start:end].isupper()
            words.append(Word(start, end, key, unit, is_symbol or is_mark(key), phrase, heading))
        elif unit in _PHRASE_ENDS or (unit == "," and not text[end : end + 1].isdigit()):
            phrase += 1
            if unit == ":" and not heading and len(words) - line <= CONFIG.max_heading_words:
                heading = range(line, len(words))
    return words


@dataclass(frozen=True)
class WordModel:
    """Counts of concepts, from a terminology's synonyms.

    concept_counts: in how many concepts' names each word stands.
    omissions: in how many a synonym differs from another only by lacking the word.
    swaps: for a word, those that synonyms put in its place, with how many concepts do so.
    """

    size: int
    concept_counts: dict[str, int]
    omissions: dict[str, int]
    swaps: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, concepts: Iterable[Iterable[Sequence[str]]]) -> Self:
        """Learn from each concept's names, given as their `name_words`."""
        counts, omissions, size, learned = Counter[str](), Counter[str](), 0, 0
        swaps = defaultdict[str, dict[str, float]](dict)
        for names in concepts:
            size += 1
            bags = list(dict.fromkeys(map(frozenset, names)))
            counts.update(frozenset().union(*bags))
            if len(bags) > 1 and (learned := learned + 1) <= CONFIG.max_learned_concepts:
                omitted, swapped = _differences(bags[: CONFIG.max_synonyms])
                omissions.update(omitted)
                for (word, other), weight in swapped.items():
                    swaps[word][other] = swaps[word].get(other, 0) + weight
        strongest = {word: dict(_strongest(swaps.pop(word))) for word in sorted(swaps)}
        return cls(size, dict(sorted(counts.items())), dict(sorted(omissions.items())), strongest)

    def changed(self, before: "WordModel", after: "WordModel") -> "WordModel":
        """The model with what some concepts gave it `before` replaced by what they give `after`."""
        swaps = {
            word: _moved(self.swaps.get(word, {}), old, after.swaps.get(word, {}))
            for word, old in before.swaps.items()
        }
        counts = _moved(self.concept_counts, before.concept_counts, after.concept_counts)
        omissions = _moved(self.omissions, before.omissions, after.omissions)
        return WordModel(self.size, counts, omissions, self.swaps | swaps)

    def weight(self, word: str) -> float:
        """Inverse concept frequency, up to 1, reduced for a word that synonyms often leave out."""
        count = self.concept_counts.get(word) or 1
        rarity = math.log1p(self.size / count) / math.log1p(self.size)
        return rarity * (1 - self.omissions.get(word, 0) / (count + 1))


def _moved(now: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return now | {key: max(now.get(key, 0) - n + new.get(key, 0), 0) for key, n in old.items()}


def _differences(bags: list[frozenset[str]]) -> tuple[set[str], dict[tuple[str, str], float]]:
    """The words that one concept's names leave out, and the weighted pairs that they swap."""
    omitted, swapped = set[str](), dict[tuple[str, str], float]()
    for one, other in combinations(bags, 2):
        left, right = one - other, other - one
        if len(left) + len(right) == 1:
            omitted |= left | right
        elif max(len(left), len(right)) <= CONFIG.max_replaced_words:
            # Two phrases with nothing in common say little about their words.
            divisor = len(left) * len(right) * (2 if len(left) == len(one) > 1 else 1)
            for old, new in product(left, right):
                weight = 1 if old[:4] == new[:4] else 1 / divisor
                # One of two words says less than the single word that stands for both.
                pairs = [(old, new)] * (len(left) <= len(right)) + [(new, old)] * (
                    len(right) <= len(left)
                )
                for pair in pairs:
                    swapped[pair] = max(swapped.get(pair, 0), weight)
    return omitted, swapped


def _strongest(swaps: dict[str, float]) -> Iterator[tuple[str, float]]:
    yield from sorted(swaps.items(), key=lambda item: (-item[1], item[0]))[: CONFIG.max_substitutes]
