"""The inputs of `expand` as a temporary review, and that review as the rows of a ranking."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate

import numpy

from spacy_pu.errors import InputError
from spacy_pu.records.export import RankedReference
from spacy_pu.records.reference import EarlierDecision, Reference, agreed_decision, merge_references
from spacy_pu.scale.shards import LazyList, concatenated
from spacy_pu.screening.duplicates import DoubtfulPair
from spacy_pu.screening.project.earlier import import_marks, screened_orders
from spacy_pu.screening.project.importing import Batch, add_batches
from spacy_pu.screening.project.project import Project
from spacy_pu.screening.project.reading import progress
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry

READER = "expand"  # a ranking has one column of decisions, so they are all one reviewer's
_DECISIONS = {"include": True, "exclude": False}
_CHOICES = {True: "include", False: "exclude", None: "maybe"}
_CONFLICTS_SHOWN = 50
_TITLE_CHARACTERS = 60


class Collection:
    """Seeds and records, with their duplicates, searches and decisions as a review has them.

    The records stay in the batches' temporary files. The batches of seeds must come first.

    statuses: for each publication, "known", "title only", "unscored" or "".
    needed: the publications that the check before a stop needs read, in order, and why.
    missing: the number of rows that were deleted from a ranking that has come back with decisions.
    decisions: whether each publication is included, if it is decided and not as a maybe.
    """

    def __init__(self, batches: Sequence[Batch], stopping_rule: str, seed: int) -> None:
        self._references = concatenated(*(batch.references for batch in batches))
        self._seed_records = sum(len(batch.references) for batch in batches if batch.is_seeds)
        firsts = list(accumulate((len(batch.references) for batch in batches), initial=1))
        project = Project(None)
        with closing(project), project.writing():
            project.append(Entry(READER, "stopping_rule", value=stopping_rule))
            add_batches(project, batches, READER, seed=seed, with_contents=False)
            _refuse_conflicts(project.state(), batches, firsts)
            for batch, first, end in zip(batches, firsts, firsts[1:], strict=False):
                if batch.marks:
                    batch.marks = {at: _as_one(marks) for at, marks in batch.marks.items()}
                    import_marks(project, batch, range(first, end), READER)
            self.state = project.state()
        choices = self.state.choices(READER).items()
        searched = [batch for batch in batches if not batch.is_seeds]
        size = max((batch.ranking_size for batch in searched if batch.marks), default=0)
        self.missing = max(0, size - sum(batch.to_screen for batch in searched))
        self.decisions = {p: _DECISIONS[choice] for p, choice in choices if choice in _DECISIONS}
        self.statuses = {p: self._status(p) for p in self.state.search_of}
        searches = progress(self.state, READER).values() if choices else ()
        self.needed = {p: why for one in searches for why, ids in one.needed for p in ids.tolist()}

    def reference(self, publication: int) -> Reference:
        """Return a publication's records, merged."""
        copies = [self._references[record - 1] for record in self.state.members(publication)]
        return merge_references(copies) if copies[1:] else copies[0]

    def rows(
        self, order: numpy.ndarray, scores: numpy.ndarray, selected: set[int], absent: int
    ) -> Sequence[RankedReference]:
        """List the records of the publications in `order`, each with its score, or NaN.

        absent: how many more belong to the collection, which the next round must still miss.
        """
        size = absent + sum(status != "known" for status in self.statuses.values())
        firsts, orders = self._first_ranks(order), screened_orders(self.state, READER)

        @lru_cache(1)
        def rows_of(at: int) -> list[RankedReference]:
            publication, first = int(order[at]), int(firsts[at])
            status = self.statuses[publication]
            return [
                RankedReference(
                    replace(record, screened_order=orders.get(publication)),
                    rank,
                    None if numpy.isnan(scores[at]) else float(scores[at]),
                    selected=rank == first and publication in selected,
                    status=status if rank == first or status == "known" else "duplicate",
                    duplicate_of=None if rank == first else first,
                    stop_check=self.needed.get(publication, "") if rank == first else "",
                    ranking_size=size,
                )
                for rank, record in enumerate(self._decided_records(publication), start=first)
            ]

        def row_at(position: int) -> RankedReference:
            at = int(firsts.searchsorted(position + 1, side="right")) - 1
            return rows_of(at)[position + 1 - firsts[at]]

        return LazyList(int(firsts[-1]) - 1, row_at)

    def doubtful(self, order: numpy.ndarray) -> list[DoubtfulPair]:
        """Return the ranks, in `rows`, of the publications that may be duplicates."""
        at = numpy.flatnonzero(numpy.isin(order, [pair[:2] for pair in self.state.doubtful]))
        ranks = dict(zip(order[at].tolist(), self._first_ranks(order)[at].tolist(), strict=True))
        return sorted(
            DoubtfulPair(min(ranks[a], ranks[b]), max(ranks[a], ranks[b]), reason)
            for a, b, reason in self.state.doubtful
            if self._records(a) and self._records(b)
        )

    def status_counts(self) -> Counter[str]:
        """Count the rows that have each status."""
        counts: Counter[str] = Counter()
        for publication, status in self.statuses.items():
            for copy in range(len(self._records(publication))):
                counts["duplicate" if copy and status != "known" else status] += 1
        del counts[""]
        return counts

    def _records(self, publication: int) -> list[int]:
        return [r for r in self.state.members(publication) if r > self._seed_records]

    def _first_ranks(self, order: numpy.ndarray) -> numpy.ndarray:
        return numpy.cumsum([1, *(len(self._records(p)) for p in order.tolist())])

    def _decided_records(self, publication: int) -> list[Reference]:
        """The fullest comes first. A row keeps its own mark, even a maybe that is settled."""
        records = [
            replace(self._references[record - 1], search=self._search(publication, record))
            for record in self._records(publication)
        ]
        records.sort(key=lambda record: (len(record.text), record.text), reverse=True)
        if not (entry := self.state.screening.latest(READER, publication)):
            return records
        marks = tuple(mark for record in records for mark in record.earlier_decisions)
        decided = partial(replace, decision=_DECISIONS.get(entry.value), earlier_decisions=marks)
        return [record if record.earlier_decisions else decided(record) for record in records]

    def _search(self, publication: int, record: int) -> int | None:
        """A copy keeps its own search only to tell the next round that it was found again."""
        if publication in self.state.found_again:
            return self.state.origin(record)[1]
        is_one_search = len(self.state.search_sizes) < 2 and not self.state.found_again
        return None if is_one_search else self.state.search_of[publication]

    def _status(self, publication: int) -> str:
        if publication in self.state.seeds:
            return "known"
        reference = self.reference(publication)
        return "" if reference.abstract else "title only" if reference.title else "unscored"


def _as_one(marks: Sequence[EarlierDecision]) -> tuple[EarlierDecision]:
    return (EarlierDecision(_CHOICES[agreed_decision(marks)]),)


def _refuse_conflicts(state: State, batches: Sequence[Batch], firsts: Sequence[int]) -> None:
    """Name each publication that is both included and excluded. No page is there to resolve it."""
    places: defaultdict[int, dict[str, str]] = defaultdict(dict)
    titles = {}
    for batch, first in zip(batches, firsts, strict=False):
        for at in range(len(batch.references)) if batch.is_seeds else batch.marks:
            record, publication = batch.references[at], state.publication_of[first + at]
            if batch.is_seeds or record.decision is not None:
                word = "a seed" if batch.is_seeds else "included" if record.decision else "excluded"
                rank = f" (rank {record.earlier_rank})" if record.earlier_rank else ""
                places[publication].setdefault(word, f"{word} in {batch.name}{rank}")
                titles[publication] = (record.text or record.doi).partition("\n")[0]
    conflicts = [
        f"  {titles[publication][:_TITLE_CHARACTERS]!r} is {', but '.join(found.values())}."
        for publication, found in places.items()
        if "excluded" in found and len(found) > 1
    ]
    if conflicts:
        lines = ["Change one of the decisions on each:", *conflicts[:_CONFLICTS_SHOWN]]
        if hidden := conflicts[_CONFLICTS_SHOWN:]:
            lines.append(f"  ...and {len(hidden)} more.")
        cause = f"{len(conflicts)} publication(s) are both included and excluded."
        raise InputError(cause, "\n".join(lines))
