"""Adding, listing and removing a project's sources, and naming its seeds."""

import re
from collections.abc import Iterable, Sequence

from spacy_pu.errors import InputError, warn
from spacy_pu.records.fields import normal_doi
from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.earlier import import_marks
from spacy_pu.screening.project.importing import Batch, add_batches, stored_ids
from spacy_pu.screening.project.results import Source
from spacy_pu.screening.project.store import Entry

# An old DOI may hold a semicolon or a comma, but not before another DOI or PMID.
_BETWEEN_IDENTIFIERS = re.compile(r"[,;]*\s+|[,;]+(?=10\.\d{4,9}/|https?:|doi|pmid|\d+([,;\s]|$))")
_PMID = re.compile(r"(?:pmid:?|\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed)/)?0*(\d+)/?[.,;]*")
_PREFIX = re.compile(r"(doi|pmid)s?:?")


def add_sources(catalogue: Catalogue, batches: Sequence[Batch], reviewer: str) -> list[Source]:
    """Store the batches with their decisions, all or none, and return the new sources."""
    store = catalogue.store
    with catalogue.writing():
        known = set(store.rows("SELECT digest, is_seeds FROM sources"))
        unknown: dict[tuple[str, bool], Batch] = {}
        for batch in batches:
            if (batch.digest, batch.is_seeds) not in known:
                unknown.setdefault((batch.digest, batch.is_seeds), batch)
        new = add_batches(catalogue, list(unknown.values()), reviewer)
        for batch in batches:
            key, count = (batch.digest, batch.is_seeds), 0
            ids = stored_ids(store, *key, batch.fingerprints) if batch.marks or key in known else []
            if batch.marks:
                count = import_marks(catalogue, batch, ids, reviewer)
                update = "decisions = decisions + ? WHERE digest = ? AND is_seeds = ?"
                store.rows(f"UPDATE sources SET {update}", count, *key)
            if key in known:
                catalogue.add_fields(ids, batch.references)
                imported = f" {count} new decision(s) were imported." if count else ""
                warn(f"These records are in the project already.{imported}", batch.name)
            known.add(key)
        return [source for source in list_sources(catalogue) if source.id in new]


def list_sources(catalogue: Catalogue) -> list[Source]:
    """Return each source with its counts."""
    # A record that repeats only a seed file's is not a duplicate of the searches.
    rows = catalogue.store.rows(
        """SELECT sources.id, name, min(search), added, count(*),
            sum(EXISTS (SELECT 1 FROM records AS other WHERE other.publication = own.publication
                AND other.id < own.id AND (other.search > 0) = (own.search > 0))),
            sum(NOT has_abstract), decisions
        FROM sources JOIN records AS own ON source = sources.id GROUP BY sources.id"""
    )
    return [Source(*row) for row in rows]


def remove_source(catalogue: Catalogue, source: int, reviewer: str) -> None:
    """Remove a source's records, with the seeds and imported decisions that name them."""
    store = catalogue.store
    with catalogue.writing() as state:
        if not (names := store.rows("SELECT name FROM sources WHERE id = ?", source)):
            raise InputError(f"There is no source {source!r}.", "It may be removed already.")
        records = {id_ for (id_,) in store.rows("SELECT id FROM records WHERE source = ?", source)}
        made_here = [entry for own in state.undoable.values() for entry in own.values()]
        if count := sum(e.record in records for e in [*made_here, *state.resolutions.values()]):
            cause = f"{count} decision(s) were made on its records, and would be lost."
            raise InputError(cause, "Undo them, or start a new project.", names[0][0])
        store.many("DELETE FROM contents WHERE id = ?", ((record,) for record in records))
        store.rows("DELETE FROM records WHERE source = ?", source)
        store.rows("DELETE FROM sources WHERE id = ?", source)
        heirs = (
            (min(left), publication)
            for publication in records
            if (left := set(state.duplicates.get(publication, ())) - records)
        )
        store.many("UPDATE records SET publication = ? WHERE publication = ?", heirs)
        store.append(Entry(reviewer, "remove", value=names[0][0]))


def set_seed(catalogue: Catalogue, record: int, is_seed: bool, reviewer: str) -> None:
    """Log that a record's publication is a seed, or is one no longer."""
    with catalogue.writing() as state:
        publication = state.publication(record)
        if is_seed != (publication in state.seeds):
            catalogue.store.append(Entry(reviewer, "seed" if is_seed else "unseed", publication))


def seed_by_identifier(
    catalogue: Catalogue, identifiers: str | Iterable[str | int], reviewer: str
) -> list[str]:
    """Make seeds of the records with these DOIs or PMIDs, and return those that none has."""
    text = identifiers if isinstance(identifiers, str) else " ".join(map(str, identifiers))
    words = _BETWEEN_IDENTIFIERS.sub(" ", text.lower()).split()
    missing = []
    with catalogue.writing():
        known = catalogue.store.rows("SELECT id, doi, pmid FROM records ORDER BY id DESC")
        records = {name: record for record, *names in known for name in names if name}
        for word in dict.fromkeys(word for word in words if not _PREFIX.fullmatch(word)):
            pmid = _PMID.fullmatch(word)
            if record := records.get(pmid[1] if pmid else normal_doi(word)):
                set_seed(catalogue, record, True, reviewer)
            else:
                missing.append(word)
    return missing
