"""The audit file: a ZIP of tables from which a review's report can be recomputed."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from spacy_pu.io.pages import render
from spacy_pu.io.spreadsheets import Cell, write_table
from spacy_pu.records.reference import Reference
from spacy_pu.screening.prisma import flow_diagram
from spacy_pu.screening.project.methods import Methods
from spacy_pu.screening.project.project import Project, Publications
from spacy_pu.screening.project.reading import layout, progress
from spacy_pu.screening.project.results import LoggedSearch, Prisma
from spacy_pu.screening.project.search_log import SEARCH_COLUMNS, search_row
from spacy_pu.screening.project.state import SETTINGS, State
from spacy_pu.screening.project.store import RESOLVING_ACTIONS, VOTE_ACTIONS, Entry

_Rows = Iterator[Sequence[Cell]]
_CITATION = ("title", "authors", "year", "journal", "doi", "pmid")
_VOTE = (
    *("position", "stage", "record", "publication", "reviewer"),
    *("choice", "reason", "note", "time", "offered", "stands"),
)
_STAGES = {"assess": "full text", "resolve_report": "full text"}


def write_audit(path: Path, project: Project, counts: Prisma, searches: list[LoggedSearch]) -> None:
    """Write the archive. The caller holds the project's lock."""
    state, log = project.state(), project.entries_after(0)
    standing = project.standing_entries()
    methods = Methods(state, standing, counts, searches)
    votes = [entry for entry in log if entry.action in VOTE_ACTIONS]
    resolutions = [entry for entry in log if entry.action in RESOLVING_ACTIONS]
    kept = {entry.position for entry in standing}
    tables: dict[str, tuple[Sequence[str], _Rows]] = {
        "searches": (SEARCH_COLUMNS, map(search_row, searches)),
        "records": (
            ("record", "publication", "file", "source", "kind", "search", "is_current", *_CITATION),
            _records(project, state),
        ),
        "publications": (
            (
                "publication",
                "seed_position",
                "version",
                "must_read",
                "sample_key",
                "study",
                "retraction",
            ),
            _publications(project, state),
        ),
        "duplicates": (("record", "duplicate_of", "file", *_CITATION), _duplicates(project, state)),
        "unread": (("publication", *_CITATION, "abstract"), _unread(project, state)),
        "votes": (_VOTE, _votes(state, votes)),
        "resolutions": (_VOTE, _votes(state, resolutions)),
        "sample": (("search", "reader", "publication"), _samples(state)),
        "settings": (("position", "setting", "value", "reviewer", "time"), _settings(standing)),
        "stops": (("position", "event", "time", "details"), _stops(standing)),
        "log": ((*Entry.__slots__, "is_void"), _log(log, kept)),
    }
    statement = " ".join([*methods.ranking(), *methods.stopping(), *methods.changes()])
    with ZipFile(path, "w", ZIP_DEFLATED) as archive, tempfile.TemporaryDirectory() as folder:
        archive.writestr("README.txt", render("audit.txt"))
        archive.writestr("automation.txt", render("automation.txt", statement=statement))
        archive.writestr("methods.txt", methods.text() + "\n")
        archive.writestr("prisma.svg", flow_diagram(counts))
        archive.writestr("prisma.json", json.dumps(asdict(counts), ensure_ascii=False, indent=2))
        for name, (header, rows) in tables.items():
            write_table(table := Path(folder, f"{name}.csv"), header, rows)
            archive.write(table, table.name)


def _log(log: list[Entry], kept: set[int]) -> _Rows:
    for entry in log:
        # The file is for publishing, and a login is nothing that its reviewer chose to show.
        shown = replace(entry, value="") if entry.action == "sign" else entry
        yield [*asdict(shown).values(), entry.position not in kept]


def _citation(one: Reference) -> list[Cell]:
    return [one.title, "; ".join(one.authors), one.year, one.journal, one.doi, one.pmid]


def _records(project: Project, state: State) -> _Rows:
    for record, publication, source, search, *_ in state.records.tolist():
        file, is_current = state.files[source], source >= state.first_new_source
        kind = "seeds" if file.is_seeds else file.description.kind
        origin = file.name, file.description.name, kind, search, is_current
        yield [record, publication, *origin, *_citation(project.load([record])[0])]


def _publications(project: Project, state: State) -> _Rows:
    facts = layout(state)
    for row, publication in enumerate(facts.ids.tolist()):
        version = "previous" * (publication in state.previous)
        version = "previous review" if publication in state.included_before else version
        kinds = "; ".join(why for why, flags in facts.kinds.items() if flags[row])
        notice = project.record(state, state.members(publication), "").retraction
        study = state.studies.get(publication, "")
        seeded = state.seeds.get(publication)
        yield [publication, seeded, version, kinds, float(facts.keys[row]), study, notice]


def _duplicates(project: Project, state: State) -> _Rows:
    for publication, copies in state.duplicates.items():
        for record in copies:
            file = state.files[state.origin(record)[0]]
            yield [record, publication, file.name, *_citation(project.load([record])[0])]


def _unread(project: Project, state: State) -> _Rows:
    ids = [p for p, search in state.search_of.items() if search and not state.outcome(p)]
    for publication, one in zip(ids, Publications(project, state, ids), strict=True):
        yield [publication, *_citation(one), one.abstract]


def _votes(state: State, entries: list[Entry]) -> _Rows:
    for entry in entries:
        stage = _STAGES.get(entry.action, "screening")
        votes = state.full_text if entry.action in _STAGES else state.screening
        publication = state.publication_of.get(entry.record or 0, 0)
        standing = votes.of(publication) + votes.resolved_by(publication)
        stands = entry.position in {other.position for other in standing}
        place = entry.position, stage, entry.record, publication or None, entry.reviewer
        yield [*place, entry.value, entry.reason, entry.note, entry.time, entry.offered, stands]


def _samples(state: State) -> _Rows:
    names = state.screening.reviewers()
    for name in names[:1] if state.is_team else names:
        for search, one in progress(state, name).items():
            for publication in one.sample.tolist():
                yield [search, "" if state.is_team else name, publication]


def _settings(log: list[Entry]) -> _Rows:
    for name, value in SETTINGS.items():
        yield [0, name, value, "", ""]
    for entry in log:
        if entry.action in SETTINGS:
            yield [entry.position, entry.action, entry.value, entry.reviewer, entry.time]


def _stops(log: list[Entry]) -> _Rows:
    for entry in log:
        if entry.action in ("stop", "reopen"):
            yield [entry.position, entry.action, entry.time, entry.value]
