"""Reading the yes and no that a user has written beside the terms of a table."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import Row, column_key
from spacy_pu.records.decisions import parse_mark, split_decision
from spacy_pu.terms.term import Term

LISTED = "listed"  # a term of the user's own list, which is neither accepted nor rejected

# Not `valid`, `approved` or `accepted`, which terminologies use for facts about their concepts.
_OTHER_NAMES = re.compile(
    r"(is (it |this )?)?(correct|ok|okay)( y(es)? no?)?|(accept|keep)( y(es)? no?)?|y(es)? no?"
    r"|accept reject|(my |review |reviewer |final )?(decision|verdict|judge?ment)s?( y(es)? no?)?"
)
# Beside the words of screening decisions. An `x` or a `-` could mean either.
_OTHER_WORDS = {
    **dict.fromkeys(("correct", "right", "ok", "keep", "accepted", "t", "✓", "✔", "✅"), "yes"),
    **dict.fromkeys(("incorrect", "wrong", "drop", "rejected", "f", "✗", "✘", "❌"), "no"),
    **dict.fromkeys(("ja", "oui", "si", "sí", "wahr", "vrai", "verdadero"), "yes"),
    **dict.fromkeys(("nein", "nee", "non", "falsch", "faux", "falso"), "no"),
}


def mark_reader(
    header: Sequence[str], rows: Sequence[Row], path: Path
) -> Callable[[int, list[str]], str | None]:
    """Return a function that gives a row's "yes", "no" or "listed", or None to leave it out.

    An unmarked row is left out if the table has a column `decision`, and is listed otherwise.
    A column with another usual name, such as `correct?`, counts if it holds any mark.
    """
    keys = list(map(column_key, header))
    columns = [
        at
        for at, key in enumerate(keys)
        if key == "decision"
        or (_OTHER_NAMES.fullmatch(key) and any(_is_mark(cells[at]) for _, cells in rows))
    ]
    unmarked = None if "decision" in keys else LISTED

    def read(line: int, cells: list[str]) -> str | None:
        marks = {_mark(cells[at], path, line): header[at] for at in columns}
        if "yes" in marks and "no" in marks:
            cause = f"This row has yes under {marks['yes']!r}, and no under {marks['no']!r}."
            raise InputError(cause, "Make them agree, or delete one column.", path, line)
        return next((mark for mark in ("yes", "no", LISTED) if mark in marks), unmarked)

    return read if columns else lambda line, cells: LISTED


def decision_on(term: Term) -> str:
    """What a term has in a `decision` column."""
    return "no" if term.rejected else "yes" if term.confirmed else LISTED


def _mark(cell: str, path: Path, line: int) -> str | None:
    if (word := _word(cell)) == LISTED:
        return LISTED
    if word in _OTHER_WORDS:
        return _OTHER_WORDS[word]
    accepted = parse_mark(word, path, line)
    return None if accepted is None else "yes" if accepted else "no"


def _is_mark(cell: str) -> bool:
    decision, _ = split_decision(word := _word(cell)) or ("", "")
    return word in _OTHER_WORDS or decision in ("include", "exclude")


def _word(cell: str) -> str:
    return without_formula_guard(cell.strip()).lower().removesuffix("\ufe0f")  # an emoji's style
