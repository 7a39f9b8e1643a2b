"""Turning a record's own fields into the one set that all sources share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from spacy_pu.io.tables import column_key
from spacy_pu.records.names import COLUMNS, KINDS, TAGS
from spacy_pu.records.values import as_text, split_authors, split_items, strip_markup

FIELD_NAMES = (
    *("title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "keywords", "url"),
)
Columns = Mapping[str, str]  # from a field's name to the column that holds it

_DOI = re.compile(r"10\.\d{4,9}/\S+")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")
_PMID = re.compile(r"(?:PMID:? ?)?([1-9]\d{0,8})(?:\.0)?", re.I)
_PMID_IN_TEXT = re.compile(r"(?:\bPMID:? ?|\bPUBMED |/pubmed/|pubmed\.ncbi\.nlm\.nih\.gov/)(\d+)")
_CITATIONS = [
    re.compile(pattern)
    for pattern in (
        # PubMed: 2014 Mar;3(2):152-60
        r"\d{4}[^;.]{0,20};(?P<volume>\w+)(?: [^(:.]*)?(?:\((?P<issue>[^)]*)\))?"
        r"(?::(?P<pages>[\w-]+))?",
        # Embase: Marsh Research (2014) 3:2 (152-160)
        r"^(?P<journal>.+?) \((?P<year>\d{4})\)(?: (?P<volume>\w+)(?::(?P<issue>[^(]+?))?)?"
        r"(?: \((?P<pages>[\w-]+)\))?(?:\.|$| Article)",
        # Ovid: Fen Studies. 12(1):101-9, 2021, or 12(1) (pp 101-109), 2021
        r"^(?P<journal>.+?)\. (?P<volume>\d+\w*) ?(?:\((?P<issue>[^)]*)\))?"
        r"(?:(?::| \(pp )(?P<pages>[\w-]+)\)?)?, (?P<year>\d{4})",
    )
]
_MAX_CITATION_CHARACTERS = 500
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|n/?a|nan|null|none)\W*", re.I)
_RETRACTED = re.compile(r"\s*(retracted( publication| article)?|true|yes|1(\.0)?)\s*", re.I)
_MISSING = {"na", "n/a", "nan", "null", "none", "-"}


def shared_values(record: "Fields") -> dict[str, Any]:
    """Return `FIELD_NAMES` and the kind, from a file's fields."""
    title, abstract = record.title_and_abstract()
    keywords = (word for value in record.values("keywords") for word in split_items(value))
    values = {
        "title": title,
        "abstract": abstract,
        "doi": normal_doi(record.find("doi", _DOI) or _doi_in_link(record.first("url"))),
        "year": record.find("year", YEAR),
        "authors": split_authors(next(record.values("authors"), None)),
        "journal": record.first("journal"),
        "volume": record.first("volume").removesuffix(".0"),
        "issue": record.first("issue").removesuffix(".0"),
        "pages": _pages(record),
        "pmid": _pmid(record),
        "keywords": tuple(dict.fromkeys(keywords)),
        "url": record.first("url").partition(" ")[0].rstrip(";"),
        "kind": _kind(record.first("kind")),
    }
    citation = record.first("citation")  # some tables have the journal and numbers only here
    matches = (pattern.search(citation[:_MAX_CITATION_CHARACTERS]) for pattern in _CITATIONS)
    if citation and (match := next(filter(None, matches), None)):
        values |= {k: v for k, v in match.groupdict().items() if v and values[k] in ("", citation)}
    return values


def known_fields(names: Iterable[str], columns: Columns, dialect: str = "") -> set[str]:
    """Return the shared fields that a header with these names has columns for."""
    return set(filter(_match(tuple(names), dialect, tuple(columns.items())).get, FIELD_NAMES))


def has_text(names: Iterable[str], columns: Columns, dialect: str = "") -> bool:
    """Whether any of these names stands for a title, an abstract or a text."""
    return not known_fields(names, columns, dialect).isdisjoint(("title", "abstract"))


def normal_doi(text: str) -> str:
    """Return the DOI in a text or link, in lower case, or an empty string."""
    match = _DOI.search(unquote(text))
    return match[0].lower().rstrip(".;,") if match else ""


def tag_dialect(fields: Mapping[str, Any]) -> str:
    """Tell whose tags a table's row has. A ranking may mix rows from several formats."""
    if fields.get("TY") or "record_type" in fields:  # an export has RIS tags only
        return "ris"
    if fields.get("PMID") and any(map(fields.get, ("TI", "BTI", "OWN"))):
        return "nbib"
    return "wos" if any(map(fields.get, ("PT", "UT"))) and fields.get("TI") else ""


class Fields:
    """A file's fields, looked up by what they mean. `columns` overrides the usual names."""

    def __init__(self, fields: Mapping[str, Any], dialect: str, columns: Columns) -> None:
        self.fields = fields
        self._names = _match(tuple(fields), dialect or tag_dialect(fields), tuple(columns.items()))

    def names(self, field: str) -> Iterator[str]:
        """Yield the names of the filled fields that stand for `field`, best first."""
        for name in self._names[field]:
            value = self.fields[name]
            if isinstance(value, str):
                text = value.strip()
                if text and (len(text) > 4 or field == "title" or text.lower() not in _MISSING):
                    yield name
            elif value:
                yield name

    def values(self, field: str) -> Iterator[Any]:
        """Yield the values that stand for `field`, best first."""
        return map(self.fields.__getitem__, self.names(field))

    def first(self, field: str) -> str:
        """Return the best value for `field` as text, or an empty string."""
        for value in self.values(field):
            text = as_text(value, " ")
            return text if field in ("title", "abstract") else " ".join(text.split())
        return ""

    def find(self, field: str, pattern: re.Pattern[str]) -> str:
        """Return the first match of a pattern in the values for `field`."""
        for value in self.values(field):
            if match := pattern.search(unquote(as_text(value, " "))):
                return match[match.lastindex or 0]
        return ""

    def title_and_abstract(self) -> tuple[str, str]:
        """Return both without markup. A placeholder like "No abstract" is no abstract."""
        title, abstract = strip_markup(self.first("title")), strip_markup(self.first("abstract"))
        return title, "" if _NO_ABSTRACT.fullmatch(abstract) else abstract

    def is_retracted(self) -> bool:
        """Whether a publication type or a column says that the publication was retracted."""
        marks = (mark for value in self.values("retracted") for mark in split_items(value))
        return any(map(_RETRACTED.fullmatch, marks))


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
        tags = TAGS[dialect].get(field, "").split()
        usual = [key for key in keys + tags if key not in given.values()]
        # A named column that this file lacks may be meant for another file.
        chosen = [given[field]] if given.get(field) in by_key else usual
        found[field] = [name for key in chosen for name in by_key.get(key, [])]
    # These names mean other things outside a citation.
    if found["authors"] and not found["journal"]:
        found["journal"] = by_key.get("source", [])
    if found["volume"]:
        found["issue"] += by_key.get("number", [])
        found["kind"] += by_key.get("type", []) if "biblio volume" in by_key else []  # OpenAlex
    return found


def _doi_in_link(url: str) -> str:
    return url if re.match(r"https?://(dx\.)?doi\.org/", url) else ""


def _pages(record: Fields) -> str:
    first = re.sub(r" ?[-‐–—]+ ?", "-", record.first("pages").removesuffix(".0")).strip("-")
    last = record.first("last page").removesuffix(".0")
    if first and last and "-" not in first and last != first:
        return f"{first}-{last}"
    return first or record.first("article number")


def _pmid(record: Fields) -> str:
    # A spreadsheet may have grouped its digits.
    candidates = [re.sub(r"(?<=\d)[,.\s'](?=\d{3}\b)", "", normalize("NFKC", record.first("pmid")))]
    exact = re.fullmatch(r"(\d)[.,](\d+)E\+?0?(\d)", record.first("pmid"), re.I)
    if exact and len(exact[2]) == int(exact[3]):  # or written it as a power of ten, unrounded
        return exact[1] + exact[2]
    database = " ".join(as_text(value) for value in record.values("database")).lower()
    # Databases keep it in tags that mean something else elsewhere.
    if "scopus" in database:
        candidates.append(as_text(record.fields.get("C2")))
    if "embase" in database:
        candidates.append(as_text(record.fields.get("C5")))
    elif not database or re.search("pubmed|medline|nlm", database):
        accession = record.first("accession")
        candidates.append(accession if 5 <= len(accession) <= 8 else "")
    notes = (note for value in record.values("notes") for note in split_items(value))
    matches = chain(
        map(_PMID.fullmatch, candidates),
        [re.fullmatch(r"(?:MEDLINE|PMID):(\d+)", record.first("accession"))],
        map(_PMID_IN_TEXT.match, notes),  # further down, a PMID is a comment's or an erratum's
    )
    if found := next(filter(None, matches), None):
        return found[1]
    return record.find("pmid", _PMID_IN_TEXT) or record.find("url", _PMID_IN_TEXT)


def _kind(name: str) -> str:
    if re.fullmatch(r"[A-Z]{3,6}", name) and name.lower() not in KINDS:
        return name
    return next((kind for word, kind in KINDS.items() if word in name.lower()), "")
