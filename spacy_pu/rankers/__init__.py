"""Document rankers. Importing this package registers them all.

Each is registered as `spacy_pu.NAME_ranker.vN`. One that ranks differently gets the next version,
which the short name then means, and `migrations.py` converts the pipelines that were saved with the
older one.
"""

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
