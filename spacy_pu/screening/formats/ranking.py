"""A ranking as a file: writing it, and reading the user's marks when it comes back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_pu.io.decisions import (
    RANKING_COLUMNS,
    as_strings,
    has_ranking_note,
    parse_mark,
    split_ranking_note,
)
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import staged
from spacy_pu.io.record_fields import NAMES, as_text, field_for
from spacy_pu.io.ris import write_ris
from spacy_pu.io.spreadsheets import without_formula_guard, write_table
from spacy_pu.io.tables import column_key
from spacy_pu.screening.reference import Reference

RANKING_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ris", ".jsonl")

_LEADING = ("decision", "rank", "score", "selected", "status", "duplicate_of")
_TRAILING = ("screened_order", "source_file")
_OWN_KEYS = {column_key(name) for name in (*_LEADING, *_TRAILING)}


@dataclass
class RankedReference:
    """`status` is "known", "duplicate", "title only", "unscored" or empty."""

    reference: Reference
    rank: int
    score: float | None
    selected: bool
    status: str
    duplicate_of: int | None

    def own_fields(self) -> dict[str, Any]:
        return {
            "decision": {True: "include", False: "exclude", None: ""}[self.reference.decision],
            "rank": self.rank,
            "score": self.score,
            "selected": self.selected,
            "status": self.status,
            "duplicate_of": self.duplicate_of,
            "screened_order": self.reference.screened_order,
            "source_file": self.reference.source,
        }


def write_ranking(path: Path, ranking: Sequence[RankedReference]) -> None:
    suffix = path.suffix.lower()
    with staged(path) as draft:
        if suffix == ".ris":
            write_ris(draft, map(_as_ris, ranking))
        elif suffix == ".jsonl":
            write_jsonl(draft, map(_as_object, ranking))
        else:
            header, moves = _unified_header(map(_as_object, ranking))
            objects = (_moved(_as_object(entry), moves) for entry in ranking)
            rows = ([_cell(fields.get(name)) for name in header] for fields in objects)
            write_table(draft, header, rows, {"decision": ["include", "exclude", "maybe"]})


def split_marks(
    fields: dict[str, Any], path: Path, line: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A record's original fields, and what an earlier ranking and its reader added to them.

    Only a ranking is trusted with decisions: in another file, that column may mean anything.
    """
    own = {
        column_key(name): value for name, value in fields.items() if column_key(name) in _OWN_KEYS
    }
    if own.keys() >= RANKING_COLUMNS:
        guarded = suffix_of(path) not in (".xlsx", ".jsonl")
        fields = {
            without_formula_guard(name): without_formula_guard(value) if guarded else value
            for name, value in fields.items()
            if column_key(name) not in _OWN_KEYS
        }
    elif has_ranking_note(fields):
        fields, own = split_ranking_note(fields)
    else:
        return fields, {}
    return fields, {
        "decision": parse_mark(as_text(own.get("decision")), path, line),
        "screened_order": _whole_number(own.get("screened order")),
        "earlier_rank": _whole_number(own.get("rank")),
        "source": as_text(own.get("source file")) or str(path),
    }


def _as_object(entry: RankedReference) -> dict[str, Any]:
    reference = entry.reference
    fields = {
        f"original_{name}" if column_key(name) in _OWN_KEYS else name: value
        for name, value in reference.fields.items()
    }
    # Every source gets the same two columns to read, whatever it calls them.
    keys = set(map(column_key, fields))
    readable = {"title": reference.title, "abstract": reference.abstract}
    added = {name: text for name, text in readable.items() if text and not keys & {name, "text"}}
    return entry.own_fields() | added | fields


def _unified_header(objects: Iterable[dict[str, Any]]) -> tuple[list[str], dict[str, str]]:
    """Column names, and the moves that bring the sources' spellings of `title` to one column."""
    layouts = dict.fromkeys(tuple(fields) for fields in objects)
    names = dict.fromkeys(name for layout in layouts for name in layout)
    readable, moves = [], dict[str, str]()
    for key in ("title", "abstract"):
        spellings = [name for name in names if column_key(name) == key]
        if spellings:
            readable.append(spellings[0])
            moves |= dict.fromkeys(spellings[1:], spellings[0])
    rest = (name for layout in layouts for name in _moved(dict.fromkeys(layout), moves))
    header = dict.fromkeys([*_LEADING, *readable, *(n for n in rest if n not in _TRAILING)])
    return [*header, *_TRAILING], moves


def _moved(fields: dict[str, Any], moves: dict[str, str]) -> dict[str, Any]:
    for source, target in moves.items():
        if source in fields and target not in fields:
            fields[target] = fields.pop(source)
    return fields


def _as_ris(entry: RankedReference) -> list[tuple[str, str]]:
    fields = dict(entry.reference.fields)
    lines = [("TY", as_text(fields.pop("TY", None)) or "JOUR")]
    if entry.reference.dialect == "ris":
        lines += [(tag, value) for tag, values in fields.items() for value in as_strings(values)]
    else:
        for tag in NAMES:
            if name := field_for(tag, fields):
                value = fields.pop(name)
                is_list = tag in ("AU", "KW") and isinstance(value, str)
                lines += [
                    (tag, part.strip())
                    for part in as_strings(value.split(";") if is_list else value)
                ]
        if entry.reference.doi and all(tag != "DO" for tag, _ in lines):
            lines.append(("DO", entry.reference.doi))
        lines += [("N1", f"{name}: {as_text(v)}") for name, v in fields.items() if as_text(v)]
    own = (f"{name}={as_text(value)}" for name, value in entry.own_fields().items())
    return [*lines, ("N1", "spacy-pu: " + "; ".join(own))]


def _cell(value: Any) -> Any:
    return as_text(value) if isinstance(value, list | dict) else value


def _whole_number(value: Any) -> int | None:
    match = re.fullmatch(r"(\d+)(\.0)?", as_text(value).strip())
    return int(match[1]) if match else None
