"""Merging the records of one publication into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spacy_pu.records.earlier import agreed_decision
from spacy_pu.records.reference import RETRACTED_TITLE, Reference

_FILLED_IN = ("title", "doi", "pmid", "year", "journal", "volume", "issue", "pages", "url", "kind")


def merge_references(records: Sequence[Reference]) -> Reference:
    """Return the fullest record, with its gaps filled from the others and all their decisions.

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
        abstract=next((record.abstract for record in records if record.abstract), ""),
        authors=max((record.authors for record in records), key=len),
        keywords=tuple(keywords.values()),
        earlier_decisions=decisions,
        decision=agreed_decision(decisions) if decisions else records[0].decision,
    )
