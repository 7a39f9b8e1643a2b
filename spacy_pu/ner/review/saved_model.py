"""A pipeline in its folder, of which a review rewrites single files."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_pu.errors import InputError
from spacy_pu.io.files import file_digest
from spacy_pu.io.jsonl import read_object
from spacy_pu.io.output import is_scratch
from spacy_pu.ner import model_files
from spacy_pu.ner.pipelines import load_pipeline
from spacy_pu.ner.reports import report_with_check
from spacy_pu.ner.review.tagger import Tagger
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.terms.changes import current_id
from spacy_pu.terms.formats.patterns import term_to_pattern
from spacy_pu.terms.matcher import Hit
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.store import TermStore
from spacy_pu.terms.term import Term

DECISIONS_KEY = "decisions"  # in `own_meta`, the key of a row in the pipeline's file of decisions


class SavedModel:
    """A loaded pipeline, whose changes are written to its folder at once.

    Load it inside `model_files.editing`, and change it there or inside its own `editing`.
    """

    def __init__(self, folder: Path, loaded: Language | None = None) -> None:
        self.folder, self.nlp = folder, load_pipeline(loaded or folder)
        self.tagger = Tagger(self.nlp)
        pipes = [pipe for _, pipe in self.nlp.pipeline]
        self.ruler = next((pipe for pipe in pipes if isinstance(pipe, DistantRuler)), None)
        self.linker = next((pipe for pipe in pipes if isinstance(pipe, TermLinker)), None)
        self._weights = f"{self.tagger.ner.name}/model"
        self._stamps = {name: self._stamp(name) for name in (self._weights, self._ruler_cfg)}
        self.digest = file_digest(folder / self._weights)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Lock the folder, and read what another review of this pipeline has put in its meta."""
        self._saved_meta()  # which refuses a folder that was moved, before the lock makes a new one
        with model_files.editing(self.folder):
            self.nlp.meta["spacy_pu"] = self._saved_meta()
            yield

    @property
    def is_outdated(self) -> bool:
        """Whether another process has saved other weights since these were loaded."""
        return self._is_changed(self._weights)

    @property
    def reviewed(self) -> list[Term]:
        """The terms that the pipeline holds as accepted or rejected."""
        return self.ruler.store.reviewed if self.ruler is not None else []

    def concept_ids(self) -> Iterator[str]:
        """Yield every id that the pipeline knows, those of left-out and replaced concepts too."""
        for pipe in (self.ruler, self.linker):
            if pipe is not None:
                yield from (*pipe.hierarchy.names, *pipe.hierarchy.current_ids)
        if self.ruler is not None:
            store = self.ruler.store
            yield from self.ruler.origin.withdrawn
            yield from (term.id for term in (*store.listed.terms, *store.excluded) if term.id)
        if self.linker is not None:
            yield from (concept for _, _, concept in self.linker.all_names())

    def id_updater(self) -> Callable[[str], str]:
        """Return a function that gives an id as this release has it, or "" for a withdrawn one."""
        if self.ruler is None:
            return str
        release = self.ruler.terminology
        return partial(current_id, new=release, withdrawn=set(release.origin.withdrawn))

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

    def set_terms(self, terms: Sequence[Term]) -> bool:
        """Make these the reviewed terms, in memory and on disk. Return whether they differ."""
        changed = set(terms) ^ set(self.reviewed)
        if changed or self._is_changed(self._ruler_cfg):
            if self.ruler is None:
                self.ruler = self._add_ruler()
            cfg = self.ruler.cfg | {"reviewed": list(map(term_to_pattern, terms))}
            self._write({self._ruler_cfg: _json(cfg)})
            self.ruler.store.review(terms)
            self.tagger.forget(self.finder_of(changed))
        return bool(changed)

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
            # If this is interrupted, the meta has no figures, so the next call writes both again.
            self.set_meta("check", None)
            self._write(report_with_check(self.folder, figures))
            if figures is not None:
                self.set_meta("check", figures)

    def save_weights(self) -> None:
        """Save pu_ner's weights, and drop the figures and the predictions of the earlier ones."""
        for path in (self.folder / self._weights).parent.iterdir():
            if is_scratch(path.name):  # the draft of a process that was killed here
                shutil.rmtree(path, ignore_errors=True)
        self.set_check(None)
        self._write({self._weights: self.tagger.ner.model.to_bytes()})
        self.digest, self.tagger = file_digest(self.folder / self._weights), Tagger(self.nlp)

    @property
    def _ruler_cfg(self) -> str:
        return f"{'distant_ruler' if self.ruler is None else self.ruler.name}/cfg"

    def _add_ruler(self) -> DistantRuler:
        """A pipeline that learned from annotations alone has none."""
        ruler = self.nlp.add_pipe("distant_ruler", before=self.tagger.ner.name)
        assert isinstance(ruler, DistantRuler)
        files = {"distant_ruler/cfg": _json(ruler.cfg), "distant_ruler/patterns.jsonl": b""}
        files |= {"config.cfg": self.nlp.config.to_bytes(), "meta.json": _json(self.nlp.meta)}
        self._write(files)
        return ruler

    def _write(self, files: Mapping[str, bytes]) -> None:
        model_files.replace_files(self.folder, files)
        self._stamps |= {name: self._stamp(name) for name in files}

    def _saved_meta(self) -> dict[str, Any]:
        """`own_meta` as it is on disk, if the pipeline there still has the same decisions."""
        path = self.folder / "meta.json"
        own = read_object(path).get("spacy_pu", {}) if path.is_file() else {}
        if own.get(DECISIONS_KEY) == self.own_meta.get(DECISIONS_KEY):
            return own
        cause = "Another review has opened this pipeline with another file of decisions."
        if self.is_outdated:
            cause = "This pipeline was replaced while it was being reviewed."
        raise InputError(cause, "Start the review again. Its decisions are safe.", self.folder)

    def _is_changed(self, name: str) -> bool:
        """Whether another process has replaced a file since this one read or wrote it."""
        return self._stamp(name) != self._stamps[name]

    def _stamp(self, name: str) -> tuple[int, int] | None:
        path = self.folder / name
        return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode()
