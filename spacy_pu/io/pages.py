"""Filling in a template. Jinja escapes every value, so users' text stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_pu.about import __version__
from spacy_pu.io.output import staged

REPORT_SUFFIXES = (".html", ".htm")
ROWS_SHOWN = 50


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("spacy_pu"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["number"] = "{:,}".format
    return environment.get_template(template).render(values, version=__version__, rows=ROWS_SHOWN)


def write_page(path: Path, template: str, **values: Any) -> None:
    page = render(template, **values)
    with staged(path) as draft:
        draft.write_text(page, encoding="utf-8")
