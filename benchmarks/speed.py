"""Every speed figure in the docs, each beside its peer: python -m benchmarks.speed [PART]...

The tagging parts and `linking` need the models of `python -m benchmarks.ner conll mesh`, and
`scaling` the CNN that `tagging-mesh` exports.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from benchmarks import speed_context, speed_matching, speed_models, speed_scaling, speed_training
from spacy_pu.cli import run
from spacy_pu.errors import InputError

app = typer.Typer(add_completion=False)
PARTS: dict[str, Callable[[], None]] = {
    "training": speed_training.training,
    "tagging": partial(speed_models.tagging, "conll"),
    "tagging-mesh": partial(speed_models.tagging, "mesh"),
    "label": speed_matching.label_command,
    "label-hpo": speed_matching.label_hpo,
    "scaling": speed_scaling.scaling,
    "context": speed_context.context,
    "linking": speed_models.linking,
    "embedding": speed_models.embedding,
    "terms": partial(speed_matching.term_lists, 100_000),
    "million-terms": partial(speed_matching.term_lists, 1_000_000),
}


@app.command()
def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise InputError(f"There is no part {min(unknown)!r}.", f"Use {', '.join(PARTS)}.")
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    run(app)
