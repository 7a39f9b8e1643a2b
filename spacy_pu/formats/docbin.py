"""spaCy's binary .spacy format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_pu.errors import InputError
from spacy_pu.formats.text import read_bytes
from spacy_pu.records import Document, Mention

FIELDS_KEY = "spacy_pu.fields"


def read_docbin(path: Path, *, labelled: bool) -> Iterator[Document]:
    data = read_bytes(path)
    try:
        docs = list(DocBin().from_bytes(data).get_docs(Vocab()))
    except (ValueError, KeyError, TypeError):
        cause = "This is not a DocBin, or it is damaged."
        raise InputError(cause, "Write it again with DocBin.to_disk.", path) from None
    for doc in docs:
        yield Document(
            doc.text,
            [token.text for token in doc],
            [bool(token.whitespace_) for token in doc],
            [Mention(e.start_char, e.end_char, e.label_) for e in doc.ents] if labelled else [],
            dict(doc.user_data.get(FIELDS_KEY, {})),
            str(path),
        )


def write_docbin(path: Path, docs: Iterable[Doc]) -> None:
    DocBin(docs=docs, store_user_data=True).to_disk(path)
