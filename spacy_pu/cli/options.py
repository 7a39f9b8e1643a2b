"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

CORPUS_HELP = "Raw text: .txt, .jsonl, .conll or .spacy files, or folders. Labels are ignored."
TERMS_HELP = "A table with term and label columns, a folder of LABEL.txt, or JSONL patterns."

Corpus = Annotated[list[Path], Argument(help=CORPUS_HELP)]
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
