"""Replaying a labelled review through the code that the screening page uses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy

from spacy_pu.defaults import DOCUMENT_ENCODER, RANKER, STOPPING_RULE
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved
from spacy_pu.io.tables import column_key
from spacy_pu.options import FILES, Options, takes_options
from spacy_pu.progress import task
from spacy_pu.records.decisions import split_decision
from spacy_pu.records.export import EXPORT_SUFFIXES, RankedReference, write_ranking
from spacy_pu.records.fields import Columns
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import Records, read_references, split_inputs
from spacy_pu.records.values import as_text
from spacy_pu.scale.shards import LazyList, Spool
from spacy_pu.screening.project.review import Review
from spacy_pu.screening.stopping import CONFIDENCE, TARGET_RECALL

_NAMES_SHOWN = 12


@dataclass
class SimulatedReference(RankedReference):
    """A record in reading order. `stop` is true where the product first allowed a stop."""

    stop: bool = False

    def own_fields(self) -> dict[str, Any]:
        """Return a ranking's columns, and `stop`."""
        return super().own_fields() | {"stop": self.stop}


@dataclass(frozen=True)
class Simulation:
    """The result of simulate. Its counts are of publications, and leave out the seeds.

    records: every record in reading order: the seeds first, and duplicates after their first.
    finds: for each publication in reading order, whether it is relevant.
    read_to_target: how many were read when the target recall was reached.
    read_to_stop, found_at_stop: how many were read and found when a stop was first allowed.
    """

    records: Sequence[SimulatedReference]
    finds: list[bool]
    screened: int
    relevant: int
    read_to_target: int
    read_to_stop: int
    found_at_stop: int


@takes_options("seed", *FILES)
def simulate(
    labelled: Records,
    output: PathLike | None = None,
    *,
    label_column: str = "label_included",
    seeds: int = 3,
    batch: int = 10,
    question: str = "",
    recall: float = TARGET_RECALL,
    confidence: float = CONFIDENCE,
    stopping_rule: str = STOPPING_RULE,
    ranker: str = RANKER,
    encoder: PathLike | None = DOCUMENT_ENCODER,
    columns: Columns | None = None,
    options: Options,
) -> Simulation:
    """Draw `seeds` relevant records, and screen the rest to the end as their labels say.

    The ranker is refitted after every `batch` decisions. A publication is relevant if any of its
    records is. The reading includes what the check before a stop asks for.
    """
    inputs = split_inputs(labelled)
    paths = [path for path, _ in inputs if path]
    place, seed = ", ".join(map(str, paths)) or None, options.seed
    review = Review(None, ranker=ranker, encoder=encoder, batch=batch, seed=seed)
    with review, reserved(output, EXPORT_SUFFIXES, options.overwrite, paths):
        review.configure(
            question=question, recall=recall, confidence=confidence, stopping_rule=stopping_rule
        )
        read = (
            read_references(path or rows, columns, decisions=False, encoding=options.encoding)
            for path, rows in inputs
        )
        references = Spool(reference for part in read for reference in part)
        labels = _labels(references, label_column, place)
        # The project gets no other fields, so the labels cannot reach the ranker.
        review.add(LazyList(len(references), lambda at: _bare(references[at])))
        groups = {record.id: record.record_ids for record in review.search().records}
        relevant = [p for p, ids in groups.items() if any(labels[id_ - 1] for id_ in ids)]
        if not 0 <= seeds < len(relevant):
            cause = f"{len(relevant)} publication(s) are relevant, and {seeds} seeds are asked for."
            raise InputError(cause, "Use fewer seeds, so that one is left to find.", place)
        drawn = numpy.random.default_rng(seed).choice(relevant, seeds, replace=False).tolist()
        for publication in drawn:
            review.set_seed(publication)
        order, stop = _screen(review, set(relevant))
        is_relevant = numpy.isin(order, relevant).tolist()
        ordered = [groups[publication] for publication in drawn + order]
        records = _in_reading_order(references, ordered, [True] * seeds + is_relevant, seeds, stop)
        if output is not None:
            write_ranking(Path(output), records)
    total, found = sum(is_relevant), sum(is_relevant[:stop])
    to_target = int(numpy.flatnonzero(is_relevant)[math.ceil(recall * total - 1e-9) - 1]) + 1
    return Simulation(records, is_relevant, len(order), total, to_target, stop, found)


def _screen(review: Review, relevant: set[int]) -> tuple[list[int], int]:
    """Return the reading order, and how many were read when a stop was first allowed."""
    order: list[int] = []
    stop, record = 0, review.next(marks=False)
    with task("Screening", review.status().unread) as advance:
        while record:
            review.decide(record.id, "include" if record.id in relevant else "exclude")
            order.append(record.id)
            if not stop and review.stopping().may_stop:
                stop = len(order)
            advance(1)
            record = review.next(marks=False)
    return order, stop


def _bare(reference: Reference) -> Reference:
    marks: Any = {"earlier_decisions": (), "earlier_status": "", "decision": None, "search": None}
    return replace(reference, fields={}, **marks)


def _labels(references: Sequence[Reference], column: str, place: str | None) -> list[bool]:
    if not references:
        raise InputError("There are no records.", "Give a labelled review.", place)
    key, cells = column_key(column), []
    for reference in references:
        names = [column] * (column in reference.fields)
        names = names or [name for name in reference.fields if column_key(name) == key]
        cells.append(as_text(reference.fields[names[0]]).strip() if names else None)
    if all(cell is None for cell in cells):
        shown = ", ".join(map(repr, list(references[0].fields)[:_NAMES_SHOWN]))
        cause = f"No column is called {column!r}. There are {shown}."
        raise InputError(cause, "Name the one with the labels with --label-column.", place)
    labels = []
    for at, cell in enumerate(cells):
        choice, _ = split_decision(cell or "") or ("", "")
        if choice not in ("include", "exclude"):
            problem = f"{cell[:40]!r} as its label" if cell else "no label"
            cause = f"Record {at + 1} ({references[at].text[:50]!r}) has {problem} in {column!r}."
            remedy = "Give every record 1 or 0, yes or no, or include or exclude."
            raise InputError(cause, remedy, references[at].source)
        labels.append(choice == "include")
    return labels


def _in_reading_order(
    references: Sequence[Reference],
    groups: list[list[int]],
    choices: list[bool],
    seeds: int,
    stop: int,
) -> Sequence[SimulatedReference]:
    places = [(at, copy) for at, group in enumerate(groups) for copy in range(len(group))]

    def record_at(position: int) -> SimulatedReference:
        at, copy = places[position]
        reference, read = references[groups[at][copy] - 1], max(0, at + 1 - seeds)
        fields = {
            f"original_{name}" if column_key(name) == "stop" else name: value
            for name, value in reference.fields.items()
        }
        return SimulatedReference(
            replace(reference, fields=fields, decision=choices[at], screened_order=read or None),
            rank=position + 1,
            score=None,
            selected=not copy and 0 < read <= stop,
            status="known" if not read else "duplicate" if copy else "",
            duplicate_of=position + 1 - copy if copy else None,
            stop=not copy and read == stop,
        )

    return LazyList(len(places), record_at)
