"""What is known of a terminology's words, from its language's grammar and from its own names.

It is quick to learn, so it is not saved: the same terms always give the same lexicon.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from os.path import commonprefix

import numpy

from spacy_pu.terms import synonymy
from spacy_pu.terms.bags import Bags
from spacy_pu.terms.languages import CONJUNCTIONS, GRAMMARS, PREFIXES, Grammar
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.rows import Rows
from spacy_pu.terms.synonymy import MAX_ENDING, MIN_EVIDENCE, MIN_STEM
from spacy_pu.terms.variants import (
    ROMAN,
    is_marker,
    name_forms,
    plural,
    singulars,
    word_key,
)

# How a written word or name differs from a listed one. The greater the sum, the further apart.
NUMBER, SPELLING, FORM, INFLECTION, ORDER, FAMILY, SUBSTITUTE = (2**n for n in range(1, 8))
GERUND = FAMILY + FORM
MAX_REMEMBERED = 50_000
MODIFIER_RATIO = 10  # a modifier opens this many names for each one that it ends
# After a short word or a combining form, as in `down-slanting` and `cardio-vascular`.
_INNER_HYPHEN = re.compile(r"-(?<=[^\W\d_]{2}-)(?:(?<![^\W\d_]{6}-)|(?<=o-))(?=[^\W\d_]{3})")


class Lexicon:
    """Learns from the terms of `bags`."""

    def __init__(self, lang: str, bags: Bags) -> None:
        self.lang, self.bags = lang, bags
        names = self._names = synonymy.names_of_one_word(bags)
        grammar, synonyms = GRAMMARS.get(lang, Grammar()), synonymy.synonyms_of(bags)
        self.conjunctions = frozenset(CONJUNCTIONS.get(lang, "").split())
        self.insertions = frozenset(grammar.insertions.split())
        self._relations = self.conjunctions | PREFIXES | set(grammar.relations.split())
        self.copulas = frozenset(grammar.copulas.split())
        self.function_words = self.copulas.union(
            grammar.function_words.split()
            or set(synonymy.dropped_words(synonyms, self.is_relation)) - self._relations
        )
        learned, from_nouns = synonymy.swapped_endings(names, synonyms, 1 + (lang in GRAMMARS))
        self.has_learned_endings = bool(learned)
        families = {(pair.split("/")[0], pair.split("/")[1]) for pair in grammar.families.split()}
        self._families, self._from_nouns = _swaps(families | learned), families | from_nouns
        self._plurals = _swaps(pair.split("/") for pair in grammar.plurals.split())
        self._adjectives = tuple(grammar.adjectives.split())
        self._substitutes = _swaps(
            list(map(word_key, pair))
            for pair in synonymy.substitutes(synonyms, self.function_words)
            if not any(is_marker(word) or self.is_relation(word) for word in pair)
            and not self.are_apart(*pair)
        )
        self._tags = synonymy.appended_tags(bags.terms, grammar, self.is_adjective)
        self._relatives: dict[str, dict[str, int]] = {}

    @cached_property
    def words(self) -> OrdinaryWords:
        """The language's stop words and word frequencies."""
        return OrdinaryWords(self.lang)

    @cached_property
    def prefixes(self) -> frozenset[str]:
        """What changes the meaning of a lowercase name that follows it after a hyphen."""
        return PREFIXES | {"anti"} | synonymy.contrasting_prefixes(self._names)

    def forms(self, name: str) -> list[str]:
        """`name_forms` with this list's tags and modifiers, and the name without its one hyphen."""
        is_bracketed = ")" in name or "]" in name
        forms = name_forms(name, self._tags, self._modifiers if is_bracketed else ())
        if "-" in name:
            closed, count = _INNER_HYPHEN.subn("", forms[-1])
            forms += [closed] * (count == 1)
        return forms

    def may_change_words(self, name: str) -> bool:
        """A quick test of whether any of a name's `forms` has other words than the name."""
        if ")" in name or "]" in name or ("-" in name and _INNER_HYPHEN.search(name)):
            return True
        return name.endswith(" NOS") or (
            ", " in name and name.rpartition(", ")[2].lower() in self._tags
        )

    def relatives(self, word: str) -> dict[str, int]:
        """The words that this one may stand for, each with how it differs."""
        if (found := self._relatives.get(word)) is not None:
            return found
        if len(self._relatives) > MAX_REMEMBERED:
            self._relatives.clear()
        found = self._relatives[word] = dict.fromkeys(self._substitutes.get(word, ()), SUBSTITUTE)
        bases = singulars(word)
        for base in (word, *bases):
            found.update(zip(_gerunds(base) if self.lang == "en" else (), repeat(GERUND)))
            found.update(zip(_swapped(base, self._families), repeat(FAMILY)))
        found.update(zip(_swapped(word, self._plurals), repeat(INFLECTION)))
        found.update(zip([plural(word), *bases], repeat(NUMBER)))
        found[word] = 0
        return found

    def relation(self, listed: str, written: str) -> int | None:
        """How two lowercase words differ, if one may stand for the other."""
        relatives = self.relatives(written)
        if listed not in relatives and FAMILY in map(relatives.get, singulars(listed)):
            return FAMILY
        return relatives.get(listed)

    def derives(self, noun: str, word: str) -> bool:
        """Whether a word of its family comes from a noun, as `striatal` does from `striatum`."""
        noun, word = word_key(noun), word_key(word)
        return any(noun in _gerunds(one) for one in (word, *singulars(word))) or any(
            (base[at:], other[at:]) in self._from_nouns
            for base in (noun, *singulars(noun))
            for other in (word, *singulars(word))
            for at in range(len(commonprefix([base, other])) + 1)
        )

    def are_apart(self, one: str, other: str) -> bool:
        """Whether the terminology has these two words as the names of different concepts."""
        return synonymy.are_apart(self._names, one, other)

    def is_relation(self, word: str) -> bool:
        """Whether a word gives the words around it their roles, as `to` and `without` do."""
        return word in self._relations or (
            self.lang not in GRAMMARS and self.words.is_stop_word(word)
        )

    def is_adjective(self, word: str) -> bool:
        """Whether a word ends like an adjective that stands before its noun."""
        return len(word) > MIN_STEM and word.endswith(self._adjectives)

    def is_modifier(self, word: str) -> bool:
        """Whether a word opens names of the list and hardly ends any, as `small` does."""
        return word in self._modifiers

    def counts_in_roman(self, word: str) -> bool:
        """Whether a name of the list has this word with a Roman numeral that is no letter."""
        return any(len(number) > 1 and number in ROMAN for number in self._numbers.get(word, ()))

    def is_numbered(self, word: str) -> bool:
        """Whether a name of the list is this word with a number."""
        return word in self._numbers

    @cached_property
    def _modifiers(self) -> set[str]:
        chunks = self.bags.chunks
        is_counted = chunks.sums(chunks.where(lambda chunk: "," in chunk or "(" in chunk)) == 0
        words = Rows.of(map(str.lower, chunks.values), ())
        first, last = (words.items[end] for end in chunks.ends)
        opened = numpy.bincount(first[is_counted & (chunks.sizes > 1)], minlength=len(words.values))
        ended = numpy.bincount(last[is_counted], minlength=len(words.values))
        is_modifier = opened >= numpy.maximum(MIN_EVIDENCE, MODIFIER_RATIO * ended)
        return set(compress(words.values, is_modifier.tolist()))

    @cached_property
    def _numbers(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        rows = self.bags.words
        has_number = rows.sums(rows.where(lambda word: word.isdigit() or word in ROMAN)) > 0
        pairs = numpy.flatnonzero(has_number & (rows.sizes == 2)).tolist()
        for words in map(rows.__getitem__, pairs):
            for word, number in (words, words[::-1]):
                if number.isdigit() or number in ROMAN:
                    found[word].add(number)
        return found


def _gerunds(word: str) -> tuple[str, ...]:
    """How English would name the process whose result this is: `scarring`, `freckling`."""
    return (f"{word.removesuffix('e')}ing", f"{word}{word[-1]}ing") if len(word) >= MIN_STEM else ()


def _swaps(pairs: Iterable[Sequence[str]]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for one, other in pairs:
        found[one].add(other)
        found[other].add(one)
    return dict(found)


def _swapped(word: str, swaps: Mapping[str, Iterable[str]]) -> list[str]:
    """The word with each other ending that its own can be swapped for."""
    found: list[str] = []
    for at in range(max(len(word) - MAX_ENDING, 0), len(word) + 1):
        if others := swaps.get(word[at:]):
            # Endings of several letters vouch for a shorter stem, and `feet` needs none.
            stem, least = word[:at], MIN_STEM + (0 < at < MIN_STEM - 1)
            if at >= least:
                found += map(stem.__add__, others)
            elif len(word) >= least:
                found += [stem + other for other in others if at + len(other) >= least]
    return found
