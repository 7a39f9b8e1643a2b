import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options


def package(
    model: Annotated[Path, Argument(help="A pipeline's folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write the wheels in.")],
    name: Annotated[str, Option(help="my_drugs makes the package en_my_drugs.")],
    version: Annotated[str, Option(help="The package's version.")] = "0.1.0",
    scores: Annotated[
        Path | None, Option(help="The output of evaluate --json, to record in the package.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a pipeline installable with pip."""
    wheels = spacy_pu.package(
        model, output, name=name, version=version, scores=scores, overwrite=overwrite
    )
    echo(f"Install with: pip install {shlex.join(map(str, wheels))}")
    echo(f'Load with:    spacy.load("{wheels[0].name.split("-")[0]}")')
