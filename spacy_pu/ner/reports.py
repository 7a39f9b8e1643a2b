"""The HTML reports of audit and train."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup, escape
from spacy import displacy
from spacy.tokens import Doc

from spacy_pu.io.charts import curve
from spacy_pu.io.pages import write_page
from spacy_pu.ner.new_terms import NewTerm
from spacy_pu.pipeline.entities import ruler_hits
from spacy_pu.terms.audit import Audit
from spacy_pu.terms.matcher import Hit

MAX_CHARACTERS = 600
_COLOURS = {"list": "#dfe4ea", "model": "#ffd37a", "ambiguous": "#f6c1c1"}


def render_entities(text: str, spans: Iterable[tuple[int, int, str, str]]) -> Markup:
    """Each span is a start, an end, a label and its origin: "list", "model" or "ambiguous"."""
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
    examples = [render_entities(text, map(_span, hits)) for text, hits in audit.examples]
    write_page(path, "audit.html", audit=audit, examples=examples)


def _span(hit: Hit) -> tuple[int, int, str, str]:
    labels = "/".join(term.label for term in hit.terms)
    return hit.start, hit.end, labels, "ambiguous" if hit.is_ambiguous else "list"


_EXAMPLES = 8


class Curves(NamedTuple):
    teacher: list[float]
    last_step: int
    student: list[float]  # of a resumed run, only the last steps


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
        student=curve(curves.student, max(curves.last_step - len(curves.student), 0)),
        examples=[render_entities(doc.text, spans) for doc, spans in islice(tagged, _EXAMPLES)],
        new_terms=new,
        words=sum(map(len, docs)),
    )


def _spans(doc: Doc) -> list[tuple[int, int, str, str]]:
    listed = {(hit.start, hit.end) for hit in ruler_hits(doc)}
    return [
        (e.start_char, e.end_char, e.label_, "list" if (e.start, e.end) in listed else "model")
        for e in doc.ents
    ]
