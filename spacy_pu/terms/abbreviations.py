"""Abbreviations that a document defines, found as by Schwartz and Hearst (2003)."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

# What stands in brackets, up to a comma or semicolon: `(MI; n = 12)`. Tokenised text has spaces.
_BRACKETS = re.compile(r"[(\[] ?([^()\[\];\n]{2,120}?) ?([)\];]|, )")
_WORD = re.compile(r"[^\W_]+")
_NEXT_ITEM = re.compile(r"[^()\[\],;\n]{0,40}")
_YEAR = re.compile(r"(?:1[89]|20)\d\d[a-z]?")
_PREVIOUS_NUMERAL = {"II": "I", "III": "II", "IV": "III", "VI": "V"}
_CLAUSE_START = re.compile(r".*(?:[.;:!?] |\n)", re.DOTALL)
MAX_SHORT_FORM = 10  # characters
MAX_LONG_CHARACTERS = 200
_MAX_SEARCHES = 50  # up to here, searching for each short form is quicker than reading every word
MAX_SKIPPED_LETTERS = 4  # of a word that gives an acronym no letter, like `of` or `with`


class Definition(NamedTuple):
    """A short form, and the characters of its long form."""

    short: str
    start: int
    end: int


def is_acronym(text: str) -> bool:
    """Whether a text is an acronym or a symbol, like `AT`, `HFrEF` or `S3`, and not a word."""
    return (
        len(text) <= MAX_SHORT_FORM
        and " " not in text.replace(" - ", "-")
        and (capitals := sum(map(str.isupper, text))) > 0
        and capitals + sum(map(str.isdigit, text)) > max(sum(map(str.islower, text)), 1)
    )


def abbreviates(short: str, name: str) -> bool:
    """Whether a name, from its first word on, has a short form's letters and digits in order."""
    letters = [character for character in short.lower() if character.isalnum()]
    rest = iter(name := name.lower())
    return name.startswith(tuple(letters[:1])) and all(letter in rest for letter in letters)


@lru_cache(maxsize=2)  # each component of a pipeline asks in turn
def find_definitions(text: str) -> Mapping[str, Definition]:
    """The first definition of each short form: `long form (SF)` or `SF (long form)`."""
    found: dict[str, Definition] = {}
    for match in _BRACKETS.finditer(text):
        inside, left = match[1], max(match.start() - MAX_LONG_CHARACTERS, 0)
        before = text[left : match.start()].rstrip()
        if _is_short_form(inside):
            start = _long_form_start(inside, before)
            if start is not None and not _is_chance(match, before[start:]):
                found.setdefault(inside, Definition(inside, left + start, left + len(before)))
            continue
        short = before.rsplit(None, 1)[-1] if before else ""
        if short.isupper() and _is_short_form(short) and _long_form_start(short, inside) == 0:
            found.setdefault(short, Definition(short, *match.span(1)))
    return found


def _is_chance(bracket: re.Match[str], long_form: str) -> bool:
    """Whether a bracket is a citation, a place or an enumeration whose letters happen to fit."""
    short, words = bracket[1], _WORD.findall(long_form.lower())
    following = _NEXT_ITEM.match(bracket.string, bracket.end())[0].strip()  # type: ignore[index]
    goes_on = bracket[2] not in ")]"
    if goes_on and _YEAR.fullmatch(following):
        return True
    if short in _PREVIOUS_NUMERAL and f"({_PREVIOUS_NUMERAL[short]})" in _before(bracket):
        return True
    if bracket[2] == ", " and is_acronym(following) and following.isalpha():
        return True
    if len(words) == 1 or not (bracket[2] == ", " or (short.istitle() and short.isalpha())):
        return False
    # It looks like a name or a list, so it must be made of the words' initials to count.
    letters = iter(short.lower())
    return not all(word[0] in letters for word in words if len(word) > MAX_SKIPPED_LETTERS)


def _before(bracket: re.Match[str]) -> str:
    return bracket.string[max(bracket.start() - 5 * MAX_LONG_CHARACTERS, 0) : bracket.start()]


def find_uses(
    text: str, definitions: Mapping[str, Definition]
) -> Iterator[tuple[int, int, Definition]]:
    """Each place where a short form stands, in the singular or the plural, with its definition."""
    forms = {}
    for short, definition in definitions.items():
        if short[-1].isupper() or (short[-1] == "s" and short[:-1].isupper() and len(short) > 2):
            forms[short + "s" if short[-1].isupper() else short[:-1]] = definition
    forms |= definitions
    for start, end in _find_forms(text, forms):
        yield start, end, forms[text[start:end]]


def _find_forms(text: str, forms: Collection[str]) -> Iterator[tuple[int, int]]:
    """The disjoint places where these short forms stand as whole words, the longest first."""
    # There may be thousands, so they are looked up by their first word.
    by_first_word: dict[str, list[str]] = {}
    for form in sorted(forms, key=len, reverse=True):
        by_first_word.setdefault(_WORD.findall(form)[0], []).append(form)
    words = _WORD.finditer(text)
    if len(by_first_word) <= _MAX_SEARCHES:
        starts = sorted(at for word in by_first_word for at in _word_starts(text, word))
        words = (_WORD.match(text, at) for at in starts)  # type: ignore[misc]
    end = 0
    for word in words:
        for form in by_first_word.get(word[0], ()):
            start, stop = word.start(), word.start() + len(form)
            if (
                start >= end
                and text.startswith(form, start)
                and not text[stop : stop + 1].isalnum()
            ):
                end = stop
                yield start, stop


def _word_starts(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        if not text[max(at - 1, 0) : at].isalnum():
            yield at


def naming_span(definition: Definition, spans: Sequence[tuple[Any, ...]]) -> int | None:
    """Which of some ordered, disjoint spans names what the long form names, if any.

    That is the one that holds its last word: `acute [renal failure]`, but not `[insulin] receptor`.
    """
    at = bisect_right(spans, (definition.end,)) - 1
    return at if at >= 0 and spans[at][1] >= definition.end else None


def _is_short_form(text: str) -> bool:
    words = text.replace(" - ", "-").split()
    return (
        2 <= len("".join(words)) <= MAX_SHORT_FORM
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
