"""Reading UMLS: the names in MRCONSO.RRF, with the semantic types in MRSTY.RRF beside it."""

import re
import sys
from collections.abc import Iterator, Mapping
from itertools import groupby

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Numbered, Selection
from spacy_pu.terms.term import Term

_CONCEPT, _LANGUAGE, _SOURCE, _STRING, _SUPPRESSED = 0, 1, 11, 14, 16
_STATUS, _STRING_TYPE, _IS_PREFERRED = 2, 4, 6
_NAME_FIELDS, _TYPE_FIELDS = 18, 6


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
        seen = set()
        for line, cells in sorted(group, key=_preference) if own_labels else ():
            if cells[_SUPPRESSED] in ("O", "E", "Y"):
                suppressed += 1
            elif (text := cells[_STRING].strip()) and text not in seen:
                seen.add(text)
                yield from ((line, Term(text, name, concept)) for name in own_labels)
    if suppressed:
        warn(f"Left out {suppressed} name(s) that UMLS marks as suppressed.", file.path)


def _preference(row: tuple[int, list[str]]) -> tuple[bool, bool, bool]:
    """Order a concept's rows so that its preferred name comes first."""
    cells = row[1]
    return cells[_STATUS] != "P", cells[_STRING_TYPE] != "PF", cells[_IS_PREFERRED] != "Y"


def _concept_labels(
    file: TextFile, label: str, types: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    names = file.path
    path = next((p for p in names.parent.iterdir() if p.name.upper().startswith("MRSTY.RRF")), None)
    if path is None:
        remedy = "Put it beside this file" + ("." if types else f", or write LABEL={names}.")
        raise InputError("Semantic types are needed, but there is no MRSTY.RRF.", remedy, names)
    wanted = {key.casefold(): value for key, value in types.items()}
    labels: dict[str, tuple[str, ...]] = {}
    used = set()
    for _, (concept, identifier, _, name, *_) in _rows(TextFile(path, file.encoding), _TYPE_FIELDS):
        keys = [key for key in (identifier.casefold(), name.casefold()) if key in wanted]
        if keys or not wanted:
            used.update(keys)
            chosen = (wanted[keys[0]] if keys else "") or label or re.sub(r"\W+", "_", name).upper()
            if chosen not in labels.get(concept, ()):
                labels[concept] = (*labels.get(concept, ()), sys.intern(chosen))
    if unknown := [key for key in types if key.casefold() not in used]:
        raise InputError(f"No concept has the type {unknown[0]!r}.", "Give an id like T047.", path)
    return labels


def _rows(file: TextFile, fields: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in file.lines():
        cells = line.split("|")
        if len(cells) in (fields, fields + 1):
            yield number, cells
        elif line.strip():
            cause = f"This row has {len(cells) - 1} fields, not {fields}."
            raise InputError(cause, "Use the file as UMLS ships it.", file.path, number)
