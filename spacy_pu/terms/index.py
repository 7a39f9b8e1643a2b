"""An inverted index of a list's words, which finds the places where a text may vary a name.

It does what an automaton cannot: other word orders, other words of a family, and interruptions.
A place is a run of units whose words all stand for words of one name, in any order, and are as
many as that name has. Punctuation and function words are passed over. The names that are left
after each unit are remembered as a state, so that reading known text costs one lookup a unit.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import is_not

from spacy_pu.terms.lexicon import MAX_REMEMBERED, Lexicon
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import SEPARATORS, is_plain_word, pieces, singulars, word_keys
from spacy_pu.text import UNSPACED, folded_units

MAX_STATES = 300_000
MAX_ANAGRAMS = 32  # names with the same words, each of which a place is compared with
_NO_NAMES: set[str] = set()  # shared, as most words of a text have none
_UNSPACED = re.compile(f"[{UNSPACED}]+")
_PASSED_OVER = SEPARATORS | {"s", "tm"}  # a possessive, and what ™ folds to


class Bags(dict[str, list[str]]):
    """Called with a name, it gives its words, sorted and joined by spaces."""

    def __missing__(self, chunk: str) -> list[str]:
        found: Iterable[str] = [chunk.lower().rstrip(",")]
        if not is_plain_word(chunk.rstrip(",")):
            found = chain.from_iterable(map(pieces, folded_units(chunk)))
        words = self[chunk] = [word for word in found if word not in _PASSED_OVER]
        return words

    def __call__(self, name: str) -> str:
        words: list[str] = []
        for chunk in name.replace("-", " ").split() if name.isascii() else name.split():
            words += self[chunk]
        words.sort()
        return " ".join(words)


def by_bag(terms: Iterable[Term]) -> dict[str, list[Term]]:
    """The terms that have each bag of words."""
    names, bag = dict[str, list[Term]](), Bags()
    for term in terms:
        if (known := names.get(name := bag(term.text))) is None:
            names[name] = [term]
        else:
            known.append(term)
    return names


class State(dict[str, "State | None"]):
    """What a run of units can still become. It maps each further unit to the next state.

    names: the bags that have all of its `words`, and may have more.
    terms: the terms that have just these words.
    margins: how many units that are passed over stand before and after the words of those terms.
    """

    __slots__ = ("_index", "margins", "names", "terms", "words")

    def __init__(
        self, index: "WordIndex", words: list[str], names: set[str], terms: list[Term]
    ) -> None:
        self._index, self.words, self.names, self.terms = index, words, names, terms
        self.margins = index.margins(terms) if terms else set()

    def __missing__(self, unit: str) -> "State | None":
        state = self[unit] = self._index.follow(self, unit)
        return state

    def __bool__(self) -> bool:
        return True


class WordIndex:
    """Indexes `names`, the terms for each bag of words, and their other forms.

    unindexed: the terms that it leaves to the automaton: `The`, `北京`, one of many anagrams.
    """

    def __init__(self, names: Mapping[str, Collection[Term]], lexicon: Lexicon) -> None:
        self.lexicon, self._names = lexicon, names
        self.function_words = lexicon.function_words
        self.passed_over = _PASSED_OVER | lexicon.function_words
        self.stops = SEPARATORS | lexicon.function_words | lexicon.conjunctions
        self._forms = _other_forms(names, lexicon)
        self._postings: defaultdict[str, list[str]] = defaultdict(list)
        self._by_size: defaultdict[int, set[str]] = defaultdict(set)
        postings, by_size, function_words = self._postings, self._by_size, self.function_words
        in_order = {*_only_in_order(names), *_only_in_order(self._forms)}
        for name in chain(names, self._forms.keys() - names.keys()):
            size = 0
            for word in () if name in in_order else name.split():
                if word not in function_words:
                    postings[word].append(name)
                    size += 1
            by_size[size].add(name)
        edges = "|".join(sorted(word for word in self.passed_over if word.isalpha()))
        self._may_have_margins = re.compile(
            rf"[^a-z\d ,-]|(?:^|, )(?:\W|(?:{edges})\b)|(?:\W|\b(?:{edges}))(?:$|,)", re.IGNORECASE
        ).search
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._postings:
            keys = word_keys(word)
            if word.endswith("s"):
                keys.update(*map(singulars, keys))
            for key in keys - {word}:
                self._by_key[key].append(word)
        self.unindexed = self._terms(by_size[0])
        self._by_word: dict[str, set[str]] = {}
        self._forget()

    def has_word(self, word: str) -> bool:
        """Whether a lowercase word may stand for a word of any name."""
        return bool(self._names_with(word))

    def _forget(self) -> None:
        self.start, self._states = State(self, [], set(), []), 0
        if len(self._by_word) > MAX_REMEMBERED:
            self._by_word.clear()

    def _terms(self, names: Iterable[str]) -> list[Term]:
        found = (its.get(name, ()) for name in names for its in (self._names, self._forms))
        return list(dict.fromkeys(chain.from_iterable(found)))

    def _names_with(self, word: str) -> set[str]:
        """The names with a word that this one may stand for."""
        if (names := self._by_word.get(word)) is None:
            postings = filter(None, map(self._postings.get, self._listed_words(word)))
            names = self._by_word[word] = set().union(*postings) or _NO_NAMES
        return names

    def _listed_words(self, word: str) -> Iterable[str]:
        keys = list(chain.from_iterable(map(self.lexicon.relatives, word_keys(word))))
        return chain(keys, *filter(None, map(self._by_key.get, keys)))

    def follow(self, state: State, unit: str) -> State | None:
        """The state after one more unit, if any name is left."""
        self._states += 1
        words = [word for word in pieces(unit) if word not in self.passed_over]
        if not words:
            return None
        names = state.names if state.words else self._names_with(words[0])
        for word in words[not state.words :]:
            names = names & self._names_with(word)
        if not names:
            return None
        words = state.words + words
        whole = names & self._by_size[len(words)]
        if len(words) > 1:  # a first word's names are too many to copy
            sizes = range(len(state.words), len(words) + 1)
            names = names.difference(*(names & self._by_size[size] for size in sizes))
            if len(whole) > 1:  # a word that is said twice is not any two words
                covered = self.function_words.union(*map(self._listed_words, set(words)))
                whole = {name for name in whole if covered.issuperset(name.split())}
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


def _only_in_order(names: Mapping[str, Collection[Term]]) -> Iterator[str]:
    """The bags of too many anagrams, and those of names in a script without spaces."""
    for name, terms in names.items():
        if (len(terms) > MAX_ANAGRAMS and len({t.text.lower() for t in terms}) > MAX_ANAGRAMS) or (
            not name.isascii() and all(_UNSPACED.fullmatch(t.text) for t in terms)
        ):
            yield name


def _other_forms(names: Mapping[str, Collection[Term]], lexicon: Lexicon) -> dict[str, list[Term]]:
    """The terms for each bag of words that they have only in another form."""
    found, bag = defaultdict(list), Bags()
    for name, terms in names.items():
        for term in terms:
            if lexicon.may_change_words(term.text):
                for other in set(map(bag, lexicon.forms(term.text)[1:])) - {name}:
                    found[other].append(term)
    return found
