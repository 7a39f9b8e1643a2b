"""Reading records with a text, title or abstract from tables, JSON, RIS and nbib."""

import html
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.jsonl import Objects, is_json, read_objects
from spacy_pu.io.tables import column_key, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.records.tagged import detect_dialect, read_tagged_records

RECORD_FORMATS = "Give RIS, nbib, CSV, TSV, xlsx or JSONL with a title, abstract or text."

# For each RIS tag, the column names that mean the same, best first. RIS and nbib tags are among
# them, since a ranking that was written as a table has those as its columns.
NAMES = {
    "TI": ("title", "article title", "document title", "primary title", "ti", "t1", "bti"),
    "AB": ("abstract", "abstract note", "notes abstract", "ab", "n2", "summary", "text"),
    "DO": ("doi", "do", "di", "doi link"),
    "PY": ("year", "publication year", "published year", "py", "y1", "dp"),
    "AU": ("authors", "author", "author names", "fau", "au", "a1"),
    "T2": ("journal", "source title", "publication title", "journal book", "t2", "jt", "jf", "jo"),
    "VL": ("volume", "vl", "vi"),
    "IS": ("issue", "ip"),
    "SP": ("pages", "sp", "pg"),
    "KW": ("keywords", "author keywords", "manual tags", "kw", "mh", "ot"),
    "AN": ("pmid", "pubmedid", "accession number", "an"),
    "UR": ("url", "ur"),
}
TEXT_NAMES = {*NAMES["TI"], *NAMES["AB"]}

# Every attribute has a value, so `A<B in robins and C>D` holds no tag.
_TAG = re.compile(
    r"<(?P<end>/)?(?P<name>jats:[\w-]+|i|b|u|em|strong|su[bp]|inf|scp?|p|br|h\d|span)"
    r"""(?:\s+[\w:-]+=(?:"[^<>"]*"|'[^<>']*'|[^\s<>"']+))*\s*/?>""",
    re.I,
)
_BLOCK = re.compile(r"(jats:)?(p|br|h\d|title|sec)", re.I)
_ENTITY = re.compile(r"&#?\w+;")  # without the semicolon, `a&para` is text
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|n/?a|nan|null|none)\W*", re.I)


def read_records(path: Path, file: TextFile | None = None) -> tuple[str, Objects]:
    """Return the dialect ("ris", "nbib" or ""), and each record's fields as the file has them."""
    if is_workbook(path):
        table = read_workbook(path, has_text_column)
    else:
        file = file or TextFile(path)
        if is_json(file) or not file.head.strip():
            return "", read_objects(file)
        if dialect := detect_dialect(file):
            return dialect, read_tagged_records(file, dialect)
        table = read_delimited(file, has_text_column)
    if table is None:
        raise InputError("No column is called title, abstract or text.", RECORD_FORMATS, path, 1)
    return "", table.records()


def has_text_column(keys: set[str]) -> bool:
    return bool(keys & TEXT_NAMES)


def field_for(tag: str, fields: Mapping[str, Any]) -> str | None:
    """Return the name of the best non-empty field for an RIS tag."""
    filled = {column_key(name): name for name, value in reversed(list(fields.items())) if value}
    return next((filled[key] for key in NAMES[tag] if key in filled), None)


def value_for(tag: str, fields: Mapping[str, Any]) -> str:
    name = field_for(tag, fields)
    return "" if name is None else as_text(fields[name], " ")


def title_and_abstract(fields: Mapping[str, Any]) -> tuple[str, str]:
    title, abstract = (_strip_markup(value_for(tag, fields)) for tag in ("TI", "AB"))
    return title, "" if _NO_ABSTRACT.fullmatch(abstract) else abstract


def _strip_markup(text: str) -> str:
    """Remove HTML and JATS markup, and leave comparisons such as `p<0.05 and n>3` whole."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["end"]}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"]
        if len(name) == 1 and name.lower() not in closed and _is_comparison(tag):
            return tag[0]
        return " " if _BLOCK.fullmatch(name) else ""

    return " ".join(_TAG.sub(replacement, text).split())


def _is_comparison(tag: re.Match[str]) -> bool:
    """Whether a tag stands between two operands, as in `A<B>C` or `0.01<p>0.001`."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    return before.isalnum() and after.isalnum()


def as_text(value: Any, separator: str = "; ") -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return separator.join(value)
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
