"""Converting between terms and entity_ruler's patterns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.terms.rules import check_case
from spacy_pu.terms.term import KINDS, Term
from spacy_pu.text import is_blank

_CASE_OF_ATTRIBUTE = {"LOWER": "fold", "ORTH": "exact", "TEXT": "exact"}


def term_from_pattern(
    entry: Mapping[str, Any], path: Path | None = None, line: int | None = None
) -> Term:
    """Convert a phrase pattern, or a token pattern that only spells out words."""
    label, pattern, case = entry.get("label"), entry.get("pattern"), entry.get("case", "")
    concept, kind = "" if entry.get("id") is None else str(entry["id"]), entry.get("kind", "")
    kind = kind if kind in KINDS else ""
    if pattern == "" and isinstance(text := entry.get("excluded"), str) and not is_blank(text):
        return Term(text, "", concept, kind=kind, excluded=True)
    if is_rejected := pattern == "" and "rejected" in entry:
        pattern = entry["rejected"]
    if isinstance(pattern, list):
        tokens = [item for token in pattern if isinstance(token, dict) for item in token.items()]
        cases = {_CASE_OF_ATTRIBUTE.get(attribute.upper(), "") for attribute, _ in tokens}
        if len(tokens) != len(pattern) or "" in cases or any(type(w) is not str for _, w in tokens):
            cause = f"The token pattern {pattern} uses more than plain ORTH, TEXT or LOWER strings."
            raise InputError(cause, "Write it as a phrase, or give it to entity_ruler.", path, line)
        pattern = " ".join(word for _, word in tokens)
        case = cases.pop() if len(cases) == 1 else "smart"
    if (
        not (isinstance(label, str) and isinstance(pattern, str))
        or is_blank(label)
        or is_blank(pattern)
    ):
        cause = f"The pattern {dict(entry)} lacks a label or a text."
        raise InputError(cause, 'Write it as {"label": "DRUG", "pattern": "aspirin"}.', path, line)
    if len(pattern) > limits.MAX_TERM_CHARACTERS:
        raise limits.over_limit("term", limits.MAX_TERM_CHARACTERS, path, line)
    if case:
        check_case(case, path, line)
    confirmed, no_concept = (entry.get(key) is True for key in ("confirmed", "no_concept"))
    return Term(pattern, label, concept, case, is_rejected, confirmed, kind, no_concept=no_concept)


def term_to_pattern(term: Term) -> dict[str, Any]:
    """Convert a term. A rejected or excluded one gets an empty pattern, which never matches."""
    pattern = {"label": term.label, "pattern": "" if term.rejected or term.excluded else term.text}
    optional = {"id": term.id, "case": term.case, "confirmed": term.confirmed, "kind": term.kind}
    optional["rejected"] = term.rejected and term.text
    optional["excluded"] = term.excluded and term.text
    optional["no_concept"] = term.no_concept
    return pattern | {key: value for key, value in optional.items() if value}
