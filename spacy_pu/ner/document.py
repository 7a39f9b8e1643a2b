"""A document as it was read, before tokenisation, and its conversion to a Doc."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_pu.errors import InputError
from spacy_pu.pipeline.docs import remember_text, split_tokens_at
from spacy_pu.pipeline.negatives import add_rejected

FIELDS_KEY = "spacy_pu.fields"


class Mention(NamedTuple):
    """A labelled stretch of a text, in characters, the end exclusive."""

    start: int
    end: int
    label: str


class Context(NamedTuple):
    """The whole document that a text was cut from, and the text's offset in it."""

    document: "Document"
    start: int


@dataclass
class Document:
    """One input document. `words` and `spaces` are set where the file fixes the tokens.

    `rejected` spans are known not to be entities of their label. If the document is `complete`,
    neither is anything else outside its `mentions`. `ids` has the concept ids of the mentions
    that have any; a mention like "breast and ovarian cancer" has several.
    `overlapping` mentions lie inside `mentions` or share their words, and never train. A
    discontinuous mention runs between its outer ends.
    In gold data, a text with a `context` is tagged inside that, and the ids of the mentions in
    `unjudged_ids` are unknown.
    """

    text: str
    words: list[str] | None = None
    spaces: list[bool] | None = None
    mentions: list[Mention] = field(default_factory=list)
    rejected: list[Mention] = field(default_factory=list)
    complete: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    line: int | None = None
    ids: dict[Mention, tuple[str, ...]] = field(default_factory=dict)
    overlapping: list[Mention] = field(default_factory=list)
    has_discontinuous: bool = False
    context: Context | None = None
    unjudged_ids: set[Mention] = field(default_factory=set)

    @classmethod
    def from_tokens(cls, text: str) -> "Document":
        """Make a document of a text that has one space between its tokens."""
        words = text.split(" ")
        return cls(text, words, [True] * (len(words) - 1) + [False])

    def add(self, mention: Mention, ids: Iterable[str] = (), *, overlapping: bool = False) -> None:
        """Add a mention with its concept ids. One that is given twice has the ids of both."""
        (self.overlapping if overlapping else self.mentions).append(mention)
        if merged := tuple(dict.fromkeys([*self.ids.get(mention, ()), *filter(None, ids)])):
            self.ids[mention] = merged


class Tokenizing(Protocol):
    """A pipeline, as far as making a Doc needs one."""

    vocab: Vocab
    tokenizer: Any


def make_doc(nlp: Tokenizing, document: Document) -> Doc:
    """Return the document as a Doc with no labels."""
    if document.words is None:
        # nlp.max_length guards the memory of spaCy's parser, which is not used here.
        doc = nlp.tokenizer(document.text)
        if type(nlp.tokenizer) is Tokenizer:  # others may change the white space
            remember_text(doc, document.text)
    else:
        doc = Doc(nlp.vocab, words=document.words, spaces=document.spaces)
        doc.has_unknown_spaces = True  # spaCy's own sign for "keep these tokens"
    if document.fields:
        doc.user_data[FIELDS_KEY] = document.fields
    return doc


def make_labelled_doc(nlp: Tokenizing, document: Document) -> Doc:
    """Return a Doc with the document's mentions as entities, and every other token missing.

    An entity has the first of its mention's ids.
    """
    doc = make_doc(nlp, document)
    doc = split_tokens_at(doc, (offset for mention in document.mentions for offset in mention[:2]))
    spans = []
    for mention in document.mentions:
        start, end, label = mention
        concept = document.ids.get(mention, ("",))[0]
        span = doc.char_span(start, end, label, concept, alignment_mode="contract", span_id=concept)
        if span is None:
            cause = f"The span {start}-{end} covers no word."
            raise InputError(cause, "Correct its offsets.", document.path, document.line)
        spans.append(span)
    doc.set_ents(spans, default="missing")
    rejected = (doc.char_span(*mention) for mention in document.rejected)
    add_rejected(doc, rejected, annotated=True, complete=document.complete)
    return doc
