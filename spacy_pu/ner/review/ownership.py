"""Pairing a pipeline with its file of decisions, whatever either is named.

A review adds a row to the file, and puts that row's key in the pipeline's meta.
"""

from contextlib import closing, suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from spacy_pu.errors import InputError, warn
from spacy_pu.io.database import new_key
from spacy_pu.io.jsonl import read_object
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.ner.review.saved_model import DECISIONS_KEY, SavedModel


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
    file = Decisions(given or _own_file(model))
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


def _own_file(model: SavedModel) -> Path:
    folder = model.folder.resolve()
    named = folder.with_name(f"{folder.name}.decisions")
    numbered = (folder.with_name(f"{folder.name}.{number}.decisions") for number in count(2))
    unused = next(path for path in numbered if not path.exists()) if named.exists() else named
    others = {_key_of(other) for other in folder.parent.iterdir() if other.resolve() != folder}
    files = (path for path in folder.parent.glob("*.decisions") if path.is_file())
    matches = (_match(model, path, named, others) for path in files)
    best = max(filter(None, matches), default=None)
    if best is None:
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
    with closing(Decisions(best.path)) as original:
        original.backup(unused)
    with closing(Decisions(unused)) as copy:
        while copy.undo("model"):
            pass
    return unused


def _match(model: SavedModel, path: Path, named: Path, others: set[str | None]) -> _Match | None:
    """None if the file is not this pipeline's. One without its key is known by what it holds."""
    key, has_its_name = model.own_meta.get(DECISIONS_KEY), path == named
    try:
        file = Decisions(path)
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
