"""The commands that make a pipeline."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_branches, print_table
from spacy_pu.ner import model_files
from spacy_pu.options import LABEL, TEACH, TRAIN

Prior = Annotated[
    list[str] | None,
    Option(
        metavar="LABEL=SHARE",
        help="The share of all tokens that are truly LABEL. Estimated by default.",
    ),
]
PriorFile = Annotated[Path | None, Option(help='Priors as JSON, like {"DRUG": 0.05}.')]

_UNUSUAL_HITS = {
    "ambiguous": "had several labels and were left out of the entities",
    "split": "ended inside a token, which was split",
    "skipped": "lay inside a given token and were skipped",
}


@options.shared(*LABEL)
def label(
    corpus: options.Corpus,
    terms: options.Terms,
    output: options.TaggedOutput,
    **shared: Any,
) -> None:
    """Mark the terms of a list in a corpus."""
    counts = spacy_pu.label(corpus, terms, output, **shared)
    print_table(["Label", "Hits"], sorted(counts.entities.items()))
    for kind, count in counts.unusual.items():
        echo(f"{count} hit(s) {_UNUSUAL_HITS[kind]}.")
    echo(f"Wrote {counts.documents} document(s) to {output}.")


@options.shared(*TEACH)
def teach(
    partial: Annotated[list[Path], Argument(help="The output of label, or other partial labels.")],
    output: Annotated[Path, Option("--output", "-o", help="A .spacy file to write.")],
    prior: Prior = None,
    prior_file: PriorFile = None,
    **shared: Any,
) -> None:
    """Label the names that partial Docs leave out, for spacy train to learn from."""
    from spacy_pu.teacher.record import TeacherRecord

    docs = spacy_pu.teach(partial, output, priors=_parse_priors(prior, prior_file), **shared)
    counts = Counter(entity.label_ for doc in docs for entity in doc.ents)
    print_table(["Label", "Entities"], sorted(counts.items()))
    echo(f"Wrote {len(docs)} passage(s) to {output}.")
    flags = (f"--{key}={value}" for key, value in TeacherRecord.from_docs(docs).overrides.items())
    echo(f"For the model of spacy-pu train, give spacy train: {shlex.join(flags)}")


@options.shared(*TRAIN)
def train(
    output: options.FolderOutput,
    corpus: Annotated[list[Path] | None, Argument(help=options.CORPUS_HELP)] = None,
    terms: Annotated[list[Path] | None, Option(help=options.TERMS_HELP)] = None,
    annotations: Annotated[
        list[Path] | None,
        Option(
            help="CoNLL, .spacy, Prodigy, doccano or Label Studio data in which unlabelled words "
            "are unknown. Repeatable."
        ),
    ] = None,
    complete_annotations: Annotated[
        list[Path] | None, Option(help="Such data in which every entity is labelled. Repeatable.")
    ] = None,
    selected: Annotated[
        bool,
        Option(
            "--selected", help="Of a ranking from expand, use the selected and included records."
        ),
    ] = False,
    prior: Prior = None,
    prior_file: PriorFile = None,
    **shared: Any,
) -> None:
    """Train an NER pipeline from raw text and a term list."""
    nlp = spacy_pu.train(
        corpus or (),
        terms,
        output,
        annotations=annotations or (),
        complete_annotations=complete_annotations or (),
        selected=selected,
        priors=_parse_priors(prior, prior_file),
        **shared,
    )
    _print_report(nlp.meta["spacy_pu"])
    echo(f"Wrote {output}, with {model_files.REPORT} and {model_files.NEW_TERMS} in it.")


def _print_report(report: dict[str, Any]) -> None:
    from spacy_pu.terms.branch_hits import BranchHits

    rows = []
    for label, row in report["labels"].items():
        prior, recall = row["prior"], row["held_out_recall"]
        rows.append(
            [
                label,
                f"{prior['share']:.4f}",
                prior["source"],
                "too few terms" if recall is None else f"{recall:.0%} of {row['held_out_terms']}",
                row["listed_mentions"],
                row["new_mentions"],
            ]
        )
    print_table(["Label", "Prior", "Source", "Held-out recall", "Listed", "New"], rows)
    echo(
        "Held-out recall: terms hidden from training that the teacher found; the list without "
        f"them finds none.\nListed and New: mentions in {report['sample_words']:,} words of the "
        "corpus. No figure here says how many are right: spacy-pu review measures that."
    )
    print_branches([BranchHits(**row) for row in report["branches"]])


def _parse_priors(prior: list[str] | None, prior_file: Path | None) -> dict[str, float]:
    from spacy_pu.io.jsonl import read_object

    from_file = read_object(prior_file) if prior_file else {}
    priors = {}
    for setting in [*(f"{label}={share}" for label, share in from_file.items()), *(prior or [])]:
        label, _, share = setting.rpartition("=")
        try:
            priors[label] = float(share if label else "")
        except ValueError:
            remedy = "Write it as LABEL=SHARE, like DRUG=0.05."
            raise spacy_pu.InputError(f"--prior {setting} cannot be read.", remedy) from None
    return priors
