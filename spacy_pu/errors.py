"""The one error and the one warning that spacy-pu raises about its input."""

import warnings
from pathlib import Path


class _Message(Exception):
    """A place, a cause and a remedy.

    page_remedy: what a page says instead, where the remedy names an option of the command.
    page_message: the whole message, as a page shows it.
    """

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        path: Path | str | None = None,
        line: int | None = None,
        *,
        page_remedy: str | None = None,
    ) -> None:
        super().__init__(f"{place(path, line)}{cause} {remedy}".strip())
        self.cause, self.remedy, self.page_remedy = cause, remedy, page_remedy
        shown = remedy if page_remedy is None else page_remedy
        self.page_message = f"{place(path, line)}{cause} {shown}".strip()


class InputError(_Message, ValueError):
    """Input that the user can mend. The message gives the place, the cause and the remedy."""


class InputWarning(_Message, UserWarning):
    """Input that could be used, but perhaps not as the user meant it."""


def warn(
    message: str,
    path: Path | str | None = None,
    line: int | None = None,
    *,
    remedy: str = "",
    page_remedy: str | None = None,
) -> None:
    warnings.warn(InputWarning(message, remedy, path, line, page_remedy=page_remedy), stacklevel=2)


def place(path: Path | str | None, line: int | None) -> str:
    if path is None:
        return ""
    return f"{path}: " if line is None else f"{path}, line {line}: "


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
