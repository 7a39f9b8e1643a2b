"""The folder of a saved pipeline, which is replaced only if spacy-pu wrote every file in it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import file_digest
from spacy_pu.io.output import check_writable, staged

REPORT = "report.html"
NEW_TERMS = "new_terms.xlsx"  # in a CSV file, spreadsheets turn names like SEPT2 into dates
SAMPLE = "sample.jsonl"
MANIFEST = ".spacy-pu.json"  # the hash of each file as it was written
NOT_PACKAGED = (REPORT, NEW_TERMS, SAMPLE, MANIFEST)  # the first three quote the corpus

# Folders in format 1 have no manifest.
_FORMAT_1_FILE = re.compile(
    r"config\.cfg|meta\.json|tokenizer(/cfg)?|report\.html|new_terms\.xlsx|sample\.jsonl"
    r"|vocab/(strings\.json|key2row|lookups\.bin|vectors(\.cfg)?)"
    r"|distant_ruler/(cfg|patterns\.jsonl)|pu_ner/(cfg|model)"
)
_FILE_MANAGER_FILES = (".DS_Store", "Thumbs.db")


def check_model_folder(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output folder that cannot be written, or that holds anything of the user's."""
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


@contextmanager
def staged_model_folder(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path to save a pipeline at, and move it to `path` with a manifest."""
    with staged(path) as draft:
        yield draft
        hashes = {name: file_digest(draft / name) for name in _file_names(draft)}
        (draft / MANIFEST).write_text(json.dumps(hashes, indent=2))
        check_model_folder(path, overwrite=overwrite)  # files may have come during a long run


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Replace some files of a saved pipeline, each at one stroke, and keep its manifest true."""
    hashes = _json_object(folder / MANIFEST)
    for name, content in contents.items():
        with staged(folder / name) as draft:
            draft.write_bytes(content)
    if hashes:
        hashes |= {name: file_digest(folder / name) for name in contents}
        with staged(folder / MANIFEST) as draft:
            draft.write_text(json.dumps(hashes, indent=2))


def _file_names(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _foreign_files(folder: Path) -> Iterator[str]:
    hashes = _json_object(folder / MANIFEST)
    is_format_1 = not hashes and "spacy_pu" in _json_object(folder / "meta.json")
    for name in _file_names(folder):
        path = folder / name
        if is_format_1:
            is_ours = _FORMAT_1_FILE.fullmatch(name) and not _is_marked_up(path)
        else:
            is_ours = name in hashes and path.is_file() and hashes[name] == file_digest(path)
        if not (is_ours or (hashes and name == MANIFEST) or path.name in _FILE_MANAGER_FILES):
            yield name


def _is_marked_up(path: Path) -> bool:
    """Whether the table of new terms was saved again after the report, which is written next."""
    report = path.with_name(REPORT)
    written = report.stat().st_mtime if report.exists() else 0
    return path.name == NEW_TERMS and path.stat().st_mtime > written + 5


def _json_object(path: Path) -> dict:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
