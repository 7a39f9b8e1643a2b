"""term_linker: gives each entity its concept in a terminology."""

from bisect import bisect_left
from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths
from spacy_pu.options import READING_TERMS, Options, takes_options
from spacy_pu.pipeline import linker_state
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.docs import text_of
from spacy_pu.pipeline.entities import CONFIRMED_KEY, OVERLAPPING_KEY, ruler_group, ruler_hits
from spacy_pu.pipeline.hits import NO_CONCEPT_KEY
from spacy_pu.pipeline.negatives import rejected_places
from spacy_pu.pipeline.proposals import (
    PROPOSALS,
    Place,
    drop_repeated,
    place_of,
    revise_entities,
    withhold_unlinked,
)
from spacy_pu.pipeline.saved import FORMAT_VERSION, overridden_settings
from spacy_pu.teacher.record import TeacherRecord
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.patterns import term_from_pattern
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.linking import fitting
from spacy_pu.terms.linking.completeness import complete_labels
from spacy_pu.terms.linking.concepts import Concepts, Ruled
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.document import DocumentLinker, Link, Query, Text
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.scoring import Candidate, Context
from spacy_pu.terms.read import read_terminology
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term

LINKER_DEFAULTS = {"threshold": None}


class TermLinker(Pipe):
    """Sets `kb_id_`, `id_` and the `concept_*` extensions of entities and overlapping mentions.

    Behind pu_ner it also adds the plausible mentions that get a safe id. A linker that was given
    no terms follows those of its pipeline's distant_ruler. An entity is linked only to concepts of
    its own label, or to any if the terminology lacks that label.

    The score says whether the text names the concept, and not whether you would count it. In a
    config, `[initialize.components.term_linker]` takes `terms`, `branches`, `skip_branches` or
    `patterns`. `to_disk` saves the search index, while `to_bytes` leaves it to be built again.

    threshold: the least `concept_score` that gives an id. None is the default bar.
    """

    def __init__(self, nlp: Language, name: str, *, threshold: float | None) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold {threshold} is no probability.", "Give 0 to 1.")
        self.name = name
        self.threshold = threshold
        self.nlp = nlp
        self._held = Concepts(nlp.lang or "xx")
        self._followed: list[tuple[list[Term], int]] | None = []  # None if it has its own terms

    @property
    def _rulers(self) -> list[DistantRuler]:
        return [pipe for _, pipe in self.nlp.components if isinstance(pipe, DistantRuler)]

    @property
    def _concepts(self) -> Concepts:
        rulers = self._rulers
        if self._followed is not None:
            # A store's list may grow in place, hence the length. Comparing it with itself is quick.
            lists = [(ruler.store.terms, len(ruler.store.terms)) for ruler in rulers]
            if lists != self._followed:
                names = Names().plus(term for terms, _ in lists for term in terms)
                self._held = Concepts(self._held.lang, names, scorer=self._held.scorer)
            self._followed = lists
        self._held.follow(
            Ruled(
                [ruler.matcher for ruler in rulers],
                [len(ruler.matcher.terms) for ruler in rulers],
                [ruler.store.excluded for ruler in rulers],
                [ruler.hierarchy for ruler in rulers],
                [ruler.generic for ruler in rulers],
            )
        )
        return self._held

    @property
    def hierarchy(self) -> Hierarchy:
        """The graph of the concepts, which is empty for a flat list."""
        return self._concepts.hierarchy

    def __len__(self) -> int:
        return len(self._concepts.names.texts)

    def add(self, terms: Iterable[Term], hierarchy: Hierarchy | None = None) -> None:
        """Add the terms that have an id, and the graph of their concepts."""
        if self._followed is not None:
            self._held, self._followed = Concepts(self._held.lang, scorer=self._held.scorer), None
        held = self._held
        names = held.names.plus(terms)
        if len(names.texts) > len(held.names.texts) or hierarchy is not None:
            graph = held.own_hierarchy | (Hierarchy() if hierarchy is None else hierarchy)
            self._held = Concepts(held.lang, names, graph, held.scorer)

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        """Add patterns in the ruler's form."""
        self.add(map(term_from_pattern, patterns))

    @takes_options(*READING_TERMS, "encoding")
    def add_terms(self, source: Paths, *, options: Options) -> None:
        """Add terminologies of any format, or their `branches`, without the terms in `block`."""
        terminology = read_terminology(source, options, Selection(self._held.lang))
        self.add([*terminology.terms, *terminology.excluded], terminology.hierarchy)

    def replace_terms(self, terms: Iterable[Term], current: Callable[[str], str]) -> None:
        """Take a new release's terms. The fit is kept, with each concept under its `current` id."""
        scorer, counts = self._held.scorer, Counter[str]()
        for concept, count in scorer.hit_counts.items():
            counts.update({current(concept): count} if current(concept) else {})
        self._held = Concepts(self._held.lang, scorer=replace(scorer, hit_counts=dict(counts)))
        self.add(terms)

    @property
    def complete_labels(self) -> list[str]:
        """The labels whose predictions are entities only with an id. It can be set."""
        return list(self._concepts.scorer.complete_labels)

    @complete_labels.setter
    def complete_labels(self, labels: Iterable[str]) -> None:
        self._concepts.set_scorer(replace(self._concepts.scorer, complete_labels=list(labels)))

    def fit(self, texts: Iterable[str], *, open_labels: Collection[str] = ()) -> None:
        """Fit the score on the hits of the pipeline's rulers in raw texts, with no gold labels.

        The terminology is never taken for complete for `open_labels`.
        """
        concepts, sample = self._concepts, fitting.sample_texts(texts)
        hits = listed_hits(self._rulers, sample) if len(self) else []
        hits = [hit for hit in hits if len(concepts.sharing(*hit)) == 1]
        if hits and (index := concepts.index):
            scorer = fitting.fit_scorer(index, concepts.lang, concepts.hierarchy, sample, hits)
            concepts.set_scorer(scorer)
            complete = complete_labels(index, hits, concepts.lang)
            self.complete_labels = [label for label in complete if label not in open_labels]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        patterns: Iterable[Mapping[str, Any]] | None = None,
        terms: str | list[str] | None = None,
        branches: list[str] | None = None,
        skip_branches: list[str] | None = None,
    ) -> None:
        """Add terms, and fit the score on the examples' texts.

        Given no terms, an empty linker takes those of the pipeline's distant_ruler.
        """
        if patterns is not None:
            self.add_patterns(patterns)
        if terms:
            self.add_terms(terms, branches=branches, skip_branches=skip_branches)
        if patterns is None and not terms and not len(self):
            self._followed = []
        docs = [example.reference for example in get_examples()]
        self.fit((doc.text for doc in docs), open_labels=TeacherRecord.from_docs(docs).annotated)

    def __call__(self, doc: Doc) -> Doc:
        """Link the mentions of a Doc."""
        self.link(doc)
        return doc

    @property
    def bar(self) -> float:
        """The least score that gives an id."""
        return CONFIG.bar if self.threshold is None else self.threshold

    def link(self, doc: Doc) -> list[tuple[Span, Link]]:
        """Link the mentions of a Doc, and return each with its candidates and their scores."""
        concepts, bar = self._concepts, self.bar
        if not concepts.names.texts:
            return []
        text, hits = Text(text_of(doc), concepts.lang), sorted(map(_query, ruler_hits(doc)))
        context = Context({hit.id for hit in hits}, len(text.text))
        is_strict = doc in PROPOSALS and not PROPOSALS[doc].wants_more
        guesses = revise_entities(doc, text, concepts, bar, context)
        entities, group = doc.ents, doc.spans.get(OVERLAPPING_KEY, ())
        spans = [*entities, *group]
        if not spans:
            return []
        flat = [_with_guesses(_with_hit(span, hits, concepts), span, guesses) for span in entities]
        others = [_with_guesses(_given(span), span, guesses) for span in group]
        is_ruled = ruler_group(doc) is not None
        linker = DocumentLinker(text, flat, concepts, bar, context, is_ruled=is_ruled)
        links = linker.links(others)
        stores = [ruler.store for ruler in self._rulers if ruler.store.has_decisions]
        links, names = _overruled(doc, spans, links, stores), _preferred_names(concepts, stores)
        # Spans with the same ends share their extensions, so the entities come last.
        for at, span in enumerate(spans[len(entities) :]):
            if (concept := _describe(span, links[len(entities) + at], names, concepts)) != span.id_:
                span.kb_id_ = span.id_ = concept
                doc.spans[OVERLAPPING_KEY][at] = span
        for entity, link in zip(entities, links, strict=False):
            concept = _describe(entity, link, names, concepts)
            # Entities take their ids from their tokens, so doc.ents need not be set again.
            for token in entity:
                token.ent_kb_id_ = token.ent_id_ = concept
        if guesses is not None:
            drop_repeated(doc)
        if is_strict and concepts.scorer.complete_labels:
            withhold_unlinked(doc, concepts.scorer.complete_labels)
        return list(zip(spans, links, strict=True))

    def candidates(self, text: str, label: str) -> dict[str, str]:
        """The ids and preferred names of the concepts that fit a name or an id, best first."""
        concepts, stores = self._concepts, [ruler.store for ruler in self._rulers]
        names = _preferred_names(concepts, stores)
        ids = [t.id for store in stores for t in store.accepted_as(text) if t.label == label]
        ids += concepts.listed(text, label) + [one.id for one in concepts.search(text, label)]
        return {concept: names[concept] for concept in (text, *ids) if concept in names}

    def all_names(self) -> Iterator[tuple[str, str, str]]:
        """Yield the text, label and id of each name, with those that a review accepted."""
        yield from self._concepts.names
        for ruler in self._rulers:
            yield from (term[:3] for term in ruler.store.reviewed if term.id and not term.rejected)

    def _settings(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "threshold": self.threshold}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The settings, the names and the fit. The index is built again when it is needed."""
        return linker_state.to_bytes(self._settings(), self._concepts)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        cfg, self._held = linker_state.from_bytes(data, self._held.lang, self.name)
        self.threshold, self._followed = cfg["threshold"], None
        return self

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder, with the index, which is built now if it has not been."""
        linker_state.to_disk(Path(path), self._settings(), self._concepts)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load the folder that `to_disk` wrote."""
        cfg, self._held = linker_state.from_disk(Path(path), self._held.lang)
        cfg |= overridden_settings(Path(path), self._settings(), exclude)
        self.threshold, self._followed = cfg["threshold"], None
        return self


def listed_hits(rulers: Iterable[DistantRuler], texts: Sequence[str]) -> list[fitting.Example]:
    """The rulers' hits that have one label and an id."""
    return [
        fitting.Example(text[start:end], terms[0].label, terms[0].id)
        for ruler in rulers
        for text in texts
        for start, end, terms in ruler.find(text).hits
        if len(terms) == 1 and terms[0].id
    ]


def _preferred_names(concepts: Concepts, stores: list[TermStore]) -> Mapping[str, str]:
    """A concept that a review added is named by its first accepted term."""
    reviewed = [term for store in stores for term in store.reviewed]
    added = {term.id: term.text for term in reversed(reviewed) if term.id and not term.rejected}
    return ChainMap(concepts.names.preferred, added) if added else concepts.names.preferred


def _describe(span: Span, link: Link, names: Mapping[str, str], concepts: Concepts) -> str:
    """Set a span's extensions, and return its id."""
    concept, similarity, _ = link.best[0] if len(link.best) == 1 else ("", None, None)
    shown, extensions = link.candidates[: CONFIG.max_listed_candidates], span._
    extensions.concept_name = names.get(concept)
    extensions.concept_similarity = similarity
    extensions.concept_score = round(shown[0].score, 4) if shown else None
    extensions.concept_candidates = [(one.id, names.get(one.id), one.similarity) for one in shown]
    extensions.concept_ambiguous = len(link.best) > 1
    extensions.concept_ancestors = list(concepts.ancestors(concept))
    extensions.concept_xrefs = list(concepts.hierarchy.xrefs.get(concept, ()))
    return concept


def _overruled(
    doc: Doc, spans: list[Span], links: list[Link], stores: list[TermStore]
) -> list[Link]:
    """Apply the user's choice of a concept, or of none. A known negative has none either."""
    chosen: dict[Place, list[Candidate]] = {place: [] for place in rejected_places(doc)}
    for span in doc.spans.get(CONFIRMED_KEY, ()):
        chosen |= {place_of(span): [Candidate(span.id_)]} if span.id else {}
    no_concept = set(map(place_of, doc.spans.get(NO_CONCEPT_KEY, ())))
    if not (chosen or no_concept or stores):
        return links

    def overruled(span: Span, link: Link) -> Link:
        if (place := place_of(span)) in no_concept:
            return Link([], [])
        return link.with_best(chosen[place]) if place in chosen else _decided(span, link, stores)

    return [overruled(span, link) for span, link in zip(spans, links, strict=True)]


def _decided(entity: Span, link: Link, stores: list[TermStore]) -> Link:
    """Apply a decision on the entity's text, where the ruler has not marked it."""
    for store in stores:
        if store.is_rejected(entity.text, entity.label_):
            return link.with_best([])
        for term in store.accepted_as(entity.text):
            if term.label == entity.label_ and (term.id or term.no_concept):
                return link.with_best([Candidate(term.id)]) if term.id else Link([], [])
    return link


def _query(span: Span) -> Query:
    return Query(span.start_char, span.end_char, span.label_, span.kb_id_ or span.id_)


def _given(span: Span) -> Query:
    """A span's mention. An id that an earlier run guessed is not a ruler's word."""
    mention, extensions = _query(span), span._
    if extensions.concept_similarity not in (None, 1):
        return mention._replace(id="")
    return mention._replace(is_settled=True) if extensions.pu_source == "abbreviation" else mention


def _with_guesses(
    mention: Query, span: Span, guesses: Mapping[Place, list[Candidate]] | None
) -> Query:
    """Add the candidates that were found with the span. The list alone makes no guesses."""
    if mention.id:
        return mention
    if guesses is not None:
        return mention._replace(guesses=guesses.get(mention[:3]))
    is_rulers = span._.pu_source == "abbreviation" and span._.pu_score == 1
    return mention._replace(guesses=[]) if is_rulers else mention


def _with_hit(entity: Span, hits: list[Query], concepts: Concepts) -> Query:
    """An entity's mention, with the longest hit of its label inside it, if a hit is its head.

    `arterial hypertension` is a hypertension, but an `opiate agonist` is no opiate.
    """
    mention = _given(entity)
    first, last = (bisect_left(hits, (at,)) for at in mention[:2])
    inside = [
        hit
        for hit in hits[first:last]
        if hit.id and hit.label == mention.label and hit.end <= mention.end
    ]
    hit = max(reversed(inside), key=lambda hit: hit.end - hit.start, default=None)
    if hit is None or mention.id not in ("", hit.id):
        return mention
    if hit[:2] == mention[:2]:
        return mention._replace(id=hit.id)
    head = 0 if concepts.index and concepts.index.is_head_first else 1
    has_head = any(one[head] == mention[head] for one in inside)
    # An id that the tokens inherited from a shorter hit is no ruler's word either.
    return mention._replace(id="", hit=hit if has_head else None)
