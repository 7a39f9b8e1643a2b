"""Comparing one field of two records. None means that a record lacks the field."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel, Levenshtein

from spacy_pu.screening.profile import Profile

_RELATED_TITLE = 75
_MIN_TYPO_LETTERS = 7  # in a shorter word, one letter makes another word
_SMALL_WORDS = {"a", "an", "the", "and", "of"}
_NUMERAL = re.compile(r"\d+|\b(?:i{1,3}|iv|vi{0,3}|ix)\b")
_COMPANION = re.compile(
    rf"{_NUMERAL.pattern}|\b(?:part \w+|protocol|rationale|design|pilot|feasibility|baseline"
    r"|follow ?up|updated?|revisited|extension|interim|preliminary|secondary|post hoc|results)\b"
)


def equal(one: object, other: object) -> bool | None:
    """Whether two values are equal."""
    return one == other if one and other else None


def compare_titles(one: Profile, other: Profile) -> str:
    """Return same, near (spelling), part (one lacks a subtitle), related, unlike or missing."""
    if not (one.title and other.title):
        return "missing"
    if one.title == other.title:
        return "same"
    short, long = sorted((one, other), key=lambda profile: len(profile.title))
    is_similar = fuzz.ratio(short.title, long.title, score_cutoff=_RELATED_TITLE)
    if is_similar and _differ_in_spelling(one.words, other.words):
        return "near"
    is_part = long.title.startswith(short.title) or long.title.endswith(short.title)
    if is_part and len(short.words) > 2:
        return "part"
    return "related" if is_similar else "unlike"


def is_companion(one: Profile, other: Profile) -> bool:
    """Whether just one title has a number or a word that tells a study's publications apart."""
    marks = [_COMPANION.findall(" ".join(profile.words)) for profile in (one, other)]
    return marks[0] != marks[1]


def _differ_in_spelling(one: list[str], other: list[str]) -> bool:
    if _NUMERAL.findall(" ".join(one)) != _NUMERAL.findall(" ".join(other)):
        return False
    blocks = Indel.opcodes(one, other).as_matching_blocks()
    at, other_at = 0, 0
    for block in blocks:
        gaps = one[at : block.a], other[other_at : block.b]
        at, other_at = block.a + block.size, block.b + block.size
        a, b = sorted(("".join(w for w in gap if w not in _SMALL_WORDS) for gap in gaps), key=len)
        typos = min(len(a) // _MIN_TYPO_LETTERS, *map(len, gaps))
        if OSA.distance(a, b) > typos and not (len(a) > 2 and b == a + "s"):
            return False
    return True


def compare_authors(one: Profile, other: Profile) -> bool | None:
    """Whether most surnames agree. A database may have swapped them with the given names."""
    if not (one.authors and other.authors):
        return None
    if one.authors <= other.given_names or other.authors <= one.given_names:
        return True
    few, many = sorted((one.authors, other.authors), key=len)
    # Databases drop or transliterate accented letters.
    shared = sum(
        name in many or any(Levenshtein.normalized_similarity(name, n) >= 0.75 for n in many)
        for name in few
    )
    return 2 * shared > len(few) or (
        2 * shared == len(few) and one.first_author == other.first_author
    )


def compare_journals(one: list[str], other: list[str]) -> bool | None:
    """Whether the names agree, or one abbreviates the other."""
    if not (one and other):
        return None
    short, long = sorted((one, other), key=lambda words: len("".join(words)))
    if "".join(short) in ("".join(long), "".join(word[0] for word in long)):
        return True
    rest = iter(long)
    if not all(any(_abbreviates(word, full) for full in rest) for word in short):
        return False
    return True if len(short) == len(long) else None  # "Diabetes" and "Diabetes Care"


def _abbreviates(short: str, full: str) -> bool:
    letters = iter(full)
    return short[0] == full[0] and all(letter in letters for letter in short)


def share_words(one: Profile, other: Profile, share: float) -> bool | None:
    """Whether the abstracts share this much of their words."""
    if not (one.abstract and other.abstract):
        return None
    return len(one.abstract & other.abstract) >= share * len(one.abstract | other.abstract)


def compare_pages(one: Profile, other: Profile) -> bool | None:
    """Whether the first pages agree. Ranges that end on one page differ by a typo."""
    if one.page != other.page and one.page != one.last_page == other.last_page != other.page:
        return None
    return equal(one.page, other.page)
