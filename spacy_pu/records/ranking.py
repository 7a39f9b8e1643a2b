"""A ranking as a file: writing it, and reading the user's marks when it comes back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import staged
from spacy_pu.io.spreadsheets import Rows, without_formula_guard, write_table
from spacy_pu.io.tables import column_key
from spacy_pu.records.decisions import (
    LEADING_COLUMNS,
    RANKING_KEYS,
    TRAILING_COLUMNS,
    as_note,
    as_strings,
    split_ranking_columns,
)
from spacy_pu.records.export import EXPORT_SUFFIXES, as_cell, ris_lines, shared_fields
from spacy_pu.records.fields import FIELD_NAMES, names_for, tag_dialect, to_reference
from spacy_pu.records.reference import Reference
from spacy_pu.records.tagged import write_ris
from spacy_pu.records.values import as_text

RANKING_SUFFIXES = EXPORT_SUFFIXES
_RIS_TAG = re.compile(r"[A-Z][A-Z0-9]")
_PEOPLE_TAGS = ("A2", "A3", "A4", "ED")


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
        search = self.reference.search
        return {
            "decision": _decision_cell(self.reference),
            "rank": self.rank,
            "score": self.score,
            "selected": self.selected,
            "status": self.status,
            "duplicate_of": self.duplicate_of,
            "screened_order": self.reference.screened_order,
            **({"search_number": search} if search else {}),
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


def split_marks(fields: dict[str, Any], path: Path | str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's original fields, and by column key those that spacy-pu added."""
    rest, own = split_ranking_columns(fields)
    is_ours = own or "record_type" in fields  # a ranking, or an export
    if is_ours and suffix_of(Path(path)) in (".csv", ".tsv", ".txt"):
        rest = {without_formula_guard(k): without_formula_guard(v) for k, v in rest.items()}
    return rest, own


def ranking_marks(own: dict[str, Any], *, is_decided: bool) -> dict[str, Any]:
    """Return the attributes that a record has from an earlier ranking."""
    # A row that was pasted under a ranking has none of these, and is from a new search.
    if not any(as_text(own.get(key)) for key in ("rank", "score", "selected", "source file")):
        return {}
    is_decided_elsewhere = is_decided and not as_text(own.get("decision")).strip()
    marks = {
        "screened_order": 0 if is_decided_elsewhere else _whole_number(own.get("screened order")),
        "earlier_rank": _whole_number(own.get("rank")),
        "search": _whole_number(own.get("search number")) or 1,
        "source": as_text(own.get("source file")) or None,
    }
    return {name: value for name, value in marks.items() if value is not None}


def _decision_cell(reference: Reference) -> str:
    undecided = "maybe" if reference.earlier_decisions else ""
    value = {True: "include", False: "exclude", None: undecided}[reference.decision]
    reasons = (d.reason for d in reference.earlier_decisions if d.value == value and d.reason)
    return ": ".join(filter(None, (value, ", ".join(dict.fromkeys(reasons)))))


def _as_object(entry: RankedReference) -> dict[str, Any]:
    reference = entry.reference
    fields = {
        f"original_{name}" if column_key(name) in RANKING_KEYS else name: value
        for name, value in reference.fields.items()
    }
    # Every source gets the same columns to read, whatever it calls them.
    filled = {column_key(name) for name, value in fields.items() if as_text(value)}
    if "text" in filled and not reference.title:
        filled.add("abstract")
    added = {n: v for n, v in shared_fields(reference).items() if v and n not in filled}
    rest = {name: value for name, value in fields.items() if column_key(name) not in added}
    return entry.own_fields() | added | rest


def _as_table(ranking: Sequence[RankedReference]) -> tuple[list[str], Rows]:
    """Return a header and rows, with one column for all spellings of a name like `title`."""
    records, columns = list(map(_as_object, ranking)), dict.fromkeys(FIELD_NAMES, "")
    for fields in records:
        for name in [name for name in fields if column_key(name) in columns]:
            column = columns[column_key(name)] = columns[column_key(name)] or name
            if column not in fields:
                fields[column] = fields.pop(name)
    names = dict.fromkeys(name for fields in records for name in fields)
    first = [*LEADING_COLUMNS, *filter(None, columns.values())]
    others = (name for name in names if name not in TRAILING_COLUMNS)
    header = [*dict.fromkeys([*first, *others]), *(n for n in TRAILING_COLUMNS if n in names)]
    return header, ([as_cell(fields.get(name)) for name in header] for fields in records)


def _as_ris(entry: RankedReference) -> list[tuple[str, str]]:
    reference = entry.reference
    if reference.dialect == "ris":
        fields = {"TY": ""} | reference.fields
        fields["TY"] = fields["TY"] or "JOUR"
        lines = [(tag, value) for tag, values in fields.items() for value in as_strings(values)]
    else:
        lines = [*ris_lines(reference), *_other_lines(reference)]
    return [*lines, ("N1", as_note(entry.own_fields()))]


def _other_lines(reference: Reference) -> list[tuple[str, str]]:
    """Return the fields that `ris_lines` lacks: under their own RIS tags, or else as notes."""
    dialect = reference.dialect or tag_dialect(reference.fields)
    written = {value for _, value in ris_lines(reference)}
    repeats = _repeated_names(reference, dialect)
    lines = []
    for name, value in reference.fields.items():
        if name in repeats or not (text := as_text(value)):
            continue
        is_tag = dialect == "ris" and _RIS_TAG.fullmatch(name) and name != "ER"
        if is_tag and not (name == "AN" and reference.pmid):
            parts = text.split("; ") if name in (*_PEOPLE_TAGS, "UR") else [text]
            lines += [(name, part) for part in parts if name != "UR" or part not in written]
        elif text not in written or len(text) < 8:  # a short value may be equal by chance
            lines.append(("N1", f"{name}: {text}"))
    return lines


def _repeated_names(reference: Reference, dialect: str) -> set[str]:
    """Return the names of the fields that say what the shared fields say."""
    fields, names = reference.fields, set()
    for field in ("authors", "keywords", "pages", "last page", "volume", "issue"):
        names.update(names_for(field, fields, dialect))
    for field in ("title", "abstract", "year", "journal", "doi", "pmid"):
        for name in names_for(field, fields, dialect):
            alone = getattr(to_reference({field: fields[name]}, ""), field)
            # A table joins a repeated tag's values with semicolons.
            is_same = alone.replace("; ", " ") == getattr(reference, field).replace("; ", " ")
            is_fuller_date = field == "year" and name != "PY" and as_text(fields[name]) != alone
            if alone and is_same and not is_fuller_date:
                names.add(name)
    if reference.pages == as_text(fields.get(number := "C7" if dialect == "ris" else "AR")):
        names.add(number)
    return names | {"TY"}


def _whole_number(value: Any) -> int | None:
    match = re.fullmatch(r"(\d{1,18})([.,]0+)?", as_text(value).strip())
    return int(match[1]) if match else None
