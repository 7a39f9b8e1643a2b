"""Finished shards on disk, so that an interrupted job goes on where it stopped."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.output import staged
from spacy_pu.progress import say, track
from spacy_pu.scale.workers import Workers

Outcome = tuple[dict[str, Any], bytes]  # counts, and a part of the output


class Journal:
    """Stores each shard's result under a hash of the job and of the shard's content.

    So a changed input, model or setting never meets an old result, and no record can be lost or
    repeated: the output is always one result for each shard of the present input.
    """

    def __init__(self, output: Path, job: str, shards: Sequence[Any]) -> None:
        self._folder, self._shards = output.with_name(f".{output.name}.shards"), shards
        hashes = (hashlib.sha256(f"{job}{shard!r}".encode()).hexdigest() for shard in shards)
        self._files = [self._folder / name[:32] for name in hashes]

    def complete(
        self, work: Callable[[Any], Outcome], workers: Workers, description: str
    ) -> Iterator[dict[str, Any]]:
        """Work on the shards that are not done, and yield the counts of each once it is stored."""
        missing = [at for at, file in enumerate(self._files) if _read(file) is None]
        if len(missing) < len(self._files):
            say(f"Resuming: {len(missing)} of {len(self._files)} shards are left.")
        outcomes = workers.map(work, (self._shards[at] for at in missing))
        for at, (counts, data) in zip(
            missing, track(outcomes, description, len(missing)), strict=True
        ):
            with staged(self._files[at], private=True) as draft:
                content = json.dumps(counts).encode() + b"\n" + data
                draft.write_bytes(hashlib.sha256(content).digest() + content)
            yield counts

    def outcomes(self) -> Iterator[Outcome]:
        """Yield every shard's result, in order."""
        for file in self._files:
            if (content := _read(file)) is None:
                raise InputError("This shard is damaged.", "Run the command again.", file)
            counts, _, data = content.partition(b"\n")
            yield json.loads(counts), data

    def discard(self) -> None:
        """Delete the stored results."""
        shutil.rmtree(self._folder, ignore_errors=True)


def _read(file: Path) -> bytes | None:
    """Return a shard's content, or None if it is missing or fails its checksum."""
    data = file.read_bytes() if file.is_file() else b""
    return data[32:] if hashlib.sha256(data[32:]).digest() == data[:32] else None
