"""distant_ruler: labels the terms of a list, and leaves every other token missing."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from spacy_pu.errors import InputError, warn
from spacy_pu.formats.jsonl import parse_jsonl, write_jsonl
from spacy_pu.formats.terms import read_terms, term_from_pattern, term_to_pattern
from spacy_pu.formats.text import PathLike, read_text
from spacy_pu.formats.versions import FORMAT_VERSION, check_format_version
from spacy_pu.matching.matcher import Case, Hit, TermMatcher, leftmost_longest
from spacy_pu.pipeline.docs import spans_at, split_tokens_at, token_edges
from spacy_pu.pipeline.entities import add_entities, score_entities
from spacy_pu.records import Term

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
        self._matcher = TermMatcher(case=case, plurals=plurals)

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

    def add_patterns(self, patterns: Iterable[Mapping[str, Any]]) -> None:
        self._add([term_from_pattern(pattern) for pattern in patterns])

    def add_terms(self, source: PathLike) -> None:
        """Add a term list: a table, a folder of LABEL.txt files, or JSONL patterns."""
        self._add(read_terms(source), source)

    def remove(self, ent_id: str) -> None:
        if ent_id not in self.ent_ids:
            raise InputError(f"No pattern has the id {ent_id!r}.", "See ent_ids.")
        self._reset([term for term in self._matcher.terms if term.id != ent_id])

    def clear(self) -> None:
        self._reset([])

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
        hits, counts = self._place(doc, self._matcher.candidates(doc.text))
        counts["ambiguous"] = sum(hit.is_ambiguous for hit in hits)
        found = [(hit, term) for hit in hits for term in hit.terms]
        spans = spans_at(doc, [(hit.start, hit.end, term.label, term.id) for hit, term in found])
        doc.spans[self.spans_key] = spans
        doc.spans[self.spans_key].attrs.update(+counts)
        certain = [s for s, (hit, _) in zip(spans, found, strict=True) if not hit.is_ambiguous]
        add_entities(doc, [(span, 1.0) for span in certain], overwrite=self.overwrite_ents)
        return doc

    def _place(self, doc: Doc, candidates: list[Hit]) -> tuple[list[Hit], Counter[str]]:
        """Choose among the candidates, and make sure that the chosen lie on token boundaries."""
        hits = leftmost_longest(candidates)
        if not hits:
            return hits, Counter()
        if self.split_tokens and not doc.has_unknown_spaces:
            cuts = split_tokens_at(doc, (offset for hit in hits for offset in hit[:2]))
            return hits, Counter(split=sum(hit.start in cuts or hit.end in cuts for hit in hits))
        starts, ends = map(set, token_edges(doc))
        aligned = {hit for hit in candidates if hit.start in starts and hit.end in ends}
        return leftmost_longest(aligned), Counter(skipped=sum(hit not in aligned for hit in hits))

    def _add(self, terms: list[Term], source: PathLike | None = None) -> None:
        self._matcher.add(terms)
        if conflicts := self._matcher.conflicts(terms):
            shown = [f"{term} ({'/'.join(labels)})" for term, labels in conflicts.items()]
            warn(
                f"{len(conflicts)} term(s) have several labels, so their hits do not train: "
                f"{', '.join(shown[:_CONFLICTS_SHOWN])}.",
                None if source is None else Path(source),
            )

    def _reset(self, terms: Iterable[Term]) -> None:
        self._matcher = TermMatcher(case=self._matcher.case, plurals=self._matcher.plurals)
        self._matcher.add(terms)

    def _settings(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "case": self._matcher.case,
            "plurals": self._matcher.plurals,
            "overwrite_ents": self.overwrite_ents,
            "split_tokens": self.split_tokens,
            "spans_key": self.spans_key,
        }

    def _restore(self, cfg: dict[str, Any], patterns: Iterable[Mapping[str, Any]]) -> Self:
        check_format_version(cfg, "distant_ruler")
        self.overwrite_ents, self.split_tokens = cfg["overwrite_ents"], cfg["split_tokens"]
        self.spans_key = cfg["spans_key"]
        self._matcher = TermMatcher(case=cfg["case"], plurals=cfg["plurals"])
        self._matcher.add(map(term_from_pattern, patterns))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return json.dumps({"cfg": self._settings(), "patterns": self.patterns}).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(**json.loads(data))

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder or, like entity_ruler, the patterns alone to a .jsonl name."""
        path = Path(path)
        if path.suffix != ".jsonl":
            path.mkdir(parents=True, exist_ok=True)
            (path / "cfg").write_text(json.dumps(self._settings(), indent=2))
            path = path / "patterns.jsonl"
        write_jsonl(path, self.patterns)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        path, cfg = Path(path), self._settings()
        if path.suffix != ".jsonl":
            cfg = json.loads(read_text(path / "cfg"))
            path = path / "patterns.jsonl"
        return self._restore(cfg, (pattern for _, pattern in parse_jsonl(read_text(path), path)))
