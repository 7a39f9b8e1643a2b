"""The spacy-pu command. It parses, calls and prints; spaCy loads only once a command runs.

A command's parameters are named like those of its function in `spacy_pu`. Its docstring is its
`--help`, in Markdown, and holds the details that the manual leaves out. The first line of that, and
the first sentence of each option's help, go into the manual's reference.
"""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated, Any

import typer

import spacy_pu
from spacy_pu.cli import counting, pipelines, review, screening, terms, training
from spacy_pu.io.output import exit_on_sigterm

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (
    terms.audit,
    terms.convert_terms,
    training.label,
    training.teach,
    training.train,
    terms.new_terms,
    review.review,
    review.retrain,
    pipelines.tag,
    counting.count,
    pipelines.explain,
    terms.update_terms,
    pipelines.evaluate,
    pipelines.export,
    pipelines.package,
    screening.expand,
    screening.screen,
    screening.simulate,
):
    app.command()(command)


def _print_version(requested: bool) -> None:
    if requested:
        typer.echo(spacy_pu.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """spaCy pipelines from positive examples and nothing else.

    No command replaces existing output without `--overwrite`. None ever replaces an input, or a
    folder with a file that spacy-pu did not write. A failed run leaves earlier output as it was,
    and a second run with the same output is refused while the first goes on. An output inside an
    input folder is listed there in `.spacy-pu-outputs`, so that later runs skip it.

    Encoder output is cached in `SPACY_PU_CACHE`, or else in your cache folder, at about 1.6 KB a
    word for training. The cache also holds the checkpoints of unfinished runs, and can be deleted
    at any time.
    """


def _print_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    typer.echo(f"Warning: {message}", err=True)


def run(commands: typer.Typer, arguments: list[str] | None = None) -> None:
    """Run with progress bars, and with one line for each warning and for an InputError."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may not be UTF-8
    try:
        with exit_on_sigterm(), warnings.catch_warnings(), spacy_pu.show_progress():
            warnings.showwarning = _print_warning
            commands(arguments)
    except spacy_pu.InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def _import_thinc_alone() -> None:
    """Import Thinc as if torch and CuPy were not installed, for a process that runs no model.

    Otherwise it imports them, which is most of the time that `import spacy` takes.
    """
    hidden = {"torch", "cupy"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import thinc  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]


def main(arguments: list[str] | None = None) -> None:
    """Run the spacy-pu command."""
    # By default, collections that find nothing take a fifth of the time to load a large list.
    gc.set_threshold(100_000)
    if arguments is None and sys.argv[1:2] == ["label"] and "--help" not in sys.argv:
        _import_thinc_alone()
    atexit.register(gc.freeze)  # collecting at exit only takes time
    run(app, arguments)
