"""The file beside an output that holds the records which could not be read."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.jsonl import json_line
from spacy_pu.io.output import is_input, staged
from spacy_pu.io.rejects import setting_aside


class SetAside:
    """With `strict`, or with no output to stand beside, the first bad record is an error."""

    def __init__(self, output: Path | None, inputs: Sequence[Path], *, strict: bool) -> None:
        self.count = 0
        self.first: InputError | None = None
        self._path = None if output is None else _free_path(output, inputs)
        self._strict = strict or output is None
        self._lines: Any = None

    @contextmanager
    def collecting(self) -> Iterator[None]:
        with setting_aside(None if self._strict else self._add):
            yield

    def save(self) -> None:
        """To be called once the output is written. It also clears an earlier run's file."""
        if self._path is None:
            return
        if self._lines is None:
            self._path.unlink(missing_ok=True)
            return
        with self._lines, staged(self._path) as draft, draft.open("wb") as file:
            self._lines.seek(0)
            file.writelines(self._lines)
        warn(f"Set {self.count} bad record(s) aside in {self._path}. The first: {self.first}")

    def _add(self, error: InputError, record: Any) -> None:
        if self._lines is None:
            self.first, self._lines = error, TemporaryFile()  # noqa: SIM115 - save closes it
        self.count += 1
        line = json_line({"error": str(error), "record": record})
        self._lines.write(line.encode(errors="backslashreplace"))


def _free_path(output: Path, inputs: Sequence[Path]) -> Path:
    """OUTPUT.rejected.jsonl, or a numbered name if that file is an input or the user's own."""
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    paths = (output.with_name(f"{output.name}.rejected{number}.jsonl") for number in numbers)
    return next(p for p in paths if not p.exists() or (_is_ours(p) and not is_input(p, inputs)))


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as lines:
        return all(line.startswith(b'{"error": "') for line in lines)
