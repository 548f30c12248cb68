"""Encode a tree's quantities visually: a branch's rows as its width, and a leaf's value as a fill and a bar."""

import re
from collections.abc import Mapping

from . import palette

MIN_EDGE_WIDTH, MAX_EDGE_WIDTH = 1.0, 14.0  # In points, for none and for all of the root's rows.
MIN_FILL_OPACITY, MAX_FILL_OPACITY = 0.12, 0.45  # Above this range, text loses contrast in the dark theme.
BAR_HEIGHT, BAR_INSET = 5, 4  # In points.

_NUMBER_PATTERN = re.compile(r"-?[\d.]+")
_EDGE_PATTERN = re.compile(r'(class="edge">\s*<path [^>]*?)d="([^"]+)"')
_NODE_PATTERN = re.compile(r'<g id="([^"]+)" class="node">.*?(?: d| points)="([^"]+)".*?(?=</a>)', re.S)


def compute_edge_width(size: float, root_size: float, rank_separation: float) -> float:
    """Return the width of the edge into a node. `size` and `root_size` are both row counts or both covers.

    Edges are narrower if `rank_separation`, in points, would make them overlap the boxes.
    """
    fraction = min(max(size / root_size, 0), 1) if root_size > 0 else 0
    return MIN_EDGE_WIDTH + (min(MAX_EDGE_WIDTH, 1.2 * rank_separation) - MIN_EDGE_WIDTH) * fraction


def get_sign_color(value: float) -> str:
    """Return the color of the binary class that `value` favors, or gray for 0."""
    return palette.get_class_color(int(value > 0)) if value else palette.MUTED


def build_leaf_attributes(value: float, bar_scale: float, fill_scale: float) -> dict[str, str]:
    """Return a leaf's Graphviz attributes. Each scale is the |value| at which its mark is largest.

    Graphviz ignores `bar`, which `add_leaf_bars` draws.
    """
    color, intensity = get_sign_color(value), abs(value) / (fill_scale or 1)
    opacity = MIN_FILL_OPACITY + (MAX_FILL_OPACITY - MIN_FILL_OPACITY) * intensity
    return {
        "color": color,
        "fillcolor": f"{color}{round(255 * opacity):02x}",
        "bar": f"{value / (bar_scale or 1):.3g}",
    }


def curve_edges(svg: str) -> str:
    """Replace each straight edge with a curve whose vertical ends are flush with its boxes at any width."""

    def curve_edge(match: re.Match[str]) -> str:
        x0, y0, *_, x1, y1 = map(float, _NUMBER_PATTERN.findall(match[2]))
        middle_y = (y0 + y1) / 2
        return f'{match[1]}d="M{x0:g},{y0:g}C{x0:g},{middle_y:g} {x1:g},{middle_y:g} {x1:g},{y1:g}"'

    return _EDGE_PATTERN.sub(curve_edge, svg)


def add_leaf_bars(svg: str, fractions_by_id: Mapping[str, float]) -> str:
    """Draw a bar from the center of each leaf's bottom side: left for a fraction of −1, and right for 1.

    The direction shows the sign without relying on color.
    """

    def add_bar(match: re.Match[str]) -> str:
        if not (fraction := fractions_by_id.get(match[1])):
            return match[0]
        coordinates = list(map(float, _NUMBER_PATTERN.findall(match[2])))
        left, right, bottom = min(coordinates[::2]), max(coordinates[::2]), max(coordinates[1::2])
        center, length = (left + right) / 2, abs(fraction) * ((right - left) / 2 - BAR_INSET)
        return (
            f'{match[0]}<rect class="leaf-bar" x="{center - length * (fraction < 0):.2f}" '
            f'y="{bottom - BAR_HEIGHT / 2:g}" width="{length:.2f}" height="{BAR_HEIGHT}" '
            f'fill="{get_sign_color(fraction)}"/>'
            f'<rect x="{center - 0.5:g}" y="{bottom - 3.5:g}" width="1" height="7" fill="currentColor"/>'
        )

    return _NODE_PATTERN.sub(add_bar, svg)
