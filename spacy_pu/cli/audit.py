from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table

if TYPE_CHECKING:
    from spacy_pu.curation.audit import Audit

_ROWS_SHOWN = 10


def audit(
    corpus: options.Corpus,
    terms: options.Terms,
    report: options.Report = None,
    suggest_block: Annotated[
        Path | None,
        Option(
            help="A .csv or .xlsx to list the ordinary words in. Edit it, and use it as --block."
        ),
    ] = None,
    block: options.Block = None,
    case: options.Case = "smart",
    plurals: options.Plurals = False,
    lang: options.Lang = "en",
    overwrite: options.Overwrite = False,
) -> None:
    """Show what a term list does to a corpus, before any training."""
    found = spacy_pu.audit(
        corpus,
        terms,
        report=report,
        suggest_block=suggest_block,
        block=block,
        case=case,
        plurals=plurals,
        lang=lang,
        overwrite=overwrite,
    )
    _print_audit(found)
    for path in filter(None, (report, suggest_block)):
        echo(f"Wrote {path}.")


def _print_audit(found: "Audit") -> None:
    print_table(["Label", "Hits", "Terms used", "Terms unused"], found.by_label)
    _section(
        "Terms with hits",
        ["Term", "Label", "Hits", "In context"],
        [(*use.term[:2], use.hits, use.contexts[0]) for use in found.used],
    )
    _section(
        "Terms that are ordinary words",
        ["Term", "Label", "Hits", "Why"],
        [(*use.term[:2], use.hits, use.ordinary) for use in found.ordinary],
    )
    _section(
        "Label conflicts",
        ["Term", "Labels"],
        [(term, ", ".join(labels)) for term, labels in found.conflicts.items()],
    )
    _section(
        "Near misses",
        ["In the text", "Times", "Term", "Differs in"],
        [(miss.text, miss.times, miss.term.text, miss.difference) for miss in found.near_misses],
    )
    _section("Unused terms", ["Term", "Label"], [term[:2] for term in found.unused])


def _section(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> None:
    echo(f"\n{title}: {len(rows):,}")
    if rows:
        print_table(header, rows[:_ROWS_SHOWN])
