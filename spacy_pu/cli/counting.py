"""The command that counts mentions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table
from spacy_pu.options import COUNT

_ROWS_SHOWN = 10
_SHOWN = ("id", "name", "label", "mentions", "first_name", "second_name", "sentences", "documents")
_KINDS = "negated, uncertain, historical, hypothetical, family, or unlinked for those with no id"


def _repeatable(metavar: str, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=f"{text} Repeatable.")


@options.shared(*COUNT)
def count(
    mentions: Annotated[
        list[Path], Argument(help="The output of label or tag: .jsonl, .spacy or a table.")
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", help="A .csv, .tsv or .xlsx file, or .html for the report alone."),
    ],
    terms: Annotated[
        list[Path] | None,
        _repeatable("FILE", "The terminology, or a pipeline's folder, for its hierarchy."),
    ] = None,
    roll_up: Annotated[
        list[str] | None,
        _repeatable("ID", "Count each mention under the children of ID that it descends from."),
    ] = None,
    cumulative: Annotated[
        bool, Option("--cumulative", help="Count each mention under all its ancestors too.")
    ] = False,
    parts: Annotated[bool, Option(help="Roll up along part_of too, as --branch does.")] = True,
    by: Annotated[
        list[str] | None, _repeatable("FIELD", "Group documents by a field, like patient or year.")
    ] = None,
    matrix: Annotated[
        bool,
        Option("--matrix", help="A row for each document or group, and a column for each concept."),
    ] = False,
    pairs: Annotated[
        str | None, Option(metavar="LABEL,LABEL", help="Count pairs that share a sentence.")
    ] = None,
    xrefs: Annotated[
        list[str] | None,
        _repeatable("SOURCE", "Add a column of cross-references, like ICD or UMLS.", "--xref"),
    ] = None,
    include: Annotated[
        list[str] | None,
        _repeatable("KIND", f"Count these mentions too. KIND is {_KINDS}. all is every flag."),
    ] = None,
    exclude: Annotated[
        list[str] | None, _repeatable("KIND", "Leave out these mentions too, like historical.")
    ] = None,
    only: Annotated[
        list[str] | None, _repeatable("KIND", "Count only these mentions, like family.")
    ] = None,
    report: options.Report = None,
    **shared: Any,
) -> None:
    """Count the concepts in tagged text: in all, by document or group, or in pairs.

    By default it counts the mentions that have an id, are affirmed, and are about the document's
    subject. If no mention at all has an id, names are counted as they are written. A concept with
    no counted mention has no row or column.

    - A table may be sorted or filtered first. CSV and TSV lack the documents that have no mention,
      so a matrix and the sizes of groups need `.jsonl`, `.spacy` or `.xlsx`.
    - `--by` adds the column `documents_in_group`. `--by year` also finds the year in an export's
      own field, or in a document's only date. `--by document` gives a matrix's cells as rows,
      without its zeros.
    - With `--terms`, alternate and replaced ids count as the current ones. The ID of `--roll-up` is
      written as for `--branch`.
    - A mention counts once under each ancestor, so the branches can add up to more than the whole.
    - Overlapping mentions count, unless one only names an ancestor of the mention around it and
      both count under the same concept.
    - The two mentions of a pair never share a word. With `--roll-up`, a concept outside the
      branches stays as it is in a pair. A sentence is cut after 2,000 characters, and where over
      1,000 lie between two mentions.
    - `npmi` is normalised pointwise mutual information over the sentences that have a counted
      mention of either label. It is 1 if two concepts always occur together and 0 if they do so by
      chance, and says little about a pair with few sentences.
    - The report has the top 100 concepts and pairs, the hierarchy if `--terms` is given, and trends
      over `--by` or the years. It quotes your text.

    It streams, and moves large counts to `TMPDIR`. A matrix may have a billion cells, or 5 million
    in a workbook.
    """
    from spacy_pu.ner.counting.selection import DESCRIPTIONS

    table = spacy_pu.count(
        mentions,
        output,
        terms=terms,
        roll_up=roll_up,
        cumulative=cumulative,
        parts=parts,
        by=by,
        matrix=matrix,
        pairs=pairs,
        xrefs=xrefs,
        include=include,
        exclude=exclude,
        only=only,
        report=report,
        **shared,
    )
    if table.rows and not matrix:
        shown = [
            at for at, name in enumerate(table.columns) if at < len(by or ()) or name in _SHOWN
        ]
        rows = ([row[at] for at in shown] for row in table.rows[:_ROWS_SHOWN])
        print_table([table.columns[at] for at in shown], rows)
    echo(f"Counted {table.mentions:,} mention(s) in {table.documents:,} document(s).")
    if table.left_out:
        reasons = ", ".join(f"{n:,} {DESCRIPTIONS[kind]}" for kind, n in table.left_out.items())
        echo(f"Left out {sum(table.left_out.values()):,}: {reasons}. --include counts a kind too.")
    for path in filter(None, (output, report)):
        echo(f"Wrote {path}.")
