"""Reading the user's yes or no from a decision column, or from an RIS record's keywords."""

import re
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.records import as_text
from spacy_pu.io.tables import column_key

LEADING_COLUMNS = ("decision", "rank", "score", "selected", "status", "duplicate_of")
TRAILING_COLUMNS = ("screened_order", "source_file")
RANKING_KEYS = {column_key(name) for name in LEADING_COLUMNS + TRAILING_COLUMNS}

_NOTE = re.compile(r"(?:<p>)?spacy-pu: (.*?)(?:</p>)?")
_YES = ("include", "included", "yes", "y", "1", "1.0", "true", "relevant", "accept")
_NO = ("exclude", "excluded", "no", "n", "0", "0.0", "false", "irrelevant", "reject")
_UNDECIDED = ("", "maybe", "unsure", "?")


def parse_mark(cell: str, path: Path | str | None, line: int | None) -> bool | None:
    mark = cell.strip().lower()
    if mark not in _YES + _NO + _UNDECIDED:
        remedy = "Write yes or no (or include or exclude), or leave it empty."
        raise InputError(f"{mark!r} is not a decision.", remedy, path, line)
    return None if mark in _UNDECIDED else mark in _YES


def split_ranking_columns(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's own fields, and by column key those that a ranking added, if any.

    Only a ranking is trusted with decisions: in another file, that column may mean anything.
    """
    added = {column_key(name): v for name, v in fields.items() if column_key(name) in RANKING_KEYS}
    if added.keys() >= {"decision", "rank", "selected"}:
        return {name: v for name, v in fields.items() if column_key(name) not in added}, added
    notes = as_strings(fields.get("N1")) if "TY" in fields else []
    note = next(filter(None, map(_NOTE.fullmatch, notes)), None)
    if note is None:
        return fields, {}
    added = {column_key(name): value for name, value in re.findall(r"(\w+)=([^;]*)", note[1])}
    for keyword in as_strings(fields.get("KW")):  # how a reference manager's user decides
        if keyword.lower() in ("include", "exclude"):
            added["decision"] = keyword
    rest = fields | {"N1": [other for other in notes if other != note[0]]}
    return {tag: value for tag, value in rest.items() if value != []}, added


def as_strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [as_text(item) for item in items]
