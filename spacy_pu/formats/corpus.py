"""Reading corpora: .txt, .jsonl, .conll, .spacy and folders of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.formats.conll import looks_like_conll, parse_conll
from spacy_pu.formats.docbin import read_docbin
from spacy_pu.formats.jsonl import parse_jsonl
from spacy_pu.formats.text import (
    Paths,
    as_paths,
    read_bytes,
    read_text,
    split_lines,
    visible_files,
)
from spacy_pu.matching.words import is_blank
from spacy_pu.records import Document, Mention

_CONLL_SUFFIXES = (".conll", ".iob", ".bio")
_SUFFIXES = (".txt", ".jsonl", ".spacy", *_CONLL_SUFFIXES)
_FORMS = "Use .txt, .jsonl, .conll or .spacy files, or a folder of them."


def read_corpus(paths: Paths, *, labelled: bool = False) -> list[Document]:
    """The documents in order. Their labels are not even parsed unless `labelled` is set."""
    documents: list[Document] = []
    for path in as_paths(paths):
        if not path.is_dir():
            documents += _read_file(path, labelled=labelled, whole=False)
            continue
        files = visible_files(path)
        others = [file for file in files if file.suffix.lower() not in _SUFFIXES]
        if len(others) == len(files):
            raise InputError("This folder holds no corpus files.", _FORMS, path)
        if others:
            warn(f"Skipped {len(others)} file(s) of other kinds, such as {others[0].name}.", path)
        for file in files:
            if file.suffix.lower() in _SUFFIXES:
                documents += _read_file(file, labelled=labelled, whole=True)
    return documents


def _read_file(path: Path, *, labelled: bool, whole: bool) -> Iterator[Document]:
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        read_bytes(path, 0)  # a missing file is the likelier mistake
        raise InputError("This kind of file is not read as a corpus.", _FORMS, path)
    if suffix == ".spacy":
        yield from read_docbin(path, labelled=labelled)
        return
    text = read_text(path)
    if suffix == ".jsonl":
        yield from _parse_objects(text, path, labelled=labelled)
    elif suffix in _CONLL_SUFFIXES or looks_like_conll(text):
        yield from parse_conll(text, path, labelled=labelled)
    elif labelled:
        raise InputError("Plain text holds no labels.", "Use .conll, .jsonl or .spacy.", path)
    elif whole:
        yield Document(text, fields={"source": str(path)}, path=str(path))
    else:
        for number, line in enumerate(split_lines(text), start=1):
            if line.strip():
                yield Document(line, path=str(path), line=number)


def _parse_objects(text: str, path: Path, *, labelled: bool) -> Iterator[Document]:
    objects = list(parse_jsonl(text, path))
    if labelled and objects and not any("spans" in value for _, value in objects):
        raise InputError('No line has "spans".', "Give the entities under that key.", path)
    for line, value in objects:
        key = "text" if "text" in value else next((k for k in value if k.lower() == "text"), "")
        if not isinstance(value.get(key), str):
            cause = f'There is no "text" string among the fields {list(value)}.'
            raise InputError(cause, 'Write each line as {"text": "..."}.', path, line)
        body, spans = value.pop(key), value.pop("spans", None) or []
        mentions = _mentions(spans, body, path, line) if labelled else []
        yield Document(body, mentions=mentions, fields=value, path=str(path), line=line)


def _mentions(spans: Any, text: str, path: Path, line: int) -> list[Mention]:
    mentions = set()
    for span in spans if isinstance(spans, list) else [spans]:
        match span:
            case {"start": int(start), "end": int(end), "label": str(label)} if (
                label and 0 <= start < end <= len(text) and text[start:end].strip()
            ):
                quoted = text[start:end]
                start += len(quoted) - len(quoted.lstrip())
                mentions.add(Mention(start, start + len(quoted.strip()), label))
            case _:
                cause = f"The span {span} does not label a part of this text."
                remedy = f'Give a "label", and a "start" and "end" between 0 and {len(text)}.'
                raise InputError(cause, remedy, path, line)
    ordered = sorted(mentions)
    for left, right in zip(ordered, ordered[1:], strict=False):
        if right.start < left.end:
            cause = f"The spans {tuple(left)} and {tuple(right)} overlap."
            raise InputError(cause, "Keep one of them.", path, line)
    return ordered


def require_text(documents: list[Document], paths: list[Path]) -> None:
    if all(is_blank(document.text) for document in documents):
        place = ", ".join(map(str, paths))
        raise InputError("The corpus is empty.", "Give files that contain text.", place)
