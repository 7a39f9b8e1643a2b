"""Tables on standard output."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from typer import echo

if TYPE_CHECKING:
    from spacy_pu.terms.branch_hits import BranchHits

_BRANCHES_SHOWN = 20


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, with its columns of numbers aligned to the right."""
    table = Table(box=None, pad_edge=False)
    cells = [list(map(printable, row)) for row in rows]
    for position, name in enumerate(header):
        is_numeric = position and any(row[position][:1].isdigit() for row in cells[:1])
        table.add_column(name, justify="right" if is_numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def print_branches(branches: Sequence["BranchHits"]) -> None:
    """Print the branches with the most hits, and how to choose among them."""
    if not branches:
        return
    largest = sorted(branches, key=lambda one: (-one.hits, one.depth))[:_BRANCHES_SHOWN]
    part = f", the largest {len(largest)} of {len(branches)}" * (len(largest) < len(branches))
    echo(f"\nHits by branch{part}:")
    print_table(
        ["Branch", "Name", "Hits", "Concepts", "Commonest terms"],
        (
            (one.id, "· " * one.depth + one.name, one.hits, one.concepts, "; ".join(one.terms[:3]))
            for one in branches
            if one in largest
        ),
    )
    example = printable(branches[0].argument)
    echo(f"--branch {example} keeps only that branch, and --skip-branch {example} leaves it out.")


def printable(value: object, keep: str = "") -> str:
    """Blank the control characters, apart from `keep`. In users' text they command the terminal."""
    return re.sub("[\0-\x1f\x7f-\x9f]", lambda one: one[0] if one[0] in keep else " ", str(value))
