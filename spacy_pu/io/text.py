"""Reading files as text, a line at a time, whatever encoding they were saved in."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.encodings import RESAVE, detect_encoding
from spacy_pu.io.files import open_binary
from spacy_pu.io.rejects import reject

_LINE_END = re.compile(r"\r\n|\r|\n")
_UNDECODED = re.compile("[\udc80-\udcff]")
_HEAD_CHARACTERS = 100_000

_given_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)

P = ParamSpec("P")
T = TypeVar("T")


def takes_encoding(command: Callable[P, T]) -> Callable[P, T]:
    """Make a function's `encoding` keyword apply to every text file that it reads."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        token = _given_encoding.set(kwargs.get("encoding"))  # type: ignore[arg-type]
        try:
            return command(*args, **kwargs)
        finally:
            _given_encoding.reset(token)

    return run


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._encoding = detect_encoding(path)

    @cached_property
    def head(self) -> str:
        """Enough of the start to tell the format by."""
        with self._open() as file:
            return file.read(_HEAD_CHARACTERS)

    def read(self, limit: int = limits.JSON_CHARACTERS) -> str:
        parts, size = [], 0
        with self._open() as file:
            while size <= limit and (part := file.read(1 << 22)):
                parts.append(part)
                size += len(part)
        if size > limit:
            raise limits.over_limit("file", limit, self.path, None)
        text = "".join(parts)
        if damage := _UNDECODED.search(text):
            raise self._damaged(len(split_lines(text[: damage.start()])))
        return text

    def raw_lines(self, *, are_records: bool = False) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends. Where each is a record, a damaged one can be rejected."""
        with self._open() as file:
            lines = iter(partial(file.readline, limits.LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, start=1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise limits.over_limit("line", limits.LINE_CHARACTERS, self.path, number)
                if line.isascii() or not _UNDECODED.search(line):
                    yield number, line
                elif are_records:
                    reject(self._damaged(number), line.encode(errors="backslashreplace").decode())
                else:
                    raise self._damaged(number)

    def lines(self, *, are_records: bool = False) -> Iterator[tuple[int, str]]:
        """Without their ends, and without the byte order marks of files that were joined."""
        for number, line in self.raw_lines(are_records=are_records):
            yield number, line.rstrip("\r\n").removeprefix("\ufeff")

    @contextmanager
    def _open(self) -> Iterator[io.TextIOWrapper]:
        with (
            open_binary(self.path) as file,
            io.TextIOWrapper(file, self._encoding, "surrogateescape", newline="") as text,
        ):
            try:
                yield text
            except UnicodeError:
                raise self._damaged(None) from None

    def _damaged(self, line: int | None) -> InputError:
        cause = f"Some bytes are not valid {self._encoding.removesuffix('-sig').upper()}."
        return InputError(cause, RESAVE, self.path, line)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and U+2028 inside their lines."""
    return _LINE_END.split(text)
