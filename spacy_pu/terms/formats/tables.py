"""Reading terms from a table: with ids and synonyms, or with the user's yes and no."""

import re
from collections import Counter
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import Row, Table, column_key
from spacy_pu.records.decisions import parse_mark
from spacy_pu.terms.formats.columns import Positions, TermColumns, find_columns, names_terms
from spacy_pu.terms.formats.concepts import Fact, Numbered
from spacy_pu.terms.formats.lists import unquoted
from spacy_pu.terms.rules import check_case
from spacy_pu.terms.term import Term
from spacy_pu.text import is_blank

__all__ = ["decision_on", "names_terms", "read_term_table"]

_BETWEEN_SYNONYMS = re.compile(r'[|\r\n]|;(?![^()]*\))|(?<="), (?=")')
_COMMA = re.compile(r",\s|(?<=[^\W\d_]{3}),")
# How R, pandas, databases and people write an empty cell. `Na` is sodium.
_EMPTY = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "none", "\\N"}
_EMPTY |= {"-", "--", "\u2013", "\u2014", "."}
_LISTED = "listed"  # in a decision column, a term of the user's own list


def read_term_table(table: Table, path: Path, given: TermColumns) -> Numbered:
    """Yield each term and synonym with its line. Without a label column, labels are empty."""
    found = find_columns(table, given, path)
    # Only convert-terms writes a column `case rule`; `case` could mean anything.
    decision, rule = table.column(["decision"]), table.column(["case rule"])
    obsolete = table.column(["obsolete", "is obsolete", "deprecated"])
    columns = [found.term, found.label, found.id, decision, rule, obsolete]
    rows = list(table.rows)
    if (status := table.column(["name status"])) is not None:  # MedCAT marks preferred names P
        rows.sort(key=lambda row: row[1][status].strip() != "P")
    separators = {at: _synonym_separator(table, rows, at, found, path) for at in found.synonyms}
    has_one_name = column_key(table.header[found.term]) in ("term", "pattern")
    if not found.synonyms and not any(table.header):
        _warn_of_unread_lists(rows, found, path)
    left_out: Counter[str] = Counter()
    for line, cells in rows:
        text, label, identifier, mark, case, is_obsolete = [
            "" if at is None else without_formula_guard(cells[at].strip()) for at in columns
        ]
        is_reviewed = decision is not None and mark.lower() != _LISTED
        accepted = parse_mark(mark, path, line) if is_reviewed else True
        if accepted is None:
            continue
        if is_obsolete.lower() in ("true", "yes", "1"):
            left_out["obsolete term(s)"] += 1
            continue
        if is_blank(text) or (found.label is not None and is_blank(label)):
            cause = f"This row has no {'term' if is_blank(text) else 'label'}."
            raise InputError(cause, "Fill it in, or delete the row.", path, line)
        if case:
            check_case(case, path, line)
        if rule is None and identifier in _EMPTY:
            identifier = ""
        names = [text] if has_one_name else text.split("|")
        for at, between in separators.items():
            if cells[at].strip() not in _EMPTY:
                names.extend(map(unquoted, between.split(cells[at])))
        for name in dict.fromkeys(map(str.strip, names)):
            if not is_blank(name):
                marks = not accepted, accepted and is_reviewed
                yield line, Term(name, label, identifier, case, *marks)
        if found.tree_numbers is not None and identifier:
            for number in re.findall(r"[\w.]+", cells[found.tree_numbers]):
                yield line, Fact(identifier, "tree number", number)
    yield None, left_out


def decision_on(term: Term) -> str:
    return "no" if term.rejected else "yes" if term.confirmed else _LISTED


def _synonym_separator(
    table: Table, rows: list[Row], column: int, found: Positions, path: Path
) -> re.Pattern[str]:
    """Choose what separates a column's synonyms. A comma may be part of a name, so it is last."""
    key = column_key(table.header[column])
    if key.endswith("by bars"):
        return re.compile(r"\|")
    if any(_BETWEEN_SYNONYMS.search(cells[column]) for _, cells in rows):
        return _BETWEEN_SYNONYMS
    if key.endswith("symbols"):
        return re.compile(",")
    # Among several columns, one with a name like `synonym 2` holds one name a cell.
    if len(found.synonyms) == 1 or key in ("synonyms", "aliases"):
        for line, cells in rows:
            if _COMMA.search(cell := cells[column]):
                remedy = "If the commas belong to the names, end one cell with a |."
                warn(f"Took commas to separate synonyms, as in {cell[:60]!r}. {remedy}", path, line)
                return _COMMA
    return _BETWEEN_SYNONYMS


def _warn_of_unread_lists(rows: list[Row], found: Positions, path: Path) -> None:
    """Point out a column with bars in a table that has no header to tell synonyms by."""
    for line, cells in rows:
        for at, cell in enumerate(cells):
            if "|" in cell and at not in (found.term, found.label, found.id):
                remedy = f"If it holds synonyms, give --synonym-column {at + 1}."
                message = f"Did not read column {at + 1}, with {cell[:60]!r}."
                warn(message, path, line, remedy=remedy, page_remedy="Head it `synonyms`.")
                return
