"""Reading SNOMED CT's RF2: the descriptions, with the concepts and relationships beside them."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter

from spacy_pu.errors import InputError
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Fact, Numbered, Relation
from spacy_pu.terms.term import Term

_START = "id\teffectiveTime\tactive\tmoduleId\t"
_FULL_NAME, _DEFINITION = "900000000000003001", "900000000000550004"
_RELATIONS: dict[str, Relation] = {"116680003": "parent", "123005000": "whole"}
_SEMANTIC_TAG = re.compile(r" \([^()]+\)$")


def is_rf2(file: TextFile) -> bool:
    """Whether the file opens with the header of RF2's descriptions."""
    return file.head.startswith(f"{_START}conceptId\tlanguageCode\ttypeId\tterm")


def read_rf2(file: TextFile, lang: str | None) -> Numbered:
    """Yield the active names of active concepts, the fully specified one first, less its tag."""
    retired = {row[0] for row in _rows_beside(file, "Concept", 0, 2) if row[1] != "1"}
    names: defaultdict[str, list[tuple[bool, str, str]]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    for active, concept, language, kind, text in _latest_rows(file, 2, 4, 5, 6, 7):
        if active != "1" or concept in retired:
            left_out["inactive name(s)"] += 1
        elif kind != _DEFINITION:
            text = _SEMANTIC_TAG.sub("", text) if kind == _FULL_NAME else text
            names[concept].append((kind != _FULL_NAME, language, text.strip()))
    has_language = any(name[1] == lang for own in names.values() for name in own)
    for concept, own in names.items():
        own.sort(key=itemgetter(0))
        texts = (text for _, language, text in own if language == lang or not has_language)
        yield from ((None, Term(text, "", concept)) for text in dict.fromkeys(texts) if text)
    for active, concept, other, kind in _rows_beside(file, "Relationship", 2, 4, 5, 7):
        if active == "1" and kind in _RELATIONS:
            yield None, Fact(concept, _RELATIONS[kind], other)
    yield None, left_out


def _rows_beside(file: TextFile, kind: str, *columns: int) -> Iterator[tuple[str, ...]]:
    """The rows of the files of this kind that belong to the same Snapshot or Full release."""
    release = re.search(r"_(Snapshot|Full|Delta)|$", file.path.name)
    for path in sorted(file.path.parent.glob(f"*sct2_{kind}{release and release[0] or '_'}*")):
        if (other := TextFile(path, file.encoding)).head.startswith(_START):
            yield from _latest_rows(other, *columns)


def _latest_rows(file: TextFile, *columns: int) -> Iterator[tuple[str, ...]]:
    """These columns of each component's latest row, since a Full release has all its history."""
    latest: dict[str, tuple[str, tuple[str, ...]]] = {}
    select = itemgetter(*columns)
    for number, line in file.lines():
        if not line.strip() or line.startswith(_START):
            continue
        if len(cells := line.split("\t")) <= max(columns):
            cause = f"This row has only {len(cells)} fields."
            raise InputError(cause, "Use the file as it was released.", file.path, number)
        if cells[1] >= latest.get(cells[0], ("",))[0]:
            latest[cells[0]] = sys.intern(cells[1]), tuple(map(sys.intern, select(cells)))
    return (row for _, row in latest.values())
