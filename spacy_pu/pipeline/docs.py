"""From records to Docs, and from character offsets to tokens."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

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
    # The retokenizer derives sentence starts from a parse, whether or not there is one.
    sentence_starts = {token.idx: token.is_sent_start for token in doc}
    is_parsed = doc.has_annotation("DEP")
    groups = {
        key: [(span.start_char, span.end_char, span.label, span.kb_id, span.id) for span in group]
        for key, group in doc.spans.items()
    }
    with doc.retokenize() as retokenizer:
        for index, inside in cuts.items():
            token = doc[index]
            edges = [0, *(offset - token.idx for offset in inside), len(token)]
            parts = [token.text[start:end] for start, end in zip(edges, edges[1:], strict=False)]
            first_head = (token, 0) if token.head == token else token.head
            rest = [(token, 0 if is_parsed else part) for part in range(1, len(parts))]
            retokenizer.split(token, parts, heads=[first_head, *rest])
    if not is_parsed:
        for token in doc:
            token.is_sent_start = sentence_starts.get(token.idx)
    # Span groups hold token positions, which have moved.
    for key, spans in groups.items():
        for position, (start, end, label, kb_id, span_id) in enumerate(spans):
            span = doc.char_span(start, end, label, kb_id, span_id=span_id)
            if span is not None:
                doc.spans[key][position] = span
