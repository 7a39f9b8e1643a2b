"""What a term list does to a corpus, found by matching alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from wordfreq import get_frequency_dict

from spacy_pu.terms.branch_hits import BranchHits, hits_by_branch
from spacy_pu.terms.contexts import Context, context_at
from spacy_pu.terms.finder import LEFT_OUT, Found
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.rules import usual_form
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units, spelling

_CONTEXTS = 3
_EXAMPLES = 8
_CONCEPTS_SHOWN = 5
MAX_MISSPELLING_FREQUENCY = 1e-7  # in general text: about the 100,000 commonest words are above it

_HYPHEN = re.compile("[-\u2010-\u2015]")
_LONG_WORD = re.compile(r"\b[^\W\d_]{7,40}\b")  # in shorter words, one letter makes another word


class NearMiss(NamedTuple):
    """A text that differs slightly from a term, with its count."""

    text: str
    term: Term
    difference: str  # "case", "plural", "hyphen" or "spelling"
    times: int


class _NearMissFinder:
    """Collects near misses. `caseless` are the labels whose initial capitals mean nothing."""

    def __init__(self, terms: Iterable[Term], lang: str, caseless: Collection[str] = ()) -> None:
        self._caseless = caseless
        self._lang = lang
        self._originals = {Term(_HYPHEN.sub(" ", t.text), t.label): t for t in terms}
        self._loose = TermMatcher(case="fold", plurals=True)
        self._loose.add(term for term in self._originals if term.text.strip())
        self._found: Counter[tuple[str, Term]] = Counter()
        self._words: Counter[str] = Counter()

    def read(self, text: str, hits: list[Hit]) -> None:
        """Count the near misses in a text, outside its hits."""
        matched = bytearray(len(text))
        for start, end, _ in hits:
            matched[start:end] = b"\1" * (end - start)
        for start, end, terms in leftmost_longest(self._loose.candidates(_HYPHEN.sub(" ", text))):
            if 0 in matched[start:end]:
                self._found[" ".join(text[start:end].split()), self._originals[terms[0]]] += 1
                matched[start:end] = b"\1" * (end - start)
        self._words.update(w[0] for w in _LONG_WORD.finditer(text) if not matched[w.start()])

    def near_misses(self) -> list[NearMiss]:
        """The near misses so far, the most frequent first."""
        found = [NearMiss(*pair, _difference(*pair), times) for pair, times in self._found.items()]
        return sorted([*found, *self._misspellings()], key=lambda miss: (-miss.times, miss.text))

    def _misspellings(self) -> Iterator[NearMiss]:
        """Two words are near if leaving out a letter of one, or of each, makes them equal."""
        frequencies: dict[str, float] = {}
        with suppress(LookupError):  # wordfreq lacks the language
            frequencies = get_frequency_dict(self._lang)
        words_by_form = defaultdict(list)
        for word in self._words:
            # A word of the general language is no misspelling, and a long list is near many.
            if frequencies.get(word.lower(), 0) < MAX_MISSPELLING_FREQUENCY:
                for form in _shortened(word.lower()):
                    words_by_form[form].append(word)
        nearest: dict[str, Term] = {}
        for term in self._originals.values():
            if _LONG_WORD.fullmatch(term.text):
                forms = _shortened(term.text.lower())
                nearest |= {w: term for form in forms for w in words_by_form.get(form, ())}
        for word, term in nearest.items():
            is_derived = word[:-1].lower() == term.text[:-1].lower()  # hypoxic, hypoxia
            keeps_capital = word[0].isupper() or term.text[0].islower()
            if not is_derived and (keeps_capital or term.label in self._caseless):
                yield NearMiss(word, term, "spelling", self._words[word])


def _shortened(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(1, len(word) + 1)}


def _difference(text: str, term: Term) -> str:
    if folded_units(text) == folded_units(term.text):
        return "case"
    written, listed = (folded_units(_HYPHEN.sub(" ", part)) for part in (text, term.text))
    return "hyphen" if written == listed else "plural"


@dataclass
class TermUse:
    """A term's hits.

    ordinary: why it looks like an everyday word, if it does.
    reason: why its matches are set aside, if they are.
    branches: the top-level branches of an everyday word's concept.
    """

    term: Term
    hits: int = 0
    contexts: list[Context] = field(default_factory=list)
    ordinary: str = ""
    reason: str = ""
    branches: list[str] = field(default_factory=list)

    def count(self, text: str, hit: Hit) -> None:
        """Count a hit, and keep its context if it is among the first."""
        self.hits += 1
        if len(self.contexts) < _CONTEXTS:
            self.contexts.append(context_at(text, hit.start, hit.end))


@dataclass(frozen=True)
class SharedSynonym:
    """A name that several concepts have. `concepts` maps their ids to their preferred names."""

    text: str
    hits: int
    concepts: dict[str, str]

    def describe_concepts(self) -> str:
        """The first few concepts, each with its id."""
        shown = [f"{name} ({identifier})" for identifier, name in self.concepts.items()]
        more = len(shown) - _CONCEPTS_SHOWN
        return "; ".join(shown[:_CONCEPTS_SHOWN]) + f"; and {more} more" * (more > 0)


@dataclass(frozen=True)
class Audit:
    """What a term list does to a corpus.

    hits: by label, without the ambiguous ones, which do not train.
    used: the terms that have hits, the most frequent first.
    conflicts: each term that has several labels, with those labels.
    unused: the terms with no hit.
    examples: the first texts that have hits, with those hits.
    shared_synonyms: the names that several concepts have, the most frequent first.
    set_aside: the forms that match and are not hits, the most frequent first. The names in
        branches that are left out come last.
    branches: the hits by top-level branch, if the terms have a hierarchy.
    overlapping_hits: the nested and coordinated hits, which no other count includes.
    """

    documents: int
    hits: Counter[str]
    ambiguous_hits: int
    used: list[TermUse]
    conflicts: dict[str, list[str]]
    unused: list[Term]
    near_misses: list[NearMiss]
    examples: list[tuple[str, list[Hit]]]
    shared_synonyms: list[SharedSynonym] = field(default_factory=list)
    set_aside: list[TermUse] = field(default_factory=list)
    branches: list[BranchHits] = field(default_factory=list)
    overlapping_hits: int = 0

    @property
    def distrusted(self) -> list[TermUse]:
        """Those of `set_aside` that are junk or everyday words."""
        return [use for use in self.set_aside if use.ordinary]

    @property
    def ordinary(self) -> list[TermUse]:
        """The terms that look like everyday words, whether they hit or are distrusted."""
        return _frequent_first(use for use in (*self.used, *self.distrusted) if use.ordinary)

    @property
    def by_label(self) -> list[tuple[str, int, int, int]]:
        """Each label with its hits, its used terms and its unused terms."""
        used = Counter(use.term.label for use in self.used)
        unused = Counter(term.label for term in self.unused)
        return [(name, self.hits[name], used[name], unused[name]) for name in sorted(used | unused)]


def audit_terms(
    texts: Iterable[str],
    find: Callable[[str], Found],
    matcher: TermMatcher,
    hierarchy: Hierarchy,
) -> Audit:
    """Collect the findings. `find` is that of the ruler which holds the matcher."""
    ordinary, documents, overlapping = OrdinaryWords(matcher.rules.lang), 0, Counter[Term]()
    finder = _NearMissFinder(matcher.terms, ordinary.lang, matcher.rules.ignored_capitals)
    counted, set_aside = _HitCounter(), dict[tuple[str, str, str], TermUse]()
    examples: list[tuple[str, list[Hit]]] = []
    for text in texts:
        documents += 1
        found = find(text)
        counted.read(text, found)
        overlapping.update(hit.terms[0] for hit in found.overlapping if not hit.is_ambiguous)
        for hit, reason in found.set_aside:
            written = " ".join(text[hit.start : hit.end].split())
            form = usual_form(spelling(written))
            # The name of a concept that is left out is a hit of every label.
            for term in [hit.terms[0]._replace(label="")] if reason == LEFT_OUT else hit.terms:
                # A variant goes by its own text, so that blocking it spares its term.
                is_listed = spelling(term.text).lower() == form.lower()
                use = TermUse(term if is_listed else term._replace(text=written), reason=reason)
                set_aside.setdefault((term.label, form, reason), use).count(text, hit)
        finder.read(text, [*found.hits, *found.overlapping, *(hit for hit, _ in found.set_aside)])
        if found.hits and len(examples) < _EXAMPLES:
            examples.append((text, found.hits))
    misses, uses = finder.near_misses(), counted.uses
    lower = {m.term: m.times for m in misses if m.difference == "case" and m.text.islower()}
    for term, spellings in counted.spellings.items():
        [(written, _)] = spellings.most_common(1)
        uses[term].ordinary = ordinary.reason(written, uses[term].hits, lower.get(term, 0))
    for (label, form, reason), use in set_aside.items():
        if matcher.rules.distrusted.get(label, {}).get(form) == reason:
            use.ordinary = f"{reason}; not taken as a hit"
    for use in (*uses.values(), *set_aside.values()):
        use.branches = hierarchy.top_branches(use.term.id) if use.ordinary else []
    # `who` is no missed mention of WHO.
    misses = [m for m in misses if m.term.text.islower() or not ordinary.is_everyday(m.text)]
    return Audit(
        documents=documents,
        hits=counted.by_label,
        ambiguous_hits=counted.ambiguous,
        used=_frequent_first(uses.values()),
        conflicts=matcher.conflicts(),
        unused=[term for term in matcher.terms if term not in uses and term not in overlapping],
        near_misses=misses,
        examples=examples,
        shared_synonyms=_shared_synonyms(matcher.terms, uses.values()),
        set_aside=sorted(_frequent_first(set_aside.values()), key=lambda u: u.reason == LEFT_OUT),
        branches=hits_by_branch(counted.by_concept, hierarchy),
        overlapping_hits=overlapping.total(),
    )


class _HitCounter:
    """Counts flat hits by label, by term and by (concept id, text)."""

    def __init__(self) -> None:
        self.ambiguous, self.by_label = 0, Counter[str]()
        self.by_concept = Counter[tuple[str, str]]()
        self.uses: dict[Term, TermUse] = {}
        self.spellings: defaultdict[Term, Counter[str]] = defaultdict(Counter)

    def read(self, text: str, found: Found) -> None:
        for hit in found.hits:
            written = text[hit.start : hit.end]
            self.ambiguous += hit.is_ambiguous
            self.by_concept.update({(term.id, written) for term in hit.terms})
            for term in hit.terms:
                self.by_label[term.label] += not hit.is_ambiguous
                (self.uses.get(term) or self.uses.setdefault(term, TermUse(term))).count(text, hit)
                if hit[:2] not in found.abbreviated:  # a short form is no spelling of its term
                    self.spellings[term][written] += 1


def _frequent_first(uses: Iterable[TermUse]) -> list[TermUse]:
    return sorted(uses, key=lambda use: (-use.hits, use.term))


def _shared_synonyms(terms: Iterable[Term], uses: Iterable[TermUse]) -> list[SharedSynonym]:
    preferred: dict[str, str] = {}
    by_form: defaultdict[str, list[Term]] = defaultdict(list)
    for term in terms:
        if term.id:
            preferred.setdefault(term.id, term.text)
            by_form[usual_form(spelling(term.text))].append(term)
    hits = {use.term: use.hits for use in uses}
    shared = []
    for group in by_form.values():
        if len(concepts := {term.id: preferred[term.id] for term in group}) > 1:
            by_label: Counter[str] = Counter()
            for term in group:
                by_label[term.label] += hits.get(term, 0)
            # A hit with several labels is counted under each.
            shared.append(SharedSynonym(group[0].text, max(by_label.values()), concepts))
    return sorted(shared, key=lambda synonym: (-synonym.hits, synonym.text))
