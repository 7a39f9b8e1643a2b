"""Reading CoNLL: one token a line, optional tag columns, a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document, Mention

CONLL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")

_Sentence = list[tuple[int, list[str]]]
_TAG = re.compile(r"O|[BIESLU]-\S+")
_NOT_A_TOKEN = re.compile(r"\s*-DOCSTART-|# \S+( \S+)? = ")
_COLUMN = re.compile(r"[^ \t]+")


def is_conll(file: TextFile) -> bool:
    """Whether the file is named as CoNLL, or nearly all its first lines end in tags."""
    if suffix_of(file.path) in CONLL_SUFFIXES:
        return True
    lines = re.split(r"\r\n?|\n", file.head[:20_000])
    rows = [row for line in lines[: max(len(lines) - 1, 2)] if (row := _cells(line))]
    tagged = sum(len(row) <= 5 and any(map(_TAG.fullmatch, row[1:])) for row in rows)
    return len(rows) > 1 and tagged > 0.9 * len(rows)


def read_conll(file: TextFile, *, labelled: bool) -> Iterator[Document]:
    sentences: Iterable[_Sentence] = _sentences(file)
    column = None
    if labelled and (sentences := list(sentences)):
        column = _tag_column(sentences, file.path)
    for sentence in sentences:
        words = [cells[0] for _, cells in sentence]
        yield Document(
            " ".join(words),
            words,
            [True] * (len(words) - 1) + [False],
            [] if column is None else _mentions(sentence, column),
            path=str(file.path),
            line=sentence[0][0],
        )


def _cells(line: str) -> list[str]:
    """Split a line into columns. -DOCSTART- and comments like `# sent_id = 1` have none."""
    return [] if _NOT_A_TOKEN.match(line) else _COLUMN.findall(line)


def _sentences(file: TextFile) -> Iterator[_Sentence]:
    sentence: _Sentence = []
    limit = limits.MAX_DOCUMENT_CHARACTERS
    for number, line in chain(file.lines(), [(0, "")]):
        if len(sentence) > limit // 2:
            raise limits.over_limit("sentence", limit, file.path, sentence[0][0])
        if cells := _cells(line):
            sentence.append((number, cells))
        elif sentence:
            yield sentence
            sentence = []


def _tag_column(sentences: list[_Sentence], path: Path) -> int:
    """Return the last column that holds tags. Chunk tags look alike, but stand before it."""
    rows = [row for sentence in sentences for row in sentence]
    for column in range(max(len(cells) for _, cells in rows) - 1, 0, -1):
        tags = [cells[column] if column < len(cells) else "" for _, cells in rows]
        if not any(map(_TAG.fullmatch, tags)):
            continue
        has_prefixes = any(tag != "O" and _TAG.fullmatch(tag) for tag in tags)
        for (line, _), tag in zip(rows, tags, strict=True):
            if not tag or (has_prefixes and not _TAG.fullmatch(tag)):
                cause = f"{tag!r} is not an entity tag." if tag else "This token has no tag."
                raise InputError(cause, "Use O, B-LABEL or I-LABEL.", path, line)
        return column
    remedy = "Put O, B-LABEL or I-LABEL after each token."
    raise InputError("No column holds entity tags.", remedy, path, rows[0][0])


def _mentions(sentence: _Sentence, column: int) -> list[Mention]:
    """Decode IO, IOB1, IOB2, IOBES or BILUO tags into mentions."""
    mentions: list[Mention] = []
    start, open_label = 0, None
    for _, cells in sentence:
        tag, end = cells[column], start + len(cells[0])
        prefix, label = (tag[0], tag[2:]) if _TAG.fullmatch(tag) else ("I", tag)
        if prefix in "IEL" and label == open_label:
            mentions[-1] = mentions[-1]._replace(end=end)
        elif prefix != "O":
            mentions.append(Mention(start, end, label))
        open_label = label if prefix in "BI" else None
        start = end + 1
    return mentions
