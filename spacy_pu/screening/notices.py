"""Leaving out of the ranking the text that a vendor or publisher repeats across abstracts.

Such text makes records from one database look alike, whatever they are about.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from spacy_pu.records.reference import Reference
from spacy_pu.scale.shards import LazyList

_SENTENCE_END = re.compile(r"(?<=[.!?)\]]) (?=[A-Z(\[©])|(?<=\w) (?=©)|(?<=\.)(?=©|Copyright )")
_WORD = re.compile(r"[^\W\d_]+")
# These open a notice, even one that is too rare in the collection to be learnt from it.
_NOTICE_START = re.compile(
    r"(?:Crown )?(?:Copyright:? ?)?(?:©|\([cC]\) ?(?:The Author|(?:19|20)\d\d))"
    r"|Copyright (?:(?:19|20)\d\d|of .{1,200} is the property)|All rights reserved|\(Contains \d"
    r"|\(?Psyc(?i:info|articles) Database Record|[\[(]ABSTRACT (?:FROM|TRUNCATED)"
)
_NGRAM_WORDS = 8
_MIN_RECORDS = 3
_MIN_SHARE = 0.005
_MAX_RECORDS = 5000  # that are looked at; a notice that matters is in many
_EDGE_CHARACTERS = 700  # notices stand at the end of an abstract, or at its start
_MAX_NOTICE_CHARACTERS = 1000
_MAX_OPENING_CHARACTERS = 100
_REPEATED_SHARE = 0.6


def ranking_texts(references: Sequence[Reference]) -> Sequence[str]:
    """Return each record's text without notices. Give one record for each publication."""
    notices = find_notices(references)
    return LazyList(len(references), lambda at: ranking_text(references[at], notices))


def find_notices(references: Sequence[Reference]) -> frozenset[str]:
    """Return the word n-grams that many abstracts with different titles open or end with."""
    step = 1 + len(references) // _MAX_RECORDS
    sample = (references[at] for at in range(0, len(references), step))
    abstracts = {one.title.casefold() or one.abstract: one.abstract for one in sample}
    counts: Counter[str] = Counter()
    for abstract in set(abstracts.values()):
        edges = (abstract[: _EDGE_CHARACTERS // 3], abstract[-_EDGE_CHARACTERS:])
        counts.update({ngram for edge in edges for ngram in _ngrams(_WORD.findall(edge.lower()))})
    least = max(_MIN_RECORDS, _MIN_SHARE * len(abstracts))
    return frozenset(ngram for ngram, count in counts.items() if count >= least)


def ranking_text(reference: Reference, notices: Collection[str]) -> str:
    """Return the title, and the abstract without the notices at its two ends."""
    sentences = _SENTENCE_END.split(reference.abstract)
    first, last, length = 0, len(sentences), 0
    for at in range(len(sentences) - 1, 0, -1):
        if (length := length + len(sentences[at])) > _MAX_NOTICE_CHARACTERS:
            break
        if _NOTICE_START.match(sentences[at]):
            last = at
    while last > first and _is_notice(sentences[last - 1], notices):
        last -= 1
    while first < last and _is_notice(sentences[first], notices):
        first += 1
    if last - first == len(sentences):
        return reference.text
    parts = reference.title, " ".join(sentences[first:last])
    return "\n".join(filter(None, parts)) or reference.text


def _is_notice(sentence: str, notices: Collection[str]) -> bool:
    if len(sentence) <= _MAX_OPENING_CHARACTERS and _NOTICE_START.match(sentence):
        return True
    words = _WORD.findall(sentence.lower()) if notices else []
    starts = (at for at, ngram in enumerate(_ngrams(words)) if ngram in notices)
    repeated = {at + step for at in starts for step in range(_NGRAM_WORDS)}
    return len(repeated) > _REPEATED_SHARE * len(words)


def _ngrams(words: list[str]) -> Iterator[str]:
    return (" ".join(words[at : at + _NGRAM_WORDS]) for at in range(len(words) - _NGRAM_WORDS + 1))
