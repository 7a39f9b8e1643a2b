"""Reading text files a line at a time, in the encoding that they were saved in."""

import io
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial, wraps
from math import inf
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from charset_normalizer import CharsetMatch, from_bytes

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import open_binary, read_bytes

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_WITHOUT_BOM = ["utf_16_le", "utf_16_be"]  # any bytes fit these, so they need many NULs
# Among all of the library's code pages, a short file often fits a rare one best.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5"]
# What Central European, Cyrillic or Asian text turns into as cp1252, and Western text rarely has.
_NOT_WESTERN = re.compile(
    r"[£¥¯³¹¾ªº][a-zà-ÿ]|[a-zà-ÿ][¿¹]|[a-ln-zà-ÿ]³|[šžýþðŸŠŽ]|[À-ÿ]{3}"  # in any position
    r"|ñ(?![aeiouáéíóú])|æ\b|[bdgjklmnrstwz]ê\b|iê(?!n)|ê[bdkp]"  # ń, ć, ę
    r"|œ[cælmnprw]|¿(?:e\b|eb|y[a-zæ])|[mntv]ì\b|õ(?!e[ms]?\b)|û(?![lrt])"  # ś, ż, ě, ő, ű
    r"|[ìù][a-z]|ø[aáéíì]|[ptv]ø[ei]|[aeyáí]è|[èÈ][aeikouáí]"  # ě, ů, ř, č
)
_BLOCK_BYTES = 1 << 16
_HEAD_BYTES = 100_000
_REMEDY = "Save it as UTF-8, or name its encoding with --encoding"

_given_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)

P = ParamSpec("P")
T = TypeVar("T")


def takes_encoding(command: Callable[P, T]) -> Callable[P, T]:
    """Apply a function's `encoding` keyword to the files that it reads, unless they are Unicode."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        encoding: Any = kwargs.get("encoding")
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            remedy = "Give --encoding a name like cp1252, cp1250 or shift_jis."
            raise InputError(f"There is no text encoding {encoding!r}.", remedy) from None
        token = _given_encoding.set(encoding)
        try:
            return command(*args, **kwargs)
        finally:
            _given_encoding.reset(token)

    return run


class TextFile:
    """A text file that can be read many times. `head` is enough of it to tell the format by."""

    def __init__(self, path: Path) -> None:
        self.path = path
        start = read_bytes(path, _HEAD_BYTES)
        self._encoding = "ascii" if start.startswith(b"%PDF") else _detect_encoding(path)
        self.head = start.decode(self._encoding, "replace").removeprefix("\ufeff")
        # Some exports leave a stray NUL in their text.
        if self.head.count("\0") > 1 + len(self.head) // 1000 or self.head.startswith("%PDF"):
            raise InputError("This is a binary file, not text.", "Save it as UTF-8 text.", path)

    def read(self, limit: int = limits.MAX_JSON_CHARACTERS) -> str:
        text = io.StringIO(newline="")
        for _, line in self.raw_lines(limit):
            text.write(line)
            if text.tell() > limit:
                raise limits.over_limit("file", limit, self.path, None)
        return text.getvalue()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield numbered lines without their ends."""
        return ((number, line.rstrip("\r\n")) for number, line in self.raw_lines())

    def raw_lines(self, limit: int = limits.MAX_LINE_CHARACTERS) -> Iterator[tuple[int, str]]:
        """Yield numbered lines with their ends."""
        number = 0
        with open_binary(self.path) as file:
            text = io.TextIOWrapper(file, self._encoding, newline="")
            try:
                for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
                    if len(line) > limit:
                        raise limits.over_limit("line", limit, self.path, number)
                    # Files that were joined have byte order marks in the middle.
                    yield number, line.removeprefix("\ufeff")
            except UnicodeDecodeError as error:
                number += 1 + error.object[: error.start].count(b"\n")  # decoding reads ahead
                cause = f"Some bytes are not valid {self._encoding.upper().replace('_', '-')}."
                raise InputError(cause, f"{_REMEDY}.", self.path, number) from None


def _detect_encoding(path: Path) -> str:
    sample, given = _read_sample(path), _given_encoding.get()
    known = _UNICODE + _LEGACY + (_WITHOUT_BOM if sample.count(0) > 1 + len(sample) // 100 else [])
    # With no threshold, valid UTF-8 is among the matches however odd its text looks.
    matches = from_bytes(sample, cp_isolation=known, threshold=inf, preemptive_behaviour=False)
    best = matches.best()
    if best and (best.bom or best.encoding in _WITHOUT_BOM):
        return best.encoding
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    if given:
        return given
    rest = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
    if 2 * rest.count("\ufffd") < len(rest):  # UTF-8 with stray bytes, whose line reading will name
        return "utf_8"
    # Each match is another text. Where several read equally well, a guess would garble letters.
    names = [
        min(match.could_be_from_charset, key=known.index)
        for match in matches
        if best and match.chaos < min(best.chaos + 0.01, 0.2)
        if match.coherence > best.coherence - 0.15
    ]
    # The library scores cp1252 and cp1250 alike on most Western text, and on short Polish text.
    if best and any(_is_western(match) for match in matches if match.chaos < best.chaos + 0.1):
        names = ["cp1252"]
    if len(names) != 1:
        cause = "This is not UTF-8 text, and its encoding cannot be told."
        raise InputError(cause, f"{_REMEDY}: cp1252 is Western, cp1250 Central European.", path)
    warn(f"Not UTF-8; read as {names[0]}. If letters look wrong, give --encoding.", path)
    return names[0]


def _is_western(match: CharsetMatch) -> bool:
    """Whether this is the cp1252 reading, and under 3% of its special characters look wrong."""
    if "cp1252" not in match.could_be_from_charset:
        return False
    text = str(match)
    return 33 * len(_NOT_WESTERN.findall(text)) < len(text) - len(text.encode("ascii", "ignore"))


def _read_sample(path: Path) -> bytes:
    """Return the first part of a file that is not plain ASCII, which tells encodings apart."""
    with open_binary(path) as file:
        blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample += next(blocks, b"")
        is_cut = file.read(1) and sample.count(0) < 10  # UTF-16 and UTF-32 are full of NULs
    return sample.rstrip(bytes(range(128, 256))) if is_cut else sample  # no half character
