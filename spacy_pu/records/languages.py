"""Finding the abstracts that are not in a collection's main language, whichever that is."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from spacy_pu.text import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_MAX_CHARACTERS = 1500
_SAMPLE_SIZE = 3000
_MAX_CHANCE = 0.002  # of so few common words, which a short abstract may well lack
_MIN_USUAL_COVERAGE = 0.05  # below this, the collection has no main language


class _Test(NamedTuple):
    """Words of `min_letters` are common if `share` of the abstracts have them.

    An abstract fails if they cover less of it than `coverage` times the median.
    """

    min_letters: int
    share: float
    coverage: float


# The first goes by function words. The second is for a language that shares the shortest of those.
_TESTS = (_Test(1, 0.45, 0.4), _Test(4, 0.2, 0.12))


def in_other_language(abstracts: Sequence[str]) -> numpy.ndarray:
    """Flag the abstracts that have far fewer of the collection's common words than is usual."""
    step = 1 + len(abstracts) // _SAMPLE_SIZE
    # The sample goes by the text, so that the records' order makes no difference.
    texts = {text for text in abstracts if text and not zlib.crc32(ascii(text).encode()) % step}
    sample, tests = list(map(_words, texts)), []
    frequencies = Counter(word for words in sample for word in set(words))
    for test in _TESTS:
        least = max(2, test.share * len(sample))
        common = {w for w, n in frequencies.items() if n > least and len(w) >= test.min_letters}
        usual = numpy.median([_coverage(words, common) for words in sample]) if common else 0
        if usual >= _MIN_USUAL_COVERAGE:
            tests.append((common, float(usual), test.coverage))
    if not tests:
        return numpy.zeros(len(abstracts), dtype=bool)
    flags = (any(_fails(words, *test) for test in tests) for words in map(_words, abstracts))
    return numpy.fromiter(flags, bool)


def _fails(words: list[str], common: set[str], usual: float, relative: float) -> bool:
    if (coverage := _coverage(words, common)) >= relative * usual:
        return False
    from scipy.special import bdtr

    return bool(bdtr(round(coverage * len(words)), len(words), usual) < _MAX_CHANCE)


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_MAX_CHARACTERS].lower())


def _coverage(words: list[str], common: set[str]) -> float:
    return sum(map(common.__contains__, words)) / max(1, len(words))
