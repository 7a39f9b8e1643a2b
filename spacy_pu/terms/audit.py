"""What a term list does to a corpus, found by matching alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from spacy_pu.terms.contexts import Context, context_at
from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.near_misses import NearMiss, NearMissFinder
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term

_CONTEXTS = 3
_EXAMPLES = 8


@dataclass
class TermUse:
    """`ordinary` says why the term looks like an everyday word, if it does."""

    term: Term
    hits: int = 0
    contexts: list[Context] = field(default_factory=list)
    ordinary: str = ""


@dataclass(frozen=True)
class Audit:
    """
    hits: by label, without the ambiguous ones, which do not train.
    used: the terms that have hits, the most frequent first.
    conflicts: each term that has several labels, with those labels.
    unused: the terms with no hit.
    examples: the first texts that have hits, with those hits.
    """

    documents: int
    hits: Counter[str]
    ambiguous_hits: int
    used: list[TermUse]
    conflicts: dict[str, list[str]]
    unused: list[Term]
    near_misses: list[NearMiss]
    examples: list[tuple[str, list[Hit]]]

    @property
    def ordinary(self) -> list[TermUse]:
        return [use for use in self.used if use.ordinary]

    @property
    def by_label(self) -> list[tuple[str, int, int, int]]:
        """Each label with its hits, its used terms and its unused terms."""
        used = Counter(use.term.label for use in self.used)
        unused = Counter(term.label for term in self.unused)
        return [(name, self.hits[name], used[name], unused[name]) for name in sorted(used | unused)]


def audit_terms(texts: Iterable[str], matcher: TermMatcher, ordinary: OrdinaryWords) -> Audit:
    finder, documents, ambiguous = NearMissFinder(matcher.terms), 0, 0
    by_label: Counter[str] = Counter()
    uses: dict[Term, TermUse] = {}
    spellings: defaultdict[Term, Counter[str]] = defaultdict(Counter)
    examples: list[tuple[str, list[Hit]]] = []
    for text in texts:
        documents += 1
        hits = leftmost_longest(matcher.candidates(text))
        finder.read(text, hits)
        if hits and len(examples) < _EXAMPLES:
            examples.append((text, hits))
        for hit in hits:
            ambiguous += hit.is_ambiguous
            for term in hit.terms:
                by_label[term.label] += not hit.is_ambiguous
                use = uses.get(term) or uses.setdefault(term, TermUse(term))
                use.hits += 1
                spellings[term][text[hit.start : hit.end]] += 1
                if len(use.contexts) < _CONTEXTS:
                    use.contexts.append(context_at(text, hit.start, hit.end))
    misses = finder.near_misses()
    small = {m.term: m.times for m in misses if m.difference == "case" and m.text.islower()}
    for term, use in uses.items():
        [(written, _)] = spellings[term].most_common(1)
        use.ordinary = ordinary.reason(written, use.hits, small.get(term, 0))
    # `who` is no missed mention of WHO.
    misses = [m for m in misses if m.term.text.islower() or not ordinary.is_everyday(m.text)]
    used = sorted(uses.values(), key=lambda use: (-use.hits, use.term))
    unused = [term for term in matcher.terms if term not in uses]
    return Audit(
        documents, by_label, ambiguous, used, matcher.conflicts(), unused, misses, examples
    )
