"""distant_ruler: labels the terms of a list, and leaves every other token missing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike, Paths
from spacy_pu.options import (
    DEFAULTS,
    MATCHING,
    READING_TERMS,
    Case,
    Options,
    Synonyms,
    takes_options,
)
from spacy_pu.pipeline.docs import split_tokens_at, text_of
from spacy_pu.pipeline.entities import score_entities
from spacy_pu.pipeline.hits import set_hits, spans_of
from spacy_pu.pipeline.negatives import flags, user_rejections
from spacy_pu.pipeline.ruler_state import RulerState, read_patterns, write_patterns
from spacy_pu.pipeline.saved import (
    FORMAT_VERSION,
    overridden_settings,
)
from spacy_pu.teacher.record import TeacherRecord
from spacy_pu.teacher.trust import TEACHER_REASONS
from spacy_pu.terms.finder import Found, HitFinder
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.origin import Origin
from spacy_pu.terms.read import read_terminology
from spacy_pu.terms.rejections import hashed
from spacy_pu.terms.releases import carried_rules
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term
from spacy_pu.terms.terminology import Terminology

RULER_DEFAULTS = {
    **DEFAULTS.select(*MATCHING),
    "overwrite_ents": False,
    "split_tokens": True,
    "spans_key": "distant_ruler",
}
_CONFLICTS_SHOWN = 5
_PLACEHOLDER = ["x", "y", "z"]
_SAVED_ATTRIBUTES = ("abbreviations", "trust_hits", "overwrite_ents", "split_tokens", "spans_key")


class DistantRuler(Pipe):
    """Unambiguous hits go to `doc.ents`, and all hits to `doc.spans[spans_key]`.

    That span group's `attrs` count the hits that were `ambiguous`, that needed a token `split`,
    and that were `skipped` because they lie inside a token which must stay whole. Tokens that were
    given stay whole, as in CoNLL and .spacy files. Use the Doc that is returned, which is a new one
    if a very long Doc needed many splits.

    A Doc has these further span groups only if they are not empty. `overlapping` holds nested and
    coordinated hits. `incorrect_spans` holds known negatives, each with the reason as its `id_`,
    which is empty if you rejected the term. `confirmed_hits` and `specific_hits` are the hits that
    training need not doubt.
    """

    store: TermStore
    _cached_finder: HitFinder | None

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        case: Case,
        plurals: bool | None,
        variants: bool,
        abbreviations: bool,
        trust_hits: bool,
        overwrite_ents: bool,
        split_tokens: bool,
        spans_key: str,
    ) -> None:
        self.name = name
        self.lang = nlp.lang or "xx"
        self.abbreviations = abbreviations
        self.trust_hits = trust_hits
        self.overwrite_ents = overwrite_ents
        self.split_tokens = split_tokens
        self.spans_key = spans_key
        self.scorer = score_entities
        self.hierarchy, self.origin = Hierarchy(), Origin()
        self._senses: dict[str, str] = {}
        self._reset(MatchRules(case, plurals, variants, lang=self.lang))

    def __len__(self) -> int:
        return len(self.store.terms)

    def __contains__(self, label: str) -> bool:
        return label in self.labels

    @property
    def matcher(self) -> TermMatcher:
        """The matcher of the listed terms, before any decision overrules them."""
        return self.store.listed

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the terms that are tagged."""
        return tuple(sorted({term.label for term in self.store.terms}))

    @property
    def ent_ids(self) -> tuple[str, ...]:
        """The ids of the terms that are tagged."""
        return tuple(sorted({term.id for term in self.store.terms if term.id}))

    @property
    def patterns(self) -> list[dict[str, Any]]:
        """The terms that are tagged: with those that a review accepted, and no rejected ones."""
        return list(map(term_to_pattern, self.store.terms))

    @property
    def rejected(self) -> list[dict[str, Any]]:
        """The rejected terms, in the form that `add_patterns` takes."""
        return list(map(term_to_pattern, self.store.rejected))

    @property
    def conflicts(self) -> dict[str, list[str]]:
        """The terms that have several labels, with those labels, unless a review chose one."""
        found = self.matcher.conflicts().items()
        return {text: labels for text, labels in found if not self.store.accepted_as(text)}

    @property
    def distrusted(self) -> dict[str, dict[str, str]]:
        """For each label, the listed forms that are not tagged, each with the reason."""
        return {label: dict(forms) for label, forms in self.matcher.rules.distrusted.items()}

    @property
    def generic(self) -> frozenset[str]:
        """The ids of the concepts that are too general to be tagged, like a root."""
        return self._finder.generic

    @property
    def terminology(self) -> Terminology:
        """The listed terms with their hierarchy, before any decision overrules them."""
        return Terminology(self.matcher.terms, self.store.excluded, self.hierarchy, self.origin)

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        """Add entity_ruler's phrase patterns, or token patterns that only spell out words."""
        self._add([term_from_pattern(pattern) for pattern in patterns])

    @takes_options(*READING_TERMS, "encoding")
    def add_terms(self, source: Paths, *, options: Options) -> None:
        """Add terminologies of any format, or their `branches`, without the terms in `block`."""
        terminology = read_terminology(source, options, Selection(self.lang))
        self.hierarchy |= terminology.hierarchy
        self.origin |= terminology.origin
        self._add([*terminology.terms, *terminology.excluded])

    def replace_terms(
        self,
        new: Terminology,
        current: Callable[[str], str],
        texts: Iterable[str],
        *,
        is_whole_corpus: bool,
    ) -> None:
        """Take a new release's terms, and give the decisions their `current` ids.

        If `texts` are only a sample, they decide the rules for new terms, and the others' stay.
        What the teacher distrusted stays in any case.
        """
        before, senses = self.matcher, self._senses
        confirmed = {term[:2] for term in new.terms if term.confirmed}
        marked = [term for term in self.store.marked if term[:2] not in confirmed]
        marked, reviewed = (
            [term._replace(id=current(term.id)) for term in terms]
            for terms in (marked, self.store.reviewed)
        )
        self.hierarchy, self.origin = new.hierarchy, new.origin
        self._reset(before.rules, [*new.terms, *new.excluded, *marked], reviewed)
        if not before.rules.adapted:
            return
        self.adapt(texts)
        if is_whole_corpus:
            for label, forms in before.rules.distrusted.items():
                if taught := {form: why for form, why in forms.items() if why in TEACHER_REASONS}:
                    self.distrust({label: taught})
        else:
            self.store.set_rules(carried_rules(before, self.matcher))
            self._senses |= {
                short: current(its) for short, its in senses.items() if current(its) or not its
            }
            self._cached_finder = None

    def remove(self, ent_id: str) -> None:
        """Remove the listed and the accepted terms that have this id."""
        if ent_id not in self.ent_ids:
            raise InputError(f"No pattern has the id {ent_id!r}.", "See ent_ids.")
        listed = [term for term in self.matcher.terms if term.id != ent_id]
        reviewed = [term for term in self.store.reviewed if term.rejected or term.id != ent_id]
        self._reset(
            self.matcher.rules, [*listed, *self.store.marked, *self.store.excluded], reviewed
        )
        self._senses = {short: its for short, its in self._senses.items() if its != ent_id}
        self.origin.removed.append(ent_id)

    def clear(self) -> None:
        """Remove all terms and decisions, and forget what `adapt` decided."""
        rules, self.hierarchy, self._senses = self.matcher.rules, Hierarchy(), {}
        self.origin = Origin()
        self._reset(MatchRules(rules.case, rules.plurals, rules.variants, lang=self.lang))

    def hash_rejections(self) -> None:
        """Replace the text of each rejected or blocked term by a digest, with the same effect."""
        self.origin = self.origin.for_sharing()
        self.store.marked = list(map(hashed, self.store.marked))
        self.store.review(map(hashed, self.store.reviewed))

    def adapt(self, texts: Iterable[str]) -> list[str]:
        """Decide from the list and a sample of the text what the settings leave open.

        Returns the decisions, a sentence each. They are saved with the ruler. Until this is
        called, the ruler decides for each Doc, from the list and that Doc.
        """
        self._senses = self._finder.adapt(texts)
        return self._finder.describe()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        patterns: Iterable[Mapping[str, Any]] | None = None,
        terms: str | list[str] | None = None,
        branches: list[str] | None = None,
        skip_branches: list[str] | None = None,
        synonyms: Synonyms = "safe",
    ) -> None:
        """Add terms to those that the ruler has, and adapt it to the examples."""
        self.add_patterns(patterns or [])
        if terms:
            self.add_terms(terms, branches=branches, skip_branches=skip_branches, synonyms=synonyms)
        docs = [example.reference for example in get_examples()]
        # Given no examples, spaCy passes a placeholder, which says nothing about the text.
        if any(doc.text.split() != _PLACEHOLDER for doc in docs):
            self.adapt(doc.text for doc in docs)
        self.distrust(TeacherRecord.from_docs(docs).distrusted)

    def distrust(self, reasons: Mapping[str, Mapping[str, str]]) -> None:
        """Stop tagging these forms of each label, unless every hit is trusted."""
        if reasons and not self.trust_hits:
            merged = {label: dict(forms) for label, forms in reasons.items()}
            for label, forms in self.matcher.rules.distrusted.items():
                merged[label] = merged.get(label, {}) | dict(forms)
            self.store.set_rules(replace(self.matcher.rules, distrusted=merged))
            self._cached_finder = None

    def find(self, text: str) -> Found:
        """The hits in a text, and the matches that are set aside, whatever its tokens."""
        return self._finder.find(text, self._senses)

    def __call__(self, doc: Doc) -> Doc:
        """Label the terms in a Doc."""
        denied = {(span.start_char, span.end_char, span.label_) for span in user_rejections(doc)}
        find = partial(self._finder.find, text_of(doc), self._senses, denied)
        found, counts = find(), {}
        if flags(doc).get("complete"):
            found = found._replace(hits=[], overlapping=[], specific=[])
        spans = spans_of(doc, found.hits)
        if any(span is None for span in [*spans, *spans_of(doc, found.overlapping)]):
            misaligned = sum(doc.char_span(*hit[:2]) is None for hit in found.hits)
            if self.split_tokens and not doc.has_unknown_spaces:
                hits = [*found.hits, *found.overlapping]
                doc = split_tokens_at(doc, (offset for hit in hits for offset in hit[:2]))
                counts["split"] = misaligned
            else:  # choose again, among the candidates that fit the tokens
                found = find(lambda start, end: doc.char_span(start, end) is not None)
                counts["skipped"] = misaligned
            spans = spans_of(doc, found.hits)
        group = set_hits(doc, found, spans, self.spans_key, overwrite=self.overwrite_ents)
        group.attrs.update({name: count for name, count in counts.items() if count})
        return doc

    @property
    def _finder(self) -> HitFinder:
        finder, settings = self._cached_finder, (self.abbreviations, self.trust_hits)
        if not finder or (finder.abbreviations, finder.trust_hits) != settings:
            finder = self._cached_finder = HitFinder(
                self.store, self.hierarchy, abbreviations=settings[0], trust_hits=settings[1]
            )
        return finder

    def _add(self, terms: list[Term]) -> None:
        self._cached_finder = None
        if conflicts := self.store.add(terms):
            shown = [f"{term} ({'/'.join(labels)})" for term, labels in conflicts.items()]
            warn(
                f"{len(conflicts)} term(s) have several labels, so their hits do not train: "
                f"{', '.join(shown[:_CONFLICTS_SHOWN])}."
            )

    def _reset(
        self, rules: MatchRules, terms: Iterable[Term] = (), reviewed: Iterable[Term] = ()
    ) -> None:
        self._cached_finder = None
        self.store = TermStore(rules, terms, reviewed)

    @property
    def cfg(self) -> dict[str, Any]:
        """What is saved beside the listed terms: the settings, the rules and the decisions."""
        return {
            "format_version": FORMAT_VERSION,
            "pattern_count": len(self.matcher.terms),
            **{name: getattr(self, name) for name in _SAVED_ATTRIBUTES},
            **asdict(self.matcher.rules),
            "acronyms": self._senses,
            "has_graph": bool(self.hierarchy.to_json() or self.store.excluded),
            "has_origin": self.origin != Origin(),
            "rejected": list(map(term_to_pattern, self.store.marked)),
            "reviewed": list(map(term_to_pattern, self.store.reviewed)),
        }

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the settings, the terms, their hierarchy and the decisions as JSON."""
        return self.state().to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        return self._restore(RulerState.from_bytes(data))

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder or, to a .jsonl name, just `patterns` and `rejected`."""
        if (path := Path(path)).suffix == ".jsonl":
            write_patterns(path, [*self.store.terms, *self.store.rejected])
        else:
            self.state().to_disk(path)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load a folder or a .jsonl file, in place of the present terms and decisions."""
        if (path := Path(path)).suffix == ".jsonl":
            cfg: dict[str, Any] = self.cfg | {"rejected": [], "reviewed": []}
            terms = list(read_patterns(path))
            return self._restore(RulerState(cfg, terms, [], Hierarchy(), Origin()))
        state = RulerState.from_disk(path)
        state.cfg.update(overridden_settings(path, self.cfg, exclude))
        return self._restore(state)

    def state(self) -> RulerState:
        """Everything that is saved."""
        return RulerState(self.cfg, *self.terminology)

    def _restore(self, state: RulerState) -> Self:
        cfg: dict[str, Any] = state.cfg | {"lang": self.lang}
        for name in _SAVED_ATTRIBUTES:
            setattr(self, name, cfg[name])
        if self.trust_hits:
            cfg |= {"distrusted": {}, "acronyms": {}}
        rules = MatchRules(**{field.name: cfg[field.name] for field in fields(MatchRules)})
        terms = chain(state.terms, state.excluded, map(term_from_pattern, cfg["rejected"]))
        self.hierarchy, self._senses = state.hierarchy, cfg.get("acronyms", {})
        self.origin = state.origin
        self._reset(rules, terms, map(term_from_pattern, cfg["reviewed"]))
        return self
