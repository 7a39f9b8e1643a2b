from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table


def convert_terms(
    terms: Annotated[list[Path], Argument(help=options.TERMS_HELP)],
    output: options.TableOutput,
    umls_language: Annotated[str, Option(help="The language of the UMLS names to keep.")] = "ENG",
    umls_source: Annotated[
        list[str] | None, Option(help="A UMLS source to keep, like MSH. Repeatable.")
    ] = None,
    umls_type: Annotated[
        list[str] | None,
        Option(
            metavar="TYPE=LABEL", help="A semantic type to keep, like T047=DISEASE. Repeatable."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn term lists, or a part of UMLS, into one table."""
    types = dict(setting.partition("=")[::2] for setting in umls_type or [])
    counts = spacy_pu.convert_terms(
        terms,
        output,
        umls_language=umls_language,
        umls_sources=umls_source or [],
        umls_types=types,
        overwrite=overwrite,
    )
    print_table(["Label", "Terms"], sorted(counts.items()))
    echo(f"Wrote {output}.")
