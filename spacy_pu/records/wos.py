"""Reading Web of Science's plain text. Its tab-delimited export is read as any table."""

import re

from spacy_pu.errors import warn
from spacy_pu.io import limits
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.text import TextFile

_OPENING = re.compile(
    r"\s*(FN .*\s+VR .*\s+)?PT [A-Z]\w*[ \t]*[\r\n]+[A-Z][A-Z0-9] |\s*FN .*\s+VR \d"
)
_TAGGED = re.compile(r"([A-Z][A-Z0-9])(?: (.*))?")
_FILE_TAGS = ("FN", "VR", "EF")
_ONE_TO_A_LINE = {"AU", "AF", "BA", "BF", "BE", "CA", "ED", "GP", "C1", "CR"}


def is_wos(file: TextFile) -> bool:
    return bool(_OPENING.match(file.head.replace("\r", "\n")))


def read_wos(file: TextFile) -> Objects:
    """Yield each record's first line and its values by tag. Joined files are read through."""
    record: dict[str, list[str]] = {}
    start, size, tag, stray = 0, 0, "", []
    for number, line in file.lines():
        # The last line of an export has no line end, so a joined file has "EFFN".
        match = _TAGGED.fullmatch(re.sub(r"^EF\ufeff?(?=FN )", "", line).rstrip())
        if match:
            tag = match[1]
            if record and (tag in ("ER", *_FILE_TAGS) or (tag == "PT" and "PT" in record)):
                yield start, _join_lines(record)
                record = {}
            if not record:
                start, size = number, 0
            if tag not in ("ER", *_FILE_TAGS):
                record.setdefault(tag, []).append(match[2] or "")
        elif line.strip() and record:
            record[tag].append(line.strip())
        elif line.strip():
            stray.append(number)
        if (size := size + len(line)) > limits.MAX_LINE_CHARACTERS:
            raise limits.over_limit("record", limits.MAX_LINE_CHARACTERS, file.path, start)
    if record:
        warn("The last record has no end tag. The file may be cut off.", file.path, start)
        yield start, _join_lines(record)
    if stray:
        warn(f"Skipped {len(stray)} line(s) that stand outside any record.", file.path, stray[0])


def _join_lines(record: dict[str, list[str]]) -> dict[str, str | list[str]]:
    return {tag: v if tag in _ONE_TO_A_LINE else " ".join(v) for tag, v in record.items()}
