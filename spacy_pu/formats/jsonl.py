"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.formats.text import split_lines

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_jsonl(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""
    remedy = "Write one JSON object on each line."
    for number, line in enumerate(split_lines(text), start=1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except json.JSONDecodeError as error:
            cause = f"This is not valid JSON ({error.msg}, column {error.colno})."
            raise InputError(cause, remedy, path, number) from None
        if not isinstance(value, dict):
            raise InputError("This is not a JSON object.", remedy, path, number)
        if _SURROGATE_ESCAPE.search(line) and _SURROGATE.search(_dumps(value)):
            cause = "A string holds half of a character (a lone surrogate escape)."
            raise InputError(cause, "Remove that \\ud... escape.", path, number)
        yield number, value


def write_jsonl(path: Path, objects: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_dumps(value) + "\n" for value in objects)


def _dumps(value: dict[str, Any]) -> str:
    line = json.dumps(value, ensure_ascii=False)
    # Some readers end a line at these characters.
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)
