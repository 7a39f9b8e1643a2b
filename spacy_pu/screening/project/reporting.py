"""What a review reports: PRISMA, the methods, agreement, conflicts and the audit file."""

from collections import Counter
from pathlib import Path

from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged
from spacy_pu.screening.prisma import flow_diagram
from spacy_pu.screening.project import agreement, flow
from spacy_pu.screening.project.audit import write_audit
from spacy_pu.screening.project.methods import Methods
from spacy_pu.screening.project.results import Agreement, Conflict, Prisma
from spacy_pu.screening.project.search_log import SearchLogMixin
from spacy_pu.screening.project.state import State, as_decision
from spacy_pu.screening.project.votes import Votes


class ReportingMixin(SearchLogMixin):
    """The methods of a Review that sum up all reviewers' work."""

    def prisma(self) -> Prisma:
        """Return the counts for a PRISMA 2020 flow diagram, from all reviewers' decisions."""
        with self._project.reading() as state:
            return flow.prisma(state)

    def prisma_diagram(self, path: PathLike | None = None, *, overwrite: bool = False) -> str:
        """Return the PRISMA 2020 flow diagram as SVG, and write it to `path` if that is given."""
        svg = flow_diagram(self.prisma())
        if path is not None:
            with reserved(path, [".svg"], overwrite, [self.path]), staged(Path(path)) as draft:
                draft.write_text(svg, encoding="utf-8")
        return svg

    def methods(self) -> str:
        """Return the text for a methods section."""
        with self._project.reading() as state:
            log = self._project.standing_entries()
            return Methods(state, log, self.prisma(), self.search_log()).text()

    def export_audit(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the audit file: a ZIP from which the report can be recomputed."""
        with (
            reserved(path, [".zip"], overwrite, [self.path]),
            staged(Path(path)) as draft,
            self._project.transaction("DEFERRED"),  # so that all its tables are of one moment
            self._project.reading(),
        ):
            write_audit(draft, self._project, self.prisma(), self.search_log())

    def reviewers(self) -> list[str]:
        """List the reviewers who have made a decision."""
        with self._project.reading() as state:
            return list(dict.fromkeys(state.screening.reviewers() + state.full_text.reviewers()))

    def maybes(self) -> dict[str, int]:
        """Count, for each reviewer, the records that go forward on nothing more than a maybe."""
        with self._project.reading() as state:
            unsure = [p for p, outcome in state.outcomes().items() if outcome == "maybe"]
            return dict(Counter(e.reviewer for p in unsure for e in state.screening.deciding(p)))

    def agreement(self, *, pilot: bool = False, full_text: bool = False) -> list[Agreement]:
        """Return each pair of reviewers' agreement: in screening, its pilot, or on full texts."""
        with self._project.reading() as state:
            votes, publications = _stage(state, full_text)
            return agreement.agreement(
                votes, publications & state.pilot.keys() if pilot else publications
            )

    def conflicts(self, *, full_text: bool = False) -> list[Conflict]:
        """List the conflicts, resolved or not, with each decision. Include and maybe are none."""
        with self._project.reading() as state:
            (votes, publications), found = _stage(state, full_text), []
            for publication, is_resolved in agreement.conflicts(votes, publications).items():
                record = self._project.record(
                    state, state.members(publication), self.reviewer, votes
                )
                decisions = list(map(as_decision, votes.of(publication)))
                resolutions = list(map(as_decision, votes.resolved_by(publication)))
                if is_resolved:
                    found.append(Conflict(record, decisions, resolutions[-1]))
                else:
                    found.append(Conflict(record, decisions + resolutions, None))
            return found


def _stage(state: State, full_text: bool) -> tuple[Votes, set[int]]:
    if full_text:
        return state.full_text, set(state.sought())
    return state.screening, state.screening.publications().difference(state.seeds)
