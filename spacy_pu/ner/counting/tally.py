"""Counts by key in bounded memory, each with a random sample of its sentences."""

import zlib
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from spacy_pu.ner.counting.reading import Mention, TaggedDocument
from spacy_pu.records.values import as_text
from spacy_pu.scale import sorting

_NAME_FIELDS = ("id", "document_id", "note_id", "doc_id", "pmid", "PMID", "source")


class Example(NamedTuple):
    """A sentence with the places of mentions in it. The sample is those with the lowest `rank`."""

    rank: int
    document: str
    sentence: str
    places: tuple[tuple[int, int], ...]


def example(document: TaggedDocument, start: int, sentence: str, *mentions: Mention) -> Example:
    """Quote mentions in a sentence that has this offset in its document."""
    names = (as_text(value) for value in map((document.fields or {}).get, _NAME_FIELDS) if value)
    places = tuple((one.start - start, one.end - start) for one in mentions)
    name = next(names, f"document {document.number}")
    return Example(_rank(document, mentions[0]), name, sentence, places)


def _rank(document: TaggedDocument, mention: Mention) -> int:
    """A pseudo-random number, which is the same in every run."""
    return zlib.crc32(b"%d %d" % (document.number, mention.start)) * 0x9E3779B1 & 0xFFFFFFFF


@dataclass(slots=True)
class Total:
    """How often something was counted, in how many documents, and a sample of it."""

    count: int = 0
    documents: int = 0
    examples: list[Example] = field(default_factory=list)


class Tally:
    """Totals by key. Past a fixed number of keys, they are moved to a temporary file."""

    def __init__(self, sample_size: int = 0) -> None:
        self._sample_size = sample_size
        self._totals: dict[Any, Total] = {}
        self._stored: sorting.Sorter[tuple[Any, int, int, list[Example]]] = sorting.Sorter(_KEY)

    def add(self, key: Any, count: int, examples: Iterable[Example] = ()) -> Total:
        """Add one document's count."""
        if (total := self._totals.get(key)) is None:
            if len(self._totals) >= sorting.RUN_ITEMS:
                self._store()
            total = self._totals[key] = Total()
        total.count += count
        total.documents += 1
        for one in examples:
            self._keep(total.examples, one)
        return total

    def add_mentions(self, key: Any, document: TaggedDocument, mentions: Sequence[Mention]) -> None:
        """Add one document's mentions."""
        sample = self.add(key, len(mentions)).examples
        for one in mentions if self._sample_size else ():
            if len(sample) < self._sample_size or _rank(document, one) < sample[-1].rank:
                self._keep(sample, example(document, one.sentence_start, one.sentence, one))

    def __iter__(self) -> Iterator[tuple[Any, Total]]:
        """Yield each key with its total, in order."""
        self._store()
        for key, parts in groupby(self._stored, _KEY):
            total = Total()
            for _, count, documents, examples in parts:
                total.count += count
                total.documents += documents
                total.examples = sorted([*total.examples, *examples])[: self._sample_size]
            yield key, total

    def _keep(self, sample: list[Example], one: Example) -> None:
        insort(sample, one)
        del sample[self._sample_size :]

    def _store(self) -> None:
        totals, self._totals = self._totals.items(), {}
        self._stored.extend((key, t.count, t.documents, t.examples) for key, t in totals)


_KEY = itemgetter(0)
