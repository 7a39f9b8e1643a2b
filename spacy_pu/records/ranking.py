"""Writing a ranking: each record under its own field names, with the ranking's columns."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_pu.io.spreadsheets import check_row_count
from spacy_pu.io.tables import column_key
from spacy_pu.records.decisions import LEADING_COLUMNS, RANKING_KEYS, TRAILING_COLUMNS
from spacy_pu.records.earlier import decision_word
from spacy_pu.records.export import EXPORT_SUFFIXES, shared_fields, without_clashes, write_records
from spacy_pu.records.fields import FIELD_NAMES
from spacy_pu.records.reference import Reference
from spacy_pu.records.values import as_text

RANKING_SUFFIXES = EXPORT_SUFFIXES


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
        """Return the columns that the ranking adds to the record."""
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


def write_ranking(path: Path, ranking: Iterable[RankedReference]) -> None:
    """Write the format that the suffix names. The ranking is walked once."""
    check_row_count(path, len(ranking) if isinstance(ranking, Sized) else 0)
    entries = ((entry.reference, entry.own_fields()) for entry in ranking)
    write_records(path, entries, _as_row, _ordered, is_ranking=True)


def _decision_cell(reference: Reference) -> str:
    value = decision_word(reference)
    reasons = (d.reason for d in reference.earlier_decisions if d.value == value and d.reason)
    return ": ".join(filter(None, (value, ", ".join(dict.fromkeys(reasons)))))


def _as_row(reference: Reference, own: Mapping[str, Any]) -> dict[str, Any]:
    fields = without_clashes(reference.fields, RANKING_KEYS)
    # Every source gets the same columns to read, whatever it calls them.
    filled = {column_key(name) for name, value in fields.items() if as_text(value)}
    if "text" in filled and not reference.title:
        filled.add("abstract")
    shared = shared_fields(reference) | {"retracted": reference.retracted}
    added = {name: value for name, value in shared.items() if value and name not in filled}
    rest = {name: value for name, value in fields.items() if column_key(name) not in added}
    return {**own, **added, **rest}


def _ordered(names: list[str]) -> list[str]:
    spellings = {column_key(name): name for name in reversed(names)}
    shared = (spellings[field] for field in FIELD_NAMES if field in spellings)
    others = (name for name in names if name not in TRAILING_COLUMNS)
    trailing = (name for name in TRAILING_COLUMNS if name in names)
    return list(dict.fromkeys([*LEADING_COLUMNS, *shared, *others, *trailing]))
