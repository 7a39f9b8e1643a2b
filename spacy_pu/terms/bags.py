"""A name's bag: its words in lowercase and in any order, without the punctuation."""

from collections.abc import Sequence
from itertools import chain

from spacy_pu.terms.rows import Rows
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import SEPARATORS, is_plain_word, pieces
from spacy_pu.text import folded_units

NO_WORDS = SEPARATORS | {"s", "tm"}  # a possessive, and what ™ folds to


def bag_of(text: str) -> list[str]:
    """The words of a name or of a part of one, in their order."""
    if is_plain_word(text):
        return [] if (word := text.lower()) in NO_WORDS else [word]
    found = chain.from_iterable(map(pieces, folded_units(text)))
    return [word for word in found if word not in NO_WORDS]


class Bags:
    """A list's terms, with two rows for each.

    chunks: what stands between the spaces of its name, as it is written.
    words: its bag.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.chunks = Rows.split([term.text for term in terms])
        self.words = self.chunks.flat_map(bag_of)
