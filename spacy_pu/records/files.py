"""Opening an export, for both jobs. A file's format is told by its name or its opening.

Under a name like `.txt`, RIS or nbib must open with two tagged lines in a row, after at most 20
lines of a vendor's header, and have a title or an abstract. A table must have its header on the
first line, with tabs or with no space after its separators. One line further down never decides.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.files import open_binary, read_bytes, suffix_of
from spacy_pu.io.jsonl import Objects, is_json, read_objects
from spacy_pu.io.tables import is_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.records.bibtex import is_bibtex, read_bibtex
from spacy_pu.records.fields import Columns
from spacy_pu.records.tables import FORMATS, TABLE_SUFFIXES, is_table, may_be_table, read_rows
from spacy_pu.records.tagged import detect_syntax, has_tagged_text, read_tagged
from spacy_pu.records.xml import is_xml, read_xml

READ_SUFFIXES = (
    *(".ris", ".nbib", ".ciw", ".enw", ".bib", ".bibtex", ".xml", ".jsonl", ".ndjson", ".json"),
    *TABLE_SUFFIXES,
)
TEXT_SUFFIXES = (".txt", ".md")

_EXPORT_AGAIN = "Export the records from the database or reference manager as RIS or CSV."
_OTHER_KINDS = (
    (re.compile(rb"%PDF"), "a PDF"),
    (re.compile(rb"\{\\rtf"), "a word processor's document"),
    (re.compile(rb"SQLite format 3\0"), "a database, such as a review or an EndNote library"),
)
_WEB_PAGE = re.compile(r"\s*(<(\?xml|!--)[^<>]*>\s*)*<(!doctype html|html|head|body)\b", re.I)
_FENCE = re.compile(r"\A[^\"{`]{0,300}?^```\w*[ \t]*(?=[\r\n])", re.M)


class ExportFile(TextFile):
    """An export as text. Of one that was pasted in a Markdown fence, the rest reads as blank."""

    def __init__(self, file: TextFile) -> None:
        vars(self).update(vars(file))  # its encoding is known already
        self._is_fenced = bool(_FENCE.match(self.head))
        if self._is_fenced:
            self.head = "".join(_inside_fences(self.head.splitlines(keepends=True)))

    def raw_lines(self, limit: int = limits.MAX_LINE_CHARACTERS) -> Iterator[tuple[int, str]]:
        """Yield numbered lines with their ends."""
        lines = (line for _, line in super().raw_lines(limit))
        return enumerate(_inside_fences(lines) if self._is_fenced else lines, 1)


def _inside_fences(lines: Iterable[str]) -> Iterator[str]:
    is_inside = False
    for line in lines:
        is_fence = line.startswith("```")
        is_inside ^= is_fence
        yield line if is_inside and not is_fence else "\n"


def is_export(file: TextFile, columns: Columns) -> bool:
    """Whether a file with a name like `.txt` holds records, and not prose."""
    is_marked_up = is_json(file) or is_xml(file) or is_bibtex(file)
    return is_marked_up or has_tagged_text(file) or is_table(file, columns)


def read_fields(
    source: Path | TextFile, columns: Columns | None, encoding: str | None = None
) -> tuple[str, Objects]:
    """Return the dialect of the file's tags, and each record's fields as the file has them.

    columns: those that the user named, or None where the command has no such option.
    """
    if isinstance(source, Path):
        refuse_other_kinds(source)
        if is_workbook(source):
            return "", read_rows(source, columns)
        source = TextFile(source, encoding)
    file, path = ExportFile(source), source.path
    if _WEB_PAGE.match(file.head):
        cause = "This is no export, but a web page, such as a sign-in or error page."
        raise InputError(cause, "Sign in to the database, and export the records again.", path)
    if is_json(file) or not file.head.strip():
        return "", read_objects(file)
    if syntax := detect_syntax(file):
        return syntax.dialect, read_tagged(file, syntax)
    if is_xml(file):
        return "", read_xml(file)
    if is_bibtex(file):
        return "", read_bibtex(file)
    if may_be_table(file, columns or {}):
        return "", read_rows(file, columns)
    cause = "This is no export: it has neither tagged records nor a table."
    raise InputError(cause, f"Give {FORMATS}.", path, page_remedy=_EXPORT_AGAIN)


def refuse_other_kinds(path: Path, remedy: str = _EXPORT_AGAIN) -> None:
    """Raise an error that says what the file is, if it is a PDF, a document or an archive."""
    start = read_bytes(path, 16)
    kind = next((name for signature, name in _OTHER_KINDS if signature.match(start)), "")
    names: set[str] = set()
    if start.startswith(b"PK"):
        # The reader of workbooks reports a damaged archive.
        with open_binary(path) as file, suppress(BadZipFile, ValueError, NotImplementedError):
            names = set(ZipFile(file).namelist())
    if "word/document.xml" in names or (is_workbook(path) and suffix_of(path) == ".doc"):
        kind = "a Word document"
    elif names and names.isdisjoint(("xl/workbook.xml", "xl/workbook.bin", "content.xml")):
        cause = "This is no export, but a ZIP archive."
        raise InputError(cause, "Unpack it, and use the files inside.", path)
    if kind:
        raise InputError(f"This is no export, but {kind}.", remedy, path)
