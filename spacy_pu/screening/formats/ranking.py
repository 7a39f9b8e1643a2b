"""A ranking as a file: writing it, and reading the user's marks when it comes back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_pu.io import decisions
from spacy_pu.io.decisions import LEADING_COLUMNS, RANKING_KEYS, TRAILING_COLUMNS, as_strings
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import staged
from spacy_pu.io.records import NAMES, as_text, field_for
from spacy_pu.io.ris import write_ris
from spacy_pu.io.spreadsheets import Rows, without_formula_guard, write_table
from spacy_pu.io.tables import column_key
from spacy_pu.screening.reference import Reference

RANKING_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ris", ".jsonl")


@dataclass
class RankedReference:
    """A ranked record. `status` is "known", "duplicate", "title only", "unscored" or empty."""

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
            write_table(draft, *_as_table(ranking), {"decision": ["include", "exclude", "maybe"]})


def split_marks(
    fields: dict[str, Any], path: Path, line: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's original fields, and the marks that it has from an earlier ranking."""
    is_csv = "decision" in map(column_key, fields) and suffix_of(path) not in (".xlsx", ".jsonl")
    fields, own = decisions.split_ranking_columns(fields)
    if not own:
        return fields, {}
    if is_csv:
        fields = {without_formula_guard(k): without_formula_guard(v) for k, v in fields.items()}
    return fields, {
        "decision": decisions.parse_mark(as_text(own.get("decision")), path, line),
        "screened_order": _whole_number(own.get("screened order")),
        "earlier_rank": _whole_number(own.get("rank")),
        "source": as_text(own.get("source file")) or str(path),
    }


def _as_object(entry: RankedReference) -> dict[str, Any]:
    reference = entry.reference
    fields = {
        f"original_{name}" if column_key(name) in RANKING_KEYS else name: value
        for name, value in reference.fields.items()
    }
    # Every source gets the same two columns to read, whatever it calls them.
    keys = set(map(column_key, fields))
    readable = {"title": reference.title, "abstract": reference.abstract}
    added = {name: text for name, text in readable.items() if text and not keys & {name, "text"}}
    return entry.own_fields() | added | fields


def _as_table(ranking: Sequence[RankedReference]) -> tuple[list[str], Rows]:
    """Return a header and rows, with one column for all spellings of `title` or `abstract`."""
    records, columns = list(map(_as_object, ranking)), {"title": "", "abstract": ""}
    for fields in records:
        for name in [name for name in fields if column_key(name) in columns]:
            column = columns[column_key(name)] = columns[column_key(name)] or name
            if column not in fields:
                fields[column] = fields.pop(name)
    others = (name for fields in records for name in fields if name not in TRAILING_COLUMNS)
    first = [*LEADING_COLUMNS, *filter(None, columns.values())]
    header = [*dict.fromkeys([*first, *others]), *TRAILING_COLUMNS]
    return header, ([_cell(fields.get(name)) for name in header] for fields in records)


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
    match = re.fullmatch(r"(\d{1,18})(\.0)?", as_text(value).strip())
    return int(match[1]) if match else None
