"""The geometry of the recall curve, which templates/screening/progress.html draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from spacy_pu.screening.project.results import Forecast

_MAX_TICKS = 6


@dataclass(frozen=True)
class Curve:
    """Positions run from 0 to 1 on both axes. A tick is a position and its value.

    forecast: the range of the x axis in which the stopping test is expected to pass.
    """

    points: list[tuple[float, float]]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]
    forecast: tuple[float, float] | None


def draw_curve(corners: Sequence[tuple[int, int]], unread: int, forecast: Forecast) -> Curve:
    """`corners` are (read, included) pairs. The x axis spans all that there is to read."""
    read, included = corners[-1] if corners else (0, 0)
    width, height = max(1, read + unread), max(5, math.ceil(included * 1.1))
    expected = None
    if forecast.low is not None and forecast.high:
        expected = min(1, (read + forecast.low) / width), min(1, (read + forecast.high) / width)
    points = [(x / width, y / height) for x, y in corners or [(0, 0)]]
    return Curve(points, _ticks(width), _ticks(height), expected)


def _ticks(end: int) -> list[tuple[float, int]]:
    steps = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    step = next(step for step in steps if end / step <= _MAX_TICKS)
    return [(value / end, value) for value in range(0, end + 1, step)]
