"""What distant_ruler saves, as bytes or as a folder."""

import hashlib
import json
import marshal
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import srsly

from spacy_pu.io.jsonl import read_objects, write_jsonl
from spacy_pu.io.text import TextFile
from spacy_pu.migrations import migrate_ruler
from spacy_pu.pipeline.saved import damaged_file, reading_saved, upgraded
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.origin import Origin
from spacy_pu.terms.term import Term


class RulerState(NamedTuple):
    """A ruler's `cfg`, its listed terms, the names that are left out, the graph and origin."""

    cfg: dict[str, Any]
    terms: list[Term]
    excluded: list[Term]
    hierarchy: Hierarchy
    origin: Origin

    def digest(self) -> str:
        """A hash that differs wherever the state does. It is quicker than hashing `to_bytes`."""
        terms = list(map(tuple, self.terms)), list(map(tuple, self.excluded))
        # Later versions of marshal depend on which strings are the same object.
        state = marshal.dumps((json.dumps(self.cfg), terms, self.hierarchy.to_json()), 2)
        return hashlib.sha256(state).hexdigest()

    def to_bytes(self) -> bytes:
        """Serialise the state as JSON."""
        patterns = list(map(term_to_pattern, self.terms))
        state = {"cfg": self.cfg, "patterns": patterns, "origin": self.origin.to_json(self.terms)}
        return srsly.json_dumps(state | self._graph()).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Load what `to_bytes` gave."""
        state = srsly.json_loads(data)
        cfg = upgraded(state["cfg"], "distant_ruler", migrate_ruler)
        terms = list(map(term_from_pattern, state["patterns"]))
        origin = Origin.from_json(state.get("origin", {}), terms)
        return cls(cfg, terms, *_from_graph(state), origin)

    def to_disk(self, folder: Path) -> None:
        """Write `cfg`, `patterns.jsonl` and, where there is one, `graph.json` and `origin.json`."""
        folder.mkdir(parents=True, exist_ok=True)
        srsly.write_json(folder / "cfg", self.cfg)
        write_patterns(folder / "patterns.jsonl", self.terms)
        if self.cfg.get("has_graph"):
            (folder / "graph.json").write_bytes(srsly.json_dumps(self._graph()).encode())
        if self.cfg.get("has_origin"):
            (folder / "origin.json").write_text(json.dumps(self.origin.to_json(self.terms)))

    @classmethod
    def from_disk(cls, folder: Path) -> Self:
        """Load the folder that `to_disk` wrote, and refuse one that is not whole."""
        with reading_saved(path := folder / "cfg"):
            cfg = upgraded(srsly.read_json(path), "distant_ruler", migrate_ruler)
            has_graph, count = cfg.get("has_graph"), cfg["pattern_count"]
        with reading_saved(path := folder / "graph.json"):
            graph = _from_graph(srsly.json_loads(path.read_bytes()) if has_graph else {})
        if len(terms := list(read_patterns(path := folder / "patterns.jsonl"))) < count:
            raise damaged_file(path, f"it holds {len(terms):,} of {count:,} terms")
        with reading_saved(path := folder / "origin.json"):
            saved = json.loads(path.read_bytes()) if cfg.get("has_origin") else {}
            return cls(cfg, terms, *graph, Origin.from_json(saved, terms))

    def _graph(self) -> dict[str, Any]:
        excluded = [(term.text, term.id) for term in self.excluded]
        return {"excluded": excluded, "hierarchy": self.hierarchy.to_json()}


def write_patterns(path: Path, terms: Iterable[Term]) -> None:
    """Write terms as entity_ruler's patterns."""
    write_jsonl(path, map(term_to_pattern, terms))


def read_patterns(path: Path) -> Iterator[Term]:
    """Read what `write_patterns` wrote."""
    return (term_from_pattern(pattern) for _, pattern in read_objects(TextFile(path)))


def _from_graph(graph: Any) -> tuple[list[Term], Hierarchy]:
    excluded = [Term(text, "", id_, excluded=True) for text, id_ in graph.get("excluded", ())]
    return excluded, Hierarchy.from_json(graph.get("hierarchy", {}))
