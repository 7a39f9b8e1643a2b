"""Merging seeds, duplicates and the user's decisions into one entry for each publication."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from spacy_pu.errors import InputError
from spacy_pu.records import Reference
from spacy_pu.screening.duplicates import group_duplicates


@dataclass(eq=False)
class Publication:
    """`references` are its records in the collection, the fullest first; a seed may have none."""

    references: list[Reference]
    fullest: Reference
    is_seed: bool
    decision: bool | None
    screened_order: int | None = None

    @property
    def text(self) -> str:
        return self.fullest.text

    @property
    def title(self) -> str:
        return self.fullest.title or self.fullest.abstract

    @property
    def status(self) -> str:
        if self.is_seed:
            return "known"
        if not self.text:
            return "unscored"
        return "" if self.fullest.abstract else "title only"


def gather_publications(
    seeds: Sequence[Reference], collection: Sequence[Reference]
) -> list[Publication]:
    # Rows copied from a ranking make good seeds, but not those that were turned down.
    seeds = [reference for reference in seeds if reference.decision is not False]
    everything, publications = [*seeds, *collection], []
    for group in group_duplicates(everything):
        # Ties go by the text, so that every round picks the one whose vector is cached.
        group.sort(key=lambda at: (len(everything[at].text), everything[at].text), reverse=True)
        references = [everything[at] for at in group if at >= len(seeds)]
        is_seed = len(references) < len(group)
        decision = _decision(references, is_seed)
        publications.append(Publication(references, everything[group[0]], is_seed, decision))
    _number_decisions([p for p in publications if p.decision is not None and not p.is_seed])
    return publications


def _decision(references: list[Reference], is_seed: bool) -> bool | None:
    decisions = {reference.decision for reference in references} - {None}
    if False in decisions and (is_seed or True in decisions):
        excluded = next(reference for reference in references if reference.decision is False)
        other = "is a seed" if is_seed else "has a duplicate that is included"
        cause = f"The record at rank {excluded.earlier_rank} is excluded, but {other}."
        raise InputError(cause, "Change one of the two.", excluded.source)
    return decisions.pop() if decisions else None


def _number_decisions(decided: list[Publication]) -> None:
    """Earlier rounds keep their order, and new decisions follow in the order they were ranked."""

    def when(publication: Publication) -> tuple[float, float]:
        return min((r.screened_order or inf, r.earlier_rank or inf) for r in publication.references)

    for order, publication in enumerate(sorted(decided, key=when), start=1):
        publication.screened_order = order
