"""Reading and writing BioC, as XML and as JSON.

The bioc package is not used: it only maps these few elements to classes, gives no line numbers,
and brings five dependencies. Python's own XML parser never fetches a DTD or an entity.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from spacy_pu.errors import InputError
from spacy_pu.io.files import read_bytes
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.tables import column_key
from spacy_pu.io.text import TextFile
from spacy_pu.ner.formats.offsets import DISCONTINUOUS, UNLOCATED, SpanChecker, split_ids
from spacy_pu.ner.formats.tagged_text import TaggedText, flags_of, printable
from spacy_pu.records.values import as_text
from spacy_pu.records.xml import read_elements

Node = dict[str, Any]  # a document, passage, sentence or annotation, as BioC JSON has it

_LISTS = ("passage", "sentence", "annotation")
_ID_INFONS = ("identifier", "mesh", "concept id", "ncbi gene", "cui", "id")
# Failing those: a database's name, or any name that ends like an id's and is not about the work.
_OTHER_ID_INFON = re.compile(
    r"(ncbi \w+|omim|umls|chebi|hpo|uniprot|tmvar|norm\w*)"
    r"|(?!.*(annotat|curat|user|document|passage|sentence|group)).*\b(identifier|id|cui)s?"
)
_SPAN_INFONS = {"type": "label", "identifier": "id", "name": "name", "score": "score"}
_MAX_GAP = 100  # characters between passages


class _Piece(NamedTuple):
    offset: int  # in the file
    start: int  # in the joined text
    text: str


def is_bioc_xml(path: Path) -> bool:
    """Whether the file opens with a BioC collection."""
    return b"<collection" in read_bytes(path, 4000).replace(b"\0", b"")


def read_xml_documents(file: TextFile) -> Objects:
    """Yield each document of a collection in the shape that BioC JSON gives it."""
    if not is_bioc_xml(file.path):
        cause = "This XML is not BioC: it has no <collection>."
        raise InputError(cause, "Convert it to BioC, JSONL or a table.", file.path)
    return ((line, _as_node(element)) for line, element in read_elements(file, "document"))


def _as_node(element: Element, inner: tuple[str, ...] = _LISTS) -> Node:
    node: Node = {tag: element.findtext(tag) for tag in ("id", "offset", "text")}
    node["infons"] = {infon.get("key", ""): infon.text or "" for infon in element.findall("infon")}
    node["locations"] = [location.attrib for location in element.findall("location")]
    for at, tag in enumerate(inner, start=1):
        node[f"{tag}s"] = [_as_node(child, inner[at:]) for child in element.findall(tag)]
    return node


def as_record(document: Node, path: Path, line: int, check: SpanChecker | None) -> Node:
    """Convert a document to a JSONL record. It has spans only if `check` is given."""
    try:
        return _as_record(document, line, check)
    except InputError:
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        cause = f"The BioC document {document.get('id')!r} has a missing or malformed part."
        remedy = "Give each passage an offset and a text, and each location its numbers."
        raise InputError(cause, remedy, path, line) from None


def _as_record(document: Node, line: int, check: SpanChecker | None) -> Node:
    infons = document.get("infons") or {}
    record = {key: value for key, value in infons.items() if key != "spans"}
    texts: list[str] = []
    pieces: list[_Piece] = []
    annotated: list[tuple[Node, _Piece | None]] = [(document, None)]
    length, separator = 0, " "
    for passage in document["passages"]:
        is_title = (passage.get("infons") or {}).get("type") in ("title", "front")
        for node in (passage, *(passage.get("sentences") or ())):
            piece = None
            if (text := node.get("text")) and (node is passage or not passage.get("text")):
                offset = int(node["offset"])
                # The file's offsets are kept, unless they would glue two passages together.
                is_open = bool(texts) and not texts[-1][-1].isspace()
                gap = min(max(offset - length, is_open), _MAX_GAP)
                pieces.append(piece := _Piece(offset, length + gap, text))
                texts.append(separator[:gap].ljust(gap) + text)
                length, separator = length + len(texts[-1]), " "
            annotated.append((node, piece))
        if is_title and passage.get("text"):
            record.setdefault("title", passage["text"])
        separator = " " if is_title else "\n"
    record |= {"text": "".join(texts)} | ({"id": document["id"]} if document.get("id") else {})
    if check:
        record |= {"spans": [], "overlapping": []}
        for node, piece in annotated:
            for annotation in node.get("annotations") or ():
                infons = annotation.get("infons") or {}
                if not any(int(one["length"]) for one in annotation.get("locations") or ()):
                    check.repairs[UNLOCATED] += 1  # an indexing term, for the whole document
                # These repeat the parts of a mention like "breast and ovarian cancer".
                elif infons.get("CompositeRole") != "IndividualMention":
                    key = "overlapping" if infons.get("overlapping") == "true" else "spans"
                    record[key].append(_as_span(annotation, piece, pieces, line, check))
    return record


def _as_span(
    annotation: Node, piece: _Piece | None, pieces: list[_Piece], line: int, check: SpanChecker
) -> Node:
    infons = {column_key(key): value for key, value in annotation["infons"].items()}
    parts = sorted((int(one["offset"]), int(one["length"])) for one in annotation["locations"])
    start, end = parts[0][0], sum(parts[-1])
    piece = piece or pieces[bisect_right(pieces, start, key=lambda one: one.offset) - 1]
    span = {"start": start - piece.offset, "end": end - piece.offset, "label": infons.get("type")}
    if len(parts) > 1:
        check.repairs[DISCONTINUOUS] += 1
    else:
        span["text"] = annotation.get("text") or None
    first, last, label = check(span, piece.text, line)
    keys = (*_ID_INFONS, *filter(_OTHER_ID_INFON.fullmatch, infons))
    ids = split_ids(next((as_text(infons[key]) for key in keys if infons.get(key)), ""))
    place = {"start": piece.start + first, "end": piece.start + last}
    return place | {"label": label, "id": ids, DISCONTINUOUS: len(parts) > 1}


def write_bioc_json(path: Path, records: Iterable[TaggedText]) -> None:
    """Write a collection as JSON, with a document on each line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('{\n"source": "spacy-pu", "date": "", "key": "", "infons": {}, "documents": [')
        for number, record in enumerate(records, start=1):
            document = json.dumps(_as_document(record, number), ensure_ascii=False)
            file.write(f"{',' * (number > 1)}\n{document}")
        file.write("\n]}\n")


def write_bioc_xml(path: Path, records: Iterable[TaggedText]) -> None:
    """Write a collection as XML, with a document on each line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
        file.write("<collection><source>spacy-pu</source><date/><key/>\n")
        for number, record in enumerate(records, start=1):
            element = _as_element("document", _as_document(record, number))
            # A parser would read a bare carriage return as a line feed.
            file.write(printable(tostring(element, "unicode")).replace("\r", "&#13;") + "\n")
        file.write("</collection>\n")


def _as_document(record: TaggedText, number: int) -> Node:
    """Return a document of one passage, with its keys in the order that BioC's DTD asks for."""
    annotations = [
        {
            "id": str(at),
            "infons": {k: str(span[v]) for k, v in _SPAN_INFONS.items() if span.get(v) is not None}
            | ({"overlapping": "true"} if is_overlapping else {})
            | {f"is_{flag}": "true" for flag in flags_of(span)},
            "locations": [{"offset": span["start"], "length": span["end"] - span["start"]}],
            "text": span["text"],
        }
        for at, (span, is_overlapping) in enumerate(record.mentions(), start=1)
    ]
    passage = {"infons": {}, "offset": 0, "text": record.text, "annotations": annotations}
    return {
        "id": record.name(number),
        "infons": {key: as_text(value) for key, value in record.fields.items() if key != "id"},
        "passages": [passage | {"sentences": [], "relations": []}],
        "annotations": [],
        "relations": [],
    }


def _as_element(tag: str, node: Node) -> Element:
    element = Element(tag)
    for key, value in node.items():
        if key == "infons":
            for name, text in value.items():
                SubElement(element, "infon", key=name).text = text
        elif isinstance(value, list):
            element.extend([_as_element(key.removesuffix("s"), child) for child in value])
        elif tag == "location" or (tag, key) == ("annotation", "id"):
            element.set(key, str(value))
        else:
            SubElement(element, key).text = str(value)
    return element
