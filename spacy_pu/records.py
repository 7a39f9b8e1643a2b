"""Plain values that pass between the readers, the algorithms and the pipeline."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Term(NamedTuple):
    text: str
    label: str
    id: str = ""
    case: str = ""  # overrides the matcher's case rule for this term
    rejected: bool = False  # the user says that this text is not a name of this label
    suggested: bool = False  # a model found it, and the user accepted it


class Mention(NamedTuple):
    """A labelled stretch of a text, in characters, the end exclusive."""

    start: int
    end: int
    label: str


@dataclass
class Document:
    """One input document. `words` and `spaces` are set where the file fixes the tokens.

    `rejected` spans are known not to be entities of their label. If the document is `complete`,
    neither is anything else outside its `mentions`.
    """

    text: str
    words: list[str] | None = None
    spaces: list[bool] | None = None
    mentions: list[Mention] = field(default_factory=list)
    rejected: list[Mention] = field(default_factory=list)
    complete: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    line: int | None = None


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
