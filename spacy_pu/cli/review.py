"""The commands that review a pipeline, and update it from the review."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options

Folder = Annotated[Path, Argument(help="A pipeline's folder, which is changed in place.")]
Corpus = Annotated[
    list[Path] | None,
    Argument(help="Raw text. By default, the sample that train left in the pipeline's folder."),
]
Decisions = Annotated[
    Path | None,
    Option(help="The file of decisions. By default MODEL.decisions, beside the folder."),
]


@options.shared("encoding")
def review(
    model: Folder,
    corpus: Corpus = None,
    decisions: Decisions = None,
    port: options.Port = 0,
    no_browser: options.NoBrowser = False,
    **shared: Any,
) -> None:
    """Measure a pipeline in your browser, and correct its terms and sentences."""
    from spacy_pu.web.review import make_site
    from spacy_pu.web.server import Server

    with (
        Server(port) as server,
        spacy_pu.ModelReview(model, corpus or (), decisions=decisions, **shared) as opened,
    ):
        site = make_site(opened)
        echo(f"Open {server.address}")
        echo(f"Every decision is saved at once, in {opened.path}. Press Ctrl-C to stop.")
        server.run(site, open_browser=not no_browser)


@options.shared("seed", "encoding")
def retrain(
    model: Folder,
    corpus: Corpus = None,
    terms: Annotated[
        list[Path] | None, Option(help="A table marked yes and no, to add first. Repeatable.")
    ] = None,
    decisions: Decisions = None,
    **shared: Any,
) -> None:
    """Update a pipeline from the decisions of its review."""
    spacy_pu.retrain(model, corpus or (), terms=terms or (), decisions=decisions, **shared)
    echo(f"Updated {model}.")
