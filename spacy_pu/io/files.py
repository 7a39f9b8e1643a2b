"""Finding and opening files. gzip is undone here, so no reader knows of it."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

OUTPUT_LIST = ".spacy-pu-outputs"  # names the outputs that were written inside an input folder

_GZIP_SIGNATURE = b"\x1f\x8b"


def as_paths(paths: Paths | None) -> list[Path]:
    if paths is None:
        return []
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def suffix_of(path: Path) -> str:
    return without_gz(path).suffix.lower()


def visible_files(folder: Path) -> list[Path]:
    """List the files below a folder in order, without hidden files and Office's lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def earlier_outputs(folder: Path) -> set[Path]:
    """Return the files below a folder that a command wrote while it read that folder."""
    listed = {
        listing.parent / name
        for listing in folder.rglob(OUTPUT_LIST)
        for name in os.fsdecode(listing.read_bytes()).splitlines()
    }
    files = visible_files(folder) if listed else []
    return {file for file in files if not listed.isdisjoint([file, *file.parents])}


def files_with_suffixes(folder: Path, suffixes: Collection[str], remedy: str) -> list[Path]:
    """List a folder's files of some kinds. Others get a warning, and none at all is an error."""
    if outputs := earlier_outputs(folder):
        message = f"Skipped {len(outputs)} file(s) that spacy-pu wrote, such as {min(outputs)}."
        warn(message, folder, remedy="To read one, name it.")
    files = [file for file in visible_files(folder) if file not in outputs]
    others = [file.name for file in files if suffix_of(file) not in suffixes]
    if len(others) == len(files):
        raise InputError("This folder holds no files that can be read.", remedy, folder)
    if others:
        warn(f"Skipped {len(others)} file(s) of other kinds, such as {others[0]}.", folder)
    return [file for file in files if suffix_of(file) in suffixes]


@contextmanager
def open_binary(path: Path) -> Iterator[Any]:
    if path.is_fifo():
        raise InputError("This is a pipe, which can be read only once.", "Save it as a file.", path)
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_SIGNATURE else file
    except FileNotFoundError:
        raise InputError("There is no such file or folder.", "Check the path.", path) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("This gzip file is cut off or damaged.", "Fetch it again.", path) from None
    except OSError as error:
        cause = f"The file cannot be read ({error.strerror})."
        raise InputError(cause, "Check the path and its permissions.", path) from None


def read_bytes(path: Path, size: int = -1) -> bytes:
    with open_binary(path) as file:
        return file.read(size)


def file_digest(path: Path) -> str:
    """Return the SHA-256 hash of a file as it is on disk."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
