"""The yes or no that a user writes in a table's decision column."""

from pathlib import Path

from spacy_pu.errors import InputError

_YES = ("include", "included", "yes", "y", "1", "1.0", "true", "relevant", "accept")
_NO = ("exclude", "excluded", "no", "n", "0", "0.0", "false", "irrelevant", "reject")
_MARKS: dict[str, bool | None] = (
    dict.fromkeys(_YES, True)
    | dict.fromkeys(_NO, False)
    | dict.fromkeys(("", "maybe", "unsure", "?"))
)


def parse_mark(cell: str, path: Path | str | None, line: int | None) -> bool | None:
    mark = cell.strip().lower()
    if mark not in _MARKS:
        remedy = "Write yes or no (or include or exclude), or leave it empty."
        raise InputError(f"{mark!r} is not a decision.", remedy, path, line)
    return _MARKS[mark]
