"""Which words of a terminology a word of a text may stand for, and which it must not.

Two words are alike as far as synonyms swap them, and contrast as far as they are all that tells
two concepts' names apart. Two endings are judged by the other words that have both.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from spacy_pu.terms.languages import GRAMMARS, Grammar
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.words import is_mark, is_negation
from spacy_pu.terms.ordinary_words import all_frequencies

# A small list cannot teach these, and many languages borrow them.
_CONTRASTING_STARTS = "hypo hyper|hipo hiper|micro macro|mikro makro|ab ad|af ef|inter intra infra"
_CONTRASTING_STARTS += "|endo ecto exo|homo hetero|pre post|sub supra super|brady tachy brachy"
_CONTRASTING_ENDS = "one olone|ane ene yne|ate ite ide|itis osis oma"
_NEGATING_STARTS = ("a", "an", "anti", "de", "dis", "dys", "im", "in", "non", "pre", "pseudo", "un")
_MAX_CACHED = 50_000
_MAX_SCANNED = 3000  # words with one ending
_RARE_ZIPF = 1.5


class Reading(NamedTuple):
    """How surely, from 0 to 1, a word stands for another, and by which relation."""

    strength: float
    kind: Literal["same", "substitute", "family", "typo", "part", "lookalike"]


def zipf(word: str, lang: str) -> float:
    """log10 of a lowercase word's occurrences in a billion words of general text."""
    return max(math.log10(all_frequencies(lang).get(word, 1e-9)) + 9, _RARE_ZIPF)


class Reader:
    """Reads words against one index, and remembers what it has worked out.

    confusable: the indexed words that differ by one letter from another word of the corpus.
    """

    def __init__(self, index: NameIndex, lang: str, confusable: Iterable[str] = ()) -> None:
        self.index, self.lang, self._words = index, lang, index.words
        self._confusable = frozenset(confusable)
        self.words_of_concept = lru_cache(_MAX_CACHED // 10)(index.words_of_concept)
        self.readings = lru_cache(_MAX_CACHED)(self._readings)
        self.narrowed = lru_cache(_MAX_CACHED)(index.narrowed)
        self._frames = lru_cache(_MAX_CACHED // 10)(index.frames)
        self._ending_strength = lru_cache(_MAX_CACHED)(self._judge_endings)
        grammar = GRAMMARS.get(lang, Grammar())
        pairs = (pair.split("/") for pair in f"{grammar.plurals} {grammar.families}".split())
        self._known_endings = {frozenset(_endings(*pair)) for pair in pairs}

    def __reduce__(self) -> tuple[type, tuple[NameIndex, str, frozenset[str]]]:
        return Reader, (self.index, self.lang, self._confusable)  # without the caches

    def is_unknown(self, word: str, written: str) -> bool:
        """Whether neither the terminology nor the language has a word, so that it may be a typo."""
        return word not in self.index and written not in all_frequencies(self.lang)

    def contrast(self, word: str, other: str) -> bool:
        """Whether two words tell concepts apart more often than they name the same one."""
        is_learned = self._separated(word, other) > self._swapped(word, other)
        return is_learned or _are_opposites(word, other)

    def _separated(self, word: str, other: str) -> int:
        """Count the concepts whose name becomes another concept's by swapping these words."""
        ours, theirs = self._frames(word), self._frames(other)
        return len({ours[f] for f in ours.keys() & theirs.keys() if ours[f] != theirs[f]})

    def _swapped(self, word: str, other: str) -> float:
        return self._words.swaps.get(word, {}).get(other, 0)

    def _readings(self, word: str, written: str) -> dict[str, Reading]:
        """The indexed words that a key may stand for. `written` is its lowercase text."""
        found: dict[str, Reading] = {}
        if not is_negation(word):
            for other, reading in (*self._substitutes(word), *self._by_spelling(word, written)):
                is_new = other not in found or reading > found[other]
                # A lookalike is only shown, and `contrast` judges it if it is ever aligned.
                if (
                    is_new
                    and other in self.index
                    and (reading.kind == "lookalike" or not _are_opposites(word, other))
                ):
                    found[other] = reading
        return found | ({word: Reading(1.0, "same")} if word in self.index else {})

    def _substitutes(self, word: str) -> Iterator[tuple[str, Reading]]:
        counts = self._words.concept_counts
        for other, swapped in self._words.swaps.get(word, {}).items():
            separated = self._separated(word, other)
            # `5th` is `fifth` only if that is shown more than once, and never contradicted.
            if is_negation(other) or (
                (is_mark(word) or is_mark(other)) and (separated or swapped < 2)
            ):
                continue
            if separated > swapped:
                continue
            usual = min(swapped / (min(counts[word], counts[other]) + 1), 1)
            strength = swapped / (swapped + separated + 1) * usual**0.25
            if strength >= CONFIG.min_strength:
                yield other, Reading(strength, "substitute")

    def _by_spelling(self, word: str, written: str) -> Iterator[tuple[str, Reading]]:
        if not CONFIG.min_stem < len(word) <= CONFIG.max_word_letters or is_mark(word):
            return
        is_unknown = self.is_unknown(word, written)
        for at in self.index.spelling.similar(word):
            if (other := self.index.vocabulary[at + 1]) == word or is_mark(other):
                continue
            ours, theirs = _endings(word, other)
            stem = len(word) - len(ours)
            is_typo = is_unknown and stem and (_is_typo(word, other) or _is_typo(written, other))
            if is_typo and other not in self._confusable:
                yield other, Reading(CONFIG.typo_strength, "typo")
            elif CONFIG.min_stem <= stem and max(len(ours), len(theirs)) <= min(
                CONFIG.max_ending, stem + 1
            ):
                swapped = self._swapped(word, other)
                prior = self._ending_strength(ours, theirs, stem > CONFIG.min_stem + 1)
                strength = (swapped + 2 * prior) / (swapped + self._separated(word, other) + 2)
                if strength >= CONFIG.min_strength and not self.contrast(word, other):
                    yield other, Reading(strength, "family")
            yield other, Reading(CONFIG.lookalike_strength, "lookalike")
        if word not in self.index:
            yield from (
                (part, Reading(CONFIG.compound_strength, "part")) for part in self._parts(word)
            )

    def _parts(self, word: str) -> tuple[str, ...]:
        """The two indexed words that a word is made of, like `low` and `set`, if there are any."""
        for at in range(CONFIG.min_stem, len(word) - CONFIG.min_stem + 1):
            if word[:at] in self.index and word[at:] in self.index and not is_negation(word[:at]):
                return word[:at], word[at:]
        return ()

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(word[::-1] for word in self.index.vocabulary)

    def _judge_endings(self, one: str, other: str, has_long_stem: bool) -> float:
        """The share of the words with both endings that mean the same, smoothed."""
        shorter, longer = sorted((one, other), key=len)
        first = bisect_left(self._backwards, longer[::-1])
        last = min(bisect_left(self._backwards, longer[::-1] + "\uffff"), first + _MAX_SCANNED)
        stems = [word[: len(longer) - 1 : -1] for word in self._backwards[first:last]]
        counts = self._words.concept_counts
        stems = [stem for stem in stems if stem + shorter in counts and stem[CONFIG.min_stem - 1 :]]
        pairs = [(stem + one, stem + other) for stem in stems[: CONFIG.max_analogies]]
        leads = [self._swapped(*pair) - self._separated(*pair) for pair in pairs]
        same, different = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
        prior = 0.8 if frozenset((one, other)) in self._known_endings else 0.3
        return (same + 2 * prior * (1 if has_long_stem else 0.4)) / (same + different + 2)


def _endings(one: str, other: str) -> tuple[str, str]:
    stem = len(commonprefix([one, other]))
    return one[stem:], other[stem:]


def _is_typo(word: str, other: str) -> bool:
    """Whether one letter was changed, dropped or added, or two neighbours were swapped."""
    return len(other) >= CONFIG.min_typo_letters and OSA.distance(word, other, score_cutoff=1) == 1


def _are_opposites(word: str, other: str) -> bool:
    """Whether two words differ only by a common pair of opposite affixes, or by a negating one."""
    shorter, longer = sorted((word, other), key=len)
    if longer.endswith(shorter) and longer.removesuffix(shorter) in _NEGATING_STARTS:
        return True
    for group in map(str.split, _CONTRASTING_STARTS.split("|")):
        starts = [next(filter(one.startswith, group), "") for one in (word, other)]
        if all(starts) and starts[0] != starts[1]:
            return True
    for group in map(str.split, _CONTRASTING_ENDS.split("|")):
        stems = [{one.removesuffix(end) for end in group} - {one} for one in (word, other)]
        if word != other and stems[0] & stems[1]:
            return True
    return False
