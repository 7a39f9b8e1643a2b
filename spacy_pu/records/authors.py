"""Splitting a cell that lists authors or keywords."""

import ast
import re
from typing import Any

from spacy_pu.records.values import as_text

_SEPARATOR = re.compile(r"[;|\r\n]|(?<!:)//")
_AND = re.compile(r",? (?:and|&) ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?)+[^\W\d_]?|[A-Z](?:[ -]?[A-Z]){0,2}\.?|Jr\.?|Sr\.?")
_MAX_LITERAL_CHARACTERS = 100_000


def split_authors(value: Any) -> tuple[str, ...]:
    """Return one string for each author, spelled as the file has it."""
    names = _items(value)
    if len(names) == 1 and not isinstance(value, list):
        parts = _AND.split(names[0])
        # "Food and Drug Administration" is one author.
        if all(len(re.findall(r"[^\s,]+", part)) > 1 for part in parts):
            names = [name for part in parts for name in _split_at_commas(part)]
    return tuple(names)


def split_keywords(value: Any) -> tuple[str, ...]:
    """Return the items of a list, or of a cell that separates them by semicolons or bars."""
    return tuple(_items(value))


def _items(value: Any) -> list[str]:
    if isinstance(value, str) and value[:2] in ("['", '["', "[]"):  # as pandas writes a list
        value = _as_list(value)
    parts = map(_name, value) if isinstance(value, list) else _SEPARATOR.split(as_text(value))
    return [text for part in parts if (text := " ".join(part.split()))]


def _as_list(text: str) -> Any:
    try:
        return ast.literal_eval(text) if len(text) < _MAX_LITERAL_CHARACTERS else text
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _name(item: Any) -> str:
    if not isinstance(item, dict):
        return item if isinstance(item, str) else "" if item is None else str(item)
    parts = (item.get(key) for key in ("family", "given", "literal", "name"))  # CSL JSON
    return ", ".join(as_text(part) for part in parts if part)


def _split_at_commas(text: str) -> list[str]:
    """Split `Reed AB, Vole C` and `Reed, A. B., Vole, C.`, but not `Reed, Ann`."""
    names: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if names and _INITIALS.fullmatch(part):
            names[-1] += f", {part}"
        else:
            names.append(part)
    words = [name.split() for name in names]
    has_initials = all(any(map(_INITIALS.fullmatch, name)) for name in words)
    if all(len(name) > 1 for name in words) and (has_initials or len(names) > 2):
        return names
    return names if len(names) > 2 and len(words[0]) > 1 else [text]
