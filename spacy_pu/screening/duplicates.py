"""Grouping the records that describe one publication."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from spacy_pu.records import Reference

_DISTINCTIVE_TITLE_LETTERS = 25  # "Editorial" and "Author's reply" name many publications
_SHARED_WORDS = 0.5
_MOST_RIVALS = 50  # keeps the work linear when thousands of records share a title


def group_duplicates(references: Sequence[Reference]) -> list[list[int]]:
    """Positions, grouped. A shared DOI is not enough, since the chapters of a book may have one."""
    groups: list[list[int]] = []
    by_name: defaultdict[str, list[list[int]]] = defaultdict(list)
    by_doi: defaultdict[str, dict[int, list[int]]] = defaultdict(dict)
    names = [_letters(reference.title or reference.abstract) for reference in references]
    # Records with only a DOI come last, when all their possible twins are known.
    for position in sorted(range(len(references)), key=lambda at: not names[at]):
        reference, name = references[position], names[position]
        if name:
            rivals = by_name[name][-_MOST_RIVALS:]
            twins = [
                g for g in rivals if all(_agree(reference, references[at], name) for at in g[:3])
            ]
        else:
            twins = list(by_doi[reference.doi].values()) if len(by_doi[reference.doi]) == 1 else []
        group = twins[0] if twins else []
        if not twins:
            groups.append(group)
            by_name[name].append(group)
        group.append(position)
        if reference.doi:
            by_doi[reference.doi][group[0]] = group
    return sorted(map(sorted, groups))


def _agree(one: Reference, other: Reference, name: str) -> bool:
    """Whether two records with the same title are the same publication."""
    if one.doi and other.doi:
        return one.doi == other.doi
    if one.abstract and other.abstract:
        words, other_words = (set(re.findall(r"\w+", r.abstract.casefold())) for r in (one, other))
        return len(words & other_words) >= _SHARED_WORDS * len(words | other_words)
    years_differ = bool(one.year and other.year) and one.year != other.year
    return len(name) >= _DISTINCTIVE_TITLE_LETTERS and not years_differ


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())
