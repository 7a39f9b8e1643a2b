"""Pairing a pipeline with its file of decisions, whatever either is named.

A review adds a row to the file, and puts that row's key in the pipeline's meta.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from spacy_pu.errors import InputError, warn
from spacy_pu.io.database import new_key
from spacy_pu.io.files import read_bytes
from spacy_pu.io.jsonl import read_object
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.ner.review.saved_model import DECISIONS_KEY, SavedModel
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.ruler_state import RulerState
from spacy_pu.terms.releases import concept_ids
from spacy_pu.terms.terminology import Terminology


class _Match(NamedTuple):
    """The evidence that a file is a pipeline's, the strongest first."""

    has_key: bool
    has_same_terms: bool
    has_its_name: bool
    is_shared: bool  # with another folder, of which this one is a copy
    path: Path


def open_decisions(model: SavedModel, given: Path | None) -> Decisions:
    """Open the given file, or else the pipeline's own or a new one, and pair the two."""
    if given and given.resolve().is_relative_to(model.folder.resolve()):
        cause = "Decisions must outlive the pipeline's folder."
        raise InputError(cause, "Name a file outside it.", given)
    file = Decisions(given or _own_file(model), model.id_updater())
    if not file.standing("model") and not file.standing("term"):
        file.add_terms(model.reviewed)  # a new file starts from what the pipeline holds
    if model.own_meta.get(DECISIONS_KEY) not in _keys(file):
        file.add("model", model.digest, None, key := new_key())
        model.set_meta(DECISIONS_KEY, key)
    return file


def inherit_decisions(nlp: Language, replaced: Path) -> None:
    """Hand a folder's decisions on to the pipeline that replaces it, if that has all its labels."""
    if key := _key_of(replaced):
        metas = read_object(replaced / "meta.json"), nlp.meta
        earlier, labels = (set(chain(*meta["labels"].values())) for meta in metas)
        if labels >= earlier:
            nlp.meta["spacy_pu"][DECISIONS_KEY] = key
            for name, pipe in nlp.pipeline:
                if isinstance(pipe, DistantRuler) and (replaced / name).is_dir():
                    _record_old_ids(pipe, RulerState.from_disk(replaced / name))


def _record_old_ids(ruler: DistantRuler, state: RulerState) -> None:
    """Tell a ruler what became of an earlier one's ids, which the decisions may hold."""
    old = Terminology(state.terms, state.excluded, state.hierarchy, state.origin)
    known, current = concept_ids(ruler.terminology), ruler.hierarchy.current
    gone = concept_ids(old).union(old.origin.withdrawn, old.hierarchy.current_ids) - known
    successors = {one: current(now) for one, now in old.hierarchy.current_ids.items()}
    kept = {one: now for one, now in successors.items() if one in gone and now in known}
    ruler.hierarchy = replace(ruler.hierarchy, current_ids=kept | ruler.hierarchy.current_ids)
    ruler.origin.withdrawn = sorted(gone)


def find_decisions(model: SavedModel, given: Path | None) -> Path | None:
    """Return the given file or the pipeline's own, and apply its terms to the loaded pipeline."""
    if given:
        read_bytes(given, 0)  # opening would create it
    path = given or ((best := _best_match(model)) and best.path) or None
    if path and model.ruler is not None:
        with closing(Decisions(path, model.id_updater())) as file:
            model.ruler.store.review(file.terms())
    elif model.reviewed:
        cause = "The file of this pipeline's decisions is not here, so only its terms are kept."
        warn(cause, model.folder, remedy="To keep its sentences and check too, give --decisions.")
    return path


@contextmanager
def copied_decisions(
    model: SavedModel, source: Path, output: Path, current: Callable[[str], str]
) -> Iterator[Path]:
    """Copy decisions, with `current` ids, for the pipeline that the block saves in `output`."""
    _, target = _names_for(output)
    try:
        with closing(_unowned_copy(source, target, current)) as copy:
            copy.replace_ids()
            copy.add("model", model.digest, None, key := new_key())
        model.own_meta[DECISIONS_KEY] = key
        yield target
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def _own_file(model: SavedModel) -> Path:
    named, unused = _names_for(model.folder)
    if (best := _best_match(model)) is None:
        if model.reviewed or "check" in model.own_meta:
            cause = "This pipeline holds decisions, but their file is not here."
            remedy = "Name it with --decisions. If you do not have it, name a new file there."
            raise InputError(cause, remedy, named)
        if named.exists():
            cause = f"These decisions are another pipeline's, so this one's go to {unused.name}."
            warn(cause, named, remedy="To apply them to this one, name the file with --decisions.")
        return unused
    if not best.is_shared or (best.has_key and best.has_its_name):
        return best.path
    _unowned_copy(best.path, unused).close()
    return unused


def _names_for(folder: Path) -> tuple[Path, Path]:
    """The usual name of a folder's file, and the first such name that is free."""
    folder = folder.resolve()
    named = folder.with_name(f"{folder.name}.decisions")
    numbered = (folder.with_name(f"{folder.name}.{number}.decisions") for number in count(2))
    return named, next(path for path in chain([named], numbered) if not path.exists())


def _best_match(model: SavedModel) -> _Match | None:
    folder, (named, _) = model.folder.resolve(), _names_for(model.folder)
    others = {_key_of(other) for other in folder.parent.iterdir() if other.resolve() != folder}
    files = (path for path in folder.parent.glob("*.decisions") if path.is_file())
    return max(filter(None, (_match(model, path, named, others) for path in files)), default=None)


def _unowned_copy(source: Path, target: Path, current: Callable[[str], str] = str) -> Decisions:
    with closing(Decisions(source)) as original:
        original.backup(target)
    copy = Decisions(target, current)
    while copy.undo("model"):
        pass
    return copy


def _match(model: SavedModel, path: Path, named: Path, others: set[str | None]) -> _Match | None:
    """None if the file is not this pipeline's. One without its key is known by what it holds."""
    key, has_its_name = model.own_meta.get(DECISIONS_KEY), path == named
    try:
        file = Decisions(path, model.id_updater())
    except InputError:
        if has_its_name:
            raise
        return None
    with closing(file):
        keys, terms, has_weights = _keys(file), set(file.terms()), model.digest in file.digests()
    has_same_terms, is_shared = terms == set(model.reviewed), bool(keys & others)
    if key in keys:
        return _Match(True, has_same_terms, has_its_name, key in others, path)
    if model.reviewed:
        fits = has_same_terms
    elif has_weights and "check" in model.own_meta:
        fits = True
    else:
        fits = has_its_name and not is_shared and (has_weights or not (keys or terms))
    return _Match(False, has_same_terms, has_its_name, is_shared, path) if fits else None


def _keys(file: Decisions) -> set[str]:
    return {row.key for row in file.standing("model")}


def _key_of(folder: Path) -> str | None:
    with suppress(InputError, OSError):
        if (folder / "config.cfg").is_file():
            return read_object(folder / "meta.json").get("spacy_pu", {}).get(DECISIONS_KEY)
    return None
