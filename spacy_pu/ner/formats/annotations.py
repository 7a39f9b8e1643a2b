"""Reading labelled documents: CoNLL, DocBin and the JSON of annotation tools."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import Paths, suffix_of
from spacy_pu.io.jsonl import is_json, read_objects
from spacy_pu.io.tables import is_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.formats.annotation_tools import as_annotation
from spacy_pu.ner.formats.conll import is_conll, read_conll
from spacy_pu.ner.formats.corpus import corpus_files, within_limit
from spacy_pu.ner.formats.docbin import read_docbin
from spacy_pu.ner.formats.offsets import SpanChecker, warn_of_repairs
from spacy_pu.ner.formats.pubtator import is_pubtator, read_pubtator


def read_labelled(paths: Paths) -> list[Document]:
    """Read gold labels, with one document for each record."""
    return _resolve_overlaps(_read(paths))


def read_annotations(partial: Paths, complete: Paths = ()) -> list[Document]:
    """Read annotations, and merge the records of one text: tools write one for each question."""
    documents = [*_read(partial), *(replace(one, complete=True) for one in _read(complete))]
    merged: dict[object, Document] = {}
    for number, document in enumerate(documents):
        first = merged.setdefault(document.text if document.words is None else number, document)
        if first is not document:
            for mention in document.mentions:
                first.add(mention, document.ids.get(mention, ()))
            first.rejected += document.rejected
            first.complete |= document.complete
    return _resolve_overlaps(merged.values())


def _read(paths: Paths) -> Iterator[Document]:
    return within_limit(one for path, _ in corpus_files(paths) for one in _read_file(path))


def _read_file(path: Path) -> Iterator[Document]:
    if suffix_of(path) == ".spacy":
        return read_docbin(path, labelled=True)
    if not is_workbook(path):
        file = TextFile(path)
        if is_json(file):
            return _read_json(file)
        if is_pubtator(file):
            return read_pubtator(file, labelled=True)
        if is_conll(file):
            return read_conll(file, labelled=True)
    raise InputError("This file holds no labels.", "Use CoNLL, JSON, JSONL or .spacy.", path)


def _read_json(file: TextFile) -> Iterator[Document]:
    repairs: Counter[str] = Counter()
    has_spans = []
    for line, record in read_objects(file):
        text, spans, complete = as_annotation(record)
        if not isinstance(text, str):
            cause = f'There is no "text" string among the fields {list(record)}.'
            raise InputError(cause, 'Give each record a "text".', file.path, line)
        has_spans.append(spans is not None)
        document = Document(text, complete=complete, path=str(file.path), line=line)
        check = SpanChecker(text, file.path, line, repairs)
        for span in spans or ():
            mention, answer = check(span), str(span.get("answer", "accept")).strip().lower()
            if answer in ("accept", "reject"):
                (document.mentions if answer == "accept" else document.rejected).append(mention)
        yield document
    if has_spans and not any(has_spans):
        raise InputError('No record has "spans".', "Give the entities under that key.", file.path)
    warn_of_repairs(repairs, file.path)


def _resolve_overlaps(documents: Iterable[Document]) -> list[Document]:
    """Keep the longest of overlapping spans, and drop those that are contradicted."""
    documents, changed = list(documents), []
    for document in documents:
        given, denied = set(document.mentions), set(document.rejected)
        places = Counter(mention[:2] for mention in given)
        kept: list[Mention] = []
        taken: set[int] = set()
        for mention in sorted(given - denied, key=lambda m: (m.start - m.end, m)):
            if places[mention[:2]] == 1 and taken.isdisjoint(range(*mention[:2])):
                kept.append(mention)
                taken.update(range(*mention[:2]))
        changed += [document] * (len(given) - len(kept))
        document.complete &= all(taken.issuperset(range(*mention[:2])) for mention in given)
        document.mentions, document.rejected = sorted(kept), sorted(denied - given)
    if changed:
        message = f"Left out {len(changed)} span(s) that overlap a longer one or are contradicted."
        warn(message, changed[0].path, changed[0].line)
    return documents
