"""Opening files as text, whatever encoding they were saved in."""

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from spacy_pu.errors import InputError, warn

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LINE_END = re.compile(r"\r\n|\r|\n")
_RESAVE = "Save it as UTF-8 text."


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def visible_files(folder: Path) -> list[Path]:
    """The files below a folder, in a fixed order, without hidden files and Office's lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def read_bytes(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        raise InputError("There is no such file or folder.", "Check the path.", path) from None
    except OSError as error:
        cause = f"The file cannot be read ({error.strerror})."
        raise InputError(cause, "Check the path and its permissions.", path) from None


def read_text(path: Path) -> str:
    data = read_bytes(path)
    encoding = _declared_encoding(data) or "utf-8"
    if encoding == "utf-8" and b"\0" in data:
        raise InputError("This is a binary file, not text.", _RESAVE, path)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        # Valid multi-byte sequences mean damaged UTF-8: another encoding would garble them all.
        lenient = data.decode("utf-8", "replace")
        damaged = lenient.count("\ufffd")
        if encoding != "utf-8" or sum(not c.isascii() for c in lenient) > 2 * damaged:
            cause = f"Byte {error.start} is not valid {encoding.removesuffix('-sig').upper()}."
            raise InputError(cause, _RESAVE, path, data.count(b"\n", 0, error.start) + 1) from None
    return _decode_legacy(data, path)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and U+2028 inside their lines."""
    return _LINE_END.split(text)


def _declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:400]
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > len(head) // 3 and 0 not in head[low::2]:
            return encoding
    return None


def _decode_legacy(data: bytes, path: Path) -> str:
    # Detectors confuse the Western code pages on short files. Western text has its accents one
    # or two at a time among ASCII letters, and most of it was saved by Windows.
    runs = re.findall(rb"[\x80-\xff]+", data)
    if sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)) / 2:
        # Mac Roman keeps its small accented letters where Windows has punctuation and capitals.
        mac_like = len(re.findall(rb"[a-z][\x87-\x8f\x98-\x9b\x9d\x9f](?=[a-z])", data))
        windows_like = len(re.findall(rb"[\xe0-\xff]", data))
        encoding = "mac-roman" if mac_like > windows_like else "cp1252"
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            pass
        else:
            warn(f"Not UTF-8; read as {encoding}. If accents look wrong, save it as UTF-8.", path)
            return text
    guess = from_bytes(data).best()
    if guess is None:
        raise InputError("The file's encoding cannot be told.", _RESAVE, path)
    warn(f"Not UTF-8; read as {guess.encoding}. If letters look wrong, save it as UTF-8.", path)
    return str(guess)
