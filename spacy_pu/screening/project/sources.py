"""Adding and removing a project's sources, and naming its seeds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Unpack

from spacy_pu.errors import InputError, warn
from spacy_pu.records.fields import Columns, normal_doi
from spacy_pu.records.references import Records
from spacy_pu.screening.project.deciding import reviewer_name
from spacy_pu.screening.project.earlier import import_marks
from spacy_pu.screening.project.importing import (
    Batch,
    add_batches,
    compare,
    flag_languages,
    read_batches,
    stored_ids,
)
from spacy_pu.screening.project.project import Project, Publications
from spacy_pu.screening.project.results import PREVIOUS_REVIEW, Source
from spacy_pu.screening.project.retractions import flag_retractions
from spacy_pu.screening.project.search_log import Details, SearchLogMixin
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry

# An old DOI may hold a semicolon or a comma, but not before another DOI or PMID.
_BETWEEN_IDENTIFIERS = re.compile(r"[,;]*\s+|[,;]+(?=10\.\d{4,9}/|https?:|doi|pmid|\d+([,;\s]|$))")
_PMID = re.compile(r"(?:pmid:?|\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed)/)?0*(\d+)/?[.,;]*")
_PREFIX = re.compile(r"(doi|pmid)s?:?")


class SourcesMixin(SearchLogMixin):
    """The methods of a Review that bring in records, seeds and earlier decisions."""

    _seed: int

    def add(
        self,
        records: Records,
        *,
        columns: Columns | None = None,
        encoding: str | None = None,
        **details: Unpack[Details],
    ) -> list[Source]:
        """Add exports or records in memory, with any decisions. Return the new files.

        details: for the search log, as `describe` takes them.
        """
        return self._add(read_batches(records, columns, encoding), details)

    def add_seeds(
        self,
        records: Records,
        *,
        columns: Columns | None = None,
        encoding: str | None = None,
        previous_review: bool = False,
    ) -> list[Source]:
        """Add records that are known to be relevant, whether or not a search found them.

        previous_review: they are the reports that the review's previous version included.
        """
        details: Details = {"kind": PREVIOUS_REVIEW} if previous_review else {}
        return self._add(read_batches(records, columns, encoding, is_seeds=True), details)

    def add_seeds_by_identifier(self, identifiers: str | Iterable[str | int]) -> list[str]:
        """Make seeds of the records with these DOIs or PMIDs. Return those that none has."""
        text = identifiers if isinstance(identifiers, str) else " ".join(map(str, identifiers))
        words = _BETWEEN_IDENTIFIERS.sub(" ", text.lower()).split()
        missing = []
        with self._project.writing():
            known = self._project.rows("SELECT id, doi, pmid FROM records ORDER BY id DESC")
            records = {name: record for record, *names in known for name in names if name}
            for word in dict.fromkeys(word for word in words if not _PREFIX.fullmatch(word)):
                pmid = _PMID.fullmatch(word)
                if record := records.get(pmid[1] if pmid else normal_doi(word)):
                    self.set_seed(record)
                else:
                    missing.append(word)
        return missing

    def set_seed(self, record: int, is_seed: bool = True) -> None:
        """Make a record's publication a seed, or stop it being one."""
        with self._project.writing() as state:
            publication = state.publication(record)
            if is_seed != (publication in state.seeds):
                action = "seed" if is_seed else "unseed"
                shown = self._project.shown_record(state, publication)
                self._project.append(Entry(self.reviewer, action, shown))

    def remove_source(self, source: int) -> None:
        """Remove a file's records, unless decisions were made on them here. Their seeds stay."""
        with self._project.writing() as state:
            if not (file := state.files.get(source)):
                raise InputError(f"There is no source {source!r}.", "It may be removed already.")
            [(digest,)] = self._project.rows("SELECT digest FROM sources WHERE id = ?", source)
            records = state.records["id"][state.records["source"] == source].tolist()
            owners = dict.fromkeys(map(state.publication, records))
            seeds = [p for p in owners if p in state.seeds and not file.is_seeds]
            heirs = {p: sorted(set(state.members(p)).difference(records)) for p in seeds}
            alone = [p for p, others in heirs.items() if not others]
            kept = list(Publications(self._project, state, alone, with_fields=True))
            delete_source(self._project, state, source)
            self._project.append(Entry(self.reviewer, "remove", value=file.name, note=digest))
            for others in filter(None, heirs.values()):
                self.set_seed(others[0])
            if kept:
                copies = (copy for reference in kept for copy in reference.copies or [reference])
                self._add([Batch(f"seeds from {file.name}", copies, is_seeds=True)], {})

    def import_decisions(
        self,
        records: Records,
        *,
        columns: Columns | None = None,
        encoding: str | None = None,
        reviewer: str | None = None,
    ) -> int:
        """Import earlier decisions on the records that are here, and return how many were new.

        reviewer: whose they are, where the file does not say. By default they are this reviewer's.
        """
        imported, batches = 0, read_batches(records, columns, encoding)
        with self._project.writing() as state:
            reviewer = reviewer_name(state, reviewer or self.reviewer)
            for batch in batches:
                if not batch.marks:
                    remedy = "Name the column that holds them as the decision column."
                    raise InputError("No decisions were found in this file.", remedy, batch.name)
                ids = _matched(self._project, state, batch)
                strays = [at for at in batch.marks if not ids[at]]
                remedy = "To bring the records too, add the file as a search."
                if len(strays) == len(batch.marks):
                    raise InputError("None of its decided records is here.", remedy, batch.name)
                if strays:
                    example = batch.references[strays[0]].title[:60]
                    cause = f"{len(strays)} decided record(s), such as {example!r}, are not here."
                    warn(f"{cause} {remedy}", batch.name)
                imported += self._import(batch, ids, reviewer)
        return imported

    def _import(self, batch: Batch, ids: Sequence[int | None], reviewer: str) -> int:
        """What a ranking or an export lists as a seed is one here too, and is nobody's vote."""
        for at in batch.known:
            if record := ids[at]:
                batch.marks.pop(at, None)
                self.set_seed(record)
        return import_marks(self._project, batch, ids, reviewer)

    def _add(self, batches: Sequence[Batch], details: Details) -> list[Source]:
        """Store the batches with their decisions, all or none, and return the new sources."""
        with self._project.writing():
            known = set(self._project.rows("SELECT digest, is_seeds FROM sources"))
            unknown: dict[tuple[str, bool], Batch] = {}
            for batch in batches:
                if (batch.digest, batch.is_seeds) not in known:
                    unknown.setdefault((batch.digest, batch.is_seeds), batch)
            first = self._project.next_id("records")
            new = add_batches(self._project, list(unknown.values()), self.reviewer, seed=self._seed)
            flag_retractions(self._project, self.reviewer, first)
            for batch in batches:
                key, count = (batch.digest, batch.is_seeds), 0
                is_repeat = unknown.get(key) is not batch
                if batch.marks or batch.known or is_repeat:
                    ids = stored_ids(self._project, *key, batch.fingerprints)
                if batch.marks or batch.known:
                    count = self._import(batch, ids, self.reviewer)
                    update = "decisions = decisions + ? WHERE digest = ? AND is_seeds = ?"
                    self._project.rows(f"UPDATE sources SET {update}", count, *key)
                if is_repeat:
                    self._project.add_fields(ids, batch.references)
                    imported = f" {count} new decision(s) were imported." if count else ""
                    warn(f"These records are in the project already.{imported}", batch.name)
            if details:
                keys = {(batch.digest, batch.is_seeds) for batch in batches}
                rows = self._project.rows("SELECT id, digest, is_seeds FROM sources")
                self.describe([row[0] for row in rows if row[1:] in keys], **details)
            return [source for source in self.sources() if source.id in new]


def _matched(project: Project, state: State, batch: Batch) -> list[int | None]:
    """Return the publication here of each record of a batch."""
    # A record too thin to be merged as a duplicate is still known by being the only one alike.
    alike = defaultdict(set)
    for fingerprint, record in project.rows("SELECT fingerprint, id FROM records"):
        alike[fingerprint].add(state.publication_of[record])
    ids = [min(alike[one]) if len(alike[one]) == 1 else None for one in batch.fingerprints]
    unknown, old = [at for at, id_ in enumerate(ids) if not id_], list(state.search_of)
    if unknown:
        found = compare(project, state, [batch.references[at] for at in unknown])
        for first, *others in found.groups:
            for at in others if first < len(old) else ():
                ids[unknown[at - len(old)]] = old[first]
    return ids


def delete_source(project: Project, state: State, source: int, undone: range = range(0)) -> None:
    """Delete a source's records, unless decisions other than its own would be lost with them.

    undone: the positions in the log of a merge that is being taken back.
    """
    rows = project.rows("SELECT id FROM records WHERE source = ?", source)
    records, stages = {record for (record,) in rows}, (state.screening, state.full_text)
    lists = [own for votes in stages for own in (*votes.stacks.values(), votes.resolutions)]
    entries = [e for own in lists for stack in own.values() for e in stack if e.record in records]
    entries = [entry for entry in entries if entry.position not in undone]
    [(name, brought)] = project.rows("SELECT name, decisions FROM sources WHERE id = ?", source)
    imported = sum(entry.action == "import" for entry in entries)
    if count := len(entries) - min(imported, brought):
        cause = f"{count} decision(s) were made on its records, and would be lost."
        raise InputError(cause, "Undo them, or start a new project.", name)
    project.many("DELETE FROM contents WHERE id = ?", rows)
    project.rows("DELETE FROM records WHERE source = ?", source)
    project.rows("DELETE FROM sources WHERE id = ?", source)
    query = (
        "SELECT min(id), publication FROM records GROUP BY publication HAVING min(id) > publication"
    )
    project.many("UPDATE records SET publication = ? WHERE publication = ?", project.rows(query))
    flag_languages(project, project.next_id("records"))
