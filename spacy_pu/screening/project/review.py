"""The Review class, which the page, `simulate` and Python programs all drive a project with."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.models.sentences import sentence_encoder
from spacy_pu.records.fields import Columns
from spacy_pu.records.references import Records
from spacy_pu.screening.prisma import FullTextCounts, flow_diagram
from spacy_pu.screening.project import (
    agreement,
    combining,
    deciding,
    earlier,
    progress,
    reporting,
    results,
    selecting,
    sources,
)
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.importing import read_batches
from spacy_pu.screening.project.ordering import Ordering, review_ranker
from spacy_pu.screening.project.results import Pair, Record, Source


class Review:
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
        self.path = Path(":memory:" if path is None else path)
        self._catalogue = Catalogue(None if path is None else self.path)
        self._reading = self._catalogue.reading
        with self._reading() as state:
            self.reviewer = deciding.reviewer_name(state, reviewer)
        if ranker is not None:
            self.configure(ranker=ranker)
        self._ordering = Ordering(
            self._catalogue,
            sentence_encoder(encoder),
            background=background,
            batch=batch,
            seed=seed,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the threads and close the file."""
        self._ordering.close()

    def backup(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a complete copy of the project. It is safe while others are writing to it."""
        self._catalogue.store.backup(path, overwrite=overwrite)

    def as_reviewer(self, name: str) -> Self:
        """Return the same open project as another reviewer sees it."""
        other = copy(self)
        with self._reading() as state:
            other.reviewer = deciding.reviewer_name(state, name)
        return other

    def add(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> list[Source]:
        """Add exports or records in memory, with any decisions. Return the new sources."""
        return sources.add_sources(
            self._catalogue, read_batches(records, columns, encoding), self.reviewer
        )

    def add_seeds(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> list[Source]:
        """Add records that are known to be relevant, whether or not a search found them."""
        batches = read_batches(records, columns, encoding, is_seeds=True)
        return sources.add_sources(self._catalogue, batches, self.reviewer)

    def add_seeds_by_identifier(self, identifiers: str | Iterable[str | int]) -> list[str]:
        """Make seeds of the records with these DOIs or PMIDs. Return those that none has."""
        return sources.seed_by_identifier(self._catalogue, identifiers, self.reviewer)

    def set_seed(self, record: int, is_seed: bool = True) -> None:
        """Make a record's publication a seed, or stop it being one."""
        sources.set_seed(self._catalogue, record, is_seed, self.reviewer)

    def sources(self) -> list[Source]:
        """List the imported files, with their counts."""
        return sources.list_sources(self._catalogue)

    def remove_source(self, source: int) -> None:
        """Remove a source's records, unless decisions were made on them here."""
        sources.remove_source(self._catalogue, source, self.reviewer)

    def import_decisions(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> int:
        """Import earlier decisions on the records that are here, and return how many were new."""
        batches = read_batches(records, columns, encoding)
        return earlier.import_decisions(self._catalogue, batches, self.reviewer)

    def configure(
        self,
        *,
        question: str | None = None,
        recall: float | None = None,
        confidence: float | None = None,
        full_text: str | None = None,
        stopping_rule: str | None = None,
        ranker: str | None = None,
    ) -> None:
        """Change the settings that are given, for every reviewer.

        recall, confidence: the stopping test's target.
        full_text: a free text on the full-text stage.
        stopping_rule: biased-urn or hypergeometric.
        ranker: a ranker's short or registered name.
        """
        target = {"recall": recall, "confidence": confidence, "stopping_rule": stopping_rule}
        texts = {"question": question, "full_text": full_text, "ranker": ranker}
        deciding.configure(self._catalogue, self.reviewer, **target, **texts)

    @property
    def question(self) -> str:
        """The written review question, or an empty string."""
        with self._reading() as state:
            return state.settings["question"]

    @property
    def full_text(self) -> str:
        """The free text on the full-text stage, or an empty string."""
        with self._reading() as state:
            return state.settings["full_text"]

    @property
    def ranker(self) -> str:
        """The name of the ranker that orders the records."""
        with self._reading() as state:
            return state.settings["ranker"]

    def doubtful_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Pairs that may be one publication. They stay apart until they are judged."""
        return combining.pairs(self._catalogue, self.reviewer, offset, limit, merged=False)

    def merged_duplicates(self, offset: int = 0, limit: int | None = None) -> list[Pair]:
        """Each merged record, beside the first of its publication."""
        return combining.pairs(self._catalogue, self.reviewer, offset, limit, merged=True)

    def judge_duplicates(self, first: int, second: int, same: bool) -> None:
        """Merge two records into one publication, or keep them apart."""
        combining.judge_duplicates(self._catalogue, first, second, same, self.reviewer)

    def status(self) -> results.Status:
        """Return this reviewer's counts, and the state of the ranking."""
        with self._reading() as state:
            counts = Counter(state.choices(self.reviewer).values())
            unread = state.search_sizes.total() - counts.total()
            unread -= sum(bool(state.search_of[seed]) for seed in state.seeds)
            return results.Status(
                records=len(state.publication_of),
                publications=len(state.search_of),
                seeds=len(state.seeds),
                included=counts["include"],
                excluded=counts["exclude"],
                maybe=counts["maybe"],
                unread=unread,
                doubtful=len(state.doubtful),
                can_undo=bool(state.undoable[self.reviewer]),
                ready=self._ordering.is_ready(state, self.reviewer),
                ranking=self._ordering.description(state, self.reviewer),
                embedded=self._ordering.embedded,
            )

    def next(self, *, marks: bool = True) -> Record | None:
        """Return the record to read, the same until it is decided, or None if all are read."""
        with self._reading():
            publication = self._ordering.next(self.reviewer)
            return self.record(publication, marks=marks) if publication else None

    def record(self, record: int, *, marks: bool = True) -> Record:
        """Return a record's publication. `marks` adds the spans of the words that speak for it."""
        with self._reading() as state:
            members = state.members(state.publication(record))
            found = self._catalogue.record(state, members, self.reviewer)
            if not marks:
                return found
            title, abstract = self._ordering.marks(state, self.reviewer, found.reference)
            return replace(found, title_marks=title, abstract_marks=abstract)

    def decide(
        self,
        record: int,
        choice: str,
        *,
        reason: str = "",
        note: str = "",
        request_id: str | None = None,
        only_if_undecided: bool = False,
    ) -> Record:
        """Include, exclude or mark as maybe, and return the record with the decision that stands.

        A call that repeats a `request_id` changes nothing.
        """
        entry = deciding.entry(self.reviewer, "decide", record, choice, reason, note, request_id)
        deciding.decide(self._catalogue, self._ordering, entry, only_if_undecided)
        return self.record(record, marks=False)

    def undo(self, *, request_id: str | None = None) -> Record | None:
        """Take back the last decision or change, and return its record if there was one."""
        with self._reading():
            undone = deciding.undo(self._catalogue, self._ordering, self.reviewer, request_id)
            return self.record(undone, marks=False) if undone else None

    def reasons(self) -> list[str]:
        """This reviewer's reasons for exclusion, in order of first use."""
        with self._reading() as state:
            return deciding.reasons(state, self.reviewer)

    def search(
        self,
        query: str = "",
        *,
        show: str = "all",
        reason: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> results.Matches:
        """Find records by their words, authors or ids, or by this reviewer's reasons and notes.

        show: all, decided, include, exclude, maybe, unread, seed or conflict.
        """
        with self._reading() as state:
            ids = selecting.select(self._catalogue, state, self.reviewer, show, query, reason)
            page = list(islice(ids[max(offset, 0) :], limit))
            return results.Matches(self._catalogue.records(state, page, self.reviewer), len(ids))

    def stopping(self) -> results.Stopping:
        """Run the stopping test on this reviewer's decisions."""
        with self._reading() as state:
            return progress.stopping(state, self.reviewer)

    def forecast(self) -> results.Forecast:
        """Estimate how much more this reviewer must read before the stopping test passes."""
        with self._reading() as state:
            return progress.forecast(state, self.reviewer)

    def recall_curve(self) -> list[tuple[int, int]]:
        """The corners of the curve of records included over records read."""
        with self._reading() as state:
            return progress.recall_curve(state, self.reviewer)

    def export(
        self,
        path: PathLike,
        show: str = "include",
        *,
        query: str = "",
        reason: str | None = None,
        own: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write a selection as `search` finds it, if it is not empty, and return its size.

        It goes by all reviewers' decisions, and the seeds are included, unless `own` is set.
        """
        reviewer = self.reviewer if own else None
        with self._reading() as state:
            ids = selecting.select(self._catalogue, state, reviewer, show, query, reason)
            selecting.export(self._catalogue, state, reviewer, ids, Path(path), overwrite)
        return len(ids)

    def prisma(self) -> results.Prisma:
        """Return the counts for a PRISMA 2020 flow diagram, from all reviewers' decisions."""
        with self._reading() as state:
            return reporting.prisma(self._catalogue, state)

    def prisma_diagram(self, path: PathLike | None = None, *, overwrite: bool = False) -> str:
        """Return the PRISMA 2020 flow diagram as SVG, and write it to `path` if that is given."""
        svg = flow_diagram(self.prisma(), self.full_text_counts())
        if path is not None:
            check_output_file(Path(path), [".svg"], overwrite=overwrite, inputs=[self.path])
            with staged(Path(path)) as draft:
                draft.write_text(svg, encoding="utf-8")
        return svg

    def full_text_counts(self) -> FullTextCounts:
        """Return the diagram's counts for the full-text stage."""
        return FullTextCounts.from_json(self.full_text)

    def set_full_text_counts(self, **counts: Any) -> None:
        """Set `unretrieved`, `excluded`, `studies` and `reports`. Any left out become blank."""
        self.configure(full_text=FullTextCounts(**counts).to_json(self.prisma()))

    def methods(self) -> str:
        """A paragraph for a methods section."""
        with self._reading() as state:
            return reporting.methods(self._catalogue, state)

    def reviewers(self) -> list[str]:
        """List the reviewers who have made a decision."""
        with self._reading() as state:
            return agreement.reviewers(state)

    def agreement(self) -> list[results.Agreement]:
        """Return the agreement of each pair of reviewers who decided the same records."""
        with self._reading() as state:
            return agreement.agreement(state)

    def conflicts(self) -> list[results.Conflict]:
        """The publications on which reviewers differ, resolved or not, with every decision."""
        with self._reading() as state:
            return agreement.conflicts(self._catalogue, state, self.reviewer)

    def resolve(
        self,
        record: int,
        choice: str,
        *,
        reason: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> None:
        """Settle a conflict. The reviewers' own decisions, and so their agreement, stay."""
        entry = deciding.entry(self.reviewer, "resolve", record, choice, reason, note, request_id)
        deciding.resolve(self._catalogue, entry)

    def merge(self, path: PathLike, *, reviewer: str | None = None) -> int:
        """Copy in what another project file has, and return the number of new decisions.

        reviewer: a name for that file's reviewer, if it uses one of this project's.
        """
        name = reviewer and self.as_reviewer(reviewer).reviewer
        return combining.merge_project(self._catalogue, Path(path), name, self.reviewer)
