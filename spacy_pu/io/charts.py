"""The geometry of the charts in pages and reports, which the templates draw as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy

_CURVE_POINTS = 60
_BINS = 60
_MAX_TICKS = 6


@dataclass(frozen=True)
class Chart:
    """Points, whose positions run from 0 to 1 on both axes, and the values that those span."""

    points: list[tuple[float, float]]
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def position(self, x: float) -> float:
        """Return the position of a value on the x axis."""
        return (x - self.x_range[0]) / (self.x_range[1] - self.x_range[0] or 1)

    @staticmethod
    def ticks(end: int) -> list[tuple[float, int]]:
        """Return the position and value of a few round numbers, on an axis from 0 to `end`."""
        steps = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
        step = next(step for step in steps if end / step <= _MAX_TICKS)
        return [(value / end, value) for value in range(0, end + 1, step)]


def count_curve(corners: Sequence[tuple[int, int]], remaining: int) -> Chart:
    """Chart one count against another, with room on the x axis for `remaining` more."""
    last_x, last_y = corners[-1] if corners else (0, 0)
    width, height = max(1, last_x + remaining), max(5, math.ceil(last_y * 1.1))
    points = [(x / width, y / height) for x, y in corners or [(0, 0)]]
    return Chart(points, (0, width), (0, height))


def curve(values: Sequence[float], first_step: int = 0) -> Chart:
    """Chart the means over runs of steps, since a single batch is mostly noise."""
    parts = numpy.array_split(numpy.array(values or [0.0]), min(_CURVE_POINTS, len(values) or 1))
    means = numpy.array([part.mean() for part in parts])
    low, high = min(0.0, means.min()), float(means.max())
    heights = (means - low) / (high - low or 1)
    points = list(zip(numpy.linspace(0, 1, len(means)).tolist(), heights.tolist(), strict=True))
    return Chart(points, (first_step, first_step + len(values)), (low, high))


def histogram(values: numpy.ndarray, also_spanning: Sequence[float]) -> Chart:
    """Chart counts on a log scale, as the few high scores are the ones that matter."""
    everything = numpy.append(values, also_spanning)
    counts, edges = numpy.histogram(values, _BINS, (everything.min(), everything.max()))
    heights = numpy.log1p(counts) / numpy.log1p(counts.max())
    points = [(at / _BINS, height) for at, height in enumerate(heights.tolist())]
    return Chart(points, (edges[0], edges[-1]), (0, int(counts.max())))
