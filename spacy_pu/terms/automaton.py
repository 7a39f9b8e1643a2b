"""An Aho-Corasick automaton, which finds the names whose units stand in their listed order.

It reads each unit as a code of three characters. That keeps it small, puts every place on word
boundaries, and makes a position in the scan a unit's number times three.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter

import ahocorasick

from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural, singulars
from spacy_pu.text import folded_units

_CODE_LENGTH = 3
_UNKNOWN = " " * _CODE_LENGTH
_ENDINGS = "seiy"  # without these last letters, a word and its regular plural are the same


def letters_of(name: str) -> str:
    """A name's folded units, with nothing between them."""
    return "".join(name.lower().split() if name.isascii() else folded_units(name))


class _Keys(dict[str, str]):
    """The codes of the units in each word of a list. A unit shares its code with its plural."""

    def __init__(self, codes: dict[str, str]) -> None:
        self._codes = codes

    def __missing__(self, word: str) -> str:
        codes, key = self._codes, ""
        for unit in [word.lower()] if word.isascii() and word.isalnum() else folded_units(word):
            if (code := codes.get(stem := unit.rstrip(_ENDINGS))) is None:
                # Each position has a range of its own, so a key cannot match across two codes. The
                # first ranges are small because the automaton tries a node's children one by one.
                n = len(codes)
                code = chr(64 + n % 32) + chr(256 + n // 32 % 128) + chr(512 + n // 4096)
                codes[stem] = code
            key += code
        self[word] = key
        return key


class Automaton:
    """Finds the places of the `searched` terms, and of some terms in their other `forms`.

    names: all terms, by their `letters_of`.
    """

    def __init__(
        self,
        names: Mapping[str, Collection[Term]],
        searched: Iterable[Term],
        forms: Sequence[tuple[str, Term]],
    ) -> None:
        self._names, self._forms = names, defaultdict[str, list[Term]](list)
        for form, term in forms:
            self._forms[letters_of(form)].append(term)
        self._codes: dict[str, str] = {}
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        add, key = self._automaton.add_word, _Keys(self._codes).__getitem__
        for name in map(itemgetter(0), chain(searched, forms)):
            add("".join(map(key, name.split())))
        self._automaton.make_automaton()

    def places(self, units: Iterable[str]) -> Iterator[tuple[int, int]]:
        """The first and the last unit of each place that may be a name, or its other number."""
        if not self._codes:  # an empty automaton cannot be searched
            return
        stems = map(str.rstrip, units, repeat(_ENDINGS))
        text = "".join(map(self._codes.get, stems, repeat(_UNKNOWN)))
        # iter_long() misses names that lie inside a longer name's failed prefix.
        for end, length in self._automaton.iter(text):
            yield (end + 1 - length) // _CODE_LENGTH, end // _CODE_LENGTH

    def similar(self, units: Iterable[str]) -> list[Term]:
        """The terms that may match all of these units, in either number."""
        letters, found = "".join(units), list[Term]()
        # An acronym takes a plain `s` after any letter.
        for one in dict.fromkeys(
            [letters, letters.removesuffix("s"), plural(letters), *singulars(letters)]
        ):
            found += self._names.get(one, ())
            found += self._forms.get(one, ())
        return found
