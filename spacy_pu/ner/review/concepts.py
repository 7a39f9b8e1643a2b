"""Choosing the concept of a term or a mention: suggestions, search, and ids for new concepts."""

import secrets
from collections.abc import Iterable

from spacy_pu.errors import InputError
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.terms.term import NIL
from spacy_pu.text import folded_units

MAX_FOUND = 50
_NEW_ID_PREFIX = "LOCAL:"


def suggested_concepts(linker: TermLinker, text: str, label: str) -> dict[str, str]:
    """The linker's candidates for a name or an id. A label leaves out other labels' concepts."""
    found = linker.candidates(text, label)
    if not (found and label):
        return found
    own = {concept for _, its, concept in linker.all_names() if concept in found and its == label}
    return {concept: name for concept, name in found.items() if concept in own}


def search_concepts(linker: TermLinker, query: str, label: str) -> dict[str, str]:
    """The label's concept with this id, or else those with a name that has all these words.

    A word may be cut short. The shortest names come first.
    """
    names = [(text, concept) for text, its, concept in linker.all_names() if its == label]
    words = [unit for unit in folded_units(query) if unit.isalnum()]
    ids = [concept for _, concept in names if concept.casefold() == query.strip().casefold()]
    if not ids and words:
        matches = (name for name in names if _has_words(name[0], words))
        ids = [concept for _, concept in sorted(matches, key=lambda name: len(name[0]))]
    shown = list(dict.fromkeys(ids))[:MAX_FOUND]
    return {concept: linker.candidates(concept, label)[concept] for concept in shown}


def unused_id(wanted: str, taken: Iterable[str]) -> str:
    """Return `wanted`, or else a random id. It is none of those that are `taken`, in any case."""
    folded = {concept.casefold() for concept in (*taken, NIL)}
    if (wanted := wanted.strip()).casefold() in folded:
        cause = f"The id {wanted!r} is already in use."
        raise InputError(cause, "Give the new concept another, or choose the one that has it.")
    while not wanted or wanted.casefold() in folded:
        wanted = _NEW_ID_PREFIX + secrets.token_hex(4)
    return wanted


def _has_words(name: str, words: list[str]) -> bool:
    if name.isascii() and words[0] not in name.lower():  # much quicker than folding
        return False
    units = folded_units(name)
    return all(any(unit.startswith(word) for unit in units) for word in words)
