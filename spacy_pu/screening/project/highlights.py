"""Finding the team's own words in a record."""

import re
from dataclasses import replace
from functools import lru_cache

from spacy_pu.screening.project.results import Record
from spacy_pu.screening.project.state import State
from spacy_pu.text import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"


def highlights(state: State, record: Record) -> Record:
    """Add the spans of the team's words, which take the place of the ranker's marks there."""
    pattern = _pattern(state.settings["include_words"], state.settings["exclude_words"])
    changes = {}
    for part in ("title", "abstract"):
        matches = pattern.finditer(getattr(record.reference, part))
        spans = [(*match.span(), match.lastgroup) for match in matches]
        marks = getattr(record, f"{part}_marks")
        changes[f"{part}_highlights"] = spans
        changes[f"{part}_marks"] = [
            mark for mark in marks if not any(a < mark[1] and mark[0] < b for a, b, _ in spans)
        ]
    return replace(record, **changes)  # type: ignore[arg-type]


@lru_cache(maxsize=8)
def _pattern(include: str, exclude: str) -> re.Pattern[str]:
    """Match whole words in any case. A star stands for any letters, and the longest phrase wins."""
    phrases = dict.fromkeys(include.splitlines(), "include")
    phrases |= dict.fromkeys(exclude.splitlines(), "exclude")
    groups = []
    for kind in ("exclude", "include"):
        own = sorted((phrase for phrase in phrases if phrases[phrase] == kind), key=len)
        groups.append(f"(?P<{kind}>{'|'.join(map(_expression, own[::-1])) or '(?!)'})")
    return re.compile(rf"(?<!{_LETTER})(?:{'|'.join(groups)})(?!{_LETTER})", re.IGNORECASE)


def _expression(phrase: str) -> str:
    words = (
        re.sub(r"(\\\*)+", r"\\w{0,30}", re.escape(word)) for word in re.split(r"[ -]+", phrase)
    )
    return r"[\s\-‐–]+".join(words)
