"""The commands for screening."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table
from spacy_pu.defaults import DOCUMENT_ENCODER, RANKER, STOPPING_RULE
from spacy_pu.errors import InputError
from spacy_pu.options import TAG

if TYPE_CHECKING:
    from spacy_pu.screening.expand import Ranking

_SEEDS_SHOWN = 25
_STATUSES = {
    "known": "are seeds",
    "duplicate": "are duplicates, listed under their first record",
    "title only": "have only a title, so their rank is less sure",
    "unscored": "have no text and are listed last",
}

RANKERS = "fused, pude-kde, pude-em, nnpu, vpu, bm25, lexical, or the registered name of your own."
Ranker = Annotated[str, Option(help=RANKERS)]
Encoder = Annotated[
    str, Option(help="A sentence encoder's name or folder, or none for words alone.")
]
StoppingRule = Annotated[str, Option(help="biased-urn or hypergeometric.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help="A table's column for a field such as title, abstract, authors, year, doi or "
        "decision, if its name is unusual. Repeatable.",
    ),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    """Turn the values of --column into a mapping."""
    columns = {}
    for pair in pairs or ():
        field, _, name = pair.partition("=")
        if not name.strip():
            remedy = "Write FIELD=NAME, as in --column title=Headline."
            raise InputError(f"--column {pair!r} names no column.", remedy)
        columns[field] = name
    return columns


@options.shared("seed", *TAG)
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
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx, .ris or .jsonl.")],
    report: options.Report = None,
    columns: Columns = None,
    ranker: Ranker = RANKER,
    encoder: Encoder = DOCUMENT_ENCODER,
    stopping_rule: StoppingRule = STOPPING_RULE,
    **shared: Any,
) -> None:
    """Rank a collection from a few relevant documents."""
    ranking = spacy_pu.expand(
        seeds,
        collection,
        output,
        report=report,
        columns=parse_columns(columns),
        ranker=ranker,
        encoder=encoder,
        stopping_rule=stopping_rule,
        **shared,
    )
    print_ranking(ranking, output)


def print_ranking(ranking: "Ranking", output: Path) -> None:
    """Print what was read, how the seeds rank, and what is left to do."""
    print_table(["File", "Records"], ranking.counts)
    for status, count in ranking.statuses.items():
        echo(f"{count} record(s) {_STATUSES[status]}.")
    if ranking.doubtful:
        echo(f"{len(ranking.doubtful)} possible duplicate(s) are kept apart. --report lists them.")
    _print_outlook(ranking)
    echo(f"Wrote {len(ranking.records)} record(s) to {output}.")


def _print_outlook(ranking: "Ranking") -> None:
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
            f"p = {ranking.stopping_p:.3f}, {'you may stop' if test.may_stop else 'go on'}."
        )
    if ranking.unordered:
        echo(
            f"{ranking.unordered} decision(s) came with no rank, or after a skipped row. They "
            "train the ranking, but the stopping test needs a run of decisions in rank order."
        )
