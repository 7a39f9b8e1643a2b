"""Rendering the templates of pages and reports. Jinja escapes values, so users' text stays text."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_pu.about import __version__
from spacy_pu.io.output import staged

REPORT_SUFFIXES = (".html", ".htm")
ROWS_SHOWN = 50


def count(number: int, noun: str, plural: str = "") -> str:
    """Return, for example, "1 record" or "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """Return, for example, "A, B and C"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def pieces(text: str, spans: Iterable[Sequence[Any]]) -> Iterator[tuple[str, Sequence[Any] | None]]:
    """Yield a whole text in pieces, each with the (start, end, ...) span it lies in, if any."""
    position = 0
    for span in sorted(spans, key=lambda span: (span[0], span[1])):
        if span[1] > position:
            start = max(span[0], position)
            yield text[position:start], None
            yield text[start : (position := span[1])], span
    yield text[position:], None


templates = Environment(
    loader=PackageLoader("spacy_pu"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(number="{:,}".format, count=count, listed=listed, pieces=pieces)


def render(template: str, /, **values: Any) -> str:
    """Fill in one of the package's templates."""
    defaults = {"version": __version__, "rows": ROWS_SHOWN}
    return templates.get_template(template).render(defaults | values)


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fill in a template, and write it to a file atomically."""
    page = render(template, **values)
    with staged(path) as draft:
        draft.write_text(page, encoding="utf-8")
