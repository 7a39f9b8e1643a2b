"""Reading SNOMED CT's RF2: the descriptions, with the concepts and relationships beside them."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from spacy_pu.errors import InputError
from spacy_pu.io.tables import column_key, read_delimited
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Fact, Numbered, Relation
from spacy_pu.terms.term import Term

_DESCRIPTION = ("active", "conceptid", "languagecode", "typeid", "term")
_RELATIONSHIP = ("active", "sourceid", "destinationid", "typeid")
_FULL_NAME, _DEFINITION = "900000000000003001", "900000000000550004"
_RELATIONS: dict[str, Relation] = {"116680003": "parent", "123005000": "whole"}
_SEMANTIC_TAG = re.compile(r"\s\([^()]+\)$")


def is_rf2(file: TextFile) -> bool:
    """Whether the file opens with the header of RF2's descriptions."""
    lines = (re.sub(r"[ _]", "", line.lower()) for line in file.head.split("\n", 30)[:30])
    return any({"effectivetime", *_DESCRIPTION} <= set(re.findall(r"\w+", line)) for line in lines)


def read_rf2(file: TextFile, lang: str | None) -> Numbered:
    """Yield the active names of active concepts, the fully specified one first, less its tag."""
    retired = {row[0] for row in _rows_beside(file, "Concept", ("id", "active")) if row[1] == "0"}
    names: defaultdict[str, list[tuple[bool, str, str]]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    for active, concept, language, kind, text in _latest_rows(file, _DESCRIPTION):
        if active == "0" or concept in retired:
            left_out["inactive name(s)"] += 1
        elif kind != _DEFINITION:
            text = _SEMANTIC_TAG.sub("", text) if kind == _FULL_NAME else text
            names[concept].append((kind != _FULL_NAME, language, text.strip()))
    has_language = any(name[1] == lang for own in names.values() for name in own)
    for concept, own in names.items():
        own.sort(key=itemgetter(0))
        texts = (text for _, language, text in own if language == lang or not has_language)
        yield from ((None, Term(text, "", concept)) for text in dict.fromkeys(texts) if text)
    for active, concept, other, kind in _rows_beside(file, "Relationship", _RELATIONSHIP):
        if active != "0" and kind in _RELATIONS:
            yield None, Fact(concept, _RELATIONS[kind], other)
    yield None, left_out


def _rows_beside(file: TextFile, kind: str, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The rows of the files of this kind that belong to the same Snapshot or Full release."""
    release = re.search(r"_(Snapshot|Full|Delta)", file.path.name)
    for path in sorted(file.path.parent.glob(f"*sct2_{kind}{release[0] if release else '_'}*")):
        yield from _latest_rows(TextFile(path, file.encoding), columns)


def _latest_rows(file: TextFile, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """These columns of each component's latest row, since a Full release has all its history."""
    wanted = ["id", "effectivetime", *columns]
    table = read_delimited(file, lambda keys: {key.replace(" ", "") for key in keys} >= {*wanted})
    if table is None:
        cause = f"This RF2 file lacks one of the columns {', '.join(wanted)}."
        raise InputError(cause, "Use the file as it was released.", file.path)
    keys = [column_key(name).replace(" ", "") for name in table.header]
    select = itemgetter(*map(keys.index, wanted))
    latest: dict[str, tuple[str, ...]] = {}
    for _, cells in table.rows:
        component, *row = map(str.strip, select(cells))
        if row[0] >= latest.get(component, ("",))[0]:
            latest[component] = tuple(map(sys.intern, row))
    return (row[1:] for row in latest.values())
