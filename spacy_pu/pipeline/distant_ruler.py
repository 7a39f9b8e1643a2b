"""distant_ruler: labels the terms of a list, and leaves every other token missing."""

from collections.abc import Callable, Iterable, Mapping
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
from spacy_pu.pipeline.docs import split_tokens_at, text_of
from spacy_pu.pipeline.entities import HITS_NAME, add_entities, score_entities
from spacy_pu.pipeline.negatives import REJECTED_KEY, add_rejected, flags, rejected_places
from spacy_pu.pipeline.saved import (
    FORMAT_VERSION,
    check_format_version,
    damaged_file,
    overridden_settings,
    reading_saved,
)
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.matcher import Case, Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.read import read_terms
from spacy_pu.terms.term import Term

_CONFLICTS_SHOWN = 5


class DistantRuler(Pipe):
    """Unambiguous hits go to `doc.ents`, and all hits to `doc.spans[spans_key]`.

    That span group's `attrs` count the hits that were `ambiguous`, that needed a token `split`,
    and that were `skipped` because they lie inside a token which must stay whole.
    """

    def __init__(
        self,
        name: str = "distant_ruler",
        *,
        case: Case = "smart",
        plurals: bool = False,
        overwrite_ents: bool = False,
        split_tokens: bool = True,
        spans_key: str = "distant_ruler",
    ) -> None:
        self.name = name
        self.overwrite_ents = overwrite_ents
        self.split_tokens = split_tokens
        self.spans_key = spans_key
        self.scorer = score_entities
        self._reset(case, plurals)

    def __len__(self) -> int:
        return len(self._matcher.terms)

    def __contains__(self, label: str) -> bool:
        return label in self.labels

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({term.label for term in self._matcher.terms}))

    @property
    def ent_ids(self) -> tuple[str, ...]:
        return tuple(sorted({term.id for term in self._matcher.terms if term.id}))

    @property
    def patterns(self) -> list[dict[str, str]]:
        return [term_to_pattern(term) for term in self._matcher.terms]

    @property
    def conflicts(self) -> dict[str, list[str]]:
        """The terms that have several labels, with those labels."""
        return self._matcher.conflicts()

    def suggestions(self) -> TermMatcher:
        """For training: the terms that came from a review of new terms. This is not saved."""
        matcher = TermMatcher(case="fold", plurals=self._matcher.plurals)
        matcher.add(term for term in self._matcher.terms if term.suggested)
        return matcher

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        self._add([term_from_pattern(pattern) for pattern in patterns])

    def add_terms(self, source: Paths, *, block: PathLike | None = None) -> None:
        """Add term lists of any format, apart from the terms in the file `block`."""
        self._add(read_terms(source, block))

    def remove(self, ent_id: str) -> None:
        if ent_id not in self.ent_ids:
            raise InputError(f"No pattern has the id {ent_id!r}.", "See ent_ids.")
        kept = [term for term in self._matcher.terms if term.id != ent_id]
        self._reset(self._matcher.case, self._matcher.plurals, self._rejected.terms)
        self._matcher.add(kept)

    def clear(self) -> None:
        self._reset(self._matcher.case, self._matcher.plurals)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        patterns: Iterable[Mapping[str, Any]] | None = None,
        terms: str | None = None,
    ) -> None:
        """Unlike entity_ruler's, this keeps the patterns that were added before."""
        self.add_patterns(patterns or [])
        if terms:
            self.add_terms(terms)

    def __call__(self, doc: Doc) -> Doc:
        text = text_of(doc)
        candidates = self._matcher.candidates(text)
        if self._rejected.terms:
            add_rejected(doc, _spans(doc, self._rejected.candidates(text)))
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
        if counts:
            group.attrs.update(counts)
        if spans:
            add_entities(doc, [(span, 1.0) for span in spans], overwrite=self.overwrite_ents)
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
        if conflicts := self._matcher.add(term for term in terms if not term.rejected):
            shown = [f"{term} ({'/'.join(labels)})" for term, labels in conflicts.items()]
            warn(
                f"{len(conflicts)} term(s) have several labels, so their hits do not train: "
                f"{', '.join(shown[:_CONFLICTS_SHOWN])}."
            )

    def _reset(self, case: Case, plurals: bool, rejected: Iterable[Term] = ()) -> None:
        self._matcher = TermMatcher(case=case, plurals=plurals)
        self._rejected = TermMatcher(case=case)
        self._rejected.add(rejected)

    def _settings(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "pattern_count": len({term[:4] for term in self._matcher.terms}),
            "case": self._matcher.case,
            "plurals": self._matcher.plurals,
            "overwrite_ents": self.overwrite_ents,
            "split_tokens": self.split_tokens,
            "spans_key": self.spans_key,
            "rejected": [term_to_pattern(term) for term in self._rejected.terms],
        }

    def _restore(self, cfg: dict[str, Any], patterns: Iterable[Mapping[str, Any]]) -> Self:
        check_format_version(cfg, "distant_ruler")
        self.overwrite_ents, self.split_tokens = cfg["overwrite_ents"], cfg["split_tokens"]
        self.spans_key = cfg["spans_key"]
        self._reset(cfg["case"], cfg["plurals"], map(term_from_pattern, cfg["rejected"]))
        self._matcher.add(map(term_from_pattern, patterns))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.json_dumps({"cfg": self._settings(), "patterns": self.patterns}).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(**srsly.json_loads(data))

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder or, like entity_ruler, the patterns alone to a .jsonl name."""
        path = Path(path)
        if path.suffix != ".jsonl":
            path.mkdir(parents=True, exist_ok=True)
            srsly.write_json(path / "cfg", self._settings())
            path = path / "patterns.jsonl"
        write_jsonl(path, map(term_to_pattern, self._matcher.terms))

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        path, cfg = Path(path), self._settings() | {"pattern_count": 0}
        if path.suffix != ".jsonl":
            with reading_saved(path / "cfg"):
                cfg = srsly.read_json(path / "cfg") | overridden_settings(path, cfg, exclude)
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
