"""The commands that inspect and convert a terminology."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_branches, print_table
from spacy_pu.ner import model_files
from spacy_pu.options import AUDIT, COLUMNS, FILES, SELECTION, UPDATE_TERMS

if TYPE_CHECKING:
    from spacy_pu.terms.audit import Audit

_ROWS_SHOWN = 10


@options.shared(*AUDIT)
def audit(
    corpus: options.Corpus,
    terms: options.Terms,
    report: options.Report = None,
    suggest_block: Annotated[
        Path | None,
        Option(
            help="A .csv or .xlsx to list the ordinary words in. Edit it, and use it as --block."
        ),
    ] = None,
    **shared: Any,
) -> None:
    """Show what a term list does to a corpus, before any training."""
    found = spacy_pu.audit(corpus, terms, report=report, suggest_block=suggest_block, **shared)
    _print_audit(found)
    for path in filter(None, (report, suggest_block)):
        echo(f"Wrote {path}.")


def _print_audit(found: "Audit") -> None:
    print_table(["Label", "Hits", "Terms used", "Terms unused"], found.by_label)
    if found.overlapping_hits:
        echo(f"{found.overlapping_hits:,} more hit(s) lie inside these, or share their words.")
    print_branches(found.branches)
    sections: dict[tuple[str, ...], Sequence[Sequence[object]]] = {
        ("Terms with hits", "Term", "Label", "Hits", "In context"): [
            (*use.term[:2], use.hits, use.contexts[0]) for use in found.used
        ],
        ("Terms that are ordinary words", "Term", "Label", "Hits", "Why"): [
            (*use.term[:2], use.hits, use.ordinary) for use in found.ordinary
        ],
        ("Matches that are set aside", "Text", "Label", "Times", "Why"): [
            (*use.term[:2], use.hits, use.reason) for use in found.set_aside
        ],
        ("Label conflicts", "Term", "Labels"): [
            (term, ", ".join(labels)) for term, labels in found.conflicts.items()
        ],
        ("Synonyms that several concepts share", "Synonym", "Hits", "Concepts"): [
            (one.text, one.hits, one.describe_concepts()) for one in found.shared_synonyms
        ],
        ("Near misses", "In the text", "Times", "Term", "Differs in"): [
            (miss.text, miss.times, miss.term.text, miss.difference) for miss in found.near_misses
        ],
        ("Unused terms", "Term", "Label"): [term[:2] for term in found.unused],
    }
    for (title, *header), rows in sections.items():
        echo(f"\n{title}: {len(rows):,}")
        if rows:
            print_table(header, rows[:_ROWS_SHOWN])


@options.shared(*SELECTION, *COLUMNS, *FILES)
def convert_terms(
    terms: Annotated[list[Path], Argument(help=options.TERMS_HELP)],
    output: options.TableOutput,
    lang: Annotated[
        str | None, Option(help="The language of the OWL or SKOS names to keep, like de.")
    ] = None,
    mesh_tree: Annotated[
        list[str] | None,
        Option(metavar="TREE=LABEL", help="A branch of MeSH to keep, like C=DISEASE. Repeatable."),
    ] = None,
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
    **shared: Any,
) -> None:
    """Turn term lists, or a part of UMLS or MeSH, into one table."""
    counts = spacy_pu.convert_terms(
        terms,
        output,
        lang=lang,
        mesh_trees=_labels_by_key(mesh_tree),
        umls_language=umls_language,
        umls_sources=umls_source or [],
        umls_types=_labels_by_key(umls_type),
        **shared,
    )
    print_table(["Label", "Terms"], sorted(counts.items()))
    echo(f"Wrote {output}.")


def _labels_by_key(settings: list[str] | None) -> dict[str, str]:
    return dict(setting.partition("=")[::2] for setting in settings or [])


@options.shared("gpu_id", *FILES)
def new_terms(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TableOutput,
    **shared: Any,
) -> None:
    """List the names that a pipeline finds and its term list lacks."""
    terms = spacy_pu.new_terms(model, corpus, output, **shared)
    print_table(
        ["Term", "Label", "Count"], ((t.term, t.label, t.count) for t in terms[:_ROWS_SHOWN])
    )
    echo(f"Wrote {len(terms)} term(s) to {output}. Mark them yes or no, and add it to --terms.")


@options.shared(*UPDATE_TERMS)
def update_terms(
    model: options.Model,
    terms: Annotated[list[Path], Option(help="The files of the new release. Repeatable.")],
    output: options.FolderOutput,
    corpus: Annotated[
        list[Path] | None,
        Option(help="The text that it was trained on, instead of train's sample. Repeatable."),
    ] = None,
    decisions: Annotated[
        Path | None, Option(help="Its file of decisions, if that is not beside its folder.")
    ] = None,
    **shared: Any,
) -> None:
    """Move a trained pipeline to a new release of its terminology, with no retraining."""
    from spacy_pu.terms.changes import KINDS

    update = spacy_pu.update_terms(
        model, terms, output, corpus=corpus or (), decisions=decisions, **shared
    )
    for kind in KINDS:
        changes = [change[1:] for change in update.changes if change.kind == kind]
        echo(f"{kind.capitalize()}: {len(changes):,} concept(s)")
        if changes:
            print_table(["Id", "Name", ""], changes[:_ROWS_SHOWN])
            echo()
    echo(f"Decisions that no longer fit: {len(update.unfit_decisions):,}")
    if update.unfit_decisions:
        print_table(["Term", "Label", "Decision", "Id", "Why"], update.unfit_decisions)
    echo(f"Wrote {output}, with every change in {model_files.CHANGES}.")
    if update.decisions:
        echo(f"Its decisions are in {update.decisions}.")
