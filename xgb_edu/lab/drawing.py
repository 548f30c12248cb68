"""Trees and gain curves as SVG. The standalone checker has no plotting library."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from .trees import is_split, read_weight
from .values import read_numbers

EXPECTED_COLOR, ACTUAL_COLOR, MUTED_COLOR = "#2f8fd6", "#e0531b", "#8b8f99"
WIDTH, LEVEL_HEIGHT, BOX_HEIGHT, MAX_DRAWN_DEPTH = 440, 62, 28, 3


class GainCurve(NamedTuple):
    label: str
    color: str
    gains: Sequence[float]
    chosen_threshold: float | None


def _render_text(x: float, y: float, text: str, anchor: str = "middle", color: str = "currentColor") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{color}">{escape(text)}</text>'


def _render_svg(height: float, description: str, elements: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" '
        f'aria-label="{escape(description)}" font-size="15" style="max-width: 100%">{"".join(elements)}</svg>'
    )


def read_split(node: Any, feature_count: int) -> tuple[int, float] | None:
    """Return the feature and threshold of `node`, or None if it is not a valid split."""
    numbers = read_numbers([node["feature"], node["threshold"]], (2,)) if is_split(node) else None
    if numbers is None or numbers[0] not in range(feature_count):
        return None
    return int(numbers[0]), float(numbers[1])


def render_tree(tree: Any, title: str, feature_names: Sequence[str], marked_path: str | None = None) -> str:
    """Draw `tree`, which may be malformed, and outline the node at `marked_path`."""
    labels, leaf_paths = {}, []

    def collect_labels(node: Any, path: str) -> None:
        split, weight = read_split(node, len(feature_names)), read_weight(node)
        if split and len(path) < MAX_DRAWN_DEPTH:
            labels[path] = f"{feature_names[split[0]]} < {split[1]:.4g}"
            collect_labels(node["left"], path + "L")
            collect_labels(node["right"], path + "R")
        else:
            labels[path] = "…" if split else "?" if weight is None else f"{weight + 0.0:.4g}"
            leaf_paths.append(path)

    def locate_node(path: str) -> tuple[float, float]:
        columns = [index + 0.5 for index, leaf_path in enumerate(leaf_paths) if leaf_path.startswith(path)]
        return WIDTH * sum(columns) / len(columns) / len(leaf_paths), 46 + LEVEL_HEIGHT * len(path)

    collect_labels(tree, "")
    elements = [_render_text(WIDTH / 2, 18, title)]
    for path, label in labels.items():
        (x, y), (parent_x, parent_y) = locate_node(path), locate_node(path[:-1])
        if path:
            line = f"M{parent_x:.1f} {parent_y + BOX_HEIGHT / 2} L{x:.1f} {y - BOX_HEIGHT / 2}"
            elements.append(f'<path d="{line}" stroke="{MUTED_COLOR}"/>')
        color, stroke_width = (ACTUAL_COLOR, 3) if path == marked_path else (MUTED_COLOR, 1)
        box_width = 7.5 * len(label) + 14
        elements += [
            f'<rect x="{x - box_width / 2:.1f}" y="{y - BOX_HEIGHT / 2}" width="{box_width}" height="{BOX_HEIGHT}" '
            f'rx="{12 if path in leaf_paths else 3}" fill="none" stroke="{color}" stroke-width="{stroke_width}"/>',
            _render_text(x, y + 5, label),
        ]
    return _render_svg(66 + LEVEL_HEIGHT * max(map(len, labels)), title, elements)


def render_gain_curves(feature_name: str, thresholds: Sequence[float], curves: Sequence[GainCurve]) -> str:
    """Plot each curve over `thresholds`, with a vertical line at its chosen threshold. Later curves are dashed."""
    left, right, top, bottom = 76, WIDTH - 24, 40, 190
    gains = np.array([0.0, *(gain for curve in curves for gain in curve.gains)])
    low, high = gains[np.isfinite(gains)].min(), gains[np.isfinite(gains)].max()

    def scale_x(threshold: float) -> float:
        return float(np.interp(threshold, [min(thresholds), max(thresholds)], [left + 12, right - 12]))

    def scale_y(gain: float) -> float:
        return bottom - (bottom - top) * (gain - low) / (high - low or 1)

    elements = [
        f'<path d="M{left} {top} V{bottom} H{right}" fill="none" stroke="{MUTED_COLOR}"/>',
        f'<path d="M{left} {scale_y(0):.1f} H{right}" stroke="{MUTED_COLOR}"/>',
        _render_text(right + 6, scale_y(0) + 5, "0", "start"),
        _render_text(left - 6, 18, "gain", "end"),
        _render_text((left + right) / 2, bottom + 38, f"threshold on {feature_name}"),
        *(
            _render_text(
                left - 6, scale_y(gain) + 5, f"{gain:.0f}" if 999 < abs(gain) < 1e7 else f"{gain:.3g}", "end"
            )
            for gain in (low, high)
        ),
        *(_render_text(scale_x(x), bottom + 20, f"{x:.4g}") for x in (min(thresholds), max(thresholds))),
    ]
    for index, curve in enumerate(curves):
        points = [
            (scale_x(x), scale_y(curve.gains[position]))
            for position, x in enumerate(thresholds)
            if np.isfinite(curve.gains[position])
        ]
        style = f'fill="none" stroke="{curve.color}" stroke-dasharray="{"6 5" if index else "none"}"'
        coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        elements.append(f'<polyline points="{coordinates}" {style} stroke-width="{2 if index else 3}"/>')
        elements += [
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{2.5 if index else 4}" fill="{curve.color}"/>'
            for x, y in points
        ]
        if curve.chosen_threshold is not None and np.isfinite(curve.chosen_threshold):
            elements.append(
                f'<path d="M{scale_x(curve.chosen_threshold):.1f} {top - 10} V{bottom}" {style}/>'
            )
        elements.append(_render_text(left + 30 + 130 * index, 18, curve.label, "start", curve.color))
    return _render_svg(bottom + 46, f"The gain of each threshold on {feature_name}", elements)
