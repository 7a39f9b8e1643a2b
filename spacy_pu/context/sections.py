"""The sections of a note, such as the one under "Family history:"."""

import re
from collections.abc import Iterator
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
_MARKUP = " \t\r#*_=-"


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
        end = mark.start()
        if mark[0] == "\n":
            start = text.rfind("\n", 0, end) + 1
            if end - start <= _MAX_HEADING_CHARACTERS and ":" not in text[start:end]:
                line = text[start:end]
                words = folded_units(line.strip(_MARKUP))
                flags = index.headings.get(tuple(words))
                is_titled = (line.isupper() or line.istitle()) and tuple(
                    words[-1:]
                ) in index.headings
                if flags is not None or is_titled or line.startswith("#"):
                    yield start, end, flags
            continue
        limit = max(end - _MAX_HEADING_CHARACTERS, 0)
        start = _UP_TO_OPENING.match(text, limit, end).end()  # type: ignore[union-attr]
        words = folded_units(text[start:end].strip(_MARKUP))
        endings = (tuple(words[at:]) for at in range(len(words)))
        if known := next((ending for ending in endings if ending in index.headings), None):
            # Where line ends were lost, a heading follows other words with no mark between.
            first = text[start:end].lower().rfind(known[0]) if len(known) < len(words) else 0
            yield start + max(first, 0), end, index.headings[known]
        elif 0 < len(words) <= _MAX_HEADING_WORDS and not _is_entry(text, start, words, index):
            yield start, end, None


def _is_entry(text: str, start: int, words: list[str], index: CueIndex) -> bool:
    """Whether words before a colon are an entry of a section, like `- Gout:` or `Mother:`."""
    return bool(_BULLET.match(text, start)) or "forward" in index.roles.get(tuple(words[-1:]), ())
