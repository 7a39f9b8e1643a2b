"""A corpus reader for `spacy train` that keeps partial Docs as they are."""

from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_pu.formats.corpus import read_corpus
from spacy_pu.pipeline.docs import make_labelled_doc
from spacy_pu.pipeline.passages import MAX_PASSAGE_TOKENS, passages


@registry.readers("spacy_pu.PartialCorpus.v1")
def create_partial_corpus(
    path: Path | None, max_tokens: int = MAX_PASSAGE_TOKENS
) -> Callable[[Language], Iterator[Example]]:
    """Unlike spacy.Corpus, this keeps the tokens, and cuts long Docs instead of dropping them.

    With no path it gives nothing, which suits the dev corpus of someone without gold labels.
    """

    def read(nlp: Language) -> Iterator[Example]:
        for document in read_corpus(path or [], labelled=True):
            for passage in passages(make_labelled_doc(nlp, document), max_tokens):
                words = [token.text for token in passage]
                spaces = [bool(token.whitespace_) for token in passage]
                tags = [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else None for t in passage]
                reference = Doc(nlp.vocab, words, spaces, ents=tags)  # type: ignore[arg-type]
                yield Example(Doc(nlp.vocab, words, spaces), reference)

    return read
