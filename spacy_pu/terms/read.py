"""Reading term lists of every kind, from one file or many."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from spacy_pu.errors import InputError, InputWarning, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, Paths, as_paths, files_with_suffixes, suffix_of, without_gz
from spacy_pu.io.tables import column_key
from spacy_pu.terms.formats.columns import TermColumns
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.detect import FORMS, has_own_reader, open_source, read_source
from spacy_pu.terms.formats.headers import table_with_known_header, table_with_named_columns
from spacy_pu.terms.formats.lists import is_bar_dictionary, separator_of
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units

__all__ = ["TermColumns", "read_terms", "stream_terms", "term_files"]

# The kinds of file that given columns can be meant for, the likeliest first.
_UNKNOWN_TABLE, _KNOWN_TABLE, _PLAIN_LIST, _REVIEWED_TABLE = range(4)


def term_files(sources: Paths) -> list[Path]:
    """The paths of the sources, without any LABEL= before them."""
    return [path for _, path in map(_label_and_path, as_paths(sources))]


def read_terms(
    sources: Paths,
    block: PathLike | None = None,
    columns: TermColumns | None = None,
    *,
    lang: str | None = None,
    encoding: str | None = None,
) -> list[Term]:
    """Read term lists, without the terms in the file `block`, whose case is ignored.

    The first term with an id is that concept's preferred name. `lang` chooses among the
    languages of an OWL or SKOS file.
    """
    stream = stream_terms(sources, columns or TermColumns(), Selection(lang), encoding)
    if block is None:
        return list(stream)
    listed = read_source(open_source(Path(block), encoding), "", Selection(lang), TermColumns())
    blocked = {(term.label, *folded_units(term.text)) for _, term in listed}

    def is_kept(term: Term) -> bool:
        units = folded_units(term.text)
        return term.rejected or blocked.isdisjoint([("", *units), (term.label, *units)])

    terms = list(stream)
    kept = list(filter(is_kept, terms))
    if not kept:
        raise InputError("Every term is blocked.", "List only the terms to leave out.", Path(block))
    if blocked and len(kept) == len(terms):
        warn("None of these is in the term list, so nothing is blocked.", Path(block))
    return kept


def stream_terms(
    sources: Paths, columns: TermColumns, wanted: Selection, encoding: str | None
) -> Iterator[Term]:
    """Yield the terms of each source. One written as LABEL=PATH gives them all that label."""
    files = [
        (label, path)
        for label, source in map(_label_and_path, as_paths(sources))
        for path in (files_with_suffixes(source, [".txt"], FORMS) if source.is_dir() else [source])
    ]
    columns_of = _assign_columns([path for _, path in files], columns, encoding)
    labels, has_chosen_labels = set(), wanted.umls_types or wanted.mesh_trees
    for label, path in files:
        term, own_label = None, without_gz(path).stem
        source, given = open_source(path, encoding), columns_of.get(path, TermColumns())
        for line, term in read_source(source, label, wanted, given):
            if len(term.text) > limits.MAX_TERM_CHARACTERS:
                raise limits.over_limit("term", limits.MAX_TERM_CHARACTERS, path, line)
            if label and not (has_chosen_labels and term.label):
                term = term._replace(label=label)
            labels.add(term.label)
            yield term if term.label else term._replace(label=own_label)
        if term is None:
            remedy = f"{FORMS} In a table with decisions, only marked rows count."
            raise InputError("There are no terms here.", remedy, path)
        if not term.label and suffix_of(path) != ".txt":
            warn(f"Its terms get the label {own_label!r}. For another, write LABEL={path}.", path)
    _warn_of_similar_labels(labels)


def _assign_columns(
    paths: list[Path], columns: TermColumns, encoding: str | None
) -> dict[Path, TermColumns]:
    """Give the columns to the files that they are meant for, so that the others read as ever."""
    if not columns.given:
        return {}
    kinds, named = {}, []
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # reading repeats them
        for path in paths:
            if has_own_reader(source := open_source(path, encoding)):
                continue
            if table := table_with_known_header(source):
                has_decisions = table.column(["decision"]) is not None
                kinds[path] = _REVIEWED_TABLE if has_decisions else _KNOWN_TABLE
            elif isinstance(source, Path):
                kinds[path] = _UNKNOWN_TABLE
            else:
                is_list = is_bar_dictionary(source) or not separator_of(source)
                kinds[path] = _PLAIN_LIST if is_list else _UNKNOWN_TABLE
            if kinds[path] != _REVIEWED_TABLE and table_with_named_columns(source, columns):
                named.append(path)
    if not kinds:
        warn("No term file is a table, so the columns that were given are not used.")
    likeliest = _UNKNOWN_TABLE if named else min(kinds.values(), default=None)
    return {path: columns for path, kind in kinds.items() if kind == likeliest or path in named}


def _warn_of_similar_labels(labels: set[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if (other := spellings.setdefault(column_key(label), label)) != label:
            warn(f"{other!r} and {label!r} are taken as two labels. Respell one if they are not.")


def _label_and_path(source: Path) -> tuple[str, Path]:
    match = re.fullmatch(r"([^=/\\]+)=(.+)", str(source))
    return (match[1], Path(match[2])) if match and not source.exists() else ("", source)
