"""Choosing the broad, narrow and related synonyms that are safe to tag."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from spacy_pu.options import Synonyms
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import variant_key

MAX_FREQUENCY = 10**-5.5  # of a word in general text: about the 15,000 commonest are above it
MAX_OTHER_CONCEPTS = 2  # that have a one-word synonym inside their names
MAX_SHARED = 0.05  # of the synonyms of one kind, those that name another concept too
MIN_SHARED = 3

_WORD = re.compile(r"[^\W_]+")


def chosen_synonyms(
    terms: Sequence[Term], excluded: Iterable[Term], choice: Synonyms, lang: str
) -> tuple[set[Term], set[Term]]:
    """Split the inexact synonyms into those to tag and those that only `all` would tag.

    Neither has a synonym that is some concept's exact name. `safe` also drops one that several
    concepts share, a single word that is broad, is common, or is part of many other names, and
    every synonym of a kind that the terminology uses loosely.
    """
    inexact = [term for term in terms if term.kind]
    if not inexact:
        return set(), set()
    exact = {term.text.casefold() for term in chain(terms, excluded) if not term.kind}
    free = {term for term in inexact if term.text.casefold() not in exact}
    if choice != "safe":
        return (free, set()) if choice == "all" else (set(), free)
    uses = Counter(text for text, _ in {(term.text.casefold(), term.id) for term in free})
    loose = _loose_kinds(terms)
    words = {text for text in uses if _WORD.fullmatch(text)}
    holders, common = _concepts_by_word(terms, words), _common_words(lang) if words else set()

    def is_safe(term: Term) -> bool:
        text = term.text.casefold()
        if text not in words:
            return uses[text] == 1
        others = len(holders[text]) - (term.id in holders[text])
        is_specific = common.isdisjoint([text, variant_key(text)]) and others <= MAX_OTHER_CONCEPTS
        return uses[text] == 1 and term.kind != "broad" and is_specific

    safe = {term for term in free if term.kind not in loose and is_safe(term)}
    return safe, free - safe


def _loose_kinds(terms: Sequence[Term]) -> set[str]:
    """The kinds of synonym that often name another concept too.

    Some ontologies keep other spellings under "related", and others any phrase that comes close.
    """
    concepts = Counter(text for text, _ in {(term.text.casefold(), term.id) for term in terms})
    totals = Counter(term.kind for term in terms)
    shared = Counter(t.kind for t in terms if t.kind and concepts[t.text.casefold()] > 1)
    return {k for k, count in shared.items() if count >= max(MIN_SHARED, MAX_SHARED * totals[k])}


def _common_words(lang: str) -> set[str]:
    from wordfreq import get_frequency_dict  # slow to import

    try:
        frequencies = get_frequency_dict(lang, "small")
    except (LookupError, ValueError):  # wordfreq lacks the language
        return set()
    return {word for word, frequency in frequencies.items() if frequency >= MAX_FREQUENCY}


def _concepts_by_word(terms: Iterable[Term], words: set[str]) -> defaultdict[str, set[str]]:
    """The concepts that have each of these words in an exact name."""
    concepts = defaultdict(set)
    for term in terms if words else ():
        if not term.kind:
            for word in words.intersection(_WORD.findall(term.text.casefold())):
                concepts[word].add(term.id)
    return concepts
