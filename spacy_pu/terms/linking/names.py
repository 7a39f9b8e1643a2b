"""The names of a terminology's concepts, and finding a text among them."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy

from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms, variant_key
from spacy_pu.text import folded_units, spelling

_NEEDLESS_SPACE = re.compile(r" (?:(?<!\d )|(?!\d))")  # `IL 6` is `IL6`, but `1 2` is not `12`


@dataclass
class Names:
    """Parallel lists with an item for each name. A concept's first name is its preferred one.

    The names of a concept that is left out have no label.
    """

    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)

    def plus(self, terms: Iterable[Term]) -> "Names":
        """These names, and those of the terms that have an id."""
        kinds = dict(zip(self, self.kinds, strict=True))
        for term in terms:
            if term.id and not term.rejected:
                kinds.setdefault(term[:3], term.kind)
        texts, labels, ids = ([row[column] for row in kinds] for column in range(3))
        return Names(texts, labels, ids, list(kinds.values()))

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        return zip(self.texts, self.labels, self.ids, strict=True)

    @cached_property
    def preferred(self) -> dict[str, str]:
        """Each concept's preferred name."""
        return dict(zip(reversed(self.ids), reversed(self.texts), strict=True))

    @cached_property
    def _distinct_labels(self) -> set[str]:
        return set(self.labels)

    @cached_property
    def keys(self) -> numpy.ndarray:
        """For each form of each name, its key's hash and then the name's number; sorted."""
        keys = (
            _hash(key) << 32 | at
            for at, text in enumerate(self.texts)
            for key in set(map(_key, name_forms(text)))
        )
        return numpy.sort(numpy.fromiter(keys, numpy.int64))

    def find(self, text: str, label: str) -> list[str]:
        """The ids of the concepts that list this text, or failing that a variant of it."""
        key = _key(text)
        low = _hash(key) << 32
        start, end = self.keys.searchsorted([low, low | 0xFFFFFFFF])
        found = [
            at
            for at in (self.keys[start:end] - low).tolist()
            if (self.labels[at] == label or label not in self._distinct_labels)
            and self.labels[at]
            and key in map(_key, name_forms(self.texts[at]))
        ]
        if len({self.ids[at] for at in found}) > 1:
            distances = {
                at: (*_distance(self.texts[at], text), self.kinds[at] != "") for at in found
            }
            least = min(distances.values())
            found = [at for at in found if distances[at] == least]
        return list(dict.fromkeys(self.ids[at] for at in found))


def _key(text: str) -> str:
    return _NEEDLESS_SPACE.sub("", variant_key(text))


def _hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) >> 1


def _distance(name: str, text: str) -> tuple[bool, ...]:
    """How a name differs from a text with the same key, the weightiest difference first."""
    letters = zip(spelling(name), spelling(text), strict=False)
    return (
        _key(name) != _key(text),
        folded_units(name) != folded_units(text),
        name.isupper() != text.isupper(),
        any(ours.isupper() and theirs.islower() for ours, theirs in letters),
    )
