"""Reading labelled documents: CoNLL, DocBin, PubTator, BioC, brat, JSON and mention tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import Paths, suffix_of
from spacy_pu.io.jsonl import is_json, read_objects
from spacy_pu.io.tables import is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.formats.annotation_tools import read_labelled_json
from spacy_pu.ner.formats.bioc import read_xml_documents
from spacy_pu.ner.formats.brat import is_brat, read_brat
from spacy_pu.ner.formats.conll import is_conll, read_conll
from spacy_pu.ner.formats.corpus import corpus_files, within_limit
from spacy_pu.ner.formats.docbin import read_docbin
from spacy_pu.ner.formats.mention_table import is_mention_header, read_mention_table
from spacy_pu.ner.formats.pubtator import is_pubtator, read_pubtator


def read_labelled(
    paths: Paths, encoding: str | None = None, *, nested: bool = False, tables: bool = True
) -> list[Document]:
    """Read gold labels, with one document for each record.

    Of overlapping mentions the longest stays in `mentions`. If `nested`, the others are kept too.
    Without `tables`, a mention table is refused, since it has only part of the text.
    """
    return _resolve_overlaps(_read(paths, encoding, tables), nested=nested)


def read_annotations(
    partial: Paths, complete: Paths = (), encoding: str | None = None
) -> list[Document]:
    """Read annotations, and merge the records of one text: tools write one for each question."""
    documents = [
        *_read(partial, encoding),
        *(replace(one, complete=True) for one in _read(complete, encoding)),
    ]
    merged: dict[object, Document] = {}
    for number, document in enumerate(documents):
        first = merged.setdefault(document.text if document.words is None else number, document)
        if first is not document:
            for mention in document.mentions:
                first.add(mention, document.ids.get(mention, ()))
            first.rejected += document.rejected
            first.complete |= document.complete
    return _resolve_overlaps(merged.values())


def _read(paths: Paths, encoding: str | None, tables: bool = True) -> Iterator[Document]:
    for path, _ in corpus_files(paths):
        yield from within_limit(_read_file(path, encoding, tables))


def _read_file(path: Path, encoding: str | None, tables: bool) -> Iterator[Document]:
    if suffix_of(path) == ".spacy":
        return read_docbin(path, labelled=True)
    if is_brat(path):
        return read_brat(path, encoding)
    if is_workbook(path):
        table = read_workbook(path, is_mention_header)
    else:
        file = TextFile(path, encoding)
        if suffix_of(path) == ".xml":
            return read_labelled_json(read_xml_documents(file), path)
        if is_json(file):
            return read_labelled_json(read_objects(file), path)
        if is_pubtator(file):
            return read_pubtator(file, labelled=True)
        is_table = suffix_of(path) in (".csv", ".tsv")
        table = read_delimited(file, is_mention_header) if is_table else None
        if table is None and is_conll(file):
            return read_conll(file, labelled=True)
    if table is None:
        remedy = "Use CoNLL, JSON, JSONL, .spacy, PubTator, BioC, brat or a table that tag wrote."
        raise InputError("This file holds no labels.", remedy, path)
    if not tables:
        cause = (
            "A mention table lacks the sentences with no mention, so precision would be too high."
        )
        raise InputError(cause, "Give whole documents, as in .jsonl, brat or CoNLL.", path)
    return read_mention_table(table, path, guarded=not is_workbook(path))


def _resolve_overlaps(documents: Iterable[Document], *, nested: bool = False) -> list[Document]:
    """Keep the longest of overlapping spans, and drop those that are contradicted.

    If `nested`, the shorter ones go to `overlapping`.
    """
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
        inner = given.difference(denied, kept) if nested else set()
        changed += [document] * (len(given) - len(kept) - len(inner))
        document.complete &= all(taken.issuperset(range(*m[:2])) for m in given - inner)
        document.mentions, document.rejected = sorted(kept), sorted(denied - given)
        document.overlapping = sorted(inner.union(document.overlapping).difference(kept))
    if changed:
        message = f"Left out {len(changed)} span(s) that overlap a longer one or are contradicted."
        warn(message, changed[0].path, changed[0].line)
    return documents
