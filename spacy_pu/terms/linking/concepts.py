"""A terminology's concepts, with what is built from their names when it is first needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import chain
from operator import or_
from typing import Any, NamedTuple

from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.linking.alignment import Alignment, Stretch
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.readings import Reader
from spacy_pu.terms.linking.scoring import NO_CONTEXT, Candidate, Context, Scorer
from spacy_pu.terms.linking.words import Word, words_in
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.term import Term

MAX_CACHED = 50_000


class Ruled(NamedTuple):
    """What each of a pipeline's rulers knows. A matcher may grow in place, hence the sizes."""

    matchers: Sequence[TermMatcher] = ()
    sizes: Sequence[int] = ()
    left_out: Sequence[Iterable[Term]] = ()
    hierarchies: Sequence[Hierarchy] = ()
    generic: Sequence[frozenset[str]] = ()


@dataclass
class Concepts:
    """Names and their graph. A label narrows a look-up to its own names, unless it has none."""

    lang: str
    names: Names = field(default_factory=Names)
    own_hierarchy: Hierarchy = field(default_factory=Hierarchy)
    scorer: Scorer = field(default_factory=Scorer)

    def __post_init__(self) -> None:
        self._ruled = Ruled()
        self._forget()

    def _forget(self) -> None:
        self.listed = lru_cache(MAX_CACHED)(self.names.find)
        self.sharing = lru_cache(MAX_CACHED)(self._sharing)
        vars(self).pop("hierarchy", None)
        self.generic = frozenset().union(*self._ruled.generic)  # too general to be given as ids
        self.ancestors = lru_cache(MAX_CACHED)(self._ancestors)

    def __reduce__(self) -> tuple[Any, ...]:
        return Concepts, (self.lang, self.names, self.own_hierarchy, self.scorer)  # no caches

    def follow(self, ruled: Ruled) -> None:
        """Take note of what the rulers know now."""
        if ruled != self._ruled:
            self._ruled = ruled
            self._forget()

    def set_scorer(self, scorer: Scorer) -> None:
        """Replace what was fitted on a corpus."""
        self.scorer = scorer
        vars(self).pop("reader", None)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The graph that came with the names, joined with the rulers'."""
        graphs = [one for one in (self.own_hierarchy, *self._ruled.hierarchies) if one.to_json()]
        return reduce(or_, graphs) if graphs else self.own_hierarchy

    def _ancestors(self, concept: str) -> tuple[str, ...]:
        return tuple(self.hierarchy.ancestors(concept, parts=True))

    def _sharing(self, text: str, label: str, concept: str) -> list[str]:
        """The concepts that fit a hit's text as well as its own does."""
        for matcher in self._ruled.matchers:
            ids = [term.id for term in matcher.closest(text) if term.label == label and term.id]
            if concept in ids:
                return list(dict.fromkeys(ids))
        if self._ruled.matchers:  # a coordinated hit, or another component's
            return [concept]
        return listed if concept in (listed := self.listed(text, label)) else [concept]

    @cached_property
    def index(self) -> NameIndex | None:
        """The index for names that are not listed as they are written."""
        left_out = (term[:3] for term in chain(*self._ruled.left_out) if term.id)
        return NameIndex.fit(chain(self.names, left_out), self.lang)

    @cached_property
    def reader(self) -> Reader | None:
        """What reads a text's words against the index."""
        return Reader(self.index, self.lang, self.scorer.confusable) if self.index else None

    def rank(
        self, rivals: Iterable[Alignment], context: Context = NO_CONTEXT, *, is_whole: bool
    ) -> list[Candidate]:
        """Score the alignments of one mention, and return their concepts best first."""
        return self.scorer.rank(rivals, context, self.generic, is_whole=is_whole)

    def nearest(
        self, words: Sequence[Word], span: range, label: str, context: Context = NO_CONTEXT
    ) -> list[Candidate]:
        """The best guesses for words that are known to be one mention."""
        if not (0 < len(span) <= CONFIG.max_mention_words and self.reader):
            return []
        stretch = Stretch(self.reader, words, span)
        return self.rank(stretch.alignments(label), context, is_whole=True)

    def search(self, text: str, label: str) -> list[Candidate]:
        """The best guesses for a text on its own."""
        words = words_in(text, self.lang)
        return self.nearest(words, range(len(words)), label)
