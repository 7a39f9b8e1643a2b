"""Document rankers. Importing this package registers them all."""

from spacy_pu.migrations import register_retired_rankers
from spacy_pu.rankers import bm25, fused, lexical, nnpu, pude_em, pude_kde, vpu  # noqa: F401
from spacy_pu.rankers.base import Items, Ranker, State

__all__ = ["Items", "Ranker", "State"]

register_retired_rankers(
    fused.FusedRanker,
    nnpu=nnpu.NnpuRanker,
    vpu=vpu.VpuRanker,
    pude_kde=pude_kde.PudeKdeRanker,
    pude_em=pude_em.PudeEmRanker,
)
