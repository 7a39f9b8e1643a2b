"""Ranking the records of a collection from a few relevant ones."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError, warn
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.ranking import RANKING_SUFFIXES, RankedReference, write_ranking
from spacy_pu.formats.references import read_references
from spacy_pu.formats.text import PathLike, Paths, as_paths
from spacy_pu.jobs.devices import use_device
from spacy_pu.pipeline.doc_expander import DocExpander
from spacy_pu.screening.cutoff import Estimate
from spacy_pu.screening.expansion import Expansion
from spacy_pu.screening.publications import Publication, gather_publications
from spacy_pu.screening.stopping import stopping_p_value

_SCORE_DIGITS = 5


@dataclass(frozen=True)
class Ranking:
    """
    records: every record of the collection, best first.
    counts: the number of records read from each input.
    seed_ranks: each seed's title, with the rank at which the others would have found it.
    stopping_p: the p-value of "recall is still below 95%", once there are decisions.
    """

    records: list[RankedReference]
    counts: list[tuple[str, int]]
    seed_ranks: list[tuple[str, int]]
    remaining: Estimate | None
    screened: int
    included: int
    stopping_p: float | None

    @property
    def statuses(self) -> Counter[str]:
        return Counter(record.status for record in self.records if record.status)


def expand(
    seeds: Paths,
    collection: Paths,
    output: PathLike | None = None,
    *,
    ranker: str = "fused",
    encoder: str = DOCUMENT_ENCODER,
    seed: int = 0,
    gpu_id: int = -1,
    overwrite: bool = False,
) -> Ranking:
    """Rank the collection, and write it to `output` if that is given.

    For another round, give an earlier output with its decisions filled in as the collection.
    """
    seed_paths, paths = as_paths(seeds), as_paths(collection)
    if output is not None:
        inputs = [*seed_paths, *paths]
        check_output_file(Path(output), RANKING_SUFFIXES, overwrite=overwrite, inputs=inputs)
    use_device(gpu_id)
    expander = DocExpander(ranker=ranker, encoder=str(encoder), seed=seed)
    files = [(str(path), read_references(path)) for path in [*seed_paths, *paths]]
    publications = gather_publications(
        [reference for _, references in files[: len(seed_paths)] for reference in references],
        [reference for _, references in files[len(seed_paths) :] for reference in references],
    )
    known = _usable_seeds(publications, seed_paths)
    candidates = _usable_candidates(publications, paths)
    decisions = {at: p.decision for at, p in enumerate(candidates) if p.decision is not None}
    expansion = expander.fit([p.text for p in known], [p.text for p in candidates], decisions)

    screened = sorted(
        (p for p in publications if p.screened_order is not None),
        key=lambda publication: publication.screened_order or 0,
    )
    history = [bool(publication.decision) for publication in screened]
    unscreened = sum(not p.is_seed for p in publications) - len(screened)
    ranking = Ranking(
        records=_ranked(publications, known, candidates, expansion),
        counts=[(name, len(references)) for name, references in files],
        seed_ranks=[(p.title, rank) for p, rank in zip(known, expansion.seed_ranks, strict=False)],
        remaining=expansion.remaining,
        screened=len(history),
        included=sum(history),
        stopping_p=stopping_p_value(history, unscreened) if history else None,
    )
    if output is not None:
        write_ranking(Path(output), ranking.records)
    return ranking


def _usable_seeds(publications: list[Publication], paths: list[Path]) -> list[Publication]:
    place = ", ".join(map(str, paths))
    seeds = [publication for publication in publications if publication.is_seed]
    usable = [publication for publication in seeds if publication.text]
    if not usable:
        cause = "No seed has a title or an abstract." if seeds else "There are no seeds."
        raise InputError(cause, "Give at least one relevant record, and ten if you can.", place)
    if len(usable) < len(seeds):
        warn(
            f"{len(seeds) - len(usable)} seed(s) have no title or abstract and are not used.", place
        )
    return usable


def _usable_candidates(publications: list[Publication], paths: list[Path]) -> list[Publication]:
    usable = [p for p in publications if p.text and not p.is_seed]
    if not usable:
        cause = "The collection is empty."
        if any(publication.references for publication in publications):
            cause = "Every record of the collection is a seed, or has no title or abstract."
        raise InputError(cause, "Give the records to rank.", ", ".join(map(str, paths)))
    return usable


def _ranked(
    publications: list[Publication],
    seeds: list[Publication],
    candidates: list[Publication],
    expansion: Expansion,
) -> list[RankedReference]:
    """Duplicates follow their first record and share its score. Unscored records come last."""
    values = [*expansion.seed_scores.tolist(), *expansion.scores.tolist()]
    scores = dict(zip([*seeds, *candidates], values, strict=True))
    selected = {p for p, yes in zip(candidates, expansion.selected, strict=True) if yes}
    records: list[RankedReference] = []
    for publication in sorted(publications, key=lambda p: -scores.get(p, float("-inf"))):
        score = round(scores[publication], _SCORE_DIGITS) if publication in scores else None
        first, order = len(records) + 1, publication.screened_order
        for rank, reference in enumerate(publication.references, start=first):
            is_first = rank == first
            records.append(
                RankedReference(
                    replace(reference, decision=publication.decision, screened_order=order),
                    rank,
                    score,
                    selected=is_first and publication in selected,
                    status=publication.status if is_first or publication.is_seed else "duplicate",
                    duplicate_of=None if is_first else first,
                )
            )
    return records
