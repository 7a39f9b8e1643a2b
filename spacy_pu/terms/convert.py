"""Turning term lists of any kind, or a part of UMLS or MeSH, into one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.terms.formats.detect import Selection
from spacy_pu.terms.formats.tables import decision_on
from spacy_pu.terms.formats.umls import UmlsFilter
from spacy_pu.terms.read import TermColumns, stream_terms, term_files
from spacy_pu.terms.term import Term

TERM_TABLE_HEADER = ("term", "label", "id", "case rule", "decision")


def term_row(term: Term) -> list[str]:
    return [term.text, term.label, term.id, term.case, decision_on(term)]


def convert_terms(
    terms: Paths,
    output: PathLike,
    *,
    term_column: str | None = None,
    id_column: str | None = None,
    synonym_columns: Sequence[str] | None = None,
    label_column: str | None = None,
    lang: str | None = None,
    mesh_trees: Mapping[str, str] | None = None,
    umls_language: str = "ENG",
    umls_sources: Collection[str] = (),
    umls_types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Counter[str]:
    """Write the terms as a table, and count them by label.

    `umls_types` maps semantic types to labels, and `mesh_trees` the starts of tree numbers.
    """
    output = Path(output)
    check_output_file(output, TABLE_SUFFIXES, overwrite=overwrite, inputs=term_files(terms))
    counts: Counter[str] = Counter()
    columns = TermColumns(term_column, id_column, synonym_columns or (), label_column)
    umls = UmlsFilter(umls_language, umls_sources, umls_types or {})

    def rows() -> Iterator[list[str]]:
        for term in stream_terms(terms, columns, Selection(lang, umls, mesh_trees or {}), encoding):
            counts[term.label] += not term.rejected
            yield term_row(term)

    with staged(output) as draft:
        write_table(draft, TERM_TABLE_HEADER, rows())
    return counts
