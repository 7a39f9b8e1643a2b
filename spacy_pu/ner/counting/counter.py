"""One pass over tagged documents, which answers one question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy_pu.errors import InputError, warn
from spacy_pu.ner.counting import tables
from spacy_pu.ner.counting.concepts import Concepts
from spacy_pu.ner.counting.groups import Groups
from spacy_pu.ner.counting.pairs import PairTotals
from spacy_pu.ner.counting.reading import TaggedDocument
from spacy_pu.ner.counting.report import Report
from spacy_pu.ner.counting.selection import OUTSIDE, Counted, RollUp, Selection
from spacy_pu.ner.counting.totals import ConceptTotals


@dataclass(frozen=True, kw_only=True)
class Question:
    """What to count. `spacy-pu count --help` says what each field means."""

    roll_up: Sequence[str]
    cumulative: bool
    by: Sequence[str]
    matrix: bool
    pairs: str | Sequence[str] | None
    xrefs: Sequence[str]
    include: Sequence[str]
    exclude: Sequence[str]
    only: Sequence[str]

    def __post_init__(self) -> None:
        clashes = {
            "--matrix and --pairs": self.matrix and self.pairs,
            "--matrix and --xref": self.matrix and self.xrefs,
            "--roll-up and --cumulative": self.roll_up and self.cumulative,
        }
        if clash := next((names for names, is_given in clashes.items() if is_given), None):
            raise InputError(f"{clash} do not go together.", "Count once with each.")


class MentionCounter:
    """Gives each document's counted mentions to the table's totals, and to the report."""

    def __init__(self, question: Question, concepts: Concepts, *, has_report: bool) -> None:
        self._question, self._concepts, self._groups = question, concepts, Groups(question.by)
        self.selection = Selection(question.include, question.exclude, question.only)
        self.documents = self.mentions = 0
        if question.cumulative:
            concepts.require_hierarchy("--cumulative")
        branches = [one for setting in question.roll_up for one in concepts.branches(setting)]
        roll_up = self._roll_up = RollUp(concepts, branches, cumulative=question.cumulative)
        self._totals: ConceptTotals | PairTotals | tables.DocumentMatrix
        if question.pairs:
            self._totals = PairTotals(question.pairs, roll_up, tables.EVIDENCE_SENTENCES)
        elif question.matrix and not question.by:
            self._totals = tables.DocumentMatrix(roll_up)
        else:
            self._totals = ConceptTotals(roll_up)
        self.report = Report(concepts, roll_up, question.by, question.pairs) if has_report else None

    def read(self, documents: Iterable[TaggedDocument]) -> None:
        """Count the documents."""
        for document in documents:
            self.documents += 1
            if document.fields is not None or not self._question.by:
                self._add(document)

    def _add(self, document: TaggedDocument) -> None:
        counted, left_out = [], []
        for mention in document.mentions:
            if not (reason := self.selection.reason(mention)):
                key = self._concepts.key(mention)
                if self._roll_up.targets(key) or self._question.pairs:
                    counted.append(Counted(mention, key))
                    continue
                self.selection.left_out[reason := OUTSIDE] += 1
            left_out.append((reason, mention))
        self.mentions += len(counted)
        self._totals.add(document, group := self._groups(document), counted)
        if self.report:
            self.report.add(document, group, counted)
            self.report.leave_out(document, left_out)

    def table(self, output: Path | None, *, has_sizes: bool) -> tables.Table:
        """Check that the question fits what was read, and return the answer.

        has_sizes: whether every document's group is known.
        """
        question, concepts, totals = self._question, self._concepts, self._totals
        concepts.check_ids()
        concepts.check_sources(question.xrefs)
        self._groups.check()
        if self.selection.unchecked:
            warn(
                f"{self.selection.unchecked:,} mention(s) have no context flags, so those that are "
                "negated or about a relative are counted too.",
                remedy="Run label or tag again with context on.",
            )
        if isinstance(totals, PairTotals):
            totals.check_labels()
            return tables.pair_table(totals, concepts, question.by, question.xrefs)
        if isinstance(totals, tables.DocumentMatrix):
            return totals.table(concepts, output)
        if question.matrix:
            return tables.group_matrix(totals, concepts, question.by, output)
        return tables.concept_table(totals, concepts, question.by, question.xrefs, has_sizes)
