"""The rules that say whether a stretch of text is a listed term.

In `smart` case, lowercase letters match either case and capitals must match, apart from the initial
capitals in a term of several words. `WAS` does not match `was`, nor `Turkey` `turkey`, while
`Turner Syndrome` matches `Turner syndrome`. `exact` allows only the variants that leave the letters
alone, and regular plurals.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from spacy_pu.errors import InputError
from spacy_pu.options import Case
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural
from spacy_pu.text import folded_units, spelling

MAX_SYMBOL_LETTERS = 2  # `As` and `In` keep their capitals
MAX_ACRONYM_LETTERS = 4


@dataclass(frozen=True)
class MatchRules:
    """How terms are matched. With the defaults, they match only as they are listed.

    case: the case rule. `auto` is `smart`, apart from the labels in `ignored_capitals`.
    plurals: whether the last word's regular English plural matches. None leaves that to
        `common_nouns`.
    variants: whether inverted names, qualifiers, hyphens and spellings are allowed for.
    ignored_capitals: the labels whose list capitalises names that the text does not, each with
        "initial" or "all" for the capitals that therefore mean nothing.
    common_nouns: the labels of English common nouns, which vary in number and spelling.
    distrusted: for each label, the `usual_form`s that are not hits, each with the reason.
    adapted: whether the last three were decided from a corpus.
    lang: the language of the list and the text.
    """

    case: Case = "smart"
    plurals: bool | None = False
    variants: bool = False
    ignored_capitals: Mapping[str, str] = field(default_factory=dict)
    common_nouns: Sequence[str] = ()
    distrusted: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    adapted: bool = False
    lang: str = "en"

    def __post_init__(self) -> None:
        check_case(self.case)

    def case_of(self, term: Term) -> str:
        """The case rule for a term: a `Case` other than `auto`, or one of `ignored_capitals`."""
        case = term.case or self.case
        return self.ignored_capitals.get(term.label, "smart") if case == "auto" else case

    def distrusts(self, term: Term, written: str) -> bool:
        """Whether a `spelling` is not to be taken for this term."""
        return not term.confirmed and usual_form(written) in self.distrusted.get(term.label, ())

    def distance(self, term: Term, written: str) -> int | None:
        """0 if a `spelling` is the term as listed, 1 if it is its plural, and otherwise None."""
        listed, folded = spelling(term.text), folded_units(written)
        is_common = term.label in self.common_nouns and self.lang == "en"
        inflects = is_common if self.plurals is None else self.plurals
        inflects = inflects and len(listed) > 1 and listed[-1].isalpha()
        if inflects and listed[-2] == " ":  # `vitamin Bs` is a plural, and `factor is` is none
            inflects = written[-2:-1].isupper()
        forms = [listed, plural(listed)] if inflects else [listed]
        for distance, form in enumerate(forms):
            if folded_units(form) == folded and case_fits(
                self.case_of(term), form, zip(form.split(" "), written.split(" "), strict=True)
            ):
                return distance
        return None


def check_case(case: str, path: Path | None = None, line: int | None = None) -> None:
    """Refuse an unknown case rule."""
    if case not in get_args(Case):
        remedy = "Use auto, smart, exact or fold."
        raise InputError(f"{case!r} is not a case rule.", remedy, path, line)


def usual_form(written: str) -> str:
    """Lowercase a `spelling`, unless it is all capitals: `WAS` is not `was`."""
    return written if written.isupper() else written.lower()


def case_fits(case: str, name: str, words: Iterable[tuple[str, str]]) -> bool:
    """Whether each word of a name and its written form, equal when folded, fit the case rule."""
    differing = [(listed, written) for listed, written in words if listed != written]
    if case == "fold" or not differing:
        return True
    if case == "exact":
        return False
    name = spelling(name)
    is_phrase = sum(unit[0].isalpha() for unit in name.split(" ")) > 1
    if case == "all" and (is_phrase or len(name) > MAX_ACRONYM_LETTERS):
        return True
    ignores_initials = is_phrase or (case != "smart" and len(name) > MAX_SYMBOL_LETTERS)
    return all(
        _keeps_capitals(listed, written) or (ignores_initials and listed.istitle())
        for listed, written in differing
    )


def _keeps_capitals(listed: str, written: str) -> bool:
    return not any(a.isupper() and b.islower() for a, b in zip(listed, written, strict=False))
