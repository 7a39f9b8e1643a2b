"""Reading the user's yes or no from a decision column, or from an RIS record's keywords."""

import re
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.tables import column_key
from spacy_pu.records.values import as_text

LEADING_COLUMNS = ("decision", "rank", "score", "selected", "status", "duplicate_of")
TRAILING_COLUMNS = ("screened_order", "search_number", "source_file")
RANKING_KEYS = {column_key(name) for name in LEADING_COLUMNS + TRAILING_COLUMNS}
NOTE_PREFIX = "spacy-pu: "

_DISTINCTIVE_KEYS = {"duplicate of", "screened order", "source file"}
_NOTE = re.compile(rf"(?:<p>)?{NOTE_PREFIX}(.*?)(?:</p>)?")
_NOTE_FIELD = re.compile(r"(?:^|; )(\w+)=")
_WORDS = {
    "include": ("include", "included", "yes", "y", "1", "1.0", "true", "relevant", "accept"),
    "exclude": (
        *("exclude", "excluded", "no", "n", "0", "0.0", "false", "irrelevant", "reject"),
        "not relevant",
    ),
    "maybe": ("maybe", "unsure", "unclear", "?"),
    "": ("", "undecided", "not seen"),
}
_VALUES = {word: value for value, words in _WORDS.items() for word in words}
_BEFORE_REASON = re.compile(r"[:;(–—]|(?<!\d),|,(?!\d)|\s-")


def split_decision(cell: str) -> tuple[str, str] | None:
    """Return include, exclude, maybe or "", and the reason after it. None is no decision word."""
    word, *rest = _BEFORE_REASON.split(cell.strip(), maxsplit=1)
    value, reason = _VALUES.get(word.strip().lower()), "".join(rest).strip()
    if reason.count(")") > reason.count("("):
        reason = reason.removesuffix(")")
    return None if value is None or (reason and not value) else (value, reason)


def parse_decision(cell: str, path: Path | str | None, line: int | None) -> tuple[str, str]:
    """Like `split_decision`, but a cell that holds no decision is an error."""
    if (decision := split_decision(cell)) is None:
        remedy = "Write yes or no (or include or exclude), or leave it empty."
        raise InputError(f"{cell.strip().lower()!r} is not a decision.", remedy, path, line)
    return decision


def parse_mark(cell: str, path: Path | str | None, line: int | None) -> bool | None:
    return {"include": True, "exclude": False}.get(parse_decision(cell, path, line)[0])


def split_ranking_columns(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's own fields, and by column key those that spacy-pu added, if any."""
    added = {key: v for name, v in fields.items() if (key := column_key(name)) in RANKING_KEYS}
    # Users delete the columns that they have no use for.
    is_trimmed = len(added) + len(added.keys() & _DISTINCTIVE_KEYS) >= 5
    if is_trimmed or added.keys() >= {"decision", "rank", "selected"}:
        return {name: v for name, v in fields.items() if column_key(name) not in added}, added
    notes = as_strings(fields.get("N1")) if "TY" in fields else []
    note = next(filter(None, map(_NOTE.fullmatch, notes)), None)
    if note is None:
        return fields, {}
    parts = _NOTE_FIELD.split(note[1])
    added = dict(zip(map(column_key, parts[1::2]), parts[2::2], strict=True))
    rest = fields | {"N1": [other for other in notes if other != note[0]]}
    keywords = as_strings(fields.get("KW"))
    if marks := [keyword for keyword in keywords if is_decision_keyword(keyword)]:
        added["decision"] = marks[-1]  # how a reference manager's user decides
        rest["KW"] = [keyword for keyword in keywords if keyword not in marks]
    return {tag: value for tag, value in rest.items() if value != []}, added


def is_decision_keyword(keyword: str) -> bool:
    return keyword.partition(":")[0].strip().lower() in ("include", "exclude", "maybe")


def as_note(fields: dict[str, Any]) -> str:
    """Write fields as the RIS note that `split_ranking_columns` reads."""
    values = {re.sub(r"\W+", "_", name): as_text(value) for name, value in fields.items()}
    # Text that looks like the start of another field gets a space before its equals sign.
    safe = {name: re.sub(r"(;\s\w+)=", r"\1 =", text) for name, text in values.items()}
    return NOTE_PREFIX + "; ".join(f"{name}={text}" for name, text in safe.items())


def as_strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [as_text(item) for item in items]
