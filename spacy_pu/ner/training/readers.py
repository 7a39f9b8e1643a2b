"""Reading labelled files as Docs and Examples, with missing tokens kept apart from O."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_pu.io.files import Paths, as_paths, suffix_of
from spacy_pu.ner.document import make_labelled_doc
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.ner.formats.docbin import read_docs
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.passages import MAX_PASSAGE_TOKENS, passage_docs


@registry.readers("spacy_pu.PartialCorpus.v1")
def create_partial_corpus(
    path: Path | None, max_tokens: int = MAX_PASSAGE_TOKENS
) -> Callable[[Language], Iterator[Example]]:
    """A corpus reader that keeps the tokens, and cuts long Docs instead of dropping them.

    With no path it gives nothing, which suits the dev corpus of someone without gold labels.
    """
    return lambda nlp: passage_examples(nlp, read_partial_docs(nlp, path or []), max_tokens)


def read_partial_docs(nlp: Language, paths: Paths, encoding: str | None = None) -> Iterator[Doc]:
    """Read labelled files as Docs. A .spacy file keeps its span groups and user data."""
    for path in as_paths(paths):
        if suffix_of(path) == ".spacy" and not path.is_dir():
            yield from read_docs(path, nlp.vocab)
        else:
            yield from (
                make_labelled_doc(nlp, document)
                for document in read_annotations(path, encoding=encoding)
            )


def passage_examples(
    nlp: Language, docs: Iterable[Doc], max_tokens: int = MAX_PASSAGE_TOKENS
) -> Iterator[Example]:
    """Cut the Docs into passages, and make an Example of each."""
    for doc in docs:
        for passage in passage_docs(doc, max_tokens):
            yield Example(untagged_copy(passage, nlp.vocab), passage)
