"""The report of count: one HTML file, in which each number opens its sentences."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spacy_pu.io.pages import write_page
from spacy_pu.ner.counting.concepts import Concepts
from spacy_pu.ner.counting.groups import Group, Groups, group_values
from spacy_pu.ner.counting.pairs import PairTotals
from spacy_pu.ner.counting.reading import Mention, TaggedDocument
from spacy_pu.ner.counting.selection import DESCRIPTIONS, Counted, RollUp
from spacy_pu.ner.counting.tally import Tally, Total
from spacy_pu.ner.counting.totals import ConceptTotals

SAMPLE_SIZE = 10
CONCEPTS_SHOWN = PAIRS_SHOWN = 100
NODES_SHOWN = 500
TREND_CONCEPTS, TREND_GROUPS = 8, 50


@dataclass
class Node:
    """A concept in the tree that is shown. `hidden` counts its children that are not."""

    key: str
    children: list["Node"] = field(default_factory=list)
    hidden: int = 0


class Report:
    """Collects what the report shows. Its trends are over `by`, or else over the years."""

    def __init__(
        self,
        concepts: Concepts,
        roll_up: RollUp,
        by: Sequence[str],
        pairs: str | Sequence[str] | None,
    ) -> None:
        self._concepts, self._roll_up = concepts, roll_up
        self._fields, self._years = list(by) or ["year"], None if by else Groups(["year"])
        self._totals = ConceptTotals(roll_up, SAMPLE_SIZE)
        self._trends = ConceptTotals(roll_up, SAMPLE_SIZE)
        self._tree = ConceptTotals(RollUp(concepts, cumulative=True), SAMPLE_SIZE)
        self._pairs = PairTotals(pairs, roll_up, SAMPLE_SIZE)
        self._left_out = Tally(SAMPLE_SIZE)

    def add(self, document: TaggedDocument, group: Group, counted: list[Counted]) -> None:
        """Add a document's counted mentions."""
        self._totals.add(document, (), counted)
        self._pairs.add(document, (), counted)
        if self._concepts.hierarchy:
            self._tree.add(document, (), counted)
        group = self._years(document) if self._years else group
        if any(group_values(group)):
            self._trends.add(document, group, counted)

    def leave_out(self, document: TaggedDocument, reasons: list[tuple[str, Mention]]) -> None:
        """Add a document's mentions that do not count, each with the reason."""
        by_reason = defaultdict(list)
        for reason, mention in reasons:
            by_reason[DESCRIPTIONS[reason]].append(mention)
        for description, mentions in by_reason.items():
            self._left_out.add_mentions(description, document, mentions)

    def write(self, path: Path, *, mentions: int, unchecked: int, has_sizes: bool) -> None:
        """Write the page. `mentions` were counted, and of `unchecked` ones no context is known.

        has_sizes: whether every document's group is known. Otherwise no share is shown.
        """
        whole, totals = _only_group(self._totals)
        _, cumulative = _only_group(self._tree)
        leaders = list(totals)[:TREND_CONCEPTS]
        rows = (
            (group, own, [found.get(key) for key in leaders]) for group, own, found in self._trends
        )
        largest = heapq.nlargest(TREND_GROUPS + 1, rows, key=lambda row: row[1].documents)
        pairs = heapq.nlargest(PAIRS_SHOWN, self._pairs, key=lambda p: (p.total.count, p.npmi))
        write_page(
            path,
            "counts.html",
            concepts=self._concepts,
            whole=Total(mentions, whole.documents, whole.examples),
            left_out=list(self._left_out),
            unchecked=unchecked,
            totals=list(totals.items()),
            limit=CONCEPTS_SHOWN,
            tree=self._shown_tree(cumulative),
            cumulative=cumulative,
            fields=self._fields,
            leaders=leaders,
            trends=[
                (group_values(group), *rest)
                for group, *rest in sorted(largest[:TREND_GROUPS], key=lambda row: row[0])
            ],
            has_sizes=has_sizes,
            has_more_groups=len(largest) > TREND_GROUPS,
            pairs=pairs,
        )

    def _shown_tree(self, totals: dict[str, Total]) -> Node:
        """Grow a tree from the top, the largest branch first. A concept is opened only once."""
        above, branches = self._concepts.above, self._roll_up.branches
        roots = [key for key in totals if (key in branches if branches else not above(key))]
        top = Node("", hidden=len(roots))
        waiting = [(-totals[key].count, at, key, top) for at, key in enumerate(roots)]
        order, opened = len(waiting), set()
        for _ in range(NODES_SHOWN):
            if not waiting:
                break
            *_, key, parent = heapq.heappop(waiting)
            parent.children.append(node := Node(key))
            parent.hidden -= 1
            children = [one for one in self._concepts.children(key) if one in totals]
            node.hidden = len(children)
            for child in () if key in opened else children:
                heapq.heappush(waiting, (-totals[child].count, order := order + 1, child, node))
            opened.add(key)
        return top


def _only_group(totals: ConceptTotals) -> tuple[Total, dict[str, Total]]:
    return next(((whole, found) for _, whole, found in totals), (Total(), {}))
