"""Streaming the triples of RDF/XML, Turtle or N-Triples.

pyoxigraph follows neither owl:imports nor external entities.
"""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote
from xml.parsers import expat

from pyoxigraph import Quad, RdfFormat, parse

from spacy_pu.errors import InputError, first_line
from spacy_pu.io.files import open_binary, suffix_of
from spacy_pu.io.limits import MAX_JSON_CHARACTERS
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.xml import root_element, xml_errors

_TURTLE = re.compile(r"(\s|#.*\n)*+(@?(prefix\s+[\w.-]*:|base\s)\s*<|<\w+:[^\s>]+>\s+[<a])", re.I)
_ESCAPES = str.maketrans({'"': "&#34;", "<": "&#60;", ">": "&#62;", "\n": " "})


def is_rdf(file: TextFile) -> bool:
    """Whether the file is RDF/XML, Turtle or N-Triples."""
    is_turtle = suffix_of(file.path) in (".ttl", ".nt") or _TURTLE.match(file.head)
    return root_element(file) == "RDF" or bool(is_turtle)


def read_triples(file: TextFile) -> Iterator[Quad]:
    """Yield the file's triples. A relative IRI is taken to lie in the file."""
    lines = (line for _, line in file.raw_lines(MAX_JSON_CHARACTERS))
    is_xml = root_element(file) == "RDF"
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
    stream = io.BufferedReader(_Utf8Stream(_with_plain_prolog(file, lines) if is_xml else lines))
    base = f"file:{quote(file.path.name, errors='replace')}"
    try:
        yield from parse(stream, syntax, base_iri=base, lenient=True)
    except SyntaxError as error:
        cause = f"This is not valid {syntax.name} ({first_line(error)[:200]})."
        raise InputError(cause, "Download or export it again.", file.path, error.lineno) from None


def _with_plain_prolog(file: TextFile, lines: Iterator[str]) -> Iterator[str]:
    """Check the XML, and rewrite what precedes its root in the one form that pyoxigraph reads.

    pyoxigraph would accept XML that is cut off, and expand entities without a limit.
    """
    parser, entities, root = expat.ParserCreate(), list[str](), list[int]()

    def declare(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is not None and not is_parameter:
            entities.append(f'<!ENTITY {name} "{value.translate(_ESCAPES)}">')

    def start(*_: Any) -> None:
        root.extend([parser.CurrentLineNumber - 1, parser.CurrentColumnNumber])
        parser.StartElementHandler = None

    parser.EntityDeclHandler, parser.StartElementHandler = declare, start
    with open_binary(file.path) as binary, xml_errors(file.path):
        parser.ParseFile(binary)
    above, column = root
    first = next(islice(lines, above, None), "")
    start_at = first.find("<", max(column - 1, 0))  # a byte order mark counts as a column
    yield f"<!DOCTYPE RDF [{''.join(entities)}]>" + "\n" * above + first[start_at:]
    yield from lines


class _Utf8Stream(io.RawIOBase):
    """Lines as UTF-8, the only encoding that pyoxigraph reads."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._pending = lines, bytearray(next(lines, "").encode())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while len(self._pending) < len(buffer) and (line := next(self._lines, None)) is not None:
            self._pending += line.encode()
        size = min(len(buffer), len(self._pending))
        buffer[:size] = self._pending[:size]
        del self._pending[:size]
        return size
