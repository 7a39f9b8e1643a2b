"""Finding rejected terms by their digests, so that a pipeline need not hold their text."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from spacy_pu.options import Case
from spacy_pu.terms.matcher import Hit
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, gaps_and_folded_units, spelling

# The text's digest, the first unit's bucket, the number of units, and a bit for each capital.
_HASHED = re.compile(r"sha256:([0-9a-f]{64}):([0-9a-f]{3}):([1-9]\d*):([0-9a-f]+)")


def is_hashed(term: Term) -> bool:
    """Whether a term's text is a digest."""
    return bool(_HASHED.fullmatch(term.text))


def hashed(term: Term) -> Term:
    """Return a rejected term with a digest in place of its text, and without its id."""
    if is_hashed(term) or not term.rejected:
        return term
    units = folded_units(term.text)
    capitals = sum(1 << at for at, letter in enumerate(spelling(term.text)) if letter.isupper())
    text = f"sha256:{_digest(units)}:{_bucket(units[0])}:{len(units)}:{capitals:x}"
    return term._replace(text=text, id="")


class Rejections:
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
