"""Importing decisions that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from spacy_pu.errors import InputError, warn
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.importing import Batch, compare
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry


def import_decisions(catalogue: Catalogue, batches: Sequence[Batch], reviewer: str) -> int:
    """Log the batches' decisions on the records that are here. No records are added."""
    count = 0
    with catalogue.writing() as state:
        for batch in batches:
            if not batch.marks:
                remedy = "Name the column that holds them as the decision column."
                raise InputError("No decisions were found in this file.", remedy, batch.name)
            ids = _matched(catalogue, state, batch)
            strays = [at for at in batch.marks if not ids[at]]
            remedy = "To bring the records too, add the file as a search."
            if len(strays) == len(batch.marks):
                raise InputError("None of its decided records is here.", remedy, batch.name)
            if strays:
                example = batch.references[strays[0]].title[:60]
                cause = f"{len(strays)} decided record(s), such as {example!r}, are not here."
                warn(f"{cause} {remedy}", batch.name)
            count += import_marks(catalogue, batch, ids, reviewer)
    return count


def _matched(catalogue: Catalogue, state: State, batch: Batch) -> list[int | None]:
    """Return the publication here of each record of a batch."""
    # A record too thin to be merged as a duplicate is still known by being the only one alike.
    alike = defaultdict(set)
    for fingerprint, record in catalogue.store.rows("SELECT fingerprint, id FROM records"):
        alike[fingerprint].add(state.publication_of[record])
    ids = [min(alike[one]) if len(alike[one]) == 1 else None for one in batch.fingerprints]
    unknown, old = [at for at, found in enumerate(ids) if not found], list(state.search_of)
    if unknown:
        for first, *others in compare(
            catalogue, state, [batch.references[at] for at in unknown]
        ).groups:
            for at in others if first < len(old) else ():
                ids[unknown[at - len(old)]] = old[first]
    return ids


def covered_searches(state: State, found: Iterable[tuple[int, int]]) -> set[int]:
    """The searches here that lay wholly within one search elsewhere, given its (search, record)s.

    Only for these does a reading order from elsewhere say anything about what is unread.
    """
    pools = {(search, state.publication_of[record]) for search, record in found if search}
    counts = Counter((theirs, state.search_of[p]) for theirs, p in pools if p not in state.seeds)
    seeds = Counter(state.search_of[publication] for publication in state.seeds)
    return {ours for (_, ours), n in counts.items() if n + seeds[ours] == state.search_sizes[ours]}


def import_marks(
    catalogue: Catalogue, batch: Batch, ids: Sequence[int | None], reviewer: str
) -> int:
    """Log a batch's decisions, given each record's id here. Decisions made here are kept."""
    with catalogue.writing() as state:
        found = ((search, id_) for search, id_ in zip(batch.searches, ids, strict=True) if id_)
        covered, seeds = covered_searches(state, found), state.seeds
        entries: dict[tuple[str, int], Entry] = {}
        overruled = 0
        for at in sorted(batch.marks, key=lambda at: [n or 2**62 for n in batch.marks[at][1]]):
            if not (record := ids[at]):
                continue
            (decisions, order), publication = batch.marks[at], state.publication_of[record]
            in_order = any(order) and state.search_of[publication] in covered
            for one in decisions:
                name = one.reviewer or reviewer
                entry = Entry(name, "import", record, one.value, one.reason, one.note, in_order)
                if earlier := state.latest(name, publication):
                    overruled += earlier.value != entry.value
                elif entries.setdefault((name, publication), entry).value != entry.value:
                    cause = f"Duplicates of {batch.references[at].title[:60]!r} differ"
                    warn(f"{cause} in their decisions, so it is marked maybe.", batch.name)
                    entries[name, publication] = Entry(name, "import", record, "maybe")
        catalogue.store.append(*entries.values())
    if overruled:
        warn(f"{overruled} decision(s) differ from the project's, which are kept.", batch.name)
    if turned_down := [p for (_, p), e in entries.items() if p in seeds and e.value == "exclude"]:
        warn(f"{len(set(turned_down))} seed(s) are excluded here, but stay seeds.", batch.name)
    if entries and reviewer not in (names := {name for name, _ in entries}):
        cause = f"The decisions are by {' and '.join(sorted(names))}, and you are {reviewer}."
        warn(f"{cause} To go on from them, screen under that name.", batch.name)
    return len(entries)
