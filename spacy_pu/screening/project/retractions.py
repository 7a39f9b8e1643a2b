"""Flagging the records that a list of retractions names."""

from pathlib import Path

from spacy_pu.io.files import PathLike
from spacy_pu.records.retractions import identifiers, read_retractions
from spacy_pu.screening.project.project import Project, ReviewBase
from spacy_pu.screening.project.results import Record
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.project.votes import KEPT

_RECORDS = """SELECT records.id, doi, pmid, coalesce(json_extract(reference, '$.title'), '')
    FROM records JOIN contents USING (id) WHERE records.id >= ?"""


class RetractionsMixin(ReviewBase):
    """The methods of a Review that find retracted publications."""

    def add_retractions(self, path: PathLike, *, encoding: str | None = None) -> int:
        """Keep Retraction Watch's list in place of any earlier one, for later searches too.

        Return how many publications here it flags.
        """
        notices, project = read_retractions(Path(path), encoding), self._project
        with project.writing():
            project.rows("DELETE FROM retractions")
            rows = ((name, *notice) for name, notice in notices.items())
            project.many("INSERT INTO retractions VALUES (?, ?, ?)", rows)
            project.append(Entry(self.reviewer, "retraction_list", value=Path(path).name))
            flag_retractions(project, self.reviewer)
            state = project.state()
            return len({state.publication(r) for r, e in state.retractions.items() if e.value})

    def retractions(self) -> list[Record]:
        """List the flagged publications that screening kept, unless their report is excluded."""
        with self._project.reading() as state:
            kept = (p for p, outcome in state.outcomes().items() if outcome in KEPT)
            groups = (state.members(p) for p in kept if state.report_outcome(p) != "exclude")
            records = (self._project.record(state, group, self.reviewer) for group in groups)
            return [record for record in records if record.retraction]


def flag_retractions(project: Project, reviewer: str, first: int = 0) -> None:
    """Log each change that the project's list makes to the records from the id `first` on."""
    notices = {name: tuple(notice) for name, *notice in project.rows("SELECT * FROM retractions")}
    if first and not notices:
        return
    flagged = {record: (e.value, e.note) for record, e in project.state().retractions.items()}
    for record, *names in project.rows(_RECORDS, first):
        name = next(filter(notices.get, identifiers(*names)), "")
        nature, reason = notices.get(name, ("", ""))
        if name and name not in names:
            reason = f"{reason} (matched by title alone)".strip()
        if (nature, reason) != flagged.get(record, ("", "")) and (nature or not first):
            project.append(Entry(reviewer, "retraction", record, nature, note=reason))
