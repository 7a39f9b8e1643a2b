"""Merging seeds, duplicates and the user's decisions into one entry for each publication."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from spacy_pu.errors import InputError
from spacy_pu.records.reference import EarlierDecision, Reference
from spacy_pu.screening.duplicates import Duplicates
from spacy_pu.screening.stopping import stopping_p_value

_CONFLICTS_SHOWN = 50
_TITLE_CHARACTERS = 60

Inputs = list[tuple[str, int]]  # each input's name, and the number of its records
_Search = tuple[int, int]  # an input, and the number that a search has in it


@dataclass(eq=False, slots=True)
class Publication:
    """A group of duplicate records, held as positions so that a million fit in memory.

    records: those in the collection, the fullest first; a seed may have none.
    marks: the decisions that came with its records, `maybe` among them.
    screened_order: its place in the order of reading, from 1, or 0 if that is not known.
    search: records that were added after reading had begun have a higher number.
    """

    records: tuple[int, ...]
    fullest: int
    has_text: bool
    status: str
    decision: bool | None
    marks: tuple[EarlierDecision, ...] = ()
    screened_order: int | None = None
    search: int = 1
    score: float | None = None
    selected: bool = False

    @property
    def is_seed(self) -> bool:
        return self.status == "known"


def gather_publications(
    references: Sequence[Reference], duplicates: Duplicates, seeds: int, inputs: Inputs
) -> list[Publication]:
    """Group references into publications. The first `seeds` of them are the seeds."""
    ends = list(accumulate(count for _, count in inputs))
    publications, conflicts, orders = [], [], {}
    searches: dict[Publication, list[_Search]] = {}
    read: Counter[int] = Counter()
    for group in duplicates.publications(len(references)):
        records = {at: references[at] for at in group}
        publications.append(publication := _publication(records, seeds))
        input_of = {at: bisect_right(ends, at) for at in group}
        if conflict := _conflict(
            {at: (inputs[input_of[at]][0], records[at]) for at in group}, seeds
        ):
            conflicts.append(conflict)
        if publication.is_seed:
            continue
        if found := [(input_of[at], r.search) for at, r in records.items() if r.search]:
            searches[publication] = found
        known = {at: order for at, record in records.items() if (order := record.reading_order)}
        read.update(input_of[at] for at in known)
        if known:
            orders[publication] = min(known.values())
        elif publication.marks:
            publication.screened_order = 0
    if conflicts:
        raise _conflicts_error(conflicts)
    for place, publication in enumerate(sorted(orders, key=orders.__getitem__), start=1):
        publication.screened_order = place
    # A publication that is in several rankings belongs to the one that was read furthest.
    first = {p: min(found, key=lambda s: (-read[s[0]], s)) for p, found in searches.items()}
    begun = sorted({first[publication] for publication in orders if publication in first})
    numbers: dict[_Search | None, int] = {search: n for n, search in enumerate(begun, start=1)}
    for publication in publications:
        publication.search = numbers.get(first.get(publication), len(numbers) + 1)
    return publications


def stopping_p_values(publications: Sequence[Publication]) -> dict[int, float]:
    """Test each search alone: its records had no chance to be among the decisions before it.

    A decision whose place in the order of reading is unknown is in no sample. A maybe ends a run
    of exclusions, as it may be relevant, but does not add to the records found.
    """
    searches = defaultdict(list)
    for publication in publications:
        if not publication.is_seed:
            searches[publication.search].append(publication)
    values = {}
    for number, search in sorted(searches.items()):
        read = sorted((p for p in search if p.screened_order), key=lambda p: p.screened_order or 0)
        unread = sum(not p.screened_order and p.decision is None for p in search)
        found = sum(p.decision is True for p in search)
        sample = [publication.decision is not False for publication in read]
        values[number] = stopping_p_value(sample, unread, found=found)
    return values


def _publication(records: dict[int, Reference], seeds: int) -> Publication:
    # Ties go by the text, so that every round picks the one whose vector is cached.
    group = sorted(records, key=lambda at: (len(records[at].text), records[at].text), reverse=True)
    fullest, own = records[group[0]], tuple(at for at in group if at >= seeds)
    status = "" if fullest.abstract else "title only" if fullest.title else "unscored"
    decision = next((records[at].decision for at in own if records[at].decision is not None), None)
    marks = tuple(dict.fromkeys(mark for at in own for mark in records[at].earlier_decisions))
    status = "known" if len(own) < len(group) else status
    return Publication(own, group[0], bool(fullest.text), status, decision, marks)


def _conflict(records: dict[int, tuple[str, Reference]], seeds: int) -> str:
    """Say where one publication is both included and excluded, if it is."""
    places: dict[str, str] = {}
    for at, (name, record) in records.items():
        if at < seeds or record.decision is not None:
            verdict = "a seed" if at < seeds else "included" if record.decision else "excluded"
            rank = f" (rank {record.earlier_rank})" if record.earlier_rank else ""
            places.setdefault(verdict, f"{verdict} in {name}{rank}")
    if "excluded" not in places or len(places) == 1:
        return ""
    title = (record.title or record.abstract or record.doi)[:_TITLE_CHARACTERS]
    return f"{title!r} is {', but '.join(places.values())}."


def _conflicts_error(conflicts: list[str]) -> InputError:
    lines = [f"  {conflict}" for conflict in conflicts[:_CONFLICTS_SHOWN]]
    if hidden := len(conflicts) - len(lines):
        lines.append(f"  ...and {hidden} more.")
    cause = f"{len(conflicts)} publication(s) are both included and excluded."
    return InputError(cause, "\n".join(["Change one of the decisions on each:", *lines]))
