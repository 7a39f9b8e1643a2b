"""FastHPOCR on the physical examinations: python -m benchmarks.concept_peer

It is scored as our pipelines are. Its index is slow to build, and is kept in results/concepts.
"""

from pathlib import Path
from typing import Any

import spacy
import typer
from FastHPOCR.HPOAnnotator import HPOAnnotator
from FastHPOCR.IndexHPO import IndexHPO
from spacy.tokens import Doc

from benchmarks.concept_settings import MODELS, exams
from benchmarks.concepts import HEADER, scores
from benchmarks.tables import print_markdown
from spacy_pu.pipeline.docs import split_tokens_at
from spacy_pu.pipeline.entities import OVERLAPPING_KEY


def with_findings(doc: Doc, findings: list[Any]) -> Doc:
    places = [(one.getStartOffset(), one.getEndOffset(), one.getHPOUri()) for one in findings]
    doc = split_tokens_at(doc, (offset for place in places for offset in place[:2]))
    doc.spans[OVERLAPPING_KEY] = [
        doc.char_span(start, end, "Finding", span_id=concept, alignment_mode="expand")  # type: ignore[misc]
        for start, end, concept in places
    ]
    return doc


def peer_index() -> Path:
    """Build FastHPOCR's index of HPO, unless it is there already."""
    if not (index := MODELS / "FastHPOCR" / "hp.index").exists():
        index.parent.mkdir(parents=True, exist_ok=True)
        IndexHPO(exams().terms[0], str(index.parent)).index()
    return index


def main() -> None:
    setting, nlp = exams(), spacy.blank("en")
    annotator, rows = HPOAnnotator(str(peer_index())), []
    for split in ("valid", "test"):
        gold = setting.gold(split)
        for name, longest in (("all matches", False), ("longest matches", True)):
            docs = [with_findings(nlp(d.text), annotator.annotate(d.text, longest)) for d in gold]
            rows.append([f"{split}, {name}", *scores(docs, gold, setting)[:5]])
    print_markdown("FastHPOCR's F1", ["", *HEADER[:5]], rows)


if __name__ == "__main__":
    typer.run(main)
