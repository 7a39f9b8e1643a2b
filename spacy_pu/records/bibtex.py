"""Reading BibTeX."""

import logging
import re
import unicodedata
from functools import cache
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.set_aside import reject
from spacy_pu.io.text import TextFile

_ENTRY = re.compile(r"^[ \t]*@[a-zA-Z]+\s*\{[^\s,]*,\s*[\w-]+\s*=", re.M)
_LOOKED_AT_CHARACTERS = 1000
_VERBATIM = ("doi", "url", "file", "eprint")


def is_bibtex(file: TextFile) -> bool:
    suffix = suffix_of(file.path)
    opens_with_entry = _ENTRY.search(file.head[:_LOOKED_AT_CHARACTERS])
    return suffix in (".bib", ".bibtex") or (
        suffix not in (".csv", ".tsv") and bool(opens_with_entry)
    )


def read_bibtex(file: TextFile) -> Objects:
    """Yield each entry's first line and its fields, with LaTeX turned into plain text."""
    import bibtexparser
    from bibtexparser.model import Entry, ParsingFailedBlock

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # failures are reported below
    text = "\n".join(line for _, line in file.lines())
    blocks = bibtexparser.parse_string(text).blocks
    if text.strip() and not any(isinstance(b, Entry | ParsingFailedBlock) for b in blocks):
        raise InputError("This file has no BibTeX entry.", "Export it again.", file.path)
    for block in blocks:
        line, entry = (block.start_line or 0) + 1, block
        if isinstance(block, ParsingFailedBlock):  # databases repeat keys, which does no harm here
            entry = block.ignore_error_block or block
        if isinstance(entry, Entry):
            yield line, _fields(entry, is_enclosed=entry is not block)
        elif isinstance(entry, ParsingFailedBlock):
            remedy = "Check its braces and commas, or export the file again."
            reject(
                InputError("This BibTeX entry is malformed.", remedy, file.path, line), block.raw
            )


def _fields(entry: Any, *, is_enclosed: bool) -> dict[str, Any]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    fields: dict[str, Any] = {"entrytype": entry.entry_type, "citation key": entry.key}
    for field in entry.fields:
        name, value = field.key.lower(), " ".join(str(field.value).split())
        if is_enclosed and value[:1] + value[-1:] in ("{}", '""'):
            value = value[1:-1]
        if name == "author":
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
    # Exports leave % and & unescaped, and mean them as text.
    text = _converter().latex_to_text(re.sub(r"(?<!\\)([%&#])", r"\\\1", latex))
    return unicodedata.normalize("NFC", " ".join(text.split()))


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    context = get_default_latex_context_db()
    symbols = {"textless": "<", "textgreater": ">", "textbar": "|", "textasciitilde": "~"}
    macros = [MacroTextSpec(name, text) for name, text in symbols.items()]
    context.add_context_category("zotero", macros=macros, prepend=True)
    return LatexNodes2Text(context)
