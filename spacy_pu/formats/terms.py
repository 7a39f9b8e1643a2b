"""Term lists: a table, a folder of LABEL.txt files, or entity_ruler patterns."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.formats.jsonl import parse_jsonl
from spacy_pu.formats.tables import is_workbook, read_table
from spacy_pu.formats.text import PathLike, read_text, split_lines, visible_files
from spacy_pu.matching.matcher import check_case
from spacy_pu.matching.words import is_blank
from spacy_pu.records import Term

_TERM_COLUMNS = ("term", "terms", "pattern", "name")
_LABEL_COLUMNS = ("label", "labels", "type", "category")
_CASE_OF_ATTRIBUTE = {"LOWER": "fold", "ORTH": "exact", "TEXT": "exact"}
_FORMS = "Give a table with `term` and `label` columns, JSONL patterns or a folder of LABEL.txt."


def read_terms(source: PathLike) -> list[Term]:
    path = Path(source)
    if path.is_dir():
        terms = list(_read_folder(path))
    elif path.suffix.lower() in (".jsonl", ".json") and not is_workbook(path):
        lines = parse_jsonl(read_text(path), path)
        terms = [term_from_pattern(pattern, path, line) for line, pattern in lines]
    else:
        terms = list(_read_table(path))
    if not terms:
        raise InputError("There are no terms here.", _FORMS, path)
    return terms


def term_from_pattern(
    entry: Mapping[str, Any], path: Path | None = None, line: int | None = None
) -> Term:
    """An entity_ruler pattern as a term. Token patterns may only spell out words."""
    label, pattern, case = entry.get("label"), entry.get("pattern"), entry.get("case", "")
    if isinstance(pattern, list):
        tokens = [item for token in pattern if isinstance(token, dict) for item in token.items()]
        cases = {_CASE_OF_ATTRIBUTE.get(attribute.upper(), "") for attribute, _ in tokens}
        if len(tokens) != len(pattern) or "" in cases or any(type(w) is not str for _, w in tokens):
            cause = f"The token pattern {pattern} uses more than plain ORTH, TEXT or LOWER strings."
            raise InputError(cause, "Write it as a phrase, or give it to entity_ruler.", path, line)
        pattern = " ".join(word for _, word in tokens)
        case = cases.pop() if len(cases) == 1 else "smart"
    if not (isinstance(label, str) and isinstance(pattern, str)) or any(
        map(is_blank, (label, pattern))
    ):
        cause = f"The pattern {dict(entry)} lacks a label or a text."
        raise InputError(cause, 'Write it as {"label": "DRUG", "pattern": "aspirin"}.', path, line)
    if case:
        check_case(case, path, line)
    identifier = entry.get("id")
    return Term(pattern, label, "" if identifier is None else str(identifier), case)


def term_to_pattern(term: Term) -> dict[str, str]:
    pattern = {"label": term.label, "pattern": term.text, "id": term.id, "case": term.case}
    return {key: value for key, value in pattern.items() if value}


def _read_folder(folder: Path) -> Iterator[Term]:
    for path in visible_files(folder):
        if path.suffix.lower() == ".txt":
            lines = [line.strip() for line in split_lines(read_text(path)) if not is_blank(line)]
            if not lines:
                raise InputError("This label has no terms.", "Add some, or remove the file.", path)
            yield from (Term(line, path.stem) for line in lines)


def _read_table(path: Path) -> Iterator[Term]:
    table = read_table(
        path, lambda keys: bool(keys & {*_TERM_COLUMNS} and keys & {*_LABEL_COLUMNS})
    )
    if table is None:
        raise InputError("No row names a `term` and a `label` column.", _FORMS, path, 1)
    columns = [table.column(names) for names in (_TERM_COLUMNS, _LABEL_COLUMNS, ("id",))]
    for line, cells in table.rows:
        text, label, identifier = ("" if at is None else cells[at].strip() for at in columns)
        if is_blank(text) or is_blank(label):
            cause = f"This row has no {'term' if is_blank(text) else 'label'}."
            raise InputError(cause, "Fill it in, or delete the row.", path, line)
        yield Term(text, label, identifier)
