"""Ranking the records of a collection from a few relevant ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy

from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import check_output_file
from spacy_pu.io.pages import REPORT_SUFFIXES
from spacy_pu.io.set_aside import SetAside
from spacy_pu.io.text import takes_encoding
from spacy_pu.models.devices import use_device
from spacy_pu.pipeline.doc_expander import DocExpander
from spacy_pu.rankers.cutoff import Estimate
from spacy_pu.rankers.expansion import Expansion
from spacy_pu.scale.shards import LazyList, spool
from spacy_pu.scale.workers import open_workers
from spacy_pu.screening.formats.ranking import RANKING_SUFFIXES, RankedReference, write_ranking
from spacy_pu.screening.formats.references import read_references
from spacy_pu.screening.publications import Publication, gather_publications
from spacy_pu.screening.reference import Reference
from spacy_pu.screening.report import write_screening_report
from spacy_pu.screening.stopping import stopping_p_value

_SCORE_DIGITS = 5


@dataclass(frozen=True)
class Ranking:
    """The result of expand.

    records: every record of the collection, best first. They are read from disk when asked for.
    counts: the number of records read from each input.
    statuses: the number of records with each status.
    seed_ranks: each seed's title, with the rank at which the others would have found it.
    stopping_p: the p-value of "recall is still below 95%", once there are decisions.
    """

    records: Sequence[RankedReference]
    counts: list[tuple[str, int]]
    statuses: Counter[str]
    selected: int
    seed_ranks: list[tuple[str, int]]
    remaining: Estimate | None
    screened: int
    included: int
    stopping_p: float | None


@takes_encoding
def expand(
    seeds: Paths,
    collection: Paths,
    output: PathLike | None = None,
    *,
    report: PathLike | None = None,
    ranker: str = "fused",
    encoder: str = DOCUMENT_ENCODER,
    seed: int = 0,
    n_process: int = 1,
    ray_address: str | None = None,
    gpu_id: int = -1,
    strict: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Ranking:
    """Rank the collection, and write it to `output` if that is given.

    For another round, give an earlier output with its decisions filled in as the collection.
    """
    seed_paths, paths = as_paths(seeds), as_paths(collection)
    for path, suffixes in ((output, RANKING_SUFFIXES), (report, REPORT_SUFFIXES)):
        if path is not None:
            check_output_file(Path(path), suffixes, overwrite=overwrite, inputs=seed_paths + paths)
    use_device(-1 if ray_address else gpu_id)  # a Ray driver needs no GPU of its own
    expander = DocExpander(ranker=ranker, encoder=str(encoder), seed=seed)
    aside = SetAside(None if output is None else Path(output), seed_paths + paths, strict=strict)
    references, counts = _read(seed_paths, paths, aside)
    publications = gather_publications(references, sum(n for _, n in counts[: len(seed_paths)]))
    known = _usable_seeds(publications, seed_paths)
    candidates = _usable_candidates(publications, paths, aside)
    seed_records = [references[publication.fullest] for publication in known]
    texts = LazyList(len(candidates), lambda at: references[candidates[at].fullest].text)
    decisions = {at: p.decision for at, p in enumerate(candidates) if p.decision is not None}
    with open_workers(n_process, ray_address, gpu_id) as workers:
        expansion = expander.fit([r.text for r in seed_records], texts, decisions, workers=workers)

    _keep_scores(expansion, known, candidates)
    titles = [record.title or record.abstract for record in seed_records]
    ranking = _ranking(references, counts, publications, titles, expansion)
    if output is not None:
        write_ranking(Path(output), ranking.records)
    aside.save()
    if report is not None:
        embed = expander.embed if expander.uses_encoder else None
        write_screening_report(Path(report), ranking.records, seed_records, texts, expansion, embed)
    return ranking


def _read(
    seed_paths: list[Path], paths: list[Path], aside: SetAside
) -> tuple[Sequence[Reference], list[tuple[str, int]]]:
    counts = []

    def counted(path: Path, references: Iterator[Reference]) -> Iterator[Reference]:
        count = 0
        for reference in references:
            count += 1
            yield reference
        counts.append((str(path), count))

    def everything() -> Iterator[Reference]:
        for path in seed_paths:
            # Rows copied from a ranking make good seeds, but not those that were turned down.
            yield from counted(path, (r for r in read_references(path) if r.decision is not False))
        with aside.collecting():
            for path in paths:
                yield from counted(path, read_references(path))

    return spool(everything()), counts


def _usable_seeds(publications: list[Publication], paths: list[Path]) -> list[Publication]:
    place = ", ".join(map(str, paths))
    seeds = [publication for publication in publications if publication.is_seed]
    usable = [publication for publication in seeds if publication.has_text]
    if not usable:
        cause = "No seed has a title or an abstract." if seeds else "There are no seeds."
        raise InputError(cause, "Give at least one relevant record, and ten if you can.", place)
    if unusable := len(seeds) - len(usable):
        warn(f"{unusable} seed(s) have no title or abstract and are not used.", place)
    return usable


def _usable_candidates(
    publications: list[Publication], paths: list[Path], aside: SetAside
) -> list[Publication]:
    usable = [p for p in publications if p.has_text and not p.is_seed]
    if not usable:
        cause = "The collection is empty."
        if any(publication.records for publication in publications):
            cause = "Every record of the collection is a seed, or has no title or abstract."
        place = ", ".join(map(str, paths))
        raise aside.first or InputError(cause, "Give the records to rank.", place)
    return usable


def _keep_scores(expansion: Expansion, seeds: list[Publication], others: list[Publication]) -> None:
    scores = numpy.append(expansion.seed_scores, expansion.scores).tolist()
    for publication, score in zip([*seeds, *others], scores, strict=True):
        publication.score = round(score, _SCORE_DIGITS)
    for position in numpy.flatnonzero(expansion.selected):
        others[position].selected = True


def _ranking(
    references: Sequence[Reference],
    counts: list[tuple[str, int]],
    publications: list[Publication],
    seed_titles: list[str],
    expansion: Expansion,
) -> Ranking:
    screened = [p for p in publications if p.screened_order is not None]
    history = [bool(p.decision) for p in sorted(screened, key=lambda p: p.screened_order or 0)]
    unscreened = sum(not p.is_seed for p in publications) - len(screened)
    statuses = Counter(_status(p, at) for p in publications for at in range(len(p.records)))
    del statuses[""]
    return Ranking(
        records=_best_first(references, publications),
        counts=counts,
        statuses=statuses,
        selected=int(expansion.selected.sum()),
        seed_ranks=list(zip(seed_titles, expansion.seed_ranks, strict=False)),
        remaining=expansion.remaining,
        screened=len(history),
        included=sum(history),
        stopping_p=stopping_p_value(history, unscreened) if history else None,
    )


def _status(publication: Publication, place_in_group: int) -> str:
    return "duplicate" if place_in_group and not publication.is_seed else publication.status


def _best_first(
    references: Sequence[Reference], publications: list[Publication]
) -> Sequence[RankedReference]:
    """Sort records by score. Duplicates follow their first record; unscored ones come last."""
    ordered = sorted(publications, key=lambda p: numpy.inf if p.score is None else -p.score)
    firsts = numpy.cumsum([0, *(len(publication.records) for publication in ordered)])

    def record_at(position: int) -> RankedReference:
        number = int(firsts.searchsorted(position, side="right")) - 1
        publication, place = ordered[number], position - int(firsts[number])
        marks = {"decision": publication.decision, "screened_order": publication.screened_order}
        return RankedReference(
            replace(references[publication.records[place]], **marks),  # type: ignore[arg-type]
            position + 1,
            publication.score,
            selected=publication.selected and not place,
            status=_status(publication, place),
            duplicate_of=position + 1 - place if place else None,
        )

    return LazyList(int(firsts[-1]), record_at)
