"""The sections of a note, such as the one under "Family history:"."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from spacy_pu.context.rules import CueIndex
from spacy_pu.text import folded_units

_MAX_HEADING_WORDS = 6
_MAX_HEADING_CHARACTERS = 60
_COLON_OR_LINE_END = re.compile(r"[:：](?!\d)|\n")
_UP_TO_OPENING = re.compile(r"(?:.*[.;:：!?。\n])?", re.DOTALL)
_BLANK_LINE = re.compile(r"\S[^\S\n]*\n[^\S\n]*\n")
_LAST_LINE = re.compile(
    rf"{_BLANK_LINE.pattern}|[^\W\d]\.[^\S\n]*\n(?![^\S\n]*(?:[-*•·–]|\d+[.)]))"
)
_RUNS_IN = re.compile(r"[:：][ \t*]*\w")
_BULLET = re.compile(r"\s*(?:[-*•·–]\s|\d+\))")
_REMEMBERED = 1_000
_MARKUP = " \t\r#*_=-"

_Heading = tuple[int, frozenset[str] | None]  # where it starts, and its flags


class Section(NamedTuple):
    """The place of a heading, the end of its text, and the flags that it sets there."""

    start: int
    body: int
    end: int
    flags: frozenset[str]


def find_sections(text: str, index: CueIndex) -> list[Section]:
    """Return the known headings' sections. Each ends at any other heading, or at a blank line.

    One that starts on its heading's line also ends where a sentence ends a line.
    """
    headings = list(_headings(text, index))
    ends = [start for start, *_ in headings[1:]] + [len(text)]
    sections = []
    for (start, body, flags), end in zip(headings, ends, strict=False):
        if flags is not None:
            pattern = _LAST_LINE if _RUNS_IN.match(text, body) else _BLANK_LINE
            blank = pattern.search(text, body + 1, end) if flags else None
            sections.append(Section(start, body, blank.end() if blank else end, flags))
    return sections


def _headings(text: str, index: CueIndex) -> Iterator[tuple[int, int, frozenset[str] | None]]:
    """Yield the place and the flags of each heading. An unknown one has None."""
    for mark in _COLON_OR_LINE_END.finditer(text):
        end, is_line = mark.start(), mark[0] == "\n"
        if is_line:
            start = text.rfind("\n", 0, end) + 1
            if end - start > _MAX_HEADING_CHARACTERS or ":" in text[start:end]:
                continue
        else:
            limit = max(end - _MAX_HEADING_CHARACTERS, 0)
            start = _UP_TO_OPENING.match(text, limit, end).end()  # type: ignore[union-attr]
        if found := (_line_heading if is_line else _colon_heading)(text[start:end], index):
            yield start + found[0], end, found[1]


@lru_cache(maxsize=_REMEMBERED)
def _line_heading(line: str, index: CueIndex) -> _Heading | None:
    """The heading that a line with no colon is, if any."""
    words = tuple(folded_units(line.strip(_MARKUP)))
    is_titled = (line.isupper() or line.istitle()) and words[-1:] in index.headings
    if words in index.headings or is_titled or line.startswith("#"):
        return 0, index.headings.get(words)
    return None


@lru_cache(maxsize=_REMEMBERED)
def _colon_heading(opening: str, index: CueIndex) -> _Heading | None:
    """The heading in the words before a colon. `- Gout:` and `Mother:` are only entries."""
    words = tuple(folded_units(opening.strip(_MARKUP)))
    for at in range(len(words)):
        # Where line ends were lost, a heading follows other words with no mark between.
        if words[at:] in index.headings:
            return max(opening.lower().rfind(words[at]), 0) if at else 0, index.headings[words[at:]]
    is_entry = _BULLET.match(opening) or "forward" in index.roles.get(words[-1:], ())
    return (0, None) if 0 < len(words) <= _MAX_HEADING_WORDS and not is_entry else None
