"""Writing a review's decisions in the formats that `train` and `evaluate` read."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from spacy_pu.terms.convert import TERM_TABLE_HEADER, term_row
from spacy_pu.terms.term import Term


def write_terms(path: Path, terms: Iterable[Term]) -> None:
    """Write accepted and rejected terms as a marked table."""
    write_table(path, TERM_TABLE_HEADER, map(term_row, terms))


def write_sentences(path: Path, corrected: Iterable[tuple[Passage, list[Entity]]]) -> None:
    """Write corrected sentences as completely annotated texts."""
    write_jsonl(path, (_annotated(passage.text, entities) for passage, entities in corrected))


def write_check(
    path: Path, sample: Sequence[Sentence], judged: Mapping[int, list[Entity]], *, has_ids: bool
) -> None:
    """Write judged sentences, each with its document, and mark the ids that were not judged."""
    rows = []
    for position, entities in judged.items():
        passage, start, _ = sample[position]
        rows.append(row := _annotated(sample[position].text, entities))
        row["context"] = passage._asdict() | {"start": start}
        for span, entity in zip(row["spans"], entities, strict=True):
            if entity.id is None or not (entity.id or has_ids):
                span["id_judged"] = False
    write_jsonl(path, rows)


def _annotated(text: str, entities: Iterable[Entity]) -> dict[str, Any]:
    spans = (entity._asdict() | {"text": text[entity.start : entity.end]} for entity in entities)
    filled = [{key: value for key, value in s.items() if value not in ("", None)} for s in spans]
    return {"text": text, "spans": filled, "complete": True}
