"""The rules that say whether a stretch of text is a listed term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from spacy_pu.errors import InputError
from spacy_pu.options import Case
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import american, differ_in_number, name_forms, plural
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

    def distance(self, term: Term, written: str) -> int | None:
        """0 if a `spelling` is the term as listed, 1 for its plural, 2 or 3 for another variant."""
        if not term.confirmed and usual_form(written) in self.distrusted.get(term.label, ()):
            return None
        case = term.case or self.case
        case = self.ignored_capitals.get(term.label, "smart") if case == "auto" else case
        listed, folded = spelling(term.text), folded_units(written)
        is_common = term.label in self.common_nouns and self.lang == "en"
        inflects = is_common if self.plurals is None else self.plurals
        forms = [listed, plural(listed)] if inflects and listed[-1:].isalpha() else [listed]
        for distance, form in enumerate(forms):
            if folded_units(form) == folded and _case_fits(case, form, written):
                return distance
        for number, form in enumerate(name_forms(term.text) if self.variants else ()):
            ours, theirs = _without_hyphens(spelling(form)), _without_hyphens(written)
            if _words_fit(ours, theirs, inflects, is_common and case != "exact") and _case_fits(
                case, _respelled(ours, theirs), theirs
            ):
                return 3 if number else 2
        return None


def check_case(case: str, path: Path | None = None, line: int | None = None) -> None:
    """Refuse an unknown case rule."""
    if case not in get_args(Case):
        remedy = "Use auto, smart, exact or fold."
        raise InputError(f"{case!r} is not a case rule.", remedy, path, line)


def usual_form(written: str) -> str:
    """Lowercase a `spelling`, unless it is all capitals: `WAS` is not `was`."""
    return written if written.isupper() else written.lower()


def _without_hyphens(spelled: str) -> str:
    return spelled.replace(" - ", " ")


def _words_fit(listed: str, written: str, inflects: bool, respells: bool) -> bool:
    ours, theirs = folded_units(listed), folded_units(written)
    if respells:
        ours, theirs = list(map(american, ours)), list(map(american, theirs))
    if len(ours) != len(theirs) or ours[:-1] != theirs[:-1]:
        return False
    # The last letter of an acronym, like that of AIDS, is no ending.
    inflects &= not listed.rpartition(" ")[2].isupper() or len(ours[-1]) > MAX_ACRONYM_LETTERS
    return ours == theirs or (inflects and differ_in_number(ours[-1], theirs[-1]))


def _respelled(listed: str, written: str) -> str:
    """The written variant of each listed word, with the listed word's capitals."""
    return " ".join(
        ours
        if ours.lower() == theirs.lower()
        else "".join(
            c.upper() if ours[at : at + 1].isupper() else c for at, c in enumerate(theirs.lower())
        )
        for ours, theirs in zip(listed.split(" "), written.split(" "), strict=True)
    )


def _case_fits(case: str, listed: str, written: str) -> bool:
    """Whether two spellings that are equal when folded also match under the case rule."""
    if case == "fold" or listed == written:
        return True
    if case == "exact":
        return False
    listed_units, written_units = listed.split(" "), written.split(" ")
    is_phrase = sum(unit[0].isalpha() for unit in listed_units) > 1
    if case == "all" and (is_phrase or len(listed) > MAX_ACRONYM_LETTERS):
        return True
    ignores_initials = is_phrase or (case != "smart" and len(listed) > MAX_SYMBOL_LETTERS)
    return all(
        _keeps_capitals(unit, other) or (ignores_initials and unit.istitle())
        for unit, other in zip(listed_units, written_units, strict=True)
    )


def _keeps_capitals(listed: str, written: str) -> bool:
    return not any(a.isupper() and b.islower() for a, b in zip(listed, written, strict=False))
