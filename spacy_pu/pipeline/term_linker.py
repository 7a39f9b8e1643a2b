"""term_linker: gives each entity its concept in a terminology."""

import json
from bisect import bisect_left
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.docs import text_of
from spacy_pu.pipeline.entities import CONFIRMED_KEY, OVERLAPPING_KEY, ruler_hits
from spacy_pu.pipeline.saved import FORMAT_VERSION, overridden_settings, reading_saved, upgraded
from spacy_pu.terms.formats.patterns import term_from_pattern
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.linking.concepts import Candidate, Concepts
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.document import Link, Query, link_mentions
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.search import Search, TrigramIndex
from spacy_pu.terms.linking.words import WordModel
from spacy_pu.terms.read import read_terms
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term


class TermLinker(Pipe):
    """Sets `kb_id_`, `id_` and the `concept_*` extensions of the entities in `doc.ents`.

    A linker that was given no terms follows those of its pipeline's distant_ruler.

    threshold: the least similarity that gives an id. None estimates it from the terminology.
    """

    def __init__(self, nlp: Language, name: str, *, threshold: float | None) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold {threshold} is no similarity.", "Give 0 to 1.")
        self.name = name
        self.threshold = threshold
        self.nlp = nlp
        self._own: Concepts | None = None
        self._rulers: tuple[object, Concepts] = [], Concepts(Names())

    @property
    def _concepts(self) -> Concepts:
        if self._own is not None:
            return self._own
        # A store's list may grow in place, hence the length. Comparing it with itself is quick.
        lists = [(store.terms, len(store.terms)) for store in self._stores]
        built_from, concepts = self._rulers
        if lists != built_from:
            concepts = Concepts(Names().plus(term for terms, _ in lists for term in terms))
        self._rulers = lists, concepts
        return concepts

    @property
    def _stores(self) -> list[TermStore]:
        return [pipe.store for _, pipe in self.nlp.components if isinstance(pipe, DistantRuler)]

    @property
    def hierarchy(self) -> Hierarchy:
        """The graph of the concepts, which is empty for a flat list."""
        rulers = (pipe for _, pipe in self.nlp.components if isinstance(pipe, DistantRuler))
        return next((ruler.hierarchy for ruler in rulers if ruler.hierarchy), Hierarchy())

    def __len__(self) -> int:
        return len(self._concepts.names.texts)

    def add(self, terms: Iterable[Term]) -> None:
        """Add the terms that have an id."""
        self._own = self._own or Concepts(Names())
        if len((names := self._own.names.plus(terms)).texts) > len(self):
            self._own = Concepts(names)

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        """Add patterns in the ruler's form."""
        self.add(map(term_from_pattern, patterns))

    def add_terms(self, source: Paths, *, block: PathLike | None = None) -> None:
        """Add term lists of any format, apart from the terms in the file `block`."""
        self.add(read_terms(source, block, lang=self.nlp.lang))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        patterns: Iterable[Mapping[str, Any]] | None = None,
        terms: str | None = None,
    ) -> None:
        """Add terms. Given none, an empty linker takes those of the pipeline's distant_ruler."""
        if patterns is not None:
            self.add_patterns(patterns)
        if terms:
            self.add_terms(terms)
        if patterns is None and not terms and not len(self):
            self._own = None

    def __call__(self, doc: Doc) -> Doc:
        """Link the entities of a Doc."""
        if len(self) and (entities := doc.ents):
            hits = sorted(map(_query, ruler_hits(doc)))
            queries = [_with_hit(entity, hits) for entity in entities]
            links = link_mentions(text_of(doc), queries, self._concepts, self.threshold)
            # A concept that the user chose stands, even if others share the name.
            confirmed = (_query(span) for span in doc.spans.get(CONFIRMED_KEY, ()))
            chosen = {one[:3]: [Candidate(one.id, 1.0)] for one in confirmed if one.id}
            stores = [store for store in self._stores if store.has_decisions]
            names = self._preferred_names(stores)
            for entity, query, link in zip(entities, queries, links, strict=True):
                best = chosen.get(query[:3]) or _decided(entity, stores)
                self._annotate(entity, link if best is None else link.with_best(best), names)
            for span in doc.spans.get(OVERLAPPING_KEY, ()):
                given = [Candidate(span.id_, 1.0)] if span.id_ else []
                self._describe(span, Link(given, given), names)
        return doc

    def candidates(self, text: str, label: str) -> dict[str, str]:
        """The ids and preferred names of the concepts that fit a name or an id, best first."""
        concepts, stores = self._concepts, self._stores
        names = self._preferred_names(stores)
        ids = [t.id for store in stores for t in store.accepted_as(text) if t.label == label]
        ids += [one.id for one in concepts.listed(text, label) + concepts.nearest(text, label)]
        return {concept: names[concept] for concept in (text, *ids) if concept in names}

    def _preferred_names(self, stores: list[TermStore]) -> Mapping[str, str]:
        """A concept that a review added is named by its first accepted term."""
        reviewed = [term for store in stores for term in store.reviewed]
        added = {term.id: term.text for term in reversed(reviewed) if term.id and not term.rejected}
        return ChainMap(self._concepts.names.preferred, added)

    def _annotate(self, entity: Span, link: Link, names: Mapping[str, str]) -> None:
        concept = link.best[0].id if len(link.best) == 1 else ""
        # Entities take their ids from their tokens, so doc.ents need not be set again.
        for token in entity:
            token.ent_kb_id_ = token.ent_id_ = concept
        self._describe(entity, link, names)

    def _describe(self, span: Span, link: Link, names: Mapping[str, str]) -> None:
        extensions = span._
        concept, similarity = link.best[0] if len(link.best) == 1 else ("", None)
        extensions.concept_name = names.get(concept)
        scores = (one.similarity / max(len(link.best), 1) for one in link.candidates)
        extensions.concept_score = next(scores, None)
        extensions.concept_ancestors = self.hierarchy.ancestors(concept)
        extensions.concept_similarity = similarity
        shown = link.candidates[: CONFIG.max_listed_candidates]
        extensions.concept_candidates = [(c, names.get(c), s) for c, s in shown]
        extensions.concept_ambiguous = len(link.best) > 1

    def _settings(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "threshold": self.threshold}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The settings and the names. The index is built again when it is needed."""
        return _json({"cfg": self._settings(), "names": _fields(self._concepts.names)})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        with reading_saved(Path(self.name)):
            state = json.loads(data)
            self.threshold = upgraded(state["cfg"], "term_linker")["threshold"]
            self._own = Concepts(Names(**state["names"]))
        return self

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder, with the index, which is built now if it has not been."""
        path, concepts = Path(path), self._concepts
        path.mkdir(parents=True, exist_ok=True)
        arrays = {"keys": concepts.names.keys}
        index: dict[str, Any] | None = None
        if search := concepts.search:
            arrays |= _fields(search.index, "grams") | {"labels": search.labels}
            index = {"rows": search.rows, "ids": search.ids, "grams": search.index.grams}
            index |= {"words": _fields(search.words), "threshold": concepts.threshold}
        (path / "cfg").write_bytes(_json(self._settings()))
        (path / "names.json").write_bytes(_json(_fields(concepts.names)))
        (path / "index.json").write_bytes(_json(index))
        numpy.savez(path / "index.npz", allow_pickle=False, **arrays)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load the folder that `to_disk` wrote."""
        path = Path(path)
        with reading_saved(file := path / "cfg"):
            cfg = upgraded(json.loads(file.read_bytes()), "term_linker")
            threshold = (cfg | overridden_settings(path, self._settings(), exclude))["threshold"]
        with reading_saved(file := path / "names.json"):
            concepts = Concepts(Names(**json.loads(file.read_bytes())))
        with reading_saved(file := path / "index.npz"), numpy.load(file) as saved:
            arrays = dict(saved)
            concepts.names.keys = arrays.pop("keys")
        with reading_saved(file := path / "index.json"):
            if index := json.loads(file.read_bytes()):
                labels, words = arrays.pop("labels"), WordModel(**index["words"])
                trigrams = TrigramIndex(index["grams"], **arrays)
                concepts.search = Search(index["rows"], index["ids"], labels, words, trigrams)
                concepts.threshold = index["threshold"]
        self.threshold, self._own = threshold, concepts
        return self


def _decided(entity: Span, stores: list[TermStore]) -> list[Candidate] | None:
    """No concept for a rejected name, the chosen one for an accepted name, and otherwise None."""
    for store in stores:
        if store.is_rejected(entity.text, entity.label_):
            return []
        for term in store.accepted_as(entity.text):
            if term.id and term.label == entity.label_:
                return [Candidate(term.id, 1.0)]
    return None


def _query(span: Span) -> Query:
    return Query(span.start_char, span.end_char, span.label_, span.kb_id_ or span.id_)


def _with_hit(entity: Span, hits: list[Query]) -> Query:
    """An entity's mention, with the longest hit of its label that lies inside it."""
    mention = _query(entity)
    first, last = (bisect_left(hits, (at,)) for at in mention[:2])
    inside = [
        hit
        for hit in hits[first:last]
        if hit.id and hit.label == mention.label and hit.end <= mention.end
    ]
    hit = max(reversed(inside), key=lambda hit: hit.end - hit.start, default=None)
    # Neither an id from an earlier run nor one inherited from a shorter hit is a ruler's word.
    if entity._.concept_similarity not in (None, 1):
        mention = mention._replace(id="")
    if hit is None or mention.id not in ("", hit.id):
        return mention
    return hit if hit[:2] == mention[:2] else mention._replace(id="", hit=hit)


def _fields(instance: Any, *omitted: str) -> dict[str, Any]:
    return {f.name: getattr(instance, f.name) for f in fields(instance) if f.name not in omitted}


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()  # srsly would round the threshold
