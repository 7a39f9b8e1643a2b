"""From a corpus, terms and annotations to partial Docs."""

import heapq
import random
from collections.abc import Iterable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.ner.document import Document, make_doc, make_labelled_doc
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.passages import passages
from spacy_pu.progress import track
from spacy_pu.text import is_blank

MAX_CHARACTERS_PER_WORD = 10


def partial_docs(
    nlp: Language, corpus: Iterable[Document], annotated: Sequence[Document]
) -> Iterator[Doc]:
    """Label the documents by their annotations first, and then by the ruler, if `nlp` has one.

    A corpus document that is also annotated is used once, in its annotated form.
    """
    texts = {document.text for document in annotated}
    work = [(make_labelled_doc, document) for document in annotated]
    work += [(make_doc, document) for document in corpus if document.text not in texts]
    return nlp.pipe(make(nlp, document) for make, document in track(work, "Labelling"))


def sample_documents(documents: Iterable[Document], characters: int, seed: int) -> list[Document]:
    """Reservoir-sample documents until they reach `characters`, and return them in order."""
    chance, size = random.Random(seed), 0
    kept: list[tuple[float, int, Document]] = []
    for position, document in enumerate(documents):
        heapq.heappush(kept, (chance.random(), position, document))
        size += len(document.text)
        while size - len(kept[0][2].text) >= characters:
            size -= len(heapq.heappop(kept)[2].text)
    return [document for *_, document in sorted(kept, key=lambda entry: entry[1])]


def sample_passages(
    nlp: Language, documents: Iterable[Document], words: int, seed: int
) -> list[Doc]:
    """Sample passages with about this many words in all, as unlabelled Docs."""
    sample = sample_documents(documents, MAX_CHARACTERS_PER_WORD * words, seed)
    spans = [span for document in sample for span in passages(make_doc(nlp, document))]
    random.Random(seed).shuffle(spans)
    docs = []
    for span in spans:
        if words > 0 and not is_blank(span.text):
            docs.append(untagged_copy(span, nlp.vocab))
            words -= len(span)
    return docs
