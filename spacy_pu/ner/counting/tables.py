"""The tables that count gives: concepts, a matrix, or pairs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.spreadsheets import Cell
from spacy_pu.ner.counting.concepts import Concepts
from spacy_pu.ner.counting.groups import Group, group_values
from spacy_pu.ner.counting.pairs import Pair, PairTotals
from spacy_pu.ner.counting.reading import TaggedDocument
from spacy_pu.ner.counting.selection import Counted, RollUp
from spacy_pu.ner.counting.totals import ConceptTotals
from spacy_pu.ner.formats.mention_table import SEPARATOR
from spacy_pu.records.export import TableColumns
from spacy_pu.scale.shards import LazyList, Spool
from spacy_pu.scale.sorting import Sorter

Table = tuple[list[str], Sequence[list[Cell]]]
SparseRow = tuple[list[Cell], Mapping[str, Cell], dict[str, int]]  # its first cells, fields, counts

EVIDENCE_SENTENCES = 3
MAX_MATRIX_CELLS = 1_000_000_000
MAX_WORKBOOK_CELLS = 5_000_000
_MAX_WORKBOOK_COLUMNS = 16_384
_PENDING_ROWS = 1_000


def concept_table(
    totals: ConceptTotals,
    concepts: Concepts,
    by: Sequence[str],
    xrefs: Sequence[str],
    has_sizes: bool,
) -> Table:
    """A row for each concept, in each group. Without `has_sizes`, the groups' sizes are empty."""
    own = ["id", "name", "label", "mentions", "documents", *["documents_in_group"] * bool(by)]

    def rows() -> Iterator[list[Cell]]:
        for group, whole, found in totals:
            size = whole.documents if has_sizes else None
            for key, total in found.items():
                cells: list[Cell] = [*group_values(group), *_described(concepts, key)]
                cells += [total.count, total.documents, *[size] * bool(by)]
                yield cells + _xref_cells(concepts, key, xrefs)

    return _header(by, [*own, *xrefs]), Spool(rows())


def pair_table(
    pairs: PairTotals, concepts: Concepts, by: Sequence[str], xrefs: Sequence[str]
) -> Table:
    """A row for each pair, in each group, the commonest first."""
    sides = ("first", "second")
    own = [f"{side}_{name}" for side in sides for name in ("id", "name", "label")]
    own += ["sentences", "documents", "npmi", "first_sentences", "second_sentences"]
    own += [f"{side}_{source}" for side in sides for source in xrefs]
    for number in range(1, EVIDENCE_SENTENCES + 1):
        own += [f"evidence_{number}", f"evidence_{number}_document"]

    def row(pair: Pair) -> list[Cell]:
        keys, total = (pair.first, pair.second), pair.total
        cells: list[Cell] = [*group_values(pair.group)]
        cells += [cell for key in keys for cell in _described(concepts, key)]
        cells += [total.count, total.documents, round(pair.npmi, 4)]
        cells += [pair.first_sentences, pair.second_sentences]
        cells += [cell for key in keys for cell in _xref_cells(concepts, key, xrefs)]
        evidence = [cell for one in total.examples for cell in (one.sentence, one.document)]
        return cells + (evidence + [""] * 2 * EVIDENCE_SENTENCES)[: 2 * EVIDENCE_SENTENCES]

    ordered = Sorter[Pair](lambda pair: (pair.group, -pair.total.count, -pair.npmi), pairs)
    return _header(by, own), Spool(map(row, ordered))


class DocumentMatrix:
    """Collects a row of counts for each document, with the document's own fields."""

    def __init__(self, roll_up: RollUp) -> None:
        self._roll_up, self._columns = roll_up, TableColumns()
        self._rows: Spool[SparseRow] = Spool()
        self._pending: list[SparseRow] = []

    def add(self, document: TaggedDocument, group: Group, counted: list[Counted]) -> None:
        """Add a document's row."""
        counts = {key: len(found) for key, found in self._roll_up.by_concept(counted).items()}
        self._pending.append(([document.number], self._columns.add(document.fields or {}), counts))
        if len(self._pending) == _PENDING_ROWS:
            self._store()

    def table(self, concepts: Concepts, output: Path | None) -> Table:
        """The matrix, with its zeros."""
        self._store()
        fields = list(self._columns.names)
        names = ["document", *_header(fields, ["document"])[:-1]]
        return _dense(names, fields, self._rows, concepts, output)

    def _store(self) -> None:
        self._rows.extend(self._pending)
        self._pending = []


def group_matrix(
    totals: ConceptTotals, concepts: Concepts, by: Sequence[str], output: Path | None
) -> Table:
    """A row of counts for each group, with its number of documents."""
    rows = Spool[SparseRow](
        ([*group_values(group), whole.documents], {}, {k: t.count for k, t in found.items()})
        for group, whole, found in totals
    )
    return _dense(_header(by, ["documents"]), [], rows, concepts, output)


def _dense(
    names: list[str],
    fields: list[str],
    rows: Sequence[SparseRow],
    concepts: Concepts,
    output: Path | None,
) -> Table:
    """Give the rows a column for each concept, the commonest first."""
    sums: Counter[str] = Counter()
    for *_, counts in rows:
        sums.update(counts)
    keys = sorted(sums, key=lambda key: (-sums[key], key))
    _check_size(len(rows), len(names) + len(keys), output)
    positions = {key: at for at, key in enumerate(keys, start=len(names))}

    def row_at(number: int) -> list[Cell]:
        first, own, counts = rows[number]
        cells: list[Any] = [*first, *map(own.get, fields), *[0] * len(keys)]
        for key, count in counts.items():
            cells[positions[key]] = count
        return cells

    return [*names, *map(concepts.title, keys)], LazyList(len(rows), row_at)


def _check_size(rows: int, columns: int, output: Path | None) -> None:
    cause = f"A matrix of {rows:,} rows and {columns:,} columns is too large"
    if rows * columns > MAX_MATRIX_CELLS:
        remedy = (
            "Use --roll-up for fewer columns, or --by document alone for a table without zeros."
        )
        raise InputError(f"{cause}: the limit is {MAX_MATRIX_CELLS:,} cells.", remedy)
    is_too_large = rows * columns > MAX_WORKBOOK_CELLS or columns > _MAX_WORKBOOK_COLUMNS
    if is_too_large and output and output.suffix.lower() == ".xlsx":
        raise InputError(f"{cause} for a workbook.", "Write a .csv.", output)


def _header(fields: Sequence[str], own: list[str]) -> list[str]:
    """Put the documents' fields first. One named like a column of the table gets a prefix."""
    names: list[str] = []
    for name in fields:
        while name in own or name in names:
            name = f"document_{name}"
        names.append(name)
    return [*names, *own]


def _described(concepts: Concepts, key: str) -> list[Cell]:
    return [concepts.id(key), concepts.name(key), concepts.label(key)]


def _xref_cells(concepts: Concepts, key: str, sources: Sequence[str]) -> list[Cell]:
    return [SEPARATOR.join(concepts.xrefs(key, source)) for source in sources]
