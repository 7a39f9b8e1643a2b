"""One bibliographic record, with the same fields whatever its source, and merging duplicates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from spacy_pu.records.fields import FIELD_NAMES, Fields

# How databases mark a title. "Retraction: ..." is the notice, which is another publication.
RETRACTED_TITLE = re.compile(
    r"^\W*(?:RETRACTED(?: ARTICLE)?\b|(?i:retracted(?: article)?)(?= ?[:\])]))\W*"
    r"|[(\[](?i:retracted(?: article\b.*| in\b.*|[)\]]\W*$)|retraction in\b.*)"
)
_FILLED_IN = {*FIELD_NAMES, "kind"} - {"authors", "keywords"}


@dataclass(frozen=True)
class EarlierDecision:
    """A screening decision that came with a record. `value` is include, exclude or maybe."""

    value: str
    reason: str = ""
    note: str = ""
    reviewer: str = ""


@dataclass
class Reference:
    """One bibliographic record.

    fields: all that the file had for it, under the file's own names.
    dialect: the format whose tags those names are (ris, nbib or wos), if any.
    decision: whether it is included, if its `earlier_decisions` agree on include or exclude.
    screened_order, earlier_rank, earlier_status, search: set only in a ranking that comes back.
        A screened_order of 0 says that the decision was not made in the ranking's order.
    ranking_size: how many records that ranking had to screen.
    kind: the RIS type, such as JOUR or CHAP.
    copies: the records that this one was merged from, each with its own fields.
    """

    title: str
    abstract: str = ""
    doi: str = ""
    year: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    dialect: str = ""
    source: str = ""
    decision: bool | None = None
    screened_order: int | None = None
    earlier_rank: int | None = None
    authors: tuple[str, ...] = ()
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    pmid: str = ""
    keywords: tuple[str, ...] = ()
    url: str = ""
    kind: str = ""
    earlier_decisions: tuple[EarlierDecision, ...] = ()
    search: int | None = None
    earlier_status: str = ""
    ranking_size: int | None = None
    copies: tuple["Reference", ...] = field(default=(), compare=False, repr=False)

    @property
    def retracted(self) -> bool:
        """Whether the title or a field of any copy marks the publication as retracted."""
        if self.copies:
            return any(copy.retracted for copy in self.copies)
        is_marked = bool(RETRACTED_TITLE.search(self.title))
        return is_marked or Fields(self.fields, self.dialect, {}).is_retracted()

    @property
    def text(self) -> str:
        """The title and the abstract, on two lines."""
        return "\n".join(part for part in (self.title, self.abstract) if part)

    def to_dict(self) -> dict[str, Any]:
        """Return the filled attributes as values that JSON can hold."""
        decisions = [dict(vars(decision)) for decision in self.earlier_decisions]
        values = vars(self) | {"copies": None, "earlier_decisions": decisions}
        return {name: v for name, v in values.items() if v not in ("", None, (), [], {})}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Reference":
        """Rebuild a record from the result of `to_dict`."""
        decisions = values.get("earlier_decisions", ())
        restored: dict[str, Any] = {
            "title": "",
            **values,
            "authors": tuple(values.get("authors", ())),
            "keywords": tuple(values.get("keywords", ())),
            "earlier_decisions": tuple(EarlierDecision(**decision) for decision in decisions),
        }
        return cls(**restored)


def agreed_decision(decisions: Iterable[EarlierDecision]) -> bool | None:
    """Return True if all the decisions include, False if all exclude, and otherwise None."""
    values = {decision.value for decision in decisions}
    return True if values == {"include"} else False if values == {"exclude"} else None


def merge_references(records: Sequence[Reference]) -> Reference:
    """Return the longest record, with its gaps filled from the others and all their decisions.

    The title is one that is marked as retracted, if there is any.
    """
    # Ties go by the text, so that every round picks the one whose vector is cached.
    records = sorted(records, key=lambda record: (len(record.text), record.text), reverse=True)
    values: dict[str, Any] = {
        name: next(filter(None, (getattr(record, name) for record in records)), "")
        for name in _FILLED_IN
    }
    titles = (record.title for record in records)
    values["title"] = next(filter(RETRACTED_TITLE.search, titles), values["title"])
    fields = dict(records[0].fields)
    for record in records[1:]:
        fields |= {name: value for name, value in record.fields.items() if not fields.get(name)}
    keywords = {word.casefold(): word for record in records[::-1] for word in record.keywords}
    decisions = tuple(dict.fromkeys(d for record in records for d in record.earlier_decisions))
    for name in ("screened_order", "earlier_rank", "search"):
        values[name] = min({getattr(record, name) for record in records} - {None}, default=None)
    return replace(
        records[0],
        **values,
        fields=fields,
        copies=tuple(copy for record in records for copy in record.copies or [record]),
        authors=max((record.authors for record in records), key=len),
        keywords=tuple(keywords.values()),
        earlier_decisions=decisions,
        decision=agreed_decision(decisions) if decisions else records[0].decision,
    )
