"""distant_ruler: labels the terms of a list, and leaves every other token missing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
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
from spacy_pu.migrations.ruler import migrate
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
from spacy_pu.pipeline.targets import TEACHER_KEY
from spacy_pu.terms.conventions import adapt_rules, describe
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.read import TermColumns, read_terms
from spacy_pu.terms.reviewed import ReviewedTerms
from spacy_pu.terms.rules import Case, MatchRules
from spacy_pu.terms.term import Term

_CONFLICTS_SHOWN = 5
_SAVED_ATTRIBUTES = ("abbreviations", "trust_hits", "overwrite_ents", "split_tokens", "spans_key")


class DistantRuler(Pipe):
    """Unambiguous hits go to `doc.ents`, and all hits to `doc.spans[spans_key]`.

    That span group's `attrs` count the hits that were `ambiguous`, that needed a token `split`,
    and that were `skipped` because they lie inside a token which must stay whole.
    """

    def __init__(
        self,
        name: str = "distant_ruler",
        *,
        lang: str = "en",
        case: Case = "smart",
        plurals: bool | None = False,
        variants: bool = False,
        abbreviations: bool = False,
        trust_hits: bool = True,
        overwrite_ents: bool = False,
        split_tokens: bool = True,
        spans_key: str = "distant_ruler",
    ) -> None:
        self.name = name
        self.lang = lang
        self.abbreviations = abbreviations
        self.trust_hits = trust_hits
        self.overwrite_ents = overwrite_ents
        self.split_tokens = split_tokens
        self.spans_key = spans_key
        self.scorer = score_entities
        self.reviewed = ReviewedTerms()
        self._reset(MatchRules(case, plurals, variants))

    def __len__(self) -> int:
        return len(self.matcher.terms)

    def __contains__(self, label: str) -> bool:
        return label in self.labels

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(
            sorted({term.label for term in (*self.matcher.terms, *self.reviewed.accepted.terms)})
        )

    @property
    def ent_ids(self) -> tuple[str, ...]:
        return tuple(sorted({term.id for term in self.matcher.terms if term.id}))

    @property
    def patterns(self) -> list[dict[str, Any]]:
        return [term_to_pattern(term) for term in self.matcher.terms]

    @property
    def conflicts(self) -> dict[str, list[str]]:
        """The terms that have several labels, with those labels."""
        return self.matcher.conflicts()

    @property
    def distrusted(self) -> dict[str, dict[str, str]]:
        """For each label, the listed forms that are not tagged, each with the reason."""
        return {label: dict(forms) for label, forms in self.matcher.rules.distrusted.items()}

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        self._add([term_from_pattern(pattern) for pattern in patterns])

    def add_terms(
        self,
        source: Paths,
        *,
        block: PathLike | None = None,
        term_column: str | None = None,
        id_column: str | None = None,
        synonym_columns: Sequence[str] | None = None,
        label_column: str | None = None,
        encoding: str | None = None,
    ) -> None:
        """Add term lists of any format, apart from the terms in the file `block`."""
        columns = TermColumns(term_column, id_column, synonym_columns or (), label_column)
        self._add(read_terms(source, block, columns, lang=self.lang, encoding=encoding))

    def remove(self, ent_id: str) -> None:
        if ent_id not in self.ent_ids:
            raise InputError(f"No pattern has the id {ent_id!r}.", "See ent_ids.")
        kept = [term for term in self.matcher.terms if term.id != ent_id]
        self._reset(self.matcher.rules, self._rejected.terms)
        self.matcher.add(kept)

    def clear(self) -> None:
        rules = self.matcher.rules
        self._reset(MatchRules(rules.case, rules.plurals, rules.variants))
        self.reviewed = ReviewedTerms()

    def adapt(self, texts: Iterable[str]) -> list[str]:
        """Decide from the list and a sample of the text what the settings leave open.

        Returns the decisions, a sentence each. They are saved with the ruler.
        """
        rules = self.matcher.rules
        if rules.case == "auto" or rules.plurals is None or rules.variants or not self.trust_hits:
            adapt_rules(self.matcher, texts, OrdinaryWords(self.lang), trust_hits=self.trust_hits)
        return describe(self.matcher.rules, self.matcher.terms)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        patterns: Iterable[Mapping[str, Any]] | None = None,
        terms: str | None = None,
    ) -> None:
        """Add terms to those that the ruler has, and adapt it to the examples."""
        self.add_patterns(patterns or [])
        if terms:
            self.add_terms(terms)
        docs = [example.reference for example in get_examples()]
        self.adapt(doc.text for doc in docs)
        for doc in docs:
            self.distrust(doc.user_data.get(TEACHER_KEY, {}).get("distrusted", {}))

    def distrust(self, reasons: Mapping[str, Mapping[str, str]]) -> None:
        """Stop tagging these forms of each label, unless every hit is trusted."""
        if reasons and not self.trust_hits:
            merged = {label: dict(forms) for label, forms in reasons.items()}
            for label, forms in self.matcher.rules.distrusted.items():
                merged[label] = merged.get(label, {}) | dict(forms)
            self.matcher.rules = replace(self.matcher.rules, distrusted=merged)

    def __call__(self, doc: Doc) -> Doc:
        text = text_of(doc)
        candidates = self.matcher.candidates(text)
        if self._rejected.terms or self.reviewed.terms:
            rejected = self._rejected.candidates(text)
            candidates, rejected = self.reviewed.overrule(text, candidates, rejected)
            add_rejected(doc, _spans(doc, rejected))
        short_forms: set[tuple[int, int]] = set()
        if self.abbreviations:
            candidates, short_forms = abbreviated_hits(
                text, candidates, overrule=not self.trust_hits
            )
        if REJECTED_KEY in doc.spans:
            candidates = _without_negatives(doc, candidates)
        hits, counts = leftmost_longest(candidates), dict[str, int]()
        spans = _spans(doc, hits)
        if any(span is None for span in spans):
            hits, counts = self._align(doc, hits, candidates)
            spans = _spans(doc, hits)
        group = doc.spans[self.spans_key] = SpanGroup(doc, name=HITS_NAME, spans=spans)
        if len(spans) > len(hits):
            counts["ambiguous"] = sum(hit.is_ambiguous for hit in hits)
            spans = _spans(doc, [hit for hit in hits if not hit.is_ambiguous])
        if confirmed := [hit for hit in hits if hit.terms[0].suggested]:
            doc.spans[CONFIRMED_KEY] = _spans(doc, confirmed)
        if counts:
            group.attrs.update(counts)
        if spans:
            scored = [
                Scored(
                    s, 1.0, "abbreviation" if (s.start_char, s.end_char) in short_forms else "list"
                )
                for s in spans
            ]
            add_entities(doc, scored, overwrite=self.overwrite_ents)
        return doc

    def _align(
        self, doc: Doc, hits: list[Hit], candidates: list[Hit]
    ) -> tuple[list[Hit], dict[str, int]]:
        """Split tokens to fit the hits, or else choose again among the candidates that fit."""
        if self.split_tokens and not doc.has_unknown_spaces:
            cuts = split_tokens_at(doc, (offset for hit in hits for offset in hit[:2]))
            return hits, {"split": sum(hit.start in cuts or hit.end in cuts for hit in hits)}
        aligned = [hit for hit in candidates if doc.char_span(hit.start, hit.end) is not None]
        return leftmost_longest(aligned), {"skipped": len(set(hits).difference(aligned))}

    def _add(self, terms: list[Term]) -> None:
        self._rejected.add(term for term in terms if term.rejected)
        if conflicts := self.matcher.add(term for term in terms if not term.rejected):
            shown = [f"{term} ({'/'.join(labels)})" for term, labels in conflicts.items()]
            warn(
                f"{len(conflicts)} term(s) have several labels, so their hits do not train: "
                f"{', '.join(shown[:_CONFLICTS_SHOWN])}."
            )

    def _reset(self, rules: MatchRules, rejected: Iterable[Term] = ()) -> None:
        self.matcher = TermMatcher(rules)
        self._rejected = TermMatcher(case=rules.case)
        self._rejected.add(rejected)

    def _settings(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "pattern_count": len({term[:4] for term in self.matcher.terms}),
            **{name: getattr(self, name) for name in _SAVED_ATTRIBUTES},
            **asdict(self.matcher.rules),
            "rejected": [term_to_pattern(term) for term in self._rejected.terms],
            **self.reviewed.settings(),
        }

    def _restore(self, cfg: dict[str, Any], patterns: Iterable[Mapping[str, Any]]) -> Self:
        for name in _SAVED_ATTRIBUTES:
            setattr(self, name, cfg[name])
        if self.trust_hits:
            cfg["distrusted"] = {}
        rules = MatchRules(**{f.name: cfg[f.name] for f in fields(MatchRules) if f.name in cfg})
        self._reset(rules, map(term_from_pattern, cfg["rejected"]))
        self.matcher.add(map(term_from_pattern, patterns), check=False)
        self.reviewed = ReviewedTerms.from_settings(cfg, rules)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.json_dumps({"cfg": self._settings(), "patterns": self.patterns}).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        state = srsly.json_loads(data)
        return self._restore(upgraded(state["cfg"], "distant_ruler", migrate), state["patterns"])

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder or, like entity_ruler, the patterns alone to a .jsonl name."""
        path = Path(path)
        if path.suffix != ".jsonl":
            path.mkdir(parents=True, exist_ok=True)
            srsly.write_json(path / "cfg", self._settings())
            path = path / "patterns.jsonl"
        write_jsonl(path, map(term_to_pattern, self.matcher.terms))

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        path, cfg = Path(path), self._settings() | {"pattern_count": 0}
        if path.suffix != ".jsonl":
            with reading_saved(path / "cfg"):
                saved = upgraded(srsly.read_json(path / "cfg"), "distant_ruler", migrate)
                cfg = saved | overridden_settings(path, cfg, exclude)
            path = path / "patterns.jsonl"
        self._restore(cfg, (pattern for _, pattern in read_objects(TextFile(path))))
        if len(self) < cfg.get("pattern_count", 0):
            raise damaged_file(path, f"it holds {len(self):,} of {cfg['pattern_count']:,} terms")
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
