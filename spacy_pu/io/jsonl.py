"""Reading and writing JSON objects: one a line, or in one array.

Users' records don't go through srsly: it refuses integers past 64 bits and writes 1e-12 as 0.0.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.limits import MAX_JSON_DEPTH
from spacy_pu.io.set_aside import reject
from spacy_pu.io.text import TextFile

Objects = Iterator[tuple[int, dict[str, Any]]]  # with the lines that they start on

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_OTHER_LINE_ENDS = "\x85\u2028\u2029"
_BETWEEN_VALUES = re.compile(r'(?:[\s,\]]|\[(?!\s*"))*+')  # ["text", ...] is a value
_REMEDY = "Write one JSON object on each line."


def is_json(file: TextFile) -> bool:
    """Whether the file is named as JSON, or opens with an object."""
    has_suffix = suffix_of(file.path) in (".jsonl", ".ndjson", ".json")
    return has_suffix or bool(re.match(r'\s*(\[\s*)?\{\s*"', file.head))


def read_objects(file: TextFile) -> Objects:
    if re.match(r'\s*(\[\s*[{\[\]]|\{\s*\n\s*")', file.head):
        yield from _read_whole(file)
        return
    for number, line in file.lines():
        try:
            if line.strip():
                yield number, _checked(json.loads(line), line, file.path, number)
        except InputError as error:
            reject(error, line)
        except (ValueError, RecursionError) as error:
            reject(_invalid(error, file.path, number), line)


def read_object(path: Path) -> dict[str, Any]:
    values = [value for _, value in _read_whole(TextFile(path))]
    if len(values) != 1:
        raise InputError("This is not one JSON object.", "Write it again.", path)
    return values[0]


def _read_whole(file: TextFile) -> Objects:
    """Read an array, or objects that are spread over lines."""
    text, decoder = file.read(), json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while (start := _BETWEEN_VALUES.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _invalid(error, file.path, getattr(error, "lineno", line)) from None
        yield line, _checked(value, text[start:end], file.path, line)
    if re.match(r"\s*\[", text) and "]" not in text[end:]:
        raise InputError("The JSON array is cut off.", "Export it again.", file.path, line)


def _invalid(error: Exception, path: Path, line: int) -> InputError:
    detail = "too deeply nested, or a number too long"
    if isinstance(error, json.JSONDecodeError):
        detail = f"{error.msg}, column {error.colno}"
    return InputError(f"This is not valid JSON ({detail}).", _REMEDY, path, line)


def from_pair(value: Any) -> Any:
    """Convert spaCy's `[text, {"entities": ...}]` to an object, and leave any other value."""
    match value:
        case [str(text), dict(annotations)]:
            return annotations | {"text": text}
    return value


def _checked(value: Any, source: str, path: Path, line: int) -> dict[str, Any]:
    if not isinstance(value := from_pair(value), dict):
        raise InputError("This is not a JSON object.", _REMEDY, path, line)
    if source.count("[") + source.count("{") > MAX_JSON_DEPTH and _is_deeper(value, MAX_JSON_DEPTH):
        cause = f"This JSON is nested more than {MAX_JSON_DEPTH} levels deep."
        raise InputError(cause, "Flatten or remove that field.", path, line)
    if _SURROGATE_ESCAPE.search(source) and _SURROGATE.search(json_line(value)):
        cause = "A string holds half of a character (a lone surrogate escape)."
        raise InputError(cause, "Remove that \\ud... escape.", path, line)
    return value


def _is_deeper(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        items = chain.from_iterable(one.values() if type(one) is dict else one for one in level)
        if not (level := [item for item in items if type(item) is dict or type(item) is list]):
            return False
    return any(level)


def write_jsonl(path: Path, objects: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(json_line, objects))


def json_line(value: dict[str, Any]) -> str:
    line = json.dumps(value, ensure_ascii=False) + "\n"
    for line_end in _OTHER_LINE_ENDS:
        line = line.replace(line_end, f"\\u{ord(line_end):04x}")
    return line
