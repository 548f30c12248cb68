"""Coordinates in the diagram. Each is a percentage of its part's width or height, so a part fits any size."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

type Point = tuple[float, float]

LINE_OFFSET = 0.74  # A row's line is at this fraction of its height, below its numbers.


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def from_values(cls, values: Iterable[float], is_symmetric: bool = False) -> Scale:
        limits = list(values)
        if is_symmetric:
            limits += [-value for value in limits]
        low, high = min(limits), max(limits)
        return cls(low, high) if low < high else cls(low - abs(low) - 1, high + abs(high) + 1)

    def to_percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)

    def format_span(self, start: float, end: float) -> str:
        """Return the CSS declarations of a bar from `start` to `end`."""
        left, right = sorted((self.to_percent(start), self.to_percent(end)))
        return f"left: {left}%; width: {right - left:.1f}%"


def compute_line_position(slot: float, row_count: int) -> float:
    return round(100 * (slot + LINE_OFFSET) / row_count, 2)


def format_curve(points: Sequence[Point]) -> str:
    """Return the SVG path through `points` that is horizontal at each of them."""
    segments = (
        f"C{(x0 + x1) / 2:.1f} {y0:.2f} {(x0 + x1) / 2:.1f} {y1:.2f} {x1:.1f} {y1:.2f}"
        for (x0, y0), (x1, y1) in pairwise(points)
    )
    return f"M{points[0][0]:.1f} {points[0][1]:.2f}{''.join(segments)}"
