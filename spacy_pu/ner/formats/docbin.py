"""Reading spaCy's binary .spacy format."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_pu.errors import InputError
from spacy_pu.io.files import read_bytes
from spacy_pu.ner.document import FIELDS_KEY, Document, Mention
from spacy_pu.pipeline.entities import OVERLAPPING_KEY
from spacy_pu.pipeline.negatives import flags, user_rejections


def read_docbin(path: Path, *, labelled: bool) -> Iterator[Document]:
    """Yield each Doc as a document, with its entities if `labelled`."""
    for doc in read_docs(path, Vocab()):
        words, spaces = [token.text for token in doc], [bool(token.whitespace_) for token in doc]
        fields = dict(doc.user_data.get(FIELDS_KEY, {}))
        document = Document(doc.text, words, spaces, fields=fields, path=str(path))
        if labelled:
            for spans, overlapping in (doc.ents, False), (doc.spans.get(OVERLAPPING_KEY, ()), True):
                for span in spans:
                    ids = [span.id_ or span.kb_id_]
                    document.add(_as_mention(span), ids, overlapping=overlapping)
            document.rejected = list(map(_as_mention, user_rejections(doc)))
            document.complete = bool(flags(doc).get("complete"))
        yield document


def read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """Yield the Docs of a DocBin, or refuse a damaged one."""
    data = read_bytes(path)
    try:
        for doc in DocBin().from_bytes(data).get_docs(vocab):
            # Strings that a damaged file lacks are missed only when they are read.
            spans = (span for group in (doc.ents, *doc.spans.values()) for span in group)
            _ = doc.text, [(span.label_, span.id_, span.kb_id_) for span in spans]
            yield doc
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "This is not a DocBin, or it is damaged."
        raise InputError(cause, "Write it again with DocBin.to_disk.", path) from None


def _as_mention(span: Span) -> Mention:
    return Mention(span.start_char, span.end_char, span.label_)
