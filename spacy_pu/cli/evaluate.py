import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table


def evaluate(
    model: options.Model,
    gold: Annotated[Path, Argument(help="Fully labelled .conll, .jsonl or .spacy data.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    threshold: options.Threshold = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Score a pipeline against gold labels."""
    scores = spacy_pu.evaluate(model, gold, threshold=threshold, gpu_id=gpu_id)
    if as_json:
        echo(json.dumps(scores, indent=2))
        return
    rows = [(name, *row.values()) for name, row in scores["ents_per_type"].items()]
    overall = (scores[f"ents_{key}"] for key in "prf")
    rows.append(("All labels", *overall, sum(row[-1] for row in rows)))
    print_table(
        ["Label", "Precision", "Recall", "F1", "Gold entities"],
        ([name, *(f"{100 * value:.2f}" for value in prf), gold] for name, *prf, gold in rows),
    )
    echo(f"Token accuracy: {100 * scores['token_accuracy']:.2f}")
