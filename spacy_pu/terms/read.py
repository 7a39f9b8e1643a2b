"""Reading term lists of every kind. A file's format is told from its content."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, Paths, as_paths, suffix_of, visible_files, without_gz
from spacy_pu.io.jsonl import looks_like_json, read_objects
from spacy_pu.io.tables import column_key, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.obo import looks_like_obo, read_obo
from spacy_pu.terms.formats.patterns import term_from_pattern
from spacy_pu.terms.formats.tables import names_terms, names_terms_and_labels, read_term_table
from spacy_pu.terms.formats.umls import UmlsFilter, looks_like_mrconso, read_mrconso
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, is_blank

_Numbered = Iterator[tuple[int, Term]]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_FORMS = (
    "Give a table with `term` and `label` columns, a LABEL.txt with one term a line, "
    "JSONL patterns, OBO or MRCONSO.RRF."
)


def term_files(sources: Paths) -> list[Path]:
    return [path for _, path in map(_label_and_path, as_paths(sources))]


def read_terms(sources: Paths, block: PathLike | None = None) -> list[Term]:
    """Without the terms in the file `block`, whatever their case; its labels are optional."""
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
    """A source written as LABEL=PATH gives all its terms that label."""
    labels = set()
    for label, source in map(_label_and_path, as_paths(sources)):
        for path in _list_files(source):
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
    _warn_of_twin_labels(labels)


def _warn_of_twin_labels(labels: set[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if (twin := spellings.setdefault(column_key(label), label)) != label:
            warn(f"{twin!r} and {label!r} are taken as two labels. Respell one if they are not.")


def _label_and_path(source: Path) -> tuple[str, Path]:
    match = re.fullmatch(r"([^=/\\]+)=(.+)", str(source))
    return (match[1], Path(match[2])) if match and not source.exists() else ("", source)


def _label_from_name(path: Path) -> str:
    return sys.intern(without_gz(path).stem)


def _list_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = visible_files(source)
    lists = [path for path in files if suffix_of(path) == ".txt"]
    if not lists:
        raise InputError("This folder holds no LABEL.txt files.", _FORMS, source)
    if others := [path.name for path in files if suffix_of(path) != ".txt"]:
        warn(f"Skipped {len(others)} file(s) that are not .txt, such as {others[0]}.", source)
    return lists


def _checked(path: Path, label: str, umls: UmlsFilter | None) -> Iterator[Term]:
    for line, term in _read_file(path, label, umls or UmlsFilter()):
        if len(term.text) > limits.TERM_CHARACTERS:
            raise limits.over_limit("term", limits.TERM_CHARACTERS, path, line)
        yield term._replace(label=label) if label and not (umls and umls.types) else term


def _read_file(path: Path, label: str, umls: UmlsFilter) -> _Numbered:
    if is_workbook(path):
        table = read_workbook(path, names_terms_and_labels, names_terms)
    else:
        file, suffix = TextFile(path), suffix_of(path)
        if suffix in (".jsonl", ".json") or looks_like_json(file):
            return ((at, term_from_pattern(value, path, at)) for at, value in read_objects(file))
        if suffix == ".obo" or looks_like_obo(file):
            return read_obo(file, label)
        if suffix == ".rrf" or looks_like_mrconso(file):
            return read_mrconso(file, label, umls)
        # In a plain list, a line `name` or `pattern` is a term and not a header.
        is_table = suffix in _TABLE_SUFFIXES
        table = read_delimited(file, names_terms_and_labels, *[names_terms] * is_table)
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
