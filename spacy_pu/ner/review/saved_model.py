"""A pipeline in its folder, of which a review rewrites single files."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import file_digest
from spacy_pu.ner import model_files
from spacy_pu.ner.pipelines import load_pipeline
from spacy_pu.ner.reports import report_with_check
from spacy_pu.ner.review.tagger import Tagger
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.terms.formats.patterns import term_to_pattern
from spacy_pu.terms.matcher import Hit
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term


class SavedModel:
    """A loaded pipeline, whose changes are written to its folder at once."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.nlp = folder, load_pipeline(folder)
        self.tagger = Tagger(self.nlp)
        pipes = [pipe for _, pipe in self.nlp.pipeline]
        self.ruler = next((pipe for pipe in pipes if isinstance(pipe, DistantRuler)), None)
        self.linker = next((pipe for pipe in pipes if isinstance(pipe, TermLinker)), None)
        self._weights = f"{self.tagger.ner.name}/model"
        self._state = self._state_on_disk()
        self.digest = file_digest(folder / self._weights)

    @property
    def reviewed(self) -> list[Term]:
        """The terms that the pipeline holds as accepted or rejected."""
        return self.ruler.store.reviewed if self.ruler is not None else []

    def finder_of(self, decisions: Iterable[Term]) -> Callable[[str], list[Hit]]:
        """Return a function that finds where just these decisions apply in a text.

        It shares the ruler's list, which decides what counts as a variant of a term.
        """
        store = copy(self.ruler.store) if self.ruler is not None else TermStore(MatchRules())
        store.marked = []
        store.review(decisions)
        rejects = any(term.rejected for term in store.reviewed)

        def find(text: str) -> list[Hit]:
            accepted, _ = store.overrule(text)
            rejected = store.overrule(text, store.listed.candidates(text))[1] if rejects else []
            return accepted + rejected

        return find

    def set_terms(self, terms: Sequence[Term]) -> None:
        """Make these the pipeline's reviewed terms, in memory and on disk."""
        if not (changed := set(terms) ^ set(self.reviewed)):
            return
        if self.ruler is None:
            self.ruler = self._add_ruler()
        cfg = self.ruler.cfg | {"reviewed": list(map(term_to_pattern, terms))}
        self._write({f"{self.ruler.name}/cfg": _json(cfg)})
        self.ruler.store.review(terms)
        self.tagger.forget(self.finder_of(changed))

    @property
    def own_meta(self) -> dict[str, Any]:
        """What spacy-pu keeps in the pipeline's meta."""
        return self.nlp.meta.setdefault("spacy_pu", {})

    def set_meta(self, key: str, value: Any) -> None:
        """Save an entry of `own_meta`. None removes it."""
        own = self.own_meta
        own[key] = value
        if value is None:
            del own[key]
        self._write({"meta.json": _json(self.nlp.meta)})

    def set_check(self, figures: Mapping[str, Any] | None) -> None:
        """Save the check's figures in the meta and the report."""
        if self.own_meta.get("check") != figures:
            self._write(report_with_check(self.folder, figures))
            self.set_meta("check", figures)

    def save_weights(self) -> None:
        """Save pu_ner's weights, and drop the figures and the predictions of the earlier ones."""
        self.set_check(None)
        self._write({self._weights: self.tagger.ner.model.to_bytes()})
        self._state, self.digest = self._state_on_disk(), file_digest(self.folder / self._weights)
        self.tagger = Tagger(self.nlp)

    def _add_ruler(self) -> DistantRuler:
        """A pipeline that learned from annotations alone has none."""
        ruler = self.nlp.add_pipe("distant_ruler", before=self.tagger.ner.name)
        assert isinstance(ruler, DistantRuler)
        files = {"distant_ruler/cfg": _json(ruler.cfg), "distant_ruler/patterns.jsonl": b""}
        files |= {"config.cfg": self.nlp.config.to_bytes(), "meta.json": _json(self.nlp.meta)}
        self._write(files)
        return ruler

    def _write(self, files: Mapping[str, bytes]) -> None:
        if self._state_on_disk() != self._state:
            cause = "This pipeline was replaced while it was being reviewed."
            raise InputError(cause, "Start the review again. Its decisions are safe.", self.folder)
        model_files.replace_files(self.folder, files)

    def _state_on_disk(self) -> tuple[int, int] | None:
        weights = self.folder / self._weights
        return (weights.stat().st_ino, weights.stat().st_mtime_ns) if weights.exists() else None


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode()
