"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

CORPUS_HELP = (
    "Raw text: .txt, .jsonl, tables, RIS, nbib, CoNLL, PubTator, BioC or .spacy files, gzipped or "
    "not, or folders. Labels in it are ignored."
)
TERMS_HELP = (
    "A table of terms, LABEL.txt or a folder of them, JSONL patterns, OBO, OWL, SKOS or "
    "MRCONSO.RRF. LABEL=FILE gives a whole file one label. Repeatable."
)

Corpus = Annotated[list[Path], Argument(help=CORPUS_HELP)]
Terms = Annotated[list[Path], Option(help=TERMS_HELP)]
Block = Annotated[Path | None, Option(help="A list or table of terms to leave out.")]
Lang = Annotated[str, Option(help="The text's language, as spaCy's code for it.")]
Report = Annotated[Path | None, Option(help="An .html file to write a report in.")]
TableOutput = Annotated[Path, Option("--output", "-o", help="A .csv, .tsv or .xlsx file to write.")]
FolderOutput = Annotated[Path, Option("--output", "-o", help="The folder to save the pipeline in.")]
NProcess = Annotated[int, Option(help="The number of worker processes, or -1 for every core.")]
RayAddress = Annotated[
    str | None, Option(help="Run on this Ray cluster; local starts one on this machine.")
]
Strict = Annotated[
    bool, Option("--strict", help="Stop at a bad record, instead of setting it aside.")
]
Model = Annotated[str, Argument(help="A pipeline's folder, or the name of an installed one.")]
TaggedOutput = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="Its ending chooses the format: .jsonl or .spacy; .csv, .tsv or .xlsx for a row for "
        "each mention; .pubtator; .xml or .bioc.json for BioC; .brat for a folder.",
    ),
]
Case = Annotated[
    Literal["auto", "smart", "exact", "fold"],
    Option(
        help="smart: a term's capitals must match, and its small letters match either case. "
        "auto: the same, but capitals that are only the list's convention are ignored."
    ),
]
Plurals = Annotated[
    bool | None,
    Option(help="Match regular English plurals. By default, for labels of common nouns."),
]
Variants = Annotated[
    bool,
    Option(help="Allow for inverted names, qualifiers, hyphens, and British or American spelling."),
]
Abbreviations = Annotated[
    bool, Option(help="Give a short form the label of the long form that its document defines.")
]
TrustHits = Annotated[
    bool,
    Option("--trust-hits", help="Take every hit for a name, even of junk or an ordinary word."),
]
_COLUMN = "by name, or by number from 1"
TermColumn = Annotated[str | None, Option(help=f"A table's column of preferred names, {_COLUMN}.")]
IdColumn = Annotated[str | None, Option(help=f"Its column of concept ids, {_COLUMN}.")]
LabelColumn = Annotated[str | None, Option(help=f"Its column of labels, {_COLUMN}.")]
SynonymColumns = Annotated[
    list[str] | None,
    Option("--synonym-column", help=f"A column of synonyms, {_COLUMN}. Repeatable."),
]
Port = Annotated[
    int, Option(min=0, max=65535, help="The port on 127.0.0.1, or 0 for any free one.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the address without opening it.")]
Threshold = Annotated[float | None, Option(help="The lowest score that an entity may have.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The random seed.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Encoding = Annotated[
    str | None, Option(help="The encoding of the text files that are not Unicode, like cp1250.")
]
