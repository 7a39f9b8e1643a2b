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
    """Mark the terms of a list in a corpus.

    It needs no model, and finds only what the list has. How to match each label is decided once,
    from the list and the first two million characters of the text, and is printed. `spacy-pu
    explain` gives the rule behind any hit.

    `spacy-pu convert-terms --help` says how term lists are read, and `spacy-pu tag --help` covers
    the output, context rules and large corpora.
    """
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
    """Label the names that partial Docs leave out, for spacy train to learn from.

    It writes passages of up to 80 tokens, in which a token is an entity, O, or missing where the
    teacher is unsure. With the options that it prints, `spacy train` on `student.cfg` gives the
    same weights as `spacy-pu train`.
    """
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
            help="Partly labelled data. It may be CoNLL, .spacy, Prodigy, doccano or Label Studio, "
            "and its unlabelled words are unknown. Repeatable."
        ),
    ] = None,
    complete_annotations: Annotated[
        list[Path] | None, Option(help="Data in which every entity is labelled. Repeatable.")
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
    """Train an NER pipeline from raw text and a term list.

    It runs `label`, `teach` and `fit` in memory. The folder also gets four files that quote the
    corpus, which `package` leaves out: `report.html`, `report.json`, `new_terms.xlsx`, and
    `sample.jsonl`, on which `review` and `export` fall back.

    **The table that it prints.** The prior is the label's share of all tokens. It has no range,
    since the estimate's bias is unknown. Held-out recall needs 20 terms of the label in the text,
    and is blind to false positives. A warning names a label that the model tags far less or far
    more often than its prior expects.

    **Annotations** join the corpus. The spans of `--annotations` are positives, unless the teacher
    clearly rejects them, and the rest, O included, is unknown. In `--complete-annotations`, or a
    record with `"complete": true`, everything else is no entity. A span that Prodigy marks as
    rejected is not an entity of that label, but may be part of a longer one.

    **Time.** `--minutes` decides how much text is encoded and trained on. A small corpus is read
    several times, and a large one is sampled. The plan assumes slow cores, so most machines finish
    early, but it leaves out downloading, labelling, saving and the report. On two cores, half a
    minute is too little to learn any new name. A killed run resumes when you repeat its command.

    **Seeds.** A seed gives the same model on one machine with the same packages and number of
    threads, unless the machine is so slow that training stops at the deadline, with a warning.

    **Other languages.** `--lang` picks spaCy's tokenizer and a multilingual encoder. Chinese is cut
    into characters. For Japanese, Korean and Thai, spaCy needs a further package, which its message
    names. Regular plurals and British spellings are English rules. Name a domain `--encoder` if
    your field has one.
    """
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
