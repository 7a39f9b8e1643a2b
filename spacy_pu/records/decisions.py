"""Reading the decisions that come with records: ours, ASReview's, Rayyan's, or a column's.

- A column holds include, exclude or maybe, also written as 1 and 0 or yes and no. In a known tool's
  column -1 is not yet read. In Abstrackr's, 1 is include, 0 is maybe and -1 is exclude.
- ASReview's RIS has the notes `ASReview_relevant` and `ASReview_irrelevant`.
- Rayyan's RIS and CSV have each reviewer's vote, with reasons and notes.
- If an RIS file of ours was screened further in Rayyan or ASReview, that tool's decisions stand.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from spacy_pu.errors import InputError, warn
from spacy_pu.io.tables import column_key
from spacy_pu.records.fields import Columns
from spacy_pu.records.reference import EarlierDecision, Reference, agreed_decision
from spacy_pu.records.values import as_strings, as_text

LEADING_COLUMNS = ("decision", "rank", "score", "selected", "status", "duplicate_of")
CHECK_COLUMN = "stop_check"
SIZE_COLUMN = "ranking_size"
TRAILING_COLUMNS = (CHECK_COLUMN, "screened_order", "search_number", SIZE_COLUMN, "source_file")
RANKING_KEYS = {column_key(name) for name in LEADING_COLUMNS + TRAILING_COLUMNS}

_NOTE_PREFIX = "spacy-pu: "
_DISTINCTIVE_KEYS = {"duplicate of", "screened order", "source file"}
# Zotero wraps a note in HTML, and Rayyan joins its own to it.
_NOTE = re.compile(
    rf"(?:^|; | \| )(?:<p>)?{_NOTE_PREFIX}(?=\w+=)(.*?)(?:</p>|(?= \| (?:RAYYAN-|USER-NOTES))|$)",
    re.M,
)
_NOTE_FIELD = re.compile(r"(?:^|; )(\w+)=")
_WORDS = {
    "include": "include, included, yes, y, 1, 1.0, true, relevant, accept",
    "exclude": "exclude, excluded, no, n, 0, 0.0, false, irrelevant, reject, not relevant",
    "maybe": "maybe, unsure, unclear, ?",
    "": "undecided, not seen",
}
_VALUES = {"": ""} | {word: value for value, words in _WORDS.items() for word in words.split(", ")}
_BEFORE_REASON = re.compile(r"[:;(–—]|(?<!\d),|,(?!\d)|\s-")
_COLUMNS = {
    "decision": ("asreview label", "decision", "screening decision", "included", "include"),
    "reason": ("reason", "exclusion reason", "reason for exclusion", "exclusion reasons"),
    "decided by": ("decided by",),
    "status": ("status",),
    "note": ("asreview note", "exported notes 1", "note"),
    "reviewer": ("reviewer", "asreview user name"),
    # The answers of a finished review, as ASReview's data sets have them.
    "label": ("label included", "final included", "included label", "included final"),
    "notes": ("n1", "notes", "note", "annote", "research notes", "rn"),
    "abstrackr": ("internal id",),
}
DECISION_ROLES = ("decision", "reason", "note", "reviewer")
DECISION_KEYS = {key for role in DECISION_ROLES for key in _COLUMNS[role]}
_USUAL = _COLUMNS["decision"] + _COLUMNS["label"]
_ABSTRACKR = {"1": "include", "0": "maybe", "-1": "exclude"}
_NOT_SEEN = ("-1", "-1.0", "na", "nan")
_ASREVIEW = re.compile(r"\bASReview_(relevant|irrelevant)\b")
_ASREVIEW_DETAIL = re.compile(r"\basreview_(note|user_name): *(.*)")
_RAYYAN = re.compile(r"RAYYAN-INCLUSION: *\{([^{}]*)\}")
_RAYYAN_VOTE = re.compile(r'"+([^"]+)"+ *(?:=>|=&gt;|:) *"*(\w+)')
_RAYYAN_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS: *([^|\n<]*)")
_RAYYAN_NOTES = re.compile(r"USER-NOTES: *\{([^\n]*)\}")


def split_decision(cell: str) -> tuple[str, str] | None:
    """Return include, exclude, maybe or "", and the reason after it. None is no decision word."""
    word, *rest = _BEFORE_REASON.split(cell.strip(), maxsplit=1)
    word = normalize("NFKC", word).strip().lower().removesuffix(".")
    value, reason = _VALUES.get(word), "".join(rest).strip()
    if reason.count(")") > reason.count("("):
        reason = reason.removesuffix(")")
    return None if value is None or (reason and not value) else (value, reason)


def parse_decision(cell: str, path: Path | str | None, line: int | None) -> tuple[str, str]:
    """Like `split_decision`, but a cell that holds no decision is an error."""
    if (decision := split_decision(cell)) is None:
        remedy = "Write yes or no (or include or exclude), or leave it empty."
        raise InputError(f"{cell.strip().lower()!r} is not a decision.", remedy, path, line)
    return decision


def parse_mark(cell: str, path: Path | str | None, line: int | None) -> bool | None:
    """Return True for include, False for exclude, and None for maybe or an empty cell."""
    return {"include": True, "exclude": False}.get(parse_decision(cell, path, line)[0])


def is_ranking(keys: Collection[str]) -> bool:
    """Whether these column keys are a ranking's. Users delete those that they have no use for."""
    found = RANKING_KEYS.intersection(keys)
    is_trimmed = len(found) + len(found & _DISTINCTIVE_KEYS) >= 5
    return is_trimmed or found >= {"decision", "rank", "selected"}


def split_ranking_columns(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a record's own fields, and by column key those that spacy-pu added, if any.

    `in note` is true among those if the decision stands in a note, which other tools pass on.
    """
    keys = {name: column_key(name) for name in fields}
    if is_ranking(keys.values()):
        added = {key: fields[name] for name, key in keys.items() if key in RANKING_KEYS}
        return {name: v for name, v in fields.items() if keys[name] not in added}, added
    for name in (name for name, key in keys.items() if key in _COLUMNS["notes"]):
        notes = as_strings(fields[name])
        if note := next(filter(None, map(_NOTE.search, notes)), None):
            break
    else:
        return fields, {}
    parts = _NOTE_FIELD.split(note[1])
    added = dict(zip(map(column_key, parts[1::2]), parts[2::2], strict=True)) | {"in note": True}
    others = (_NOTE.sub("", other).removeprefix(" | ") for other in notes)
    rest = fields | {name: list(filter(None, others))}
    keywords = as_strings(fields.get("KW"))
    if marks := [keyword for keyword in keywords if is_decision_keyword(keyword)]:
        added |= {"decision": marks[-1], "in note": False}  # a reference manager's user decided
        rest["KW"] = [keyword for keyword in keywords if keyword not in marks]
    return {tag: value for tag, value in rest.items() if value != []}, added


def is_decision_keyword(keyword: str) -> bool:
    """Whether a keyword is include, exclude or maybe, perhaps with a reason."""
    return keyword.partition(":")[0].strip().lower() in ("include", "exclude", "maybe")


def as_note(fields: Mapping[str, Any]) -> str:
    """Write fields as the RIS note that `split_ranking_columns` reads."""
    values = {re.sub(r"\W+", "_", name): as_text(value) for name, value in fields.items()}
    # Text that looks like the start of another field gets a space before its equals sign.
    safe = {name: re.sub(r"(;\s\w+)=", r"\1 =", text) for name, text in values.items()}
    return _NOTE_PREFIX + "; ".join(f"{name}={text}" for name, text in safe.items())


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
        voters = own.get("decided by") or cells["decided by"]
        ours = parse_decision(as_text(own.get("decision")), self._path, line)
        value, reason = ours if ours[0] else self._from_cell(cells["decision"], names, line)
        notes = "\n".join(as_text(reference.fields[name], "\n") for name in names["notes"])
        decisions = from_notes(notes)
        # Another tool's marks came after our note, unless the note lists them.
        is_later = own.get("in note") and decisions and summary(decisions) != own.get("replaces")
        if is_later and not any(one.reviewer or one.note for one in decisions):
            is_later = decisions[0].value != value
        if value and not is_later:
            details["reason"] = reason or details["reason"]
            decisions = _as_voted(EarlierDecision(value, **details), voters)
        elif cells["label"] and not names["decision"] and not own:
            self._label_column = names["label"][0]
        keywords = map(split_decision, filter(is_decision_keyword, reference.keywords))
        reference.earlier_decisions = decisions or tuple(EarlierDecision(*k) for k in keywords if k)
        reference.decision = agreed_decision(reference.earlier_decisions)
        _set_ranking_marks(reference, own, ours[0])
        status = own.get("status") or (cells["status"] if names["decided by"] else "")
        if as_text(status).lower() == "seed":  # as in a review's export
            reference.earlier_status = "known"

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


def _as_voted(decision: EarlierDecision, voters: str) -> tuple[EarlierDecision, ...]:
    """Return each reviewer's decision, from a cell like "A; B" or "A: include; B: exclude"."""
    decisions = []
    for voter in filter(None, map(str.strip, voters.split(";") if not decision.reviewer else ())):
        name, _, word = voter.rpartition(":")
        if not (name and (value := _VALUES.get(word.strip().lower()))):
            name, value = voter, decision.value
        reason = decision.reason if value in (decision.value, "exclude") else ""
        decisions.append(EarlierDecision(value, reason, decision.note, name.strip()))
    return tuple(decisions) or (decision,)


def _set_ranking_marks(reference: Reference, own: dict[str, Any], own_decision: str) -> None:
    # A row that was pasted under a ranking has none of these, and is from a new search.
    if not any(as_text(own.get(key)) for key in ("rank", "score", "selected", "source file")):
        return
    is_out_of_order = reference.earlier_decisions and decision_word(reference) != own_decision
    reference.screened_order = 0 if is_out_of_order else _whole_number(own.get("screened order"))
    reference.earlier_rank = _whole_number(own.get("rank"))
    reference.ranking_size = _whole_number(own.get("ranking size"))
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
    """Describe another tool's marks, so that a later change to them can be detected."""
    return ", ".join(f"{one.reviewer} {one.value}".strip() for one in decisions)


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
