"""Finding a list's terms in text.

An Aho-Corasick automaton finds the names as they are listed. With variants, an index of the list's
words also finds the text that may be a name in other words or another order, and the automaton
holds only the names that the index may miss. The matching rules and a comparison of the words then
decide whether a place is a name, once for each way in which it is written.
"""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import lru_cache
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any, NamedTuple, Self

from spacy_pu.terms.automaton import Automaton, letters_of
from spacy_pu.terms.bags import Bags
from spacy_pu.terms.boundaries import (
    crosses_layout,
    ends_in_next_phrase,
    goes_on,
    has_spaced_hyphens,
    is_prefixed,
    repairs,
    takes_a_word_for_a_letter,
)
from spacy_pu.terms.comparison import OPEN_ENDED, Variants
from spacy_pu.terms.coordination import interrupted_names
from spacy_pu.terms.index import WordIndex
from spacy_pu.terms.lexicon import Lexicon
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

MAX_REMEMBERED = 100_000
_REPAIR_CONTEXT = 100  # characters on each side


class Hit(NamedTuple):
    """Characters of a text, and the terms that match them: one for each label, in label order."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def is_ambiguous(self) -> bool:
        """Whether the text fits several labels."""
        return len(self.terms) > 1


class _Search(NamedTuple):
    automaton: Automaton
    words: WordIndex | None
    variants: Variants


class _Terms:
    """A list's terms, by their letters. The rest is made on first use."""

    def __init__(self, rules: MatchRules, like: "_Terms | None", in_order: bool) -> None:
        self._lang, self._variants, self._like = rules.lang, rules.variants, like
        self._is_indexed = rules.variants and not in_order
        self.terms: list[Term] = []
        self.names: dict[str, Collection[Term]] = {}
        self._lexicon: Lexicon | None = None
        self._search: _Search | None = None

    def add(self, terms: Iterable[Term]) -> set[str]:
        """Add terms, and return the letters that they share with others."""
        self._lexicon = self._search = None
        names, shared = self.names, set()
        for term in terms:
            if (known := names.get(key := letters_of(term.text))) is None:
                names[key] = (term,)
            elif term in known:
                continue
            else:
                shared.add(key)
                if isinstance(known, dict):
                    known[term] = None
                else:  # a tuple is smaller, and a dict is quicker if many concepts share a name
                    names[key] = dict.fromkeys([*known, term])
            self.terms.append(term)
        return shared

    @property
    def lexicon(self) -> Lexicon:
        if self._like:
            return self._like.lexicon
        if self._lexicon is None:
            self._lexicon = Lexicon(self._lang, Bags(self.terms if self._variants else []))
        return self._lexicon

    @property
    def search(self) -> _Search:
        lexicon = self.lexicon
        if self._search is None or self._search.variants.lexicon is not lexicon:
            index, unindexed = None, self.terms if self._variants else []
            searched: Iterable[Term] = self.terms
            if self._is_indexed:
                index = WordIndex(Bags(self.terms) if self._like else lexicon.bags, lexicon)
                unindexed, searched = index.unindexed, index.unsure_terms()
            forms = [(form, term) for term in unindexed for form in lexicon.forms(term.text)[1:]]
            automaton = Automaton(self.names, searched, forms)
            self._search = _Search(automaton, index, Variants(lexicon))
        return self._search

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lexicon": None, "_search": None}


class TermMatcher:
    """Finds terms in text. It takes the rules, or else their settings, like `case="fold"`.

    With `like`, it uses what that matcher learns from its terms, and learns nothing from its own.
    With `in_order`, the only variants that it finds are a name's other forms, singular or plural.
    """

    def __init__(
        self,
        rules: MatchRules | None = None,
        *,
        like: "TermMatcher | None" = None,
        in_order: bool = False,
        **settings: Any,
    ) -> None:
        self.rules = rules or MatchRules(**settings)
        self._list: _Terms = _Terms(self.rules, like._list if like else None, in_order)
        self._terms_by_hit: dict[str, tuple[tuple[Term, ...], bool]] = {}

    @property
    def terms(self) -> list[Term]:
        """The terms, in the order in which they were added."""
        return self._list.terms

    @property
    def lexicon(self) -> Lexicon:
        """What has been learned from the terms."""
        return self._list.lexicon

    def with_rules(self, rules: MatchRules) -> Self:
        """Return a matcher that shares these terms, so `variants` and `lang` must not differ."""
        other = copy(self)
        other.rules, other._terms_by_hit = rules, {}
        return other

    def add(self, terms: Iterable[Term], *, check: bool = True) -> dict[str, list[str]]:
        """Add terms and, with `check`, return the conflicts that they are part of."""
        self._terms_by_hit = {}
        shared = self._list.add(terms)
        return self._conflicts(self._list.names[name] for name in shared) if check else {}

    def conflicts(self) -> dict[str, list[str]]:
        """The terms that can match the same text under several labels, with those labels."""
        return self._conflicts(terms for terms in self._list.names.values() if len(terms) > 1)

    def _conflicts(self, groups: Iterable[Collection[Term]]) -> dict[str, list[str]]:
        found = {}
        for group in groups:
            texts = {term.text for term in group} if len({t.label for t in group}) > 1 else ()
            for text in texts:
                if len(rivals := _by_label(self._closest(text, group, variants=False)[0])) > 1:
                    found[min(rival.text for rival in rivals)] = [rival.label for rival in rivals]
        return dict(sorted(found.items()))

    def candidates(self, text: str) -> list[Hit]:
        """Every hit, overlapping ones included, in the order of their ends."""
        if not self.terms:
            return []
        if len(self._terms_by_hit) > MAX_REMEMBERED:
            self._terms_by_hit = {}
        found = dict(self._hits(text))
        for offset, repaired in self._repaired(text):
            for (start, end), terms in self._hits(repaired):
                if repaired[start:end] != text[offset + start : offset + end] or (
                    repaired[end : end + 1] == "\u200b"
                ):
                    found.setdefault((offset + start, offset + end), terms)
        lexicon = self.lexicon
        hits = [
            Hit(start, end, terms)
            for (start, end), terms in found.items()
            if not is_prefixed(text, start, lexicon)
            and (text[start:end].isalpha() or self._is_one_phrase(text, start, end, terms[0]))
        ]
        return sorted(hits, key=itemgetter(1, 0))

    def _is_one_phrase(self, text: str, start: int, end: int, term: Term) -> bool:
        """Whether a hit takes nothing from the sentence around it, as a single word cannot."""
        return not ends_in_next_phrase(text, start, end, self.lexicon) and (
            self.rules.case_of(term) == "fold"
            or not takes_a_word_for_a_letter(text, start, end, term.text, self.lexicon)
        )

    def _hits(self, text: str) -> Iterator[tuple[tuple[int, int], tuple[Term, ...]]]:
        units, edges = _units(text)
        is_tokenised = has_spaced_hyphens(text)
        automaton, index, _ = self._list.search
        for first, last in {*automaton.places(units), *(index.places(units) if index else ())}:
            start, end = edges[2 * first], edges[2 * last + 1]
            written = text[start:end].replace(" - ", "-") if is_tokenised else text[start:end]
            if terms := self._terms_at(written, text, end):
                yield (start, end), terms

    def _terms_at(self, written: str, text: str, end: int) -> tuple[Term, ...]:
        """The terms that match words which end at `end` in a text."""
        if (known := self._terms_by_hit.get(written)) is None:
            terms, distance = self._closest(written, *self._similar(written))
            known = self._terms_by_hit[written] = _by_label(terms), distance >= OPEN_ENDED
        return () if known[1] and goes_on(text, end, self.lexicon) else known[0]

    def _repaired(self, text: str) -> Iterator[tuple[int, str]]:
        """The passages with a broken word or a footnote mark, mended at the same length."""
        if not (index := self._list.search.words):
            return
        start, end, parts = 0, 0, list[str]()
        for first, last, filler in sorted(repairs(text, index.has_word, self.lexicon)):
            if parts and first - end > 2 * _REPAIR_CONTEXT:
                yield start, "".join(parts) + _words_from(text, end)
                parts = []
            if not parts:
                start = end = text.rfind(" ", 0, max(first - _REPAIR_CONTEXT, 0)) + 1
            parts += text[end:first], filler * (last - first)
            end = last
        if parts:
            yield start, "".join(parts) + _words_from(text, end)

    def coordinated(self, text: str) -> list[Hit]:
        """The names that share words with a neighbour: `breast and ovarian cancer` has two.

        Each hit runs from its first word to its last, across the words that are not its own.
        """
        if not (self.terms and (index := self._list.search.words)):
            return []
        units, edges = _units(text)
        hits = set()
        for first, gap, last in interrupted_names(units, index):
            start, end = edges[2 * first], edges[2 * last + 1]
            written = f"{text[start : edges[2 * gap.start - 1]]} {text[edges[2 * gap.end] : end]}"
            terms = self._terms_at(written, text, end)
            if terms and not (crosses_layout("", text[start:end]) or self.is_prefixed(text, start)):
                hits.add(Hit(start, end, terms))
        return sorted(hits)

    def is_prefixed(self, text: str, start: int) -> bool:
        """Whether a prefix like `non-` changes the meaning of what begins at `start`."""
        return is_prefixed(text, start, self.lexicon)

    def similar(self, text: str) -> Collection[Term]:
        """The terms that could match all of `text`, before the rules are applied."""
        return list(dict.fromkeys(chain(*self._similar(text))))

    def _similar(self, text: str) -> tuple[Collection[Term], Collection[Term]]:
        """What the automaton has for a text, and what the word index has."""
        units, (automaton, index, _) = folded_units(text), self._list.search
        return automaton.similar(units), index.similar(units) if index else ()

    def terms_matching(self, text: str) -> tuple[Term, ...]:
        """The closest term of each label that matches all of `text`."""
        return _by_label(self.closest(text))

    def closest(self, text: str) -> list[Term]:
        """The terms that match all of `text` most closely, the preferred one first."""
        if not self.terms:
            return []
        if found := self._closest(text, *self._similar(text))[0]:
            return found
        for _, repaired in self._repaired(text):
            if len(repaired) == len(text):
                return self._closest(repaired, *self._similar(repaired))[0]
        return []

    def _closest(
        self,
        text: str,
        in_order: Collection[Term],
        others: Collection[Term] = (),
        *,
        variants: bool = True,
    ) -> tuple[list[Term], int]:
        """The closest of these terms, and their distance. The `others` can only be variants."""
        if not (in_order or others):
            return [], -1
        rules, written = self.rules, spelling(text)

        def is_possible(term: Term) -> bool:
            if rules.distrusted and rules.distrusts(term, written):
                return False
            return text.isalnum() or not crosses_layout(term.text, text)

        listed = filter(is_possible, in_order)
        rated = [(d, term) for term in listed if (d := rules.distance(term, written)) is not None]
        if variants and rules.variants and not rated:
            terms = filter(is_possible, {*in_order, *others})
            rated = self._list.search.variants.closest(terms, text, rules)
        least = min((distance for distance, _ in rated), default=-1)
        closest = {term for distance, term in rated if distance == least}
        if len(closest) < 2:
            return list(closest), least
        # Sorting makes the result independent of the order of the list.
        ordered = sorted(
            closest,
            key=lambda t: (
                written not in (s := spelling(t.text), plural(s)),
                bool(t.kind),
                not t.id,
                not t.confirmed,
                t,
            ),
        )
        return ordered, least


@lru_cache(maxsize=2)
def _units(text: str) -> tuple[list[str], list[int]]:
    """A text's folded units, and their offsets: unit n lies between edges 2n and 2n + 1."""
    parts, units = gaps_and_folded_units(text)
    return units, list(accumulate(map(len, parts)))


def _words_from(text: str, start: int) -> str:
    end = text.find(" ", start + _REPAIR_CONTEXT)
    return text[start:] if end < 0 else text[start:end]


def _by_label(terms: list[Term]) -> tuple[Term, ...]:
    first = {term.label: term for term in reversed(terms)}
    return tuple(first[label] for label in sorted(first))


def leftmost_longest(hits: list[Hit]) -> list[Hit]:
    """Resolve overlaps: the leftmost hit wins, and then the longest."""
    if len(hits) < 2:
        return hits
    chosen: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
        if not chosen or hit.start >= chosen[-1].end:
            chosen.append(hit)
    return chosen
