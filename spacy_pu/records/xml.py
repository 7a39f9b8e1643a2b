"""Reading EndNote XML and PubMed XML. Python's own parser never fetches a DTD or an entity."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.text import TextFile

_ROOT = re.compile(r"<([A-Za-z][\w.:-]*+)[^<>]*>\s*(<|$)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # EndNote leaves them in; XML forbids them
_CHUNK_CHARACTERS = 1 << 16  # an export may be one line
_REMEDY = "Export it again as EndNote XML, PubMed XML or RIS."

_ENDNOTE_NAMES = {
    "secondary-title": "journal",
    "full-title": "periodical",
    "abbr-1": "journal abbreviation",
    "electronic-resource-num": "doi",
    "author": "authors",
    "secondary-authors": "editors",
    "keyword": "keywords",
}
_ENDNOTE_GROUPS = {
    *("contributors", "authors", "titles", "periodical", "keywords", "dates", "pub-dates"),
    *("urls", "related-urls", "web-urls"),
}
_PUBMED_PATHS = {
    "pmid": "*/PMID",
    "title": ".//ArticleTitle",
    "original title": ".//VernacularTitle",
    "journal": ".//Journal/Title",
    "journal abbreviation": ".//Journal/ISOAbbreviation",
    "booktitle": ".//BookTitle",
    "year": ".//PubDate/Year",
    "date": ".//PubDate/MedlineDate",
    "volume": ".//JournalIssue/Volume",
    "issue": ".//JournalIssue/Issue",
    "issn": ".//Journal/ISSN",
    "pages": ".//Pagination/MedlinePgn",
    "publisher": ".//PublisherName",
    "isbn": ".//Isbn",
    "copyright": ".//CopyrightInformation",
    "conflicts of interest": ".//CoiStatement",
    "pmcid": "*/ArticleIdList/ArticleId[@IdType='pmc']",
    # Not at any depth: the reference list has DOIs too.
    "doi": "*/ArticleIdList/ArticleId[@IdType='doi']",
}
_PUBMED_LISTS = {
    "publication type": ".//PublicationType",
    "language": ".//Language",
    "affiliations": ".//Affiliation",
    "mesh qualifiers": ".//QualifierName",
    "substances": ".//NameOfSubstance",
    "grants": ".//GrantID",
    "accession numbers": ".//AccessionNumber",
    "other abstracts": ".//OtherAbstract/AbstractText",
    "comments and corrections": ".//CommentsCorrections/RefSource",
}


def is_xml(file: TextFile) -> bool:
    """Whether the file is named as XML, or opens as EndNote's or PubMed's."""
    return suffix_of(file.path) == ".xml" or is_export_xml(file)


def is_export_xml(file: TextFile) -> bool:
    """Whether the file opens as EndNote's or PubMed's XML."""
    root = _ROOT.search(file.head) if file.head.lstrip().startswith("<") else None
    return bool(root and (root[1] in ("xml", "records") or "<PubmedArticle" in file.head))


def read_xml(file: TextFile) -> Objects:
    """Yield each record's first line and its fields."""
    if not is_export_xml(file):
        cause = "This is no export: its XML is neither EndNote's nor PubMed's."
        raise InputError(cause, _REMEDY, file.path)
    for line, element in read_elements(file, "record", "PubmedArticle", "PubmedBookArticle"):
        fields = _endnote_fields(element) if element.tag == "record" else _pubmed_fields(element)
        yield line, {name: value for name, value in fields.items() if value}


def read_elements(file: TextFile, *tags: str) -> Iterator[tuple[int, Element]]:
    """Yield each element with one of the tags, and its first line. Only one is held at a time."""
    start = 1
    for number, event, element in _events(file):
        if element.tag in tags and event == "start":
            start = number
        elif element.tag in tags:
            yield start, element
            element.clear()


def _events(file: TextFile) -> Iterator[tuple[int, str, Element]]:
    parser: Any = XMLPullParser(["start", "end"])
    has_begun = False
    try:
        for number, line in file.raw_lines(limits.MAX_JSON_CHARACTERS):
            text = line if has_begun else line.lstrip()
            has_begun = has_begun or bool(text)
            for at in range(0, len(text), _CHUNK_CHARACTERS):
                parser.feed(_CONTROLS.sub(" ", text[at : at + _CHUNK_CHARACTERS]))
                yield from ((number, event, node) for event, node in parser.read_events())
        parser.close()
        yield from ((number, event, node) for event, node in parser.read_events())
    except ParseError as error:
        cause = f"This is not valid XML ({str(error).partition(':')[0]})."
        raise InputError(cause, "Export it again.", file.path, error.position[0]) from None


def _endnote_fields(record: Element) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    pending = list(reversed(record))
    while pending:
        element = pending.pop()
        if element.tag in _ENDNOTE_GROUPS and element.find("style") is None and len(element):
            pending += reversed(element)
        elif element.tag == "ref-type":
            values["ref-type"] = [element.get("name", "")]
        elif element.tag not in ("database", "source-app", "foreign-keys"):  # about the library
            inner = element.findall("author") or element.findall("url") or [element]
            parts = list(filter(None, map(_text, inner)))
            values.setdefault(_ENDNOTE_NAMES.get(element.tag, element.tag), []).extend(parts)
    return {n: v if n in ("authors", "keywords") else "; ".join(v) for n, v in values.items()}


def _pubmed_fields(article: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {name: _text(article.find(at)) for name, at in _PUBMED_PATHS.items()}
    fields["title"] = fields["title"] or fields.pop("original title") or fields.pop("booktitle")
    fields["doi"] = fields["doi"] or _text(article.find(".//ELocationID[@EIdType='doi']"))
    sections = article.findall(".//Abstract/AbstractText")
    fields["abstract"] = " ".join(
        ": ".join(filter(None, (section.get("Label"), _text(section)))) for section in sections
    )
    for people in article.iter("AuthorList"):
        parts = ("LastName", "ForeName", "CollectiveName")
        names = [", ".join(filter(None, (_text(one.find(p)) for p in parts))) for one in people]
        fields.setdefault(people.get("Type", "authors"), []).extend(names)
    fields["keywords"] = [
        _text(e) for tag in ("DescriptorName", "Keyword") for e in article.iter(tag)
    ]
    for name, at in _PUBMED_LISTS.items():
        fields[name] = list(dict.fromkeys(map(_text, article.findall(at))))
    # A publication type like "Case Reports" says what an article is about, not where it stands.
    book = "Book Section" if fields.get("booktitle") else "Book"
    fields["reference type"] = "Journal Article" if article.tag == "PubmedArticle" else book
    return fields


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
