"""Reading and writing RIS, and reading PubMed's nbib: records made of tagged lines.

rispy is not used: it silently drops records that lack an end tag, and it renames the tags.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import warn
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile

_RIS_LINE = re.compile(r"([A-Z][A-Z0-9])[ \xa0]{2}[-–]\s*(.*)")
_LOOSE_RIS_LINE = re.compile(r"([A-Z][A-Z0-9])[ \xa0]{1,2}[-–]\s*(.*)")
_NBIB_LINE = re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})[ \xa0]*[-–]\s*(.*)")
_FIRST_TAG = re.compile(r"(TY[ \xa0]{1,2}|PMID|OWN )[-–]\s")
_END_TAG = re.compile(r"[\r\n]ER  -")
_MAX_VENDOR_LINES = 20  # before the first record
# EndNote lists these one to a line under a single tag.
_RIS_LIST_TAGS = {"KW", "AU", "A1", "UR", "DB", "AD", "N1"}


def detect_dialect(file: TextFile) -> str | None:
    """Return "ris" or "nbib" if the file is named so, or opens with consecutive tagged lines."""
    lines = [line for line in file.head.splitlines() if line.strip()]
    suffix = suffix_of(file.path)
    is_named = suffix in (".ris", ".nbib")
    if not is_named:  # a table's cell may quote a record
        lines = lines[: 2 if suffix in (".csv", ".tsv") else _MAX_VENDOR_LINES + 2]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _FIRST_TAG.match(line):
            dialect, tagged = ("ris", _LOOSE_RIS_LINE) if line[0] == "T" else ("nbib", _NBIB_LINE)
            if is_named or tagged.match(following):
                return dialect
    # Some exporters write no TY, or write it far down.
    tagged_lines = sum(bool(_RIS_LINE.match(line)) for line in lines[:_MAX_VENDOR_LINES])
    return "ris" if tagged_lines >= 2 and (is_named or _END_TAG.search(file.head)) else None


def read_tagged_records(file: TextFile, dialect: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each record's first line and its values by tag. A repeated tag has a list."""
    is_ris = dialect == "ris"
    # In a file whose tags have the proper two spaces, a wrapped line like `IL - 6` is text.
    is_strict = "TY  -" in file.head or ("ER  -" in file.head and "TY -" not in file.head)
    tagged = (_RIS_LINE if is_strict else _LOOSE_RIS_LINE) if is_ris else _NBIB_LINE
    record: dict[str, list[list[str]]] = {}  # the lines of each value
    start, size, tag, stray, after_gap = 0, 0, "", [], True
    for number, line in file.lines():
        if match := tagged.fullmatch(line.rstrip()):
            tag = match[1]
            # An nbib record ends at the next PMID; without PMIDs, at a blank line.
            ends_nbib = tag == "PMID" or (after_gap and "PMID" not in record)
            # TY need not come first, but a second one means that an end tag is missing.
            ends_ris = tag == "ER" or (tag == "TY" and "TY" in record)
            if record and (ends_ris if is_ris else ends_nbib):
                yield start, _join_lines(record)
                record = {}
            if not record:
                start, size = number, 0
            if not is_ris or tag != "ER":
                record.setdefault(tag, []).append([match[2]])
        elif text := line.strip():
            if not record or (not is_ris and after_gap and not line[0].isspace()):
                stray.append(number)
            elif is_ris and tag in _RIS_LIST_TAGS:
                record[tag].append([text])
            else:
                record[tag][-1].append(text)
        size, after_gap = size + len(line), not line.strip()
        if record and size > limits.MAX_LINE_CHARACTERS:
            raise limits.over_limit("record", limits.MAX_LINE_CHARACTERS, file.path, start)
    if record:
        yield start, _join_lines(record)
        if is_ris and _END_TAG.search(file.head):
            warn("The last record has no end tag, so the file may be cut off.", file.path, start)
    if stray:
        warn(f"Skipped {len(stray)} line(s) that stand outside any record.", file.path, stray[0])


def _join_lines(record: dict[str, list[list[str]]]) -> dict[str, Any]:
    joined = {tag: [" ".join(lines).lstrip() for lines in values] for tag, values in record.items()}
    return {tag: values[0] if len(values) == 1 else values for tag, values in joined.items()}


def write_ris(path: Path, records: Iterable[list[tuple[str, str]]]) -> None:
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for record in records:
            # A line break in a value could start a false tag.
            file.writelines(f"{tag}  - {' '.join(value.splitlines())}\n" for tag, value in record)
            file.write("ER  - \n\n")
