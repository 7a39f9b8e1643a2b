"""Reading raw text, a document at a time. Labels in it are not even parsed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io import limits
from spacy_pu.io.files import Paths, as_paths, files_with_suffixes, read_bytes, suffix_of
from spacy_pu.io.jsonl import Objects
from spacy_pu.io.set_aside import reject
from spacy_pu.io.tables import column_key, is_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.annotation_tools import unpack
from spacy_pu.ner.formats.bioc import is_bioc_xml, read_xml_documents
from spacy_pu.ner.formats.brat import is_brat, text_file_of
from spacy_pu.ner.formats.conll import CONLL_SUFFIXES, is_conll, read_conll
from spacy_pu.ner.formats.docbin import read_docbin
from spacy_pu.ner.formats.pubtator import PUBTATOR_SUFFIX, is_pubtator, read_pubtator
from spacy_pu.ner.formats.tagged_text import is_span_list
from spacy_pu.records.decisions import parse_mark, split_ranking_columns
from spacy_pu.records.fields import Fields, has_text, known_fields
from spacy_pu.records.files import (
    READ_SUFFIXES,
    TEXT_SUFFIXES,
    is_export,
    read_fields,
    refuse_other_kinds,
)
from spacy_pu.records.values import as_text
from spacy_pu.records.xml import is_export_xml

_SUFFIXES = (".spacy", PUBTATOR_SUFFIX, *TEXT_SUFFIXES, *READ_SUFFIXES, *CONLL_SUFFIXES)
# spaCy's tokenizer splits these off a word one at a time, and searches the rest again each time.
_AFFIX = re.compile(r"['’][sS]|[^\w\s.-]|_|\.+")
_AFFIXES = re.compile(f"(?:{_AFFIX.pattern})++")
_LONG_WORD = re.compile(rf"(?<!\S)\S{{{limits.MAX_PUNCTUATION_RUN + 1},}}")
_BRAT_SUFFIXES = (".ann", ".conf")
_FORMS = (
    "Use .txt, .jsonl, a table, a database's export, .conll, .spacy, PubTator, BioC or brat files, "
    "or a folder of them."
)


def read_corpus(paths: Paths, encoding: str | None = None) -> Iterator[Document]:
    """Yield the documents of files and folders, without any labels that they hold."""
    for path, in_folder in corpus_files(paths):
        yield from within_limit(_read_file(path, encoding, whole=in_folder))


def corpus_files(paths: Paths) -> list[tuple[Path, bool]]:
    """List each file, and whether it was found in a folder. A missing one is an error."""
    found, given = [], as_paths(paths)
    for path in given:
        if path.is_dir():
            found += [(file, True) for file in _folder_files(path)]
            continue
        read_bytes(path, 0)
        if path.suffix != ".ann":
            found.append((path, False))
        elif text_file_of(path) not in given:
            found.append((text_file_of(path), False))
    return found


def _folder_files(folder: Path) -> Iterator[Path]:
    for file in files_with_suffixes(folder, (*_SUFFIXES, *_BRAT_SUFFIXES), _FORMS):
        suffix = suffix_of(file)
        if file.suffix == ".ann":
            text_file_of(file)  # it is read with that file, which must exist
        elif suffix == ".xml" and not (is_bioc_xml(file) or is_export_xml(TextFile(file))):
            warn("Skipped this XML file, which is not BioC or an export.", file)
        elif suffix not in _BRAT_SUFFIXES:
            yield file


def within_limit(documents: Iterable[Document]) -> Iterator[Document]:
    """Yield the documents that can be tokenised, and reject the others."""
    for document in documents:
        text, place = document.text, (document.path, document.line)
        if len(text) > limits.MAX_DOCUMENT_CHARACTERS:
            reject(limits.over_limit("document", limits.MAX_DOCUMENT_CHARACTERS, *place), text)
        elif run := _long_run(text):
            cause = f"Over {limits.MAX_PUNCTUATION_RUN:,} punctuation marks stand in a row."
            reject(InputError(cause, f"Shorten the run of {run[:8]!r}.", *place), text)
        else:
            yield document


def _long_run(text: str) -> str:
    """Return a run of punctuation that would take quadratic time to tokenise, if there is one."""
    runs = (run for word in _LONG_WORD.findall(text) for run in _AFFIXES.findall(word))
    return next((r for r in runs if len(_AFFIX.findall(r)) > limits.MAX_PUNCTUATION_RUN), "")


def empty_corpus(paths: Paths) -> InputError:
    """Return the error for a corpus with no text."""
    place = ", ".join(map(str, as_paths(paths)))
    return InputError("The corpus is empty.", "Give files that contain text.", place)


def _read_file(path: Path, encoding: str | None, *, whole: bool) -> Iterator[Document]:
    suffix = suffix_of(path)
    if suffix == ".spacy":
        return read_docbin(path, labelled=False)
    refuse_other_kinds(path, "Save its text as a .txt file.")
    if suffix not in (*_SUFFIXES, ""):
        raise InputError("This kind of file is not read as a corpus.", _FORMS, path)
    if is_workbook(path):
        return _from_records(*read_fields(path, None), path)
    file = TextFile(path, encoding)
    if is_brat(path):
        return _read_prose(file, whole=True)
    if suffix == ".xml" and is_bioc_xml(path):
        return _from_records("", read_xml_documents(file), path)
    if is_pubtator(file):
        return read_pubtator(file, labelled=False)
    if suffix not in READ_SUFFIXES and is_conll(file):
        return read_conll(file, labelled=False)
    if suffix in READ_SUFFIXES or is_export(file, {}):
        return _from_records(*read_fields(file, None), path)
    return _read_prose(file, whole=whole)


def _read_prose(file: TextFile, *, whole: bool) -> Iterator[Document]:
    path = str(file.path)
    if not whole:
        yield from (Document(text, path=path, line=at) for at, text in file.lines() if text.strip())
        return
    try:
        text = file.read(limits.MAX_DOCUMENT_CHARACTERS)
    except InputError as error:
        reject(error, path)
    else:
        yield Document(text, fields={"source": path}, path=path)


def _from_records(dialect: str, records: Objects, path: Path) -> Iterator[Document]:
    has_abstracts = set()
    for line, fields in unpack(records, path):
        has_abstract = "abstract" in known_fields(fields, {}, dialect)
        text = _take_text(fields, dialect)
        has_abstracts.add(has_abstract or text is None)
        if text is None:
            cause = f'There is no "text" string among the fields {list(fields)}.'
            reject(InputError(cause, 'Write each line as {"text": "..."}.', path, line), fields)
            continue
        if "spans" in fields and is_span_list(fields.get("overlapping")):
            del fields["overlapping"]
        if not isinstance(spans := fields.pop("spans", None), list | None):
            fields["original_spans"] = spans
        yield Document(text, fields=fields, path=str(path), line=line)
    if has_abstracts == {False}:
        warn("No field is called text or abstract, so only the titles are read.", path)


def _take_text(fields: dict[str, Any], dialect: str) -> str | None:
    """Remove and return the `text` field, or else return the title and the abstract."""
    keys = {column_key(name): name for name in fields}
    name = "text" if "text" in fields else keys.get("text", "text")
    text = fields.get(name)
    if not text and (dialect or has_text(keys.keys() - {"text"}, {})):
        fields.pop(name, None)
        return "\n".join(filter(None, Fields(fields, dialect, {}).title_and_abstract()))
    return fields.pop(name) if isinstance(text, str) else None


def is_chosen(document: Document) -> bool:
    """Whether a record of a ranking is a seed, included, or selected and not excluded."""
    _, own = split_ranking_columns(document.fields)
    if not own:
        cause, remedy = "This is not a ranking.", "Give the output of expand, or drop --selected."
        raise InputError(cause, remedy, document.path, document.line)
    decision, selected = (
        parse_mark(as_text(own.get(key)), document.path, document.line)
        for key in ("decision", "selected")
    )
    if as_text(own.get("duplicate of")) or decision is False:
        return False
    return bool(decision or selected or own.get("status") == "known")
