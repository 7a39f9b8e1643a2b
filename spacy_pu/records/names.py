"""What databases and reference managers call each field, as column keys, best first."""


def _pairs(text: str) -> dict[str, str]:
    return {name.strip(): tag for name, _, tag in (p.rpartition(" ") for p in text.split(", "))}


_COLUMNS = {
    "title": (
        "title, article title, document title, primary title, title primary, item title, "
        "study title, paper title, brief title, official title, scientific title, public title, "
        "display name"
    ),
    "abstract": (
        "abstract, abstract note, notes abstract, abstract text, brief summary, summary, text, "
        "body, content, description"
    ),
    "authors": (
        "authors, author, author names, author s, authors primary, author full names, "
        "contributors, first authors, authorships author display name, authorships raw author name"
    ),
    "year": (
        "year, publication year, published year, pub year, year of publication, "
        "publication date, pub date, pubdate, date of publication, issued, date"
    ),
    "journal": (
        "journal, source title, publication title, journal book, journal name, journal title, "
        "journaltitle, periodical full, periodical, secondary title, container title, pubtitle, "
        "booktitle, periodical abbrev, journal abbreviation, primary location source display name"
    ),
    "volume": "volume, journal volume, vol, biblio volume",
    "issue": "issue, journal issue, biblio issue",
    "pages": (
        "pages, page, pagination, start page, first page, page start, startpage, biblio first page"
    ),
    "last page": "end page, last page, page end, other pages, endpage, biblio last page",
    "article number": "article number, art no",
    "doi": "doi, item doi, doi link, digitalobjectidentifier, electronic resource num",
    "pmid": "pmid, pubmedid, pubmed id, medline pmid, ids pmid",
    "accession": "accession number, accession num",
    "database": "database, name of database, remote database name, remote database provider",
    "keywords": (
        "keywords, keyword, key words, author keywords, manual tags, index keywords, mesh terms, "
        "emtree medical index terms major focus, emtree drug index terms major focus"
    ),
    "url": "url, link, study url, documenturl",
    "kind": (
        "record type, reference type, ref type, item type, entrytype, document type, "
        "publication type, content type"
    ),
    "notes": "notes, note, extra, annote",
    "citation": "citation, source",
    "retracted": (
        "retracted, is retracted, publication type, publication types, document type, pt, dt, m3"
    ),
}
COLUMNS = {field: names.split(", ") for field, names in _COLUMNS.items()}

# The tags of RIS, nbib and Web of Science. One tag can mean different things: IS is PubMed's ISSN.
_TAGS = {
    "title": ("ti t1 bti", "ti bti tt", "ti t1 bti"),
    "abstract": ("ab n2", "ab oab", "ab n2"),
    "authors": ("au a1", "fau au cn", "af au ca"),
    "year": ("py y1 da", "dp", "py y1"),
    "journal": ("t2 jf jo ja j2 j1 bt", "jt ta bti", "so ji"),
    "volume": ("vl vi", "vl vi", "vl vi"),
    "issue": ("is", "ip", "is"),
    "pages": ("sp", "pg", "bp"),
    "last page": ("ep", "", "ep"),
    "article number": ("c7", "", "ar"),
    "doi": ("do di l3 m3", "lid aid", "do di"),
    "pmid": ("pm", "", "pm"),
    "accession": ("an", "", ""),
    "database": ("db dp", "", ""),
    "keywords": ("kw", "mh ot", "de id"),
    "url": ("ur", "", ""),
    "kind": ("ty", "", "dt"),
    "notes": ("n1 c3 m2 u1", "", ""),
    "citation": ("so", "", ""),
}
TAGS = {
    dialect: {field: tags[at] for field, tags in _TAGS.items()}
    for at, dialect in enumerate(("ris", "nbib", "wos"))
}
TAGS[""] = TAGS["ris"] | {"authors": "fau af au a1", "year": "py y1", "doi": "do di"}  # in a table

# A publication type gets the RIS type of the first of these words that it contains.
KINDS = _pairs(
    "article JOUR, journal JOUR, case report JOUR, abstract ABST, conference CPAPER, "
    "proceedings CPAPER, chapter CHAP, section CHAP, incollection CHAP, inbook CHAP, thesis THES, "
    "dissertation THES, review JOUR, book BOOK, report RPRT, preprint UNPB, unpublished UNPB, "
    "web ELEC"
)

# Other tagged formats are read under the RIS tags that mean the same.
ENDNOTE_TAGS = _pairs(
    "%0 TY, %T TI, %X AB, %A AU, %E A2, %Y A3, %? A4, %D PY, %8 DA, %J T2, %B T2, %S T3, %V VL, "
    "%N IS, %P SP, %K KW, %R DO, %U UR, %M AN, %Z N1, %< RN, %I PB, %C CY, %@ SN, %G LA, %7 ET, "
    "%+ AD, %~ DB, %W DP, %9 M3, %! ST, %F LB, %L CN, %> L1, %1 C1, %2 C2, %3 C3, %4 C4, %Q TT"
)
REFWORKS_TAGS = _pairs(
    "RT TY, YR PY, FD DA, VO VL, OP EP, K1 KW, UL UR, LK L2, NO N1, PP CY, ED ET, PMID PM, DS DP"
)
OVID_TAGS = _pairs(
    "UI AN, FA AU, AU A1, YR PY, JN T2, VO VL, IP IS, PG SP, IS SN, MH KW, SH KW, IN AD, LG LA, "
    "NT N1, PT M3, ST status, DP DA, EP epub, ED entered"
)

# The RIS tag for a field that is not among the shared ones: by its tag, or by its column key.
RIS_TAG_OF = {
    "nbib": _pairs("AD AD, IS SN, ISBN SN, LA LA, PL CY, PB PB, TA J2, PT M3, FED A2, GN N1"),
    "wos": _pairs("C1 AD, SN SN, EI SN, BN SN, LA LA, PU PB, PI CY, JI J2, DT M3, BE A2, UT AN"),
    "": _pairs(
        "notes N1, note N1, annote N1, extra N1, research notes RN, url UR, link UR, links UR, "
        "editor A2, editors A2, publisher PB, book publisher PB, place CY, address CY, "
        "pub location CY, issn SN, isbn SN, language LA, accession number AN, accession num AN, "
        "database DB, edition ET, series T3, affiliations AD, author addresses AD, "
        "auth address AD, pdf urls L1, file L1, file attachments L1, rec number ID, citation key ID"
    ),
}
