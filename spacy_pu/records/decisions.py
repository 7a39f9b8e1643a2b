"""The words for a decision, and the columns or the RIS note that spacy-pu adds to a record."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

from spacy_pu.errors import InputError
from spacy_pu.io.tables import column_key
from spacy_pu.records.values import as_strings, as_text

LEADING_COLUMNS = ("decision", "rank", "score", "selected", "status", "duplicate_of")
TRAILING_COLUMNS = ("screened_order", "search_number", "source_file")
RANKING_KEYS = {column_key(name) for name in LEADING_COLUMNS + TRAILING_COLUMNS}
NOTE_PREFIX = "spacy-pu: "
NOTE_KEYS = ("n1", "notes", "note", "annote", "research notes", "rn")

_DISTINCTIVE_KEYS = {"duplicate of", "screened order", "source file"}
# Zotero wraps a note in HTML, and Rayyan joins its own to it.
_NOTE = re.compile(
    rf"(?:^|; | \| )(?:<p>)?{NOTE_PREFIX}(?=\w+=)(.*?)(?:</p>|(?= \| (?:RAYYAN-|USER-NOTES))|$)",
    re.M,
)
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
    word = normalize("NFKC", word).strip().lower().removesuffix(".")
    value, reason = _VALUES.get(word), "".join(rest).strip()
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
    """Return True for include, False for exclude, and None for maybe or an empty cell."""
    return {"include": True, "exclude": False}.get(parse_decision(cell, path, line)[0])


def is_ranking(keys: Collection[str]) -> bool:
    """Whether these column keys are a ranking's. Users delete those that they have no use for."""
    found = RANKING_KEYS.intersection(keys)
    is_trimmed = len(found) + len(found & _DISTINCTIVE_KEYS) >= 5
    return is_trimmed or found >= {"decision", "rank", "selected"}


def split_ranking_columns(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's own fields, and by column key those that spacy-pu added, if any.

    `in note` is true among those if the decision stands in a note, which other tools pass on.
    """
    keys = {name: column_key(name) for name in fields}
    if is_ranking(keys.values()):
        added = {key: fields[name] for name, key in keys.items() if key in RANKING_KEYS}
        return {name: v for name, v in fields.items() if keys[name] not in added}, added
    for name in (name for name, key in keys.items() if key in NOTE_KEYS):
        notes = as_strings(fields[name])
        if note := next(filter(None, map(_NOTE.search, notes)), None):
            break
    else:
        return fields, {}
    parts = _NOTE_FIELD.split(note[1])
    added = dict(zip(map(column_key, parts[1::2]), parts[2::2], strict=True)) | {"in note": True}
    others = (_NOTE.sub("", other).removeprefix(" | ") for other in notes)
    rest = fields | {name: list(filter(None, others))}
    keywords = as_strings(fields.get("KW"))
    if marks := [keyword for keyword in keywords if is_decision_keyword(keyword)]:
        added |= {"decision": marks[-1], "in note": False}  # a reference manager's user decided
        rest["KW"] = [keyword for keyword in keywords if keyword not in marks]
    return {tag: value for tag, value in rest.items() if value != []}, added


def is_decision_keyword(keyword: str) -> bool:
    """Whether a keyword is include, exclude or maybe, perhaps with a reason."""
    return keyword.partition(":")[0].strip().lower() in ("include", "exclude", "maybe")


def as_note(fields: Mapping[str, Any]) -> str:
    """Write fields as the RIS note that `split_ranking_columns` reads."""
    values = {re.sub(r"\W+", "_", name): as_text(value) for name, value in fields.items()}
    # Text that looks like the start of another field gets a space before its equals sign.
    safe = {name: re.sub(r"(;\s\w+)=", r"\1 =", text) for name, text in values.items()}
    return NOTE_PREFIX + "; ".join(f"{name}={text}" for name, text in safe.items())
