"""Reading plain lists, and telling them from delimited lines that have no header."""

import re
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Numbered
from spacy_pu.terms.term import Term
from spacy_pu.text import is_blank

MIN_DELIMITED_SHARE = 0.8  # of a file's lines

_HEADERS = ("term", "terms")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
# The punctuation of `t(9;22)`, `N,N-dimethyl` and `Fever, Marsh`, but not of `oak, TREE`.
_INSIDE_A_NAME = re.compile(r"\([^()]*\)|\b\w'?,(?=\w'?[-,])|, (?![A-Z_]{4,}$)")
_BAR_DICTIONARY = re.compile(r"(\S+?)\|\|(.*)")


def no_header(cause: str, path: Path, line: int) -> InputError:
    """The error for a table in which no column is known to hold the terms."""
    header = "Add a header such as `term,label`"
    remedy = (
        f"{header}, or give --term-column (and --id-column, --synonym-column, --label-column) a "
        "column's name or number. If each line is one name, put a line `term` on top."
    )
    return InputError(cause, remedy, path, line, page_remedy=f"{header}, and import it again.")


def unquoted(text: str) -> str:
    """Strip the quotation marks that a spreadsheet puts around a whole cell."""
    match = _QUOTED.fullmatch(text := text.strip())
    return match[1].replace('""', '"').strip() if match else text


def separator_of(file: TextFile) -> str | None:
    """Return what divides the lines into columns, or None if each line is one name."""
    import clevercsv  # slow to import, and this module loads with every spaCy pipeline

    lines = _opening_lines(file)
    if not lines or lines[0].lower() in _HEADERS:
        return None
    if any("\t" in line for line in lines):
        return "\t"
    lines = ["name" if _QUOTED.fullmatch(line) else line[:300] for line in lines]
    is_csv = suffix_of(file.path) == ".csv"  # which has no separator by chance
    if not is_csv:
        lines = [_INSIDE_A_NAME.sub("", line) for line in lines]
    sample = "\n".join(lines).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "|"])
    if not dialect or not dialect.delimiter:
        return None
    share = sum(dialect.delimiter in line for line in lines) / len(lines)
    return dialect.delimiter if share >= MIN_DELIMITED_SHARE or (is_csv and share) else None


def read_list(file: TextFile) -> Numbered:
    """Yield one term for each line."""
    for number, line in file.lines():
        text = unquoted(line)
        if "\t" in text:
            cause = "This line has several columns, but no row names a `term` column."
            raise no_header(cause, file.path, number)
        if not is_blank(text) and (number > 1 or text.lower() not in _HEADERS):
            yield number, Term(text, "")


def is_bar_dictionary(file: TextFile) -> bool:
    """Whether the lines read `id||name|synonym`, as entity linkers' dictionaries do."""
    lines = _opening_lines(file)[:20]
    return bool(lines) and all(map(_BAR_DICTIONARY.fullmatch, lines))


def read_bar_dictionary(file: TextFile) -> Numbered:
    for number, line in file.lines():
        if match := _BAR_DICTIONARY.fullmatch(line.strip()):
            names = (name.strip() for name in match[2].split("|") if not is_blank(name))
            yield from ((number, Term(name, "", match[1])) for name in names)
        elif not is_blank(line):
            cause = "This line has no id, unlike those above."
            raise InputError(cause, "Write it as id||name|synonym.", file.path, number)


def _opening_lines(file: TextFile) -> list[str]:
    return list(filter(None, map(str.strip, file.head.splitlines())))[:200]
