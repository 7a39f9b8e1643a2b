"""Reading terms from a table: with ids, synonyms and parents, or with the user's yes and no."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.spreadsheets import without_formula_guard
from spacy_pu.io.tables import Row, Table, column_key
from spacy_pu.terms.formats.cells import EMPTY, split_ids, synonym_splitter
from spacy_pu.terms.formats.columns import Positions, TermColumns, find_columns, names_terms
from spacy_pu.terms.formats.concepts import EDGE_RELATIONS, Fact, Numbered
from spacy_pu.terms.formats.marks import mark_reader
from spacy_pu.terms.rules import check_case
from spacy_pu.terms.term import KINDS, NIL, Term
from spacy_pu.text import is_blank

__all__ = ["names_terms", "read_term_table"]

_BETWEEN_IDS = re.compile(r"[,\s]+")
_KIND_OF_CELL = {cell: kind for kind in KINDS for cell in (kind, f"has{kind}synonym")}
_YES, _NO = {"true", "t", "yes", "y", "1", "1.0"}, {"false", "f", "no", "n", "0", "0.0"}
# A drug that is plainly `withdrawn` or `discontinued` still has its name.
_RETIRED = {"inactive", "not active", "retired", "obsolete", "deprecated", "deleted", "superseded"}
_RETIRED |= {"replaced", "entry withdrawn", "symbol withdrawn"}
_SUCCESSOR_COLUMNS = ("replaced by", "replacedby", "replaced by id", "superseded by", "merged into")
# The columns that can retire a row, each with the values that do.
_STATUS_COLUMNS = {
    re.compile(r"(is ?)?(obsolete|deprecated|retired|inactive|deleted)"): _YES | _RETIRED,
    re.compile(r"(is ?)?active( flag)?"): _NO | _RETIRED,
    re.compile(r"((concept|term|code|description|record|entry) ?)?status"): _RETIRED,
    re.compile(r"invalid reason"): {"d", "u"},  # OMOP's deleted and updated
}


def read_term_table(table: Table, path: Path, given: TermColumns) -> Numbered:
    """Yield each term, synonym and fact with its line. Without a label column, labels are empty."""
    rows, keys = list(table.rows), list(map(column_key, table.header))
    if table.header[0].startswith("#"):  # the comments around such a header go on below it
        rows = [row for row in rows if not row[1][0].startswith("#") or any(row[1][1:])]
    found = find_columns(table, rows, given, path)
    # Only convert-terms writes a column `case rule`; `case` could mean anything.
    rule, read_mark = table.column(["case rule"]), mark_reader(table.header, rows, path)
    kinds = table.column(["synonym kind", "synonym scope", "synonym type", "scope"])
    successor = table.column(_SUCCESSOR_COLUMNS) if found.id is not None else None
    ids = set() if successor is None else {cells[found.id or 0].strip() for _, cells in rows}
    columns = [found.term, found.label, found.id, rule]
    if (status := table.column(["name status"])) is not None:  # MedCAT marks preferred names P
        rows.sort(key=lambda row: row[1][status].strip() != "P")
    is_only = len(found.synonyms) == 1
    synonyms = [
        (at, synonym_splitter(keys[at], rows, at, path, is_only=is_only), _kind_in(keys[at]))
        for at in found.synonyms
    ]
    has_one_name, is_retired = keys[found.term] in ("term", "pattern"), _status_test(keys, rows)
    edges = [at for at, relation in found.relations.items() if relation in EDGE_RELATIONS]
    is_named_by_term = found.id is None and any(
        cells[at].strip() not in EMPTY for at in edges for _, cells in rows
    )
    if not found.synonyms and not any(table.header):
        _warn_of_unread_lists(rows, found, path)
    left_out: Counter[str] = Counter()
    spellings: dict[str, str] = {}  # a label that is typed in several cases keeps its first
    present = [(n, at) for n, at in enumerate(columns) if at is not None]
    last, stated = None, itemgetter(*found.relations or [0])
    for line, cells in rows:
        values = [""] * len(columns)
        for n, at in present:
            cell = cells[at].strip()
            values[n] = without_formula_guard(cell) if "'" in cell else cell
        text, label, identifier, case = values
        label = spellings.setdefault(label.casefold(), label)
        if (mark := read_mark(line, cells)) is None:
            continue
        rejected, confirmed = mark == "no", mark == "yes"
        successors: Sequence[str] = ()
        if successor is not None and cells[successor]:
            successors = [i for i in split_ids(cells[successor]) if i in ids and i != identifier]
        if successors or (is_retired and is_retired(cells)):
            left_out["obsolete term(s)"] += 1
            yield from ((line, Fact(one, "alternate", identifier)) for one in successors)
            continue
        no_concept = confirmed and identifier.upper() == NIL
        if no_concept or (rule is None and identifier in EMPTY):
            identifier = ""
        kind = "" if kinds is None else _KIND_OF_CELL.get(cells[kinds].strip().lower(), "")
        names = {text: kind} if has_one_name else {n.strip(): kind for n in text.split("|")}
        for at, split, own_kind in synonyms:
            for name in split(cells[at]):
                names.setdefault(name.strip(), own_kind)
        if is_named_by_term and not no_concept:
            identifier = next(iter(names))
        # A table with a row for each name repeats its concept's facts.
        if found.relations and identifier and last != (last := (identifier, stated(cells))):
            yield from _facts(identifier, found, line, cells)
        named: Collection[str] = names
        if synonyms or not (has_one_name and text[:1].isalnum()):
            named = [name for name in names if name[:1].isalnum() or not is_blank(name)]
        if not named and not (rejected or confirmed):
            left_out["row(s) with no name"] += 1
            continue
        if not named or (found.label is not None and is_blank(label)):
            cause = f"This row has no {'label' if named else 'term'}."
            raise InputError(cause, "Fill it in, or delete the row.", path, line)
        if case:
            check_case(case, path, line)
        for name in named:
            kind = names[name]
            yield (
                line,
                Term(name, label, identifier, case, rejected, confirmed, kind, False, no_concept),
            )
    yield None, left_out


def _kind_in(text: str) -> str:
    return "related" if "hidden" in text else next((kind for kind in KINDS if kind in text), "")


def _facts(concept: str, found: Positions, line: int, cells: list[str]) -> Iterator[tuple]:
    for at, relation in found.relations.items():
        values = split_ids(cells[at]) if cells[at] else []
        if relation in ("tree number", "alternate") and _BETWEEN_IDS.search("".join(values)):
            values = [one for value in values for one in _BETWEEN_IDS.split(value)]
        if relation == "tree number":  # in CTD, C01.1/C537 is a place below a descriptor
            values = [number for number in values if "/" not in number and not number.isalpha()]
        for value in values:
            yield line, Fact(concept, relation, value)


def _status_test(keys: list[str], rows: list[Row]) -> Callable[[list[str]], bool] | None:
    """Return a test for the rows that are retired, if the table has a column that says so."""
    retiring = {}
    for at, key in enumerate(keys):
        for pattern, values in _STATUS_COLUMNS.items():
            if pattern.fullmatch(key):
                used = {cells[at].strip().lower() for _, cells in rows}
                is_flag = values is _RETIRED and used & _YES and used <= _YES | _NO
                retiring[at] = _NO if is_flag else values
    if not retiring:
        return None
    return lambda cells: any(cells[at].strip().lower() in ends for at, ends in retiring.items())


def _warn_of_unread_lists(rows: list[Row], found: Positions, path: Path) -> None:
    """Point out a column with bars in a table that has no header to tell synonyms by."""
    for line, cells in rows:
        for at, cell in enumerate(cells):
            if "|" in cell and at not in (found.term, found.label, found.id, *found.relations):
                remedy = f"If it holds synonyms, give --synonym-column {at + 1}."
                message = f"Did not read column {at + 1}, with {cell[:60]!r}."
                warn(message, path, line, remedy=remedy, page_remedy="Head it `synonyms`.")
                return
