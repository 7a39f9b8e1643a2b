"""Writing results so that the final name holds a whole result or nothing new."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_pu.errors import InputError


def check_output_file(
    path: Path, suffixes: Collection[str], *, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    if path.suffix.lower() not in suffixes:
        remedy = f"End the name in one of {', '.join(suffixes)}."
        raise InputError("The output's format cannot be told from its name.", remedy, path)
    if path.is_dir():
        raise InputError("This is a folder.", "Name a file as the output.", path)
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError("The output is also an input.", "Choose another name.", path)
    if path.exists() and not overwrite:
        raise InputError("This file exists.", "Choose another name, or pass --overwrite.", path)
    _check_writable(path)


def check_output_folder(
    path: Path, *, overwrite: bool, marker: str, inputs: Iterable[Path] = ()
) -> None:
    """Only a folder that holds `marker`, and so is an earlier result, is ever replaced."""
    if path.exists() and not path.is_dir():
        raise InputError("This is a file.", "Name a folder as the output.", path)
    if any(source.resolve().is_relative_to(path.resolve()) for source in inputs):
        raise InputError("This folder holds an input.", "Choose another as the output.", path)
    if path.is_dir() and any(path.iterdir()):
        if not (path / marker).exists():
            raise InputError("This folder exists and holds other files.", "Choose another.", path)
        if not overwrite:
            raise InputError("This folder exists.", "Choose another, or pass --overwrite.", path)
    _check_writable(path)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch path to write a file or folder at. It takes the place of `path` on success."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".spacy-pu-") as scratch:
            draft = Path(scratch, "new", path.name)
            draft.parent.mkdir()
            yield draft
            _replace(path, draft, Path(scratch, "old"))
    except OSError as error:
        cause = f"Writing failed ({error.strerror or error})."
        raise InputError(cause, "Check the free space and the permissions.", path) from error


def _replace(path: Path, draft: Path, aside: Path) -> None:
    if not path.is_dir():
        draft.replace(path)
        return
    path.rename(aside)
    try:
        draft.rename(path)
    except BaseException:
        aside.rename(path)
        raise


def _check_writable(path: Path) -> None:
    parent = next(folder for folder in path.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Nothing can be written in {parent}.", "Choose another place.", path)
