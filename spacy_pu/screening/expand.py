"""Ranking the records of a collection from a few relevant ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy

from spacy_pu.defaults import DOCUMENT_ENCODER, RANKER, STOPPING_RULE
from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved
from spacy_pu.io.pages import REPORT_SUFFIXES
from spacy_pu.io.set_aside import SetAside
from spacy_pu.io.spreadsheets import check_row_count
from spacy_pu.models.devices import use_device
from spacy_pu.options import EXPAND, Options, takes_options
from spacy_pu.pipeline.doc_expander import DocExpander
from spacy_pu.rankers.cutoff import Estimate
from spacy_pu.rankers.expansion import DEFAULT_SHARE, Expansion
from spacy_pu.records.decisions import SIZE_COLUMN
from spacy_pu.records.export import EXPORT_SUFFIXES, RankedReference, write_ranking
from spacy_pu.records.fields import Columns
from spacy_pu.records.references import Records, split_inputs
from spacy_pu.scale.shards import LazyList, Spool
from spacy_pu.scale.workers import open_workers
from spacy_pu.screening.collection import READER, Collection
from spacy_pu.screening.duplicates import DoubtfulPair
from spacy_pu.screening.notices import find_notices, ranking_text
from spacy_pu.screening.project.importing import Batch, read_batch
from spacy_pu.screening.project.results import Stopping
from spacy_pu.screening.project.verdict import stopping
from spacy_pu.screening.report import write_screening_report
from spacy_pu.screening.stopping import check_rule

_SCORE_DIGITS = 5


@dataclass(frozen=True)
class Ranking:
    """The result of expand.

    records: every record of the collection, best first, after any that the check before a stop
        needs read. They are read from disk when asked for.
    counts: the number of records read from each input.
    statuses: the number of records with each status.
    seed_ranks: each seed's title, with the rank at which the others would have found it.
    stopping: the stopping test as `Review.stopping` gives it, once there are decisions.
    stopping_p: its p-value of "recall is still below 95%". With several searches, it is the largest
        of theirs. It is 1 where the test cannot be run yet, or has passed but is not checked.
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
    stopping: Stopping | None
    stopping_p: float | None
    doubtful: Sequence[DoubtfulPair]
    unordered: int


@takes_options(*EXPAND)
def expand(
    seeds: Records,
    collection: Records,
    output: PathLike | None = None,
    *,
    report: PathLike | None = None,
    columns: Columns | None = None,
    ranker: str = RANKER,
    encoder: PathLike | None = DOCUMENT_ENCODER,
    stopping_rule: str = STOPPING_RULE,
    options: Options,
) -> Ranking:
    """Rank the collection, and write it to `output` if that is given.

    Seeds and collection are paths, or records in memory: dicts, texts or a data frame.
    `columns` names a table's columns where they are unusual, as in {"title": "Headline"}.
    An `encoder` of None or "none" ranks on words alone.
    For another round, give an earlier output with its decisions filled in as the collection.
    """
    seed_inputs, inputs = split_inputs(seeds), split_inputs(collection)
    paths = [path for path, _ in seed_inputs + inputs if path is not None]
    output = None if output is None else Path(output)
    check_rule(stopping_rule)
    reserve = partial(reserved, overwrite=options.overwrite, inputs=paths)
    with reserve(output, EXPORT_SUFFIXES), reserve(report, REPORT_SUFFIXES):
        use_device(-1 if options.ray_address else options.gpu_id)  # a Ray driver needs no GPU
        expander = DocExpander(ranker=ranker, encoder=encoder, seed=options.seed)
        aside = SetAside(output, paths, strict=options.strict)
        read = partial(read_batch, columns=columns, encoding=options.encoding)
        seed_batches = [
            read(str(path or "seeds in memory"), path or records, is_seeds=True)
            for path, records in seed_inputs
        ]
        with aside.collecting():
            batches = [
                read(str(path or "records in memory"), path or rows) for path, rows in inputs
            ]
        if output:
            check_row_count(output, sum(len(batch.references) for batch in batches))

        review = Collection(seed_batches + batches, stopping_rule, options.seed)
        known, candidates = _seeds(review, seed_batches), _candidates(review, batches, aside)
        usable = known + candidates
        notices = find_notices(LazyList(len(usable), lambda at: review.reference(usable[at])))
        text_of = partial(ranking_text, notices=notices)
        seed_records = list(map(review.reference, known))
        texts = Spool(text_of(review.reference(publication)) for publication in candidates)
        decided = review.decisions
        decisions = {at: decided[p] for at, p in enumerate(candidates) if p in decided}
        with open_workers(options.n_process, options.ray_address, options.gpu_id) as workers:
            expansion = expander.fit(map(text_of, seed_records), texts, decisions, workers=workers)
        expansion = _with_new_search(expansion, review, candidates)

        absent = max(review.missing, aside.count)  # a row that is set aside is missing too
        ranking = _ranking(review, seed_batches + batches, known, candidates, expansion, absent)
        if output:
            write_ranking(output, ranking.records)
        aside.save()
        if report is not None:
            rows, pairs, embed = ranking.records, ranking.doubtful, expander.embed
            write_screening_report(
                Path(report), rows, pairs, seed_records, texts, text_of, expansion, embed
            )
    return ranking


def _seeds(review: Collection, batches: list[Batch]) -> list[int]:
    """Return the seeds that have a text."""
    place, seeds = ", ".join(batch.name for batch in batches) or None, sorted(review.state.seeds)
    if not (usable := [seed for seed in seeds if review.reference(seed).text]):
        cause = "No seed has a title or an abstract." if seeds else "There are no seeds."
        raise InputError(cause, "Give at least one relevant record, and ten if you can.", place)
    if unusable := len(seeds) - len(usable):
        warn(f"{unusable} seed(s) have no title or abstract and are not used.", place)
    return usable


def _candidates(review: Collection, batches: list[Batch], aside: SetAside) -> list[int]:
    """Return the other publications that have a text."""
    if usable := [p for p, status in review.statuses.items() if status in ("", "title only")]:
        return usable
    cause = "The collection is empty."
    if any(batch.references for batch in batches):
        cause = "Every record of the collection is a seed, or has no title or abstract."
    place = ", ".join(batch.name for batch in batches) or None
    raise aside.first or InputError(cause, "Give the records to rank.", place)


def _with_new_search(expansion: Expansion, review: Collection, candidates: list[int]) -> Expansion:
    """Select the top of a search that nobody has read, of which earlier decisions say nothing."""
    search_of, own = review.state.search_of, review.state.screening.stacks.get(READER, {})
    begun = {search_of[publication] for publication, stack in own.items() if stack[0].offered}
    new = numpy.flatnonzero([search_of[p] not in begun and p not in own for p in candidates])
    if not begun or not len(new):
        return expansion
    selected = expansion.selected.copy()
    selected[new[numpy.argsort(-expansion.scores[new])[: round(DEFAULT_SHARE * len(new)) + 1]]] = 1
    return replace(expansion, selected=selected, remaining=None)


def _ranking(
    review: Collection,
    batches: list[Batch],
    seeds: list[int],
    candidates: list[int],
    expansion: Expansion,
    absent: int,
) -> Ranking:
    ids = numpy.array(list(review.statuses))
    scores = numpy.full(len(ids), numpy.nan)  # which sorts last
    scores[ids.searchsorted(seeds)] = expansion.seed_scores.round(_SCORE_DIGITS)
    scores[ids.searchsorted(candidates)] = expansion.scores.round(_SCORE_DIGITS)
    best = numpy.argsort(-scores, kind="stable")
    needed = ids.searchsorted(list(review.needed))
    best = numpy.append(needed, best[~numpy.isin(best, needed)])
    selected = {candidates[at] for at in numpy.flatnonzero(expansion.selected)}.union(review.needed)
    titles = [seed.title or seed.abstract for seed in map(review.reference, seeds)]
    choices = review.state.choices(READER)
    test = stopping(review.state, READER) if choices else None
    test = _without_stop(test, absent) if test and absent else test
    return Ranking(
        records=review.rows(ids[best], scores[best], selected, absent),
        counts=[(batch.name, len(batch.references)) for batch in batches],
        statuses=review.status_counts(),
        selected=len(selected),
        seed_ranks=list(zip(titles, expansion.seed_ranks, strict=False)),
        remaining=expansion.remaining,
        screened=len(choices),
        included=sum(review.decisions.values()),
        stopping=test,
        stopping_p=_p_value(test) if test else None,
        doubtful=review.doubtful(ids[best]),
        unordered=sum(not review.state.screening.stacks[READER][p][0].offered for p in choices),
    )


def _without_stop(test: Stopping, absent: int) -> Stopping:
    """A test of the rows that are here says nothing of the recall among all."""
    message = (
        f"Cannot test yet: {absent:,} record(s) were deleted from the ranking, or set aside as "
        "unreadable. Give those too. If they do not belong in the review, delete the column "
        f"{SIZE_COLUMN}."
    )
    searches = [
        replace(one, may_stop=False, p_value=None, message=message) for one in test.searches
    ]
    return replace(test, may_stop=False, message=message, searches=searches)


def _p_value(test: Stopping) -> float:
    p_value = max(1.0 if search.p_value is None else search.p_value for search in test.searches)
    return p_value if test.may_stop or p_value >= 1 - test.confidence else 1.0
