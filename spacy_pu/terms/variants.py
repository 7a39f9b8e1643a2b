"""The other ways in which a text may write a name, as far as they need no list to be known."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from spacy_pu.terms.languages import EMPTY_TAGS, GRAMMARS
from spacy_pu.text import folded, gaps_and_units

SEPARATORS = frozenset("-_,.;:/'\"()[]®™©")  # any other symbol is a word, like the `+` of `C++`
JOINS = ("", "-", "_")  # what may stand for a space
MIN_BRITISH_LETTERS = 5  # `poet` is not `pet`
MAX_INVERTED_PARTS = 4
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξοπρστυφχψω"
} | {"alfa": "alpha"}
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {"x" * (n // 10) + _UNITS[n % 10]: str(n) for n in range(1, 30)}
_MARKERS = {*GREEK, *GREEK.values(), *ROMAN}
_GLUED_LETTERS = ("alpha", "beta", "gamma", "delta", "kappa")  # as in `TGFbeta` and `kappaB`
_GREEK_LETTER = "[\u0370-\u03ff\u1f00-\u1fff]"
_PIECE = re.compile(
    rf"(\d+|(?<!{_GREEK_LETTER}){_GREEK_LETTER}(?!{_GREEK_LETTER})"
    rf"|(?i:{'|'.join(_GLUED_LETTERS)})(?![^\W\d]{{2}}|s))"
)
_PLAIN_NAME = re.compile(r"[A-Za-z ,-]*[A-Za-z]")
_GLUED_LETTER = re.compile("|".join(_GLUED_LETTERS))
_PLAIN_WORD = re.compile(r"([ ,-]*)([A-Za-z]+)")
_UNSEEN = re.compile(r"\S")
_QUALIFIER = re.compile(r"(.*\S)\s+(?:\(([^()]+)\)|\[([^\[\]]+)\])\s*")
_MEANINGFUL = {
    word for one in GRAMMARS.values() for word in f"{one.relations} {one.modifiers} non".split()
}
_MODIFIER = re.compile(r"\w{5,}(?:al|ic|ar|ous|ive|ile|ed)|\w{4,}[ao]ry|(?:in|of|on|at|during) .*")
_BRITISH = re.compile(
    r"[ao]e(?=[^s]|s.)|(?<=..)our|(?<=[iy])s(?=e|ation|ing)|sulph|(?<=[bt])re(?=s?$)"
)
_PLURAL = re.compile(r"(?<=ch|sh|ss|.x)es$|(?<![siu])s$")
_PLURAL_OF_Y = re.compile(r"(?<=[^aeiou])ies$")
_MAY_BE_BRITISH = re.compile("ae|oe|our|is[eai]|ys[eai]|sulph|bre|tre")  # far quicker
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "s": "z", "sulph": "sulf", "re": "er"}
_LIGATURES = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Only in Latin and Greek: the marks of other scripts make other letters.
_ACCENTS = re.compile("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+")


class Word(NamedTuple):
    """A word as written and in lowercase, and the spaces and punctuation before it."""

    text: str
    lower: str
    gap: str


_END = Word("", "", "")


@lru_cache(maxsize=20_000)
def words_of(text: str) -> tuple[Word, ...]:
    """The words of a name, without possessives. An empty last one has the closing punctuation."""
    if _is_plain(text):
        return (*(Word(w, w.lower(), gap) for gap, w in _PLAIN_WORD.findall(text)), _END)
    parts, units = gaps_and_units(text)
    words, gap = list[Word](), ""
    for at, unit in enumerate(units):
        gap += _UNSEEN.sub("", parts[2 * at])
        if (mark := parts[2 * at + 1]) in "®™©":
            continue
        if unit in SEPARATORS:
            gap += " - " if mark in "\u2014\u2015" else unit  # a long dash ends a clause
        elif unit in ("s", "S") and gap.strip() == "'" and words and at + 1 < len(units):
            gap = ""
        else:
            if gap == "' " and words and words[-1].lower.endswith("s"):
                gap = " "
            for piece in pieces(unit):
                words.append(Word(piece, folded(piece), gap))
                gap = ""
    return (*words, Word("", "", gap))


@lru_cache(maxsize=100_000)
def pieces(unit: str) -> list[str]:
    """Cut a unit around its numbers and Greek letters: `IL6` and `TNFα` are two words each."""
    return [unit] if is_plain_word(unit) else list(filter(None, _PIECE.split(unit)))


def is_plain_word(text: str) -> bool:
    """A quick test that a text is one unit and one word. It does not know every such text."""
    return text.isascii() and text.isalpha() and not _GLUED_LETTER.search(text.lower())


def is_marker(word: str) -> bool:
    """Whether a lowercase word is a number, letter or symbol, such as tells siblings apart."""
    return word in _MARKERS or word.isdigit() or (len(word) == 1 and word < "\u0530")


def name_forms(
    name: str, tags: Collection[str] = EMPTY_TAGS, modifiers: Collection[str] = ()
) -> list[str]:
    """The name as listed, then without its qualifier and its tag, then with its inversion undone.

    `Fever, Marsh (disorder)` also gives `Fever, Marsh` and `Marsh Fever`. A qualifier that carries
    meaning only loses its brackets. `tags` never carry meaning, and `modifiers` always do.
    """
    forms = [name]
    if not ("," in name or ")" in name or "]" in name or " NOS" in name):
        return forms
    if split := split_qualifier(name):
        bare, qualifier = split
        stays = qualifier.lower() in modifiers or _carries_meaning(qualifier)
        forms.append(f"{bare}, {qualifier}" if stays and qualifier.lower() not in tags else bare)
    bare, _, tag = forms[-1].rpartition(", ")
    if bare and tag.lower() in tags:
        forms.append(bare)
    elif forms[-1].endswith(" NOS"):
        forms.append(forms[-1].removesuffix(" NOS"))
    if ", " in forms[-1]:
        parts = forms[-1].split(", ")
        # A comma before `and` belongs to an enumeration.
        if len(parts) <= MAX_INVERTED_PARTS and not re.search(r" (and|or) ", f" {parts[-1]}"):
            forms.append(" ".join(reversed(parts)))
    return forms


def split_qualifier(name: str) -> tuple[str, str] | None:
    """A name that ends in brackets, as what stands before them and what is in them."""
    match = name.rstrip().endswith((")", "]")) and _QUALIFIER.fullmatch(name)
    return (match[1], match[2] or match[3]) if match else None


def _carries_meaning(qualifier: str) -> bool:
    words = re.findall(r"\w+|[<>+]", qualifier.lower())
    return is_modifying(qualifier) or any(is_marker(word) or word in _MEANINGFUL for word in words)


def is_modifying(text: str) -> bool:
    """Whether a text looks like an English adjective, or a phrase like `in pregnancy`."""
    return _MODIFIER.fullmatch(text.lower()) is not None


def unaccented(word: str) -> str:
    """A lowercase word without its accents."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.translate(_LIGATURES)))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=200_000)
def word_key(word: str) -> str:
    """What the spellings of a lowercase word share."""
    return GREEK.get(word) or ROMAN.get(word) or american(unaccented(word))


def plain_spellings(word: str) -> set[str]:
    """A lowercase word without its accents, and with `oe` for `ö`."""
    return {word} if word.isascii() else {unaccented(word), unaccented(word.translate(_UMLAUTS))}


def word_keys(word: str) -> set[str]:
    """A lowercase word, its `plain_spellings`, and their keys."""
    if word.isascii():
        return {word, word_key(word)}
    plain = plain_spellings(word)
    return {word, *plain, *map(word_key, plain)}


def may_have_other_keys(word: str) -> bool:
    """A quick test of whether a lowercase word has `singulars`, or `word_keys` besides itself."""
    return word[-1] == "s" or not word.isascii() or word in _MARKERS or american(word) != word


def american(unit: str) -> str:
    """A lowercase word, with the usual British spellings made American."""
    if len(unit) < MIN_BRITISH_LETTERS or not _MAY_BE_BRITISH.search(unit):
        return unit
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], unit)


def plural(spelled: str) -> str:
    """The regular English plural of the last word."""
    if spelled.endswith("y") and spelled[-2:-1] not in "aeiou":
        return spelled[:-1] + "ies"
    if spelled.endswith("sis"):
        return spelled[:-2] + "es"
    return spelled + ("es" if spelled.endswith(("s", "x", "z", "ch", "sh")) else "s")


def singulars(word: str) -> list[str]:
    """Every word whose regular English plural this would be."""
    if not word.endswith("s"):
        return []
    guesses = word[:-1], word[:-2], word[:-3] + "y", word[:-2] + "is"
    return [guess for guess in guesses if guess and plural(guess) == word]


def differ_in_number(one: str, other: str) -> bool:
    """Whether one word is the plural of the other."""
    return plural(one) == other or plural(other) == one


def variant_key(text: str) -> str:
    """A key that ignores case, hyphens, possessives, `word_key`'s spellings and a last plural."""
    return " ".join(variant_words(text))


def variant_words(text: str) -> list[str]:
    """The words and the punctuation of `variant_key`."""
    plain = text.lower().replace("-", " ").replace(",", " , ").split()
    is_quick = _is_plain(text) and ROMAN.keys().isdisjoint(plain)
    keys = list(map(word_key, plain)) if is_quick else _keys_of(words_of(text))
    if keys and keys[-1].endswith("s") and len(keys[-1]) > 3:
        keys[-1] = _PLURAL.sub("", _PLURAL_OF_Y.sub("y", keys[-1]))
    return keys


def _keys_of(words: Iterable[Word]) -> list[str]:
    keys: list[str] = []
    for written, lower, gap in words:
        keys += [mark for mark in gap if mark in SEPARATORS and mark not in JOINS]
        if written:
            # A name's first word is no numeral, and `X` is more often a letter.
            is_letters = lower in ROMAN and (not keys or lower == "x")
            keys.append(lower if is_letters else word_key(lower))
    return keys


def _is_plain(text: str) -> bool:
    """Most names have only plain words, spaces, commas and hyphens, and are far quicker to cut."""
    return bool(_PLAIN_NAME.fullmatch(text)) and not _GLUED_LETTER.search(text.lower())
