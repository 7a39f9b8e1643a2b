"""Reading CoNLL: one token a line, optional tag columns, a blank line after each sentence.

spaCy's own .iob, with a sentence of `word|TAG` on each line, is read too.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document, Mention

CONLL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")

_Row = tuple[int, list[str]]  # a line's number, and a token with its columns
_Sentence = list[_Row]
_TAG = re.compile(r"O|[BIESLU]-\S.*")
_CHUNK_TAG = re.compile(r"[BIESLU]-(NP|VP|PP|NC|VC|PC)")
_BARRED = re.compile(r".+\|(O|[BIESLU]-[^|]+)")
_NOT_A_TOKEN = re.compile(r"\s*-DOCSTART-|# \S+( \S+)? = ")
_COLUMN = re.compile(r"[^ \t]+")


def is_conll(file: TextFile) -> bool:
    """Whether the file is named as CoNLL, or nearly all its first lines end in tags."""
    if suffix_of(file.path) in CONLL_SUFFIXES:
        return True
    rows = _first_rows(file)
    tagged = sum(len(row) <= 5 and any(map(_TAG.fullmatch, row[1:])) for row in rows)
    return (len(rows) > 1 and tagged > 0.9 * len(rows)) or _is_barred(rows)


def read_conll(file: TextFile, *, labelled: bool) -> Iterator[Document]:
    """Yield each sentence as a document, with its mentions if `labelled`."""
    sentences: Iterable[_Sentence] = _sentences(file)
    column = None
    if labelled and (sentences := list(sentences)):
        rows = [row for sentence in sentences for row in sentence]
        column = _outer_column(rows, _tag_column(rows, file.path), file.path)
        _join_spaced_labels(rows, column)
    for sentence in sentences:
        words = [word for _, cells in sentence for word in cells[0].split(" ")]
        yield Document(
            " ".join(words),
            words,
            [True] * (len(words) - 1) + [False],
            [] if column is None else _mentions(sentence, column),
            path=str(file.path),
            line=sentence[0][0],
        )


def _first_rows(file: TextFile) -> list[list[str]]:
    lines = re.split(r"\r\n?|\n", file.head[:20_000])
    return [row for line in lines[: max(len(lines) - 1, 2)] if (row := _cells(line))]


def _is_barred(rows: list[list[str]]) -> bool:
    items = [item for row in rows for item in row]
    return len(items) > 1 and sum(bool(_BARRED.fullmatch(i)) for i in items) > 0.9 * len(items)


def _cells(line: str) -> list[str]:
    """Split a line into columns. -DOCSTART- and comments like `# sent_id = 1` have none."""
    if _NOT_A_TOKEN.match(line):
        return []
    cells = _COLUMN.findall(line)
    if "\t" in line.strip() and " " in line:
        tabbed = [" ".join(words) for cell in line.split("\t") if (words := _COLUMN.findall(cell))]
        if any(map(_TAG.fullmatch, tabbed[1:])) or not any(map(_TAG.fullmatch, cells[1:])):
            return tabbed
    return cells


def _rows(file: TextFile) -> Iterator[_Row]:
    """Yield each token with its columns, and an empty row after each sentence."""
    first = _first_rows(file)
    is_barred, is_wide = _is_barred(first), any(len(row) > 1 for row in first)
    tokens = [row for row in first if row[0] != "#"]
    has_index = bool(tokens) and all(row[0].isdigit() and len(row) > 1 for row in tokens)
    has_index = has_index and not all(_TAG.fullmatch(row[1]) for row in tokens)
    pairs = sum(len(row) == 2 and bool(_TAG.fullmatch(row[1])) for row in first)
    has_pairs = pairs > 0 and 2 * pairs >= len(first)  # then a longer row is a token with spaces
    for number, line in file.lines():
        cells = _cells(line)
        if is_barred and cells:
            bars = min(2, *(item.count("|") for item in cells)) or 1  # 2 with a part of speech
            for item in cells:
                word, *columns = item[1:].rsplit("|", bars)  # the word itself may be a bar
                yield number, [item[0] + word, *columns]
            if is_wide:
                yield number, []
        elif has_index and cells:
            if cells[0] != "#":
                yield number, cells[1:]
        elif has_pairs and len(cells) > 2 and not any(map(_TAG.fullmatch, cells[1:-1])):
            yield number, [" ".join(cells[:-1]), cells[-1]]
        else:
            yield number, cells


def _sentences(file: TextFile) -> Iterator[_Sentence]:
    sentence: _Sentence = []
    limit = limits.MAX_DOCUMENT_CHARACTERS
    for number, cells in chain(_rows(file), [(0, [])]):
        if len(sentence) > limit // 2:
            raise limits.over_limit("sentence", limit, file.path, sentence[0][0])
        if cells:
            sentence.append((number, cells))
        elif sentence:
            yield sentence
            sentence = []


def _tag_column(rows: list[_Row], path: Path) -> int:
    """Return the last column that holds tags. Chunk tags look alike, but stand before it."""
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


def _outer_column(rows: list[_Row], last: int, path: Path) -> int:
    """Return the first column of nested entities, where each lies within the one before."""
    column = last
    while column > 1 and all(_encloses(*cells[column - 1 : column + 1]) for _, cells in rows):
        column -= 1
    inner = (line for line, cells in rows if set(cells[column + 1 : last + 1]) - {"O"})
    if line := next(inner, None):
        warn("Read the first column of tags, and left out the entities nested in it.", path, line)
    return column


def _encloses(outer: str, inner: str) -> bool:
    is_entity_tag = bool(_TAG.fullmatch(outer)) and not _CHUNK_TAG.fullmatch(outer)
    return is_entity_tag and (outer != "O" or inner == "O")


def _join_spaced_labels(rows: list[_Row], column: int) -> None:
    """Mend `B-Drug name`: where nothing follows the other tags, what follows one is its label."""
    if any(len(cells) == column + 1 for _, cells in rows) and not any(
        cells[column] == "O" and len(cells) > column + 1 for _, cells in rows
    ):
        for _, cells in rows:
            cells[column:] = [" ".join(cells[column:])]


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
