"""Safe output: an input is never replaced, and the final name never holds half a result."""

import errno
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import visible_files

_NO_SPACE = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def check_output_file(
    path: Path, suffixes: Collection[str], *, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse an output file that cannot be written, or must not be. `inputs` may be folders."""
    is_folder = output_suffix(path, suffixes).endswith("/")
    if path.is_dir() and not is_folder:
        raise InputError("This is a folder.", "Name a file as the output.", path)
    # No command reads the HTML files in a folder.
    inputs = [source for source in inputs if not (source.is_dir() and ".htm" in suffixes)]
    if is_input(path, inputs):
        remedy = "Choose another name, outside the folders that are read."
        raise InputError("The output is also an input.", remedy, path)
    if path.exists() and not overwrite:
        cause = f"This {'folder' if path.is_dir() else 'file'} exists."
        raise InputError(cause, "Choose another name, or pass --overwrite.", path)
    check_writable(path)
    if any(path.resolve().is_relative_to(source.resolve()) for source in inputs):
        warn("This is inside an input folder. Move it before that folder is read again.", path)


def output_suffix(path: Path, suffixes: Collection[str]) -> str:
    """Return the suffix that an output's name ends in. One with a slash stands for a folder."""
    for suffix in suffixes:
        if path.name.lower()[1:].endswith(suffix.rstrip("/")):
            return suffix
    remedy = f"End the name in one of {', '.join(suffixes)}."
    raise InputError("The output's format cannot be told from its name.", remedy, path)


def is_input(path: Path, inputs: Iterable[Path]) -> bool:
    """Whether `path` is one of the input files, or a file in one of the input folders."""
    files = (
        f for source in inputs for f in (visible_files(source) if source.is_dir() else [source])
    )
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def check_writable(path: Path) -> None:
    parent = next(folder for folder in path.resolve().parents if os.path.lexists(folder))
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        cause = f"Nothing can be written in {parent} ({error.strerror})."
        raise InputError(cause, "Choose another place.", path) from None


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write a file or folder at, and move it to `path` on success."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            exit_on_sigterm(),
            tempfile.TemporaryDirectory(dir=path.parent, prefix=".spacy-pu-") as scratch,
        ):
            draft = Path(scratch, "new", path.name)
            draft.parent.mkdir()
            yield draft
            _replace(path, draft, Path(scratch, "old"))
    except Exception as error:
        if not (reason := _write_failure(error)):
            raise
        remedy = f"Check the permissions, and the free space here and in {tempfile.gettempdir()}."
        raise InputError(f"Writing failed ({reason}).", remedy, path) from error


def _write_failure(error: BaseException) -> str | None:
    """Return the system's reason for a failed write, which libraries wrap in their own errors."""
    cause: BaseException | None = error
    while cause:
        message = "" if isinstance(cause, InputError) else str(cause)  # ours may quote user text
        if reason := next((reason for reason in _NO_SPACE if reason in message), None):
            return reason
        if "PytorchStreamWriter failed" in message or "unexpected pos" in message:
            return "the weights were cut short"  # torch.save gives no errno
        cause = cause.__cause__ or cause.__context__
    return (error.strerror or str(error)) if isinstance(error, OSError) else None


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit, so that temporary files are removed."""
    # A handler that the calling program has set stays.
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _replace(path: Path, draft: Path, backup: Path) -> None:
    if path.exists():
        shutil.copymode(path, draft)
    if not path.is_dir():
        draft.replace(path)
        return
    try:
        path.rename(backup)
        draft.rename(path)
    except BaseException:
        if not path.exists():
            backup.rename(path)
        raise
