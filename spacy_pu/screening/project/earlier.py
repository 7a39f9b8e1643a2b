"""Importing decisions that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from math import inf

from spacy_pu.errors import warn
from spacy_pu.records.reference import EarlierDecision
from spacy_pu.screening.project.importing import Batch
from spacy_pu.screening.project.project import Project
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import CHANGE, FOUND_AGAIN, RANKING, Entry
from spacy_pu.screening.project.votes import as_known, joined


def covered_searches(state: State, found: Iterable[tuple[int, int]]) -> set[int]:
    """The searches here that lay wholly within one search elsewhere, given its (search, record)s.

    Only for these does a reading order from elsewhere say anything about what is unread.
    """
    pools = {(search, state.publication_of[record]) for search, record in found if search}
    counts = Counter((theirs, state.search_of[p]) for theirs, p in pools if p not in state.seeds)
    seeds = Counter(state.search_of[publication] for publication in state.seeds)
    return {ours for (_, ours), n in counts.items() if n + seeds[ours] == state.search_sizes[ours]}


def import_marks(project: Project, batch: Batch, ids: Sequence[int | None], reviewer: str) -> int:
    """Log a batch's decisions, given each record's id here. Decisions made here are kept."""
    with project.writing() as state:
        rows = defaultdict(list)
        for at in batch.marks:
            if record := ids[at]:
                rows[state.publication_of[record]].append(at)
        seeds, overruled, names = state.seeds, 0, state.screening.reviewers()
        entries: dict[tuple[str, int], Entry] = {}
        for publication, in_order in _reading_order(state, batch, ids, rows, reviewer).items():
            record = ids[rows[publication][0]]
            # A ranking lists these first, whatever their score.
            offered = in_order * (FOUND_AGAIN if publication in state.found_again else RANKING)
            for name, mark in _by_reviewer(batch, rows[publication], names, reviewer).items():
                entry = Entry(name, "import", record, mark.value, mark.reason, mark.note, offered)
                if earlier := state.screening.latest(name, publication):
                    if (earlier.action, earlier.value) != ("import", "maybe"):
                        overruled += earlier.value != mark.value
                        continue
                    if earlier.value == mark.value:
                        continue
                    note, reason = joined([earlier.note, mark.note]), mark.reason or earlier.reason
                    entry = replace(entry, reason=reason, note=note, offered=CHANGE)
                entries[name, publication] = entry
        project.append(*entries.values())
    if overruled:
        warn(f"{overruled} decision(s) differ from earlier ones, which are kept.", batch.name)
    if turned_down := [p for (_, p), e in entries.items() if p in seeds and e.value == "exclude"]:
        warn(f"{len(set(turned_down))} seed(s) are excluded here, but stay seeds.", batch.name)
    if entries and reviewer not in (authors := {name for name, _ in entries}):
        cause = f"The decisions are by {' and '.join(sorted(authors))}, and you are {reviewer}."
        warn(f"{cause} To go on from them, screen under that name.", batch.name)
    return len(entries)


def _by_reviewer(
    batch: Batch, rows: list[int], names: list[str], reviewer: str
) -> dict[str, EarlierDecision]:
    """Return each reviewer's decision on a publication. One on any copy settles a maybe."""
    marks = defaultdict(list)
    for mark in (mark for at in rows for mark in batch.marks[at]):
        marks[as_known(mark.reviewer or reviewer, [*names, reviewer])].append(mark)
    decisions = {}
    for name, own in marks.items():
        best = min(own, key=lambda mark: (mark.value == "maybe", not mark.reason))
        decisions[name] = replace(best, note=joined(mark.note for mark in own))
        if {mark.value for mark in own} >= {"include", "exclude"}:
            cause = f"Duplicates of {batch.references[rows[0]].title[:60]!r} differ"
            warn(f"{cause} in their decisions, so it is marked maybe.", batch.name)
            decisions[name] = replace(decisions[name], value="maybe")
    return decisions


def _reading_order(
    state: State, batch: Batch, ids: Sequence[int | None], rows: dict[int, list[int]], reviewer: str
) -> dict[int, bool]:
    """Sort the decided publications as they were read, and say if each was read in rank order.

    That order ends at a search's first skipped row: a reader who skips has picked what follows.
    """
    ends: defaultdict[int, tuple[float, float]] = defaultdict(lambda: (inf, inf))
    for at, publication in enumerate(state.publication_of.get(record or 0, 0) for record in ids):
        if publication not in rows and state.is_unread(reviewer, publication):
            search, (order, rank) = state.search_of[publication], batch.place(at)
            ends[search] = min(ends[search], (order or inf, rank))
    found = ((search, id_) for search, id_ in zip(batch.searches, ids, strict=True) if id_)
    covered = covered_searches(state, found)
    places = {p: (state.search_of[p], *min(map(batch.place, own))) for p, own in rows.items()}
    taken = {place[:2] for place in places.values()}
    free: defaultdict[int, Iterator[int]] = defaultdict(lambda: count(1))
    in_order, late = {}, 0
    for publication, (search, order, rank) in places.items():
        is_ranked = search in covered and order > 0 and min(order, rank) < inf
        in_order[publication] = is_ranked and (order, rank) < ends[search]
        late += is_ranked and not in_order[publication]
        marks = (mark.value for at in rows[publication] for mark in batch.marks[at])
        if set(marks) - {"maybe"} == {"exclude"}:
            places[publication] = search, order if in_order[publication] else 0, rank
        elif not order:  # see `screened_orders`
            gap = next(number for number in free[search] if (search, number) not in taken)
            places[publication] = search, gap, rank
    if late:
        first = min(rank for search, (_, rank) in ends.items() if search in covered)
        row = f"Rank {first:.0f}" if first < inf else "A row"
        cause = f"{row} has no decision, so the reading order ends there."
        warn(f"{cause} The {late} decision(s) after it are no evidence for stopping.", batch.name)
    return {p: in_order[p] for p in sorted(places, key=places.__getitem__)}


def screened_orders(state: State, reviewer: str) -> dict[int, int]:
    """Number each search's decisions in reading order, for a ranking that may come back.

    One that was made out of order is 0. Unless it is an exclusion, it still breaks a run of them,
    so it leaves a gap in the numbers, which says where.
    """
    orders, numbers = {}, defaultdict[int, Iterator[int]](lambda: count(1))
    for publication, stack in state.screening.stacks.get(reviewer, {}).items():
        orders[publication], in_order = 0, bool(stack[0].offered)
        if in_order or stack[-1].value != "exclude":
            orders[publication] = next(numbers[state.search_of[publication]]) * in_order
    return orders
