"""Reading and writing PubTator: `ID|t|title`, `ID|a|abstract`, and a line for each mention."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.set_aside import reject
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.offsets import SpanChecker, split_ids
from spacy_pu.ner.formats.tagged_text import TaggedText, one_line

PUBTATOR_SUFFIX = ".pubtator"

_TEXT_LINE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.S)
_OPENING = re.compile(r"\s*([^|\s]+)\|t\|[^\r\n]*(\s*\Z|[\r\n]+\1(\|a\||\t)|\s+[^|\s]+\|t\|)")
_REMEDY = "Write ID|t|title, ID|a|abstract, and then ID, start, end, text and label between tabs."

_Lines = list[tuple[int, str]]


def is_pubtator(file: TextFile) -> bool:
    """Whether the file is named as PubTator, or opens with a title and what may follow one."""
    return suffix_of(file.path) == PUBTATOR_SUFFIX or bool(_OPENING.match(file.head))


def read_pubtator(file: TextFile, *, labelled: bool) -> Iterator[Document]:
    """Yield each title and abstract, joined by a space as the file's offsets assume."""
    check = SpanChecker(file.path)
    for lines in _records(file):
        try:
            document, rest = _read_text(lines, file)
        except InputError as error:
            reject(error, [line for _, line in lines])
            continue
        for number, line in rest if labelled else ():
            cells = line.split("\t")
            if not cells[1].strip().isdigit():
                continue  # a relation
            if len(cells) < 5:
                raise InputError("This mention has no label.", _REMEDY, file.path, number)
            span = dict(zip(("start", "end", "text", "label"), cells[1:], strict=False))
            document.add(check(span, document.text, number), split_ids("".join(cells[5:6])))
        yield document
    check.warn_of_repairs()


def _records(file: TextFile) -> Iterator[_Lines]:
    """Group the lines by the title above them, since blank lines are often missing."""
    record: _Lines = []
    for number, line in file.lines():
        if record and (match := _TEXT_LINE.match(line)) and match[2] == "t":
            yield record
            record = []
        if line.strip():
            record.append((number, line))
    if record:
        yield record


def _read_text(lines: _Lines, file: TextFile) -> tuple[Document, _Lines]:
    """Return a record's document, and the lines that are not its text."""
    parts: list[str] = []
    name, rest = "", []
    for number, line in lines:
        match = _TEXT_LINE.match(line)
        if match and (match[1] == name or (not parts and match[2] == "t")):
            name = match[1]
            parts.append(match[3])
        elif parts and line.split("\t")[0] == name and "\t" in line:
            rest.append((number, line))
        else:
            cause = f"The line {line[:40]!r} does not belong to a title above it."
            raise InputError(cause, _REMEDY, file.path, number)
    text = " ".join(parts) if any(parts[1:]) else parts[0]
    fields = {"id": name, "title": parts[0]}
    return Document(text, fields=fields, path=str(file.path), line=lines[0][0]), rest


def write_pubtator(path: Path, records: Iterable[TaggedText]) -> None:
    """Write each document as a title and an abstract. Line ends and tabs become spaces."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, record in enumerate(records, start=1):
            name, text, cut = record.name(number), one_line(record.text), _title_length(record)
            file.write(f"{name}|t|{text[:cut]}\n{name}|a|{text[cut + 1 :]}\n")
            for span in record.spans:
                cells = (*map(span.get, ("start", "end", "text", "label")), span.get("id", "-1"))
                file.write("\t".join([name, *(one_line(str(cell)) for cell in cells)]) + "\n")
            file.write("\n")


def _title_length(record: TaggedText) -> int:
    """Return the length of the title field if the text opens with it, or of the first line."""
    title = record.fields.get("title")
    if not (isinstance(title, str) and record.text.startswith(f"{title} ")):
        title = record.text.partition("\n")[0]
    return len(title) if len(title) + 1 < len(record.text) else len(record.text)
