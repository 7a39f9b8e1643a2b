"""A field's value as plain text, or as a list of authors or keywords."""

import ast
import html
import json
import re
from contextlib import suppress
from typing import Any

# Every attribute has a value, so `A<B in robins and C>D` holds no tag.
_TAG = re.compile(
    r"<(?P<end>/)?(?P<name>jats:[\w-]+|i|b|u|em|strong|su[bp]|inf|scp?|p|br|h\d|span)"
    r"""(?:\s+[\w:-]+=(?:"[^<>"]*"|'[^<>']*'|[^\s<>"']+))*\s*/?>""",
    re.I,
)
_BLOCK = re.compile(r"(jats:)?(p|br|h\d|title|sec)", re.I)
_ENTITY = re.compile(r"&#?\w+;")  # without the semicolon, `a&para` is text
_SEPARATOR = re.compile(r"[;|\r\n]|(?<!:)//")
_AND = re.compile(r",? (?:and|&) ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?)+[^\W\d_]?|[A-Z](?:[ -]?[A-Z]){0,2}\.?|Jr\.?|Sr\.?")
_MAX_LITERAL_CHARACTERS = 100_000


def strip_markup(text: str) -> str:
    """Remove HTML and JATS markup, and leave comparisons such as `p<0.05 and n>3` whole."""
    if "<" not in text and "&" not in text:
        return " ".join(text.split())
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["end"]}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"]
        if len(name) == 1 and name.lower() not in closed and _is_comparison(tag):
            return tag[0]
        return " " if _BLOCK.fullmatch(name) else ""

    return " ".join(_TAG.sub(replacement, text).split())


def _is_comparison(tag: re.Match[str]) -> bool:
    """Whether a tag stands between two operands, as in `A<B>C` or `0.01<p>0.001`."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    return before.isalnum() and after.isalnum()


def as_text(value: Any, separator: str = "; ") -> str:
    """Return a string as it is, a list of strings joined, and any other value as JSON."""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return separator.join(value)
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_strings(value: Any) -> list[str]:
    """Return each value of a repeated tag, or the only one."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [as_text(item) for item in items]


def split_authors(value: Any) -> tuple[str, ...]:
    """Return one string for each author, spelled as the file has it."""
    names = split_items(value)
    if len(names) == 1 and not isinstance(value, list):
        parts = _AND.split(names[0])
        # "Food and Drug Administration" is one author.
        if all(len(re.findall(r"[^\s,]+", part)) > 1 for part in parts):
            names = [name for part in parts for name in _split_at_commas(part)]
    return tuple(names)


def split_items(value: Any) -> list[str]:
    """Return the items of a list, or of a cell that separates them by semicolons or bars."""
    if isinstance(value, str) and value[:2] in ("['", '["', "[]"):  # as pandas writes a list
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(value) if len(value) < _MAX_LITERAL_CHARACTERS else value
    parts = map(_name, value) if isinstance(value, list) else _SEPARATOR.split(as_text(value))
    return [text for part in parts if (text := " ".join(part.split()))]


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
