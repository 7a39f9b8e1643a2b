"""Telling a terminology's format by its name or its opening, and refusing what has none."""

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import is_json, read_objects
from spacy_pu.io.tables import column_key, is_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats import lists, wikidata
from spacy_pu.terms.formats.columns import TermColumns, is_query_result
from spacy_pu.terms.formats.concepts import Numbered, Selection
from spacy_pu.terms.formats.headers import (
    Source,
    is_sure_header,
    table_for_columns,
    table_of_descriptors,
    table_of_objects,
    table_with_known_header,
)
from spacy_pu.terms.formats.mesh import is_mesh, read_mesh
from spacy_pu.terms.formats.obo import is_obo, is_obo_graphs, read_obo, read_obo_graphs
from spacy_pu.terms.formats.patterns import term_from_pattern
from spacy_pu.terms.formats.rdf import read_rdf
from spacy_pu.terms.formats.snomed import is_rf2, read_rf2
from spacy_pu.terms.formats.tables import read_term_table
from spacy_pu.terms.formats.triples import is_rdf
from spacy_pu.terms.formats.umls import is_mrconso, read_mrconso
from spacy_pu.terms.formats.xml import root_element

FORMS = (
    "Give a table with `term` and `label` columns, a LABEL.txt with one term a line, "
    "JSONL patterns, OBO, OBO Graphs, OWL, SKOS, MeSH, RF2 or MRCONSO.RRF."
)
_SAVE_AS_RDF = "Save the ontology as RDF/XML, Turtle or OBO, with Protégé or `robot convert`."
_OTHER_OWL = re.compile(r"(\s|#.*\n)*+(Prefix|Ontology)(\(|: +(<|[\w-]*: *<))")
_OTHER_JSON = re.compile(r'\s*\[\s*(\[\s*)?"')
_OTHER_SUFFIXES = (".yaml", ".yml", ".rtf", ".sql", ".ris", ".bib", ".nbib")
_ONTOLOGY_SUFFIXES = (".owl", ".rdf", ".skos", ".owx", ".ofn", ".omn")


_Reader = Callable[[TextFile, str, Selection], Numbered]


def open_source(path: Path, encoding: str | None) -> Source:
    """Return a workbook's path, or else the opened text file."""
    return path if is_workbook(path) else TextFile(path, encoding)


def has_own_reader(source: Source) -> bool:
    """Whether the file is something else than a table or a plain list."""
    return isinstance(source, TextFile) and _own_reader(source) is not None


def read_source(source: Source, label: str, wanted: Selection, columns: TermColumns) -> Numbered:
    """Yield a file's terms. A format that has no labels leaves them empty."""
    if isinstance(source, TextFile) and (reader := _own_reader(source)):
        return reader(source, label, wanted)
    path = source if isinstance(source, Path) else source.path
    if columns.given:
        return read_term_table(table_for_columns(source, columns), path, columns)
    if table := table_with_known_header(source):
        if is_query_result(table):
            return wikidata.read_wikidata(table.header, (r for _, r in table.records()), path)
        return read_term_table(table, path, columns)
    if isinstance(source, TextFile):
        if lists.is_bar_dictionary(source):
            return lists.read_bar_dictionary(source)
        if table := table_of_descriptors(source):
            return read_term_table(table, path, columns)
        if lists.separator_of(source) in (None, "\t"):  # the list's reader finds the tab's line
            return lists.read_list(source)
    cause = "No row names a `term` column"
    cause += "." if isinstance(source, Path) else ", but the lines have several columns."
    raise lists.no_header(cause, path, 1)


def _own_reader(file: TextFile) -> _Reader | None:
    readers: list[tuple[Callable[[TextFile], bool], _Reader]] = [
        (is_obo_graphs, lambda file, *_: read_obo_graphs(file)),
        (is_json, lambda file, *_: _read_json(file)),
        (is_obo, lambda file, *_: read_obo(file)),
        (is_mrconso, read_mrconso),
        (is_rf2, lambda file, _, wanted: read_rf2(file, wanted.lang)),
        (is_rdf, lambda file, _, wanted: read_rdf(file, wanted.lang)),
        (is_mesh, lambda file, label, _: read_mesh(file, label)),
    ]
    reader = next((reader for is_format, reader in readers if is_format(file)), None)
    if reader is None and file.head.strip():
        _refuse_other_formats(file)
    return reader


def _refuse_other_formats(file: TextFile) -> None:
    root, suffix = root_element(file), suffix_of(file.path)
    if root.lower() == "html" or suffix in (".html", ".htm"):
        remedy = "Download the file itself, not the page that shows it."
        raise InputError("This is an HTML page, not a terminology.", remedy, file.path)
    if root == "Ontology" or _OTHER_OWL.match(file.head) or suffix in _ONTOLOGY_SUFFIXES:
        raise InputError("This is not OWL in a syntax that can be read.", _SAVE_AS_RDF, file.path)
    if root or suffix == ".xml":
        kind = f"XML with the root <{root[:40]}>" if root else "XML"
    elif _OTHER_JSON.match(file.head):
        kind = "a JSON array"
    elif suffix in _OTHER_SUFFIXES:
        kind = f"a {suffix} file"
    else:
        return
    raise InputError(f"This is {kind}, which is not read as a terminology.", FORMS, file.path)


def _read_json(file: TextFile) -> Numbered:
    objects = read_objects(file)
    line, first = next(objects, (0, None))
    if first is None:
        return
    if (rows := wikidata.json_results(first)) is not None:
        variables = dict.fromkeys(key for row in rows for key in row)
        yield from wikidata.read_wikidata(variables, rows, file.path) if rows else ()
    elif "pattern" in first:
        for at, value in chain([(line, first)], objects):
            yield at, term_from_pattern(value, file.path, at)
    elif wikidata.item_variable(map(column_key, first)):
        yield from wikidata.read_wikidata(first, chain([first], (v for _, v in objects)), file.path)
    elif is_sure_header(set(map(column_key, first))):
        table = table_of_objects(chain([(line, first)], objects))
        yield from read_term_table(table, file.path, TermColumns())
    else:
        keys = ", ".join(key[:20] for key in list(first)[:5])
        cause = f"This JSON (with the keys: {keys}) is not terms, OBO Graphs or query results."
        raise InputError(cause, FORMS, file.path, line)
