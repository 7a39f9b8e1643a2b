"""Reading BibTeX."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.set_aside import reject
from spacy_pu.io.text import TextFile

_OPENING = re.compile(
    r"(\s*(%|@(?i:string|comment|preamble)|Scopus|EXPORT DATE).*)*+\s*@[a-zA-Z]+\s*\{.*,\s*[\w -]+="
)
_BLOCK = re.compile(r"\s*@([a-zA-Z]+)\s*[{(]")
# Scopus puts spaces and commas in its keys, and other exporters write none.
_KEY = re.compile(r"\A(\s*@[a-zA-Z]+\s*\{)([^=\n]*),(?=\s*[\w :+-]+=)")
_VERBATIM = ("doi", "url", "file", "eprint")
_PEOPLE = ("author", "editor")
# Exports leave these unescaped, and mean them as text. Mathematics is told as Pandoc tells it.
_LITERAL = re.compile(r"\\.|\$(?=\S)[^$]*(?<=\S)\$(?!\d)|([%&#$]|(?<![\w.,])~)")
_ESCAPES = {mark: f"\\{mark}" for mark in "%&#$"} | {"~": r"{\textasciitilde}"}


def is_bibtex(file: TextFile) -> bool:
    """Whether the file is named as BibTeX, or opens with an entry."""
    suffix = suffix_of(file.path)
    is_table = suffix in (".csv", ".tsv")
    return suffix in (".bib", ".bibtex") or (not is_table and bool(_OPENING.match(file.head)))


def read_bibtex(file: TextFile) -> Objects:
    """Yield each entry's first line and its fields, with LaTeX turned into plain text."""
    import bibtexparser
    from bibtexparser.model import Entry, ParsingFailedBlock, String

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # failures are reported below
    strings: dict[str, str] = {}
    has_entries = False
    for line, text in _blocks(file):
        key = _KEY.match(text)
        text = _KEY.sub(r"\1key,", text)
        for block in bibtexparser.parse_string(text, parse_stack=[]).blocks:
            # A repeated key or field does no harm here.
            entry = getattr(block, "ignore_error_block", None) or block
            has_entries |= isinstance(entry, Entry | ParsingFailedBlock)
            if isinstance(entry, String):
                strings[entry.key.lower()] = _value(entry.value, strings)
            elif isinstance(entry, Entry):
                name = key[2].strip() if key and entry.key == "key" else entry.key
                yield line, _fields(entry, name, strings)
            elif isinstance(entry, ParsingFailedBlock):
                cause = "This BibTeX entry is malformed."
                remedy = "Check its braces and commas, or export the file again."
                reject(InputError(cause, remedy, file.path, line), block.raw)
    if not has_entries:
        cause = "This is no export: it has no BibTeX entry."
        raise InputError(cause, "Export the records again.", file.path)


def _blocks(file: TextFile) -> Iterator[tuple[int, str]]:
    """Yield the text of one entry at a time, so that a large file is never held whole."""
    start = 1
    lines: list[str] = []
    for number, line in file.lines():
        if _BLOCK.match(line):
            yield start, "\n".join(lines)
            start, lines = number, []
        lines.append(line)
    yield start, "\n".join(lines)


def _value(raw: str, strings: dict[str, str]) -> str:
    """Remove a value's braces or quotation marks, or look up its abbreviation."""
    value = " ".join(raw.split())
    is_enclosed = value[:1] + value[-1:] in ("{}", '""')
    return value[1:-1].strip() if is_enclosed else strings.get(value.lower(), value)


def _fields(entry: Any, key: str, strings: dict[str, str]) -> dict[str, Any]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    fields: dict[str, Any] = {"entrytype": entry.entry_type, "citation key": key}
    for field in entry.fields:
        name, value = field.key.lower(), _value(str(field.value), strings)
        if name in _PEOPLE:
            fields[name] = [_plain(person) for person in split_multiple_persons_names(value)]
        elif name in _VERBATIM:
            fields[name] = re.sub(r"[\\{}]", "", value)
        elif name == "keywords":
            fields[name] = _plain(value).split(";" if ";" in value else ",")
            fields[name] = [keyword.strip() for keyword in fields[name]]
        else:
            fields[name] = _plain(value)
    return fields


def _plain(latex: str) -> str:
    if "\\" not in latex:
        return latex.replace("{", "").replace("}", "")
    escaped = _LITERAL.sub(lambda match: _ESCAPES.get(match[1], match[0]), latex)
    text = _converter().latex_to_text(escaped)
    return unicodedata.normalize("NFC", " ".join(text.split()))


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    context = get_default_latex_context_db()
    symbols = {"textless": "<", "textgreater": ">", "textbar": "|", "textasciitilde": "~"}
    symbols |= {"textquotedbl": '"', "textasciicircum": "^", "textbeta": "β", "textalpha": "α"}
    macros = [MacroTextSpec(name, text) for name, text in symbols.items()]
    context.add_context_category("zotero", macros=macros, prepend=True)
    return LatexNodes2Text(context)
