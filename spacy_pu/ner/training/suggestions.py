"""Terms that an earlier model suggested and the user accepted.

They are the names that a model finds most easily, and so no fair sample of those the list lacks.
Held out, they would flatter the recall and shrink the priors, and the next model would find less.
"""

from functools import cache

import numpy

from spacy_pu.models.priors import MIN_TERMS
from spacy_pu.models.tokens import Tokens
from spacy_pu.terms.matcher import TermMatcher


def without_suggestions(tokens: Tokens, suggested: TermMatcher) -> Tokens:
    """A label with too few other terms to estimate from keeps them."""

    @cache
    def is_suggested(text: str) -> bool:
        return any(hit.end - hit.start == len(text) for hit in suggested.candidates(text))

    hidden = numpy.zeros(len(tokens), dtype=bool)
    for match in tokens.matches if suggested.terms else ():
        hidden[match] = is_suggested(" ".join(tokens.words[match]))
    for number in range(1, len(tokens.labels) + 1):
        of_label = tokens.classes == number
        if len(numpy.unique(tokens.term_ids[of_label & ~hidden])) < MIN_TERMS:
            hidden &= ~of_label
    return tokens.without_matches(hidden)
