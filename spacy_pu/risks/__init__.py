"""Token-level risks. Importing this package registers them all."""

from spacy_pu.risks import pu, supervised  # noqa: F401
from spacy_pu.risks.base import Risk, TokenBatch

__all__ = ["Risk", "TokenBatch"]
