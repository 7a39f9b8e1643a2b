"""What term_linker saves, as bytes or as a folder."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy

from spacy_pu.migrations import migrate_linker
from spacy_pu.pipeline.saved import reading_saved, upgraded
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.scoring import Scorer
from spacy_pu.terms.linking.spelling import TrigramIndex
from spacy_pu.terms.linking.words import WordModel

Settings = dict[str, Any]
_ARRAYS = ("rows", "concepts", "labels")


def to_bytes(cfg: Settings, concepts: Concepts) -> bytes:
    """Serialise the settings, the names, their graph and the fit as JSON."""
    return _json({"cfg": cfg, **_state(concepts)})


def from_bytes(data: bytes, lang: str, name: str) -> tuple[Settings, Concepts]:
    """Load what `to_bytes` gave for the component `name`."""
    with reading_saved(Path(name)):
        state = json.loads(data)
        return _restored(state.pop("cfg"), state, lang)


def to_disk(folder: Path, cfg: Settings, concepts: Concepts) -> None:
    """Write `cfg`, `names.json` and the two files of the index."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays: dict[str, Any] = {"keys": concepts.names.keys}
    rest = None
    if index := concepts.index:
        spelling = _fields(index.spelling, "grams")
        arrays |= {name: getattr(index, name) for name in _ARRAYS}
        arrays |= {f"spelling.{name}": array for name, array in spelling.items()}
        rest = _fields(index, *_ARRAYS) | {"words": _fields(index.words)}
        rest["spelling"] = index.spelling.grams
    (folder / "cfg").write_bytes(_json(cfg | {"has_index": True}))
    (folder / "names.json").write_bytes(_json(_state(concepts)))
    (folder / "index.json").write_bytes(_json(rest))
    numpy.savez(folder / "index.npz", allow_pickle=False, **arrays)


def from_disk(folder: Path, lang: str) -> tuple[Settings, Concepts]:
    """Load the folder that `to_disk` wrote."""
    with reading_saved(file := folder / "cfg"):
        cfg = json.loads(file.read_bytes())
    with reading_saved(file := folder / "names.json"):
        cfg, concepts = _restored(cfg, json.loads(file.read_bytes()), lang)
    if not cfg["has_index"]:
        return cfg, concepts
    with reading_saved(file := folder / "index.npz"), numpy.load(file) as saved:
        arrays = dict(saved)
        concepts.names.keys = arrays.pop("keys")
    with reading_saved(file := folder / "index.json"):
        if rest := json.loads(file.read_bytes()):
            rest |= {name: arrays.pop(name) for name in _ARRAYS}
            spelling = {name.removeprefix("spelling."): array for name, array in arrays.items()}
            rest["spelling"] = TrigramIndex(rest["spelling"], **spelling)
            concepts.index = NameIndex(**rest | {"words": WordModel(**rest["words"])})
    return cfg, concepts


def _state(concepts: Concepts) -> dict[str, Any]:
    names, scorer = _fields(concepts.names), _fields(concepts.scorer)
    return {"names": names, "hierarchy": concepts.own_hierarchy.to_json(), "scorer": scorer}


def _restored(cfg: Settings, state: dict[str, Any], lang: str) -> tuple[Settings, Concepts]:
    cfg = upgraded(cfg, "term_linker", migrate_linker, state)
    hierarchy = Hierarchy.from_json(state["hierarchy"])
    return cfg, Concepts(lang, Names(**state["names"]), hierarchy, Scorer(**state["scorer"]))


def _fields(instance: Any, *omitted: str) -> dict[str, Any]:
    return {f.name: getattr(instance, f.name) for f in fields(instance) if f.name not in omitted}


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()  # srsly would round the threshold
