"""Merging seeds, duplicates and the user's decisions into one entry for each publication."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from spacy_pu.errors import InputError
from spacy_pu.screening.duplicates import group_duplicates
from spacy_pu.screening.reference import Reference


@dataclass(eq=False, slots=True)
class Publication:
    """A group of duplicate records, held as positions so that a million fit in memory.

    records: those in the collection, the fullest first; a seed may have none.
    """

    records: tuple[int, ...]
    fullest: int
    has_text: bool
    status: str
    decision: bool | None
    screened_order: int | None = None
    score: float | None = None
    selected: bool = False

    @property
    def is_seed(self) -> bool:
        return self.status == "known"


def gather_publications(references: Sequence[Reference], seeds: int) -> list[Publication]:
    """Group references into publications. The first `seeds` of them are the seeds."""
    publications, decided = [], {}
    for group in group_duplicates(references):
        records = {at: references[at] for at in group}
        # Ties go by the text, so that every round picks the one whose vector is cached.
        group.sort(key=lambda at: (len(records[at].text), records[at].text), reverse=True)
        fullest, own = records[group[0]], tuple(at for at in group if at >= seeds)
        is_seed = len(own) < len(group)
        decision = _decision([records[at] for at in own], is_seed)
        status = "known" if is_seed else _status(fullest)
        publications.append(Publication(own, group[0], bool(fullest.text), status, decision))
        if decision is not None and not is_seed:
            decided[publications[-1]] = min(_when_decided(records[at]) for at in own)
    for order, publication in enumerate(sorted(decided, key=decided.__getitem__), start=1):
        publication.screened_order = order
    return publications


def _status(reference: Reference) -> str:
    return "" if reference.abstract else "title only" if reference.title else "unscored"


def _when_decided(reference: Reference) -> tuple[float, float]:
    """Return a sort key: earlier rounds in their order, then new decisions by rank."""
    return reference.screened_order or inf, reference.earlier_rank or inf


def _decision(references: list[Reference], is_seed: bool) -> bool | None:
    decisions = {reference.decision for reference in references} - {None}
    if False in decisions and (is_seed or True in decisions):
        excluded = next(reference for reference in references if reference.decision is False)
        other = "is a seed" if is_seed else "has a duplicate that is included"
        cause = f"The record at rank {excluded.earlier_rank} is excluded, but {other}."
        raise InputError(cause, "Change one of the two.", excluded.source)
    return decisions.pop() if decisions else None
