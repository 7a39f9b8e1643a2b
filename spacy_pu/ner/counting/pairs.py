"""Pairs of concepts that share a sentence."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple

from spacy_pu.errors import InputError
from spacy_pu.ner.counting.groups import Group
from spacy_pu.ner.counting.reading import Mention, TaggedDocument
from spacy_pu.ner.counting.selection import Counted, RollUp
from spacy_pu.ner.counting.tally import Example, Tally, Total, example

MAX_SENTENCE_CHARACTERS = 2_000  # the pairs of a sentence grow with the square of its length
_SENTENCES, _FIRST, _SECOND, _PAIR = range(4)  # a group's sums sort before its pairs

Side = dict[str, list[Mention]]


class Pair(NamedTuple):
    """Two concepts, the sentences that have both and that have each, and their association."""

    group: Group
    first: str
    second: str
    total: Total
    first_sentences: int
    second_sentences: int
    npmi: float


class PairTotals:
    """Counts the sentences in which a mention of one label stands apart from one of another.

    labels: the two labels, as `A,B` or a pair. None pairs any two concepts.
    """

    def __init__(
        self, labels: str | Sequence[str] | None, roll_up: RollUp, sample_size: int
    ) -> None:
        self._given = _two_labels(labels) if labels else ()
        self._labels = [label.casefold() for label in self._given]
        self._is_symmetric = len(set(self._labels)) < 2
        self._roll_up, self._tally = roll_up, Tally(sample_size)
        self._seen: set[str] = set()

    def add(self, document: TaggedDocument, group: Group, counted: list[Counted]) -> None:
        """Add a document's counted mentions."""
        self._seen.update(mention.label for mention in document.mentions)
        sums: Counter[tuple[int, str]] = Counter()
        found: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)
        for start, text, inside in _sentences(counted):
            firsts = self._side(inside, 0)
            seconds = firsts if self._is_symmetric else self._side(inside, 1)
            sums[_SENTENCES, ""] += bool(firsts or seconds)
            sums.update([(_FIRST, key) for key in firsts] + [(_SECOND, key) for key in seconds])
            for first, second in product(firsts, seconds):
                if first < second if self._is_symmetric else first != second:
                    both = product(firsts[first], seconds[second])
                    if pair := next((p for p in both if _are_apart(*p)), None):
                        found[first, second].append(example(document, start, text, *pair))
        for (kind, key), count in sums.items():
            self._tally.add((group, kind, key, ""), count)
        for (first, second), examples in found.items():
            self._tally.add((group, _PAIR, first, second), len(examples), examples)

    def _side(self, counted: list[Counted], side: int) -> Side:
        """A label's mentions by concept. One outside the branches rolled up to stays as it is."""
        found: Side = {}
        for mention, key in counted:
            if not self._labels or mention.label.casefold() == self._labels[side]:
                for target in self._roll_up.targets(key) or (key,):
                    found.setdefault(target, []).append(mention)
        return found

    def check_labels(self) -> None:
        """Refuse a label that no mention has."""
        known = {label.casefold() for label in self._seen}
        for label in self._given:
            if known and label.casefold() not in known:
                remedy = f"The labels are: {', '.join(sorted(self._seen))}."
                raise InputError(f"No mention has the label {label!r}.", remedy)

    def __iter__(self) -> Iterator[Pair]:
        for group, entries in groupby(self._tally, lambda entry: entry[0][0]):
            sums = {}
            for (_, kind, first, second), total in entries:
                if kind != _PAIR:
                    sums[kind, first] = total.count
                    continue
                each = sums[_FIRST, first], sums[_SECOND, second]
                score = npmi(total.count, *each, sums[_SENTENCES, ""])
                yield Pair(group, first, second, total, *each, score)


def npmi(both: int, first: int, second: int, sentences: int) -> float:
    """Normalised pointwise mutual information: 1 if two always occur together, and 0 by chance."""
    if both == sentences:
        return 1.0
    return math.log(both * sentences / (first * second)) / math.log(sentences / both)


def _two_labels(setting: str | Sequence[str]) -> list[str]:
    labels = [one.strip() for one in (setting.split(",") if isinstance(setting, str) else setting)]
    if len(labels) != 2 or not all(labels):
        remedy = "Write them as Chemical,Disease, or as Disease,Disease for one label."
        raise InputError(f"--pairs {setting} does not name two labels.", remedy)
    return labels


def _are_apart(one: Mention, other: Mention) -> bool:
    return one.end <= other.start or other.end <= one.start


def _sentences(counted: list[Counted]) -> Iterator[tuple[int, str, list[Counted]]]:
    """Yield each sentence's offset, text and mentions. The parts of a long one are joined again."""
    start, text, inside = 0, "", list[Counted]()
    for one in counted:
        own_start, own = one.mention.sentence_start, one.mention.sentence
        is_full = one.mention.end - start > MAX_SENTENCE_CHARACTERS
        if inside and (own_start >= start + len(text) or is_full):
            yield start, text, inside
            inside = []
        if not inside:
            start, text = own_start, own
        text += own[start + len(text) - own_start :]
        inside.append(one)
    if inside:
        yield start, text, inside
