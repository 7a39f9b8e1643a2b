"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from spacy_pu.defaults import LARGER_ENCODER_MINUTES, MULTILINGUAL_NER_ENCODER, NER_ENCODER
from spacy_pu.options import Case, Synonyms, declare_options

CORPUS_HELP = (
    "Raw text, in files or folders. They may be .txt, .jsonl, tables, RIS, nbib, CoNLL, PubTator, "
    "BioC or .spacy, gzipped or not. Labels in them are ignored."
)
TERMS_HELP = (
    "A terminology. It may be a table, LABEL.txt or a folder of them, JSONL patterns, OBO, OWL, "
    "SKOS, MeSH, RF2 or MRCONSO.RRF. LABEL=FILE gives a whole file one label. Repeatable."
)

Corpus = Annotated[list[Path], Argument(help=CORPUS_HELP)]
Terms = Annotated[list[Path], Option(help=TERMS_HELP)]
Report = Annotated[Path | None, Option(help="An .html file to write a report in.")]
TableOutput = Annotated[Path, Option("--output", "-o", help="A .csv, .tsv or .xlsx file to write.")]
FolderOutput = Annotated[Path, Option("--output", "-o", help="The folder to save the pipeline in.")]
Model = Annotated[str, Argument(help="A pipeline's folder, or the name of an installed one.")]
TaggedOutput = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="The file to write. Its ending chooses the format: .jsonl or .spacy; .csv, .tsv or "
        ".xlsx for a row for each mention; .pubtator; .xml or .bioc.json for BioC; .brat for a "
        "folder.",
    ),
]
Port = Annotated[
    int, Option(min=0, max=65535, help="The port on 127.0.0.1, or 0 for any free one.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the address without opening it.")]
Threshold = Annotated[
    float | None, Option(help="The lowest score that an entity may have. Usually 0.5.")
]


def _option(kind: Any, text: str, *flags: str, **limits: Any) -> Any:
    return Annotated[kind, Option(*flags, help=text, **limits)]


_COLUMN = "Give its name, or its number from 1."
_SHARED = {
    "encoding": _option(
        str | None, "The encoding of the text files that are not Unicode, like cp1250."
    ),
    "overwrite": _option(bool, "Replace the output if it exists.", "--overwrite"),
    "lang": _option(str, "The text's language, as spaCy's code for it."),
    "block": _option(Path | None, "A list or table of terms to leave out."),
    "branches": _option(
        list[str] | None,
        "Keep only this concept and those below it. They get LABEL if one is given. ID may be a "
        "name, or a MeSH tree number like C or F03. Repeatable.",
        "--branch",
        metavar="[LABEL=]ID",
    ),
    "skip_branches": _option(
        list[str] | None,
        "Leave out this concept and those below it. Repeatable.",
        "--skip-branch",
        metavar="ID",
    ),
    "synonyms": _option(
        Synonyms,
        "Which of an ontology's synonyms to keep. safe keeps the exact ones, and those of the "
        "broad, narrow and related ones that are unlikely to mean something else.",
    ),
    "term_column": _option(str | None, f"The column of preferred names. {_COLUMN}"),
    "id_column": _option(str | None, f"The column of concept ids. {_COLUMN}"),
    "synonym_columns": _option(
        list[str] | None, f"A column of synonyms. {_COLUMN} Repeatable.", "--synonym-column"
    ),
    "label_column": _option(str | None, f"The column of labels. {_COLUMN}"),
    "parent_column": _option(str | None, f"The column of parents. {_COLUMN}"),
    "case": _option(
        Case,
        "How letter case is matched. With smart, a term's capitals must match, apart from the "
        "initials of several words, and its lowercase letters match either case. auto also ignores "
        "capitals that are only the list's convention. exact keeps case, and fold ignores it.",
    ),
    "plurals": _option(
        bool | None, "Match regular English plurals. By default, for labels of common nouns."
    ),
    "variants": _option(bool, "Match other spellings, word forms and word orders."),
    "abbreviations": _option(bool, "Tag the short forms that a document defines."),
    "trust_hits": _option(
        bool, "Tag every match, even of an everyday word or a generic concept.", "--trust-hits"
    ),
    "context": _option(
        bool, "Mark mentions as negated, uncertain, historical, hypothetical or about a relative."
    ),
    "context_rules": _option(
        list[Path] | None,
        "A table of context cues. Its columns are cue, flag and scope. Repeatable.",
    ),
    "encoder": _option(
        str | None,
        f"The transformer to train from, by its Hugging Face name or folder. By default "
        f"{NER_ENCODER} for English, and otherwise {MULTILINGUAL_NER_ENCODER}; on a GPU or with "
        f"{LARGER_ENCODER_MINUTES:.0f} minutes or more, their full-size versions.",
    ),
    "risk": _option(
        str,
        "The teacher's loss. It may be cmpu, mpu, unbiased-mpu, bnpu, mpn, bert-es, conf-mpu, "
        "top-neg, or the registered name of your own.",
    ),
    "minutes": _option(float, "The time budget for encoding and training."),
    "seed": _option(int, "The random seed.", min=0, max=2**32 - 1),
    "gpu_id": _option(int, "The GPU to use, or -1 for the CPU."),
    "n_process": _option(int, "The number of worker processes, or -1 for every core."),
    "ray_address": _option(
        str | None, "Run on this Ray cluster. local uses every core of this machine."
    ),
    "strict": _option(bool, "Stop at a bad record, instead of setting it aside.", "--strict"),
}


def shared(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these fields of `Options`, which it receives as `**shared`."""
    return lambda command: declare_options(command, {name: _SHARED[name] for name in names})
