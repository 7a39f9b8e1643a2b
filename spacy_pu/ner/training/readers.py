"""A corpus reader for `spacy train` that keeps partial Docs as they are."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example
from spacy.util import registry

from spacy_pu.ner.document import make_labelled_doc
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.negatives import add_rejected, flags, rejected_spans
from spacy_pu.pipeline.passages import MAX_PASSAGE_TOKENS, passages


@registry.readers("spacy_pu.PartialCorpus.v1")
def create_partial_corpus(
    path: Path | None, max_tokens: int = MAX_PASSAGE_TOKENS
) -> Callable[[Language], Iterator[Example]]:
    """Unlike spacy.Corpus, this keeps the tokens, and cuts long Docs instead of dropping them.

    With no path it gives nothing, which suits the dev corpus of someone without gold labels.
    """

    def read(nlp: Language) -> Iterator[Example]:
        for document in read_annotations(path or []):
            for passage in passages(make_labelled_doc(nlp, document), max_tokens):
                yield _example(passage)

    return read


def _example(passage: Span) -> Example:
    vocab, start = passage.doc.vocab, passage.start
    reference = untagged_copy(passage, vocab)

    def moved(spans: Iterable[Span]) -> list[Span]:
        inside = (span for span in spans if start <= span.start and span.end <= passage.end)
        return [Span(reference, s.start - start, s.end - start, s.label) for s in inside]

    reference.set_ents(moved(passage.ents), default="missing")
    add_rejected(reference, moved(rejected_spans(passage.doc)), **flags(passage.doc))
    return Example(untagged_copy(passage, vocab), reference)
