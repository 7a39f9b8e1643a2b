"""Reading term lists of every kind. A file's format is told by its name or its opening."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, Paths, as_paths, files_with_suffixes, suffix_of, without_gz
from spacy_pu.io.jsonl import is_json, read_objects
from spacy_pu.io.tables import column_key, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.obo import is_obo, read_obo
from spacy_pu.terms.formats.patterns import term_from_pattern
from spacy_pu.terms.formats.tables import (
    TermColumns,
    has_term_and_label_columns,
    names_terms,
    read_term_table,
)
from spacy_pu.terms.formats.umls import UmlsFilter, is_mrconso, read_mrconso
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, is_blank

__all__ = ["TermColumns", "read_terms", "stream_terms", "term_files"]

_Numbered = Iterator[tuple[int, Term]]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_FORMS = (
    "Give a table with `term` and `label` columns, a LABEL.txt with one term a line, "
    "JSONL patterns, OBO or MRCONSO.RRF."
)


def term_files(sources: Paths) -> list[Path]:
    return [path for _, path in map(_label_and_path, as_paths(sources))]


def read_terms(
    sources: Paths, block: PathLike | None = None, columns: TermColumns | None = None
) -> list[Term]:
    """Read term lists, without the terms in the file `block`, whose case is ignored."""
    if block is None:
        return list(stream_terms(sources))
    blocked = {
        (t.label, *folded_units(t.text)) for _, t in _read_file(Path(block), "", UmlsFilter())
    }

    def is_kept(term: Term) -> bool:
        units = folded_units(term.text)
        return term.rejected or blocked.isdisjoint([("", *units), (term.label, *units)])

    terms = list(stream_terms(sources))
    kept = list(filter(is_kept, terms))
    if not kept:
        raise InputError("Every term is blocked.", "List only the terms to leave out.", Path(block))
    if blocked and len(kept) == len(terms):
        warn("None of these is in the term list, so nothing is blocked.", Path(block))
    return kept


def stream_terms(sources: Paths, umls: UmlsFilter | None = None) -> Iterator[Term]:
    """Yield the terms of each source. One written as LABEL=PATH gives them all that label."""
    labels = set()
    for label, source in map(_label_and_path, as_paths(sources)):
        paths = files_with_suffixes(source, [".txt"], _FORMS) if source.is_dir() else [source]
        for path in paths:
            term = None
            for term in _checked(path, label, umls):
                labels.add(term.label)
                yield term if term.label else term._replace(label=_label_from_name(path))
            if term is None:
                remedy = f"{_FORMS} In a table with decisions, only marked rows count."
                raise InputError("There are no terms here.", remedy, path)
            if not term.label and suffix_of(path) != ".txt":
                remedy = f"For another, write LABEL={path}."
                warn(f"Its terms get the label {_label_from_name(path)!r}. {remedy}", path)
    _warn_of_similar_labels(labels)


def _warn_of_similar_labels(labels: set[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if (other := spellings.setdefault(column_key(label), label)) != label:
            warn(f"{other!r} and {label!r} are taken as two labels. Respell one if they are not.")


def _label_and_path(source: Path) -> tuple[str, Path]:
    match = re.fullmatch(r"([^=/\\]+)=(.+)", str(source))
    return (match[1], Path(match[2])) if match and not source.exists() else ("", source)


def _label_from_name(path: Path) -> str:
    return sys.intern(without_gz(path).stem)


def _checked(path: Path, label: str, umls: UmlsFilter | None) -> Iterator[Term]:
    for line, term in _read_file(path, label, umls or UmlsFilter()):
        if len(term.text) > limits.MAX_TERM_CHARACTERS:
            raise limits.over_limit("term", limits.MAX_TERM_CHARACTERS, path, line)
        yield term._replace(label=label) if label and not (umls and umls.types) else term


def _read_file(path: Path, label: str, umls: UmlsFilter) -> _Numbered:
    if is_workbook(path):
        table = read_workbook(path, has_term_and_label_columns, names_terms)
    else:
        file = TextFile(path)
        if is_json(file):
            return ((at, term_from_pattern(value, path, at)) for at, value in read_objects(file))
        if is_obo(file):
            return read_obo(file, label)
        if is_mrconso(file):
            return read_mrconso(file, label, umls)
        # In a plain list, a line `name` or `pattern` is a term and not a header.
        is_table = suffix_of(path) in _TABLE_SUFFIXES
        table = read_delimited(file, has_term_and_label_columns, *[names_terms] * is_table)
        if table is None and not (is_table and re.search(r"[,;|]", file.head)):
            return _read_list(file)
    if table is None:
        raise InputError("No row names a `term` column.", _FORMS, path, 1)
    return read_term_table(table, path)


def _read_list(file: TextFile) -> _Numbered:
    for number, line in file.lines():
        text = line.strip()
        if "\t" in text:
            cause = "This line has several columns, but no row names `term` and `label`."
            raise InputError(cause, "Add that header, or keep one term a line.", file.path, number)
        if not is_blank(text) and (number > 1 or text.lower() not in ("term", "terms")):
            yield number, Term(text, "")
