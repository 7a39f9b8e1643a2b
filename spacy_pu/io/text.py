"""Reading text files a line at a time, in the encoding that they were saved in."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import chardet

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import open_binary, read_bytes

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Among all of the library's code pages, a short file often fits a rare one best.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5"]
_HEAD_BYTES = 100_000
_BLOCK_BYTES = 1024
_SAVE_AGAIN = "Save it as UTF-8, and try again."


class TextFile:
    """A text file that can be read many times. `head` is enough of it to tell the format by.

    encoding: the file's encoding if it is not Unicode. By default, chardet detects it.
    """

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        start = read_bytes(path, _HEAD_BYTES)
        self._codec = _codec_of(path, encoding)
        self.head = start.decode(self._codec, "replace").removeprefix("\ufeff")

    def read(self, limit: int = limits.MAX_JSON_CHARACTERS) -> str:
        """Return the whole text, or refuse one of more than `limit` characters."""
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
            text = io.TextIOWrapper(file, self._codec, newline="")
            try:
                for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
                    if len(line) > limit:
                        raise limits.over_limit("line", limit, self.path, number)
                    # Files that were joined have byte order marks in the middle.
                    yield number, line.removeprefix("\ufeff")
            except UnicodeDecodeError as error:
                number += 1 + error.object[: error.start].count(b"\n")  # decoding reads ahead
                cause = f"Some bytes are not valid {self._codec.upper()}."
                remedy = "Save it as UTF-8, or name its encoding with --encoding."
                raise InputError(
                    cause, remedy, self.path, number, page_remedy=_SAVE_AGAIN
                ) from None


def _codec_of(path: Path, given: str | None) -> str:
    try:
        "a".encode(given or "utf-8")
    except (LookupError, ValueError):
        cause, names = f"There is no text encoding {given!r}.", "a name like cp1252 or shift_jis."
        raise InputError(cause, f"Give --encoding {names}", page_remedy=f"Give {names}") from None
    sample = _sample(path)
    found = chardet.detect(sample, include_encodings=_UNICODE + _LEGACY)["encoding"]
    if found is None:
        raise InputError("This is a binary file, not text.", "Save it as UTF-8 text.", path)
    if (codec := codecs.lookup(found).name) in _UNICODE:
        return codec
    if given or sample.isascii():
        return given or "utf-8"
    # In UTF-8 with a few damaged bytes, a code page would garble all the rest.
    others = [letter for letter in sample.decode(errors="replace") if not letter.isascii()]
    if 2 * others.count("\ufffd") <= len(others):
        return "utf-8"
    example = next(word for word in sample.split() if not word.isascii())[:40]
    message = f"Not UTF-8; read as {codec}, as in {example.decode(codec, 'ignore')!r}."
    remedy = "If letters look wrong, {}.".format
    warn(message, path, remedy=remedy("give --encoding"), page_remedy=remedy("save it as UTF-8"))
    return codec


def _sample(path: Path) -> bytes:
    """Return the first block, which has any signature, and the next that are not plain ASCII."""
    with open_binary(path) as file:
        blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
        telling = (block for block in blocks if not block.isascii() or b"\0" in block)
        return b"".join([next(blocks, b""), *islice(telling, _HEAD_BYTES // _BLOCK_BYTES)])
