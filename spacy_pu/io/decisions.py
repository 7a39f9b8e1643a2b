"""The yes or no that a user writes in a table's decision column."""

import re
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.record_fields import as_text
from spacy_pu.io.tables import column_key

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


RANKING_COLUMNS = {"decision", "rank", "selected"}


_NOTE = re.compile(r"(?:<p>)?spacy-pu: (.*?)(?:</p>)?")


def has_ranking_note(fields: dict[str, Any]) -> bool:
    return "TY" in fields and any(map(_NOTE.fullmatch, as_strings(fields.get("N1"))))


def split_ranking_note(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """In a reference manager, the user decides by adding the keyword include or exclude."""
    notes = as_strings(fields["N1"])
    note = next(match for match in map(_NOTE.fullmatch, notes) if match)
    own = {column_key(name): value for name, value in re.findall(r"(\w+)=([^;]*)", note[1])}
    for keyword in as_strings(fields.get("KW")):
        if keyword.lower() in ("include", "exclude"):
            own["decision"] = keyword
    rest = fields | {"N1": [other for other in notes if other != note[0]]}
    return {tag: value for tag, value in rest.items() if value != []}, own


def as_strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [as_text(item) for item in items]
