"""Token-level risks. Importing this package registers them all.

A built-in risk is a class that is registered as `spacy_pu.NAME_risk.v1` and listed in
`pyproject.toml`. The contract test then checks its gradient.
"""

from spacy_pu.risks import pu, supervised  # noqa: F401
from spacy_pu.risks.base import Risk, TokenBatch

__all__ = ["Risk", "TokenBatch"]
