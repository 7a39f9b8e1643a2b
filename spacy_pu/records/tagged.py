"""Reading records made of tagged lines: RIS, nbib, Web of Science, EndNote, RefWorks and Ovid.

rispy is not used: it silently drops records that lack an end tag, and it renames the tags.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spacy_pu.errors import warn
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.text import TextFile
from spacy_pu.records.fields import has_text
from spacy_pu.records.names import ENDNOTE_TAGS, OVID_TAGS, REFWORKS_TAGS

# EndNote lists these one to a line under a single tag.
_RIS_LISTS = ("KW", "AU", "A1", "A2", "A3", "UR", "L1", "DB", "AD", "N1")


@dataclass(frozen=True)
class Syntax:
    """How a format writes its records.

    dialect: whose tags the fields have, once `renamed` has translated them.
    line: matches a tagged line, as the tag and the value.
    first, last: the tags that open and close a record.
    lists: the tags under which each further line is another value, and not a wrapped one.
    ignored: matches a line that separates records, or is about the whole file.
    """

    dialect: str
    line: re.Pattern[str]
    first: str
    last: str = ""
    lists: Collection[str] = _RIS_LISTS
    renamed: Mapping[str, str] = field(default_factory=dict)
    ignored: re.Pattern[str] | None = None


_RIS = Syntax("ris", re.compile(r"([A-Z][A-Z0-9])[ \xa0]{2}[-–]\s*(.*)"), "TY", "ER")
_LOOSE_RIS = replace(_RIS, line=re.compile(r"([A-Z][A-Z0-9])[ \xa0]{1,2}[-–]\s*(.*)"))
_NBIB = Syntax(
    "nbib", re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})[ \xa0]*[-–]\s*(.*)"), "PMID", lists=()
)
_WOS = Syntax(
    "wos",
    re.compile(r"([A-Z][A-Z0-9])(?:[ \xa0]|$)(.*)"),
    "PT",
    "ER",
    lists=("AU", "AF", "BA", "BF", "BE", "CA", "ED", "GP", "C1", "CR"),
    ignored=re.compile(r"EF|(EF\ufeff?)?FN\s.*|VR\s\d.*"),  # joined files have "EFFN"
)
_ENDNOTE = Syntax("ris", re.compile(r"(%\S)(?:[ \xa0]|$)(.*)"), "TY", renamed=ENDNOTE_TAGS)
_REFWORKS = replace(_ENDNOTE, line=_WOS.line, renamed=REFWORKS_TAGS)
_OVID = Syntax("ris", _RIS.line, "", lists=(), renamed=OVID_TAGS, ignored=re.compile(r"<\d+>"))

_OPENINGS = (
    (re.compile(r"\s*(FN .*\s+VR \d|PT [A-Z]\w*\s*\n[A-Z][A-Z0-9] )"), _WOS),
    (re.compile(r"\s*%0 \w.*\s+%\S "), _ENDNOTE),
    (re.compile(r"\s*RT [A-Z][\w ,/]{2,40}\s*\n(SR|ID|A1|T1) "), _REFWORKS),
    (re.compile(r"(.*\n){0,200}?<\d+>\s*\n(?!TY)[A-Z]{2}  - "), _OVID),  # after the search strategy
)
_FIRST_TAG = re.compile(r"(TY[ \xa0]{1,2}|PMID|OWN )[-–]\s")
_END_TAG = re.compile(r"[\r\n]ER(  -|\s*[\r\n])")
_MAX_VENDOR_LINES = 20  # before the first record
_MAIN_TAGS = ("TY", "TI", "T1", "AB", "N2", "AU", "A1")


def detect_syntax(file: TextFile) -> Syntax | None:
    """Return the tagged format that the file opens with, or None."""
    suffix, head = suffix_of(file.path), re.sub(r"\r\n?", "\n", file.head).replace("\xa0", " ")
    is_named, is_table = suffix in (".ris", ".nbib"), suffix in (".csv", ".tsv")
    # Where tags have the proper two spaces, a wrapped line like `IL - 6` is text.
    is_strict = "TY  -" in head or ("ER  -" in head and "TY -" not in head)
    ris = _RIS if is_strict else _LOOSE_RIS
    lines = [line for line in head.splitlines() if line.strip()]
    if not is_named:  # a table's cell may quote a record
        lines = lines[: 2 if is_table else _MAX_VENDOR_LINES + 2]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _FIRST_TAG.match(line):
            syntax = ris if line[0] == "T" else _NBIB
            if is_named or (_LOOSE_RIS if syntax is ris else syntax).line.match(following):
                return syntax
    for opening, syntax in _OPENINGS:
        if opening.match(head) and not (is_table and syntax is _OVID):
            return syntax
    # Some exporters write no TY, or write it far down.
    tagged_lines = sum(bool(_RIS.line.match(line)) for line in lines[:_MAX_VENDOR_LINES])
    return ris if tagged_lines >= 2 and (is_named or "\nER  -" in head) else None


def has_tagged_text(file: TextFile) -> bool:
    """Whether the file opens with tagged records that have a title or an abstract.

    Clinical notes have lines like `PT Reports` and `ER  - seen at noon` too.
    """
    if not (syntax := detect_syntax(file)):
        return False
    tags = {line[1] for line in map(syntax.line.match, file.head.splitlines()) if line}
    return has_text((syntax.renamed.get(tag, tag) for tag in tags), {}, syntax.dialect)


def read_tagged(file: TextFile, syntax: Syntax) -> Objects:
    """Yield each record's first line and its values by tag. A repeated tag has a list."""
    held: _Block | None = None
    for block in _blocks(file, syntax):
        if held and block.is_trailer:
            for tag, values in block.values.items():
                held.values.setdefault(tag, []).extend(values)
            continue
        if held:
            yield held.start, held.fields(syntax)
        held = block
    if held:
        yield held.start, held.fields(syntax)
        if syntax.last and not held.is_closed and _END_TAG.search(file.head):
            cause = "The last record has no end tag, so the file may be cut off."
            warn(cause, file.path, held.start)


@dataclass
class _Block:
    """A run of tagged lines. `values` has, by tag, the lines of each value."""

    start: int
    follows_end: bool = False
    is_closed: bool = False
    size: int = 0
    values: dict[str, list[list[str]]] = field(default_factory=dict)

    @property
    def is_trailer(self) -> bool:
        """Whether these tags belong to the record above: Ovid writes some after its end tag."""
        return self.follows_end and not self.is_closed and self.values.keys().isdisjoint(_MAIN_TAGS)

    def fields(self, syntax: Syntax) -> dict[str, Any]:
        """Return the values by tag, with wrapped lines joined."""
        joined = {tag: [" ".join(v).lstrip() for v in found] for tag, found in self.values.items()}
        lists = syntax.lists if syntax is _WOS else ()
        return {tag: v if len(v) > 1 or tag in lists else v[0] for tag, v in joined.items()}


def _blocks(file: TextFile, syntax: Syntax) -> Iterator[_Block]:
    block, tag, after_gap, follows_end = _Block(0), "", True, False
    stray_lines, first_stray = 0, None
    for number, line in file.lines():
        line = line.rstrip()
        is_ignored = bool(syntax.ignored and syntax.ignored.fullmatch(line))
        match = None if is_ignored else syntax.line.fullmatch(line)
        if match:
            tag = syntax.renamed.get(match[1], match[1])
            block.is_closed = tag == syntax.last
        if block.values and (is_ignored or (match and _ends(block, tag, syntax, after_gap))):
            yield block
            # Where the type need not come first, tags after an end tag open the next record.
            follows_end = block.is_closed and next(iter(block.values)) == syntax.first
            block = _Block(0)
        if match and tag != syntax.last:
            block = block if block.values else _Block(number, follows_end)
            block.values.setdefault(tag, []).append([match[2]])
        elif line and not match and not is_ignored:
            is_paragraph = after_gap and not line[0].isspace()
            if not block.values or (is_paragraph and (not syntax.lists or block.is_trailer)):
                stray_lines, first_stray = stray_lines + 1, first_stray or number
                continue
            if tag in syntax.lists:
                block.values[tag].append([])
            block.values[tag][-1].append(line.strip())
        block.size, after_gap = block.size + len(line), not line
        if block.size > limits.MAX_LINE_CHARACTERS:
            raise limits.over_limit("record", limits.MAX_LINE_CHARACTERS, file.path, block.start)
    if block.values:
        yield block
    if stray_lines:
        message = f"Skipped {stray_lines} line(s) that stand outside any record."
        warn(message, file.path, first_stray)


def _ends(block: _Block, tag: str, syntax: Syntax, after_gap: bool) -> bool:
    """Whether this tag closes the block, or opens another."""
    if syntax is _NBIB:  # without PMIDs, a record ends at a blank line
        return tag == "PMID" or (after_gap and "PMID" not in block.values)
    return block.is_closed or (tag == syntax.first and (tag in block.values or block.is_trailer))
