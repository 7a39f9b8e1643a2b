"""Safe output: an input is never replaced, and the final name never holds half a result."""

import errno
import hashlib
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from spacy_pu.errors import InputError
from spacy_pu.io.files import OUTPUT_LIST, PathLike, earlier_outputs, visible_files

_SCRATCH_PREFIX = ".spacy-pu-"
_NO_SPACE = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def _check_output_file(
    path: Path, suffixes: Collection[str], overwrite: bool, inputs: Iterable[Path]
) -> None:
    """Refuse an output file that must not be written. `inputs` may be folders."""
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
    exclude_from_inputs(path, inputs)


def exclude_from_inputs(path: Path, inputs: Iterable[Path]) -> None:
    """If an output lies inside an input folder, list it there, so that no later run reads it."""
    path = path.resolve()
    if any(source.resolve() in path.parents for source in inputs):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(OUTPUT_LIST).open("ab") as names:
            names.write(os.fsencode(path.name) + b"\n")


@contextmanager
def reserved(
    output: PathLike | None, suffixes: Collection[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> Iterator[None]:
    """Lock and check a command's output file, if it has one, for the length of the block."""
    with locked(output):
        if output is not None:
            _check_output_file(Path(output), suffixes, overwrite, inputs)
        yield


@contextmanager
def locked(output: PathLike | None) -> Iterator[None]:
    """Refuse any other run that has this output, until the block ends or the process dies."""
    if output is None:
        yield
        return
    check_writable(path := Path(output).resolve())
    name = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    lock = FileLock(path.parent / f"{_SCRATCH_PREFIX}{name}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        remedy = "Wait for it, or choose another name."
        raise InputError("Another run is writing this output.", remedy, Path(output)) from None
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def is_scratch(name: str) -> bool:
    """Whether a relative path is one of our temporary files, which a killed run may leave."""
    return any(part.startswith(_SCRATCH_PREFIX) for part in Path(name).parts)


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
        file
        for source in inputs
        for file in (
            set(visible_files(source)) - earlier_outputs(source) if source.is_dir() else [source]
        )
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
def staged(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write a file or folder at, and move it to `path` on success.

    A `private` file can be read by its owner alone. Any other keeps the mode of what it replaces.
    """
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            exit_on_sigterm(),
            tempfile.TemporaryDirectory(dir=path.parent, prefix=_SCRATCH_PREFIX) as scratch,
        ):
            draft = Path(scratch, "new", path.name)
            draft.parent.mkdir()
            yield draft
            if private:
                draft.chmod(0o600)
            elif path.exists():
                shutil.copymode(path, draft)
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
