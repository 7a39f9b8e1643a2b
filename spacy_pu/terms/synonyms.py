"""Choosing the broad, narrow and related synonyms that are safe to tag."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from spacy_pu.terms.term import Term


def synonym_test(terms: Sequence[Term], excluded: Sequence[Term]) -> Callable[[Term], bool]:
    """Return a test that fails the inexact synonyms that may well mean something else."""
    inexact = [term for term in terms if term.kind]
    if not inexact:
        return bool
    exact = {term.text.casefold() for term in chain(terms, excluded) if not term.kind}
    uses = Counter(text for text, _ in {(term.text.casefold(), term.id) for term in inexact})

    def is_safe(term: Term) -> bool:
        text = term.text.casefold()
        return text not in exact and uses[text] == 1 and term.kind != "broad" and " " in text

    return is_safe
