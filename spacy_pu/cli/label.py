from pathlib import Path
from typing import Annotated

from typer import Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table

_UNUSUAL_HITS = {
    "ambiguous": "had several labels and were left out of the entities",
    "split": "ended inside a token, which was split",
    "skipped": "lay inside a given token and were skipped",
}


def label(
    corpus: options.Corpus,
    terms: Annotated[Path, Option(help=options.TERMS_HELP)],
    output: options.TaggedOutput,
    case: options.Case = "smart",
    plurals: options.Plurals = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Mark the terms of a list in a corpus."""
    counts = spacy_pu.label(corpus, terms, output, case=case, plurals=plurals, overwrite=overwrite)
    print_table(["Label", "Hits"], counts.hits.items())
    for kind, count in counts.unusual.items():
        echo(f"{count} hit(s) {_UNUSUAL_HITS[kind]}.")
    echo(f"Wrote {counts.documents} document(s) to {output}.")
