"""distant_ruler: labels the terms of a list, and leaves every other token missing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, SpanGroup
from spacy.training import Example

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike, Paths
from spacy_pu.io.jsonl import read_objects, write_jsonl
from spacy_pu.io.text import TextFile
from spacy_pu.migrations import migrate_ruler
from spacy_pu.options import READING_TERMS, Case, Options, takes_options
from spacy_pu.pipeline.abbreviations import abbreviated_hits
from spacy_pu.pipeline.docs import split_tokens_at, text_of
from spacy_pu.pipeline.entities import (
    CONFIRMED_KEY,
    HITS_NAME,
    Scored,
    add_entities,
    score_entities,
)
from spacy_pu.pipeline.negatives import REJECTED_KEY, add_rejected, flags, rejected_places
from spacy_pu.pipeline.saved import (
    FORMAT_VERSION,
    damaged_file,
    overridden_settings,
    reading_saved,
    upgraded,
)
from spacy_pu.teacher.record import TeacherRecord
from spacy_pu.terms.conventions import Conventions, describe
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.read import read_terminology
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.store import TermStore, hashed
from spacy_pu.terms.term import Term

_CONFLICTS_SHOWN = 5
_PLACEHOLDER = ["x", "y", "z"]
_SAVED_ATTRIBUTES = ("abbreviations", "trust_hits", "overwrite_ents", "split_tokens", "spans_key")


class DistantRuler(Pipe):
    """Unambiguous hits go to `doc.ents`, and all hits to `doc.spans[spans_key]`.

    That span group's `attrs` count the hits that were `ambiguous`, that needed a token `split`,
    and that were `skipped` because they lie inside a token which must stay whole.
    """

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
        self.hierarchy = Hierarchy()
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

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        """Add entity_ruler's phrase patterns, or token patterns that only spell out words."""
        self._add([term_from_pattern(pattern) for pattern in patterns])

    @takes_options(*READING_TERMS, "encoding")
    def add_terms(self, source: Paths, *, options: Options) -> None:
        """Add terminologies of any format, or their `branches`, without the terms in `block`."""
        terminology = read_terminology(source, options, Selection(self.lang))
        self.hierarchy |= terminology.hierarchy
        self._add([*terminology.terms, *terminology.excluded])

    def remove(self, ent_id: str) -> None:
        """Remove the listed and the accepted terms that have this id."""
        if ent_id not in self.ent_ids:
            raise InputError(f"No pattern has the id {ent_id!r}.", "See ent_ids.")
        listed = [term for term in self.matcher.terms if term.id != ent_id]
        reviewed = [term for term in self.store.reviewed if term.rejected or term.id != ent_id]
        self._reset(self.matcher.rules, [*listed, *self.store.marked], reviewed)

    def clear(self) -> None:
        """Remove all terms and decisions, and forget what `adapt` decided."""
        rules = self.matcher.rules
        self._reset(MatchRules(rules.case, rules.plurals, rules.variants, lang=self.lang))

    def hash_rejections(self) -> None:
        """Replace the text of each rejected term by a digest, which blocks the same mentions."""
        self.store.marked = list(map(hashed, self.store.marked))
        self.store.review(map(hashed, self.store.reviewed))

    def adapt(self, texts: Iterable[str]) -> list[str]:
        """Decide from the list and a sample of the text what the settings leave open.

        Returns the decisions, a sentence each. They are saved with the ruler. Until this is
        called, the ruler decides for each Doc, from the list and that Doc.
        """
        if self._conventions:
            self._set_rules(self._conventions.rules_for(texts))
        return describe(self.matcher.rules, self.matcher.terms)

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
        """Add terms to those that the ruler has, and adapt it to the examples."""
        self.add_patterns(patterns or [])
        if terms:
            self.add_terms(terms, branches=branches, skip_branches=skip_branches)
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
            self._set_rules(replace(self.matcher.rules, distrusted=merged))

    def __call__(self, doc: Doc) -> Doc:
        """Label the terms in a Doc."""
        text = text_of(doc)
        undecided = None if self.matcher.rules.adapted else self._conventions
        candidates = (undecided or self.matcher).candidates(text)
        if self.store.has_decisions:
            candidates, rejected = self.store.overrule(text, candidates)
            add_rejected(doc, _spans(doc, rejected))
        short_forms: set[tuple[int, int]] = set()
        if self.abbreviations:
            overrule = not self.trust_hits
            candidates, short_forms = abbreviated_hits(text, candidates, overrule=overrule)
        if REJECTED_KEY in doc.spans:
            candidates = _without_negatives(doc, candidates)
        hits, counts = leftmost_longest(candidates), dict[str, int]()
        spans = _spans(doc, hits)
        if any(span is None for span in spans):
            misaligned = sum(doc.char_span(*hit[:2]) is None for hit in hits)
            if self.split_tokens and not doc.has_unknown_spaces:
                doc = split_tokens_at(doc, (offset for hit in hits for offset in hit[:2]))
                counts["split"] = misaligned
            else:  # choose again, among the candidates that fit the tokens
                aligned = [hit for hit in candidates if doc.char_span(*hit[:2]) is not None]
                hits = leftmost_longest(aligned)
                counts["skipped"] = misaligned
            spans = _spans(doc, hits)
        group = doc.spans[self.spans_key] = SpanGroup(doc, name=HITS_NAME, spans=spans)
        if len(spans) > len(hits):
            counts["ambiguous"] = sum(hit.is_ambiguous for hit in hits)
            spans = _spans(doc, [hit for hit in hits if not hit.is_ambiguous])
        if confirmed := [hit for hit in hits if hit.terms[0].confirmed]:
            doc.spans[CONFIRMED_KEY] = _spans(doc, confirmed)
        group.attrs.update(counts)
        if spans:
            sources = dict.fromkeys(short_forms, "abbreviation")
            scored = [
                Scored(s, 1.0, sources.get((s.start_char, s.end_char), "list")) for s in spans
            ]
            add_entities(doc, scored, overwrite=self.overwrite_ents)
        return doc

    @cached_property
    def _conventions(self) -> Conventions | None:
        """None if the settings leave nothing to decide."""
        rules = self.matcher.rules
        if rules.case == "auto" or rules.plurals is None or rules.variants or not self.trust_hits:
            return Conventions(self.matcher, OrdinaryWords(self.lang), trust_hits=self.trust_hits)
        return None

    def _add(self, terms: list[Term]) -> None:
        vars(self).pop("_conventions", None)
        if conflicts := self.store.add(term for term in terms if not term.excluded):
            shown = [f"{term} ({'/'.join(labels)})" for term, labels in conflicts.items()]
            warn(
                f"{len(conflicts)} term(s) have several labels, so their hits do not train: "
                f"{', '.join(shown[:_CONFLICTS_SHOWN])}."
            )

    def _set_rules(self, rules: MatchRules) -> None:
        vars(self).pop("_conventions", None)
        self.store.listed = self.matcher.with_rules(rules)

    def _reset(
        self, rules: MatchRules, terms: Iterable[Term] = (), reviewed: Iterable[Term] = ()
    ) -> None:
        vars(self).pop("_conventions", None)
        self.store = TermStore(rules, terms, reviewed)

    @property
    def cfg(self) -> dict[str, Any]:
        """What is saved beside the listed terms: the settings, the rules and the decisions."""
        return {
            "format_version": FORMAT_VERSION,
            "pattern_count": len(self.matcher.terms),
            **{name: getattr(self, name) for name in _SAVED_ATTRIBUTES},
            **asdict(self.matcher.rules),
            "rejected": list(map(term_to_pattern, self.store.marked)),
            "reviewed": list(map(term_to_pattern, self.store.reviewed)),
        }

    def _restore(self, cfg: dict[str, Any], patterns: Iterable[Mapping[str, Any]]) -> Self:
        for name in _SAVED_ATTRIBUTES:
            setattr(self, name, cfg[name])
        if self.trust_hits:
            cfg["distrusted"] = {}
        cfg["lang"] = self.lang
        rules = MatchRules(**{field.name: cfg[field.name] for field in fields(MatchRules)})
        terms = map(term_from_pattern, chain(patterns, cfg["rejected"]))
        self._reset(rules, terms, map(term_from_pattern, cfg["reviewed"]))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the settings, the terms and the decisions as JSON."""
        patterns = list(map(term_to_pattern, self.matcher.terms))
        return srsly.json_dumps({"cfg": self.cfg, "patterns": patterns}).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        state = srsly.json_loads(data)
        return self._restore(
            upgraded(state["cfg"], "distant_ruler", migrate_ruler), state["patterns"]
        )

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder or, to a .jsonl name, just `patterns` and `rejected`."""
        path, terms = Path(path), self.matcher.terms
        if path.suffix == ".jsonl":
            terms = [*self.store.terms, *self.store.rejected]
        else:
            path.mkdir(parents=True, exist_ok=True)
            srsly.write_json(path / "cfg", self.cfg)
            path = path / "patterns.jsonl"
        write_jsonl(path, map(term_to_pattern, terms))

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load a folder or a .jsonl file, in place of the present terms and decisions."""
        path = Path(path)
        cfg: dict[str, Any] = self.cfg | {"pattern_count": 0, "rejected": [], "reviewed": []}
        if path.suffix != ".jsonl":
            with reading_saved(path / "cfg"):
                saved = upgraded(srsly.read_json(path / "cfg"), "distant_ruler", migrate_ruler)
                cfg = saved | overridden_settings(path, cfg, exclude)
            path = path / "patterns.jsonl"
        self._restore(cfg, (pattern for _, pattern in read_objects(TextFile(path))))
        if (count := len(self.matcher.terms)) < cfg["pattern_count"]:
            raise damaged_file(path, f"it holds {count:,} of {cfg['pattern_count']:,} terms")
        return self


def _spans(doc: Doc, hits: Iterable[Hit]) -> list[Any]:
    """A span for each term of each hit, or None where the hit does not fit the tokens."""
    return [
        doc.char_span(start, end, term.label, term.id or 0, span_id=term.id or 0)
        for start, end, terms in hits
        for term in terms
    ]


def _without_negatives(doc: Doc, hits: list[Hit]) -> list[Hit]:
    if flags(doc).get("complete"):
        return []
    denied = rejected_places(doc)
    kept = (
        Hit(start, end, tuple(term for term in terms if (start, end, term.label) not in denied))
        for start, end, terms in hits
    )
    return [hit for hit in kept if hit.terms]
