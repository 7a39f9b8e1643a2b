"""Writing records with one set of fields, as RIS, a table or JSONL."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from pathlib import Path
from typing import Any

from spacy_pu.io.files import PathLike
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import output_suffix, staged
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.records.decisions import as_note
from spacy_pu.records.fields import FIELD_NAMES
from spacy_pu.records.reference import Reference
from spacy_pu.records.tagged import write_ris
from spacy_pu.records.values import as_text

EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ris", ".jsonl")


def write_references(
    path: PathLike,
    references: Iterable[Reference],
    extra: Iterable[Mapping[str, Any]] | None = None,
) -> None:
    """Write the format that the suffix names. `extra` has more columns for each record."""
    suffix = output_suffix(Path(path), EXPORT_SUFFIXES)
    pairs = zip(references, repeat({}) if extra is None else extra, strict=extra is not None)
    with staged(Path(path)) as draft:
        if suffix == ".ris":
            write_ris(draft, ([*ris_lines(one), *_note(more)] for one, more in pairs))
            return
        records = [shared_fields(one) | {"record_type": one.kind, **more} for one, more in pairs]
        if suffix == ".jsonl":
            write_jsonl(draft, records)
            return
        header = list(dict.fromkeys([*FIELD_NAMES, *(name for r in records for name in r)]))
        write_table(draft, header, ([as_cell(r.get(name)) for name in header] for r in records))


def shared_fields(reference: Reference) -> dict[str, Any]:
    values = {name: getattr(reference, name) for name in FIELD_NAMES}
    return values | {"authors": list(reference.authors), "keywords": list(reference.keywords)}


def as_cell(value: Any) -> Any:
    return as_text(value) if isinstance(value, list | dict) else value


def ris_lines(reference: Reference) -> Iterator[tuple[str, str]]:
    """Yield a record's shared fields under their RIS tags."""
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
        ("AN", reference.pmid),
        ("UR", reference.url),
    ]
    return (line for line in lines if line[1])


def _note(extra: Mapping[str, Any]) -> list[tuple[str, str]]:
    filled = {name: value for name, value in extra.items() if as_text(value)}
    return [("N1", as_note(filled))] if filled else []
