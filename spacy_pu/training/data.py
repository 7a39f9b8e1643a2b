"""From a corpus, terms and annotations to training tokens."""

from collections.abc import Iterable, Iterator, Sequence

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.matching.words import is_blank
from spacy_pu.pipeline.docs import make_labelled_doc
from spacy_pu.pipeline.passages import passages
from spacy_pu.progress import track
from spacy_pu.records import Document
from spacy_pu.tokens import Tokens

_FEWEST_PASSAGES_PER_LABEL = 100


def partial_docs(
    nlp: Language, corpus: Sequence[Document], annotated: Sequence[Document]
) -> Iterator[Doc]:
    """Annotations come first, and the ruler, if `nlp` has one, fills in around them.

    A corpus document that is also annotated is used once, in its annotated form.
    """
    texts = {document.text for document in annotated}
    documents = [*annotated, *(document for document in corpus if document.text not in texts)]
    return nlp.pipe(make_labelled_doc(nlp, document) for document in track(documents, "Labelling"))


def collect_tokens(docs: Iterable[Doc], labels: Sequence[str]) -> Tokens:
    numbers = {label: number for number, label in enumerate(labels, start=1)}
    words: list[str] = []
    classes, begins, ambiguous, offsets = [], [], [], [0]
    for doc in docs:
        hits = {
            at for span in doc.spans.get("distant_ruler", ()) for at in range(span.start, span.end)
        }
        for passage in passages(doc):
            in_entity = False
            for token in passage:
                in_entity &= token.ent_iob_ == "I"
                if is_blank(token.text):
                    continue
                number = numbers.get(token.ent_type_, 0)
                words.append(doc.vocab.strings[token.orth])
                classes.append(number)
                begins.append(number > 0 and not in_entity)
                ambiguous.append(number == 0 and token.i in hits)
                in_entity = number > 0
            if len(words) > offsets[-1]:
                offsets.append(len(words))
    return Tokens(
        labels,
        words,
        numpy.array(classes, dtype=int),
        numpy.array(begins, dtype=bool),
        numpy.array(ambiguous, dtype=bool),
        numpy.array(offsets),
    )


def sample_passages(tokens: Tokens, size: int, seed: int) -> Tokens:
    """A random sample of about `size` tokens, topped up with passages for the rare labels."""
    if len(tokens) <= size:
        return tokens
    order = numpy.random.default_rng(seed).permutation(len(tokens.offsets) - 1)
    chosen = [order[numpy.diff(tokens.offsets)[order].cumsum() <= size]]
    fewest = max(1, min(_FEWEST_PASSAGES_PER_LABEL, len(chosen[0]) // 10))
    for number in range(1, len(tokens.labels) + 1):
        has_label = numpy.logical_or.reduceat(tokens.classes == number, tokens.offsets[:-1])
        chosen.append(order[has_label[order]][:fewest])
    return tokens.subset(numpy.unique(numpy.concatenate(chosen)))
