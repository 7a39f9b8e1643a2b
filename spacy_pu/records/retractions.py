"""Reading Retraction Watch's list, which Crossref publishes as a CSV file.

Records are matched by DOI or PMID, and one without a DOI also by a long title. An expression of
concern is flagged as that. A correction is not flagged, and nor is a paper that was ever
reinstated.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.tables import column_key, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.records.fields import normal_doi
from spacy_pu.records.files import refuse_other_kinds
from spacy_pu.records.reference import RETRACTED_TITLE

RETRACTED = "Retracted"
_REINSTATED = ""
# A later one outranks an earlier. Dates are not read, as a spreadsheet may have reordered them.
_NATURES = {"expression of concern": "Expression of concern", "retraction": RETRACTED}
_NATURES |= {"reinstatement": _REINSTATED}
_MIN_TITLE_LETTERS = 40  # a shorter title may be that of many publications
_REMEDY = "Give retraction_watch.csv as Crossref publishes it, with its column OriginalPaperDOI."


def identifiers(doi: str, pmid: str, title: str) -> list[str]:
    """Return what a publication is looked up by. Its title counts only if it has no DOI."""
    letters = re.sub(r"[\W_]+", "", RETRACTED_TITLE.sub("", title).casefold())
    is_titled = not doi and len(letters) >= _MIN_TITLE_LETTERS
    return list(filter(None, [doi, pmid, f"title {letters}" * is_titled]))


def read_retractions(path: Path, encoding: str | None = None) -> dict[str, tuple[str, str]]:
    """Return the notice and its reasons for each identifier. Reinstated papers are left out."""
    found: dict[str, tuple[str, str]] = {}
    order = list(_NATURES.values())
    for names, nature, reason in _rows(path, encoding):
        for name in names:
            if name not in found or order.index(nature) > order.index(found[name][0]):
                found[name] = nature, reason
    if not found:
        raise InputError("This list names no retracted publication.", _REMEDY, path)
    return {name: notice for name, notice in found.items() if notice[0] != _REINSTATED}


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[list[str], str, str]]:
    refuse_other_kinds(path, _REMEDY)
    read = partial(read_workbook, path)
    read = read if is_workbook(path) else partial(read_delimited, TextFile(path, encoding))
    if not (table := read(lambda keys: "originalpaperdoi" in {k.replace(" ", "") for k in keys})):
        raise InputError("This is not Retraction Watch's list.", _REMEDY, path, 1)
    for line, fields in table.records():
        row = {column_key(name).replace(" ", ""): cell.strip() for name, cell in fields.items()}
        if not any(row.get(key) for key in ("originalpaperdoi", "originalpaperpubmedid", "title")):
            continue
        word = column_key(row.get("retractionnature") or "retraction")
        if word not in (*_NATURES, "correction"):
            remedy = "Write Retraction, Expression of concern, Correction or Reinstatement."
            raise InputError(f"{word[:40]!r} is not a kind of notice.", remedy, path, line)
        pmid = re.sub(r"[.,]0{1,2}$|[,.'\s]", "", row.get("originalpaperpubmedid", "")).lstrip("0")
        names = identifiers("", pmid * pmid.isdigit(), row.get("title", ""))
        names += filter(None, [normal_doi(row["originalpaperdoi"])])
        reasons = filter(None, (part.strip(" +") for part in row.get("reason", "").split(";")))
        if word != "correction":
            yield names, _NATURES[word], "; ".join(reasons)
