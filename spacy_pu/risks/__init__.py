"""Token-level risks. Importing this package registers them all."""

from spacy_pu.risks import bert_es, bnpu, cmpu, conf_mpu, cross_entropy, mpn, mpu, top_neg  # noqa: F401
from spacy_pu.risks.base import Risk, TokenBatch

__all__ = ["Risk", "TokenBatch"]
