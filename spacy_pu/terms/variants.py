"""The other ways in which a text may write a listed name."""

import re
from functools import lru_cache

from spacy_pu.text import folded_units

_QUALIFIER = re.compile(r"(.*\S)\s+(?:\([^()]+\)|\[[^\[\]]+\])\s*")
_BRITISH = re.compile(
    r"[ao]e(?=[^s]|s.)|(?<=..)our|(?<=[iy])s(?=e|ation|ing)|sulph|(?<=[bt])re(?=s?$)"
)
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "s": "z", "sulph": "sulf", "re": "er"}
MIN_BRITISH_LETTERS = 5  # `poet` is not `pet`
MAX_INVERTED_PARTS = 4


def name_forms(name: str) -> list[str]:
    """The name as listed, then without a qualifier in brackets, then with its inversion undone.

    `Fever, Marsh (disorder)` also gives `Fever, Marsh` and `Marsh Fever`.
    """
    forms = [name]
    if name.rstrip().endswith((")", "]")) and (match := _QUALIFIER.fullmatch(name)):
        forms.append(match[1])
    if ", " in forms[-1]:
        parts = forms[-1].split(", ")
        # A comma before `and` belongs to an enumeration.
        if len(parts) <= MAX_INVERTED_PARTS and not re.search(r" (and|or) ", f" {parts[-1]}"):
            forms.append(" ".join(reversed(parts)))
    return forms


@lru_cache(maxsize=200_000)
def american(unit: str) -> str:
    """A lowercase word, with the usual British spellings made American."""
    if len(unit) < MIN_BRITISH_LETTERS:
        return unit
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], unit)


def plural(spelled: str) -> str:
    """The regular English plural of the last word."""
    if re.search(r"[^aeiou]y$", spelled):
        return spelled[:-1] + "ies"
    if spelled.endswith("sis"):
        return spelled[:-2] + "es"
    return spelled + ("es" if re.search(r"(s|x|z|ch|sh)$", spelled) else "s")


def differ_in_number(one: str, other: str) -> bool:
    """Whether one word is the plural of the other."""
    return plural(one) == other or plural(other) == one


def variant_stem(unit: str) -> str:
    """What all variants of a folded unit share. A hyphen gives nothing.

    Unrelated words can share a stem too, so it only narrows down what is to be compared.
    """
    if unit == "-":
        return ""
    unit = american(unit)
    return unit[:2] + unit[2:].rstrip("esiyz")


def variant_key(text: str) -> str:
    """A key that ignores case, hyphens, British spelling and the last word's regular plural."""
    return " ".join(variant_words(text))


def variant_words(text: str) -> list[str]:
    """The words of `variant_key`."""
    units = [american(unit) for unit in folded_units(text) if unit != "-"]
    if units and len(units[-1]) > 3:
        units[-1] = re.sub(r"(?<=[^aeiou])ies$", "y", units[-1])
        units[-1] = re.sub(r"(?<=ch|sh|ss|.x)es$|(?<![siu])s$", "", units[-1])
    return units
