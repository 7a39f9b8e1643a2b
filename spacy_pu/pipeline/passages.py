"""Cutting long Docs into passages of a size that suits a training batch."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span

MAX_PASSAGE_TOKENS = 80
_SENTENCE_ENDS = {".", "!", "?", "。", "！", "？"}


def passages(doc: Doc, max_tokens: int = MAX_PASSAGE_TOKENS) -> Iterator[Span]:
    """Spans that cover the Doc, cut after a sentence where possible and never inside an entity."""
    start = 0
    while start < len(doc):
        end = min(start + max_tokens, len(doc))
        if end < len(doc):
            ends = (at for at in range(end, start + 1, -1) if _ends_sentence(doc[at - 1].text))
            end = next(ends, end)
        while end < len(doc) and doc[end].ent_iob_ == "I":
            end += 1
        yield doc[start:end]
        start = end


def _ends_sentence(word: str) -> bool:
    return word in _SENTENCE_ENDS or word.count("\n") > 1
