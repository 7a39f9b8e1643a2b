"""An inverted index of a list's words, which finds the places where a text may vary a name.

It does what an automaton cannot: other word orders, other words of a family, and interruptions.
A place is a run of units whose words all stand for words of one name, in any order, and are as
many as that name has. Punctuation and function words are passed over. The names that are left
after each unit are remembered as a state, so that reading known text costs one lookup a unit.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from operator import is_not

import numpy

from spacy_pu.terms.bags import NO_WORDS, Bags, bag_of
from spacy_pu.terms.lexicon import MAX_REMEMBERED, Lexicon
from spacy_pu.terms.rows import Groups
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import (
    SEPARATORS,
    is_plain_word,
    may_have_other_keys,
    pieces,
    plural,
    singulars,
    word_keys,
)
from spacy_pu.text import UNSPACED, folded_units

MAX_STATES = 300_000
MAX_ANAGRAMS = 32  # names with the same words, each of which a place is compared with
_NO_NAMES: set[int] = set()  # shared, as most words of a text have none
_UNSPACED = re.compile(f"[{UNSPACED}]+")


class State(dict[str, "State | None"]):
    """What a run of units can still become. It maps each further unit to the next state.

    names: the numbers of the bags that have all of its `words`, and may have more.
    terms: the terms that have just these words.
    margins: how many units that are passed over stand before and after the words of those terms.
    """

    __slots__ = ("_index", "margins", "names", "terms", "words")

    def __init__(
        self, index: "WordIndex", words: list[str], names: set[int], terms: list[Term]
    ) -> None:
        self._index, self.words, self.names, self.terms = index, words, names, terms
        self.margins = index.margins(terms) if terms else ()

    def __missing__(self, unit: str) -> "State | None":
        state = self[unit] = self._index.follow(self, unit)
        return state

    def __bool__(self) -> bool:
        return True


class WordIndex:
    """Indexes the bags of a list's terms, and those of their other forms.

    unindexed: the terms that it leaves to the automaton: `The`, `北京`, one of many anagrams.
    """

    def __init__(self, bags: Bags, lexicon: Lexicon) -> None:
        self.lexicon, self._bags = lexicon, bags
        self.function_words = lexicon.function_words
        self.passed_over = NO_WORDS | lexicon.function_words
        self.stops = SEPARATORS | lexicon.function_words | lexicon.conjunctions
        forms = list(_other_forms(bags.terms, lexicon))
        rows = self._rows = bags.words.plus([words for words, _ in forms])
        self._term_of_row = [*bags.terms, *(term for _, term in forms)]
        # Rows that have the same words share a number.
        keys, numbers = numpy.unique(rows.keys, return_inverse=True)
        self._rows_of = Groups(numbers, numpy.arange(len(rows)), len(keys))
        is_content = ~rows.where(self.function_words.__contains__)
        sizes = numpy.zeros(len(keys), numpy.int64)
        sizes[numbers] = rows.sums(is_content)
        sizes[list(self._only_in_order(numbers))] = 0
        owners = numbers[rows.owners]
        is_posted = is_content[rows.items] & (sizes > 0)[owners]
        self._postings = Groups(rows.items[is_posted], owners[is_posted], len(rows.values))
        self._word_numbers = dict(zip(rows.values, count()))
        self._sizes: list[int] = sizes.tolist()
        edges = "|".join(sorted(word for word in self.passed_over if word.isalpha()))
        self._may_have_margins = re.compile(
            rf"[^a-z\d ,-]|(?:^|, )(?:\W|(?:{edges})\b)|(?:\W|\b(?:{edges}))(?:$|,)", re.IGNORECASE
        ).search
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for word in filter(may_have_other_keys, compress(rows.values, is_content.tolist())):
            spellings = word_keys(word)
            if word.endswith("s"):
                spellings.update(*map(singulars, spellings))
            for key in spellings - {word}:
                self._by_key[key].append(word)
        self.unindexed = self._terms(numpy.flatnonzero(sizes == 0).tolist())
        self._by_word: dict[str, set[int]] = {}
        self._forget()

    def _only_in_order(self, numbers: numpy.ndarray) -> Iterator[int]:
        """The bags of too many anagrams, and those of names in a script without spaces."""
        rows, listed = self._rows, len(self._bags.terms)
        has_unspaced = rows.sums(rows.where(_UNSPACED.match)) > 0
        is_crowded = self._rows_of.sizes[numbers] > MAX_ANAGRAMS
        for name in set(numbers[has_unspaced | is_crowded].tolist()):
            for is_listed in (True, False):
                own = (row for row in self._rows_of[name] if (row < listed) == is_listed)
                texts = {self._term_of_row[row].text.lower() for row in own}
                if len(texts) > MAX_ANAGRAMS or (texts and all(map(_UNSPACED.fullmatch, texts))):
                    yield name

    def unsure_terms(self) -> list[Term]:
        """The terms that it may miss where a text has them as listed, in either number.

        It is sure of an ASCII name that begins and ends in a content word, the last in lowercase.
        """
        chunks, passed = self._bags.chunks, self.passed_over
        edges = passed.union(map(plural, passed), *map(singulars, passed))
        is_word = chunks.where(lambda chunk: is_plain_word(chunk) and chunk.lower() not in edges)
        first, last = chunks.ends
        is_sure = is_word[first] & is_word[last] & chunks.where(str.islower)[last]
        is_sure &= chunks.sums(~chunks.where(str.isascii)) == 0
        return [*self.unindexed, *compress(self._bags.terms, (~is_sure).tolist())]

    def has_word(self, word: str) -> bool:
        """Whether a lowercase word may stand for a word of any name."""
        return bool(self._names_with(word))

    def _forget(self) -> None:
        self.start, self._states = State(self, [], set(), []), 0
        if len(self._by_word) > MAX_REMEMBERED:
            self._by_word.clear()

    def _terms(self, names: Iterable[int]) -> list[Term]:
        rows = chain.from_iterable(map(self._rows_of.__getitem__, names))
        return list(dict.fromkeys(map(self._term_of_row.__getitem__, rows)))

    def _names_with(self, word: str) -> set[int]:
        """The names with a word that this one may stand for."""
        if (names := self._by_word.get(word)) is None:
            numbers = self._word_numbers
            listed = numbers.keys() & self._listed_words(word)
            postings = [self._postings[numbers[one]] for one in listed]
            names = self._by_word[word] = set().union(*postings) or _NO_NAMES
        return names

    def _listed_words(self, word: str) -> Iterable[str]:
        keys = list(chain.from_iterable(map(self.lexicon.relatives, word_keys(word))))
        return chain(keys, *filter(None, map(self._by_key.get, keys)))

    def follow(self, state: State, unit: str) -> State | None:
        """The state after one more unit, if any name is left."""
        self._states += 1
        if state.words and (
            (alone := self.start[unit]) is None or state.names.isdisjoint(alone.names)
        ):
            return None  # as it is for most pairs of words
        words = [word for word in pieces(unit) if word not in self.passed_over]
        if not words:
            return None
        names = state.names if state.words else self._names_with(words[0])
        for word in words[not state.words :]:
            names = names & self._names_with(word)
        if not names:
            return None
        words, sizes = state.words + words, self._sizes
        size = len(words)
        whole = [name for name in names if sizes[name] == size]
        if size > 1:  # a first word's names are too many to copy
            names = {name for name in names if not len(state.words) <= sizes[name] <= size}
            if len(whole) > 1:  # a word that is said twice is not any two words
                covered = self.function_words.union(*map(self._listed_words, set(words)))
                whole = [n for n in whole if covered.issuperset(self._rows[self._rows_of[n][0]])]
        return State(self, words, names, self._terms(whole) if whole else [])

    def margins(self, terms: Iterable[Term]) -> set[tuple[int, int]]:
        """For each form of these terms, the units before its first word and after its last."""
        found = {(0, 0)}
        for term in terms:
            for form in self.lexicon.forms(term.text) if self._may_have_margins(term.text) else ():
                units = folded_units(form)
                if at := [n for n, unit in enumerate(units) if not self._is_passed_over(unit)]:
                    found.add((at[0], len(units) - 1 - at[-1]))
        return found

    def _is_passed_over(self, unit: str) -> bool:
        return self.passed_over.issuperset(pieces(unit))

    def places(self, units: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The first and the last unit of each place."""
        if self._states > MAX_STATES:
            self._forget()
        states: list[State | None] = [*map(self.start.__getitem__, units), None]
        passed_over, length = self.passed_over, len(units)
        for first in compress(count(), map(is_not, states, repeat(None))):
            state, last = states[first], first
            while state is not None:
                for before, after in state.margins:
                    if before <= first and last + after < length:
                        yield first - before, last + after
                if not state.names:
                    break
                last += 1
                while last < length and units[last] in passed_over:
                    last += 1
                # A unit that can start no name continues none either.
                state = None if states[last] is None else state[units[last]]

    def walk(self, units: Iterable[str], state: State | None = None) -> State | None:
        """The state after some units, from the start or from another state."""
        state = self.start if state is None else state
        for unit in units:
            if unit not in self.passed_over and (state := state[unit]) is None:
                break
        return state

    def similar(self, units: Sequence[str]) -> list[Term]:
        """The terms that may match all of these units."""
        if self._states > MAX_STATES:
            self._forget()
        state = self.walk(units)
        return [] if state is None else state.terms


def _other_forms(terms: Iterable[Term], lexicon: Lexicon) -> Iterator[tuple[Sequence[str], Term]]:
    """Each bag that a term has only in another form, with that term."""
    for term in terms:
        if lexicon.may_change_words(term.text):
            own, *others = (tuple(sorted(bag_of(form))) for form in lexicon.forms(term.text))
            yield from ((other, term) for other in dict.fromkeys(others) if other != own)
