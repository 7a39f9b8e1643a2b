"""The command that replays a labelled review."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.screening import Columns, Encoder, Ranker, StoppingRule, parse_columns
from spacy_pu.defaults import DOCUMENT_ENCODER, RANKER, STOPPING_RULE
from spacy_pu.options import FILES


@options.shared("seed", *FILES)
def simulate(
    labelled: Annotated[list[Path], Argument(help="Records that each have a label.")],
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx, .ris or .jsonl.")],
    label_column: Annotated[
        str, Option(help="The column that says whether a record is relevant: 1 or 0, yes or no.")
    ] = "label_included",
    seeds: Annotated[int, Option(min=0, help="How many relevant records to start from.")] = 3,
    batch: Annotated[int, Option(min=1, help="Refit after this many decisions.")] = 10,
    question: Annotated[str, Option(help="A written review question to start from.")] = "",
    recall: Annotated[float, Option(help="The stopping test's target.")] = 0.95,
    confidence: Annotated[float, Option(help="The stopping test's confidence.")] = 0.95,
    stopping_rule: StoppingRule = STOPPING_RULE,
    ranker: Ranker = RANKER,
    encoder: Encoder = DOCUMENT_ENCODER,
    columns: Columns = None,
    **shared: Any,
) -> None:
    """Replay a labelled review, and report how much reading it would have taken."""
    result = spacy_pu.simulate(
        labelled,
        output,
        label_column=label_column,
        seeds=seeds,
        batch=batch,
        question=question,
        recall=recall,
        confidence=confidence,
        stopping_rule=stopping_rule,
        ranker=ranker,
        encoder=encoder,
        columns=parse_columns(columns),
        **shared,
    )
    echo(f"Screened {result.screened} publication(s), of which {result.relevant} are relevant.")
    echo(f"{recall:.0%} of those were found after reading {result.read_to_target}.")
    echo(
        f"The stopping test allowed a stop after {result.read_to_stop}, "
        f"with {result.found_at_stop} found."
    )
    echo(f"Wrote {len(result.records)} record(s) to {output}.")
