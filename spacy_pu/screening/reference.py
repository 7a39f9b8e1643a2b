"""One bibliographic record."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Reference:
    """One bibliographic record, with its fields as the file had them.

    `decision` and `screened_order` are set only in a ranking that comes back for another round.
    """

    title: str
    abstract: str
    doi: str
    year: str
    fields: dict[str, Any]
    dialect: str  # "ris" or "nbib" if the fields are that format's tags
    source: str
    decision: bool | None = None
    screened_order: int | None = None
    earlier_rank: int | None = None

    @property
    def text(self) -> str:
        return "\n".join(part for part in (self.title, self.abstract) if part)
