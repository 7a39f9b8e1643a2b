"""From a corpus, terms and annotations to partial Docs."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.pipeline.docs import make_labelled_doc
from spacy_pu.progress import track
from spacy_pu.records import Document


def partial_docs(
    nlp: Language, corpus: Sequence[Document], annotated: Sequence[Document]
) -> Iterator[Doc]:
    """Annotations come first, and the ruler, if `nlp` has one, fills in around them.

    A corpus document that is also annotated is used once, in its annotated form.
    """
    texts = {document.text for document in annotated}
    documents = [*annotated, *(document for document in corpus if document.text not in texts)]
    return nlp.pipe(make_labelled_doc(nlp, document) for document in track(documents, "Labelling"))
