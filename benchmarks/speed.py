"""Every speed figure in the docs, each beside its peer: python -m benchmarks.speed [PART]...

`tagging`, `distilled` and `linking` need the models of `python -m benchmarks.ner conll mesh`, and
`streaming` that of `distilled`.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from benchmarks import speed_counting, speed_matching, speed_models, speed_scaling
from spacy_pu.cli import run
from spacy_pu.errors import InputError

app = typer.Typer(add_completion=False)
PARTS: dict[str, Callable[[], None]] = {
    "terms": partial(speed_matching.term_lists, 100_000),
    "million-terms": partial(speed_matching.term_lists, 1_000_000),
    "label": speed_matching.label_command,
    "labelling": speed_matching.labelling,
    "context": speed_counting.context,
    "count": speed_counting.counting,
    "tagging": speed_models.tagging,
    "distilled": speed_models.distilled,
    "linking": speed_models.linking,
    "embedding": speed_models.embedding,
    "streaming": speed_scaling.streaming,
    "expand": speed_scaling.expanding,
}


@app.command()
def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise InputError(f"There is no part {min(unknown)!r}.", f"Use {', '.join(PARTS)}.")
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    run(app)
