"""Which columns of a table hold terms, ids, synonyms, labels and parents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spacy_pu.errors import InputError, warn
from spacy_pu.io.tables import Row, Table, column_key
from spacy_pu.terms.formats.concepts import Relation
from spacy_pu.terms.formats.wikidata import item_variable

_TERM = (
    *("term", "terms", "pattern", "preferred term", "preferred name", "name"),
    *("preferred label", "preferredlabel", "preflabel", "concept name", "approved name"),
    *("canonical name", "symbol", "approved symbol", "gene symbol"),
)
_LABEL = ("label", "labels", "entity type", "type", "category", "class")
_CONCEPT_ID = ("concept id", "conceptid")  # beside these, `id` is a row's or a name's
_ROW_ID = ("id", "term id")
_ID = (
    *(*_CONCEPT_ID, *_ROW_ID, "identifier", "class id", "cui", "code", "concept code"),
    *("hgnc id", "gene id", "geneid", "concepturi", "uri", "iri"),
)
_VOCABULARY_ID = re.compile(
    r"(entity|canonical|snomed( ?ct)?|sct|mesh|umls|icd[ \w]{0,6}?|omim|mondo|hpo|loinc|rxnorm)"
    r" ?(id|code)"
)
_NAME_OF_CODE = ("label", "display", "title", "description", "long description")
_REMARKS = re.compile(
    r"|(.* )?(definition|note|comment|remark|source|status|active|chapter|level|version|date)s?"
)
_SYNONYMS = re.compile(
    r"((has )?((exact|related|broad|narrow) )?synonyms?( by bars)?|hidden ?labels?|"
    r"alias(es)?|abbreviations?|acronyms?|alt ?labels?|entry terms?"
    r"|(approved |gene )?symbol|(alias|alt|alternat(iv)?e|other|prev(ious)?) (name|symbol)s?)"
    r"( ?\d+)?"
)
_LIKE_NAMES = re.compile(
    r"(name|synonym|alias|aliase|symbol|abbreviation|acronym|\bterm)s?( ?\d+)?$"
)
_ID_OF_SOMETHING = re.compile(r"(.+) (?:id|code)")
_PAIRED_ID = re.compile(r"(?!parent)(.+?)( ?)(?:id|code)")
_OF_A_CONCEPT = r"( ?(concept|term|class))?( ?(id|code|uri|name|label))?s?"
_RELATIONS: dict[Relation, re.Pattern[str]] = {
    "parent": re.compile(rf"(parent|broader|is ?a|subclass ?of|superclass(es)?){_OF_A_CONCEPT}"),
    "whole": re.compile(r"part ?of"),
    "tree number": re.compile(r"(mesh )?tree ?(number|num|no|code|location)s?"),
    "xref": re.compile(r"(has )?(db ?)?xrefs?|(database )?cross references?"),
    "alternate": re.compile(r"(alt|alternat(iv)?e) ?(\w+ ?)?ids?"),
}


@dataclass(frozen=True)
class TermColumns:
    """The columns of a term table, each by its name or by its number, counted from 1."""

    term: str | None = None
    id: str | None = None
    synonyms: Sequence[str] | None = None
    label: str | None = None
    parent: str | None = None

    @property
    def given(self) -> list[str]:
        """All the columns that are given."""
        columns = (self.term, self.id, *self.synonym_columns, self.label, self.parent)
        return [str(column) for column in columns if column is not None]

    @property
    def synonym_columns(self) -> list[str]:
        """The synonym columns as a list, however they were given."""
        return [self.synonyms] if isinstance(self.synonyms, str) else list(self.synonyms or ())

    @property
    def names(self) -> set[str]:
        """The keys of the columns that are given by name."""
        return {column_key(column) for column in self.given if not column.isdecimal()}


class Positions(NamedTuple):
    """A table's columns, counted from 0."""

    term: int
    label: int | None
    id: int | None
    synonyms: list[int]
    relations: dict[int, Relation]


def names_terms(keys: set[str]) -> bool:
    """Whether a header has a column of terms."""
    return not keys.isdisjoint(_TERM) or bool(_paired_names(sorted(keys)) or item_variable(keys))


def is_code_list(keys: set[str]) -> bool:
    """Whether a header is like `code,description`, with no other column that might have names."""
    others = keys.difference(_ID, _NAME_OF_CODE, _LABEL)
    usual = _SYNONYMS, _REMARKS, *_RELATIONS.values()
    return not (keys.isdisjoint(_ID) or keys.isdisjoint(_NAME_OF_CODE)) and all(
        any(one.fullmatch(key) for one in usual) for key in others
    )


def has_term_and_label_columns(keys: set[str]) -> bool:
    """Whether a header has a column of terms and one of labels."""
    return names_terms(keys) and not keys.isdisjoint(_LABEL)


def is_query_result(table: Table) -> bool:
    """Whether a table is the result of a Wikidata query."""
    keys = list(map(column_key, table.header))
    return set(keys).isdisjoint(_TERM) and item_variable(keys) is not None


def known_columns(keys: set[str]) -> int:
    """Count the keys that are usual names of a term table's columns."""
    paired = 2 * bool(_paired_names(sorted(keys)) or item_variable(keys))
    return paired + sum(key in (*_TERM, *_LABEL, *_ID) or _is_synonyms(key) for key in keys)


def find_columns(table: Table, rows: Sequence[Row], given: TermColumns, path: Path) -> Positions:
    """Locate the given columns, and tell the others by their names."""
    keys = list(map(column_key, table.header))
    taken: set[int | None] = {_position(table, column, path) for column in given.given}

    def locate(column: str | None, usual: Sequence[str]) -> int | None:
        if column is not None:
            return _position(table, column, path)
        free = (keys.index(key) for key in usual if key in keys)
        return next((at for at in free if at not in taken), None)

    paired = _paired_names(keys)
    term = locate(given.term, [*_TERM, *paired])
    if term is None and is_code_list(set(keys)):  # a `label` that repeats itself is a class
        names = [key for key in _NAME_OF_CODE if key in keys]
        term = locate(None, [key for key in names if _mostly_differs(rows, keys.index(key))])
    taken.add(term)
    if term is None:
        remedy = f"Give --term-column one of: {_choices(table)}."
        on_page = "Head their column `term`, and import the table again."
        raise InputError("No column is known to hold the terms.", remedy, path, page_remedy=on_page)
    # Beside `term`, a column like `doc id` is as likely to be about something else.
    own_ids = [key for key in keys[:1] if _ID_OF_SOMETHING.fullmatch(key) and keys[term] != "term"]
    ids = [*_ID, *filter(None, [paired.get(keys[term])]), *own_ids]
    ids = [key for key in ids if key in keys]
    filled = [key for key in ids if any(_cells(rows, keys.index(key)))]
    identifier = locate(given.id, [*filled, *ids])
    relations: dict[int, Relation] = {}
    for relation, pattern in _RELATIONS.items():
        fitting = sorted(filter(pattern.fullmatch, keys), key=lambda k: "id" not in k)
        at = locate(given.parent if relation == "parent" else None, fitting)
        relations |= {} if at is None or at == term else {at: relation}
    is_open = given.id is None and "parent" not in relations.values()
    if is_open and identifier is not None and keys[identifier] in _ROW_ID:
        free = [key for at, key in enumerate(keys) if at not in (identifier, *taken, *relations)]
        known = [key for key in (*ids, *filter(_VOCABULARY_ID.fullmatch, keys)) if key in free]
        named = [row for row in rows if row[1][term].strip()]
        identifier = _concept_id(table, named, identifier, known, free, path)
    label = locate(given.label, _LABEL)
    synonyms = [_position(table, column, path) for column in given.synonym_columns]
    if not synonyms:
        others = [at for at in range(len(keys)) if at not in (term, identifier, label)]
        others = [at for at in others if not _RELATIONS["parent"].fullmatch(keys[at])]
        others = [at for at in others if at not in relations]
        synonyms = [at for at in others if _is_synonyms(keys[at])]
        unread = [table.header[at] for at in others if _LIKE_NAMES.search(keys[at])]
        unread = [name for name in unread if not _is_synonyms(column_key(name))]
        if unread and "decision" not in keys:
            remedy = "Give --synonym-column once for each column of other names."
            on_page = "Head each column of other names `synonyms`."
            cause = f"Did not read {', '.join(map(repr, unread))}, which may hold names."
            warn(cause, path, remedy=remedy, page_remedy=on_page)
    return Positions(term, label, identifier, synonyms, relations)


def _concept_id(
    table: Table, rows: Sequence[Row], own: int, known: list[str], free: list[str], path: Path
) -> int:
    """The column `own`, unless it only numbers the rows and a `known` one has the concepts' ids.

    Of the `free` columns, one like `disease id` may as well have a category's.
    """
    keys, ids = list(map(column_key, table.header)), _cells(rows, own)
    if len(set(ids)) < len(ids):
        return own
    counts_up = any(ids == list(map(str, range(first, len(ids) + first))) for first in (0, 1))
    for key in (*known[:1], *filter(_ID_OF_SOMETHING.fullmatch, free)):
        others = _cells(rows, at := keys.index(key))
        is_shared = all(others) and len(set(others)) < len(others)
        if key in known:
            is_numbered = all(map(str.isdecimal, ids)) or key == "concept code"
            if (counts_up and all(others)) or (is_shared and is_numbered):
                return at
        elif counts_up and is_shared:
            cause = f"Took the ids from {table.header[own]!r}, which only numbers the rows."
            remedy = f"If {table.header[at]!r} has the concepts' ids, give it as --id-column."
            warn(cause, path, remedy=remedy, page_remedy="Head the concepts' ids `concept id`.")
            break
    return own


def _cells(rows: Sequence[Row], column: int) -> list[str]:
    return [cells[column].strip().removesuffix(".0") for _, cells in rows]  # as pandas writes 12


def _mostly_differs(rows: Sequence[Row], column: int) -> bool:
    cells = list(filter(None, _cells(rows, column)))
    return 4 * len(set(cells)) > 3 * len(cells)


def _is_synonyms(key: str) -> bool:
    return bool(_SYNONYMS.fullmatch(key))


def _paired_names(keys: Sequence[str]) -> dict[str, str]:
    """Map a column like `drug name` to the `drug id` beside it."""
    matches = filter(None, map(_PAIRED_ID.fullmatch, keys))
    return {name: match[0] for match in matches if (name := f"{match[1]}{match[2]}name") in keys}


def _position(table: Table, column: str, path: Path) -> int:
    column = str(column)
    if column.isdecimal():
        at = int(column) - 1 if 0 < int(column) <= len(table.header) else None
    else:
        at = table.column([column_key(column)])
    if at is None:
        raise InputError(f"There is no column {column!r}.", f"Use one of: {_choices(table)}.", path)
    return at


def _choices(table: Table) -> str:
    names = [f"{at} {name[:30]}".strip() for at, name in enumerate(table.header[:20], start=1)]
    return ", ".join(names)
