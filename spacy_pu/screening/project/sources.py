"""Adding, listing and removing a project's sources, and naming its seeds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from spacy_pu.errors import InputError, warn
from spacy_pu.records.fields import Columns, normal_doi
from spacy_pu.records.references import Records
from spacy_pu.screening.project.earlier import import_marks
from spacy_pu.screening.project.importing import (
    Batch,
    add_batches,
    compare,
    read_batches,
    stored_ids,
)
from spacy_pu.screening.project.project import Project, ReviewBase
from spacy_pu.screening.project.results import Source
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.store import Entry

# An old DOI may hold a semicolon or a comma, but not before another DOI or PMID.
_BETWEEN_IDENTIFIERS = re.compile(r"[,;]*\s+|[,;]+(?=10\.\d{4,9}/|https?:|doi|pmid|\d+([,;\s]|$))")
_PMID = re.compile(r"(?:pmid:?|\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed)/)?0*(\d+)/?[.,;]*")
_PREFIX = re.compile(r"(doi|pmid)s?:?")


class SourcesMixin(ReviewBase):
    """The methods of a Review that bring in records, seeds and earlier decisions."""

    def add(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> list[Source]:
        """Add exports or records in memory, with any decisions. Return the new sources."""
        return self._add(read_batches(records, columns, encoding))

    def add_seeds(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> list[Source]:
        """Add records that are known to be relevant, whether or not a search found them."""
        return self._add(read_batches(records, columns, encoding, is_seeds=True))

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
                self._project.append(Entry(self.reviewer, action, publication))

    def sources(self) -> list[Source]:
        """List the imported files, with their counts."""
        # A record that repeats only a seed file's is not a duplicate of the searches.
        rows = self._project.rows(
            """SELECT sources.id, name, min(search), added, count(*),
                sum(EXISTS (SELECT 1 FROM records AS other WHERE other.publication = own.publication
                    AND other.id < own.id AND (other.search > 0) = (own.search > 0))),
                sum(NOT has_abstract), decisions
            FROM sources JOIN records AS own ON source = sources.id GROUP BY sources.id"""
        )
        return [Source(*row) for row in rows]

    def remove_source(self, source: int) -> None:
        """Remove a source's records, unless decisions were made on them here."""
        with self._project.writing() as state:
            if not (names := self._project.rows("SELECT name FROM sources WHERE id = ?", source)):
                raise InputError(f"There is no source {source!r}.", "It may be removed already.")
            rows = self._project.rows("SELECT id FROM records WHERE source = ?", source)
            records = {record for (record,) in rows}
            made_here = [entry for own in state.undoable.values() for entry in own.values()]
            if count := sum(e.record in records for e in [*made_here, *state.resolutions.values()]):
                cause = f"{count} decision(s) were made on its records, and would be lost."
                raise InputError(cause, "Undo them, or start a new project.", names[0][0])
            self._project.many("DELETE FROM contents WHERE id = ?", rows)
            self._project.rows("DELETE FROM records WHERE source = ?", source)
            self._project.rows("DELETE FROM sources WHERE id = ?", source)
            heirs = (
                (min(left), publication)
                for publication in records
                if (left := set(state.duplicates.get(publication, ())) - records)
            )
            self._project.many("UPDATE records SET publication = ? WHERE publication = ?", heirs)
            self._project.append(Entry(self.reviewer, "remove", value=names[0][0]))

    def import_decisions(
        self, records: Records, *, columns: Columns | None = None, encoding: str | None = None
    ) -> int:
        """Import earlier decisions on the records that are here, and return how many were new."""
        imported, batches = 0, read_batches(records, columns, encoding)
        with self._project.writing() as state:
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
                imported += import_marks(self._project, batch, ids, self.reviewer)
        return imported

    def _add(self, batches: Sequence[Batch]) -> list[Source]:
        """Store the batches with their decisions, all or none, and return the new sources."""
        with self._project.writing():
            known = set(self._project.rows("SELECT digest, is_seeds FROM sources"))
            unknown: dict[tuple[str, bool], Batch] = {}
            for batch in batches:
                if (batch.digest, batch.is_seeds) not in known:
                    unknown.setdefault((batch.digest, batch.is_seeds), batch)
            new = add_batches(self._project, list(unknown.values()), self.reviewer)
            for batch in batches:
                key, count = (batch.digest, batch.is_seeds), 0
                is_repeat = unknown.get(key) is not batch
                if batch.marks or is_repeat:
                    ids = stored_ids(self._project, *key, batch.fingerprints)
                if batch.marks:
                    count = import_marks(self._project, batch, ids, self.reviewer)
                    update = "decisions = decisions + ? WHERE digest = ? AND is_seeds = ?"
                    self._project.rows(f"UPDATE sources SET {update}", count, *key)
                if is_repeat:
                    self._project.add_fields(ids, batch.references)
                    imported = f" {count} new decision(s) were imported." if count else ""
                    warn(f"These records are in the project already.{imported}", batch.name)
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
