"""Copying Docs, and splitting their tokens."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Span, SpanGroup
from spacy.vocab import Vocab

_ENTITY_ATTRIBUTES: list[Any] = ["ENT_IOB", "ENT_TYPE"]
_TOKEN_ATTRIBUTES = [
    *_ENTITY_ATTRIBUTES,
    "ENT_ID",
    "ENT_KB_ID",
    "NORM",
    "LEMMA",
    "TAG",
    "POS",
    "MORPH",
]
_DOC_STATE = (
    *("cats", "sentiment", "has_unknown_spaces", "_context"),
    *("user_data", "user_hooks", "user_span_hooks", "user_token_hooks"),
)
_REMEMBERED_TOKENS = 200_000
_ORTH_AND_SPACE = numpy.array([1, 2**63], dtype="uint64")
_token_texts: dict[int, str] = {}  # by a word's hash, which is the same in every vocabulary


def text_of(doc: Doc) -> str:
    """The same as doc.text, which makes an object of each token and is slower than matching."""
    keys = doc.to_array([ORTH, SPACY]).dot(_ORTH_AND_SPACE).tolist()
    texts = list(map(_token_texts.get, keys))
    if None in texts:
        if len(_token_texts) > _REMEMBERED_TOKENS:
            _token_texts.clear()
        for at in [at for at, text in enumerate(texts) if text is None]:
            texts[at] = _token_texts[keys[at]] = doc[at].text_with_ws
    return "".join(texts)  # type: ignore[arg-type]


def untagged_copy(tokens: Doc | Span, vocab: Vocab) -> Doc:
    copy = Doc(vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])
    copy.has_unknown_spaces = tokens.doc.has_unknown_spaces
    return copy


def entity_array(doc: Doc) -> Any:
    """Each token's IOB code and label. Unlike doc.ents, this keeps missing apart from O."""
    return doc.to_array(_ENTITY_ATTRIBUTES).reshape(-1, 2)


def with_entities(doc: Doc, rows: Any) -> Doc:
    return doc.from_array(_ENTITY_ATTRIBUTES, numpy.array(rows, dtype="uint64"))  # type: ignore[arg-type]


def _token_edges(doc: Doc) -> tuple[list[int], list[int]]:
    """The character offsets at which the tokens start, and those at which they end."""
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).T
    return starts.tolist(), (starts + lengths).tolist()


def split_tokens_at(doc: Doc, offsets: Iterable[int]) -> set[int]:
    """Make a token boundary at each offset, and return those that had none. The text stays."""
    starts, ends = _token_edges(doc)
    cuts: dict[int, list[int]] = {}
    for offset in sorted(set(offsets)):
        index = bisect_right(starts, offset) - 1
        if starts[index] < offset < ends[index]:
            cuts.setdefault(index, []).append(offset)
    if cuts:
        _split(doc, cuts)
    return {offset for inside in cuts.values() for offset in inside}


def _split(doc: Doc, cuts: dict[int, list[int]]) -> None:
    """Rebuild the Doc in place. The retokenizer moves all later tokens for each one it splits."""
    words, spaces, origins = [], [], []
    for token in doc:
        edges = [0, *(offset - token.idx for offset in cuts.get(token.i, ())), len(token)]
        words += [token.text[start:end] for start, end in pairwise(edges)]
        spaces += [False] * (len(edges) - 2) + [bool(token.whitespace_)]
        origins += [token.i] * (len(edges) - 1)
    columns = _split_attributes(doc, numpy.array(origins), list(cuts))
    groups = [
        (
            key,
            group.name,
            group.attrs,
            [(s.start_char, s.end_char, s.label, s.kb_id, s.id) for s in group],
        )
        for key, group in doc.spans.items()
    ]
    state = {name: getattr(doc, name) for name in _DOC_STATE}
    if len(doc.tensor) == len(doc):
        state["tensor"] = doc.tensor[origins]
    Doc.__init__(doc, doc.vocab, words, spaces)
    doc.from_array(list(columns), numpy.column_stack(list(columns.values())))  # type: ignore[arg-type]
    for name, value in state.items():
        setattr(doc, name, value)
    for key, name, attrs, places in groups:
        spans = (doc.char_span(*place[:4], span_id=place[4]) for place in places)
        doc.spans[key] = SpanGroup(doc, name=name, attrs=attrs, spans=[s for s in spans if s])


def _split_attributes(doc: Doc, origins: numpy.ndarray, cut: list[int]) -> dict[str, numpy.ndarray]:
    """The new tokens' attributes, given the position of the token that each comes from."""
    is_parsed = doc.has_annotation("DEP")
    names = [*_TOKEN_ATTRIBUTES, *(["DEP", "HEAD"] if is_parsed else ["SENT_START"])]
    columns = dict(zip(names, doc.to_array(names)[origins].T.view("int64"), strict=True))
    is_later_part = numpy.append(False, origins[1:] == origins[:-1])
    for name in ("NORM", "LEMMA"):
        columns[name][numpy.isin(origins, cut)] = 0
    columns["ENT_IOB"][is_later_part & (columns["ENT_TYPE"] != 0)] = 1
    if is_parsed:
        heads = numpy.where(is_later_part, origins, origins + columns["HEAD"])
        columns["HEAD"] = origins.searchsorted(heads) - numpy.arange(len(origins))
        columns["DEP"][is_later_part] = doc.vocab.strings.add("dep")
    else:
        columns["SENT_START"][is_later_part] = -int(doc.has_annotation("SENT_START"))
    return {name: column.view("uint64") for name, column in columns.items()}
