"""Running a pipeline over a corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.errors import InputError, warn
from spacy_pu.formats.corpus import read_corpus
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.tagged import TAGGED_SUFFIXES, write_tagged
from spacy_pu.formats.text import PathLike, Paths, as_paths
from spacy_pu.jobs.devices import use_device
from spacy_pu.jobs.pipelines import load_pipeline
from spacy_pu.pipeline.docs import make_doc
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.progress import task
from spacy_pu.records import Document


def tag(
    model: PathLike | Language,
    corpus: Paths,
    output: PathLike,
    *,
    threshold: float | None = None,
    gpu_id: int = -1,
    overwrite: bool = False,
) -> Counter[str]:
    """Write the corpus with the model's entities, and return their number by label."""
    paths, output = as_paths(corpus), Path(output)
    check_output_file(output, TAGGED_SUFFIXES, overwrite=overwrite, inputs=paths)
    documents = read_corpus(paths)
    if not documents:
        warn("The corpus is empty, and so is the output.")
    use_device(gpu_id)
    nlp = load_pipeline(model)
    counts: Counter[str] = Counter()

    def counted() -> Iterator[Doc]:
        for doc in tag_documents(nlp, documents, threshold):
            counts.update(entity.label_ for entity in doc.ents)
            yield doc

    write_tagged(output, counted())
    return counts


def tag_documents(
    nlp: Language, documents: Sequence[Document], threshold: float | None = None
) -> Iterator[Doc]:
    characters = sum(len(document.text) for document in documents)
    with _threshold_set(nlp, threshold), task("Tagging", characters) as advance:
        docs = nlp.pipe(make_doc(nlp, document) for document in documents)
        for doc, document in zip(docs, documents, strict=True):
            advance(len(document.text))
            yield doc


@contextmanager
def _threshold_set(nlp: Language, threshold: float | None) -> Iterator[None]:
    """The caller's own pipeline gets its threshold back."""
    if threshold is None:
        yield
        return
    taggers = [(pipe, pipe.threshold) for _, pipe in nlp.pipeline if isinstance(pipe, PuNer)]
    if not taggers:
        raise InputError("This pipeline has no pu_ner.", "Leave out the threshold.")
    try:
        for tagger, _ in taggers:
            tagger.threshold = threshold
        yield
    finally:
        for tagger, before in taggers:
            tagger.threshold = before
