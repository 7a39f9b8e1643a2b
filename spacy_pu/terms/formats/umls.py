"""Reading UMLS: the names in MRCONSO.RRF, with the semantic types and the relations beside it."""

import re
import sys
from collections.abc import Iterator, Mapping
from itertools import groupby

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Fact, Numbered, Selection
from spacy_pu.terms.term import Term

_CONCEPT, _LANGUAGE, _SOURCE, _STRING, _SUPPRESSED = 0, 1, 11, 14, 16
_STATUS, _STRING_TYPE, _IS_PREFERRED = 2, 4, 6
_ATOM, _CODE = 7, 13
_NAME_FIELDS, _TYPE_FIELDS, _RELATION_FIELDS, _HIERARCHY_FIELDS = 18, 6, 16, 9
_SUPPRESSIONS = ("O", "E", "Y")


def is_mrconso(file: TextFile) -> bool:
    """Whether the file is named as RRF, or opens with a row of MRCONSO."""
    return suffix_of(file.path) == ".rrf" or bool(re.match(r"\s*C\w\d+\|[A-Z]{3}\|", file.head))


def read_mrconso(file: TextFile, label: str, wanted: Selection) -> Numbered:
    """Yield the wanted names. Without `label`, a concept's semantic types are its labels."""
    types, language = wanted.umls_types, wanted.umls_language.upper()
    labels = _concept_labels(file, label, types) if types or not label else None
    sources = {source.upper() for source in wanted.umls_sources}
    rows = (
        (line, cells)
        for line, cells in _rows(file, _NAME_FIELDS)
        if cells[_LANGUAGE] == language and (not sources or cells[_SOURCE].upper() in sources)
    )
    suppressed = 0
    for concept, group in groupby(rows, key=lambda row: row[1][_CONCEPT]):
        own_labels = (label,) if labels is None else labels.get(concept, ())
        seen, codes = set(), {}
        for line, cells in sorted(group, key=_preference) if own_labels else ():
            if cells[_SUPPRESSED] in _SUPPRESSIONS:
                suppressed += 1
                continue
            if cells[_CODE] not in ("", "NOCODE"):
                codes[f"{cells[_SOURCE]}:{cells[_CODE].removeprefix(f'{cells[_SOURCE]}:')}"] = line
            if (text := cells[_STRING].strip()) and text not in seen:
                seen.add(text)
                yield from ((line, Term(text, name, concept)) for name in own_labels)
        yield from ((line, Fact(concept, "xref", code)) for code, line in codes.items())
    for concept, parent, relation, source in _parents(file):
        if not sources or source.upper() in sources:
            is_part = "part" in relation
            yield (
                None,
                Fact(sys.intern(concept), "whole" if is_part else "parent", sys.intern(parent)),
            )
    if suppressed:
        warn(f"Left out {suppressed} name(s) that UMLS marks as suppressed.", file.path)


def _parents(file: TextFile) -> Iterator[tuple[str, str, str, str]]:
    """Yield each concept, its parent, their relation and its source, from MRREL or else MRHIER."""
    if relations := _beside(file, "MRREL.RRF"):
        for _, cells in _rows(relations, _RELATION_FIELDS):
            if cells[3] in ("PAR", "CHD") and cells[14] not in _SUPPRESSIONS:
                # The relation is that of the second concept to the first.
                child, parent = (cells[0], cells[4]) if cells[3] == "PAR" else (cells[4], cells[0])
                yield child, parent, cells[7], cells[10]
    elif paths := _beside(file, "MRHIER.RRF"):
        edges = dict.fromkeys((c[0], c[3], c[5], c[4]) for _, c in _rows(paths, _HIERARCHY_FIELDS))
        atoms = {edge[1] for edge in edges}
        concepts = {
            c[_ATOM]: c[_CONCEPT] for _, c in _rows(file, _NAME_FIELDS) if c[_ATOM] in atoms
        }
        for child, atom, relation, source in edges:
            yield child, concepts.get(atom, ""), relation, source


def _beside(file: TextFile, name: str) -> TextFile | None:
    paths = (path for path in file.path.parent.iterdir() if path.name.upper().startswith(name))
    return TextFile(path, file.encoding) if (path := min(paths, default=None)) else None


def _preference(row: tuple[int, list[str]]) -> tuple[bool, bool, bool]:
    """Order a concept's rows so that its preferred name comes first."""
    cells = row[1]
    return cells[_STATUS] != "P", cells[_STRING_TYPE] != "PF", cells[_IS_PREFERRED] != "Y"


def _concept_labels(
    file: TextFile, label: str, types: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    names = file.path
    if (semantic_types := _beside(file, "MRSTY.RRF")) is None:
        remedy = "Put it beside this file" + ("." if types else f", or write LABEL={names}.")
        raise InputError("Semantic types are needed, but there is no MRSTY.RRF.", remedy, names)
    wanted = {key.casefold(): value for key, value in types.items()}
    labels: dict[str, tuple[str, ...]] = {}
    used = set()
    for _, (concept, identifier, _, name, *_) in _rows(semantic_types, _TYPE_FIELDS):
        keys = [key for key in (identifier.casefold(), name.casefold()) if key in wanted]
        if keys or not wanted:
            used.update(keys)
            chosen = (wanted[keys[0]] if keys else "") or label or re.sub(r"\W+", "_", name).upper()
            if chosen not in labels.get(concept, ()):
                labels[concept] = (*labels.get(concept, ()), sys.intern(chosen))
    if unknown := [key for key in types if key.casefold() not in used]:
        cause = f"No concept has the type {unknown[0]!r}."
        raise InputError(cause, "Give an id like T047.", semantic_types.path)
    return labels


def _rows(file: TextFile, fields: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in file.lines():
        cells = line.split("|")
        if len(cells) in (fields, fields + 1):
            yield number, cells
        elif line.strip():
            cause = f"This row has {len(cells) - 1} fields, not {fields}."
            raise InputError(cause, "Use the file as UMLS ships it.", file.path, number)
