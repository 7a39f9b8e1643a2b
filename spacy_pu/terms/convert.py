"""Turning term lists of any kind, or a part of UMLS or MeSH, into one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.options import COLUMNS, FILES, SELECTION, Options, takes_options
from spacy_pu.terms.formats.cells import joined_ids
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.marks import decision_on
from spacy_pu.terms.hierarchy import Edges
from spacy_pu.terms.read import read_terminology, term_files
from spacy_pu.terms.term import NIL, Term
from spacy_pu.terms.terminology import Terminology, as_list

TERM_TABLE_HEADER = ("term", "label", "id", "case rule", "decision")


def term_row(term: Term) -> list[str]:
    """The cells of a term under `TERM_TABLE_HEADER`."""
    concept = NIL if term.no_concept else term.id
    return [term.text, term.label, concept, term.case, decision_on(term)]


@takes_options(*SELECTION, *COLUMNS, *FILES)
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
    trees = [f"{label}={start}".lstrip("=") for start, label in (mesh_trees or {}).items()]
    options = replace(options, branches=[*trees, *as_list(options.branches)])
    wanted, output = Selection(lang, umls_language, umls_sources, umls_types or {}), Path(output)
    with reserved(output, TABLE_SUFFIXES, options.overwrite, term_files(terms)):
        terminology = read_terminology(terms, options, wanted)
        with staged(output) as draft:
            write_table(draft, *_table(terminology))
    counts = Counter(dict.fromkeys((term.label for term in terminology.terms), 0))
    counts.update(term.label for term in terminology.terms if not term.rejected)
    return counts


def _table(terminology: Terminology) -> tuple[list[str], Iterator[list[str]]]:
    """The header and the rows. A concept's first row has its facts."""
    terms, hierarchy = terminology.terms, terminology.hierarchy
    alternates: Edges = {}
    for old, concept in hierarchy.current_ids.items():
        alternates.setdefault(concept, []).append(old)
    facts = {"parents": hierarchy.parents, "part of": hierarchy.wholes}
    facts |= {"tree numbers": hierarchy.tree_numbers, "xrefs": hierarchy.xrefs}
    facts = {
        name: edges for name, edges in (facts | {"alternate ids": alternates}).items() if edges
    }
    kinds = ["synonym kind"] * any(term.kind for term in terms)

    def cells(concept: str) -> list[str]:
        return [joined_ids(edges.get(concept, [])) for edges in facts.values()]

    def rows() -> Iterator[list[str]]:
        written = set()
        for term in terms:
            own = cells("" if term.id in written else term.id)
            if facts:
                written.add(term.id)
            yield [*term_row(term), *[term.kind] * len(kinds), *own]

    return [*TERM_TABLE_HEADER, *kinds, *facts], rows()
