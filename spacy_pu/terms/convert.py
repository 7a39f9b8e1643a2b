"""Turning term lists of any kind, or a part of UMLS, into one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.io.text import takes_encoding
from spacy_pu.terms.formats.tables import decision_on
from spacy_pu.terms.formats.umls import UmlsFilter
from spacy_pu.terms.read import stream_terms, term_files


@takes_encoding
def convert_terms(
    terms: Paths,
    output: PathLike,
    *,
    umls_language: str = "ENG",
    umls_sources: Collection[str] = (),
    umls_types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Counter[str]:
    """Write the terms as a table, and count them by label. `umls_types` maps types to labels."""
    output = Path(output)
    check_output_file(output, TABLE_SUFFIXES, overwrite=overwrite, inputs=term_files(terms))
    counts: Counter[str] = Counter()

    def rows() -> Iterator[list[str]]:
        for term in stream_terms(terms, UmlsFilter(umls_language, umls_sources, umls_types or {})):
            counts[term.label] += not term.rejected
            yield [term.text, term.label, term.id, term.case, decision_on(term)]

    with staged(output) as draft:
        write_table(draft, ["term", "label", "id", "case rule", "decision"], rows())
    return counts
