"""Grouping the records that describe one publication."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy

from spacy_pu.screening.reference import Reference

_MIN_TITLE_LETTERS = 25  # "Editorial" and "Author's reply" name many publications
_MIN_SHARED_WORDS = 0.5
_MAX_CANDIDATES = 50  # keeps the work linear when thousands of records share a title


def group_duplicates(references: Sequence[Reference]) -> Iterator[list[int]]:
    """Yield the positions of each publication's records, in order of first appearance.

    Only records that share a title or a DOI are looked at closely, and none is held in memory.
    """
    keys = numpy.zeros((len(references), 2), dtype="int64")
    for position, reference in enumerate(references):
        keys[position] = hash(_name(reference)), hash(reference.doi)  # an empty string gives 0
    is_shared = numpy.zeros(len(references), dtype=bool)
    for column in keys.T:
        _, which, counts = numpy.unique(column, return_inverse=True, return_counts=True)
        is_shared |= (counts[which] > 1) & (column != 0)
    # Records with only a DOI come last, when all their possible matches are known.
    suspects = sorted(numpy.flatnonzero(is_shared).tolist(), key=lambda at: not keys[at, 0])
    groups = {min(group): sorted(group) for group in _groups(references, suspects)}
    for position in range(len(references)):
        if not is_shared[position]:
            yield [position]
        elif position in groups:
            yield groups[position]


def _groups(references: Sequence[Reference], positions: list[int]) -> list[list[int]]:
    """Group records by title. A shared DOI is not enough, as a book's chapters may have one."""
    groups: list[list[int]] = []
    by_name: defaultdict[str, list[list[int]]] = defaultdict(list)
    by_doi: defaultdict[str, dict[int, list[int]]] = defaultdict(dict)
    for position in positions:
        reference = references[position]
        name = _name(reference)
        if name:
            candidates = by_name[name][-_MAX_CANDIDATES:]
            matches = [
                g
                for g in candidates
                if all(_agree(reference, references[at], name) for at in g[:3])
            ]
        else:
            matches = (
                list(by_doi[reference.doi].values()) if len(by_doi[reference.doi]) == 1 else []
            )
        group = matches[0] if matches else []
        if not matches:
            groups.append(group)
            by_name[name].append(group)
        group.append(position)
        if reference.doi:
            by_doi[reference.doi][group[0]] = group
    return groups


def _agree(one: Reference, other: Reference, name: str) -> bool:
    """Whether two records with the same title are the same publication."""
    if one.doi and other.doi:
        return one.doi == other.doi
    if one.abstract and other.abstract:
        words, other_words = (set(re.findall(r"\w+", r.abstract.casefold())) for r in (one, other))
        return len(words & other_words) >= _MIN_SHARED_WORDS * len(words | other_words)
    years_differ = bool(one.year and other.year) and one.year != other.year
    return len(name) >= _MIN_TITLE_LETTERS and not years_differ


def _name(reference: Reference) -> str:
    text = unicodedata.normalize("NFKD", reference.title or reference.abstract)
    return re.sub(r"[\W_]+", "", text.casefold())
