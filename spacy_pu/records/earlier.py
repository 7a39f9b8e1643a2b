"""Reading the decisions that come with records: ours, ASReview's, Rayyan's, or a column's."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.tables import column_key
from spacy_pu.records.decisions import (
    NOTE_KEYS,
    is_decision_keyword,
    parse_decision,
    split_decision,
)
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
    "notes": NOTE_KEYS,
    "abstrackr": ("internal id",),
}
DECISION_KEYS = {
    key for role in ("decision", "reason", "note", "reviewer") for key in _COLUMNS[role]
}
_USUAL = _COLUMNS["decision"] + _COLUMNS["label"]
_ABSTRACKR = {"1": "include", "0": "maybe", "-1": "exclude"}
_NOT_SEEN = ("-1", "-1.0", "na", "nan")
_ASREVIEW = re.compile(r"\bASReview_(relevant|irrelevant)\b")
_ASREVIEW_DETAIL = re.compile(r"\basreview_(note|user_name): *(.*)")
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

    def read(self, reference: Reference, own: dict[str, Any], line: int) -> None:
        """Set a record's decisions, and what it has from a ranking's columns, which are `own`."""
        names = _match(tuple(reference.fields), self._columns)
        cells = {
            role: next(filter(None, (as_text(reference.fields[n]).strip() for n in found)), "")
            for role, found in names.items()
        }
        details = {role: own.get(role) or cells[role] for role in ("reason", "note", "reviewer")}
        ours = parse_decision(as_text(own.get("decision")), self._path, line)
        value, reason = ours if ours[0] else self._from_cell(cells["decision"], names, line)
        notes = "\n".join(as_text(reference.fields[name], "\n") for name in names["notes"])
        decisions = from_notes(notes)
        # Another tool's marks came after our note, unless the note lists them.
        is_later = own.get("in note") and decisions and summary(decisions) != own.get("replaces")
        if is_later and not any(one.reviewer or one.note for one in decisions):
            is_later = decisions[0].value != value
        if value and not is_later:
            decisions = (
                EarlierDecision(value, **details | {"reason": reason or details["reason"]}),
            )
        elif cells["label"] and not names["decision"] and not own:
            self._label_column = names["label"][0]
        reference.earlier_decisions = decisions or _from_keywords(reference.keywords)
        reference.decision = agreed_decision(reference.earlier_decisions)
        _set_ranking_marks(reference, own, ours[0])

    def _from_cell(self, cell: str, names: dict[str, list[str]], line: int) -> tuple[str, str]:
        is_named = bool(cell) and "decision" in dict(self._columns)
        if is_named and names["abstrackr"]:
            return _ABSTRACKR.get(cell.removesuffix(".0"), ""), ""
        is_usual = not is_named or column_key(names["decision"][0]) in _USUAL
        if cell in ("-1", "-1.0") and not is_usual:
            cause = "-1 means exclude in some tools, and not yet read in others."
            remedy = "Write include, exclude or maybe in that column, or leave the cell empty."
            raise InputError(cause, remedy, self._path, line)
        if cell.lower() in ("", *_NOT_SEEN):
            return "", ""
        if is_named:
            return parse_decision(cell, self._path, line)
        if not (decision := split_decision(cell)):
            self._unread.append((line, cell))
        return decision or ("", "")

    def warn_of_unread(self) -> None:
        """Warn of cells and columns that look like decisions, but were not read as any."""
        if self._unread:
            line, cell = self._unread[0]
            cause = f"{len(self._unread)} decision(s), such as {cell[:60]!r}, are not counted."
            warn(f"{cause} Write include, exclude or maybe.", self._path, line)
        if name := self._label_column:
            cause = f"The column {name!r} is not read as your decisions. If it should be,"
            remedy = f"name it as the decision column: --column decision={name}."
            on_page = "give it as the decision under “Name the columns”."
            warn(cause, self._path, remedy=remedy, page_remedy=on_page)


def _set_ranking_marks(reference: Reference, own: dict[str, Any], own_decision: str) -> None:
    # A row that was pasted under a ranking has none of these, and is from a new search.
    if not any(as_text(own.get(key)) for key in ("rank", "score", "selected", "source file")):
        return
    is_elsewhere = reference.earlier_decisions and decision_word(reference) != own_decision
    reference.screened_order = 0 if is_elsewhere else _whole_number(own.get("screened order"))
    reference.earlier_rank = _whole_number(own.get("rank"))
    reference.earlier_status = as_text(own.get("status")).strip()
    reference.search = _whole_number(own.get("search number")) or 1
    reference.source = as_text(own.get("source file")) or reference.source


def _whole_number(value: Any) -> int | None:
    match = re.fullmatch(r"(\d{1,18})([.,]0+)?", as_text(value).strip())
    return int(match[1]) if match else None


def decision_word(reference: Reference) -> str:
    """Return include or exclude, maybe if the record's decisions say neither, or nothing."""
    undecided = "maybe" if reference.earlier_decisions else ""
    return {True: "include", False: "exclude", None: undecided}[reference.decision]


def summary(decisions: Iterable[EarlierDecision]) -> str:
    """Describe another tool's marks, so that a later change to them can be told."""
    return ", ".join(f"{one.reviewer} {one.value}".strip() for one in decisions)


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


def from_notes(notes: str) -> tuple[EarlierDecision, ...]:
    """Return the decisions that Rayyan or ASReview wrote in a record's notes."""
    if votes := _RAYYAN.search(notes):
        reasons, remarks = _RAYYAN_REASONS.search(notes), _RAYYAN_NOTES.search(notes)
        decisions = []
        for reviewer, word in _RAYYAN_VOTE.findall(votes[1]):
            value, _ = split_decision(word) or ("", "")
            # PRISMA counts one reason for each exclusion, so any others go in the note.
            listed = reasons[1] if reasons and value == "exclude" else ""
            reason, _, others = map(str.strip, listed.partition(","))
            remark = _remark(remarks[1], reviewer) if remarks else ""
            note = "; ".join(filter(None, (remark, others and f"Also: {others}")))
            decisions += [EarlierDecision(value, reason, note, reviewer)] if value else []
        return tuple(decisions)
    if label := _ASREVIEW.search(notes):
        value = "include" if label[1] == "relevant" else "exclude"
        details = {name: _unquoted(text) for name, text in _ASREVIEW_DETAIL.findall(notes)}
        return (EarlierDecision(value, "", details.get("note", ""), details.get("user_name", "")),)
    return ()


def _unquoted(text: str) -> str:
    """Read a value that ASReview wrote as JSON."""
    try:
        value = json.JSONDecoder().raw_decode(text)[0]
    except (ValueError, RecursionError):
        return text.strip()
    return value if isinstance(value, str) else ""


def _remark(remarks: str, reviewer: str) -> str:
    """Return one reviewer's notes from Rayyan's `"name"=>["note", "note"]`."""
    own = re.search(rf'"{re.escape(reviewer)}" *(?:=>|:) *\["(.*?)"\]', remarks)
    return own[1].replace('", "', "; ").replace('\\"', '"') if own else ""


def _from_keywords(keywords: Iterable[str]) -> tuple[EarlierDecision, ...]:
    marks = filter(None, (split_decision(word) for word in keywords if is_decision_keyword(word)))
    return tuple(EarlierDecision(*mark) for mark in marks)
