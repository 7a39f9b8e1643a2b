"""A term list together with the user's decisions on terms.

Rejected terms are found by their digests, so that a pipeline need not hold their text.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from spacy_pu.options import Case
from spacy_pu.terms.matcher import Hit, TermMatcher
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

# The text's digest, the first unit's bucket, the number of units, and a bit for each capital.
_HASHED = re.compile(r"sha256:([0-9a-f]{64}):([0-9a-f]{3}):([1-9]\d*):([0-9a-f]+)")


class TermStore:
    """The one place that says which terms stand.

    listed: the matcher of the list's own terms.
    marked: the terms that a list marks "no". They overrule `listed`.
    reviewed: what a review has accepted or rejected, which overrules both. It is indexed apart
        from the list, so that a decision and its undoing are quick on a list of any size.
    """

    def __init__(
        self, rules: MatchRules, terms: Iterable[Term] = (), reviewed: Iterable[Term] = ()
    ) -> None:
        self.listed = TermMatcher(rules)
        self.marked: list[Term] = []
        self.reviewed = list(reviewed)
        self.add(terms, check=False)

    def add(self, terms: Iterable[Term], *, check: bool = True) -> dict[str, list[str]]:
        """Add a list's terms and, with `check`, return the conflicts that they are part of."""
        terms = list(terms)
        self.marked = list(dict.fromkeys([*self.marked, *(t for t in terms if t.rejected)]))
        self.review(self.reviewed)
        return self.listed.add((term for term in terms if not term.rejected), check=check)

    def review(self, decisions: Iterable[Term]) -> None:
        """Replace the review's decisions."""
        self.reviewed, rules = list(decisions), self.listed.rules
        self._accepted = TermMatcher(rules)
        self._accepted.add((term for term in self.reviewed if not term.rejected), check=False)
        self._rejected = _Rejections((term for term in self.reviewed if term.rejected), rules.case)
        self._marked = _Rejections(self.marked, rules.case)
        vars(self).pop("terms", None)

    @property
    def has_decisions(self) -> bool:
        """Whether anything overrules the list."""
        return bool(self.marked or self.reviewed)

    @cached_property
    def terms(self) -> list[Term]:
        """The terms that are tagged: the listed ones that stand, and then the accepted ones."""
        if not self.has_decisions:
            return self.listed.terms
        decisions, accepted = [*self.marked, *self.reviewed], self._accepted.terms
        similar = (term for decision in decisions for term in self.listed.similar(decision.text))
        has_digests = any(_HASHED.fullmatch(decision.text) for decision in decisions)
        affected = self.listed.terms if has_digests else similar
        overruled = {term for term in (*affected, *accepted) if not self._stands(term)}
        confirmed = {term[:4]: term for term in accepted}  # each takes its listed twin's place
        kept = (term for term in (*self.listed.terms, *accepted) if term not in overruled)
        return list(dict.fromkeys(confirmed.get(term[:4], term) for term in kept))

    @property
    def rejected(self) -> list[Term]:
        """The rejected terms that stand."""
        marked = (term for term in self.marked if not self.accepted_as(term.text))
        return list(dict.fromkeys([*marked, *(term for term in self.reviewed if term.rejected)]))

    def accepted_as(self, text: str) -> tuple[Term, ...]:
        """The terms that the review has accepted and that match all of `text`."""
        return self._accepted.with_rules(self.listed.rules).terms_matching(text)

    def is_rejected(self, text: str, label: str) -> bool:
        """Whether `text` must not get this label."""
        marked = () if self.accepted_as(text) else self._marked.terms_matching(text)
        return any(term.label == label for term in (*marked, *self._rejected.terms_matching(text)))

    def overrule(self, text: str, hits: Iterable[Hit] = ()) -> tuple[list[Hit], list[Hit]]:
        """Apply the decisions to the list's hits. Return the hits, and the rejected places."""
        matcher = self._accepted.with_rules(self.listed.rules)
        accepted = {hit[:2]: hit for hit in matcher.candidates(text)}
        marked = [hit for hit in self._marked.candidates(text) if hit[:2] not in accepted]
        kept = [hit for hit in hits if hit[:2] not in accepted]
        return [*kept, *accepted.values()], marked + self._rejected.candidates(text)

    def _stands(self, term: Term) -> bool:
        meanings = [one[1:3] for one in self.accepted_as(term.text)]
        return term[1:3] in (meanings or [term[1:3]]) and not self.is_rejected(*term[:2])


def hashed(term: Term) -> Term:
    """Return a rejected term with a digest in place of its text, and without its id."""
    if _HASHED.fullmatch(term.text) or not term.rejected:
        return term
    units = folded_units(term.text)
    capitals = sum(1 << at for at, letter in enumerate(spelling(term.text)) if letter.isupper())
    text = f"sha256:{_digest(units)}:{_bucket(units[0])}:{len(units)}:{capitals:x}"
    return term._replace(text=text, id="")


class _Rejections:
    """Rejected terms, hashed or not. Each matches its exact words, under the case rule."""

    def __init__(self, terms: Iterable[Term], case: Case) -> None:
        self._rules = MatchRules(case)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        self._by_digest: defaultdict[str, list[tuple[Term, int]]] = defaultdict(list)
        for term in terms:
            _, digest, bucket, length, capitals = hashed(term).text.split(":")
            self._lengths[bucket].add(int(length))
            self._by_digest[digest].append((term, int(capitals, 16)))

    def terms_matching(self, text: str) -> tuple[Term, ...]:
        """A term for each label under which all of `text` is rejected."""
        written, found = spelling(text), {}
        for term, capitals in self._by_digest.get(_digest(folded_units(text)), ()):
            letters = (
                c.upper() if capitals >> at & 1 else c.lower() for at, c in enumerate(written)
            )
            if self._rules.distance(term._replace(text="".join(letters)), written) == 0:
                found[term.label] = term
        return tuple(found[label] for label in sorted(found))

    def candidates(self, text: str) -> list[Hit]:
        """Every rejected place in a text."""
        if not self._lengths:
            return []
        parts, units = gaps_and_folded_units(text)
        edges, hits = list(accumulate(map(len, parts))), []
        for first, bucket in enumerate(map(_bucket, units)):
            for length in self._lengths.get(bucket, ()):
                if first + length <= len(units):
                    start, end = edges[2 * first], edges[2 * (first + length) - 1]
                    if terms := self.terms_matching(text[start:end]):
                        hits.append(Hit(start, end, terms))
        return sorted(hits, key=lambda hit: (hit.end, hit.start))


def _digest(units: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(units).encode(errors="replace")).hexdigest()


@lru_cache(maxsize=100_000)
def _bucket(unit: str) -> str:
    """Twelve bits: enough to pass over most words, and too few to tell which word it is."""
    return _digest([unit])[:3]
