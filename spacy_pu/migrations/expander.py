"""Opening a doc_expander of format 1 or 2.

Its config may name a retired ranker, which spaCy looks up before the pipe exists.
"""

from functools import partial
from typing import Any

import numpy
from spacy.util import registry

_PUDE_WEIGHT = 0.375
_ON_VECTORS = ("nnpu", "vpu", "pude_kde", "pude_em")


def migrate_expander(cfg: dict[str, Any], state: dict[str, numpy.ndarray], ranker: Any) -> None:
    """Rewrite a built-in ranker's arrays in place. A short name may stand for either version."""
    if not state:
        return
    if isinstance(ranker, _present("fused")):
        if "density_moments" in state:
            _migrate_first_fused(state, _PUDE_WEIGHT if ranker.ridge_weight else ranker.pude_weight)
        else:
            state["weights"] = numpy.array([0.6, 0.6, 0.25, 0.5, 0])
            state["moments"] = numpy.column_stack([state["moments"], [0, 1]])
    elif isinstance(ranker, tuple(map(_present, _ON_VECTORS))):
        state["view.topic_weight"] = numpy.array(2 * ("view.idf" in state), dtype="float32")


def _migrate_first_fused(state: dict[str, numpy.ndarray], pude_weight: float) -> None:
    """It had an SVM and puDE, and no topics."""
    for name in [name for name in state if name.startswith("density.")]:
        state[name.replace("density.", "pude.")] = state.pop(name)
    moments: Any = [state.pop("words_moments"), *[(0, 1)] * 3, state.pop("density_moments")]
    state |= {
        "features": state.pop("words.features"),
        "idf": state.pop("words.idf"),
        "word_weights": state.pop("words.weights"),
        "pude.view.topic_weight": numpy.array(0),
        "topics.columns": numpy.zeros(0, dtype=int),
        "topics.directions": numpy.zeros((0, 0)),
        "topics.centre": numpy.zeros(0),
        "topic_weights": numpy.zeros(0),
        "relevant_topics": numpy.zeros((1, 0)),
        "weights": numpy.array([1 - pude_weight, 0, 0, 0, pude_weight]),
        "moments": numpy.column_stack(moments),
    }


def _present(name: str) -> Any:
    return registry.misc.get(f"spacy_pu.{name}_ranker.v2")


def register_retired_rankers(fused: Any, **on_vectors: Any) -> None:
    """Make each retired name mean its successor's class, with the settings that match."""

    @registry.misc("spacy_pu.fused_ranker.v1")
    def first_fused(density_weight: float = _PUDE_WEIGHT) -> Any:
        return fused(1 - density_weight, 0, 0, 0, pude_weight=density_weight)

    for name, successor in on_vectors.items():
        first: Any = partial(successor, topic_weight=0)
        first.__name__ = name  # spaCy's validation reads it
        registry.misc(f"spacy_pu.{name}_ranker.v1")(first)
