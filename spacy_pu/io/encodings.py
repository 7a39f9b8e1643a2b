"""Telling a file's encoding, in one pass and little memory."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import open_binary, read_bytes

RESAVE = "Save it as UTF-8 text."

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BLOCK_BYTES = 1 << 20
_EVIDENCE_BYTES = 1 << 18
_SEARCHED_BYTES = 1 << 28


def detect_encoding(path: Path) -> str:
    head = read_bytes(path, 8192)
    if declared := _declared_encoding(head):
        return declared
    # A stray NUL, as some exports leave, is text. A PDF may start with none.
    if head.count(0) > 1 + len(head) // 1000 or head.startswith(b"%PDF"):
        raise InputError("This is a binary file, not text.", RESAVE, path)
    evidence = b"\n".join(_non_ascii_lines(path))
    lenient = evidence.decode("utf-8", "surrogateescape")
    damaged = len(re.findall("[\udc80-\udcff]", lenient))
    # Valid multi-byte sequences mean damaged UTF-8: another encoding would garble them all.
    if not damaged or len(re.findall("[^\0-\x7f]", lenient)) > 2 * damaged:
        return "utf-8"
    encoding = _legacy_encoding(evidence, path)
    warn(f"Not UTF-8; read as {encoding}. If letters look wrong, save it as UTF-8.", path)
    return encoding


def _non_ascii_lines(path: Path) -> Iterator[bytes]:
    found = 0
    with open_binary(path) as file:
        while found < _EVIDENCE_BYTES and file.tell() < _SEARCHED_BYTES:
            block = file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)
            if not block:
                return
            for line in () if block.isascii() else block.splitlines():
                if not line.isascii():
                    found += len(line)
                    yield line


def _declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:400]
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > len(head) // 3 and 0 not in head[low::2]:
            return encoding
    return None


def _legacy_encoding(data: bytes, path: Path) -> str:
    # Detectors confuse the Western code pages on short files. Western text has its accents one
    # or two at a time among ASCII letters, and most of it was saved by Windows.
    runs = re.findall(rb"[\x80-\xff]+", data)
    if sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)) / 2:
        # Mac Roman keeps its small accented letters where Windows has punctuation and capitals.
        mac_like = len(re.findall(rb"[a-z][\x87-\x8f\x98-\x9b\x9d\x9f](?=[a-z])", data))
        if mac_like > len(re.findall(rb"[\xe0-\xff]", data)):
            return "mac-roman"
        if "\ufffd" not in data.decode("cp1252", "replace"):
            return "cp1252"
    guess = from_bytes(data).best()
    if guess is None:
        raise InputError("The file's encoding cannot be told.", RESAVE, path)
    return guess.encoding
