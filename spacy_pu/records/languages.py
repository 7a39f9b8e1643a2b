"""Finding the abstracts that are not in a collection's main language, whichever that is."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy

from spacy_pu.text import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_MAX_CHARACTERS = 1500
_SAMPLE_SIZE = 3000
_COMMON_SHARE = 0.45  # of the abstracts, that a common word is in
_MIN_USUAL_COVERAGE = 0.1  # below this, the collection has no main language
_MIN_RELATIVE_COVERAGE = 0.4


def in_other_language(abstracts: Sequence[str]) -> numpy.ndarray:
    """Flag the abstracts that have far fewer of the collection's common words than is usual.

    Those are mostly the function words of its main language. An empty abstract is not flagged.
    """
    step = 1 + len(abstracts) // _SAMPLE_SIZE
    # The sample goes by the text, so that the records' order makes no difference.
    sample = {text for text in abstracts if text and not zlib.crc32(ascii(text).encode()) % step}
    frequencies = Counter(word for text in sample for word in set(_words(text)))
    common = {word for word, n in frequencies.items() if n > max(2, _COMMON_SHARE * len(sample))}

    def coverage(text: str) -> float:
        words = _words(text)
        return sum(map(common.__contains__, words)) / max(1, len(words))

    if not common or (usual := numpy.median(list(map(coverage, sample)))) < _MIN_USUAL_COVERAGE:
        return numpy.zeros(len(abstracts), dtype=bool)
    least = _MIN_RELATIVE_COVERAGE * usual
    return numpy.fromiter((bool(text) and coverage(text) < least for text in abstracts), bool)


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_MAX_CHARACTERS].lower())
