from typer import echo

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
    terms: options.Terms,
    output: options.TaggedOutput,
    block: options.Block = None,
    case: options.Case = "smart",
    plurals: options.Plurals = False,
    lang: options.Lang = "en",
    n_process: options.NProcess = 1,
    ray_address: options.RayAddress = None,
    strict: options.Strict = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Mark the terms of a list in a corpus."""
    counts = spacy_pu.label(
        corpus,
        terms,
        output,
        block=block,
        case=case,
        plurals=plurals,
        lang=lang,
        n_process=n_process,
        ray_address=ray_address,
        strict=strict,
        overwrite=overwrite,
    )
    print_table(["Label", "Hits"], sorted(counts.entities.items()))
    for kind, count in counts.unusual.items():
        echo(f"{count} hit(s) {_UNUSUAL_HITS[kind]}.")
    echo(f"Wrote {counts.documents} document(s) to {output}.")
