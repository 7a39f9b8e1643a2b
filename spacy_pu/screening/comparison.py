"""Judging whether two records describe one publication.

Merging two publications loses one from the review, and a missed duplicate costs a second reading.
So a pair with a mismatch in one field is merged only if the rest of the citation agrees.
"""

import re
from os.path import commonprefix
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel, Levenshtein

from spacy_pu.io.pages import listed
from spacy_pu.screening.profile import Profile

_MIN_TITLE_LETTERS = 25  # "Editorial" and "Author's reply" name many publications
_MIN_STUDY_TITLE_WORDS = 8  # a shorter title may be that of a regular column
_SIMILAR_ABSTRACT = 0.5
_SAME_ABSTRACT = 0.9
_IDENTIFYING = {"DOIs", "PMIDs", "authors", "volumes", "pages"}
_RELATED_TITLE = 75
_MIN_TYPO_LETTERS = 7  # in a shorter word, one letter makes another word
_STOP_WORDS = {"a", "an", "the", "and", "of"}
_NUMERAL = re.compile(r"\d+|\b(?:i{1,3}|iv|vi{0,3}|ix)\b")
_COMPANION = re.compile(
    rf"{_NUMERAL.pattern}|\b(?:part \w+|protocol|rationale|design|pilot|feasibility|baseline"
    r"|follow ?up|updated?|revisited|extension|interim|preliminary|secondary|post hoc|results)\b"
)


class Verdict(NamedTuple):
    """strength: above 0 for a certain match. doubt: why a likely one is not certain.

    is_different: whether no third record may join the two.
    """

    strength: int = 0
    doubt: str = ""
    is_different: bool = False


def compare(one: Profile, other: Profile) -> Verdict:
    """Judge a pair: certain, doubtful, different, or none of these."""
    pair = _Pair(one, other)
    same, differ = pair.same, pair.differ
    if pair.is_same_row() or pair.has_identifier() or pair.has_citation() or pair.has_title():
        return Verdict(1 + len(same) + 3 * bool(same & {"DOIs", "PMIDs"}) + (pair.title == "same"))
    doubt = pair.doubt() if pair.is_likely() else ""
    is_other_title = pair.title == "unlike" and not same & {"abstracts", "DOIs", "PMIDs"}
    return Verdict(
        0, doubt, is_other_title or bool(differ & _IDENTIFYING or (differ and not doubt))
    )


class _Pair:
    """What two records agree and differ in, and the rules that make them one publication."""

    def __init__(self, one: Profile, other: Profile) -> None:
        self.one, self.other = one, other
        self.title = _compare_titles(one, other)
        self.years_apart = abs(one.year - other.year) if one.year and other.year else 0
        self.is_distinctive = min(len(one.title), len(other.title)) >= _MIN_TITLE_LETTERS
        self.agreement = {
            "DOIs": _equal(one.reference.doi, other.reference.doi),
            "PMIDs": _equal(one.reference.pmid, other.reference.pmid),
            "pages": _compare_pages(one, other),
        }
        if self.title != "unlike" or any(self.agreement.values()):
            self.agreement |= {
                "authors": _compare_authors(one, other),
                "years": _equal(one.year, other.year),
                "journals": _compare_journals(one.journal, other.journal),
                "volumes": _equal(one.volume, other.volume),
                "abstracts": _share_words(one, other, _SIMILAR_ABSTRACT),
            }
        self.same = {name for name, agrees in self.agreement.items() if agrees}
        self.differ = {name for name, agrees in self.agreement.items() if agrees is False}

    @property
    def has_same_text(self) -> bool:
        """Whether the abstracts share nearly all their words."""
        return "abstracts" in self.same and bool(_share_words(self.one, self.other, _SAME_ABSTRACT))

    @property
    def has_one_notice(self) -> bool:
        """Whether just one of the two is an erratum, a comment or a reply."""
        return self.one.is_notice != self.other.is_notice

    def is_same_row(self) -> bool:
        """Whether they are one row of two copies of a ranking."""
        a, b = self.one.reference, self.other.reference
        is_same_place = a.earlier_rank and (a.earlier_rank, a.source) == (b.earlier_rank, b.source)
        return bool(is_same_place) and a.text == b.text and not self.differ

    def has_identifier(self) -> bool:
        """Match on PMID or DOI. Chapters or a meeting's abstracts may share a DOI."""
        same, differ = self.same, self.differ
        if "PMIDs" in same:
            return self.title != "unlike" or not differ & {"DOIs", "authors", "years"}
        if "DOIs" not in same or "PMIDs" in differ or self.has_one_notice:
            return False
        if self.title == "same":
            against = differ & {"authors", "pages"}
            is_supported = self.is_distinctive and not {"pages", "abstracts"} <= differ
            return not against or self.has_same_text or (is_supported and len(against) == 1)
        if differ & {"authors", "pages"}:
            return False
        is_like = self.title in ("near", "part", "missing") and "abstracts" not in differ
        return is_like or self.has_same_text

    def has_citation(self) -> bool:
        """Match on volume and first page, unless they are two short items on that page."""
        same, differ = self.same, self.differ
        if not {"pages", "volumes"} <= same or "PMIDs" in differ or self.years_apart > 1:
            return False
        is_same_range = self.one.is_long and self.one.last_page == self.other.last_page
        if self.title in ("same", "near") and self.is_distinctive:
            # A letter and its reply share a title and a page, but not their authors or DOIs.
            against = differ & {"authors", "DOIs"}
            return not against or (len(against) == 1 and (is_same_range or self.has_same_text))
        if "authors" not in same or "DOIs" in differ or self.has_one_notice:
            return False
        if is_same_range:  # then even a translated title does not matter
            return self.title != "unlike" or "journals" in same
        is_like = self.title in ("same", "near", "part", "missing") or self.has_same_text
        opening = commonprefix([self.one.title, self.other.title])
        is_alike = self.title == "related" or len(opening) >= _MIN_TITLE_LETTERS
        are_errata = self.one.is_notice and is_alike  # each cites the article its own way
        return (is_like or are_errata) and not differ & {"journals", "abstracts"}

    def has_title(self) -> bool:
        """Match on title, allowing one minor field mismatch."""
        same = self.same
        if self.title in ("unlike", "related") or self.has_one_notice:
            return False
        if self.differ and not (len(self.differ) == 1 and self._is_minor_mismatch(*self.differ)):
            return False
        if self.title == "same":
            return self.is_distinctive or "abstracts" in same or {"authors", "pages"} <= same
        if self.title == "near":
            return "abstracts" in same or ("authors" in same and len(same) > 1)
        if self.title == "missing" and self.one.abstract == self.other.abstract:
            return self.has_same_text  # plain texts have no titles
        is_same_end = "volumes" in same and _equal(self.one.last_page, self.other.last_page)
        # The parts of a series, or a study and its protocol, may share an abstract.
        are_companions = "pages" not in same and _is_companion(self.one, self.other)
        return "authors" in same and (
            (self.has_same_text and not are_companions) or bool(is_same_end and self.is_distinctive)
        )

    def _is_minor_mismatch(self, field: str) -> bool:
        """Whether the other fields agree so well that this one must be a database's variant."""
        one, other, same = self.one, self.other, self.same
        if field == "years":  # online in one year, and in print the next
            is_same_place = same & {"volumes", "pages"} or {"journals", "abstracts"} <= same
            return self.years_apart == 1 and bool(is_same_place)
        if not ({"authors", "years"} <= same and self.is_distinctive):
            return False
        if field == "volumes":
            return "pages" in same
        if field == "journals":  # a meeting's name for the journal that printed its abstracts
            return "volumes" in same and self.title == "same"
        if field != "pages" or self.title != "same" or "journals" not in same:
            return False
        if "abstracts" in same and not self.has_same_text:
            return False
        if one.is_in_supplement != other.is_in_supplement:
            return False
        if bool(one.volume) != bool(other.volume):  # pages are provisional until there is a volume
            return True
        is_study = len(one.words) >= _MIN_STUDY_TITLE_WORDS and len(one.authors) > 1
        # In another issue it is a meeting's abstract, or an erratum that is not marked as one.
        return "volumes" in same and bool(_equal(one.issue, other.issue)) and is_study

    def is_likely(self) -> bool:
        """Whether a pair that is not certain should be shown to the user."""
        same, differ = self.same, self.differ
        if "PMIDs" in same:
            return True
        if self.title in ("unlike", "missing"):
            is_same_place = "DOIs" in same or {"volumes", "pages", "journals"} <= same
            return "authors" in same and is_same_place and "abstracts" not in differ
        if "authors" in differ:
            return self.title != "related" and bool(same & {"DOIs", "pages", "abstracts"})
        if self.years_apart > 2:
            return False
        if self.has_one_notice:
            return {"authors", "volumes"} <= same
        if self.title == "related":
            is_alike = same & {"DOIs", "pages"} or {"authors", "abstracts"} <= same
            return bool(is_alike) and not differ
        # Two places of publication: a meeting's abstract and the article, or a reprint.
        if len(differ & {"DOIs", "journals", "volumes", "pages"}) > 1:
            return self.title == "same" and {"authors", "years"} <= same and "DOIs" not in differ
        return self.is_distinctive or "authors" in same or "abstracts" in same

    def doubt(self) -> str:
        """Return the reason not to merge, as a sentence."""
        if self.has_one_notice:
            return "One may be an erratum or a reply to the other."
        names = ["titles"] * (self.title not in ("same", "missing"))
        names += [name for name in self.agreement if name in self.differ]
        if not names:
            return "Nothing differs, but there is little to compare."
        return f"The {listed(names)} differ."


def _equal(one: object, other: object) -> bool | None:
    """Whether two values are equal. Here and below, None means that a record lacks the field."""
    return one == other if one and other else None


def _compare_titles(one: Profile, other: Profile) -> str:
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


def _is_companion(one: Profile, other: Profile) -> bool:
    """Whether just one title has a number or a word that tells a study's publications apart."""
    marks = [_COMPANION.findall(" ".join(profile.words)) for profile in (one, other)]
    return marks[0] != marks[1]


def _differ_in_spelling(one: list[str], other: list[str]) -> bool:
    if _NUMERAL.findall(" ".join(one)) != _NUMERAL.findall(" ".join(other)):
        return False
    at, other_at = 0, 0
    for block in Indel.opcodes(one, other).as_matching_blocks():
        gaps = one[at : block.a], other[other_at : block.b]
        at, other_at = block.a + block.size, block.b + block.size
        a, b = sorted(("".join(w for w in gap if w not in _STOP_WORDS) for gap in gaps), key=len)
        typos = min(len(a) // _MIN_TYPO_LETTERS, *map(len, gaps))
        if OSA.distance(a, b) > typos and not (len(a) > 2 and b == a + "s"):
            return False
    return True


def _compare_authors(one: Profile, other: Profile) -> bool | None:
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


def _compare_journals(one: list[str], other: list[str]) -> bool | None:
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


def _share_words(one: Profile, other: Profile, share: float) -> bool | None:
    """Whether the abstracts share this much of their words."""
    if not (one.abstract and other.abstract):
        return None
    return len(one.abstract & other.abstract) >= share * len(one.abstract | other.abstract)


def _compare_pages(one: Profile, other: Profile) -> bool | None:
    """Whether the first pages agree. Ranges that end on one page differ by a typo."""
    if one.page != other.page and one.page != one.last_page == other.last_page != other.page:
        return None
    return _equal(one.page, other.page)
