"""Choosing the broad, narrow and related synonyms that are safe to tag."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from spacy_pu.errors import warn
from spacy_pu.terms.term import Term


def choose_synonyms(terms: list[Term], excluded: Sequence[Term]) -> list[Term]:
    """Drop the inexact synonyms that may well mean something else, and count them in a warning."""
    inexact = [term for term in terms if term.kind]
    if not inexact:
        return terms
    exact = {term.text.casefold() for term in chain(terms, excluded) if not term.kind}
    uses = Counter(text for text, _ in {(term.text.casefold(), term.id) for term in inexact})

    def is_safe(term: Term) -> bool:
        text = term.text.casefold()
        return text not in exact and uses[text] == 1 and term.kind != "broad" and " " in text

    if dropped := Counter(term.kind for term in inexact if not is_safe(term)):
        counts = ", ".join(
            f"{n:,} {kind.upper()} synonym(s)" for kind, n in sorted(dropped.items())
        )
        warn(f"Left out {counts}.")
    return [term for term in terms if not term.kind or is_safe(term)]
