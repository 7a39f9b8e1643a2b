"""Ranking the records of a collection from a few relevant ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy

from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import check_output_file
from spacy_pu.io.pages import REPORT_SUFFIXES
from spacy_pu.io.set_aside import SetAside
from spacy_pu.models.devices import use_device
from spacy_pu.pipeline.doc_expander import DocExpander
from spacy_pu.rankers.cutoff import Estimate
from spacy_pu.rankers.expansion import DEFAULT_SHARE, Expansion
from spacy_pu.records.fields import Columns
from spacy_pu.records.ranking import RANKING_SUFFIXES, RankedReference, write_ranking
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import Records, as_references, split_inputs
from spacy_pu.scale.shards import LazyList, spool
from spacy_pu.scale.workers import open_workers
from spacy_pu.screening.duplicates import DoubtfulPair, find_duplicates
from spacy_pu.screening.notices import find_notices, ranking_text
from spacy_pu.screening.publications import (
    Inputs,
    Publication,
    gather_publications,
    stopping_p_values,
)
from spacy_pu.screening.report import write_screening_report

_SCORE_DIGITS = 5

_Input = tuple[Path | None, list[Any]]  # a path, or else records in memory


@dataclass(frozen=True)
class Ranking:
    """The result of expand.

    records: every record of the collection, best first. They are read from disk when asked for.
    counts: the number of records read from each input.
    statuses: the number of records with each status.
    seed_ranks: each seed's title, with the rank at which the others would have found it.
    stopping_p: the p-value of "recall is still below 95%", once there are decisions. With several
        searches, it is the largest of theirs.
    remaining: None if it cannot be estimated yet.
    doubtful: the ranks of records that may be duplicates but were kept apart, and why.
    unordered: the number of decisions that were not made in a ranking's order.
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
    doubtful: Sequence[DoubtfulPair] = ()
    unordered: int = 0


def expand(
    seeds: Records,
    collection: Records,
    output: PathLike | None = None,
    *,
    report: PathLike | None = None,
    columns: Columns | None = None,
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

    Seeds and collection are paths, or records in memory: dicts, texts or a data frame.
    `columns` names a table's columns where they are unusual, as in {"title": "Headline"}.
    For another round, give an earlier output with its decisions filled in as the collection.
    """
    seed_inputs, inputs = split_inputs(seeds), split_inputs(collection)
    paths = [path for path, _ in seed_inputs + inputs if path is not None]
    for path, suffixes in ((output, RANKING_SUFFIXES), (report, REPORT_SUFFIXES)):
        if path is not None:
            check_output_file(Path(path), suffixes, overwrite=overwrite, inputs=paths)
    use_device(-1 if ray_address else gpu_id)  # a Ray driver needs no GPU of its own
    expander = DocExpander(ranker=ranker, encoder=str(encoder), seed=seed)
    aside = SetAside(None if output is None else Path(output), paths, strict=strict)
    references, counts = _read(seed_inputs, inputs, columns, encoding, aside)
    seed_counts, collection_counts = counts[: len(seed_inputs)], counts[len(seed_inputs) :]
    duplicates = find_duplicates(references)
    seed_count = sum(count for _, count in seed_counts)
    publications = gather_publications(references, duplicates, seed_count, counts)
    known = _usable_seeds(publications, seed_counts)
    candidates = _usable_candidates(publications, collection_counts, aside)
    usable = known + candidates
    notices = find_notices(LazyList(len(usable), lambda at: references[usable[at].fullest]))
    text_of = partial(ranking_text, notices=notices)
    seed_records = [references[publication.fullest] for publication in known]
    texts = spool(text_of(references[publication.fullest]) for publication in candidates)
    decisions = {at: p.decision for at, p in enumerate(candidates) if p.decision is not None}
    with open_workers(n_process, ray_address, gpu_id) as workers:
        expansion = expander.fit(
            list(map(text_of, seed_records)), texts, decisions, workers=workers
        )

    expansion = _with_new_search(expansion, candidates)
    _keep_scores(expansion, known, candidates)
    titles = [record.title or record.abstract for record in seed_records]
    ranking = _ranking(references, counts, publications, duplicates.doubtful, titles, expansion)
    if output is not None:
        write_ranking(Path(output), ranking.records)
    aside.save()
    if report is not None:
        embed = expander.embed if expander.uses_encoder else None
        write_screening_report(
            Path(report),
            ranking.records,
            ranking.doubtful,
            seed_records,
            texts,
            text_of,
            expansion,
            embed,
        )
    return ranking


def _read(
    seed_inputs: list[_Input],
    inputs: list[_Input],
    columns: Columns | None,
    encoding: str | None,
    aside: SetAside,
) -> tuple[Sequence[Reference], Inputs]:
    counts = []

    def read(path: Path | None, records: list[Any], role: str) -> Iterator[Reference]:
        name, count, skipped = str(path or f"{role} in memory"), 0, 0
        for reference in as_references(path or records, columns, source=name, encoding=encoding):
            # Rows copied from a ranking make good seeds, but not those that were turned down.
            is_doubted = reference.decision is None and reference.earlier_decisions
            if role == "seeds" and (reference.decision is False or is_doubted):
                skipped += 1
            else:
                count += 1
                yield reference
        if skipped:
            warn(f"{skipped} record(s) are marked exclude or maybe, and are not seeds.", name)
        counts.append((name, count))

    def everything() -> Iterator[Reference]:
        for path, records in seed_inputs:
            yield from read(path, records, "seeds")
        with aside.collecting():
            for path, records in inputs:
                yield from read(path, records, "records")

    return spool(everything()), counts


def _usable_seeds(publications: list[Publication], inputs: Inputs) -> list[Publication]:
    place = ", ".join(name for name, _ in inputs) or None
    seeds = [publication for publication in publications if publication.is_seed]
    usable = [publication for publication in seeds if publication.has_text]
    if not usable:
        cause = "No seed has a title or an abstract." if seeds else "There are no seeds."
        raise InputError(cause, "Give at least one relevant record, and ten if you can.", place)
    if unusable := len(seeds) - len(usable):
        warn(f"{unusable} seed(s) have no title or abstract and are not used.", place)
    return usable


def _usable_candidates(
    publications: list[Publication], inputs: Inputs, aside: SetAside
) -> list[Publication]:
    usable = [p for p in publications if p.has_text and not p.is_seed]
    if not usable:
        cause = "The collection is empty."
        if any(publication.records for publication in publications):
            cause = "Every record of the collection is a seed, or has no title or abstract."
        place = ", ".join(name for name, _ in inputs) or None
        raise aside.first or InputError(cause, "Give the records to rank.", place)
    return usable


def _with_new_search(expansion: Expansion, candidates: list[Publication]) -> Expansion:
    """Select the top of a search that nobody has read, of which earlier decisions say nothing."""
    begun = {publication.search for publication in candidates if publication.screened_order}
    new = numpy.flatnonzero([p.search not in begun and p.decision is None for p in candidates])
    if not begun or not len(new):
        return expansion
    selected = expansion.selected.copy()
    selected[new[numpy.argsort(-expansion.scores[new])[: round(DEFAULT_SHARE * len(new)) + 1]]] = 1
    return replace(expansion, selected=selected, remaining=None)


def _keep_scores(expansion: Expansion, seeds: list[Publication], others: list[Publication]) -> None:
    scores = numpy.append(expansion.seed_scores, expansion.scores).tolist()
    for publication, score in zip([*seeds, *others], scores, strict=True):
        publication.score = round(score, _SCORE_DIGITS)
    for position in numpy.flatnonzero(expansion.selected):
        others[position].selected = True


def _ranking(
    references: Sequence[Reference],
    counts: Inputs,
    publications: list[Publication],
    doubtful: list[DoubtfulPair],
    seed_titles: list[str],
    expansion: Expansion,
) -> Ranking:
    screened = [p for p in publications if p.screened_order is not None]
    ordered = sorted(publications, key=lambda p: numpy.inf if p.score is None else -p.score)
    in_pairs = {at for pair in doubtful for at in pair[:2]}
    positions = enumerate((at for p in ordered for at in p.records), start=1)
    ranks = {at: rank for rank, at in positions if at in in_pairs}
    pairs = [
        DoubtfulPair(min(ranks[a], ranks[b]), max(ranks[a], ranks[b]), reason)
        for a, b, reason in doubtful
        if a in ranks and b in ranks
    ]
    statuses = Counter(_status(p, at) for p in publications for at in range(len(p.records)))
    del statuses[""]
    return Ranking(
        records=_records(references, ordered),
        counts=counts,
        statuses=statuses,
        selected=int(expansion.selected.sum()),
        seed_ranks=list(zip(seed_titles, expansion.seed_ranks, strict=False)),
        remaining=expansion.remaining,
        screened=len(screened),
        included=sum(p.decision is True for p in screened),
        stopping_p=max(stopping_p_values(publications).values()) if screened else None,
        doubtful=sorted(pairs),
        unordered=sum(not p.screened_order for p in screened),
    )


def _status(publication: Publication, place_in_group: int) -> str:
    return "duplicate" if place_in_group and not publication.is_seed else publication.status


def _records(
    references: Sequence[Reference], ordered: list[Publication]
) -> Sequence[RankedReference]:
    """List the publications' records. Duplicates follow their first record."""
    has_searches = len({p.search for p in ordered if not p.is_seed}) > 1
    firsts = numpy.cumsum([0, *(len(publication.records) for publication in ordered)])

    def record_at(position: int) -> RankedReference:
        number = int(firsts.searchsorted(position, side="right")) - 1
        publication, place = ordered[number], position - int(firsts[number])
        record = references[publication.records[place]]
        if not record.earlier_decisions:  # a row keeps its own mark, even a maybe that is settled
            record = replace(
                record, decision=publication.decision, earlier_decisions=publication.marks
            )
        search = publication.search if has_searches else None
        return RankedReference(
            replace(record, screened_order=publication.screened_order, search=search),
            position + 1,
            publication.score,
            selected=publication.selected and not place,
            status=_status(publication, place),
            duplicate_of=position + 1 - place if place else None,
        )

    return LazyList(int(firsts[-1]), record_at)
