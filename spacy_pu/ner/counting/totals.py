"""Each concept's mentions and documents, in all or in each group."""

from collections.abc import Iterator
from itertools import groupby

from spacy_pu.ner.counting.groups import Group
from spacy_pu.ner.counting.reading import TaggedDocument
from spacy_pu.ner.counting.selection import Counted, RollUp
from spacy_pu.ner.counting.tally import Tally, Total

_WHOLE = ""  # the key of a group's own total, which sorts before its concepts


class ConceptTotals:
    """Counts the mentions of each concept in each group."""

    def __init__(self, roll_up: RollUp, sample_size: int = 0) -> None:
        self._roll_up, self._tally = roll_up, Tally(sample_size)

    def add(self, document: TaggedDocument, group: Group, counted: list[Counted]) -> None:
        """Add a document's counted mentions."""
        self._tally.add_mentions((group, _WHOLE), document, [one.mention for one in counted])
        for key, mentions in self._roll_up.by_concept(counted).items():
            self._tally.add_mentions((group, key), document, mentions)

    def __iter__(self) -> Iterator[tuple[Group, Total, dict[str, Total]]]:
        """Yield each group in order, with its own total and its concepts', the commonest first."""
        for group, entries in groupby(self._tally, lambda entry: entry[0][0]):
            totals = {key: total for (_, key), total in entries}
            whole = totals.pop(_WHOLE)
            order = sorted(totals, key=lambda key: (-totals[key].count, -totals[key].documents))
            yield group, whole, {key: totals[key] for key in order}
