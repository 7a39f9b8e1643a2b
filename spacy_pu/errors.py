"""The one error and the one warning that spacy-pu raises about its input."""

import warnings
from pathlib import Path


class InputError(ValueError):
    """Input that the user can mend. The message gives the place, the cause and the remedy."""

    def __init__(
        self, cause: str, remedy: str = "", path: Path | str | None = None, line: int | None = None
    ) -> None:
        super().__init__(f"{place(path, line)}{cause} {remedy}".strip())


class InputWarning(UserWarning):
    """Input that could be used, but perhaps not as the user meant it."""


def warn(message: str, path: Path | str | None = None, line: int | None = None) -> None:
    warnings.warn(place(path, line) + message, InputWarning, stacklevel=2)


def place(path: Path | str | None, line: int | None) -> str:
    if path is None:
        return ""
    return f"{path}: " if line is None else f"{path}, line {line}: "


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
