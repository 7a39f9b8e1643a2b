"""The full-text stage: retrieval, votes with one reason, conflicts, and studies."""

from collections import Counter
from collections.abc import Iterable

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved
from spacy_pu.records.export import EXPORT_SUFFIXES, write_references
from spacy_pu.screening.project.deciding import DecidingMixin, with_remarks
from spacy_pu.screening.project.highlights import highlights
from spacy_pu.screening.project.project import Publications
from spacy_pu.screening.project.results import REPORT_CHOICES, Report
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.project.votes import AWAITING, CONFLICT, NOT_RETRIEVED, as_known, joined

REPORT_SELECTIONS = ("to assess", *REPORT_CHOICES, CONFLICT, "all")


class FullTextMixin(DecidingMixin):
    """The methods of a Review for the reports that screening has kept, and the seeds."""

    def reports(
        self, show: str = "all", *, offset: int = 0, limit: int | None = None
    ) -> list[Report]:
        """List the reports that are sought.

        show: all, "to assess" (by this reviewer), or an outcome: include, exclude, "not retrieved"
            or conflict.
        """
        with self._project.reading() as state:
            ids = self._select_reports(state, show)[max(offset, 0) :][:limit]
            return [self._report(state, publication) for publication in ids]

    def report(self, record: int) -> Report:
        """Return a record's publication as it stands at the full-text stage."""
        with self._project.reading() as state:
            return self._report(state, state.publication(record))

    def report_counts(self) -> dict[str, int]:
        """Return how many reports each `show` of `reports` lists."""
        with self._project.reading() as state:
            sought = state.sought()
            counts = Counter(show for p in sought for show in self._selections(state, p))
            return {show: counts[show] for show in REPORT_SELECTIONS}

    def assess(
        self,
        record: int,
        choice: str,
        *,
        reason: str | None = None,
        note: str | None = None,
        request_id: str | None = None,
    ) -> Report:
        """Include a report, exclude it for one reason, or mark it as "not retrieved"."""
        with self._project.writing() as state:
            publication = _sought(state, record)
            entry = self._entry(state, "assess", record, choice, REPORT_CHOICES, request_id)
            earlier = state.full_text.latest(self.reviewer, publication)
            entry = with_remarks(state, entry, earlier, reason, note)
            if not self._project.has_key(entry.key):
                self._log_vote(state, _with_a_reason(entry))
        return self.report(record)

    def undo_assessment(self, *, request_id: str | None = None) -> Report | None:
        """Take back the last vote on a full text, and return its report if there was one."""
        with self._project.writing() as state:
            undone = self._undo(state.full_text, request_id)
        return self.report(undone.record or 0) if undone else None

    def resolve_report(
        self,
        record: int,
        choice: str,
        *,
        reason: str | None = None,
        note: str | None = None,
        request_id: str | None = None,
    ) -> None:
        """Settle a conflict on a full text, which may be over the reason alone."""
        with self._project.writing() as state:
            entry = self._entry(state, "resolve_report", record, choice, REPORT_CHOICES, request_id)
            votes = state.full_text.of(state.publication(record))
            reasons = {vote.reason for vote in votes if vote.value == "exclude"}
            if not reason and choice == "exclude" and len(reasons) == 1:
                reason = reasons.pop()
            _with_a_reason(self._resolve(state, state.full_text, entry, reason, note))

    def set_study(self, records: int | Iterable[int], name: str) -> None:
        """Name the study that reports belong to. With no name, each is a study by itself."""
        with self._project.writing() as state:
            name = as_known(" ".join(name.split()), list(state.studies.values()))
            for record in [records] if isinstance(records, int) else records:
                publication = state.publication(record)
                if publication not in state.included_before:
                    _sought(state, record)
                if state.studies.get(publication, "") != name:
                    self._project.append(Entry(self.reviewer, "study", publication, name))

    def studies(self) -> list[str]:
        """List the names that studies have been given."""
        with self._project.reading() as state:
            return sorted(set(state.studies.values()) - {""}, key=str.casefold)

    def export_reports(
        self, path: PathLike, show: str = "include", *, overwrite: bool = False
    ) -> int:
        """Write what `reports` lists, with each outcome, reason and study, and return its size."""
        project = self._project
        with reserved(path, EXPORT_SUFFIXES, overwrite, [self.path]), project.reading() as state:
            ids = self._select_reports(state, show)
            if show in ("include", "all"):
                ids += sorted(state.included_before)
            if ids:
                references = Publications(project, state, ids, with_fields=True)
                write_references(path, references, (_columns(state, p) for p in ids))
        return len(ids)

    def _select_reports(self, state: State, show: str) -> list[int]:
        if show not in REPORT_SELECTIONS:
            remedy = f"Use {', '.join(REPORT_SELECTIONS)}."
            raise InputError(f"There is no selection {show!r}.", remedy)
        return [p for p in state.sought() if show in self._selections(state, p)]

    def _selections(self, state: State, publication: int) -> list[str]:
        outcome = state.report_outcome(publication)
        own = state.full_text.latest(self.reviewer, publication)
        is_open = outcome in (None, AWAITING) and (not own or own.value == NOT_RETRIEVED)
        return ["all", outcome or "", *["to assess"] * is_open]

    def _report(self, state: State, publication: int) -> Report:
        members, votes = state.members(publication), state.full_text
        record = highlights(state, self._project.record(state, members, self.reviewer, votes))
        return Report(record, *_outcome(state, publication), state.studies.get(publication, ""))


def _outcome(state: State, publication: int) -> tuple[str, str]:
    """The outcome and its reason. A first vote of two shows in neither."""
    outcome = state.report_outcome(publication) or AWAITING
    reason = state.full_text.reason(publication) if outcome == "exclude" else ""
    return "" if outcome == AWAITING else outcome, reason


def _columns(state: State, publication: int) -> dict[str, str]:
    outcome, reason = _outcome(state, publication)
    entries = state.full_text.resolved_by(publication) + state.full_text.of(publication)
    return {
        "full_text": "include" if publication in state.included_before else outcome,
        "full_text_reason": reason,
        "full_text_note": joined(entry.note for entry in entries) if outcome else "",
        "study": state.studies.get(publication, ""),
    }


def _sought(state: State, record: int) -> int:
    if not state.is_sought(publication := state.publication(record)):
        remedy = "Include it on its title and abstract first, with all the votes that it needs."
        raise InputError("This record has not gone on to the full-text stage.", remedy)
    return publication


def _with_a_reason(entry: Entry) -> Entry:
    if entry.value == "exclude" and not entry.reason:
        raise InputError("A report is excluded for one reason.", "Choose or type the reason.")
    return entry
