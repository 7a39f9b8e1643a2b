"""Bad records: they end the reading, or are set aside in a file beside the output."""

import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.output import exclude_from_inputs, is_input, staged

_collector: ContextVar["SetAside | None"] = ContextVar("collector", default=None)


def reject(error: InputError, record: Any) -> None:
    """Raise `error`, or return if a `SetAside` is collecting bad records."""
    collector = _collector.get()
    if collector is None:
        raise error from None
    collector.add(error, record)


class SetAside:
    """Collects bad records. With `strict`, or with no output, the first one is an error."""

    def __init__(self, output: Path | None, inputs: Sequence[Path], *, strict: bool) -> None:
        self.count = 0
        self.first: InputError | None = None
        self._path = None if output is None else _free_path(output, inputs)
        self._strict = strict or output is None
        self._inputs = inputs
        self._lines: Any = None

    @contextmanager
    def collecting(self) -> Iterator[None]:
        token = _collector.set(None if self._strict else self)
        try:
            yield
        finally:
            _collector.reset(token)

    def save(self) -> None:
        """Write the bad records, or delete an earlier run's. Call it after writing the output."""
        if self._path is None:
            return
        if self._lines is None:
            self._path.unlink(missing_ok=True)
            return
        exclude_from_inputs(self._path, self._inputs)
        with self._lines, staged(self._path, private=True) as draft, draft.open("wb") as file:
            self._lines.seek(0)
            file.writelines(self._lines)
        warn(f"Set {self.count} bad record(s) aside in {self._path}. The first: {self.first}")

    def add(self, error: InputError, record: Any) -> None:
        if self._lines is None:
            self.first, self._lines = error, TemporaryFile()  # noqa: SIM115 - save closes it
        self.count += 1
        line = json.dumps({"error": str(error), "record": record}, ensure_ascii=False) + "\n"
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
