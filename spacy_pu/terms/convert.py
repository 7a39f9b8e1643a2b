"""Turning term lists of any kind, or a part of UMLS or MeSH, into one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.options import COLUMNS, FILES, Options, takes_options
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.tables import decision_on
from spacy_pu.terms.read import TermColumns, stream_terms, term_files
from spacy_pu.terms.term import Term

TERM_TABLE_HEADER = ("term", "label", "id", "case rule", "decision")


def term_row(term: Term) -> list[str]:
    """The cells of a term under `TERM_TABLE_HEADER`."""
    return [term.text, term.label, term.id, term.case, decision_on(term)]


@takes_options(*COLUMNS, *FILES)
def convert_terms(
    terms: Paths,
    output: PathLike,
    *,
    lang: str | None = None,
    mesh_trees: Mapping[str, str] | None = None,
    umls_language: str = "ENG",
    umls_sources: Collection[str] = (),
    umls_types: Mapping[str, str] | None = None,
    options: Options,
) -> Counter[str]:
    """Write the terms as a table, and count them by label.

    `umls_types` maps semantic types to labels, and `mesh_trees` the starts of tree numbers.
    """
    output, counts = Path(output), Counter[str]()
    columns = TermColumns(*options.select(*COLUMNS).values())
    wanted = Selection(lang, mesh_trees or {}, umls_language, umls_sources, umls_types or {})

    def rows() -> Iterator[list[str]]:
        for term in stream_terms(terms, columns, wanted, options.encoding):
            counts[term.label] += not term.rejected
            yield term_row(term)

    inputs = term_files(terms)
    with reserved(output, TABLE_SUFFIXES, options.overwrite, inputs), staged(output) as draft:
        write_table(draft, TERM_TABLE_HEADER, rows())
    return counts
