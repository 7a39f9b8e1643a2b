"""Tables on standard output."""

import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, with its columns of numbers aligned to the right."""
    table = Table(box=None, pad_edge=False)
    # Control characters in users' text could command the terminal.
    cells = [[re.sub("[\0-\x1f\x7f-\x9f]", " ", str(cell)) for cell in row] for row in rows]
    for position, name in enumerate(header):
        is_numeric = position and any(row[position][:1].isdigit() for row in cells[:1])
        table.add_column(name, justify="right" if is_numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
