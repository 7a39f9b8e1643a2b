"""Writing decisions as a term table or as annotations, which `train` and `evaluate` read."""

from collections.abc import Iterable
from pathlib import Path

from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.ner.review.pool import Entity
from spacy_pu.terms.convert import TERM_TABLE_HEADER, term_row
from spacy_pu.terms.term import Term


def write_terms(path: Path, terms: Iterable[Term], inputs: list[Path], overwrite: bool) -> None:
    """Write terms as a table with a decision column."""
    check_output_file(path, TABLE_SUFFIXES, overwrite=overwrite, inputs=inputs)
    with staged(path) as draft:
        write_table(draft, TERM_TABLE_HEADER, map(term_row, terms))


def write_sentences(
    path: Path, sentences: Iterable[tuple[str, list[Entity]]], inputs: list[Path], overwrite: bool
) -> None:
    """Write sentences as completely annotated JSONL."""
    check_output_file(path, [".jsonl"], overwrite=overwrite, inputs=inputs)

    def span(text: str, entity: Entity) -> dict[str, object]:
        found = entity._asdict() | {"text": text[entity.start : entity.end]}
        return {key: value for key, value in found.items() if value not in ("", None)}

    records = (
        {"text": text, "spans": [span(text, entity) for entity in entities], "complete": True}
        for text, entities in sentences
    )
    with staged(path) as draft:
        write_jsonl(draft, records)
