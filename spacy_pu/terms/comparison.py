"""Whether a stretch of text is a variant of a listed name, and how distant a one.

The closest variant is one that is listed just so, then its plural, another spelling, an inversion,
another order, and another word of the family. A name of one word has no other word to vouch for it,
so it matches only what derives from it, and no word that is familiar or far commoner: `organic` is
no `organ`. A derived word can still have another sense, as in `hypotonic saline`.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy_pu.terms.languages import CAPITALISE_NOUNS
from spacy_pu.terms.lexicon import (
    FAMILY,
    FORM,
    GERUND,
    MAX_REMEMBERED,
    NUMBER,
    ORDER,
    SPELLING,
    SUBSTITUTE,
    Lexicon,
)
from spacy_pu.terms.rules import MAX_ACRONYM_LETTERS, MatchRules, case_fits
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import (
    GREEK,
    JOINS,
    ROMAN,
    Word,
    american,
    is_marker,
    plain_spellings,
    plural,
    singulars,
    unaccented,
    word_key,
    words_of,
)
from spacy_pu.terms.word_order import Pairs, Reordering, can_be_reordered, content_words
from spacy_pu.text import UNSPACED

CLOSEST_VARIANT = 2  # after the name as listed, and its plural
OPEN_ENDED = 1 << 20  # added to the distance of text whose last word may belong to the next one
_OTHER_MARKS = re.compile(r"[,.;:/()\[\]]")  # a variant has only those that its name has
_UNSPACED = re.compile(f"[{UNSPACED}]")
MAX_REORDERED_WORDS = 12
MIN_UNMISTAKABLE_LETTERS = 5  # shorter words that differ by an accent are different words
MIN_COMPOUND_LETTERS = 12  # few proper names are as long


class Variant(NamedTuple):
    """How text is a form of a name, whatever its case.

    words: each word with the name's capitals, and as it is written.
    """

    distance: int
    words: list[tuple[str, str]]


class Variants:
    """Compares text with terms. What does not depend on the case rule is remembered."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._known: dict[tuple[str, str, bool, bool, bool], Variant | None] = {}

    def closest(
        self, terms: Iterable[Term], written: str, rules: MatchRules
    ) -> list[tuple[int, Term]]:
        """The terms of which the text is a variant, each with the sum of the differences.

        Those that cannot be the closest may be left out.
        """
        if len(self._known) > MAX_REMEMBERED:
            self._known.clear()
        marks, forms = _OTHER_MARKS.findall(written), list[tuple[int, int, str, Term]]()
        for term in terms:
            if not marks or all(mark in term.text or not term.text.isascii() for mark in marks):
                for number, form in enumerate(self.lexicon.forms(term.text)):
                    # A form that is inverted where the text is not matches only in another order.
                    cost, is_inverted = FORM * bool(number), ", " in form and "," not in marks
                    forms.append((cost + ORDER * is_inverted, cost, form, term))
        found, best = list[tuple[int, Term]](), OPEN_ENDED * 2
        for least, cost, form, term in sorted(forms):
            if least > best:
                break
            variant = self._variant(term, form, written, rules)
            if variant and case_fits(rules.case_of(term), form, variant.words):
                found.append((CLOSEST_VARIANT + variant.distance + cost, term))
                best = min(best, variant.distance + cost)
        return found

    def _variant(self, term: Term, form: str, written: str, rules: MatchRules) -> Variant | None:
        is_common = term.label in rules.common_nouns
        # Where capitals do not mark proper names, synonyms that inflect show common nouns.
        if rules.lang in CAPITALISE_NOUNS or form.lower() == form.upper():
            is_common |= self.lexicon.has_learned_endings
        if rules.lang in CAPITALISE_NOUNS:
            is_common |= form[0].islower() or (form.isalpha() and len(form) >= MIN_COMPOUND_LETTERS)
        is_common = is_common and not _UNSPACED.search(form)  # each character is a word there
        inflects = is_common if rules.plurals is None else rules.plurals
        key = form, written, is_common, inflects, rules.case_of(term) == "exact"
        if key not in self._known:
            self._known[key] = _Comparison(self.lexicon, *key).variant()
        return self._known[key]


class _Comparison:
    """Compares text with one form of a term, word by word."""

    def __init__(
        self,
        lexicon: Lexicon,
        form: str,
        written: str,
        is_common: bool,
        inflects: bool,
        is_exact: bool,
    ) -> None:
        self._lexicon, self._listed, self._written = lexicon, words_of(form), words_of(written)
        self._inflects, self._is_exact = inflects, is_exact
        self._is_free = is_common and not is_exact
        self._is_phrase = len(self._listed) > 2
        self._pairs: Pairs = []

    def variant(self) -> Variant | None:
        distance = self._in_order()
        if distance is None and self._is_free and self._is_phrase:
            distance = self._in_any_order()
        if distance is None:
            return None
        words = [_respelled(self._listed[at], self._written[other]) for at, other in self._pairs]
        return Variant(distance, words)

    def _in_order(self) -> int | None:
        listed, written = self._listed, self._written
        if len(listed) != len(written) or not all(self._gap_fits(n, n) for n in range(len(listed))):
            return None
        distance = self._words_apart([(at, at) for at in range(len(listed) - 1)])
        if distance is None:
            return None
        return distance + any(a.gap != b.gap for a, b in zip(listed, written, strict=True))

    def _gap_fits(self, at: int, other: int) -> bool:
        words, listed, written = self._listed, self._listed[at].gap, self._written[other].gap
        if listed == written:
            return True
        ours, theirs = "".join(listed.split()), "".join(written.split())
        if at in (0, len(words) - 1) or (words[at - 1].text + words[at].text).isdigit():
            return ours == theirs
        if not listed and written.isspace():  # `IL 6` is `IL6`, but `p 53` is a page
            return len(words[at - 1].text) > 1 or words[at - 1].lower in GREEK
        if " -" in written and ours != "-":  # a dash ends a clause
            return ours == theirs
        return ours == theirs or (ours in JOINS and theirs in JOINS)

    def _in_any_order(self) -> int | None:
        pairs = self._aligned() if can_be_reordered(self._listed, self._written) else None
        if not pairs or (distance := self._words_apart(pairs)) is None:
            return None
        neighbours = {(at + 1, other + 1) for at, other in pairs}.intersection(pairs)
        if not all(self._listed[at].gap == ", " or self._gap_fits(at, n) for at, n in neighbours):
            return None
        order = Reordering(self._listed, self._written, pairs)
        if not order.keeps_roles(self._lexicon) or order.turns_around(self._lexicon):
            return None
        distance += ORDER + len(order.cuts)
        # An adjective that turns into a noun does gain a function word: `tapering of the toes`.
        is_gerund = self._listed[0].lower.endswith("ing")
        changes_class = is_gerund or (self._word_apart(*pairs[0]) or 0) >= FAMILY
        if order.splits_a_compound() and not changes_class:
            return None
        if not order.cuts:
            is_inverted = any("," in word.gap for word in self._listed)
            return None if is_inverted and not order.markers else distance
        if order.is_marked():
            return distance
        return distance | OPEN_ENDED if order.trails_its_modifier(self._lexicon) else None

    def _aligned(self) -> Pairs | None:
        """Each content word of the name with the closest one of the text that is still free."""
        ours, theirs = (content_words(one, self._lexicon) for one in (self._listed, self._written))
        if not 1 < len(ours) == len(theirs) <= MAX_REORDERED_WORDS:
            return None
        pairs = []
        for at in ours:
            rated = [
                (d, other) for other in theirs if (d := self._word_apart(at, other)) is not None
            ]
            if not rated:
                return None
            theirs.remove(other := min(rated)[1])
            pairs.append((at, other))
        return pairs

    def _words_apart(self, pairs: Pairs) -> int | None:
        distances = []
        for pair in pairs:
            if (distance := self._word_apart(*pair)) is None:
                return None
            distances.append(distance)
        if sum(distance >= SUBSTITUTE for distance in distances) > 1:
            return None
        self._pairs = pairs
        # The `nasal` of `broad nasal bridge` is no nose.
        is_open = (
            self._is_phrase
            and self._lexicon.is_adjective(self._written[-2].lower)
            and (pairs[-1][1] != len(self._written) - 2 or distances[-1] >= FAMILY)
        )
        return sum(distances) + OPEN_ENDED * is_open

    def _word_apart(self, at: int, other: int) -> int | None:
        listed, written = self._listed[at].lower, self._written[other].lower
        if listed == written:
            return 0
        if is_marker(listed) and is_marker(written) and unaccented(listed) != unaccented(written):
            is_same = self._symbol(self._listed, at) == self._symbol(self._written, other)
            return SPELLING if is_same and not self._is_exact else None
        distance = self._lexicon.relation(listed, written)
        if distance != NUMBER and not self._is_exact:
            distance = self._respelling(listed, written, distance)
        if distance is None or distance == SPELLING:
            return distance
        # The last letter of an acronym, like that of AIDS, is no ending.
        is_acronym = self._listed[at].text.isupper() and len(listed) <= MAX_ACRONYM_LETTERS
        if not self._inflects or (is_acronym and written != plural(listed)):
            return None
        if not distance & NUMBER:
            return distance if self._is_free and self._is_safe(listed, written, distance) else None
        is_inner = at < len(self._listed) - 2
        if is_inner and not (self._is_free and min(len(listed), len(written)) > 2):
            return None
        return None if is_marker(listed) or is_marker(written) else distance

    def _symbol(self, words: Sequence[Word], at: int) -> str:
        """A Greek letter as its name, and a Roman numeral that counts a word as an Arabic one."""
        text, lower, _ = words[at]
        if lower not in ROMAN or not at or text in ("i", "v", "x"):
            return GREEK.get(lower, lower)
        is_letter = lower == "x" and not self._lexicon.counts_in_roman(words[at - 1].lower)
        return lower if is_letter else ROMAN[lower]

    def _respelling(self, listed: str, written: str, as_spelled: int | None) -> int | None:
        """How two words differ at the least, with accents and British spellings allowed for."""
        if word_key(listed) == listed and word_key(written) == written:
            return as_spelled
        pairs = {(a, b) for a in plain_spellings(listed) for b in plain_spellings(written)}
        if self._is_free and self._lexicon.lang == "en":
            pairs |= {(american(a), american(b)) for a, b in pairs}
        found = (self._lexicon.relation(*pair) for pair in pairs - {(listed, written)})
        least = min((one + SPELLING for one in found if one is not None), default=None)
        if least is None or (least == SPELLING and self._accents_count(listed, written)):
            return as_spelled
        return least if as_spelled is None else min(least, as_spelled)

    def _accents_count(self, listed: str, written: str) -> bool:
        """Whether two words that differ only in their accents are two words of the language."""
        if (listed.isascii() and written.isascii()) or len(listed) != len(written):
            return False  # `oe` for `ö` drops no accent
        words, is_short = self._lexicon.words, len(listed) < MIN_UNMISTAKABLE_LETTERS
        ours, theirs = words.frequency(listed), words.frequency(written)
        names = self._listed, self._written
        if all(any(unaccented(word.lower) != word.lower for word in name) for name in names):
            return is_short or bool(ours and theirs)  # neither writer leaves accents out
        if self._is_phrase:
            return False
        is_commoner = theirs > ours and words.is_familiar(written)
        if self._lexicon.lang != "en":
            return is_short or (is_commoner and bool(ours))
        # `résumé` is not `resume`, but `Zürich` is `Zurich`.
        return is_commoner and written.isascii() and (self._is_free or is_short)

    def _is_safe(self, listed: str, written: str, distance: int) -> bool:
        """Whether another word of its family, or a substitute, can be taken for the listed one."""
        lexicon = self._lexicon
        if lexicon.are_apart(listed, written):
            return False
        if self._is_phrase:
            return distance not in (GERUND, GERUND + SPELLING)
        # A name of one word has no other word to vouch for it.
        words, forms = lexicon.words, {listed, plural(listed), *singulars(listed)}
        if distance < FAMILY:
            usual = sum(map(words.frequency, forms))
            return words.frequency(written) <= usual or not words.is_everyday(written)
        if distance >= SUBSTITUTE or not lexicon.derives(listed, written):
            return False
        # `organic` is no organ, and `prostatic` is not about prostatism.
        return not (words.is_familiar(written) or words.overshadows(written, forms))


def _respelled(listed: Word, written: Word) -> tuple[str, str]:
    """The written word with the listed word's capitals, and as it is written."""
    if listed.lower == written.lower:
        return listed.text, written.text
    if is_marker(listed.lower) and is_marker(written.lower):
        return written.text, written.text
    letters = enumerate(written.text.lower())
    recased = "".join(c.upper() if listed.text[n : n + 1].isupper() else c for n, c in letters)
    return recased, written.text
