"""Where a name cannot run, and what a page's layout has put into its words."""

import re
from collections.abc import Callable, Iterator, Sequence

from spacy_pu.terms.languages import NEGATING_PREFIXES, PREFIXES
from spacy_pu.terms.lexicon import Lexicon
from spacy_pu.terms.variants import Word, is_marker, words_of
from spacy_pu.text import folded

_LINE_END = r"(?:\r\n?+|[\n\x0b\x85\u2028])"
_LAYOUT = re.compile(rf"[\t\f\u2029]|\S {{4,}}+\S|{_LINE_END} *(?:{_LINE_END}|[-\u2010-\u2015*•] )")
_WRAP = re.compile(_LINE_END)
_PREFIX = re.compile(r"(?<![^\W_])([^\W\d_]+)(?: ?[-\u2010\u2011\u2013]\s{0,2}|( ))\Z")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]+)")
_NEXT_ITEM = re.compile(r" (\w+)")
_GLUED_ON = re.compile(r"['\u2019.](?!s\b)[^\W\d_A-Z]")
_SPACED_PREFIXES = tuple(f"{prefix} " for prefix in NEGATING_PREFIXES)
_QUANTITY = re.compile(r"\.\d|%")
_SPACED_STOP = re.compile(r" [.,](?: |$)")
_GLUED_STOP = re.compile(r"[a-z]{4}[.,](?: |$)")
_LAST_ITEM = re.compile(r", [^\W\d_]{2,}(?:[ -][^\W\d_]{2,})?\Z")
_HYPHEN = re.compile(r"[-\u2010\u00ad](?<=[^\W\d_].)(?: *\r?\n *)?([^\W\d_]+)")
_CITATION = re.compile(r"[0-9](?<=[^\W\d_A-Z]{4}.)[0-9]{0,2}((?:[,\u2013-][0-9]{1,3})*)(?![\w-])")
_RAISED = "[¹²³⁰⁴-⁹ᵃᵇᶜᵈ]"
# After a symbol of one or two letters it is a power or a charge.
_SUPERSCRIPT = re.compile(rf"{_RAISED}(?:(?<=[^\W_]{{3}}.)|(?<=[0-9].)){_RAISED}*+(?![⁺⁻])")
_LAST_WORD = re.compile(r"[^\W\d_]*")
_LOOK_BEHIND = 40
_SENTENCE = 200  # characters


def crosses_layout(name: str, written: str) -> bool:
    """Whether text that is a name but for its white space runs across layout or a sentence."""
    if _LAYOUT.search(written) and not _LAYOUT.search(name):
        return True
    if "." not in written and not _WRAP.search(written):
        return False
    ours, theirs = words_of(name), words_of(written)
    lowercase = {word.lower for word in ours if word.text.islower() and not is_marker(word.lower)}
    glued = {word.lower for word in ours if word.gap.endswith(".")}
    return any(
        (word.text.istitle() and word.lower in lowercase and _WRAP.search(word.gap))
        or (word.lower in glued and word.text and _ends_sentence(theirs, at))
        for at, word in enumerate(theirs)
    )


def _ends_sentence(words: Sequence[Word], at: int) -> bool:
    gap = words[at].gap
    # Tokenised text has a space on both sides, and an initial ends no sentence.
    is_spaced = gap.startswith(".") and gap[-1].isspace()
    return is_spaced and (not at or len(words[at - 1].text) > 1 or words[at].text.isdigit())


def has_spaced_hyphens(text: str) -> bool:
    """Whether a tokeniser has put spaces around punctuation, so that ` - ` is no dash."""
    return " - " in text and bool(_SPACED_STOP.search(text)) and not _GLUED_STOP.search(text)


def is_prefixed(text: str, start: int, lexicon: Lexicon) -> bool:
    """Whether a prefix like `non-` changes the meaning of what begins at `start`."""
    before = text[max(start - 6, 0) : start].lower()
    if before[-1:] == " " and before[-2:-1].isalnum() and not before.endswith(_SPACED_PREFIXES):
        return False
    match = _PREFIX.search(text, max(start - _LOOK_BEHIND, 0), start)
    if match is None:
        return False
    prefix, is_lowercase = match[1].lower(), text[start : start + 1].islower()
    if match[2]:  # `nicht Diabetes` denies a diabetes, and does mention it
        return prefix == "non" or (is_lowercase and prefix in NEGATING_PREFIXES)
    # `anti-HER2` does mention HER2, and `NO` is a gas.
    return match[1] == "no" or prefix in (lexicon.prefixes if is_lowercase else PREFIXES)


def takes_a_word_for_a_letter(text: str, start: int, end: int, name: str, lexicon: Lexicon) -> bool:
    """Whether a hit begins or ends in a word of the sentence: `is hepatitis a risk`, `a band`."""
    for at, beside in ((start, start + 1), (end - 1, end - 2)) if end - start > 2 else ():
        letter = text[at]
        if text[beside : beside + 1] != " " or not letter.islower() or letter in name.split():
            continue
        if at > start and _GLUED_ON.match(text, end):  # `hépatite d'origine`, `hepatitis e.g.`
            return True
        # Without capitals, a text cannot tell them apart.
        if lexicon.words.is_stop_word(letter) and (word := _NEXT_ITEM.match(text, at + 1)):
            is_listed = at > start and word[1] in lexicon.conjunctions
            if not is_listed and not text[max(at - _SENTENCE, 0) : at + _SENTENCE].islower():
                return True
    return False


def goes_on(text: str, end: int, lexicon: Lexicon) -> bool:
    """Whether a content word follows at once."""
    word = _NEXT_WORD.match(text, end)
    return bool(word and not lexicon.words.is_stop_word(word[1]))


def ends_in_next_phrase(text: str, start: int, end: int, lexicon: Lexicon) -> bool:
    """Whether a hit ends in what follows: `stature, severe myopia`, `C #4`, `type 2.5`."""
    if text[end - 1].isdigit():
        return bool(_QUANTITY.match(text, end)) and text[start:end].rstrip("0123456789")[-1:] == " "
    if text[end - 1].isalnum():
        item = _LAST_ITEM.search(text, start, end)
        return bool(item and item[0].islower() and goes_on(text, end, lexicon))
    return end - start > 2 and text[end - 2].isspace() and text[end : end + 1].isalnum()


def repairs(
    text: str, is_listed: Callable[[str], bool], lexicon: Lexicon
) -> Iterator[tuple[int, int, str]]:
    """The hyphens inside listed words and the footnote marks after them, with what hides each."""
    for match in _HYPHEN.finditer(text):
        before = _word_before(text, match.start())
        is_one_word = match[1].islower() or (before.isupper() and "\n" in match[0])
        if is_one_word and is_listed(folded(before + match[1])):
            yield match.start(), match.start(1), "\u00ad"
    for match in _CITATION.finditer(text):
        word = folded(_word_before(text, match.start()))
        # One number after a technical word, like `caspase3`, is part of a name.
        if (
            is_listed(word)
            and (match[1] or lexicon.words.frequency(word))
            and not lexicon.is_numbered(word)
        ):
            yield *match.span(), "\u200b"
    for match in () if text.isascii() else _SUPERSCRIPT.finditer(text):
        yield *match.span(), "\u200b"


def _word_before(text: str, end: int) -> str:
    backwards = text[max(end - _LOOK_BEHIND, 0) : end][::-1]
    return "".join(_LAST_WORD.findall(backwards)[:1])[::-1]
