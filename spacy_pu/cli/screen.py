"""The command that opens a review in the browser."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table
from spacy_pu.cli.screening import RANKERS, Columns, Encoder, parse_columns
from spacy_pu.defaults import DOCUMENT_ENCODER


@options.shared("encoding")
def screen(
    project: Annotated[Path, Argument(help="The review's file. It is made if it does not exist.")],
    seeds: Annotated[
        list[Path] | None, Option(help="Records that you know to be relevant. Repeatable.")
    ] = None,
    add: Annotated[list[Path] | None, Option(help="A database's export. Repeatable.")] = None,
    port: options.Port = 0,
    no_browser: options.NoBrowser = False,
    reviewer: Annotated[
        str | None, Option(help="The name to decide under. By default, the one that you last used.")
    ] = None,
    ranker: Annotated[str | None, Option(help=f"{RANKERS} The review remembers it.")] = None,
    encoder: Encoder = DOCUMENT_ENCODER,
    columns: Columns = None,
    **shared: Any,
) -> None:
    """Screen a systematic review in your browser, from the exports to the PRISMA counts."""
    from spacy_pu.screening.project.review import Review
    from spacy_pu.web.screening.site import make_site
    from spacy_pu.web.server import Server

    is_new, names = not project.exists(), parse_columns(columns)
    with (
        Server(port) as server,
        Review(
            project, reviewer=reviewer, ranker=ranker, encoder=encoder, background=True
        ) as review,
    ):
        try:
            review.configure(ranker=review.ranker)  # a remembered one may not be installed here
            sources = review.add(add, columns=names, **shared) if add else []
            sources += review.add_seeds(seeds, columns=names, **shared) if seeds else []
        except BaseException:
            if is_new:  # a mistyped command leaves no project behind
                review.close()
                project.unlink()
            raise
        if sources:
            rows = ((source.name, source.records, source.duplicates) for source in sources)
            print_table(["File", "Records", "Duplicates"], rows)
        echo(f"Open {server.address}")
        echo("Every decision is saved at once. Press Ctrl-C to stop.")
        server.run(make_site(review, is_named=bool(reviewer)), open_browser=not no_browser)
