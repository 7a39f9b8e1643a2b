"""The commands for screening."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table
from spacy_pu.defaults import DOCUMENT_ENCODER, RANKER, STOPPING_RULE
from spacy_pu.errors import InputError
from spacy_pu.options import EXPAND, FILES

if TYPE_CHECKING:
    from spacy_pu.screening.expand import Ranking

_SEEDS_SHOWN = 25
_STATUSES = {
    "known": "are seeds",
    "duplicate": "are duplicates, listed under their first record",
    "title only": "have only a title, so their rank is less sure",
    "unscored": "have no text and are listed last",
}

_RANKERS = (
    "The ranking method. It may be fused, pude-kde, pude-em, nnpu, vpu, bm25, lexical, or the "
    "registered name of your own."
)
Ranker = Annotated[str, Option(help=_RANKERS)]
Encoder = Annotated[str, Option(help="The sentence encoder to rank with, or none for words alone.")]
StoppingRule = Annotated[str, Option(help="Either biased-urn or hypergeometric.")]
Output = Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx, .ris or .jsonl.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help="Name a column whose header is unusual. FIELD may be title, abstract, authors, year, "
        "doi, decision and so on. Repeatable.",
    ),
]


def _parse_columns(pairs: list[str] | None) -> dict[str, str]:
    columns = {}
    for pair in pairs or ():
        field, _, name = pair.partition("=")
        if not name.strip():
            remedy = "Write FIELD=NAME, as in --column title=Headline."
            raise InputError(f"--column {pair!r} names no column.", remedy)
        columns[field] = name
    return columns


@options.shared(*EXPAND)
def expand(
    seeds: Annotated[Path, Argument(help="The relevant records that you already have.")],
    collection: Annotated[
        list[Path],
        Argument(
            help="RIS, nbib, Web of Science, BibTeX, EndNote or PubMed XML, CSV, TSV, xlsx or "
            "JSONL files, or folders. For another round, give the last output with include, "
            "exclude or maybe in its decision column."
        ),
    ],
    output: Output,
    report: options.Report = None,
    columns: Columns = None,
    ranker: Ranker = RANKER,
    encoder: Encoder = DOCUMENT_ENCODER,
    stopping_rule: StoppingRule = STOPPING_RULE,
    **shared: Any,
) -> None:
    """Rank a collection from a few relevant documents.

    Every record is written once, best first, with its own fields. Only the order of the scores
    means anything. In RIS, the added columns are one note that starts with `spacy-pu:`.

    - `selected` is true above the cut-off, but never for a seed, a duplicate or a screened record.
    - `status` is `known` for a seed, `duplicate`, `title only`, `unscored` for a record with no
      text, or empty. `duplicate_of` is the rank of the first record of its group.
    - `stop_check` says why the check before a stop needs the record read.
    - `screened_order` is the order of your decisions, or 0 for one that was not made in rank order.
      `search_number` and `source_file` say where a record came from.
    - `ranking_size` shows a later round whether rows were deleted, which allows no stop.

    The seeds are cross-validated in four folds. One that ranks in the bottom half is a mistake, or
    a subtopic that needs more seeds. The estimate of the relevant records left is rough until you
    have included five. Both it and the cut-off come out too small if the seeds are more alike than
    the other relevant records.

    **Further rounds.** Read from the top, fill in `decision`, and pass the file back as the
    collection. A reason may follow, as in `exclude: wrong population`. In a reference manager, add
    the keyword `include` or `exclude` and export RIS.

    - Pass every row back, and keep the same `--seed`, from which the random sample is drawn.
    - The reading order ends at the first row that you left blank, other than a seed or a duplicate.
      Exclusions below it train the ranker, but are no evidence for stopping until you fill that row
      in.
    - Seeds do not count as found, and records that you add later must pass a test of their own.

    **Encoders.** A model's sentence-transformers configuration is followed for its pooling, its
    Dense and Normalize modules and its document prompt. Other modules are refused. A long text is
    read in windows, whose vectors are averaged. A model in the Hugging Face cache loads without the
    network, and is not checked for updates. For another language, name a multilingual one.
    """
    ranking = spacy_pu.expand(
        seeds,
        collection,
        output,
        report=report,
        columns=_parse_columns(columns),
        ranker=ranker,
        encoder=encoder,
        stopping_rule=stopping_rule,
        **shared,
    )
    print_ranking(ranking, output)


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
    ranker: Annotated[str | None, Option(help=f"{_RANKERS} The review remembers it.")] = None,
    encoder: Encoder = DOCUMENT_ENCODER,
    columns: Columns = None,
    **shared: Any,
) -> None:
    """Screen a systematic review in your browser, from the exports to the PRISMA diagram.

    Files can also be added in the page, so every option may be left out. A file that the review
    already has is not added again, but a later export in the same format adds its new fields. Press
    `?` in the page for the keys.

    **Earlier decisions** come with the records of an export. They are read from a column
    `decision`, `included` or `asreview_label`, from a spacy-pu ranking or export, from ASReview's
    RIS, from Rayyan's RIS or CSV, and from the keywords `include` and `exclude`. Name any other
    column with `--column decision=NAME`, such as Abstrackr's for one reviewer, or `label_included`.
    A -1 in an unknown tool's column is refused, since tools differ on its meaning. Exclusions whose
    order is not known train the ranker, but are no evidence for stopping.

    **Duplicates.** If you merge two that you decided differently, the include stands, and between
    two reviewers it is a conflict. If you split a pair, the decision stays on the text that you
    read.

    **Stopping.** The rules count the exclusions of records that the page offered, and not of those
    that you picked. A maybe or an open conflict ends a run of exclusions, and a seed does not count
    as found. After any find, the ranking must give 25 more exclusions. A stop is withdrawn by
    anyone's include among the unread, a late seed, an overturned exclusion, or unread records that
    are found again or split off.

    **Teams.** With one vote, each reviewer has a stop of their own, unless they share the work.
    With two, the team has one, once every record that was read has both. Include and maybe do not
    conflict. On a full text, exclusions for different reasons do, and "not retrieved" lapses once
    another reviewer has the paper. A resolution lapses if one of its votes changes.

    **Merging another reviewer's file.** Decisions under your own name must be given another. A
    source that you removed stays removed, and a resolution that differs from yours reopens the
    conflict. Changes to the protocol are taken unless you changed the same part, but the stopping
    target never is. Their export can be imported instead, by its `decided_by` column.

    **Safety.** A decision is on disk before the next record appears. If two tabs decide on one
    record, the first stands. If the file is replaced while it is open, the page saves nothing more,
    so stop the command before you restore a backup. The server listens on 127.0.0.1 only, and wants
    the token in its address. To screen on another machine, forward the same port on both sides, as
    in `ssh -L 8080:127.0.0.1:8080 HOST` with `--port 8080 --no-browser`.
    """
    from spacy_pu.web.screening.site import make_site
    from spacy_pu.web.server import Server

    is_new, names = not project.exists(), _parse_columns(columns)
    settings: Any = {"reviewer": reviewer, "ranker": ranker, "encoder": encoder}
    with Server(port) as server, spacy_pu.Review(project, background=True, **settings) as review:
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


@options.shared("seed", *FILES)
def simulate(
    labelled: Annotated[list[Path], Argument(help="Records that each have a label.")],
    output: Output,
    label_column: Annotated[
        str, Option(help="The column that marks the relevant records. It holds 1 or 0, yes or no.")
    ] = "label_included",
    seeds: Annotated[int, Option(min=0, help="How many relevant records to start from.")] = 3,
    batch: Annotated[int, Option(min=1, help="Refit after this many decisions.")] = 10,
    question: Annotated[str, Option(help="A written review question to start from.")] = "",
    recall: Annotated[float, Option(help="The stopping test's target.")] = 0.95,
    confidence: Annotated[float, Option(help="The stopping test's confidence.")] = 0.95,
    stopping_rule: StoppingRule = STOPPING_RULE,
    ranker: Ranker = RANKER,
    encoder: Encoder = DOCUMENT_ENCODER,
    columns: Columns = None,
    **shared: Any,
) -> None:
    """Replay a labelled review, and report how much reading it would have taken.

    It draws the seeds from the relevant records, and screens the rest as `screen` would, including
    what the check before a stop asks for. The ranker never sees the label column. The output has
    every record in reading order. `status` is `known` on the seeds, and `stop` is true on the
    record after which you could first have stopped.
    """
    result = spacy_pu.simulate(
        labelled,
        output,
        label_column=label_column,
        seeds=seeds,
        batch=batch,
        question=question,
        recall=recall,
        confidence=confidence,
        stopping_rule=stopping_rule,
        ranker=ranker,
        encoder=encoder,
        columns=_parse_columns(columns),
        **shared,
    )
    echo(f"Screened {result.screened} publication(s), of which {result.relevant} are relevant.")
    echo(f"{recall:.0%} of those were found after reading {result.read_to_target}.")
    echo(f"The checked stop came after {result.read_to_stop}, with {result.found_at_stop} found.")
    echo(f"Wrote {len(result.records)} record(s) to {output}.")


def print_ranking(ranking: "Ranking", output: Path) -> None:
    """Print what was read, how the seeds rank, and what is left to do."""
    print_table(["File", "Records"], ranking.counts)
    for status, count in ranking.statuses.items():
        echo(f"{count} record(s) {_STATUSES[status]}.")
    if ranking.doubtful:
        echo(f"{len(ranking.doubtful)} possible duplicate(s) are kept apart. --report lists them.")
    if ranking.seed_ranks:
        rows = [
            (title[:60], rank) for title, rank in sorted(ranking.seed_ranks, key=lambda s: s[1])
        ]
        if len(rows) > _SEEDS_SHOWN:
            rows = [*rows[:5], (f"({len(rows) - 20} more)", 0), *rows[-15:]]
        echo()
        print_table(["Seed, if held out", "Rank"], ((title, rank or "") for title, rank in rows))
    echo(f"\nSelected: {ranking.selected} record(s) to read first.")
    if estimate := ranking.remaining:
        echo(
            f"Relevant records not yet found: about {estimate.best} ({estimate.low} to "
            f"{estimate.high}), if the seeds are typical. Some lie below the cut-off."
        )
    else:
        echo("Relevant records not yet found: cannot estimate yet.")
    if test := ranking.stopping:
        echo(
            f"Screened {ranking.screened}, included {ranking.included}. Stopping test "
            f"({test.rule}) for {test.recall:.0%} recall at {test.confidence:.0%} confidence: "
            f"{'you may stop' if test.may_stop else 'go on'}."
        )
        echo(test.message.replace("You may stop. ", "").replace("Keep screening. ", ""))
        if any(search.needed for search in test.searches):
            echo("Those records are listed first, with the reason in stop_check.")
    if ranking.unordered:
        echo(
            f"{ranking.unordered} decision(s) came with no rank, or after a skipped row. They "
            "train the ranking, but the stopping test needs a run of decisions in rank order."
        )
    echo(f"Wrote {len(ranking.records)} record(s) to {output}.")
