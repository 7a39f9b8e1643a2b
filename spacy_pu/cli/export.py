from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

import spacy_pu
from spacy_pu.cli import options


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
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a faster copy of a trained pipeline."""
    nlp = spacy_pu.export(
        model, output, format=format, corpus=corpus or [], seed=seed, overwrite=overwrite
    )
    found = nlp.meta["spacy_pu"]["export"]
    for variant, agreement in found["agreement"].items():
        echo(f"{variant}: its entities agree with the original's at {100 * agreement:.1f} F1.")
    echo(f"Wrote the {found['kept']} pipeline to {output}, after reading {found['words']:,} words.")
