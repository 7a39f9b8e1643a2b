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
        Option(help="A table to list the ordinary words in. Edit it, and use it as --block."),
    ] = None,
    **shared: Any,
) -> None:
    """Show what a term list does to a corpus, before any training.

    It only matches, and its hits are those of `label`. It prints the first rows of each finding.
    The report has more, and `spacy_pu.audit` returns them all.

    - **Hits by label.** A label needs about 20 terms that occur in the text.
    - **Hits by branch.** Give a branch's id to `--branch` or `--skip-branch`. With `--branch`, the
      rows are the branches just below it.
    - **Terms with hits.** Read the frequent ones in context, since a wrong one teaches the model
      most.
    - **Ordinary words** are stop words, single letters, terms without letters, the 2,000 or so
      commonest words of the language, and terms whose capitals the corpus mostly leaves out. That
      flags `pain` as well as `lead`, so delete the rows that you want to keep from the suggested
      block list.
    - **Matches that are set aside** are not tagged. Mark a term `yes` in a `decision` column to tag
      it all the same.
    - **Label conflicts** do not train. Keep one label, or leave them for the model to settle.
    - **Near misses** differ from a term in case, a plural, a hyphen or one letter. Add them, or
      change the matching options.
    - **Unused terms** do no harm.

    A block list is a plain list or a table, with or without labels. Its terms are left out whatever
    their case, with their plurals and other spellings. The model may still tag their text. Where a
    variant is the name of another concept, that name stays, and the blocked text counts as marked
    `no`.
    """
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
    """Turn term lists, or a part of UMLS or MeSH, into one table.

    The table shows what was read, and can be edited. It has the kept terms, and a concept's first
    row has its parents, wholes, tree numbers, cross-references and alternate ids. It therefore
    reads back to the same terms and graph, though without the names of concepts that were left out.
    Every command with `--terms` reads files by the rules below.

    **Plain lists.** A name may hold commas and bars. If nearly every line looks like `robin,BIRD`,
    the file is refused as a table with no header: give its columns by number, or put a line `term`
    on top to have each line read whole.

    **Tables**

    - Synonyms are separated by `|`, `;` or line breaks. If a table's one column of synonyms has
      none of those, commas separate them, with a warning. A cell may also be a printed list.
    - Bars also separate names in the term column, unless it is called `term` or `pattern`.
    - A synonym or id cell that holds only `NA`, `N/A`, `NULL`, `-` or the like is empty. Write
      `NA|` for the synonym NA.
    - Inexact synonyms go under `related synonyms`, `broad synonyms`, `narrow synonyms` or `hidden
      labels`. A column `synonym kind` applies to the row's own term.
    - Parents are ids or names, and a cell may hold several. One that has no row of its own can
      still be a `--branch`. In a table with parents and no ids, each row's first name is its id.
    - A row is left out if it has no name, or if a column like `active`, `obsolete`, `status` or
      `invalid reason` retires it. With `replaced by`, the old id stands for the new one.
    - Another column that looks like names, such as `brand name`, gets a warning and is not read.
      `--synonym-column` replaces the columns that would be found by name.
    - With several files, the column options apply to the tables that have the named columns and to
      those with no known header, or failing that to those with no `decision` column. For two tables
      that need different options, convert each.

    **Branches**

    - An ID may be a concept's id, alternate id, IRI, name or exact synonym, a tree number or its
      start, or an id prefix like `NCBITaxon`.
    - A branch holds a concept's kinds and its parts. Where there are tree numbers, they decide.
    - The first `--branch` that holds a concept gives its label. Without `LABEL=`, the concept keeps
      the label from its file.
    - Skipping wins, even for a concept that has another parent, but a `--branch` inside a skipped
      one is kept.
    - A file that shares no concept with the branches is kept whole. So are terms with no id, and
      those marked yes or no.
    - The names of concepts that are left out are known negatives, unless a kept concept has them
      too. A concept with no place in the hierarchy is in no branch, and the model may tag its names
      without an id.

    **Ontologies**

    - OWL and SKOS are read as RDF/XML, Turtle or N-Triples. Save other syntaxes as one of those
      first. `owl:imports` is not followed, and a file that uses external XML entities is refused.
    - Obsolete concepts are left out, and so are those with no name in the language. That is
      English, unless another language names more than twice as many concepts.
    - An OBO IRI becomes an id like `DOID:123`. One that ends in a code such as `C1234`, or in its
      `skos:notation`, becomes that code. Any other IRI is its own id.
    - Classes that a file has borrowed from another ontology stay in the graph, and their names are
      known negatives. A warning lists them, and `--branch DOID --branch UBERON` keeps both.

    **MeSH.** Give `desc2025.xml` and `supp2025.xml`, or `d2025.bin` and `c2025.bin`. A
    supplementary concept lies below the descriptors that it is mapped to, so a `--branch` needs
    both files to hold it. In XML its class is its label: CHEMICAL, PROTOCOL, DISEASE, ORGANISM,
    POPULATION or ANATOMY. `Chemical=supp2025.xml` keeps only that class. A table of id, heading and
    synonyms between bars needs no header, and takes its hierarchy from a second table with a row
    for each tree number. `--mesh-tree D=CHEMICAL` means `--branch CHEMICAL=D`.

    **UMLS.** Suppressed names are left out. Semantic types come from `MRSTY.RRF` beside
    `MRCONSO.RRF`, and are the labels unless you give one. Parents come from `MRREL.RRF` or
    `MRHIER.RRF`. The sources' hierarchies disagree, so choose one with `--umls-source` before you
    use `--branch`. The sources' codes become cross-references.

    **SNOMED CT.** Give the `sct2_Description` file of a Snapshot or Full release, with the
    `sct2_Concept` and `sct2_Relationship` files beside it.

    **Wikidata.** Select `?item`, `?itemLabel` and `?itemAltLabel`, and download CSV, TSV or JSON.
    `?parent`, `?subclassOf` or `?partOf` gives a hierarchy. Wikidata joins aliases with commas, so
    if they have commas of their own, join them with `GROUP_CONCAT(?alias; separator="|")`.
    """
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
    """List the names that a pipeline finds and its term list lacks.

    Names that are found often, with a high score, and wherever they stand come first. `count` is
    how often the model found a name, and `occurrences` how often it stands in the text. Fill in the
    `decision` column, save the file outside the pipeline's folder, and give it to `train` or
    `retrain` as `--terms`.

    - `yes` adds the term. If a boundary or the label is wrong, correct the cell first.
    - `no` makes it a known negative: that text and its variants never get that label, even if
      another list has it. It can still be part of a longer name.
    - An empty cell does nothing.
    - An accepted term gets only the id that you put in `id`. To take the linker's best guess, copy
      it from `nearest id`. The id `NIL` means that it has no concept.

    Keep this file apart from your own list, or join the two with `convert-terms`. Accepted terms
    are those that a model finds easily, so `train` leaves them out when it estimates priors and
    held-out recall. Pasted into your list, they make the next model find less.
    """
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
    """Move a trained pipeline to a new release of its terminology, with no retraining.

    It writes a copy with the same weights. The new files are read with the old labels, branches,
    synonyms, columns and blocked terms, unless you give others. A pipeline from before 0.3.0
    recorded no branches or blocked terms, so give those again. Each file replaces the old one that
    it resembles most, and the other old files are kept.

    Replaced and alternate ids are followed to the current ones. A withdrawn id is never output, and
    one that was split among several concepts counts as withdrawn. A concept has "moved in" or
    "moved out" if both releases have it, but only one has it in your branches.

    Review decisions are copied, with current ids, to a file beside the new folder. All of them
    still hold, and those to look at again are listed. The check's figures are dropped until the new
    pipeline is reviewed.

    Which everyday words to distrust, and what acronyms mean, is decided from text. Old terms keep
    those decisions, and new terms get theirs from the sample in the folder. Give the training text
    as `--corpus` to decide them all again. The model has not learned from the new names, so train
    again after a large change.
    """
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
