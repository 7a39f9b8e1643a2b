"""Reading terms from a table: with ids and synonyms, or with the user's yes and no."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.decisions import parse_mark
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import Row, Table, column_key
from spacy_pu.terms.matcher import check_case
from spacy_pu.terms.term import Term
from spacy_pu.text import is_blank

_TERM = ("term", "terms", "pattern", "preferred term", "preferred name", "name")
_LABEL = ("label", "labels", "entity type", "type", "category", "class")
_ID = ("id", "concept id", "term id", "identifier", "cui", "code")
_SYNONYMS = re.compile(r"(exact )?(synonyms?|alias(es)?)( ?\d+)?")
_BETWEEN_SYNONYMS = re.compile(r"[|;\r\n]")
_LISTED = "listed"  # in a decision column, a term of the user's own list


@dataclass(frozen=True)
class TermColumns:
    """The columns of a term table, each by its name or by its number, counted from 1."""

    term: str | None = None
    id: str | None = None
    synonyms: Sequence[str] = ()
    label: str | None = None


def names_terms(keys: set[str]) -> bool:
    return not keys.isdisjoint(_TERM)


def has_term_and_label_columns(keys: set[str]) -> bool:
    return names_terms(keys) and not keys.isdisjoint(_LABEL)


def read_term_table(table: Table, path: Path) -> Iterator[tuple[int, Term]]:
    """Yield each term and synonym with its line. Without a label column, labels are empty."""
    columns = [table.column(names) for names in (_TERM, _LABEL, _ID, ["decision"])]
    has_labels, has_decisions = columns[1] is not None, columns[3] is not None
    # Only convert-terms writes a column of this name; `case` could mean anything.
    columns.append(table.column(["case rule"]))
    lists = [at for at, name in enumerate(table.header) if _SYNONYMS.fullmatch(column_key(name))]
    rows = list(table.rows) if lists else table.rows
    between = _synonym_separator(rows, lists, path) if isinstance(rows, list) else _BETWEEN_SYNONYMS
    for line, cells in rows:
        text, label, identifier, mark, case = (
            "" if at is None else without_formula_guard(cells[at].strip()) for at in columns
        )
        is_reviewed = has_decisions and mark.lower() != _LISTED
        accepted = parse_mark(mark, path, line) if is_reviewed else True
        if accepted is None:
            continue
        if is_blank(text) or (has_labels and is_blank(label)):
            cause = f"This row has no {'term' if is_blank(text) else 'label'}."
            raise InputError(cause, "Fill it in, or delete the row.", path, line)
        if case:
            check_case(case, path, line)
        for name in (text, *(part for at in lists for part in between.split(cells[at]))):
            if not is_blank(name):
                marks = not accepted, accepted and is_reviewed
                yield line, Term(name.strip(), label, identifier, case, *marks)


def decision_on(term: Term) -> str:
    return "no" if term.rejected else "yes" if term.suggested else _LISTED


def _synonym_separator(rows: list[Row], columns: list[int], path: Path) -> re.Pattern[str]:
    """Choose what separates synonyms. A comma may be part of a name, so it comes last."""
    cells = [(line, cells[at]) for line, cells in rows for at in columns]
    comma = re.compile(r",\s|(?<=[^\W\d_]{3}),")
    if len(columns) == 1 and not any(_BETWEEN_SYNONYMS.search(cell) for _, cell in cells):
        for line, cell in cells:
            if comma.search(cell):
                remedy = "If the commas belong to the names, end one cell with a |."
                warn(f"Took commas to separate synonyms, as in {cell[:60]!r}. {remedy}", path, line)
                return comma
    return _BETWEEN_SYNONYMS
