"""What the methods of a Review return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spacy_pu.records.reference import Reference

Choice = Literal["include", "exclude", "maybe", "not retrieved"]
CHOICES: tuple[Choice, ...] = ("include", "exclude", "maybe")
REPORT_CHOICES: tuple[Choice, ...] = ("include", "exclude", "not retrieved")
CITATION_SEARCH, PREVIOUS_REVIEW = "citation search", "previous review"
MAIN_KINDS = ("database", "register")
SOURCE_KINDS = (*MAIN_KINDS, CITATION_SEARCH, "other")


@dataclass(frozen=True)
class Decision:
    """One reviewer's decision on a publication. `time` is in ISO 8601, in UTC."""

    choice: Choice
    reason: str
    note: str
    reviewer: str
    time: str


@dataclass(frozen=True)
class Record:
    """A publication as a reviewer sees it.

    reference: its title, abstract, authors, year, journal, DOI and so on.
    record_ids, sources: the id and the source of each of its records. Ids count from 1 in the
        order of import. More than one means duplicates.
    decision: the reviewer's own. Other reviewers' decisions are not shown.
    title_marks, abstract_marks: the start and end of each word that speaks for it.
    title_highlights, abstract_highlights: the same for the team's words, with include or exclude.
    offered: why `next` chose it, such as "ranking", "pilot" or "random sample".
    undone: the reviewer's decision that was taken back, with its reason and note.
    retraction: "Retracted" or "Expression of concern", and any reason. Otherwise it is empty.
    """

    id: int
    reference: Reference
    record_ids: list[int]
    sources: list[str]
    is_seed: bool
    decision: Decision | None
    title_marks: list[tuple[int, int]] = field(default_factory=list)
    abstract_marks: list[tuple[int, int]] = field(default_factory=list)
    title_highlights: list[tuple[int, int, str]] = field(default_factory=list)
    abstract_highlights: list[tuple[int, int, str]] = field(default_factory=list)
    offered: str = ""
    undone: Decision | None = None
    retraction: str = ""


@dataclass(frozen=True)
class Matches:
    """One page of a search's records, and the number on all its pages."""

    records: list[Record]
    total: int


@dataclass(frozen=True)
class Description:
    """What PRISMA-S asks of a source. Files of one search that share a name are one source.

    kind: database, register, citation search or other. Seeds may be of a "previous review".
    date: the day of the search, in ISO 8601.
    is_update: whether its search opens a new version of the review.
    """

    name: str
    kind: str = "database"
    platform: str = ""
    date: str = ""
    strategy: str = ""
    is_update: bool = False


@dataclass(frozen=True)
class Source:
    """An imported file.

    search: 1 for the first search, 2 for the first one added after screening began, and so on.
        It is 0 for a file of seeds.
    duplicates: how many of its records repeat an earlier one.
    decisions: how many earlier decisions came with it.
    """

    id: int
    name: str
    search: int
    added: str
    records: int
    duplicates: int
    without_abstract: int
    decisions: int
    description: Description


@dataclass(frozen=True)
class LoggedSearch:
    """A row of the search log: one source, with the files that it came in."""

    description: Description
    files: list[Source]

    @property
    def records(self) -> int:
        """How many records the source gave."""
        return sum(file.records for file in self.files)


@dataclass(frozen=True)
class Pair:
    """Two records that may be, or were taken to be, one publication.

    reason: why they are doubtful, as a sentence. It is empty if they have been judged or merged.
    preview: what merging them, or splitting if they are merged, does to the reviewer's decisions.
    """

    first: Record
    second: Record
    reason: str = ""
    preview: str = ""


@dataclass(frozen=True)
class Status:
    """A reviewer's counts of publications, and the state of the ranking.

    publications = seeds + included + excluded + maybe + unread.
    to_screen: the most that a stop can still need of this reviewer.
    second_votes, pilot: how many records await this reviewer's second vote, and in the pilot.
    ready: whether `next` can answer without waiting.
    ranking: what the order rests on, as a sentence.
    embedded: the share of the publications that have a vector, from 0 to 1.
    """

    records: int
    publications: int
    seeds: int
    included: int
    excluded: int
    maybe: int
    unread: int
    to_screen: int
    second_votes: int
    pilot: int
    doubtful: int
    can_undo: bool
    ready: bool
    ranking: str
    embedded: float


@dataclass(frozen=True)
class SearchTest:
    """The stopping test and its check, for the publications that one search brought.

    p_value: of "recall is still below the target", or None if it cannot be estimated yet.
    found: the records that count as relevant by the decisions that stand, whoever made them.
    sampled, sampled_relevant: how many were drawn at random, and how many of those are kept.
    most_missed: the upper confidence bound on the unread relevant records, once the check is done.
    required: how many records of each kind must be read, whatever their rank.
    needed: how many of each kind the check still needs read. It is empty until a stop is near.
    """

    search: int
    read: int
    included: int
    unread: int
    p_value: float | None
    may_stop: bool
    message: str
    found: int
    sampled: int
    sampled_relevant: int
    most_missed: int
    required: dict[str, int] = field(hash=False)
    needed: dict[str, int] = field(hash=False)


@dataclass(frozen=True)
class Stopping:
    """Whether a reviewer may stop, which needs every search to pass under `rule`, and its check.

    awaiting: how many records lack their second vote, in a review that needs two.
    """

    may_stop: bool
    message: str
    recall: float
    confidence: float
    searches: list[SearchTest]
    rule: str
    awaiting: int


@dataclass(frozen=True)
class Stop:
    """A stop as the log holds it: its rule and target, and each search's counts at the time."""

    rule: str
    recall: float
    confidence: float
    searches: list[SearchTest]


@dataclass(frozen=True)
class Forecast:
    """How many more records must be read before a stop. None if it is too soon to say."""

    low: int | None
    best: int | None
    high: int | None
    message: str


@dataclass(frozen=True)
class Conflict:
    """A publication on which reviewers differ. `resolution` is None until it is resolved.

    decisions: the votes, followed by any resolutions that differ from each other.
    """

    record: Record
    decisions: list[Decision]
    resolution: Decision | None


@dataclass(frozen=True)
class Agreement:
    """Two reviewers' agreement on the publications that both decided.

    kappa: Cohen's, over include, exclude and maybe. None if both made one and the same choice
        throughout.
    """

    first: str
    second: str
    both_decided: int
    agreed: int
    kappa: float | None


@dataclass(frozen=True)
class Report:
    """A publication at the full-text stage, as a reviewer sees it.

    record: its `decision` is the reviewer's own on the full text.
    outcome: include, exclude or not retrieved once that stands for all, "conflict", or else "".
    reason: the one reason, if it is excluded.
    study: the name that it shares with its study's other reports, if it has been given one.
    """

    record: Record
    outcome: str
    reason: str
    study: str


@dataclass(frozen=True)
class Flow:
    """One column of a PRISMA 2020 flow diagram.

    identified = duplicates + not_screened + screened
    screened = excluded + awaiting + included
    included = not_retrieved + not_assessed + assessed
    assessed = the sum of reports_excluded + reports

    sources: each one's name and number of records, and `kinds` has the same by their kind.
        Records that no search of this version gave have the empty kind.
    not_screened: publications that nobody read.
    reasons, reports_excluded: the number excluded for each reason, the commonest first.
    awaiting, not_assessed: those that lack a vote, or have a conflict that is not resolved.
    included: the "reports sought for retrieval". A maybe is among them, and so is a seed.
    """

    sources: list[tuple[str, int]]
    kinds: dict[str, dict[str, int]]
    identified: int
    duplicates: int
    not_screened: int
    screened: int
    excluded: int
    reasons: list[tuple[str, int]]
    awaiting: int
    included: int
    not_retrieved: int
    not_assessed: int
    assessed: int
    reports_excluded: list[tuple[str, int]]
    reports: int


class Studies(NamedTuple):
    """A number of studies, and of their reports. One that is not known is None."""

    studies: int | None
    reports: int | None


class TypedCounts(NamedTuple):
    """Full-text counts that were typed in a project, before it had a full-text stage.

    excluded: a line for each reason, such as "Wrong population (n = 4)".
    """

    unretrieved: int | None = None
    excluded: Sequence[str] = ()
    studies: int | None = None
    reports: int | None = None


@dataclass(frozen=True)
class Prisma(Flow):
    """The counts of a PRISMA 2020 flow diagram. Its own are those of databases and registers.

    stopped: whether the standing decisions support a stop. If so, the records that are not
        screened are the "records marked as ineligible by automation tools".
    other: the column for citation searches, other sources, and seeds that no search found.
    previous: what the review's previous version included, if this is an update. The columns then
        count only what has come since.
    new, total: what this version adds, and what the review includes.
    typed: counts from an older project, which stand until the first vote on a full text.
    """

    stopped: bool
    other: Flow
    previous: Studies | None
    new: Studies
    total: Studies
    typed: TypedCounts | None

    @property
    def other_methods(self) -> int:
        """How many reports are sought by other methods."""
        return self.other.included


@dataclass(frozen=True)
class MergePreview:
    """What merging another project file would do.

    shared, publications: how many of its publications are here already, and how many it has.
    sources, left_out: the files that would be added, and those that stay removed.
    votes: how many new ones each reviewer would bring.
    settings: the parts of the protocol that it would set.
    conflicts: how many more would be open.
    """

    shared: int
    publications: int
    sources: list[str]
    left_out: list[str]
    votes: dict[str, int]
    settings: list[str]
    conflicts: int
    message: str
