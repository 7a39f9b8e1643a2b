"""Rejected and blocked terms, which cover the variants that an accepted term would.

Rejected terms are found by their digests, so that a pipeline need not hold their text.
"""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from spacy_pu.terms.matcher import MAX_REMEMBERED, Hit, TermMatcher
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms, variant_key, variant_words
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

# The digest of the text, and then a `_Form` for each of its `name_forms`.
_HASHED = re.compile(r"sha256:[0-9a-f]{64}(?::[0-9a-f]{64}-[0-9a-f]{3}-\d+-[01](?:-[0-9a-f]+)*)+")
_LETTERS = re.compile(r"[^\W\d_]+")
_JOINING = ("-", "'", "s")  # units that a variant may have or lack
_MAX_ENDS = 4
_MAX_CASED = 24  # words, and letters of a word, whose capitals are recorded


class _Form(NamedTuple):
    """What is known of a form of a rejected term, apart from the digest of its `variant_key`."""

    term: Term
    exact: str  # the digest of the term's own units
    is_derived: bool  # whether this form is without the term's inversion or qualifier
    ends_in_s: bool
    capitals: list[int]  # for each word, a bit for each letter


def is_hashed(term: Term) -> bool:
    """Whether a digest stands in place of the term's text."""
    return bool(_HASHED.fullmatch(term.text))


def hashed(term: Term) -> Term:
    """Return a rejected term with digests in place of its text, and without its id."""
    if is_hashed(term) or not term.rejected:
        return term
    parts = ["sha256", _exact_digest(term.text)]
    for form in name_forms(term.text):
        units, words = folded_units(form), _LETTERS.findall(spelling(form))[:_MAX_CASED]
        capitals = (sum(c.isupper() << at for at, c in enumerate(w[:_MAX_CASED])) for w in words)
        fields = _digest(variant_key(form)), _bucket(units[0]), sum(map(_weight, units))
        masks = (f"{mask:x}" for mask in capitals)
        parts.append("-".join(map(str, [*fields, int(_ends_in_s(form)), *masks])))
    return term._replace(text=":".join(parts), id="")


class Rejections:
    """Rejected terms, hashed or not, under the matching rules of a list.

    They cover the list's other spellings of the same concept, and no other listed name.
    """

    def __init__(self, terms: Iterable[Term]) -> None:
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        self._forms: defaultdict[str, list[_Form]] = defaultdict(list)
        self._remembered: dict[tuple[str, TermMatcher], tuple[Term, ...]] = {}
        for term in terms:
            _, exact, *forms = hashed(term).text.split(":")
            for number, form in enumerate(forms):
                key, bucket, length, ending, *masks = form.split("-")
                self._lengths[bucket].add(int(length))
                capitals = [int(mask, 16) for mask in masks]
                self._forms[key].append(_Form(term, exact, number > 0, ending == "1", capitals))

    def terms_matching(self, text: str, listed: TermMatcher) -> tuple[Term, ...]:
        """A term for each label under which all of `text`, or the name it matches, is rejected."""
        if not self._forms:
            return ()
        if (terms := self._remembered.get((text, listed))) is None:
            if len(self._remembered) > MAX_REMEMBERED:
                self._remembered.clear()
            named = listed.terms_matching(text)
            found = {term.label: term for term in self._covering(text, listed)}
            for name in named:
                same = (t for t in self._covering(name.text, listed) if t.label == name.label)
                found |= {term.label: term for term in same}
            terms = self._remembered[text, listed] = tuple(map(found.__getitem__, sorted(found)))
        return terms

    def candidates(self, text: str, listed: TermMatcher, hits: Iterable[Hit] = ()) -> list[Hit]:
        """Every rejected place in a text, among them those of the list's `hits`."""
        if not self._forms:
            return []
        places = sorted({*self._places(text), *(hit[:2] for hit in hits)})
        found = (Hit(a, b, self.terms_matching(text[a:b], listed)) for a, b in places)
        return [hit for hit in found if hit.terms]

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        parts, units = gaps_and_folded_units(text)
        edges = list(accumulate(map(len, parts)))
        totals = [0, *accumulate(map(_weight, units))]
        for first, bucket in enumerate(map(_bucket, units)):
            for length in self._lengths.get(bucket, ()):
                wanted = totals[first] + length
                least = bisect_left(totals, wanted, first + 1)
                for stop in range(least, min(least + _MAX_ENDS, len(totals))):
                    if totals[stop] == wanted:
                        yield edges[2 * first], edges[2 * stop - 1]

    def _covering(self, text: str, listed: TermMatcher) -> Iterator[Term]:
        rules, written = listed.rules, spelling(text)
        for form in self._forms.get(_digest(variant_key(text)), ()):
            term = form.term
            if form.exact != _exact_digest(text):
                inflects = term.label in rules.common_nouns and rules.variants
                inflects = inflects if rules.plurals is None else rules.plurals
                varies = rules.variants if form.ends_in_s == _ends_in_s(text) else inflects
                if not varies or (form.is_derived and not rules.variants) or written[-1] in "-'":
                    continue
            recased = _with_capitals(written, form.capitals)
            as_listed = term._replace(text=recased, confirmed=True)  # so that it is not distrusted
            if rules.distance(as_listed, written) == 0 and not _is_another_name(
                written, recased, form, listed
            ):
                yield term


def _is_another_name(written: str, recased: str, form: _Form, listed: TermMatcher) -> bool:
    """Whether the list takes the text for a concept that the rejected term does not name."""
    label, rejected = form.term.label, recased
    if form.exact != _exact_digest(written):  # the term's own text is known only if the list has it
        known = chain(listed.rules.distrusted.get(label, ()), _texts(listed.similar(written)))
        rejected = next((text for text in known if _exact_digest(text) == form.exact), recased)
    elif recased == written:
        return False
    ours, theirs = (
        [term.id for term in listed.terms_matching(text) if term.label == label]
        for text in (written, rejected)
    )
    return bool(ours) and ours != theirs


def unblocked(terms: Sequence[Term], blocked: Iterable[Term], lang: str) -> list[Term]:
    """The terms without the blocked ones, in any case, and their concepts' variants of them.

    Where another concept's name would match the blocked text as a variant, as `grasses` would
    `grass`, that text is rejected instead.
    """
    by_key = defaultdict(list)
    for term in terms:
        for form in name_forms(term.text) if not term.rejected else ():
            by_key[variant_key(form)].append(term)
    dropped, rejected, words = set[Term](), [], OrdinaryWords(lang)
    for block in blocked:
        forms, units = name_forms(block.text), folded_units(block.text)
        similar = [term for form in forms for term in by_key.get(variant_key(form), ())]
        similar = [term for term in similar if block.label in ("", term.label)]
        exact = [term for term in similar if folded_units(term.text) == units]
        variants = [
            term
            for term in similar
            if term.text.isupper() <= block.text.isupper()  # `aid` is not AIDS
            and not words.is_another_word(block.text.lower(), term.text)
        ]
        concepts = {term[1:3] for term in exact}
        if exact and (rivals := {term.label for term in variants if term[1:3] not in concepts}):
            labels = sorted(rivals.union(term.label for term in exact))
            rejected += [Term(block.text, label, case="fold", rejected=True) for label in labels]
        else:
            dropped.update(exact, variants)
    return [*(term for term in terms if term not in dropped), *rejected]


def _texts(terms: Iterable[Term]) -> list[str]:
    return [term.text for term in terms]


def _with_capitals(written: str, capitals: list[int]) -> str:
    masks = iter(capitals)

    def recase(word: re.Match[str]) -> str:
        mask = next(masks, 0)
        return "".join(c.upper() if mask >> at & 1 else c.lower() for at, c in enumerate(word[0]))

    return _LETTERS.sub(recase, written)


def _ends_in_s(text: str) -> bool:
    return text.rstrip().endswith(("s", "S"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@lru_cache(maxsize=10_000)
def _exact_digest(text: str) -> str:
    return _digest(" ".join(folded_units(text)))


@lru_cache(maxsize=100_000)
def _weight(unit: str) -> int:
    """How many words of a key a unit makes, so that all variants of a text weigh the same."""
    return 0 if unit in _JOINING else len(variant_words(unit))


@lru_cache(maxsize=100_000)
def _bucket(unit: str) -> str:
    """Twelve bits: enough to pass over most words, and too few to tell which word it is."""
    return _digest("".join(variant_words(unit)[:1]))[:3]
