"""The Review class, which the page, `simulate` and Python programs all drive a project with."""

from collections import Counter
from copy import copy
from pathlib import Path
from typing import Self

from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.models.sentences import sentence_encoder
from spacy_pu.screening.project import verdict
from spacy_pu.screening.project.deciding import reviewer_name
from spacy_pu.screening.project.full_text import FullTextMixin
from spacy_pu.screening.project.judging import JudgingMixin
from spacy_pu.screening.project.merging import MergingMixin
from spacy_pu.screening.project.ordering import Ordering, review_ranker
from spacy_pu.screening.project.project import Project
from spacy_pu.screening.project.protocol import ProtocolMixin
from spacy_pu.screening.project.queue import awaiting_second_vote
from spacy_pu.screening.project.reading import progress
from spacy_pu.screening.project.reporting import ReportingMixin
from spacy_pu.screening.project.results import Forecast, Status, Stopping
from spacy_pu.screening.project.retractions import RetractionsMixin
from spacy_pu.screening.project.selecting import SelectingMixin
from spacy_pu.screening.project.sources import SourcesMixin


class Review(
    SourcesMixin,
    ProtocolMixin,
    FullTextMixin,
    JudgingMixin,
    MergingMixin,
    RetractionsMixin,
    SelectingMixin,
    ReportingMixin,
):
    """A systematic review in one SQLite file, as one reviewer sees it.

    Every change is on disk when its method returns, and a failed one changes nothing. Threads and
    processes may share a project. Records are named by their `id`.

    path: the project, which is created if need be. None keeps it in memory.
    reviewer: by default, the name last used here under this login, or else the login.
    ranker: a ranker's short or registered name, which the project remembers.
    encoder: a sentence encoder's name or folder. None or "none" ranks on words alone.
    background: refit and embed on threads, so that `next` does not wait. The order then depends
        on timing.
    batch: refit after this many decisions.
    seed: of the ranker, and of the random samples of a project that has no records yet.
    """

    def __init__(
        self,
        path: PathLike | None,
        *,
        reviewer: str | None = None,
        ranker: str | None = None,
        encoder: PathLike | None = DOCUMENT_ENCODER,
        background: bool = False,
        batch: int = 1,
        seed: int = 0,
    ) -> None:
        if batch < 1 or seed < 0:
            raise InputError("The batch is below 1, or the seed below 0.", "Give a larger one.")
        if ranker is not None:
            review_ranker(ranker)  # a mistyped name leaves no project behind
        self.path, self._seed = Path(":memory:" if path is None else path), seed
        self._project = Project(None if path is None else self.path)
        self.reviewer = reviewer_name(self._project.state(), reviewer)
        if ranker is not None:
            self.configure(ranker=ranker)
        self._ordering = Ordering(self._project, sentence_encoder(encoder), background, batch, seed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the threads and close the file."""
        self._ordering.close()

    def backup(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a complete copy of the project. It is safe while others are writing to it."""
        self._project.backup(path, overwrite=overwrite)

    def as_reviewer(self, name: str) -> Self:
        """Return the same open project as another reviewer sees it."""
        other = copy(self)
        with self._project.reading() as state:
            other.reviewer = reviewer_name(state, name)
        return other

    def status(self) -> Status:
        """Return this reviewer's counts, and the state of the ranking."""
        with self._project.reading() as state:
            counts = Counter(state.choices(self.reviewer).values())
            unread = state.search_sizes.total() - counts.total()
            unread -= sum(bool(state.search_of[seed]) for seed in state.seeds)
            second_votes = len(awaiting_second_vote(state, self.reviewer))
            searches = progress(state, self.reviewer).values()
            to_screen = sum(one.most_left for one in searches) + second_votes * (
                state.votes_needed > 1
            )
            return Status(
                records=len(state.publication_of),
                publications=len(state.search_of),
                seeds=len(state.seeds),
                included=counts["include"],
                excluded=counts["exclude"],
                maybe=counts["maybe"],
                unread=unread,
                to_screen=to_screen,
                second_votes=second_votes,
                pilot=sum(state.is_unread(self.reviewer, p) for p in state.pilot),
                doubtful=len(state.doubtful),
                can_undo=bool(state.screening.undoable[self.reviewer]),
                ready=self._ordering.is_ready(state, self.reviewer),
                ranking=self._ordering.description(state, self.reviewer),
                embedded=self._ordering.embedded,
            )

    def stopping(self) -> Stopping:
        """Say whether this reviewer may stop. Until then, `next` offers what a stop needs."""
        with self._project.reading() as state:
            return verdict.stopping(state, self.reviewer)

    def forecast(self) -> Forecast:
        """Estimate how much more this reviewer must read before a stop."""
        with self._project.reading() as state:
            return verdict.forecast(state, self.reviewer)

    def recall_curve(self) -> list[tuple[int, int]]:
        """The corners of the curve of records included over records read."""
        with self._project.reading() as state:
            choices = state.choices(self.reviewer)
        corners = [(0, 0)]
        for read, choice in enumerate(choices.values(), start=1):
            if choice == "include":
                corners += [(read - 1, corners[-1][1]), (read, corners[-1][1] + 1)]
        return list(dict.fromkeys([*corners, (len(choices), corners[-1][1])]))
