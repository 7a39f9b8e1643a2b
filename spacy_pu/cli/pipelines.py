"""The commands that use a trained pipeline."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table, printable
from spacy_pu.options import FILES, TAG


@options.shared(*TAG)
def tag(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TaggedOutput,
    threshold: options.Threshold = None,
    **shared: Any,
) -> None:
    """Find entities with a trained pipeline."""
    counts = spacy_pu.tag(model, corpus, output, threshold=threshold, **shared)
    print_table(["Label", "Entities"], sorted(counts.entities.items()))
    echo(f"Wrote {counts.documents} document(s) to {output}.")


def explain(
    model: options.Model,
    text: Annotated[str, Argument(help="The text itself, in quotation marks.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say why a pipeline tags what it does in a text, and why not the rest."""
    found = spacy_pu.explain(model, text)
    echo(json.dumps(asdict(found), indent=2) if as_json else printable(str(found), keep="\n"))


@options.shared("gpu_id", *FILES)
def evaluate(
    model: options.Model,
    gold: Annotated[
        Path, Argument(help="Fully labelled CoNLL, JSONL, .spacy, PubTator, BioC or brat data.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="A .json file to write.")] = None,
    threshold: options.Threshold = None,
    overlapping: Annotated[
        bool | None,
        Option(help="Score overlapping mentions too. By default, if the gold has any."),
    ] = None,
    **shared: Any,
) -> None:
    """Score a pipeline against gold labels."""
    scores = spacy_pu.evaluate(
        model, gold, output, threshold=threshold, overlapping=overlapping, **shared
    )
    if as_json:
        echo(json.dumps(scores, indent=2))
        return
    rows = [(name, *row.values()) for name, row in scores["ents_per_type"].items()]
    support, listed = sum(row[-1] for row in rows), scores.get("term_list", {})
    for name, found, prefix in [
        ("All labels", scores, "ents_"),
        ("All labels, with ids", scores, "ids_"),
        ("Concepts of each document", scores, "concepts_"),
        ("Term list alone", listed, ""),
        ("Term list alone, with ids", listed, "ids_"),
        ("Term list alone, concepts", listed, "concepts_"),
    ]:
        if f"{prefix}f" in found:
            count = support if prefix in ("ents_", "") else ""
            rows.append((name, *(found[prefix + key] for key in "prf"), count))
    print_table(
        ["Label", "Precision", "Recall", "F1", "Gold entities"],
        ([name, *(f"{100 * value:.2f}" for value in prf), gold] for name, *prf, gold in rows),
    )
    if scores["overlapping"]:
        echo("Overlapping mentions are scored too. --no-overlapping leaves them out.")
    if "ids_accuracy" in scores:
        alone = f" (term list alone: {100 * listed['ids_accuracy']:.2f})" if listed else ""
        echo(f"Right ids among the right mentions: {100 * scores['ids_accuracy']:.2f}{alone}")
    echo(f"Token accuracy: {100 * scores['token_accuracy']:.2f}")


@options.shared("seed", *FILES)
def export(
    model: options.Model,
    output: options.FolderOutput,
    format: Annotated[
        Literal["onnx", "cnn"],
        Option(help="onnx runs the same model faster. cnn is far faster, and less accurate."),
    ] = "onnx",
    corpus: Annotated[
        list[Path] | None,
        Option(help="Raw text to check or distil on, instead of train's sample. Repeatable."),
    ] = None,
    **shared: Any,
) -> None:
    """Write a faster copy of a trained pipeline."""
    nlp = spacy_pu.export(model, output, format=format, corpus=corpus or (), **shared)
    found = nlp.meta["spacy_pu"]["export"]
    for variant, agreement in found["agreement"].items():
        echo(f"{variant}: its entities agree with the original's at {100 * agreement:.1f} F1.")
    echo(f"Wrote the {found['kept']} pipeline to {output}, after reading {found['words']:,} words.")


@options.shared("overwrite")
def package(
    model: Annotated[Path, Argument(help="A pipeline's folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write the wheels in.")],
    name: Annotated[str, Option(help="my_drugs makes the package en_my_drugs.")],
    version: Annotated[str, Option(help="The package's version.")] = "0.1.0",
    scores: Annotated[
        Path | None, Option(help="The output of evaluate --json, to record in the package.")
    ] = None,
    **shared: Any,
) -> None:
    """Make a pipeline installable with pip."""
    wheels = spacy_pu.package(model, output, name=name, version=version, scores=scores, **shared)
    echo(f"Install with: pip install {shlex.join(map(str, wheels))}")
    echo(f'Load with:    spacy.load("{wheels[0].name.split("-")[0]}")')
