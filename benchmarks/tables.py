"""Markdown tables, ready for the docs."""

from collections.abc import Iterable, Sequence
from statistics import median


def print_markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in row) + " |")


def spread(values: Sequence[float], form: str = ".1f") -> str:
    """The median of some repeats, with their range in brackets."""
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
