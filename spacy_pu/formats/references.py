"""Reading bibliographic records. A file's format is told from its content."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.formats.bibliography import detect_dialect, parse_nbib, parse_ris
from spacy_pu.formats.jsonl import parse_jsonl
from spacy_pu.formats.ranking import split_marks
from spacy_pu.formats.reference_fields import TEXT_NAMES, as_text, field_for, field_key
from spacy_pu.formats.tables import is_workbook, parse_delimited, read_table
from spacy_pu.formats.text import read_text, visible_files
from spacy_pu.records import Reference

_Rows = Iterable[tuple[int, dict[str, Any]]]

_EXPORT_SUFFIXES = (".ris", ".nbib", ".csv", ".tsv", ".xlsx", ".xls", ".jsonl")
_TEXT_SUFFIXES = (".txt", ".md")
_MARKUP = re.compile(
    r"</?(?:jats:[\w-]+|i|b|u|em|strong|su[bp]|inf|scp?|p|br|h\d|span)\b[^<>]*>", re.I
)
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|n/?a|nan|null|none)\W*", re.I)
_FORMS = "Give RIS, nbib, CSV, TSV, xlsx or JSONL with a title or abstract, or a folder of texts."


def read_references(path: Path) -> list[Reference]:
    if not path.is_dir():
        return _read_file(path)
    references, skipped = [], []
    for file in visible_files(path):
        text = read_text(file) if file.suffix.lower() in _TEXT_SUFFIXES else None
        if text is not None and not detect_dialect(text):
            references.append(_reference({"text": text}, "", file, 1))
        elif text is not None or file.suffix.lower() in _EXPORT_SUFFIXES:
            references += _read_file(file)
        else:
            skipped.append(file.name)
    if skipped:
        warn(f"Skipped {len(skipped)} file(s) of other kinds, such as {skipped[0]}.", path)
    return references


def _read_file(path: Path) -> list[Reference]:
    dialect, rows = _rows(path)
    return [_reference(fields, dialect, path, line) for line, fields in rows]


def _rows(path: Path) -> tuple[str, _Rows]:
    if is_workbook(path):
        table = read_table(path, _names_text)
    else:
        text = read_text(path)
        if not text.strip() or text.lstrip().startswith("{"):
            return "", _objects(text, path)
        dialect = detect_dialect(text)
        # A table's cell may quote an RIS record, but an RIS file never opens with a header.
        if dialect and not parse_delimited(text.partition("\n")[0][:5000], path, _is_wide_header):
            parse = parse_ris if dialect == "ris" else parse_nbib
            return dialect, ((line, _unlisted(tags)) for line, tags in parse(text, path))
        table = parse_delimited(text, path, _names_text)
    if table is None:
        raise InputError("No column is called title, abstract or text.", _FORMS, path, 1)
    return "", table.records()


def _objects(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    objects = list(parse_jsonl(text, path))
    if objects and not _names_text({field_key(name) for _, value in objects for name in value}):
        raise InputError("No field is called title, abstract or text.", _FORMS, path, objects[0][0])
    return iter(objects)


def _names_text(keys: set[str]) -> bool:
    return bool(keys & TEXT_NAMES)


def _is_wide_header(keys: set[str]) -> bool:
    return len(keys) > 1 and _names_text(keys)


def _unlisted(tags: dict[str, list[str]]) -> dict[str, Any]:
    return {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}


def _reference(fields: dict[str, Any], dialect: str, path: Path, line: int) -> Reference:
    fields, marks = split_marks(fields, path, line)

    def value(tag: str) -> str:
        name = field_for(tag, fields)
        return "" if name is None else as_text(fields[name], " ")

    abstract = _plain(value("AB"))
    identifiers = [value("DO"), *(as_text(fields.get(tag), " ") for tag in ("LID", "AID"))]
    doi, year = _DOI.search(" ".join(identifiers)), re.search(r"\d{4}", value("PY"))
    return Reference(
        title=_plain(value("TI")),
        abstract="" if _NO_ABSTRACT.fullmatch(abstract) else abstract,
        doi=doi[0].lower().rstrip(".;") if doi else "",
        year=year[0] if year else "",
        fields=fields,
        dialect=dialect,
        **({"source": str(path)} | marks),
    )


def _plain(text: str) -> str:
    """Without markup. Only known tags go, so that `p<0.05 and n>3` stays whole."""
    return " ".join(_MARKUP.sub(_gap_for_tag, html.unescape(text)).split())


def _gap_for_tag(tag: re.Match[str]) -> str:
    return " " if re.match(r"</?(jats:)?(p|br|h\d|title|sec)\b", tag[0], re.I) else ""
