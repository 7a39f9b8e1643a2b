"""Writing a record as RIS."""

from collections.abc import Mapping
from typing import Any

from spacy_pu.records.decisions import as_note, from_notes, is_decision_keyword, summary
from spacy_pu.records.other_fields import RIS_TAG, other_fields
from spacy_pu.records.reference import Reference
from spacy_pu.records.values import as_strings, as_text

Lines = list[tuple[str, str]]

# A second line under one of these would change a shared field.
_SHARED = ("TI", "AU", "A1", "PY", "T2", "VL", "IS", "SP", "EP", "AB", "DO")
_RETRACTED = "Retracted Publication"


def as_ris(reference: Reference, added: Mapping[str, Any], *, keep_tags: bool) -> str:
    """Return a record with all its fields, and with `added` in a note.

    keep_tags: whether a record that was read from RIS keeps tags like T1, where TI is usual.
    """
    is_plain_ris = reference.dialect == "ris" and all(map(RIS_TAG.fullmatch, reference.fields))
    if keep_tags and is_plain_ris and not reference.copies:
        fields = {"TY": ""} | reference.fields | {"TY": reference.kind or "JOUR"}
        lines = [(tag, value) for tag, values in fields.items() for value in as_strings(values)]
    else:
        lines = _shared_lines(reference) + _other_lines(reference)
    if reference.retracted and ("M3", _RETRACTED) not in lines:
        lines.append(("M3", _RETRACTED))
    if decision := as_text(added.get("decision")):
        # When the file comes back, an older mark must not pass for a later decision.
        lines = [line for line in lines if not _is_other_decision(*line, decision)]
        notes = "\n".join(value for tag, value in lines if tag in ("N1", "RN"))
        if replaced := summary(from_notes(notes)):
            added = {**added, "replaces": replaced}
    if added:
        lines.append(("N1", as_note(added)))
    # A line break in a value could start a false tag.
    text = "".join(f"{tag}  - {' '.join(value.splitlines())}\n" for tag, value in lines)
    return f"{text}ER  - \n\n"


def _is_other_decision(tag: str, value: str, decision: str) -> bool:
    return tag == "KW" and is_decision_keyword(value) and value.lower() != decision.lower()


def _shared_lines(reference: Reference) -> Lines:
    first, _, last = reference.pages.partition("-")
    is_range = bool(first and last) and "-" not in last
    lines = [
        ("TY", reference.kind or "JOUR"),
        ("TI", reference.title),
        *(("AU", author) for author in reference.authors),
        ("PY", reference.year),
        ("T2", reference.journal),
        ("VL", reference.volume),
        ("IS", reference.issue),
        ("SP", first if is_range else reference.pages),
        ("EP", last if is_range else ""),
        ("AB", reference.abstract),
        *(("KW", keyword) for keyword in reference.keywords),
        ("DO", reference.doi),
        ("UR", reference.url),
    ]
    return [line for line in lines if line[1]]


def _other_lines(reference: Reference) -> Lines:
    """Return the PMID and the other fields: under their tags, or else as notes."""
    others = other_fields(reference, as_tags=True)
    lines = []
    if reference.pmid and "AN" not in others:
        lines.append(("AN", reference.pmid))
    if reference.pmid and others.keys() & {"AN", "DB", "DP"}:  # then AN is not read as a PMID
        lines.append(("PM", reference.pmid))
    if "PY" in others and "DA" not in others:
        others["DA"] = others.pop("PY")
    for name, value in others.items():
        if RIS_TAG.fullmatch(name) and name not in _SHARED:
            lines += [(name, text) for text in as_strings(value) if text]
        else:
            lines.append(("N1", f"{name.strip()}: {as_text(value)}"))
    return lines
