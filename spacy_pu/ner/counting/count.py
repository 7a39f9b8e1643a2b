"""count: from files of mentions to a table, and a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.extras import require_extra
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.pages import REPORT_SUFFIXES
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, Cell, check_row_count, write_table
from spacy_pu.ner.counting.concepts import Concepts
from spacy_pu.ner.counting.counter import MentionCounter, Question
from spacy_pu.ner.counting.reading import MentionFiles
from spacy_pu.ner.counting.selection import UNLINKED
from spacy_pu.options import COUNT, Options, takes_options
from spacy_pu.progress import say
from spacy_pu.terms.read import term_files
from spacy_pu.terms.terminology import as_list

_ALL_DOCUMENTS = "Have label or tag write .jsonl or .xlsx, which keep them all."


@dataclass
class CountTable:
    """A table of counts, which yields a dict for each row. Its rows are in a temporary file.

    documents, mentions: how many were read, and how many were counted.
    left_out: the number of the other mentions, by the reason.
    """

    columns: list[str]
    rows: Sequence[list[Cell]]
    documents: int
    mentions: int
    left_out: dict[str, int]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def to_pandas(self) -> Any:
        """Return the table as a DataFrame."""
        require_extra("pandas")
        import pandas

        return pandas.DataFrame(list(self.rows), columns=self.columns)


@takes_options(*COUNT)
def count(
    mentions: Paths,
    output: PathLike | None = None,
    *,
    terms: Paths | None = None,
    roll_up: Sequence[str] | None = None,
    cumulative: bool = False,
    parts: bool = True,
    by: Sequence[str] | None = None,
    matrix: bool = False,
    pairs: str | Sequence[str] | None = None,
    xrefs: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    only: Sequence[str] | None = None,
    report: PathLike | None = None,
    options: Options,
) -> CountTable:
    """Count the concepts in the output of label or tag. An .html `output` is the report."""
    table, page = (None if path is None else Path(path) for path in (output, report))
    if table and not page and table.suffix.lower() in REPORT_SUFFIXES:
        table, page = None, table
    lists = {"roll_up": roll_up, "by": by, "xrefs": xrefs}
    lists |= {"include": include, "exclude": exclude, "only": only}
    given = {name: list(dict.fromkeys(as_list(values))) for name, values in lists.items()}
    question = Question(**given, cumulative=cumulative, matrix=matrix, pairs=pairs)
    files = MentionFiles(as_paths(mentions), options.encoding, question.by)
    inputs = [*files.paths, *term_files(terms or ())]
    with (
        reserved(table, TABLE_SUFFIXES, options.overwrite, inputs),
        reserved(page, REPORT_SUFFIXES, options.overwrite, inputs),
    ):
        concepts = Concepts(terms, options, parts=parts)
        counter = MentionCounter(question, concepts, has_report=bool(page))
        say("Counting...")
        counter.read(files)
        if counter.selection.lacks_ids and UNLINKED not in question.exclude:
            say("No mention has an id, so names are counted as they are written.")
            question = replace(question, include=[*question.include, UNLINKED])
            counter = MentionCounter(question, concepts, has_report=bool(page))
            counter.read(files)
        if files.incomplete and matrix:
            cause = "A matrix needs every document, and this table lacks those with no mention."
            raise InputError(cause, _ALL_DOCUMENTS, files.incomplete)
        if files.incomplete and question.by and not pairs:
            cause = "This table lacks the documents with no mention, so no group's size is given."
            warn(cause, files.incomplete, remedy=_ALL_DOCUMENTS)
        columns, rows = counter.table(table, has_sizes=not files.incomplete)
        if table:
            check_row_count(table, len(rows))
            with staged(table) as draft:
                write_table(draft, columns, rows)
        if page and counter.report:
            counter.report.write(
                page,
                mentions=counter.mentions,
                unchecked=counter.selection.unchecked,
                has_sizes=not files.incomplete,
            )
    left_out = dict(counter.selection.left_out.most_common())
    return CountTable(columns, rows, counter.documents, counter.mentions, left_out)
