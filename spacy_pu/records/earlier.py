"""Reading the decisions that come with records: ours, ASReview's, Rayyan's, or a column's."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from spacy_pu.errors import warn
from spacy_pu.io.tables import column_key
from spacy_pu.records.decisions import is_decision_keyword, parse_decision, split_decision
from spacy_pu.records.fields import Columns
from spacy_pu.records.reference import EarlierDecision, Reference
from spacy_pu.records.values import as_text

_COLUMNS = {
    "decision": ("asreview label", "decision", "screening decision", "included", "include"),
    "reason": ("reason", "exclusion reason", "reason for exclusion", "exclusion reasons"),
    "note": ("asreview note", "exported notes 1", "note"),
    "reviewer": ("reviewer", "asreview user name"),
    # The answers of a finished review, as ASReview's data sets have them.
    "label": ("label included", "final included", "included label", "included final"),
    "notes": ("n1", "notes", "note", "annote", "research notes"),
}
_NOT_SEEN = ("-1", "-1.0", "na", "nan")
_ASREVIEW = re.compile(r"\bASReview_(relevant|irrelevant)\b")
_RAYYAN = re.compile(r"RAYYAN-INCLUSION: *\{([^{}]*)\}")
_RAYYAN_VOTE = re.compile(r'"+([^"]+)"+ *(?:=>|=&gt;|:) *"*(\w+)')
_RAYYAN_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS: *([^|\n<]*)")
_RAYYAN_NOTES = re.compile(r"USER-NOTES: *\{([^\n]*)\}")


class DecisionReader:
    """Reads the decisions of one file's records. Call `warn_of_unread` after the last."""

    def __init__(self, path: Path | str, columns: Columns) -> None:
        self._path, self._columns = path, tuple(columns.items())
        self._unread: list[tuple[int, str]] = []
        self._label_column = ""

    def read(
        self, reference: Reference, own: dict[str, Any], line: int
    ) -> tuple[EarlierDecision, ...]:
        """Return a record's decisions. `own` are the columns that spacy-pu added, which win."""
        names = _match(tuple(reference.fields), self._columns)
        cells = {
            role: next(filter(None, (as_text(reference.fields[n]).strip() for n in found)), "")
            for role, found in names.items()
        }
        details = {role: own.get(role) or cells[role] for role in ("reason", "note", "reviewer")}
        value, reason = parse_decision(as_text(own.get("decision")), self._path, line)
        if not value and cells["decision"].lower() not in ("", *_NOT_SEEN):
            if "decision" in dict(self._columns):
                value, reason = parse_decision(cells["decision"], self._path, line)
            elif decision := split_decision(cells["decision"]):
                value, reason = decision
            else:
                self._unread.append((line, cells["decision"]))
        if value:
            return (EarlierDecision(value, **details | {"reason": reason or details["reason"]}),)
        if cells["label"] and not names["decision"] and not own:
            self._label_column = names["label"][0]
        notes = "\n".join(as_text(reference.fields[name], "\n") for name in names["notes"])
        return _from_notes(notes) or _from_keywords(reference.keywords)

    def warn_of_unread(self) -> None:
        if self._unread:
            line, cell = self._unread[0]
            cause = f"{len(self._unread)} decision(s), such as {cell[:60]!r}, are not counted."
            warn(f"{cause} Write include, exclude or maybe.", self._path, line)
        if name := self._label_column:
            remedy = f"If it should be, name it as the decision column: --column decision={name}."
            warn(f"The column {name!r} is not read as your decisions. {remedy}", self._path)


def agreed_decision(decisions: Iterable[EarlierDecision]) -> bool | None:
    """Return True if all the decisions include, False if all exclude, and otherwise None."""
    values = {decision.value for decision in decisions}
    return True if values == {"include"} else False if values == {"exclude"} else None


@lru_cache(maxsize=4096)
def _match(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, list[str]]:
    keys = {column_key(name): name for name in reversed(names)}
    given = {role: [key] for role, name in columns if (key := column_key(name)) in keys}
    return {
        role: [keys[key] for key in given.get(role, usual) if key in keys]
        for role, usual in _COLUMNS.items()
    }


def _from_notes(notes: str) -> tuple[EarlierDecision, ...]:
    if votes := _RAYYAN.search(notes):
        reasons, remarks = _RAYYAN_REASONS.search(notes), _RAYYAN_NOTES.search(notes)
        decisions = []
        for reviewer, word in _RAYYAN_VOTE.findall(votes[1]):
            value, _ = split_decision(word) or ("", "")
            reason = reasons[1].strip() if reasons and value == "exclude" else ""
            note = _remark(remarks[1], reviewer) if remarks else ""
            decisions += [EarlierDecision(value, reason, note, reviewer)] if value else []
        return tuple(decisions)
    if label := _ASREVIEW.search(notes):
        return (EarlierDecision("include" if label[1] == "relevant" else "exclude"),)
    return ()


def _remark(remarks: str, reviewer: str) -> str:
    """Return one reviewer's notes from Rayyan's `"name"=>["note", "note"]`."""
    own = re.search(rf'"{re.escape(reviewer)}" *(?:=>|:) *\["(.*?)"\]', remarks)
    return own[1].replace('", "', "; ").replace('\\"', '"') if own else ""


def _from_keywords(keywords: Iterable[str]) -> tuple[EarlierDecision, ...]:
    marks = filter(None, (split_decision(word) for word in keywords if is_decision_keyword(word)))
    return tuple(EarlierDecision(*mark) for mark in marks)
