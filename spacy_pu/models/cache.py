"""The on-disk cache of encoder output, keyed by encoder and text."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy
from platformdirs import user_cache_path

from spacy_pu.errors import warn
from spacy_pu.progress import task
from spacy_pu.scale.shards import in_shards
from spacy_pu.scale.workers import Workers

Encode = Callable[[list[str]], Iterable[numpy.ndarray]]

_CHUNK_CHARACTERS = 50_000  # the most work that an interruption loses


def cache_folder() -> Path:
    """Return SPACY_PU_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("SPACY_PU_CACHE") or user_cache_path("spacy-pu"))


def cached_vectors(namespace: str, texts: Iterable[str], encode: Encode) -> Iterator[numpy.ndarray]:
    """Yield each text's vectors, flattened, encoding only what the namespace lacks.

    Fresh results are rounded to half precision like stored ones, so the cache changes nothing.
    """
    with closing(_Store(namespace)) as store:
        for chunk in in_shards(texts, _CHUNK_CHARACTERS, len):
            found = {text: store.get(text) for text in chunk}
            if missing := [text for text, data in found.items() if data is None]:
                store.put(fresh := _encoded(encode, missing))
                found |= fresh
            yield from (numpy.frombuffer(found[text] or b"", "<f2") for text in chunk)


def fill_cache(
    namespace: str, texts: Sequence[str], encode: Encode, workers: Workers, description: str
) -> None:
    """Have the workers encode what is missing. An interrupted job goes on from what was stored."""
    with closing(_Store(namespace)) as store:
        missing = [at for at, text in enumerate(texts) if store.get(text) is None]
        if not missing or not store.is_open:
            return
        chunks = in_shards((texts[at] for at in missing), _CHUNK_CHARACTERS, len)
        with task(description, len(missing)) as advance:
            for fresh in workers.map(partial(_encoded, encode), chunks):
                store.put(fresh)
                advance(len(fresh))


def _encoded(encode: Encode, texts: list[str]) -> dict[str, bytes]:
    pairs = zip(texts, encode(texts), strict=True)
    return {text: array.astype("<f2").tobytes() for text, array in pairs}


class _Store:
    """One namespace's SQLite file. A full disk or damage disables it, and the job goes on."""

    def __init__(self, namespace: str) -> None:
        self._path = cache_folder() / "vectors" / f"{namespace}.sqlite"
        self._database: sqlite3.Connection | None = None
        with self._guarded():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=60)
            self._database.execute("CREATE TABLE IF NOT EXISTS v (key BLOB PRIMARY KEY, data BLOB)")

    @property
    def is_open(self) -> bool:
        return self._database is not None

    def get(self, text: str) -> bytes | None:
        if self._database is not None:
            with self._guarded():
                rows = self._database.execute("SELECT data FROM v WHERE key = ?", [_key(text)])
                return next((data for (data,) in rows.fetchall()), None)
        return None

    def put(self, entries: dict[str, bytes]) -> None:
        if self._database is not None:
            with self._guarded(), self._database:
                rows = ((_key(text), data) for text, data in entries.items())
                self._database.executemany("INSERT OR REPLACE INTO v VALUES (?, ?)", rows)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.close()
            remedy = "Delete it, or point SPACY_PU_CACHE at a writable folder."
            warn(f"Going on without this cache ({error}). {remedy}", self._path)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
