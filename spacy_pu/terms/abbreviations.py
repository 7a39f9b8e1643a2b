"""Abbreviations that a document defines, found as by Schwartz and Hearst (2003)."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

# What stands in brackets, up to a comma or semicolon: `(MI; n = 12)`. Tokenised text has spaces.
_BRACKETS = re.compile(r"[(\[] ?([^()\[\];\n]{2,120}?) ?(?:[)\];]|, )")
_WORD = re.compile(r"[^\W_]+")
_CLAUSE_START = re.compile(r".*(?:[.;:!?] |\n)", re.DOTALL)
MAX_SHORT_CHARACTERS = 10
MAX_LONG_CHARACTERS = 200


class Definition(NamedTuple):
    """A short form, and the characters of its long form."""

    short: str
    start: int
    end: int


def find_definitions(text: str) -> dict[str, Definition]:
    """The first definition of each short form: `long form (SF)` or `SF (long form)`."""
    found: dict[str, Definition] = {}
    for match in _BRACKETS.finditer(text):
        inside, left = match[1], max(match.start() - MAX_LONG_CHARACTERS, 0)
        before = text[left : match.start()].rstrip()
        if _is_short_form(inside):
            if (start := _long_form_start(inside, before)) is not None:
                found.setdefault(inside, Definition(inside, left + start, left + len(before)))
            continue
        short = before.rsplit(None, 1)[-1] if before else ""
        if short.isupper() and _is_short_form(short) and _long_form_start(short, inside) == 0:
            found.setdefault(short, Definition(short, *match.span(1)))
    return found


def find_uses(
    text: str, definitions: Mapping[str, Definition]
) -> Iterator[tuple[int, int, Definition]]:
    """Each place where a short form stands, in the singular or the plural, with its definition."""
    forms = {}
    for short, definition in definitions.items():
        if short[-1].isupper() or (short[-1] == "s" and short[:-1].isupper() and len(short) > 2):
            forms[short + "s" if short[-1].isupper() else short[:-1]] = definition
    forms |= definitions
    # A document may define thousands, so they are looked up by their first word.
    by_first_word: dict[str, list[str]] = {}
    for form in sorted(forms, key=len, reverse=True):
        by_first_word.setdefault(_WORD.findall(form)[0], []).append(form)
    end = 0
    for word in _WORD.finditer(text) if forms else ():
        for form in by_first_word.get(word[0], ()):
            start, stop = word.start(), word.start() + len(form)
            if (
                start >= end
                and text.startswith(form, start)
                and not text[stop : stop + 1].isalnum()
            ):
                end = stop
                yield start, stop, forms[form]


def naming_span(definition: Definition, spans: Sequence[tuple[int, int]]) -> int | None:
    """Which of some ordered, disjoint spans names what the long form names, if any.

    That is the one that holds its last word: `acute [renal failure]`, but not `[insulin] receptor`.
    """
    at = bisect_right(spans, (definition.end, 0)) - 1
    return at if at >= 0 and spans[at][1] >= definition.end else None


def _is_short_form(text: str) -> bool:
    words = text.replace(" - ", "-").split()
    return (
        2 <= len("".join(words)) <= MAX_SHORT_CHARACTERS
        and len(words) <= 2
        and text[0].isalnum()
        and any(map(str.isupper, text))
        and not re.search("[=<>%]", text)
    )


def _long_form_start(short: str, text: str) -> int | None:
    """Where the shortest ending of `text` starts that holds the short form's letters in order."""
    letters = [character.lower() for character in short if character.isalnum()]
    clause = _CLAUSE_START.match(text)
    first, at = clause.end() if clause else 0, len(text)
    for number in reversed(range(len(letters))):
        at -= 1
        while at >= first and (
            text[at].lower() != letters[number]
            or (not number and text[max(at - 1, 0) : at].isalnum())
        ):
            at -= 1
        if at < first:
            return None
    long_form = text[at:]
    words = _WORD.findall(long_form)
    fits = len(long_form) > len(short) and len(words) <= min(len(letters) + 5, 2 * len(letters))
    return at if fits and short not in words else None
