"""RIS and PubMed's nbib: records made of tagged lines.

rispy is not used: it renames tags and passes over stray lines in silence, and here every field
must come out as it went in.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_pu.errors import warn
from spacy_pu.io.text import TextFile

Tags = dict[str, list[str]]

_RIS_LINE = re.compile(r"([A-Z][A-Z0-9])[ \xa0]{2}[-–]\s*(.*)")
_LOOSE_RIS_LINE = re.compile(r"([A-Z][A-Z0-9]) -\s*(.*)")
_NBIB_LINE = re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})[ \xa0]*[-–]\s*(.*)")
# EndNote lists these one to a line under a single tag.
_RIS_LIST_TAGS = {"KW", "AU", "A1", "UR", "DB", "AD", "N1"}


def detect_dialect(text: str) -> str | None:
    opening = re.search(r"(?:^|\r)(?:(TY {1,2}- )|PMID- |OWN - )", text[:20_000], re.MULTILINE)
    return None if opening is None else "ris" if opening[1] else "nbib"


def read_ris(file: TextFile) -> Iterator[tuple[int, Tags]]:
    record: Tags = {}
    start, tag, stray = 0, "", []
    # In a file whose tags have the proper two spaces, a wrapped line like `IL - 6` is text.
    tagged_line = _RIS_LINE if "TY  -" in file.head else _LOOSE_RIS_LINE
    for number, line in file.lines():
        if match := tagged_line.fullmatch(line.rstrip()):
            tag = match[1]
            if record and tag in ("TY", "ER"):
                yield start, record
                record = {}
            start = start if record else number
            if tag != "ER":
                record.setdefault(tag, []).append(match[2])
        elif line.strip() and not record:
            stray.append(number)
        elif line.strip() and tag in _RIS_LIST_TAGS:
            record[tag].append(line.strip())
        elif line.strip():
            record[tag][-1] = f"{record[tag][-1]} {line.strip()}".lstrip()
    if record:
        yield start, record
    _report_stray(stray, file.path)


def read_nbib(file: TextFile) -> Iterator[tuple[int, Tags]]:
    record: Tags = {}
    start, tag, stray, after_gap = 0, "", [], True
    for number, line in file.lines():
        if match := _NBIB_LINE.fullmatch(line.rstrip()):
            tag = match[1]
            # A record ends at the next PMID; without PMIDs, at a blank line.
            if record and (tag == "PMID" or (after_gap and "PMID" not in record)):
                yield start, record
                record = {}
            start = start if record else number
            record.setdefault(tag, []).append(match[2])
        elif line.strip() and record and (line[0].isspace() or not after_gap):
            record[tag][-1] = f"{record[tag][-1]} {line.strip()}".lstrip()
        elif line.strip():
            stray.append(number)
        after_gap = not line.strip()
    if record:
        yield start, record
    _report_stray(stray, file.path)


def write_ris(path: Path, records: Iterable[list[tuple[str, str]]]) -> None:
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for record in records:
            # A line break in a value could start a false tag.
            file.writelines(f"{tag}  - {' '.join(value.splitlines())}\n" for tag, value in record)
            file.write("ER  - \n\n")


def _report_stray(lines: list[int], path: Path) -> None:
    if lines:
        warn(f"Skipped {len(lines)} line(s) that stand outside any record.", path, lines[0])
