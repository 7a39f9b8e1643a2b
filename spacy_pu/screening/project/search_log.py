"""The search log: what each source is, and the table of searches that PRISMA-S asks for."""

import datetime
import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypedDict, Unpack

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, Cell, write_table
from spacy_pu.screening.project.project import ReviewBase
from spacy_pu.screening.project.results import (
    PREVIOUS_REVIEW,
    SOURCE_KINDS,
    Description,
    LoggedSearch,
    Source,
)
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.project.votes import as_known

SEARCH_COLUMNS = (
    *("source", "kind", "platform", "date_searched", "strategy", "records", "duplicates"),
    *("search_number", "is_update", "files"),
)
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")


class Details(TypedDict, total=False):
    """The fields of a Description, as keyword arguments."""

    name: str
    kind: str
    platform: str
    date: str | datetime.date
    strategy: str
    is_update: bool


class SearchLogMixin(ReviewBase):
    """The methods of a Review that list and describe its sources."""

    def sources(self) -> list[Source]:
        """List the imported files, with their counts."""
        with self._project.reading() as state:
            # A record that repeats only a seed file's is not a duplicate of the searches.
            rows = self._project.rows(
                """SELECT sources.id, name, min(search), added, count(*), sum(EXISTS (
                    SELECT 1 FROM records AS other WHERE other.publication = own.publication
                    AND other.id < own.id AND (other.search > 0) = (own.search > 0))),
                    sum(NOT has_abstract), decisions
                FROM sources JOIN records AS own ON source = sources.id GROUP BY sources.id"""
            )
            rows = [(*row, state.files[row[0]].description) for row in rows]
            return [Source(*row) for row in rows]

    def search_log(self) -> list[LoggedSearch]:
        """List the sources that were searched. Files of one search that share a name are one."""
        groups: dict[tuple[int, str], list[Source]] = {}
        for file in self.sources():
            if file.search:
                groups.setdefault((file.search, file.description.name), []).append(file)
        return [LoggedSearch(files[0].description, files) for files in groups.values()]

    def describe(self, sources: int | Iterable[int], **details: Unpack[Details]) -> None:
        """Change the given details of one source's files, named by their `id`.

        The details are `name`, `kind`, `platform`, `date`, `strategy` and `is_update`. A file that
        takes another's name joins that source, and each fills in what the other lacks.
        """
        with self._project.writing():
            files = {file.id: file for file in self.sources()}
            changed = {}
            for source in [sources] if isinstance(sources, int) else sources:
                if not (file := files.get(source)):
                    raise InputError(f"There is no source {source!r}.", "Use an id from `sources`.")
                names = [other.description.name for other in files.values() if other is not file]
                changed[source] = new = _with_details(file, details, names)
                for other in files.values():
                    if (other.search, other.description.name) == (file.search, new.name):
                        if other.id not in changed and file.description.name != new.name:
                            new = changed[source] = _filled_from(new, other.description, file)
                        changed[other.id] = new
            for source, description in changed.items():
                if description != files[source].description:
                    query = "SELECT min(id) FROM records WHERE source = ?"
                    [(record,)] = self._project.rows(query, source)
                    value = json.dumps(asdict(description), ensure_ascii=False)
                    self._project.append(Entry(self.reviewer, "describe", record, value))

    def export_search_log(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the PRISMA-S table of searches as .csv, .tsv or .xlsx."""
        with reserved(path, TABLE_SUFFIXES, overwrite, [self.path]), staged(Path(path)) as draft:
            write_table(draft, SEARCH_COLUMNS, map(search_row, self.search_log()))


def search_row(search: LoggedSearch) -> list[Cell]:
    """Return a source's cells under `SEARCH_COLUMNS`."""
    one, files = search.description, search.files
    counts = search.records, sum(file.duplicates for file in files), files[0].search
    names = "; ".join(file.name for file in files)
    return [one.name, one.kind, one.platform, one.date, one.strategy, *counts, one.is_update, names]


def _with_details(file: Source, details: Details, names: list[str]) -> Description:
    if unknown := details.keys() - Details.__annotations__:
        raise TypeError(f"A source has no detail {min(unknown)!r}.")
    old = file.description
    kind = " ".join(details.get("kind", old.kind).lower().replace("_", " ").split())
    if kind not in (kinds := SOURCE_KINDS if file.search else (old.kind, PREVIOUS_REVIEW)):
        remedy = f"Use {', '.join(kinds)}. The studies of a previous review are added as seeds."
        raise InputError(f"{kind!r} is not a kind of source here.", remedy, file.name)
    if (is_update := details.get("is_update", old.is_update)) and file.search < 2:
        remedy = "If it was screened elsewhere, add its studies as seeds of a previous review."
        cause = "This search cannot be an update, as nothing was screened here before it."
        raise InputError(cause, remedy, file.name)
    return Description(
        as_known(" ".join(details.get("name", old.name).split()) or old.name, names),
        kind,
        " ".join(details.get("platform", old.platform).split()),
        _iso_date(details.get("date", old.date)),
        details.get("strategy", old.strategy).replace("\r\n", "\n").strip(),
        bool(is_update),
    )


def _filled_from(own: Description, other: Description, file: Source) -> Description:
    strategies = dict.fromkeys(filter(None, (other.strategy, own.strategy)))
    return replace(
        own,
        kind=other.kind if own.kind == file.description.kind else own.kind,
        platform=own.platform or other.platform,
        date=own.date or other.date,
        strategy="\n\n".join(strategies),
        is_update=own.is_update or other.is_update,
    )


def _iso_date(date: str | datetime.date) -> str:
    if isinstance(date, datetime.date):
        return f"{date:%Y-%m-%d}"
    if not (text := " ".join(date.replace(",", " ").split())):
        return ""
    for pattern in _DATE_FORMATS:
        try:
            return f"{datetime.datetime.strptime(text, pattern):%Y-%m-%d}"
        except ValueError:
            continue
    cause = f"The date {text[:40]!r} is unclear, as countries differ in the order of day and month."
    raise InputError(cause, "Write it as 2026-03-31 or 31 March 2026.")
