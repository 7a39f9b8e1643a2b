"""The geometry of two small charts, which templates/parts.html draws as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy

_CURVE_POINTS = 60
_BINS = 60


@dataclass(frozen=True)
class Chart:
    """Positions run from 0 to 1 on both axes."""

    points: list[tuple[float, float]]
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def position(self, x: float) -> float:
        return (x - self.x_range[0]) / (self.x_range[1] - self.x_range[0] or 1)


def curve(values: Sequence[float], first_step: int = 0) -> Chart:
    """Means over runs of steps, since a single batch is mostly noise."""
    parts = numpy.array_split(numpy.array(values or [0.0]), min(_CURVE_POINTS, len(values) or 1))
    means = numpy.array([part.mean() for part in parts])
    low, high = min(0.0, means.min()), float(means.max())
    heights = (means - low) / (high - low or 1)
    points = list(zip(numpy.linspace(0, 1, len(means)).tolist(), heights.tolist(), strict=True))
    return Chart(points, (first_step, first_step + len(values)), (low, high))


def histogram(values: numpy.ndarray, also_spanning: Sequence[float]) -> Chart:
    """Heights are on a log scale, as the few high scores are the ones that matter."""
    everything = numpy.append(values, also_spanning)
    counts, edges = numpy.histogram(values, _BINS, (everything.min(), everything.max()))
    heights = numpy.log1p(counts) / numpy.log1p(counts.max())
    points = [(at / _BINS, height) for at, height in enumerate(heights.tolist())]
    return Chart(points, (edges[0], edges[-1]), (0, int(counts.max())))
