"""Turning term lists of any kind, or a part of UMLS or MeSH, into one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.options import BRANCHES, COLUMNS, FILES, Options, takes_options
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.tables import decision_on
from spacy_pu.terms.read import read_terminology, term_files
from spacy_pu.terms.term import Term

TERM_TABLE_HEADER = ("term", "label", "id", "case rule", "decision")


def term_row(term: Term) -> list[str]:
    """The cells of a term under `TERM_TABLE_HEADER`."""
    return [term.text, term.label, term.id, term.case, decision_on(term)]


@takes_options(*BRANCHES, *COLUMNS, *FILES)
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
    trees = [f"{label}={start}".lstrip("=") for start, label in (mesh_trees or {}).items()]
    options = replace(options, branches=[*trees, *(options.branches or ())])
    wanted = Selection(lang, umls_language, umls_sources, umls_types or {})

    def rows() -> Iterator[list[str]]:
        for term in read_terminology(terms, options, wanted).terms:
            counts[term.label] += not term.rejected
            yield term_row(term)

    inputs = term_files(terms)
    with reserved(output, TABLE_SUFFIXES, options.overwrite, inputs), staged(output) as draft:
        write_table(draft, TERM_TABLE_HEADER, rows())
    return counts
