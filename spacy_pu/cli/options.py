"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

CORPUS_HELP = (
    "Raw text: .txt, .jsonl, .csv, .xlsx, .ris, .nbib, .conll or .spacy files, gzipped or not, "
    "or folders. Labels in it are ignored."
)
TERMS_HELP = (
    "A table with term and label columns, LABEL.txt or a folder of them, JSONL patterns, OBO or "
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
TaggedOutput = Annotated[Path, Option("--output", "-o", help="A .jsonl or .spacy file to write.")]
Case = Annotated[
    Literal["smart", "exact", "fold"],
    Option(help="smart: a term's capitals must match, and its small letters match either case."),
]
Plurals = Annotated[bool, Option("--plurals", help="Also match regular English plurals.")]
Threshold = Annotated[float | None, Option(help="The lowest score that an entity may have.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The random seed.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Encoding = Annotated[
    str | None, Option(help="The encoding of the text files that are not Unicode, like cp1250.")
]
