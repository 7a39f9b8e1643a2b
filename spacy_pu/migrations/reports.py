"""The training reports of formats 1 and 2, which were saved as HTML alone."""

from typing import Any


def report_data(page: str) -> dict[str, Any]:
    """Return the data to render a report from: its sections, less the figures of any check."""
    sections = page.partition("</h1>")[2].rpartition("<footer>")[0]
    before, _, check = sections.partition('<section id="check">')
    return {"earlier_sections": before + check.partition("</section>")[2]}
