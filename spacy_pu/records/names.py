"""What databases and reference managers call each field, as column keys, best first."""

from spacy_pu.records.values import NAMES


def _keys(names: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(",") if name.strip())


COLUMNS = {
    "title": _keys(
        "title, article title, document title, primary title, title primary, item title, "
        "study title, paper title, brief title, official title, scientific title, public title"
    ),
    "abstract": _keys(
        "abstract, abstract note, notes abstract, abstract text, brief summary, summary, text"
    ),
    "authors": _keys(
        "authors, author, author names, author s, authors primary, author full names, "
        "contributors, first authors"
    ),
    "year": _keys(
        "year, publication year, published year, pub year, year of publication, "
        "publication date, pub date, pubdate, date of publication, issued, date"
    ),
    "journal": _keys(
        "journal, source title, publication title, journal book, journal name, journal title, "
        "journaltitle, periodical full, periodical, secondary title, container title, pubtitle, "
        "booktitle, periodical abbrev, journal abbreviation"
    ),
    "volume": _keys("volume, journal volume, vol"),
    "issue": _keys("issue, journal issue"),
    "pages": _keys("pages, page, pagination, start page, first page, page start, startpage"),
    "last page": _keys("end page, last page, page end, other pages, endpage"),
    "article number": _keys("article number, art no"),
    "doi": _keys("doi, item doi, doi link, digitalobjectidentifier, electronic resource num"),
    "pmid": _keys("pmid, pubmedid, pubmed id, medline pmid"),
    "accession": _keys("accession number, accession num"),
    "database": _keys("database, name of database, remote database name, remote database provider"),
    "keywords": _keys(
        "keywords, keyword, key words, author keywords, manual tags, index keywords, mesh terms, "
        "emtree medical index terms major focus, emtree drug index terms major focus"
    ),
    "url": _keys("url, link, study url, documenturl"),
    "kind": _keys(
        "record type, reference type, ref type, item type, entrytype, document type, "
        "publication type, content type"
    ),
    "notes": _keys("notes, note, extra, annote"),
    "citation": _keys("citation"),
}

_SHARED_TAGS = {
    "title": tuple(key for key in NAMES["TI"] if len(key) <= 3),
    "abstract": ("ab", "n2"),
    "authors": ("fau", "af", "au", "a1"),
    "year": ("py", "y1"),
    "volume": ("vl", "vi"),
    "doi": ("do", "di"),
}
_RIS_TAGS = _SHARED_TAGS | {
    "authors": ("au", "a1"),
    "year": ("py", "y1", "da"),
    "journal": ("t2", "jf", "jo", "ja", "j2", "j1", "bt"),
    "issue": ("is",),
    "pages": ("sp",),
    "last page": ("ep",),
    "article number": ("c7",),
    "doi": ("do", "di", "l3", "m3"),
    "pmid": ("pm",),
    "accession": ("an",),
    "database": ("db", "dp"),
    "keywords": ("kw",),
    "url": ("ur",),
    "kind": ("ty",),
    "notes": ("n1", "c3", "m2", "u1"),
}
# The same tag means different things: IS is PubMed's ISSN, and PG is Web of Science's page count.
TAGS = {
    "": _RIS_TAGS | _SHARED_TAGS,
    "ris": _RIS_TAGS,
    "nbib": _SHARED_TAGS
    | {
        "title": ("ti", "bti", "tt"),
        "abstract": ("ab", "oab"),
        "authors": ("fau", "au", "cn"),
        "year": ("dp",),
        "journal": ("jt", "ta", "bti"),
        "issue": ("ip",),
        "pages": ("pg",),
        "doi": ("lid", "aid"),
        "keywords": ("mh", "ot"),
    },
    "wos": _SHARED_TAGS
    | {
        "authors": ("af", "au", "ca"),
        "journal": ("so", "ji"),
        "issue": ("is",),
        "pages": ("bp",),
        "last page": ("ep",),
        "article number": ("ar",),
        "pmid": ("pm",),
        "keywords": ("de", "id"),
        "kind": ("dt",),
    },
}

# The first of these words that a file's name for a type holds gives its RIS type.
KINDS = {
    "article": "JOUR",
    "journal": "JOUR",
    "abstract": "ABST",
    "conference": "CPAPER",
    "proceedings": "CPAPER",
    "chapter": "CHAP",
    "section": "CHAP",
    "incollection": "CHAP",
    "inbook": "CHAP",
    "thesis": "THES",
    "dissertation": "THES",
    "review": "JOUR",
    "book": "BOOK",
    "report": "RPRT",
    "preprint": "UNPB",
    "unpublished": "UNPB",
    "web": "ELEC",
}
