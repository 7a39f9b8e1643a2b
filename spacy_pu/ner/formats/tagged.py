"""Writing Docs with their entities, in the format that the output's name ends in."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin

from spacy_pu.errors import InputError
from spacy_pu.io.jsonl import json_line
from spacy_pu.io.output import output_suffix, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES
from spacy_pu.ner.formats.bioc import write_bioc_json, write_bioc_xml
from spacy_pu.ner.formats.brat import BRAT_FOLDER, write_brat
from spacy_pu.ner.formats.mention_table import write_mention_table
from spacy_pu.ner.formats.pubtator import PUBTATOR_SUFFIX, write_pubtator
from spacy_pu.ner.formats.tagged_text import TaggedText
from spacy_pu.ner.model_files import staged_model_folder

_WRITERS: dict[str, Callable[[Path, Iterable[TaggedText]], None]] = {
    **dict.fromkeys(TABLE_SUFFIXES, write_mention_table),
    PUBTATOR_SUFFIX: write_pubtator,
    f"{PUBTATOR_SUFFIX}.txt": write_pubtator,
    ".xml": write_bioc_xml,
    ".bioc.json": write_bioc_json,
    BRAT_FOLDER: write_brat,
}
TAGGED_SUFFIXES = (".jsonl", ".spacy", *_WRITERS)


def encode_tagged(docs: Iterable[Doc], suffix: str) -> bytes:
    """Return one shard's part of the output, for `write_tagged`."""
    if suffix == ".spacy":
        return _as_docbin(docs)
    records = map(TaggedText.from_doc, docs)
    if suffix == ".jsonl":
        return "".join(map(_as_line, records)).encode()
    return json.dumps(list(records)).encode()


def write_tagged(path: Path, parts: Iterable[bytes]) -> None:
    """Write the results of `encode_tagged` as one file, or as one folder."""
    suffix = output_suffix(path, TAGGED_SUFFIXES)
    stage = staged_model_folder(path, overwrite=True) if suffix == BRAT_FOLDER else staged(path)
    with stage as draft:
        if suffix in _WRITERS:
            records = (TaggedText(*one) for part in parts for one in json.loads(part))
            _WRITERS[suffix](draft, records)
        elif suffix == ".spacy":
            whole = DocBin(store_user_data=True)
            for part in parts:
                whole.merge(DocBin(store_user_data=True).from_bytes(part))
            draft.write_bytes(whole.to_bytes())
        else:
            with draft.open("wb") as file:
                file.writelines(parts)


def _as_line(record: TaggedText) -> str:
    own = {"text": record.text, "spans": record.spans, "overlapping": record.overlapping}
    fields = {f"original_{key}" if key in own else key: v for key, v in record.fields.items()}
    return json_line(own | fields)


def _as_docbin(docs: Iterable[Doc]) -> bytes:
    docbin = DocBin(store_user_data=True)
    for doc in docs:
        # A stock transformer leaves a view of its whole batch's output on each Doc.
        if Doc.has_extension("trf_data") and doc._.trf_data is not None:
            doc._.trf_data = None
        try:
            docbin.add(doc)
        except OverflowError:
            cause = f"The record {doc.text[:60]!r} has an integer too large for a .spacy file."
            raise InputError(cause, "Put it in quotation marks, or write .jsonl.") from None
    return docbin.to_bytes()
