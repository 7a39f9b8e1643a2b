"""mention_context: marks mentions as negated, uncertain, historical, hypothetical or family."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from spacy_pu.context.detection import Place, find_context
from spacy_pu.context.rules import CueIndex, Rule, built_in_rules, checked_rules, read_rules
from spacy_pu.io.files import PathLike, Paths
from spacy_pu.pipeline.docs import text_of
from spacy_pu.pipeline.entities import CONTEXT_KEY, OVERLAPPING_KEY
from spacy_pu.pipeline.saved import FORMAT_VERSION, reading_saved, upgraded
from spacy_pu.text import folded_units

CONTEXT_DEFAULTS = {"built_in": True}


class MentionContext(Pipe):
    """Sets `is_negated` and the other flags, and `context_cues`, on entities and overlapping spans.

    It reads the text alone, so it works behind any NER and with any tokenizer. A flag that another
    component has set stays set.

    built_in: whether to use spacy-pu's rules for the language. Your own overrule them.
    """

    def __init__(self, nlp: Language, name: str, *, built_in: bool) -> None:
        self.name = name
        self.lang = nlp.lang or "xx"
        self.built_in = built_in
        self._use([])

    def __len__(self) -> int:
        return len(self._index.roles) + len(self._index.headings)

    def add_rules(
        self, rules: Paths | Iterable[Mapping[str, str]], *, encoding: str | None = None
    ) -> None:
        """Add the rules in tables, or in dicts that have a `cue`, a `flag` and a `scope`."""
        added: list[Rule] = []
        for one in [rules] if isinstance(rules, str | os.PathLike) else rules:
            added += (
                checked_rules(**one)
                if isinstance(one, Mapping)
                else read_rules(Path(one), encoding)
            )
        self._use([*self.rules, *added])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        rules: str | list[str] | None = None,
    ) -> None:
        """Add the rules in tables."""
        self.add_rules(rules or [])

    def __call__(self, doc: Doc) -> Doc:
        """Mark the mentions of a Doc."""
        if not len(self):
            return doc
        is_rerun, doc.user_data[CONTEXT_KEY] = CONTEXT_KEY in doc.user_data, True
        group = doc.spans.get(OVERLAPPING_KEY, ())
        spans = {(span.start_char, span.end_char): span for span in (*group, *doc.ents)}
        for span in spans.values() if is_rerun else ():
            for flag in span._.context_cues or ():
                span._.set(f"is_{flag}", False)
            span._.context_cues = None
        if not spans:
            return doc

        def is_foreign(place: Place, cue: str) -> bool:
            name, source = spans[place]._.concept_name, spans[place]._.pu_source
            return (
                bool(name) and source != "list" and folded_units(cue)[0] not in folded_units(name)
            )

        for place, cues in find_context(
            text_of(doc), sorted(spans), self._index, is_foreign
        ).items():
            extensions = spans[place]._
            extensions.set("context_cues", dict(sorted(cues.items())))
            for flag in cues:
                extensions.set(f"is_{flag}", True)
        return doc

    def _use(self, rules: list[Rule]) -> None:
        self._index = _index(self.lang if self.built_in else "", tuple(rules))
        self.rules = rules

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the added rules as JSON."""
        return json.dumps({"format_version": FORMAT_VERSION, "rules": self.rules}).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        state = upgraded(json.loads(data), "mention_context")
        self._use([Rule(*rule) for rule in state["rules"]])
        return self

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Write a folder."""
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, "cfg").write_bytes(self.to_bytes())

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load the folder that `to_disk` wrote."""
        with reading_saved(file := Path(path, "cfg")):
            return self.from_bytes(file.read_bytes())


@lru_cache(maxsize=4)
def _index(lang: str, rules: tuple[Rule, ...]) -> CueIndex:
    return CueIndex(built_in_rules(lang), rules)
