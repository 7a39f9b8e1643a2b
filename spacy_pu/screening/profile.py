"""A record's fields, normalised so that databases' spellings of them can be compared."""

import re
import unicodedata
from functools import cached_property

from spacy_pu.records.reference import RETRACTED_TITLE, Reference

_MAX_TITLE_CHARACTERS = 1000
_MAX_AUTHORS = 30
_GREEK = {chr(code): unicodedata.name(chr(code)).split()[-1].lower() for code in range(945, 970)}
_LETTERS = str.maketrans(_GREEK | {"ø": "o", "ł": "l", "æ": "ae", "&": " and "})
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
# What databases add to a title: [Review] [21 refs], [German], [Erratum appears in ...].
_TITLE_SUFFIX = re.compile(
    r"(?<=.)(?:\[(?:[A-Z][a-z]{3,}(?:, \w+)*|\d+ refs|see comments?|\d\d?)\]"
    r"|\(author's transl\))(?=[ .\]]*(?:\[|$))"
    r"|(?<=.)\[(?i:errat|comment|retract|correct|republish|reprint|update|published|article in).*"
)
_NOTICE = re.compile(
    r"\b(?:errat(?:um|a)|corrigend(?:um|a)|retraction|reply|replies|comment(?:ary|s)? on"
    r"|authors? (?:s )?response|response to (?:the )?(?:comment|letter)|vol \d+ pg)\b"
    r"|^(?:author |publisher )?correction (?!of)|^re\b|\b(?:correction|response)$"
    r"|\b(?:19|20)\d\d(?: \d+){3,4}$"  # the corrected article's year, volume and pages
)
_INITIALS = re.compile(r"\b[A-Z]{1,3}\b(?![,'’])|['’]")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b|\d-\d\d-\d", re.I)
_NOT_NAMES = {"and", "the", "van", "der", "den", "von", "de", "et", "al", "anonymous", "unknown"}
_NOT_JOURNAL = {"the", "of", "and", "for", "in", "on", "de", "d", "la", "et", "fur", "und"}


class Profile:
    """What is compared of a record. The costlier parts are made when they are first needed."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        title = RETRACTED_TITLE.sub("", reference.title[:_MAX_TITLE_CHARACTERS])
        self.words = _words(_TITLE_SUFFIX.sub("", title))
        self.title = "".join(self.words)
        self.year = int(reference.year) if reference.year.isdecimal() else 0
        self.volume, self.issue = _number(reference.volume), _number(reference.issue)
        # A spreadsheet turns the pages 3-9 into a date.
        first, _, last = ("" if _MONTH.search(reference.pages) else reference.pages).partition("-")
        self.page, last = _number(first), _number(last)
        self.last_page = last and self.page[: -len(last)] + last  # PubMed writes 221-8
        self.first_author = next(iter(_surnames(reference.authors[:1])), "")

    @property
    def is_long(self) -> bool:
        """Whether it has three pages or more, so that nothing else can start on its first."""
        return bool(self.page and self.last_page) and int(self.last_page) >= int(self.page) + 2

    @property
    def is_in_supplement(self) -> bool:
        """Whether its volume, issue or pages are those of a supplement."""
        place = f"{self.reference.volume} {self.reference.issue}".lower()
        return "sup" in place or bool(re.match(r"[SAP] ?\d|\d+[SAP]\b", self.reference.pages))

    @cached_property
    def authors(self) -> set[str]:
        """The words of the authors' surnames."""
        return set(_surnames(self.reference.authors[:_MAX_AUTHORS]))

    @cached_property
    def given_names(self) -> set[str]:
        """The words after each author's comma."""
        names = (name.partition(",")[2] for name in self.reference.authors[:_MAX_AUTHORS])
        return set(_surnames(tuple(names)))

    @cached_property
    def journal(self) -> list[str]:
        """The words of the journal's name, without its subtitle or place."""
        name = re.split(r"[:=(\[]| / |\. Conference", self.reference.journal)[0]
        return [word for word in _words(name) if word not in _NOT_JOURNAL]

    @cached_property
    def abstract(self) -> set[str]:
        """The words of the abstract."""
        return set(_words(self.reference.abstract))

    @cached_property
    def is_notice(self) -> bool:
        """Whether it is an erratum, a comment or a reply, which repeat another's title."""
        return bool(_NOTICE.search(" ".join(self.words)))


def _words(text: str) -> list[str]:
    text = text.casefold()
    if not text.isascii() or "&" in text:
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_LETTERS)
    return _WORD.findall(text)


def _number(text: str) -> str:
    match = re.search(r"[1-9][0-9]{0,15}", text)
    return match[0] if match else ""


def _surnames(authors: tuple[str, ...]) -> list[str]:
    """Return the words of the names without the initials, which databases place differently."""
    names = (name.partition(",")[0] if name.count(",") == 1 else name for name in authors)
    words = _words(" ".join(_INITIALS.sub("", name) or name for name in names))
    return [word for word in words if len(word) > 1 and word not in _NOT_NAMES]
