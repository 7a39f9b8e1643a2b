"""Cutting text into the units that terms are compared by.

A unit is a run of letters and digits, or one other visible character. Comparing whole units
makes every hit fall on word boundaries, and makes the amount and kind of white space irrelevant.
"""

import re
import sys
import unicodedata
from functools import cache, lru_cache

# Scripts that are written without spaces have a word boundary after every character.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad"
_JOINERS = "\u200c\u200d\u00ad"
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u02bc\u2032\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys(_JOINERS, "")
)
_ASCII_UNIT = re.compile(r"([A-Za-z0-9]+|\S)")
_ASCII_MARK = re.compile(r"([^A-Za-z0-9\s])")
_VISIBLE = re.compile(rf"[^\s{_INVISIBLE}]")


def spelling(text: str) -> str:
    """The units of `text` in their plain forms, joined by single spaces, with case kept."""
    if text.isascii():
        return " ".join(_ascii_units(text))
    return " ".join(map(_plain, _unicode_unit().findall(text)))


def folded_units(text: str) -> list[str]:
    if text.isascii():
        return _ascii_units(text.lower())
    return list(map(folded, _unicode_unit().findall(text)))


def gaps_and_folded_units(text: str) -> tuple[list[str], list[str]]:
    """Gaps and units in turn, each as long as in the text; and the same as `folded_units`."""
    if text.isascii():
        parts = _ASCII_UNIT.split(text.lower())
        return parts, parts[1::2]
    parts = _unicode_unit().split(text)
    return parts, list(map(folded, parts[1::2]))


def gaps_and_units(text: str) -> tuple[list[str], list[str]]:
    """Gaps and units in turn, as written; and the units in their plain forms, with case kept."""
    if text.isascii():
        parts = _ASCII_UNIT.split(text)
        return parts, parts[1::2]
    parts = _unicode_unit().split(text)
    return parts, list(map(_plain, parts[1::2]))


@lru_cache(maxsize=100_000)
def folded(unit: str) -> str:
    """A unit in its plain form, without case."""
    # Dotted capital I folds to "i" plus a combining dot, which no one types.
    return _plain(unit).casefold().replace("i\u0307", "i")


def is_blank(word: str) -> bool:
    """Whether a token holds nothing that a reader could see."""
    return not (word.isalnum() or _VISIBLE.search(word))


def _ascii_units(text: str) -> list[str]:
    """The same as `_ASCII_UNIT.findall`, which is slower as it makes a match for every word."""
    return [text] if text.isalnum() else " ".join(_ASCII_MARK.split(text)).split()


@lru_cache(maxsize=100_000)
def _plain(unit: str) -> str:
    # NFKC can bring in spaces, which would upset the count of units.
    return unicodedata.normalize("NFKC", unit.translate(_PLAIN_FORMS)).replace(" ", "")


@cache
def _unicode_unit() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, which belong to the letter before them.
    marks = "".join(
        character
        for character in map(chr, range(0x300, min(sys.maxunicode, 0x1F000)))
        if unicodedata.category(character).startswith("M")
    )
    letter = rf"[^\W_\u02bc{UNSPACED}]"
    # Most units of any text are plain ASCII, and this finds them several times as fast.
    plain = r"(?>[A-Za-z0-9]+|[!-~])(?![^\0-\x7f])"
    return re.compile(
        rf"(?=\S)({plain}|{letter}(?:{letter}|[{marks}]|[{_JOINERS}]+(?={letter}))*"
        rf"|[^\s{_INVISIBLE}][{marks}]*)"
    )
