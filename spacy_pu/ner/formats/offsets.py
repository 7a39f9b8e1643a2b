"""Checking exported spans against their text, and mending offsets that were counted otherwise."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any
from unicodedata import combining, normalize

from spacy_pu.errors import InputError, warn
from spacy_pu.ner.document import Mention

DISCONTINUOUS = "discontinuous"  # counted among the repairs
UNLOCATED = "unlocated"  # likewise

_BYTES = "UTF-8 bytes"
# How many units a tool gives each character, where Python gives one.
_OFFSET_UNITS: dict[str, Callable[[str], list[int]]] = {
    "UTF-16 units": lambda text: [1 + (character > "\uffff") for character in text],
    "one character for each accented letter": lambda text: [int(not combining(c)) for c in text],
    "one character for each CRLF": lambda text: [
        int(not text.startswith("\r\n", at)) for at in range(len(text))
    ],
    _BYTES: lambda text: [len(character.encode()) for character in text],
}
_INSIDE_WORD = re.compile("[A-Za-z][A-Za-z\u0300-\u036f]")
_NO_ID = ("", "-", "-1", "None")
_ONE_ID = re.compile(r"(^|:)[cgmnpr][.|]|InChI=|\+$")  # a sequence variant, a structure or a charge
_REPAIRS = {
    DISCONTINUOUS: "Read {} discontinuous span(s) with the text between their parts.",
    UNLOCATED: "Left out {} annotation(s) that have no place in the text.",
}


def split_ids(cell: str) -> list[str]:
    """Return the concept ids that PubTator or BioC joined in one string.

    An id may hold the separators itself, as `p|SUB|V|60|E` and `c.35+1G>A` do.
    """
    parts = cell.split(";")
    if cell.startswith("tmVar:"):
        del parts[1:]  # they describe the same variant
    ids = []
    for part in map(str.strip, parts):
        pieces = [one for one in map(str.strip, re.split("[|+,]", part)) if one not in _NO_ID]
        # The ids of a list are alike: all have a digit, or none has.
        is_list = len({any(map(str.isdigit, one)) for one in pieces}) < 2
        ids += pieces if is_list and not _ONE_ID.search(part) else [part]
    return ids


class SpanChecker:
    """Converts one file's spans to mentions. `repairs` counts the mended offsets by their unit."""

    def __init__(self, path: Path) -> None:
        self.path, self.repairs = path, Counter[str]()
        self._positions = lru_cache(1)(_positions)

    def __call__(self, span: Any, text: str, line: int) -> Mention:
        match span:
            case {"start": start, "end": end, "label": str(label)} if label.strip() and all(
                re.fullmatch(r"\d{1,12}(\.0)?", str(n)) for n in (start, end)
            ):
                start, end, quoted = int(float(start)), int(float(end)), span.get("text")
                if not _fits(text, start, end, quoted):
                    start, end = self._repair(text, start, end, quoted, line)
                covered = text[start:end]
                if end <= len(text) and covered.strip():
                    start += len(covered) - len(covered.lstrip())
                    return Mention(start, start + len(covered.strip()), label.strip())
        cause = f"The span {str(span)[:200]} does not label a part of this text."
        remedy = f'Give a "label" name, and a "start" and "end" between 0 and {len(text)}.'
        raise InputError(cause, remedy, self.path, line)

    def _repair(self, text: str, start: int, end: int, quoted: Any, line: int) -> tuple[int, int]:
        for name, positions in self._positions(text).items():
            if name == _BYTES and not isinstance(quoted, str):
                continue  # with no quotation, these would fit by chance too often
            first, last = positions.get(start), positions.get(end)
            if first is not None and last is not None and _fits(text, first, last, quoted):
                self.repairs[name] += 1
                return first, last
        if isinstance(quoted, str):
            cause = f"The span {start}-{end} quotes {quoted!r}, not {text[start:end]!r}."
            raise InputError(cause, "Correct its offsets.", self.path, line)
        return start, end

    def warn_of_repairs(self) -> None:
        """Warn once for each kind of repair, with its count."""
        for unit, count in self.repairs.items():
            message = f"Repaired {count} span(s) whose offsets counted {unit}."
            warn(_REPAIRS.get(unit, message).format(count), self.path)


def _fits(text: str, start: int, end: int, quoted: Any) -> bool:
    """Whether the offsets cover the quoted text or, with no quotation, cut no word."""
    if isinstance(quoted, str):
        # Label Studio quotes a line break as a backslash and an n.
        return _words(text[start:end]) in (_words(quoted), _words(quoted.replace("\\n", " ")))
    cuts = (text[max(at - 1, 0) : at + 1] for at in (start, end))
    return end <= len(text) and not any(map(_INSIDE_WORD.fullmatch, cuts))


def _positions(text: str) -> dict[str, dict[int, int]]:
    return {
        name: {n: at for at, n in enumerate(accumulate(widths(text), initial=0))}
        for name, widths in _OFFSET_UNITS.items()
    }


def _words(text: str) -> list[str]:
    # PubTator's corpora quote a quotation mark as a space.
    return normalize("NFC", text).replace('"', " ").split()
