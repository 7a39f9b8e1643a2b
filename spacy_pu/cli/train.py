from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table
from spacy_pu.defaults import NER_ENCODER, TRAINING_MINUTES


def train(
    output: Annotated[Path, Option("--output", "-o", help="The folder to save the pipeline in.")],
    corpus: Annotated[list[Path] | None, Argument(help=options.CORPUS_HELP)] = None,
    terms: Annotated[Path | None, Option(help=options.TERMS_HELP)] = None,
    annotations: Annotated[
        list[Path] | None,
        Option(help="Partly labelled .conll, .jsonl or .spacy data; O means unknown. Repeatable."),
    ] = None,
    encoder: Annotated[str, Option(help="A Hugging Face model's name or folder.")] = NER_ENCODER,
    risk: Annotated[str, Option(help="The teacher's risk.")] = "cmpu",
    prior: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL=SHARE",
            help="The share of all tokens that are truly LABEL; by default twice those matched.",
        ),
    ] = None,
    case: options.Case = "smart",
    plurals: options.Plurals = False,
    minutes: Annotated[float, Option(help="The most time to spend.")] = TRAINING_MINUTES,
    seed: options.Seed = 0,
    gpu_id: options.GpuId = -1,
    overwrite: options.Overwrite = False,
) -> None:
    """Train an NER pipeline from raw text and a term list."""
    priors = _parse_priors(prior or [])
    nlp = spacy_pu.train(
        corpus or [],
        terms,
        output,
        annotations=annotations or [],
        encoder=encoder,
        risk=risk,
        priors=priors,
        case=case,
        plurals=plurals,
        minutes=minutes,
        seed=seed,
        gpu_id=gpu_id,
        overwrite=overwrite,
    )
    used = nlp.get_pipe("pu_ner").priors  # type: ignore[attr-defined]
    print_table(["Label", "Prior"], ((label, f"{share:.4f}") for label, share in used.items()))
    echo(f"Wrote {output}.")


def _parse_priors(settings: list[str]) -> dict[str, float]:
    priors = {}
    for setting in settings:
        label, _, share = setting.rpartition("=")
        try:
            priors[label] = float(share if label else "")
        except ValueError:
            remedy = "Write it as LABEL=SHARE, like DRUG=0.05."
            raise spacy_pu.InputError(f"--prior {setting} cannot be read.", remedy) from None
    return priors
