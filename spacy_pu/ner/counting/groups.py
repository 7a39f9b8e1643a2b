"""Grouping documents by their own fields, such as a patient or a year."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.tables import column_key
from spacy_pu.ner.counting.reading import TaggedDocument
from spacy_pu.records.fields import FIELD_NAMES, YEAR, Fields
from spacy_pu.records.values import as_text

# For each field, a form of its value that sorts P2 before P10, and the value.
Group = tuple[tuple[str, str], ...]

_FIELDS_SHOWN = 20
_NUMBER = re.compile(r"\d+")


class Groups:
    """Gives each document its group. A field is named as in the file, or by its usual name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(dict.fromkeys(names))
        self._missing = dict.fromkeys(self.names, 0)
        self._documents = 0
        self._seen: dict[str, None] = {}

    def __call__(self, document: TaggedDocument) -> Group:
        if not self.names:
            return ()
        self._documents += 1
        values = [_value(document, name) for name in self.names]
        for name, value in zip(self.names, values, strict=True):
            if not value:
                self._missing[name] += 1
                self._seen |= dict.fromkeys(document.fields or ()) if len(self._seen) < 100 else {}
        return tuple((_sortable(value), value) for value in values)

    def check(self) -> None:
        """Refuse a field that no document has, and say if some lack it."""
        for name, missing in self._missing.items():
            if missing and missing == self._documents:
                known = ", ".join(["document", *self._seen][:_FIELDS_SHOWN])
                hint = " A date must have a year of four digits." * (column_key(name) == "year")
                cause = f"No document has a value for {name!r}."
                raise InputError(cause, f"The fields are: {known}.{hint}")
            if missing:
                warn(f"{missing:,} document(s) have no {name}. They are counted as one group.")


def group_values(group: Group) -> list[str]:
    """A group's value for each field."""
    return [value for _, value in group]


def _sortable(value: str) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(20), value.casefold())


def _value(document: TaggedDocument, name: str) -> str:
    fields, key = document.fields or {}, column_key(name)
    if own := _matching(tuple(fields), name):
        return _as_text(fields[own])
    if key == "document":
        return str(document.number)
    if key == "year":
        return _year(fields)
    return Fields(fields, "", {}).first(key) if key in FIELD_NAMES else ""


@lru_cache(maxsize=1000)
def _matching(names: tuple[str, ...], name: str) -> str:
    """The field of this name in any letter case, or with the prefix that a table gave it."""
    keys, key = {column_key(one): one for one in reversed(names)}, column_key(name)
    return name if name in names else keys.get(key) or keys.get(f"document {key}", "")


def _year(fields: Mapping[str, Any]) -> str:
    """The year of a publication, or of the document's only date."""
    if year := Fields(fields, "", {}).find("year", YEAR):
        return year
    dates = [value for name, value in fields.items() if "date" in column_key(name).split()]
    match = YEAR.search(as_text(dates[0])) if len(dates) == 1 else None
    return match[0] if match else ""


def _as_text(value: Any) -> str:
    """A value as text. pandas writes 12.0 in a column of numbers that has gaps."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return as_text(value).strip()
