"""Finding the fields of a record that the shared ones do not hold, so that none is lost."""

import re
from collections.abc import Iterator
from typing import Any

from spacy_pu.io.tables import column_key
from spacy_pu.records.fields import FIELD_NAMES, Fields, normal_doi, tag_dialect
from spacy_pu.records.names import RIS_TAG_OF
from spacy_pu.records.reference import Reference
from spacy_pu.records.values import as_strings, as_text, split_authors, strip_markup

RIS_TAG = re.compile(r"(?!ER)[A-Z][A-Z0-9]")
_TAG = re.compile(r"[A-Z][A-Z0-9]{1,3}")
_MIN_DISTINCTIVE_CHARACTERS = 12
_DATABASES = {"nbib": "PubMed", "wos": "WoS"}
_LISTS = ("A2", "A3", "A4", "ED", "UR", "L1")  # a table joins their values with semicolons


def other_fields(reference: Reference, *, as_tags: bool = False) -> dict[str, Any]:
    """Return what any copy of a record has beyond the shared fields.

    A name is a column's or an RIS tag. Other formats' tags are translated, or get a prefix.
    as_tags: whether a column that RIS has a tag for gets that tag.
    """
    found: dict[str, Any] = {}
    for copy in reference.copies or [reference]:
        for name, value in [*_variants(copy, reference), *_own_fields(copy, as_tags)]:
            if name in found:
                value = list(dict.fromkeys(as_strings(found[name]) + as_strings(value)))
            found[name] = value
    return found


def _variants(copy: Reference, merged: Reference) -> Iterator[tuple[str, Any]]:
    """Yield the shared fields in which a duplicate says what the merged record does not."""
    if copy.url not in ("", merged.url):
        yield "UR", copy.url
    for field in FIELD_NAMES if copy is not merged else ():
        own, written = (as_text(getattr(record, field)) for record in (copy, merged))
        if field not in ("keywords", "url") and _words(own) not in _words(written):
            yield f"duplicate {field}", own


def _words(text: str) -> str:
    return re.sub(r"\W+", " ", f" {text.casefold()} ")


def _own_fields(reference: Reference, as_tags: bool) -> Iterator[tuple[str, Any]]:
    dialect = reference.dialect or tag_dialect(reference.fields)
    fields = Fields(reference.fields, dialect, {})
    repeats, links = _repeated_names(reference, fields), set(fields.names("url"))
    for name, value in reference.fields.items():
        if name in repeats or not as_text(value).strip():
            continue
        is_link = name in links
        if dialect in _DATABASES and _TAG.fullmatch(name):
            name = RIS_TAG_OF[dialect].get(name, f"{_DATABASES[dialect]} {name}")
        elif as_tags and not (dialect == "ris" and RIS_TAG.fullmatch(name)):
            # Another column with two capitals for a name must not pass for a tag.
            name = RIS_TAG_OF[""].get(column_key(name), f"{name} ")
        if is_link or name in _LISTS:
            parts = (part for text in as_strings(value) for part in text.split("; "))
            value = [part for part in parts if part != reference.url]
        if value != []:
            yield name, value


def _repeated_names(reference: Reference, fields: Fields) -> set[str]:
    """Return the names of the fields that say no more than the shared ones."""
    names = {"TY", "record_type", *fields.names("keywords")}
    for name in fields.names("authors"):
        if split_authors(reference.fields[name]) == reference.authors:
            names.add(name)
    for field in ("volume", "issue", "pages", "last page"):
        names.update(list(fields.names(field))[:1])
    if fields.first("article number") == reference.pages:
        names.update(fields.names("article number"))
    for field in ("title", "abstract", "year", "journal", "doi", "pmid"):
        shared = getattr(reference, field).replace("; ", " ")
        # A long value under any name is no coincidence: the user named that column.
        is_distinctive = len(shared) > _MIN_DISTINCTIVE_CHARACTERS and field != "doi"
        for name in reference.fields if is_distinctive else fields.names(field):
            text = as_text(reference.fields[name], " ")
            if shared and len(text) >= len(shared) and _normalised(text, field) == shared:
                names.add(name)
    if as_text(reference.fields.get("AN")) == reference.pmid:
        names.add("AN")
    return names


def _normalised(text: str, field: str) -> str:
    if field == "doi":
        return "" if " " in text.strip().removesuffix(" [doi]") else normal_doi(text)
    if field in ("year", "pmid"):
        return text.strip(" /").removesuffix(".0")
    return strip_markup(text).replace("; ", " ")  # a table joins a repeated tag's values
