"""The report of train."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from spacy_pu.curation.new_terms import NewTerm
from spacy_pu.report.charts import curve
from spacy_pu.report.entities import render_entities
from spacy_pu.report.pages import write_page
from spacy_pu.training.recipe import Curves

_EXAMPLES = 8


def write_training_report(
    path: Path, meta: dict[str, Any], curves: Curves, docs: Sequence[Doc], new: Sequence[NewTerm]
) -> None:
    tagged = [(doc, _spans(doc)) for doc in docs if doc.ents]
    # Passages that show both kinds come first, and then those with a find.
    tagged.sort(key=lambda pair: sorted({span[3] for span in pair[1]}, reverse=True), reverse=True)
    write_page(
        path,
        "train.html",
        meta=meta,
        teacher=curve(curves.teacher),
        student=curve(curves.student, curves.first_student_step),
        examples=[render_entities(doc.text, spans) for doc, spans in islice(tagged, _EXAMPLES)],
        new_terms=new,
        words=sum(map(len, docs)),
    )


def _spans(doc: Doc) -> list[tuple[int, int, str, str]]:
    listed = {(hit.start, hit.end) for hit in doc.spans.get("distant_ruler", ())}
    return [
        (e.start_char, e.end_char, e.label_, "list" if (e.start, e.end) in listed else "model")
        for e in doc.ents
    ]
