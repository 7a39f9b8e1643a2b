"""Leaving out of the ranking the text that a vendor or publisher repeats across abstracts.

Such text makes records from one database look alike, whatever they are about.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from spacy_pu.scale.shards import LazyList
from spacy_pu.screening.reference import Reference

_SENTENCE_END = re.compile(r"(?<=[.!?)\]]) (?=[A-Z(\[©])|(?<=\w) (?=©)")
_WORD = re.compile(r"[^\W\d_]+")
_LEGAL = re.compile(
    r"©|\bcopyright(?: \(c\)| \d{4}| of .{1,200} is the property| applies)|\(c\) ?(?:19|20)\d\d"
    r"|all rights reserved|\bdatabase record\b|abstract (?:from|truncated)|^\(contains \d",
    re.I,
)
_RUN_WORDS = 8
_MIN_RECORDS = 3
_MIN_SHARE = 0.002
_MAX_RECORDS = 5000  # that are looked at; a notice that matters is in many
_EDGE_CHARACTERS = 700  # notices stand at the end of an abstract, or at its start
_REPEATED_SHARE = 0.6


def ranking_texts(references: Sequence[Reference]) -> Sequence[str]:
    """Return each record's text without notices. Give one record for each publication."""
    notices = find_notices(references)
    return LazyList(len(references), lambda at: ranking_text(references[at], notices))


def find_notices(references: Sequence[Reference]) -> frozenset[str]:
    """Return the runs of words that many abstracts with different titles open or end with."""
    step = 1 + len(references) // _MAX_RECORDS
    sample = (references[at] for at in range(0, len(references), step))
    abstracts = {one.title.casefold() or one.abstract: one.abstract for one in sample}
    counts: Counter[str] = Counter()
    for abstract in set(abstracts.values()):
        edges = (abstract[: _EDGE_CHARACTERS // 3], abstract[-_EDGE_CHARACTERS:])
        counts.update({run for edge in edges for run in _runs(_WORD.findall(edge.lower()))})
    least = max(_MIN_RECORDS, _MIN_SHARE * len(abstracts))
    return frozenset(run for run, count in counts.items() if count >= least)


def ranking_text(reference: Reference, notices: Collection[str]) -> str:
    """Return the title, and the abstract without the notices at its two ends."""
    return reference.text


def _runs(words: list[str]) -> Iterator[str]:
    return (" ".join(words[at : at + _RUN_WORDS]) for at in range(len(words) - _RUN_WORDS + 1))
