"""Cutting long Docs into passages of a size that suits a training batch."""

from bisect import bisect_right
from collections.abc import Iterator

from spacy.tokens import Doc, Span, SpanGroup

from spacy_pu.pipeline.docs import entity_array, untagged_copy, with_entities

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


def passage_docs(doc: Doc, max_tokens: int = MAX_PASSAGE_TOKENS) -> list[Doc]:
    """The passages as Docs of their own, with their entities, span groups and user data."""
    spans = list(passages(doc, max_tokens))
    if len(spans) < 2:
        return [doc] * len(spans)
    # Span.as_doc copies every span group and all user data for each passage: quadratic time.
    entities, starts = entity_array(doc), [span.start for span in spans]
    parts = [untagged_copy(span, doc.vocab) for span in spans]
    notes = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
    for span, part in zip(spans, parts, strict=True):
        with_entities(part, entities[span.start : span.end])
        part.user_data.update(notes)
        for key, group in doc.spans.items():
            part.spans[key] = SpanGroup(part, name=group.name, attrs=group.attrs)
    for key, group in doc.spans.items():
        for span in group:
            at = bisect_right(starts, span.start) - 1
            if (end := span.end - starts[at]) <= len(parts[at]):
                parts[at].spans[key].append(
                    Span(parts[at], span.start - starts[at], end, span.label)
                )
    return parts
