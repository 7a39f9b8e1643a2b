"""Template filters that show a record. They return plain text, which the templates escape."""

import re
from datetime import datetime
from urllib.parse import quote, urlencode

from spacy_pu.records.reference import Reference


def words_not_in(text: str, other: str) -> list[tuple[int, int]]:
    """Return the spans of the words that `other` lacks, or none if it is empty."""
    known = set(re.findall(r"\w+", other.casefold()))
    words = re.finditer(r"\w+", text if known else "")
    return [word.span() for word in words if word[0].casefold() not in known]


def byline(reference: Reference, max_authors: int = 6) -> str:
    """Return the authors, the journal and the year, on one line."""
    authors = "; ".join(reference.authors[:max_authors])
    authors += " et al." if len(reference.authors) > max_authors else ""
    return " · ".join(filter(None, [authors, reference.journal, reference.year]))


def links(reference: Reference) -> list[tuple[str, str]]:
    """Return the text and address of each link to the publication. All are http or https."""
    found = []
    if reference.doi:
        found.append((f"doi:{reference.doi}", f"https://doi.org/{quote(reference.doi)}"))
    if reference.pmid:
        address = f"https://pubmed.ncbi.nlm.nih.gov/{quote(reference.pmid, safe='')}/"
        found.append((f"PubMed {reference.pmid}", address))
    if not found and (site := re.match(r"https?://([^/?#\s]+)", reference.url, re.IGNORECASE)):
        found.append((site[1], reference.url))
    return found


def full_text_links(reference: Reference) -> list[tuple[str, str]]:
    """Return the publication's links, or a search for its title if it has none."""
    query = urlencode({"q": f'"{reference.title}"'})
    search = [("Search for the title", f"https://scholar.google.com/scholar?{query}")]
    return links(reference) or search * bool(reference.title)


def local_time(time: str, with_clock: bool = True) -> str:
    """Format an ISO 8601 time in this computer's time zone."""
    moment = datetime.fromisoformat(time).astimezone()
    return f"{moment.day} {moment:%b %Y}" + (f", {moment:%H:%M}" if with_clock else "")


def shortened(text: str, length: int = 70) -> str:
    """Cut a text to a length, with an ellipsis."""
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def label(reference: Reference) -> str:
    """Return the title, or something else to know an untitled record by."""
    return reference.title or shortened(reference.abstract) or reference.doi or "No title"


FILTERS = (words_not_in, byline, links, full_text_links, local_time, shortened, label)
