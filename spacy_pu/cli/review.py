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
    """Measure a pipeline in your browser, and correct its terms and sentences.

    The page works on a sample of 250,000 characters, in which a document of over 5,000 is tagged in
    parts. Press `?` there for the keys.

    **Terms.** Yes tags the text wherever it stands. No means that this exact text never gets this
    label. Accepting it with another label or narrower boundaries rejects the old form, while wider
    boundaries leave the old form as it was. Rejecting a changed form leaves the old one to be asked
    again. An accepted term can have a listed concept, no concept, a new one, or whichever the
    linker chooses for each mention.

    **The check** has up to 500 random sentences, which are never asked about elsewhere and never
    train. Its intervals are Wilson's at 95%, widened for mentions that share a document. Every
    model that is reviewed with the same file of decisions is scored on the same sentences.

    **The file of decisions** belongs to the pipeline, whose meta holds a key to it.

    - If you rename either, they find each other as long as they are side by side and the file ends
      in `.decisions`. If you move one away, name the file with `--decisions`.
    - For a pipeline without its file, as from a wheel, name a new one. It starts with the
      pipeline's accepted and rejected terms, and a new check.
    - A copy of the folder beside the original gets a copy of the decisions when it is first
      reviewed.
    - A pipeline that is trained into the folder with `--overwrite` inherits them, if it has all the
      old one's labels. Any other pipeline that takes the folder's name starts a file of its own.
    - If you name another pipeline's file, its terms are applied to this one, and the two share it
      from then on.
    - Two processes may review one pipeline, but only one may retrain it. If they use different
      files, the one that opened first stops changing the pipeline.

    Of the page's exports, `train --terms` reads the terms, `train --annotations` the sentences, and
    `evaluate` the check.
    """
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
    """Update a pipeline from the decisions of its review.

    It goes on from the present weights for about 12,000 words: your corrected sentences, and others
    as the pipeline now tags them. The hierarchy and the linker stay as they are. If the run is
    killed, the folder holds the old model or the new one, whole.

    The weights keep what they learned from a decision that you later undo, and they gain no new
    label. For either, train afresh from the review's exports.

    The marks of `--terms` are in a column like `decision`, `correct?`, `keep`, `ok` or `verdict`.
    They may also be y and n, true and false, 1 and 0, or accept and reject. Unmarked rows are left
    out. A bare list is accepted whole, with a warning, and a table with no marks is refused if it
    has an unknown column.
    """
    spacy_pu.retrain(model, corpus or (), terms=terms or (), decisions=decisions, **shared)
    echo(f"Updated {model}.")
