"""The report of audit."""

from pathlib import Path

from spacy_pu.curation.audit import Audit
from spacy_pu.matching.matcher import Hit
from spacy_pu.report.entities import render_entities
from spacy_pu.report.pages import write_page


def write_audit_report(path: Path, audit: Audit) -> None:
    examples = [render_entities(text, map(_span, hits)) for text, hits in audit.examples]
    write_page(path, "audit.html", audit=audit, examples=examples)


def _span(hit: Hit) -> tuple[int, int, str, str]:
    labels = "/".join(term.label for term in hit.terms)
    return hit.start, hit.end, labels, "ambiguous" if hit.is_ambiguous else "list"
