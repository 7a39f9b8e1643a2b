"""The PRISMA 2020 flow diagram as SVG. The boxes and their wording follow the official template."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from spacy_pu.errors import InputError
from spacy_pu.io.pages import render
from spacy_pu.screening.project.results import Prisma

_LEFT, _TOP, _WIDTH, _GAP, _PADDING, _LINE_HEIGHT = 52, 56, 320, 36, 12, 18
_LINE_LENGTH = 39  # leaves room for a wider font than Arial
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class FullTextCounts(NamedTuple):
    """The counts after title and abstract screening, which only the reviewer knows.

    excluded: a line for each reason, such as "Wrong population (n = 4)".
    """

    unretrieved: int | None = None
    excluded: Sequence[str] = ()
    studies: int | None = None
    reports: int | None = None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read the project's setting, which may also be empty or free text."""
        try:
            return cls(**json.loads(text))
        except (ValueError, TypeError):
            return cls()

    def to_json(self, prisma: Prisma) -> str:
        """Return the project's setting, unless the counts cannot follow those of the screening."""
        if any((count or 0) < 0 for count in (self.unretrieved, self.studies, self.reports)):
            raise InputError("A count is below 0.", "Correct it, or leave it out.")
        if (self.unretrieved or 0) > prisma.included:
            cause = f"More reports are not retrieved than the {prisma.included:,} that were sought."
            raise InputError(cause, "Correct the count, or leave it out.")
        lines = self.excluded.splitlines() if isinstance(self.excluded, str) else self.excluded
        return json.dumps(self._asdict() | {"excluded": list(filter(None, map(str.strip, lines)))})

    def assessed(self, prisma: Prisma) -> int | None:
        """The number of reports assessed for eligibility, if it is known."""
        if self.unretrieved is None or self.unretrieved > prisma.included:
            return None
        return prisma.included - self.unretrieved

    def reports_left(self, prisma: Prisma) -> int | None:
        """The number of included reports that the other counts imply, if they are all known."""
        counts = [re.search(r"(\d[\d,]{0,9})\W*$", line) for line in self.excluded]
        if (assessed := self.assessed(prisma)) is None or not all(counts):
            return None
        excluded = sum(int(count[1].replace(",", "")) for count in counts if count)
        return assessed - excluded + prisma.other_methods


@dataclass(frozen=True)
class Box:
    """A box of the diagram. `lines` are (text, is_indented) pairs."""

    x: int
    y: int
    height: int
    lines: list[tuple[str, bool]]


def flow_diagram(prisma: Prisma, full_text: FullTextCounts) -> str:
    """Return an SVG document. A count that is not known is left blank."""
    rows: list[list[Box]] = []
    y = _TOP
    for row in _rows(prisma, full_text):
        cells = [_wrapped(items) for items in row]
        height = 2 * _PADDING + _LINE_HEIGHT * max(2 if rows else 4, *map(len, cells))
        lefts = range(_LEFT, _LEFT + len(cells) * (_WIDTH + _GAP), _WIDTH + _GAP)
        rows.append([Box(x, y, height, lines) for x, lines in zip(lefts, cells, strict=True)])
        y += height + _GAP
    return render("prisma.svg", rows=rows, width=_WIDTH, padding=_PADDING, line_height=_LINE_HEIGHT)


def _rows(prisma: Prisma, full_text: FullTextCounts) -> list[list[list[str]]]:
    """Return each row's boxes, as lists of items. An item that starts with a tab is indented."""
    unread = "Records marked as ineligible by automation tools"
    identified = [
        [
            _counted("Records identified", prisma.identified)
            + (", from:" if prisma.sources else ""),
            *(_counted(f"\t{name}", number) for name, number in prisma.sources),
        ],
        [
            "Records removed before screening:",
            _counted("\tDuplicate records removed", prisma.duplicates),
            _counted(
                f"\t{unread if prisma.stopped else 'Records not screened'}", prisma.not_screened
            ),
        ],
    ]
    if prisma.other_methods:
        known = _counted("\tRelevant records known beforehand", prisma.other_methods)
        identified.append(["Records identified from:", known])
    excluded = [_counted("Records excluded", prisma.excluded)]
    if any(reason for reason, _ in prisma.reasons):
        excluded += [
            _counted(f"\t{reason or 'No reason given'}", n) for reason, n in prisma.reasons
        ]
    if prisma.awaiting:
        excluded.append(_counted("Records awaiting a decision", prisma.awaiting))
    unretrieved, assessed = full_text.unretrieved, full_text.assessed(prisma)
    reasons = [f"\t{line}" for line in full_text.excluded or [_counted("Reason", None)]]
    return [
        identified,
        [[_counted("Records screened", prisma.screened)], excluded],
        [
            [_counted("Reports sought for retrieval", prisma.included)],
            [_counted("Reports not retrieved", unretrieved)],
        ],
        [[_counted("Reports assessed for eligibility", assessed)], ["Reports excluded:", *reasons]],
        [
            [
                _counted("Studies included in review", full_text.studies),
                _counted("Reports of included studies", full_text.reports),
            ]
        ],
    ]


def _counted(text: str, number: int | None) -> str:
    return f"{text} (n\xa0=\xa0{'___' if number is None else format(number, ',')})"


def _wrapped(items: list[str]) -> list[tuple[str, bool]]:
    lines = []
    for item in items:
        text = _NOT_IN_XML.sub(" ", item).strip()
        # SVG does not wrap text, so the length of a line is estimated from its wide letters.
        wide = sum(unicodedata.east_asian_width(c) in "WF" or c.isupper() / 2 for c in text)
        length = int(_LINE_LENGTH * 1.05 / (1 + wide / max(1, len(text))))
        lines += [(line, item.startswith("\t")) for line in textwrap.wrap(text, length)]
    return lines
