"""The PRISMA 2020 flow diagram as SVG. Its boxes and wording follow the official templates."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from spacy_pu.io.pages import render
from spacy_pu.screening.project.results import Flow, Prisma, Studies, TypedCounts

_LEFT, _TOP, _WIDTH, _GAP, _PADDING, _LINE_HEIGHT = 52, 56, 300, 36, 12, 18
_LINE_LENGTH = 36  # leaves room for a wider font than Arial
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_KINDS = {"database": "Databases", "register": "Registers"}
_KINDS |= {"citation search": "Citation searching", "other": "Other sources"}
_INCLUDED_ROW = 4

Cell = tuple[int, int]  # a row and a column
Items = list[str]  # one that starts with a tab is indented


class Box(NamedTuple):
    """A box of the diagram. `lines` are (text, is_indented) pairs."""

    x: int
    y: int
    height: int
    lines: list[tuple[str, bool]]


def flow_diagram(prisma: Prisma) -> str:
    """Return an SVG document. The counts of a full-text stage that has not begun are left blank."""
    main = int(prisma.previous is not None)
    other = main + 2 if prisma.other.identified else None
    wrapped = {cell: _wrapped(items) for cell, items in _cells(prisma, main, other).items()}
    heights = [
        2 * _PADDING + _LINE_HEIGHT * max(4 if row == 0 else 2, *lengths)
        for row in range(max(wrapped)[0] + 1)
        for lengths in [[len(lines) for (at, _), lines in wrapped.items() if at == row]]
    ]
    tops = list(accumulate((height + _GAP for height in heights), initial=_TOP))
    boxes = {
        (row, column): Box(_LEFT + column * (_WIDTH + _GAP), tops[row], heights[row], lines)
        for (row, column), lines in wrapped.items()
    }
    new = "new " * main
    headings = [("Previous studies", 0, 1, False)] * main
    headings.append((f"Identification of {new}studies via databases and registers", main, 2, True))
    if other:
        headings.append((f"Identification of {new}studies via other methods", other, 2, False))
    return render(
        "prisma.svg",
        boxes=list(boxes.values()),
        column=[box for (_, at), box in sorted(boxes.items()) if at == main],
        headings=[
            (text, boxes[0, at].x, span * (_WIDTH + _GAP) - _GAP, is_main)
            for text, at, span, is_main in headings
        ],
        arrows=list(_arrows(boxes, main, other)),
        width=_WIDTH,
        padding=_PADDING,
        line_height=_LINE_HEIGHT,
    )


def _cells(prisma: Prisma, main: int, other: int | None) -> dict[Cell, Items]:
    """Return the boxes. `main` and `other` are the first columns of the two flows."""
    flows = [(prisma, main), *[(prisma.other, other)] * bool(other)]
    has_begun = any(flow.not_assessed < flow.included for flow, _ in flows)
    has_begun |= not any(flow.included for flow, _ in flows) and prisma.stopped
    cells: dict[Cell, Items] = {}
    for flow, column in flows:
        typed = None if has_begun else (flow is prisma and prisma.typed) or TypedCounts()
        rows = [*_screening(flow, prisma.stopped), *_full_text(flow, typed)]
        if flow is not prisma and not any(flow.kinds):
            rows[0][1] = rows[1][0] = rows[1][1] = []  # only seeds, which are not screened
        for row, pair in enumerate(rows):
            cells |= {(row, (column or 0) + at): items for at, items in enumerate(pair) if items}
    is_known = has_begun or prisma.typed
    new, total = (one if is_known else Studies(None, None) for one in (prisma.new, prisma.total))
    if prisma.previous is None:
        labels = "Studies included in review", "Reports of included studies"
        return cells | {(_INCLUDED_ROW, main): list(map(_counted, labels, new))}
    for cell, counts, *texts in [
        (
            (0, 0),
            prisma.previous,
            "Studies included in previous version of review",
            "Reports of studies included in previous version of review",
        ),
        (
            (_INCLUDED_ROW, main),
            new,
            "New studies included in review",
            "Reports of new included studies",
        ),
        (
            (_INCLUDED_ROW + 1, main),
            total,
            "Total studies included in review",
            "Reports of total included studies",
        ),
    ]:
        cells[cell] = list(map(_counted, texts, counts))
    return cells


def _screening(flow: Flow, has_stopped: bool) -> list[list[Items]]:
    identified = [_counted("Records identified", flow.identified) + ", from:" * bool(flow.sources)]
    for kind in filter(flow.kinds.get, (*_KINDS, "")):
        sources = flow.kinds[kind]
        identified += [_counted(_KINDS[kind], sum(sources.values()))] if kind else []
        identified += [_counted("\t" * bool(kind) + name, n) for name, n in sources.items()]
    unread = "marked as ineligible by automation tools" if has_stopped else "not screened"
    removed = [
        "Records removed before screening:",
        _counted("\tDuplicate records removed", flow.duplicates),
        _counted(f"\tRecords {unread}", flow.not_screened),
    ]
    excluded = [_counted("Records excluded", flow.excluded)]
    if any(reason for reason, _ in flow.reasons):
        excluded += _reasons(flow.reasons)
    if flow.awaiting:
        excluded.append(_counted("Records awaiting a decision", flow.awaiting))
    return [[identified, removed], [[_counted("Records screened", flow.screened)], excluded]]


def _full_text(flow: Flow, typed: TypedCounts | None) -> list[list[Items]]:
    missing, assessed = (flow.not_retrieved, flow.assessed) if typed is None else (None, None)
    excluded = ["Reports excluded:", *_reasons(flow.reports_excluded)]
    waiting = [_counted("Reports awaiting assessment", flow.not_assessed)] * bool(flow.not_assessed)
    if typed is not None:
        missing, waiting = typed.unretrieved, []
        assessed = None if missing is None or missing > flow.included else flow.included - missing
        excluded += [f"\t{line}" for line in typed.excluded or [_counted("Reason", None)]]
    return [
        [
            [_counted("Reports sought for retrieval", flow.included)],
            [_counted("Reports not retrieved", missing), *waiting],
        ],
        [
            [_counted("Reports assessed for eligibility", assessed)],
            excluded if excluded[1:] else [_counted("Reports excluded", 0)],
        ],
    ]


def _arrows(boxes: dict[Cell, Box], main: int, other: int | None) -> Iterator[str]:
    """Yield SVG paths: down each flow, to its side boxes, and in from the outer columns."""

    def foot(box: Box) -> str:
        return f"M{box.x + _WIDTH // 2} {box.y + box.height}"

    def middle(box: Box) -> int:
        return box.y + box.height // 2

    for column in (main, other) if other else [main]:
        rows = sorted(row for row, at in boxes if at == column)
        for upper, lower in pairwise(boxes[row, column] for row in rows):
            yield f"{foot(upper)}V{lower.y}"
        for row in rows:
            if side := boxes.get((row, column + 1)):
                yield f"M{side.x - _GAP} {middle(side)}H{side.x}"
    if other:
        included = boxes[_INCLUDED_ROW, main]
        yield f"{foot(boxes[_INCLUDED_ROW - 1, other])}V{middle(included)}H{included.x + _WIDTH}"
    if main:
        total = boxes[_INCLUDED_ROW + 1, main]
        yield f"{foot(boxes[0, 0])}V{middle(total)}H{total.x}"


def _reasons(reasons: Sequence[tuple[str, int]]) -> Items:
    return [_counted(f"\t{reason or 'No reason given'}", number) for reason, number in reasons]


def _counted(text: str, number: int | None) -> str:
    return f"{text} (n\xa0=\xa0{'___' if number is None else format(number, ',')})"


def _wrapped(items: Items) -> list[tuple[str, bool]]:
    lines = []
    for item in items:
        text = _NOT_IN_XML.sub(" ", item).strip()
        # SVG does not wrap text, so the length of a line is estimated from its wide letters.
        wide = sum(unicodedata.east_asian_width(c) in "WF" or c.isupper() / 2 for c in text)
        length = int(_LINE_LENGTH * 1.05 / (1 + wide / max(1, len(text))))
        lines += [(line, item.startswith("\t")) for line in textwrap.wrap(text, length)]
    return lines
