"""The folder of a saved pipeline, which is replaced only if spacy-pu wrote every file in it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from spacy_pu.errors import InputError
from spacy_pu.io.files import file_digest
from spacy_pu.io.output import check_writable, exclude_from_inputs, is_scratch, staged

REPORT = "report.html"
REPORT_DATA = "report.json"
NEW_TERMS = "new_terms.xlsx"  # in a CSV file, spreadsheets turn names like SEPT2 into dates
CHANGES = "term_changes.xlsx"
SAMPLE = "sample.jsonl"
MANIFEST = ".spacy-pu.json"  # the hash of each file as it was written
_FILE_MANAGER_FILES = (".DS_Store", "Thumbs.db")
_LOCK = ".spacy-pu-editing.lock"
_WAIT_SECONDS = 120


def check_model_folder(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output folder that cannot be written, or that holds anything of the user's."""
    inputs = list(inputs)
    check_writable(path)
    if path.exists() and not path.is_dir():
        raise InputError("This is a file.", "Name a folder as the output.", path)
    if any(source.resolve().is_relative_to(path.resolve()) for source in inputs):
        raise InputError("This folder holds an input.", "Choose another as the output.", path)
    if foreign := next(_foreign_files(path), None):
        cause = f"This folder exists, and spacy-pu did not write {foreign} as it is now."
        raise InputError(cause, "Choose another folder, or move that file out.", path)
    if path.is_dir() and any(path.iterdir()) and not overwrite:
        raise InputError("This folder exists.", "Choose another, or pass --overwrite.", path)
    exclude_from_inputs(path, inputs)


@contextmanager
def staged_model_folder(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path to save a pipeline at, and move it to `path` with a manifest."""
    with staged(path) as draft:
        yield draft
        hashes = {name: file_digest(draft / name) for name in _file_names(draft)}
        _write_manifest(draft, hashes)
        check_model_folder(path, overwrite=overwrite)  # files may have come during a long run


@contextmanager
def editing(folder: Path) -> Iterator[None]:
    """Wait until no other process is changing a saved pipeline's files, and keep others out."""
    lock = FileLock(folder / _LOCK, timeout=_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        cause = "Another run is changing this pipeline."
        raise InputError(cause, "Try again when it is done.", folder) from None
    try:
        yield
    finally:
        (folder / _LOCK).unlink(missing_ok=True)
        lock.release()


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Replace files of a pipeline in `editing`, each atomically, and keep its manifest true."""
    old = _read_manifest(folder)
    new = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    if old:  # meanwhile either version is ours, in case this process is killed
        _write_manifest(folder, old | {name: f"{old.get(name, '')} {new[name]}" for name in new})
    for name, content in contents.items():
        with staged(folder / name) as draft:
            draft.write_bytes(content)
    if old:
        _write_manifest(folder, old | new)


def _file_names(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _foreign_files(folder: Path) -> Iterator[str]:
    hashes = _read_manifest(folder)
    for name in _file_names(folder):
        path = folder / name
        if is_scratch(name) or path.name in _FILE_MANAGER_FILES or (hashes and name == MANIFEST):
            continue
        if not (name in hashes and path.is_file() and file_digest(path) in str(hashes[name])):
            yield name


def _read_manifest(folder: Path) -> dict[str, str]:
    try:
        hashes = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return hashes if isinstance(hashes, dict) else {}


def _write_manifest(folder: Path, hashes: Mapping[str, str]) -> None:
    with staged(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(hashes, indent=2))
