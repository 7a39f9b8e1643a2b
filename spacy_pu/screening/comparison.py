"""Judging whether two records describe one publication.

Merging two publications loses one from the review, and a missed duplicate costs a second reading.
So a pair is sure only if nothing speaks against it; otherwise it is left to the user.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

from rapidfuzz import fuzz

from spacy_pu.screening.reference import Reference

_MIN_TITLE_LETTERS = 25  # "Editorial" and "Author's reply" name many publications
_MIN_SHARED_WORDS = 0.5
_NEAR_TITLE = 90
_RELATED_TITLE = 75

_GREEK = dict(zip("αβγδεκμω", "alpha beta gamma delta epsilon kappa mu omega".split(), strict=True))
_LETTERS = str.maketrans(_GREEK | {"ß": "ss", "ø": "o", "ł": "l", "æ": "ae", "&": " and "})
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
# What databases add to a title: [Review] [21 refs], [German], [Erratum appears in ...].
_ADDITION = re.compile(r"(?<=.)(?:[ .]*\[(?:[^\[\]]*)\]?)+[ .]*$|\((?:vol|pg) \d[^()]*\)\W*$")
_ABOUT_ANOTHER = re.compile(
    r"\b(?:errat(?:um|a)|corrigend(?:um|a)|retraction|reply|response to (?:the )?(?:comment|letter)"
    r"|comment(?:ary|s)? on|authors? response)\b|^(?:author |publisher )?correction\b|^re\b"
)
_NUMERAL = re.compile(r"\d+|\b(?:i{1,3}|iv|vi{0,3}|ix)\b")
_NOT_NAMES = {"and", "the", "van", "der", "den", "von", "anonymous", "unknown", "group", "study"}
_NOT_JOURNAL = {"the", "of", "and", "for", "in", "on", "de", "d", "la", "et", "fur", "und", "an"}


@dataclass(frozen=True)
class Verdict:
    """`strength` orders sure pairs. `doubt` says what speaks against a likely pair."""

    strength: int = 0
    doubt: str = ""
    is_different: bool = False


class Profile:
    """A record's fields, normalised for comparison."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        title = _ADDITION.sub("", reference.title[:1000]) or reference.title[:1000]
        self.words = _words(title)
        self.title = "".join(self.words)
        self.year = int(reference.year) if reference.year.isdecimal() else 0
        self.volume = _number(reference.volume)
        self.page = _number(reference.pages)
        self.first_author = next(iter(_surnames(reference.authors[:1])), "")

    @cached_property
    def authors(self) -> set[str]:
        return set(_surnames(self.reference.authors[:30]))

    @cached_property
    def journal(self) -> list[str]:
        name = re.split(r" [:=(\[]|: ", self.reference.journal)[0]
        return [word for word in _words(name) if word not in _NOT_JOURNAL]

    @cached_property
    def abstract(self) -> set[str]:
        return set(_words(self.reference.abstract))

    @cached_property
    def is_about_another(self) -> bool:
        return bool(_ABOUT_ANOTHER.search(" ".join(self.words)))


def compare(one: Profile, other: Profile) -> Verdict:
    """Judge a pair on its identifiers, then on its title and the rest of its citation."""
    a, b = one.reference, other.reference
    title = _compare_titles(one, other)
    doi, pmid = _equal(a.doi, b.doi), _equal(a.pmid, b.pmid)
    if title == "unlike" and not (doi or pmid or (one.page and one.page == other.page)):
        return Verdict(is_different=True)
    facts = {
        "DOI": doi,
        "PMID": pmid,
        "authors": _compare_authors(one, other),
        "year": _equal(one.year, other.year),
        "journal": _compare_journals(one.journal, other.journal),
        "volume": _equal(one.volume, other.volume),
        "pages": _equal(one.page, other.page),
        "abstract": _compare_abstracts(one.abstract, other.abstract),
    }
    same = {name for name, fact in facts.items() if fact}
    differ = {name for name, fact in facts.items() if fact is False}
    if _is_sure(one, other, title, same, differ):
        return Verdict(1 + len(same) + 3 * bool(doi or pmid) + (title == "same"))
    return Verdict(is_different=bool(differ) or title == "unlike")


def _is_sure(one: Profile, other: Profile, title: str, same: set[str], differ: set[str]) -> bool:
    return title == "same" and not differ and bool(same or len(one.title) >= _MIN_TITLE_LETTERS)


def _equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def _compare_titles(one: Profile, other: Profile) -> str:
    return "same" if one.title == other.title else "unlike"


def _compare_authors(one: Profile, other: Profile) -> bool | None:
    if not (one.authors and other.authors):
        return None
    return 2 * len(one.authors & other.authors) >= min(len(one.authors), len(other.authors))


def _compare_journals(one: list[str], other: list[str]) -> bool | None:
    return None


def _compare_abstracts(one: set[str], other: set[str]) -> bool | None:
    if not (one and other):
        return None
    return len(one & other) >= _MIN_SHARED_WORDS * len(one | other)


def _words(text: str) -> list[str]:
    text = text.casefold()
    if not text.isascii() or "&" in text:
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_LETTERS)
    return _WORD.findall(text)


def _number(text: str) -> str:
    match = re.search(r"[1-9]\d*", text)
    return match[0] if match else ""


def _surnames(authors: tuple[str, ...]) -> list[str]:
    """Return the words of the names that are not initials, which databases order differently."""
    names = re.sub(r"\b[A-Z]{1,3}\b(?![,'])|['’]", "", " ".join(authors))
    return [word for word in _words(names) if len(word) > 1 and word not in _NOT_NAMES]
