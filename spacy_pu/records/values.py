"""A field's value as text."""

import html
import json
import re
from typing import Any

# Every attribute has a value, so `A<B in robins and C>D` holds no tag.
_TAG = re.compile(
    r"<(?P<end>/)?(?P<name>jats:[\w-]+|i|b|u|em|strong|su[bp]|inf|scp?|p|br|h\d|span)"
    r"""(?:\s+[\w:-]+=(?:"[^<>"]*"|'[^<>']*'|[^\s<>"']+))*\s*/?>""",
    re.I,
)
_BLOCK = re.compile(r"(jats:)?(p|br|h\d|title|sec)", re.I)
_ENTITY = re.compile(r"&#?\w+;")  # without the semicolon, `a&para` is text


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
