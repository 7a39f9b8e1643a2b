"""Reading tables of terms as a review's decisions."""

from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import Paths, as_paths
from spacy_pu.io.tables import column_key
from spacy_pu.pipeline.predictions import term_key
from spacy_pu.terms.formats.columns import known_columns
from spacy_pu.terms.formats.detect import has_own_reader, open_source
from spacy_pu.terms.formats.headers import table_with_known_header
from spacy_pu.terms.read import read_terms, term_files
from spacy_pu.terms.term import Term

_COLUMNS_SHOWN = 8


def read_marked_terms(sources: Paths, encoding: str | None) -> list[Term]:
    """Return the terms that are marked yes or no.

    A file with no marks is accepted whole, with a warning, only if nothing in it could be one.
    """
    decided = []
    for source in as_paths(sources):
        [path], terms = term_files(source), read_terms(source, encoding=encoding)
        if marked := [term for term in terms if term.confirmed or term.rejected]:
            _refuse_contradictions(marked, path)
        else:
            _refuse_unread_marks(path, encoding)
            warn(f"No row is marked yes or no, so all {len(terms):,} term(s) are accepted.", path)
            marked = [term._replace(confirmed=True) for term in terms]
        decided += marked
    return decided


def _refuse_contradictions(terms: list[Term], path: Path) -> None:
    accepted = {term_key(*term[:2]) for term in terms if term.confirmed}
    for term in terms:
        if term.rejected and term_key(*term[:2]) in accepted:
            cause = f"{term.text!r} is marked both yes and no for {term.label}."
            raise InputError(cause, "Delete one of its rows.", path)


def _refuse_unread_marks(path: Path, encoding: str | None) -> None:
    if path.is_dir():  # of plain lists
        return
    remedy = "Write yes or no for each term, in a column headed `decision`."
    if has_own_reader(source := open_source(path, encoding)):
        raise InputError("No term in this file is marked yes or no.", remedy, path)
    if table := table_with_known_header(source):
        rows = [cells for _, cells in table.rows]
        unread = [
            repr(name) if name else f"column {at + 1}"
            for at, name in enumerate(table.header)
            if not known_columns({column_key(name)}) and (name or any(row[at] for row in rows))
        ]
        if unread:
            cause = f"No yes or no was read from {', '.join(unread[:_COLUMNS_SHOWN])}."
            raise InputError(cause, remedy, path)
