"""The HTML reports of audit and train."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup, escape
from spacy import displacy
from spacy.tokens import Doc

from spacy_pu.io.charts import curve
from spacy_pu.io.jsonl import read_object
from spacy_pu.io.pages import render, write_page
from spacy_pu.migrations import migrate_report
from spacy_pu.ner.model_files import REPORT, REPORT_DATA
from spacy_pu.ner.new_terms import NewTerm
from spacy_pu.ner.review import figures
from spacy_pu.pipeline.entities import ruler_hits
from spacy_pu.terms.audit import Audit
from spacy_pu.terms.branch_hits import BranchHits
from spacy_pu.terms.matcher import Hit

MAX_CHARACTERS = 600
_EXAMPLES = 8
_COLOURS = {"list": "#dfe4ea", "model": "#ffd37a", "ambiguous": "#f6c1c1"}


def render_entities(text: str, spans: Iterable[tuple[int, int, str, str]]) -> Markup:
    """Render a passage with spans: a start, an end, a label, and "list", "model" or "ambiguous"."""
    spans = sorted(spans)
    focus = next((span for span in spans if span[3] == "model"), spans[0])[0]
    first = max(0, focus - MAX_CHARACTERS // 2) if len(text) > MAX_CHARACTERS else 0
    shown = text[first : first + MAX_CHARACTERS].replace("\n", " ")
    entities, colours = [], {}
    for start, end, label, origin in spans:
        name = str(escape(f"{label} · {origin}"))  # displaCy escapes the text, but not the labels
        colours[name] = _COLOURS[origin]
        if first <= start and end <= first + len(shown):
            entities.append({"start": start - first, "end": end - first, "label": name})
    passage = {"text": shown, "ents": entities}
    options = {"colors": colours}
    return Markup(displacy.render(passage, "ent", manual=True, jupyter=False, options=options))


def write_audit_report(path: Path, audit: Audit) -> None:
    """Write the report of `audit`."""
    examples = [render_entities(text, map(_span, hits)) for text, hits in audit.examples]
    write_page(path, "audit.html", audit=audit, examples=examples)


def _span(hit: Hit) -> tuple[int, int, str, str]:
    labels = "/".join(term.label for term in hit.terms)
    return hit.start, hit.end, labels, "ambiguous" if hit.is_ambiguous else "list"


class Curves(NamedTuple):
    """The teacher's risk and the student's loss at each step."""

    teacher: list[float]
    last_step: int
    student: list[float]  # of a resumed run, only the last steps


def write_training_report(
    path: Path, meta: dict[str, Any], curves: Curves, docs: Sequence[Doc], new: Sequence[NewTerm]
) -> None:
    """Write the report of `train`, and beside it the data that it is rendered from."""
    tagged = [(doc, _spans(doc)) for doc in docs if doc.ents]
    # Passages that show both kinds come first, and then those with a prediction.
    tagged.sort(key=lambda pair: sorted({span[3] for span in pair[1]}, reverse=True), reverse=True)
    data = {
        "meta": meta,
        "teacher": asdict(curve(curves.teacher)),
        "student": asdict(curve(curves.student, max(curves.last_step - len(curves.student), 0))),
        "examples": [(doc.text, spans) for doc, spans in islice(tagged, _EXAMPLES)],
        "new_terms": [(n.term, n.label, n.count, n.score, n.examples[0]._asdict()) for n in new],
        "words": sum(map(len, docs)),
        "concepts": _concept_counts(docs),
    }
    for name, content in _report_files(data, None).items():
        path.with_name(name).write_bytes(content)


def report_with_check(folder: Path, check: Mapping[str, Any] | None) -> dict[str, bytes]:
    """Render a pipeline's report again with a check's figures, and return the files to replace."""
    report, saved = folder / REPORT, folder / REPORT_DATA
    if not report.is_file():
        return {}
    data = read_object(saved) if saved.is_file() else migrate_report(report.read_text("utf-8"))
    return _report_files(data, check)


def _report_files(data: dict[str, Any], check: Mapping[str, Any] | None) -> dict[str, bytes]:
    branches = [BranchHits(**row) for row in data.get("meta", {}).get("branches", ())]
    values = {"figures": figures, "entities": render_entities, "branches": branches}
    page = render("train.html", check=check, **values, **data)
    return {REPORT_DATA: json.dumps(data).encode(), REPORT: page.encode(errors="replace")}


def _concept_counts(docs: Iterable[Doc]) -> list[tuple[str, int, int, int]]:
    """For the list and the model: the mentions, those with an id, and those with only a guess."""
    rows = {"The list": Counter[str](), "The model": Counter[str]()}
    for entity in (entity for doc in docs for entity in doc.ents):
        row = rows["The list" if entity._.pu_source in ("list", "abbreviation") else "The model"]
        row["id" if entity.id_ else "guess" if entity._.concept_candidates else "none"] += 1
    counts = [(name, row.total(), row["id"], row["guess"]) for name, row in rows.items()]
    return counts if any(row["id"] for row in rows.values()) else []


def _spans(doc: Doc) -> list[tuple[int, int, str, str]]:
    listed = {(hit.start, hit.end) for hit in ruler_hits(doc)}
    return [
        (e.start_char, e.end_char, e.label_, "list" if (e.start, e.end) in listed else "model")
        for e in doc.ents
    ]
