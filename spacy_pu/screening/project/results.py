"""What the methods of a Review return."""

from dataclasses import dataclass, field
from typing import Literal

from spacy_pu.records.reference import Reference

Choice = Literal["include", "exclude", "maybe"]
CHOICES: tuple[Choice, ...] = ("include", "exclude", "maybe")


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
    """

    id: int
    reference: Reference
    record_ids: list[int]
    sources: list[str]
    is_seed: bool
    decision: Decision | None
    title_marks: list[tuple[int, int]] = field(default_factory=list)
    abstract_marks: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Matches:
    """One page of a search's records, and the number on all its pages."""

    records: list[Record]
    total: int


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


@dataclass(frozen=True)
class Pair:
    """Two records that may be, or were taken to be, one publication.

    reason: why they are doubtful, as a sentence. It is empty if they are merged.
    """

    first: Record
    second: Record
    reason: str = ""


@dataclass(frozen=True)
class Status:
    """A reviewer's counts of publications, and the state of the ranking.

    publications = seeds + included + excluded + maybe + unread.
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
    doubtful: int
    can_undo: bool
    ready: bool
    ranking: str
    embedded: float


@dataclass(frozen=True)
class SearchTest:
    """The stopping test for the publications that one search brought.

    p_value: of "recall is still below the target", or None if it cannot be estimated yet.
    p_values: the same under each stopping rule; empty if it cannot be estimated yet.
    """

    search: int
    read: int
    included: int
    unread: int
    p_value: float | None
    may_stop: bool
    message: str
    p_values: dict[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Stopping:
    """Whether a reviewer may stop, which needs every search to pass its own test under `rule`."""

    may_stop: bool
    message: str
    recall: float
    confidence: float
    searches: list[SearchTest]
    rule: str

    @property
    def p_values(self) -> dict[str, float]:
        """The searches' largest p-value under each rule; empty if one cannot be estimated yet."""
        tests = [search.p_values for search in self.searches]
        rules = tests[0] if tests and all(tests) else ()
        return {rule: max(test[rule] for test in tests) for rule in rules}


@dataclass(frozen=True)
class Forecast:
    """How many more records must be read before the test passes. None if it is too soon to say."""

    low: int | None
    best: int | None
    high: int | None
    message: str


@dataclass(frozen=True)
class Conflict:
    """A publication on which reviewers differ. `resolution` is None until it is resolved."""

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
class Prisma:
    """The counts for a PRISMA 2020 flow diagram, up to the end of title and abstract screening.

    identified = duplicates + not_screened + screened
    screened = excluded + awaiting + included

    sources: the number of records identified in each source.
    not_screened: publications that nobody read. If `stopped`, the stopping test allowed that, and
        they are PRISMA's "records marked as ineligible by automation tools".
    reasons: the number excluded for each reason, the commonest first. They add up to `excluded`.
    awaiting: those marked maybe, or with a conflict that is not resolved.
    included: PRISMA's "reports sought for retrieval". Seeds that a search also found are here.
    other_methods: seeds that no search found, which are PRISMA's right-hand column.
    """

    sources: list[tuple[str, int]]
    identified: int
    duplicates: int
    not_screened: int
    stopped: bool
    screened: int
    excluded: int
    reasons: list[tuple[str, int]]
    awaiting: int
    included: int
    other_methods: int
