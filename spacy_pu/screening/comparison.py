"""Judging whether two records describe one publication.

Merging two publications loses one from the review, and a missed duplicate costs a second reading.
So a pair that one field speaks against is merged only if the rest of the citation agrees.
"""

from os.path import commonprefix
from typing import NamedTuple

from spacy_pu.screening import similarity
from spacy_pu.screening.profile import Profile
from spacy_pu.screening.similarity import equal, share_words

_MIN_TITLE_LETTERS = 25  # "Editorial" and "Author's reply" name many publications
_MIN_STUDY_TITLE_WORDS = 8  # a shorter title may be that of a regular column
_SIMILAR_ABSTRACT = 0.5
_SAME_ABSTRACT = 0.9
_TELLING = {"DOIs", "PMIDs", "authors", "volumes", "pages"}


class Verdict(NamedTuple):
    """strength: above 0 for a sure pair. doubt: what speaks against a likely one.

    is_different: whether no third record may join the two.
    """

    strength: int = 0
    doubt: str = ""
    is_different: bool = False


def compare(one: Profile, other: Profile) -> Verdict:
    """Judge a pair: sure, doubtful, different, or none of these."""
    pair = _Pair(one, other)
    same, differ = pair.same, pair.differ
    if pair.is_same_row() or pair.has_identifier() or pair.has_citation() or pair.has_title():
        return Verdict(1 + len(same) + 3 * bool(same & {"DOIs", "PMIDs"}) + (pair.title == "same"))
    doubt = pair.doubt() if pair.is_likely() else ""
    is_other_title = pair.title == "unlike" and not same & {"abstracts", "DOIs", "PMIDs"}
    return Verdict(0, doubt, is_other_title or bool(differ & _TELLING or (differ and not doubt)))


class _Pair:
    """What two records agree and differ in, and the rules that make them one publication."""

    def __init__(self, one: Profile, other: Profile) -> None:
        self.one, self.other = one, other
        self.title = similarity.compare_titles(one, other)
        self.years_apart = abs(one.year - other.year) if one.year and other.year else 0
        self.is_distinctive = min(len(one.title), len(other.title)) >= _MIN_TITLE_LETTERS
        self.facts = {
            "DOIs": equal(one.reference.doi, other.reference.doi),
            "PMIDs": equal(one.reference.pmid, other.reference.pmid),
            "pages": similarity.compare_pages(one, other),
        }
        if self.title != "unlike" or any(self.facts.values()):
            self.facts |= {
                "authors": similarity.compare_authors(one, other),
                "years": equal(one.year, other.year),
                "journals": similarity.compare_journals(one.journal, other.journal),
                "volumes": equal(one.volume, other.volume),
                "abstracts": share_words(one, other, _SIMILAR_ABSTRACT),
            }
        self.same = {name for name, fact in self.facts.items() if fact}
        self.differ = {name for name, fact in self.facts.items() if fact is False}

    @property
    def has_same_text(self) -> bool:
        """Whether the abstracts share nearly all their words."""
        return "abstracts" in self.same and bool(share_words(self.one, self.other, _SAME_ABSTRACT))

    @property
    def is_notice(self) -> bool:
        """Whether just one of the two is an erratum, a comment or a reply."""
        return self.one.is_about_another != self.other.is_about_another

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
        if "DOIs" not in same or "PMIDs" in differ or self.is_notice:
            return False
        if self.title == "same":
            against = differ & {"authors", "pages"}
            is_backed = self.is_distinctive and not {"pages", "abstracts"} <= differ
            return not against or self.has_same_text or (is_backed and len(against) == 1)
        if differ & {"authors", "pages"}:
            return False
        is_like = self.title in ("near", "part", "missing") and "abstracts" not in differ
        return is_like or self.has_same_text

    def has_citation(self) -> bool:
        """Match on volume and first page, unless they are two short items on that page."""
        same, differ = self.same, self.differ
        if not {"pages", "volumes"} <= same or "PMIDs" in differ or self.years_apart > 1:
            return False
        fills_pages = self.one.is_long and self.one.last_page == self.other.last_page
        if self.title in ("same", "near") and self.is_distinctive:
            # A letter and its reply share a title and a page, but not their authors or DOIs.
            against = differ & {"authors", "DOIs"}
            return not against or (len(against) == 1 and (fills_pages or self.has_same_text))
        if "authors" not in same or "DOIs" in differ or self.is_notice:
            return False
        if fills_pages:  # then even a translated title does not matter
            return self.title != "unlike" or "journals" in same
        is_like = self.title in ("same", "near", "part", "missing") or self.has_same_text
        opening = commonprefix([self.one.title, self.other.title])
        is_alike = self.title == "related" or len(opening) >= _MIN_TITLE_LETTERS
        are_errata = self.one.is_about_another and is_alike  # each cites the article its own way
        return (is_like or are_errata) and not differ & {"journals", "abstracts"}

    def has_title(self) -> bool:
        """Match on title, allowing one minor field mismatch."""
        same = self.same
        if self.title in ("unlike", "related") or self.is_notice:
            return False
        if self.differ and not (len(self.differ) == 1 and self._is_minor_mismatch(*self.differ)):
            return False
        if self.title == "same":
            return self.is_distinctive or "abstracts" in same or {"authors", "pages"} <= same
        if self.title == "near":
            return "abstracts" in same or ("authors" in same and len(same) > 1)
        if self.title == "missing" and self.one.abstract == self.other.abstract:
            return self.has_same_text  # plain texts have no titles
        ends_alike = "volumes" in same and equal(self.one.last_page, self.other.last_page)
        # The parts of a series, or a study and its protocol, may share an abstract.
        is_apart = "pages" not in same and similarity.is_companion(self.one, self.other)
        return "authors" in same and (
            (self.has_same_text and not is_apart) or bool(ends_alike and self.is_distinctive)
        )

    def _is_minor_mismatch(self, field: str) -> bool:
        """Whether the other fields agree so well that this one must be a database's variant."""
        one, other, same = self.one, self.other, self.same
        if field == "years":  # online in one year, and in print the next
            is_placed = same & {"volumes", "pages"} or {"journals", "abstracts"} <= same
            return self.years_apart == 1 and bool(is_placed)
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
        return "volumes" in same and bool(equal(one.issue, other.issue)) and is_study

    def is_likely(self) -> bool:
        """Whether a pair that is not sure is worth the user's look."""
        same, differ = self.same, self.differ
        if "PMIDs" in same:
            return True
        if self.title in ("unlike", "missing"):
            is_placed = "DOIs" in same or {"volumes", "pages", "journals"} <= same
            return "authors" in same and is_placed and "abstracts" not in differ
        if "authors" in differ:
            return self.title != "related" and bool(same & {"DOIs", "pages", "abstracts"})
        if self.years_apart > 2:
            return False
        if self.is_notice:
            return {"authors", "volumes"} <= same
        if self.title == "related":
            is_alike = same & {"DOIs", "pages"} or {"authors", "abstracts"} <= same
            return bool(is_alike) and not differ
        # Two places of publication: a meeting's abstract and the article, or a reprint.
        if len(differ & {"DOIs", "journals", "volumes", "pages"}) > 1:
            return self.title == "same" and {"authors", "years"} <= same and "DOIs" not in differ
        return self.is_distinctive or "authors" in same or "abstracts" in same

    def doubt(self) -> str:
        """Say what speaks against a merge, as a sentence."""
        if self.is_notice:
            return "One may be an erratum or a reply to the other."
        names = ["titles"] * (self.title not in ("same", "missing"))
        names += [name for name in self.facts if name in self.differ]
        if not names:
            return "Nothing differs, but there is little to compare."
        return f"The {', '.join(names[:-1])}{' and ' * (len(names) > 1)}{names[-1]} differ."
