"""Copying Docs, and splitting their tokens."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Span, SpanGroup
from spacy.vocab import Vocab

_ENTITY_ATTRIBUTES: list[Any] = ["ENT_IOB", "ENT_TYPE"]
_INHERITED: list[Any] = [*_ENTITY_ATTRIBUTES, "ENT_ID", "ENT_KB_ID"]
_INHERITED += ["SENT_START", "DEP", "TAG", "POS", "MORPH"]
_FALSE = 2**64 - 1  # spaCy's -1, as an attribute's value
_MAX_MOVED_TOKENS = 5_000_000  # the retokenizer moves this many in under a second
_REMEMBERED_TOKENS = 200_000
_ORTH_AND_SPACE = numpy.array([1, 2**63], dtype="uint64")
_token_texts: dict[int, str] = {}  # by a word's hash, which is the same in every vocabulary
_texts: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()  # each component asks in turn


def text_of(doc: Doc) -> str:
    """The same as doc.text, which makes an object of each token and is slower than matching."""
    # A Doc's text never changes, but an empty Doc can be filled from bytes.
    if not (text := _texts.get(doc)):
        text = _texts[doc] = _joined_tokens(doc)
    return text


def remember_text(doc: Doc, text: str) -> None:
    """Spare `text_of` its work on a Doc whose text is known."""
    _texts[doc] = text


def _joined_tokens(doc: Doc) -> str:
    keys = doc.to_array([ORTH, SPACY]).dot(_ORTH_AND_SPACE).tolist()
    texts = list(map(_token_texts.get, keys))
    if None in texts:
        if len(_token_texts) > _REMEMBERED_TOKENS:
            _token_texts.clear()
        for at in [at for at, text in enumerate(texts) if text is None]:
            texts[at] = _token_texts[keys[at]] = doc[at].text_with_ws
    return "".join(texts)  # type: ignore[arg-type]


def untagged_copy(tokens: Doc | Span, vocab: Vocab) -> Doc:
    """Return a Doc with the same tokens, and no annotation."""
    copy = Doc(vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])
    copy.has_unknown_spaces = tokens.doc.has_unknown_spaces
    return copy


def entity_array(doc: Doc) -> Any:
    """Each token's IOB code and label. Unlike doc.ents, this keeps missing apart from O."""
    return doc.to_array(_ENTITY_ATTRIBUTES).reshape(-1, 2)


def with_entities(doc: Doc, rows: Any) -> Doc:
    """Set a Doc's entities from the rows of an `entity_array`."""
    return doc.from_array(_ENTITY_ATTRIBUTES, numpy.array(rows, dtype="uint64"))  # type: ignore[arg-type]


def split_tokens_at(doc: Doc, offsets: Iterable[int]) -> Doc:
    """Make a token boundary at each character offset, and return the Doc. The text stays.

    The retokenizer moves every token for each one that it splits. So a very long Doc is built
    again instead, and the result is then a new Doc.
    """
    starts: list[int] = doc.to_array("IDX").tolist()  # type: ignore[assignment]
    cuts: dict[int, list[int]] = {}
    for offset in sorted(set(offsets)):
        index = bisect_right(starts, offset) - 1
        if 0 < (inside := offset - starts[index]) < len(doc[index]):
            cuts.setdefault(index, []).append(inside)
    if not cuts:
        return doc
    parts = {
        index: [doc[index].text[start:end] for start, end in pairwise([0, *inside, None])]
        for index, inside in cuts.items()
    }
    # Span groups hold token positions, which neither way of splitting updates.
    place_of = attrgetter("start_char", "end_char", "label", "kb_id", "id")
    groups = [(key, g.name, g.attrs, list(map(place_of, g))) for key, g in doc.spans.items()]
    if len(parts) * len(doc) <= _MAX_MOVED_TOKENS:
        _retokenize(doc, parts)
    else:
        doc = _rebuilt(doc, parts)
    for key, name, attrs, places in groups:
        spans = (doc.char_span(a, b, label, kb, span_id=id_) for a, b, label, kb, id_ in places)
        doc.spans[key] = SpanGroup(doc, name=name, attrs=attrs, spans=[s for s in spans if s])
    return doc


def _retokenize(doc: Doc, parts: dict[int, list[str]]) -> None:
    """Each part gets its token's attributes. The first keeps its head, and heads the others."""
    rows, is_parsed = doc.to_array(_INHERITED), doc.has_annotation("DEP")
    names = [name for name in _INHERITED if name != "MORPH" or doc.has_annotation(name)]
    no_start = _FALSE if doc.has_annotation("SENT_START") else 0
    with doc.retokenize() as retokenizer:
        for index, texts in parts.items():
            token, count = doc[index], len(texts) - 1
            first = dict(zip(_INHERITED, rows[index].tolist(), strict=True))
            later = first | {"SENT_START": no_start, "DEP": "dep" if is_parsed else 0}
            later["ENT_IOB"] = 1 if token.ent_type else token.ent_iob
            attrs: Any = {name: [first[name], *[later[name]] * count] for name in names}
            heads: Any = [(token, at) for at in range(len(texts))]
            if is_parsed:
                heads = [(token.head, 0), *[(token, 0)] * count]
            retokenizer.split(token, texts, heads, attrs)


def _rebuilt(doc: Doc, parts: dict[int, list[str]]) -> Doc:
    """Return a copy with what `_retokenize` would do, in linear time."""
    split = [parts.get(token.i, [token.text]) for token in doc]
    origins = numpy.repeat(numpy.arange(len(doc)), list(map(len, split)))
    is_later = numpy.append(False, origins[1:] == origins[:-1])
    spaces = doc.to_array("SPACY")[origins].astype(bool) & ~numpy.roll(is_later, -1)
    names = [*_INHERITED, "NORM", "LEMMA", "HEAD"]
    columns = dict(zip(names, doc.to_array(names)[origins].T.view("int64"), strict=True))
    for name in ("NORM", "LEMMA"):
        columns[name][numpy.isin(origins, list(parts))] = 0
    columns["ENT_IOB"][is_later & (columns["ENT_TYPE"] != 0)] = 1
    columns["SENT_START"][is_later] = -int(doc.has_annotation("SENT_START"))
    heads = numpy.where(is_later, origins, origins + columns.pop("HEAD"))
    if doc.has_annotation("DEP"):
        del columns["SENT_START"]  # which the heads imply
        columns["HEAD"] = origins.searchsorted(heads) - numpy.arange(len(origins))
        columns["DEP"][is_later] = doc.vocab.strings.add("dep")
    copy = Doc(doc.vocab, list(chain(*split)), spaces.tolist(), user_data=doc.user_data)
    copy.cats, copy.has_unknown_spaces = doc.cats, doc.has_unknown_spaces
    copy.tensor = doc.tensor[origins] if len(doc.tensor) == len(doc) else doc.tensor
    copy._context = doc._context  # where nlp.pipe(as_tuples=True) keeps its second item
    values: Any = numpy.column_stack(list(columns.values())).view("uint64")
    return copy.from_array(list(columns), values)
