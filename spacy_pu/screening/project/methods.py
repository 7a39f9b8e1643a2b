"""A methods section that says what happened, from the log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from spacy_pu.about import __version__
from spacy_pu.io.pages import count, listed
from spacy_pu.screening.project.agreement import agreement, conflicts
from spacy_pu.screening.project.reading import progress
from spacy_pu.screening.project.results import Agreement, LoggedSearch, Prisma, Stop
from spacy_pu.screening.project.state import SETTINGS, State
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.project.verdict import (
    KIND_PHRASES,
    p_text,
    percent,
    proved,
    read_stop,
    sample_text,
    supported_stop,
)
from spacy_pu.screening.project.votes import AWAITING, Votes
from spacy_pu.screening.stopping import RULES

_DESCRIBED_RANKER = "spacy_pu.fused_ranker.v2"
_LATER = ", and later with "
_ON_WORDS = (
    "a linear support vector machine, ridge regression and measures of similarity to the included "
    "records, on TF-IDF features and their latent topics"
)
_REPORTED_SETTINGS = {
    **{"stopping_rule": "stopping rule", "recall": "target recall", "confidence": "confidence"},
    **{"votes": "number of votes needed", "question": "review question"},
    **{"criteria": "inclusion criteria", "exclusion_criteria": "exclusion criteria"},
}
_TEXT_SETTINGS = ("question", "criteria", "exclusion_criteria")


class Methods:
    """The sentences of a methods section, by subject."""

    def __init__(
        self, state: State, log: Sequence[Entry], counts: Prisma, searches: Sequence[LoggedSearch]
    ) -> None:
        self._state, self._log, self._counts, self._searches = state, log, counts, searches
        stacks = (stack for own in state.screening.stacks.values() for stack in own.values())
        self._votes = sorted((e for stack in stacks for e in stack), key=lambda e: e.position)
        self._publications = [p for p, search in state.search_of.items() if search]
        self._unread = sum(not state.outcome(p) for p in self._publications)

    def text(self) -> str:
        """Return the whole section."""
        if not self._searches:
            return "No searches have been added yet."
        screening = [*self.screening(), *self.ranking()]
        stopping = [*self.stopping(), *self.changes()]
        parts = self.searches(), screening, stopping, [*self.outcome(), *self.full_text()]
        return "\n\n".join(filter(None, map(" ".join, parts)))

    def searches(self) -> Iterator[str]:
        """The sources and the duplicates, over all versions of the review."""
        state, identified = self._state, sum(search.records for search in self._searches)
        sources = "; ".join(map(_source, self._searches))
        yield f"The searches identified {count(identified, 'record')} ({sources})."
        yield (
            f"After spacy-pu {__version__} had removed "
            f"{count(identified - len(self._publications), 'duplicate')}, "
            f"{len(self._publications):,} remained."
        )
        if judged := len(state.pairs):
            yield f"The reviewers judged {count(judged, 'pair')} of possible duplicates."
        first = state.search_sizes[min(state.search_sizes, default=0)]
        if later := len(self._publications) - first:
            yield f"Of the remaining records, {later:,} were added after screening had begun."

    def screening(self) -> Iterator[str]:
        """Who screened how much and when, and how they agreed."""
        state, votes = self._state, self._state.screening
        if not self._votes:
            yield "Screening has not begun."
            return
        shares = [
            f"{name} ({count(len(state.choices(name)), 'record')})" for name in votes.reviewers()
        ]
        when = _when([entry for entry in self._votes if entry.action == "decide"])
        yield f"Titles and abstracts were screened by {listed(shares)}{when}."
        searched = [p for p in self._publications if p not in state.seeds]
        tally = Counter(min(len(votes.of(p)), 3) for p in searched)
        more = f"{tally[3]:,} had three or more votes, " * bool(tally[3])
        seeds = len(self._publications) - len(searched)
        yield (
            f"Of {count(len(searched), 'record')}, {more}{tally[2]:,} had two votes, "
            f"{tally[1]:,} had one and {tally[0]:,} had none"
            + f"; another {seeds:,} went forward as known to be relevant" * bool(seeds)
            + "."
        )
        if imported := sum(entry.action == "import" for entry in self._votes):
            yield f"Of the votes, {imported:,} were imported from earlier screening."
        if state.pilot:
            yield f"A pilot took {count(len(state.pilot), 'record')} at random."
            yield from _agreed("In the pilot, ", agreement(votes, state.pilot.keys() - state.seeds))
        yield from _agreed("In all, " * bool(state.pilot), agreement(votes, searched))
        yield from _resolved(votes, searched)

    def ranking(self) -> Iterator[str]:
        """The models, and what they started from."""
        state = self._state
        if not state.rankers:
            return
        models = (_model(ranker, state.rankers) for ranker in dict(state.rankers))
        yield f"Records were prioritised by active learning, with {_LATER.join(models)}."
        began = next(entry.position for entry in self._log if entry.action == "ranked")
        seeds, settings = set[int](), dict(SETTINGS)
        for entry in (entry for entry in self._log if entry.position < began):
            settings[entry.action] = entry.value
            if entry.action in ("seed", "unseed"):
                change = seeds.add if entry.action == "seed" else seeds.discard
                change(state.publication_of.get(entry.record or 0, -(entry.record or 0)))
        given = [f"{count(len(seeds), 'record')} known to be relevant"] * bool(seeds)
        given += ["the written review question"] * bool(settings["question"])
        given += ["the inclusion criteria"] * bool(settings["criteria"])
        start = f"started from {listed(given)}, and " if given else ""
        whose = "own and the settled" if state.is_team else "own"
        yield f"The model {start}was refitted on each reviewer's {whose} decisions as they went on."
        if late := sum(position > began for position in state.seeds.values()):
            more = count(late, "more record was", "more records were")
            yield f"During screening, {more} given to it as known to be relevant."

    def stopping(self) -> Iterator[str]:
        """The stop as it was logged, if the standing decisions still support one."""
        state, left = self._state, count(self._unread, "record")
        ends = [entry for entry in self._log if entry.action in ("stop", "reopen")]
        # Neither a slip of the hand nor a wait for a second vote is a reopening.
        withdrawn = [
            a
            for a, b in pairwise(ends)
            if b.action == "reopen" and b.value not in ("undo", AWAITING)
        ]
        present = supported_stop(state, state.target)
        if not self._unread:
            yield "Every record was screened."
            return
        if withdrawn:
            last = read_stop(withdrawn[-1])
            times = f"{len(withdrawn)} times, last" if withdrawn[1:] else "once,"
            yield (
                f"Screening was reopened {times} after a stop on {_day(withdrawn[-1])} under "
                f"{RULES[last.rule].name} for {percent(last.recall)} recall."
            )
        if not present:
            cause = "the stopping rule has not been met"
            searches = progress(state, name).values() if (name := self._last_reviewer()) else ()
            if searches and all(one.check.is_due for one in searches):
                cause = "the check before a stop is not finished"
            if searches and all(one.check.has_passed for one in searches):
                cause = "second votes are missing"
            yield f"Screening is incomplete: {cause}, with {left} unread."
            return
        stop = read_stop(state.stop) if state.stop else present
        yield from _stop(stop, f" on {_day(state.stop)}" if state.stop else "")
        since = state.stop.position if state.stop else state.position
        further = len({state.publication(e.record or 0) for e in self._votes if e.position > since})
        after = f"{count(further, 'record')} had further votes after the stop, and " * bool(further)
        yield f"In the end, {after}{left} remained unscreened."

    def _last_reviewer(self) -> str:
        return self._votes[-1].reviewer if self._votes else ""

    def changes(self) -> Iterator[str]:
        """The changes to the protocol since the first vote."""
        values, read = dict(SETTINGS), set[int]()
        voted = {entry.position for entry in self._votes}
        for entry in self._log:
            if entry.position in voted:
                read.add(self._state.publication(entry.record or 0))
            if (name := _REPORTED_SETTINGS.get(entry.action)) and read:
                old, new = (_value(entry.action, v) for v in (values[entry.action], entry.value))
                how = "" if entry.action in _TEXT_SETTINGS else f" from {old} to {new}"
                when = f"{count(len(read), 'record had', 'records had')} been screened"
                if self._state.stop and self._state.stop.position < entry.position:
                    when = "the stop"
                verb = "were" if name.endswith("criteria") else "was"
                done = "changed" if old else "written"
                yield f"The {name} {verb} {done}{how} on {_day(entry)}, after {when}."
            values[entry.action] = entry.value

    def outcome(self) -> Iterator[str]:
        """What screening came to, as the flow diagram has it."""
        counts, state = self._counts, self._state
        screened, excluded, included, awaiting = (
            getattr(counts, name) + getattr(counts.other, name)
            for name in ("screened", "excluded", "included", "awaiting")
        )
        missed = {p for p in state.seeds if not state.search_of[p]}
        known = len(missed - state.previous - state.included_before)
        parts = [f"{excluded:,} excluded", f"{included - known:,} kept for full-text review"]
        parts += [f"{awaiting:,} awaiting a decision"] * bool(awaiting)
        opening = "In this update, screening" if counts.previous else "Screening"
        yield f"{opening} covered {count(screened - known, 'record')}, with {listed(parts)}."
        if known:
            yield f"The searches had missed {count(known, 'record')} known to be relevant."

    def full_text(self) -> Iterator[str]:
        """The full-text stage, and the check for retractions."""
        state, counts, votes = self._state, self._counts, self._state.full_text
        if votes.reviewers():
            sought, missing, waiting, assessed, reports = (
                getattr(counts, name) + getattr(counts.other, name)
                for name in ("included", "not_retrieved", "not_assessed", "assessed", "reports")
            )
            parts = [f"{missing:,} could not be retrieved", f"{assessed - reports:,} were excluded"]
            parts.append(f"{reports:,} were included")
            parts += [f"{waiting:,} await a decision"] * bool(waiting)
            yield f"Of {count(sought, 'report')} sought, {listed(parts)}."
            judged = [p for p in state.sought() if p not in state.previous]
            twice = sum(
                len(votes.counted(p)) > 1
                for p in judged
                if state.report_outcome(p) in ("include", "exclude")
            )
            yield (
                f"Full texts were assessed by {listed(votes.reviewers())}: {twice:,} with two "
                f"votes or more, and {assessed - twice:,} with one."
            )
            yield from _agreed("On full texts, ", agreement(votes, judged), "assessed", "report")
            yield from _resolved(votes, judged)
            if counts.total.studies is not None and counts.total.reports is not None:
                studies = count(counts.total.studies, "study", "studies")
                new = f", of which {counts.new.studies:,} new," if counts.previous else ""
                total = count(counts.total.reports, "report")
                yield f"The review includes {studies}{new} in {total}."
        if lists := [entry for entry in self._log if entry.action == "retraction_list"]:
            yield f"Records were checked against Retraction Watch's list on {_day(lists[-1])}."


def _stop(stop: Stop, when: str) -> Iterator[str]:
    tests = [test for test in stop.searches if test.unread]
    if not tests:
        return
    rule, p_value = RULES[stop.rule], max(test.p_value or 0 for test in tests)
    each = ", applied to each search separately," * (len(stop.searches) > 1)
    yield (
        f"Screening was stopped{when} after {rule.name}{each} had rejected a recall below "
        f"{percent(stop.recall)} with {percent(stop.confidence)} confidence ({p_text(p_value)}). "
        f"That test assumes that {rule.assumption}."
    )
    yield (
        f"As a check, the reviewers read {sample_text(tests)}. With no assumption about the "
        f"ranking, that shows with {percent(stop.confidence)} confidence"
        f"{' for each search' * (len(tests) > 1)} that {proved(stop.searches)}."
    )
    kinds = sum((Counter(test.required) for test in tests), Counter[str]())
    if parts := [f"{count(number, 'record')} {KIND_PHRASES[why]}" for why, number in kinds.items()]:
        yield f"Whatever their rank, the reviewers read all of these: {listed(parts)}."


def _source(search: LoggedSearch) -> str:
    source = search.description
    platform = f" via {source.platform}" if source.platform else ""
    date = f" on {source.date}" if source.date else ""
    return f"{search.records:,} in {source.name}{platform}{date}"


def _agreed(
    opening: str, pairs: list[Agreement], verb: str = "screened", noun: str = "record"
) -> Iterator[str]:
    for pair in pairs:
        kappa = "" if pair.kappa is None else f"; Cohen's kappa {pair.kappa:.2f}"
        yield (
            f"{opening}{pair.first} and {pair.second} both {verb} "
            f"{count(pair.both_decided, noun)}, and agreed on {pair.agreed:,} "
            f"({pair.agreed / pair.both_decided:.1%}{kappa})."
        )


def _resolved(votes: Votes, publications: list[int]) -> Iterator[str]:
    if found := conflicts(votes, publications):
        yield f"Of {count(len(found), 'conflict')}, {sum(found.values()):,} had been resolved."


def _model(ranker: str, used: list[tuple[str, str]]) -> str:
    bases = {basis for name, basis in used if name == ranker}
    model, joint = f"the ranker {ranker}", ", using"
    if ranker == _DESCRIBED_RANKER:
        model, joint = _ON_WORDS, ", and on"
    if encoders := sorted(bases - {"words"}):
        when = ", once these were computed" if "words" in bases else ""
        model += f"{joint} {listed(encoders)} embeddings{when}"
    return model


def _value(setting: str, value: str) -> str:
    return percent(float(value)) if setting in ("recall", "confidence") else value


def _day(entry: Entry) -> str:
    """The reviewer's own day. A time in UTC may be from a release that logged no other."""
    time = datetime.fromisoformat(entry.time)
    return f"{time if time.utcoffset() else time.astimezone():%Y-%m-%d}"


def _when(entries: list[Entry]) -> str:
    days = sorted(set(map(_day, entries)))
    return f" from {days[0]} to {days[-1]}" if days[1:] else f" on {days[0]}" if days else ""
