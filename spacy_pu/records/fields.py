"""Turning a record's own fields into the one set that all sources share."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from spacy_pu.io.tables import column_key
from spacy_pu.records.authors import split_authors, split_keywords
from spacy_pu.records.names import COLUMNS, KINDS, TAGS
from spacy_pu.records.reference import Reference
from spacy_pu.records.values import as_text, title_and_abstract

FIELD_NAMES = (
    *("title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "keywords", "url"),
)
Columns = Mapping[str, str]  # from a field's name to the column that holds it

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")
_PMID = re.compile(r"(?:PMID:? ?)?([1-9]\d{0,8})(?:\.0)?", re.I)
_PMID_IN_TEXT = re.compile(r"(?:\bPMID:? ?|\bPUBMED |/pubmed/|pubmed\.ncbi\.nlm\.nih\.gov/)(\d+)")
_CITATION = re.compile(r"\d{4}[^;.]{0,20};(\w+)(?: [^(:.]*)?(?:\(([^)]*)\))?(?::([\w-]+))?")
_MISSING = {"na", "n/a", "nan", "null", "none", "-"}


def to_reference(fields: dict[str, Any], dialect: str, columns: Columns | None = None) -> Reference:
    """Build a record from a file's fields. `columns` overrides their usual names."""
    record = _Record(fields, dialect, columns or {})
    texts = {name: record.first(name) for name in ("title", "abstract")}
    title, abstract = title_and_abstract(texts)
    cited = _CITATION.search(record.first("citation"))  # PubMed's CSV has no other numbers
    volume, issue, pages = cited.groups("") if cited else ("", "", "")
    keywords = (word for value in record.values("keywords") for word in split_keywords(value))
    return Reference(
        title,
        abstract,
        doi=normal_doi(record.find("doi", _DOI) or _doi_in_link(record.first("url"))),
        year=record.find("year", _YEAR),
        fields=fields,
        dialect=dialect,
        authors=split_authors(next(record.values("authors"), None)),
        journal=record.first("journal"),
        volume=record.first("volume").removesuffix(".0") or volume,
        issue=record.first("issue").removesuffix(".0") or issue,
        pages=_pages(record) or pages,
        pmid=_pmid(record),
        keywords=tuple(dict.fromkeys(keywords)),
        url=record.first("url").partition(" ")[0].rstrip(";"),
        kind=_kind(record.first("kind")),
    )


def names_for(field: str, fields: Mapping[str, Any], dialect: str) -> list[str]:
    """Return the names of the filled fields that stand for `field`, best first."""
    return list(_Record(fields, dialect, {}).names(field))


def has_text_column(keys: set[str]) -> bool:
    return any(keys.intersection(COLUMNS[name] + TAGS[""][name]) for name in ("title", "abstract"))


def normal_doi(text: str) -> str:
    """Return the DOI in a text or link, in lower case, or an empty string."""
    match = _DOI.search(unquote(text))
    return match[0].lower().rstrip(".;,") if match else ""


def tag_dialect(fields: Mapping[str, Any]) -> str:
    """Tell whose tags a table's row has. A ranking may mix rows from several formats."""
    if fields.get("TY"):
        return "ris"
    if fields.get("PMID") and any(map(fields.get, ("TI", "BTI", "OWN"))):
        return "nbib"
    return "wos" if any(map(fields.get, ("PT", "UT"))) and fields.get("TI") else ""


class _Record:
    """A file's fields, looked up by what they mean."""

    def __init__(self, fields: Mapping[str, Any], dialect: str, columns: Columns) -> None:
        self.fields = fields
        self._names = _match(tuple(fields), dialect or tag_dialect(fields), tuple(columns.items()))

    def names(self, field: str) -> Iterator[str]:
        for name in self._names[field]:
            value = self.fields[name]
            if isinstance(value, str):
                text = value.strip()
                if text and (len(text) > 4 or field == "title" or text.lower() not in _MISSING):
                    yield name
            elif value:
                yield name

    def values(self, field: str) -> Iterator[Any]:
        return map(self.fields.__getitem__, self.names(field))

    def first(self, field: str) -> str:
        for value in self.values(field):
            text = as_text(value, " ")
            return text if field in ("title", "abstract") else " ".join(text.split())
        return ""

    def find(self, field: str, pattern: re.Pattern[str]) -> str:
        for value in self.values(field):
            if match := pattern.search(unquote(as_text(value, " "))):
                return match[match.lastindex or 0]
        return ""


@lru_cache(maxsize=4096)
def _match(
    names: tuple[str, ...], dialect: str, columns: tuple[tuple[str, str], ...]
) -> dict[str, list[str]]:
    """Return, for each field, those of `names` that may hold it."""
    by_key: dict[str, list[str]] = {}
    for name in names:
        by_key.setdefault(column_key(name), []).append(name)
    given = {field: column_key(name) for field, name in columns}
    found = {}
    for field, keys in COLUMNS.items():
        usual = [key for key in keys + TAGS[dialect].get(field, ()) if key not in given.values()]
        # A named column that this file lacks may be meant for another file.
        chosen = [given[field]] if given.get(field) in by_key else usual
        found[field] = [name for key in chosen for name in by_key.get(key, [])]
    # These two names mean other things outside a citation.
    if found["authors"] and not found["journal"]:
        found["journal"] = by_key.get("source", [])
    if found["volume"]:
        found["issue"] += by_key.get("number", [])
    return found


def _doi_in_link(url: str) -> str:
    return url if re.match(r"https?://(dx\.)?doi\.org/", url) else ""


def _pages(record: _Record) -> str:
    first = re.sub(r" ?[-‐–—]+ ?", "-", record.first("pages").removesuffix(".0")).strip("-")
    last = record.first("last page").removesuffix(".0")
    if first and last and "-" not in first and last != first:
        return f"{first}-{last}"
    return first or record.first("article number")


def _pmid(record: _Record) -> str:
    # A spreadsheet may have grouped its digits.
    candidates = [re.sub(r"(?<=\d)[,.\s'](?=\d{3}\b)", "", normalize("NFKC", record.first("pmid")))]
    database = " ".join(as_text(value) for value in record.values("database")).lower()
    # Databases keep it in tags that mean something else elsewhere.
    if "scopus" in database:
        candidates.append(as_text(record.fields.get("C2")))
    if "embase" in database:
        candidates.append(as_text(record.fields.get("C5")))
    elif not database or re.search("pubmed|medline|nlm", database):
        accession = record.first("accession")
        candidates.append(accession if 5 <= len(accession) <= 8 else "")
    found = next(filter(None, map(_PMID.fullmatch, candidates)), None)
    if found:
        return found[1]
    labelled = re.fullmatch(r"(?:MEDLINE|PMID):(\d+)", record.first("accession"))
    if labelled:
        return labelled[1]
    # Elsewhere in a note, a PMID is that of a comment or an erratum.
    notes = (note for value in record.values("notes") for note in split_keywords(value))
    leading = next(filter(None, map(_PMID_IN_TEXT.match, notes)), None)
    return leading[1] if leading else record.find("url", _PMID_IN_TEXT)


def _kind(name: str) -> str:
    if re.fullmatch(r"[A-Z]{3,6}", name) and name.lower() not in KINDS:
        return name
    return next((kind for word, kind in KINDS.items() if word in name.lower()), "")
