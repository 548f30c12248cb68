"""Plot a node's rows above its gain curve, on a shared x axis."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, TransformedBbox
from numpy.typing import NDArray

from ..analysis import Lesson
from ..engine.node import Node
from ..engine.sweep import Sweep
from ..formatting.notation import symbols
from . import canvas, marks, palette, selection
from .feature_axis import FeatureAxis
from .names import get_residual_name

type FigureSize = tuple[float, float]
DEFAULT_SIZE = 420, 330
MAX_CANDIDATE_COUNT = 400
MAX_EDGE_COUNT = 300


class SweepPlot(NamedTuple):
    figure: Figure
    sweep: Sweep  # The plotted candidates, grouped by default direction.
    points: NDArray  # Their SVG coordinates, shape (n_candidates, 2).
    start_index: int  # The cursor's initial candidate.
    candidate_count: int  # The count before downsampling.
    band_half_width: float = 0  # For one-vs-rest splits, half a category's width in pixels.


def create_stacked_axes(size: FigureSize, top_fraction: float = 0.5) -> tuple[Figure, Axes, Axes]:
    """Return a figure and two stacked axes. The upper one takes `top_fraction` of the height."""
    (width, height), figure = size, canvas.create_figure(*size)
    bottom_height = (height - 106) * (1 - top_fraction)
    top = canvas.add_axes(figure, 50, 80 + bottom_height, width - 64, height - 106 - bottom_height)
    return figure, top, canvas.add_axes(figure, 50, 40, width - 64, bottom_height)


def _downsample_candidates(sweep: Sweep, start_index: int, by_direction: bool) -> tuple[Sweep, int]:
    """Keep about MAX_CANDIDATE_COUNT candidates, always including the maximum and `start_index`."""
    uniform_indices = np.linspace(0, len(sweep) - 1, min(len(sweep), MAX_CANDIDATE_COUNT)).round().astype(int)
    indices = np.union1d(uniform_indices, [start_index, int(sweep.gain.argmax()), sweep.best or 0])
    if by_direction:
        indices = indices[np.argsort(sweep.missing_left[indices], kind="stable")]
    return sweep.select_candidates(indices), int(np.flatnonzero(indices == start_index)[0])


def plot_sweep(
    lesson: Lesson,
    tree: int,
    path: str,
    feature: int,
    hide_gains: bool = False,
    size: FigureSize = DEFAULT_SIZE,
    simplified: bool = False,
) -> SweepPlot:
    """Plot a sweep with the cursor on the node's split or the feature's best. Artists that the player moves
    have gids.

    `hide_gains` omits the gains and puts the cursor on the first candidate. `simplified` plots residuals
    instead of g, and includes the other nodes' rows.
    """
    run = lesson.run
    rows, unsampled_rows = run.rows(tree, path), selection.find_unsampled_rows(lesson, tree, path)
    full_sweep = run.sweep(tree, path, feature)
    background_rows = np.setdiff1d(np.arange(len(run.train.y)), rows) if simplified else unsampled_rows
    axis = FeatureAxis(lesson, feature, rows, background_rows, full_sweep)
    if full_sweep.categories and not full_sweep.is_one_vs_rest:
        sorted_by = "leaf weight" if simplified else f"leaf weight {symbols.optimal_weight}"
        axis.label_suffix = f", sorted by {sorted_by}"
    g = axis.compute_y(-run.gradients(tree)[0] if simplified else run.gradients(tree)[0])
    figure, top, bottom = create_stacked_axes(size, 0.68 if simplified else 0.5)
    if simplified and not axis.uses_bars:
        axis.draw_rows(
            top, g, palette.MUTED + "55", canvas.downsample_indices(len(g)), gid="move-rows", zorder=1
        )
    elif len(unsampled_rows):
        canvas.draw_legend(top, [("● not sampled", palette.MUTED)], y=0, y_offset=-14)
    axis.configure_axes(top, labeled=False)
    axis.configure_axes(bottom, labeled=True)
    title = axis.format_title(get_residual_name(lesson) if simplified else "g")
    if run.params.tree_method == "hist" and not full_sweep.categories:
        edges = run.histogram(tree, path, feature).edges
        _shade_bins(top, edges)
        # A saved model does not store its bins, and the reconstructed ones have its thresholds as extra edges.
        title += ", in bins" if run.origin else f", in {len(edges) - 1} bins"
    canvas.set_labels(top, title)
    explanation = ": how much each split improves the fit" if simplified and size[0] > 500 else ""
    canvas.set_labels(bottom, symbols.gain.capitalize() + explanation)

    if not len(full_sweep):
        axis.draw_rows(top, g, palette.G)
        axis.finalize_axes(top, g)
        _draw_placeholder(bottom, "No threshold separates these rows.")
        return SweepPlot(figure, full_sweep, np.empty((0, 2)), 0, 0)

    node = run.node(tree, path)
    if hide_gains:  # A guess is only a threshold, so missing values take the better direction.
        order = np.lexsort(
            (full_sweep.scan_order, -full_sweep.gain, ~full_sweep.allowed, full_sweep.threshold)
        )
        full_sweep = full_sweep.select_candidates(
            order[np.unique(full_sweep.threshold[order], return_index=True)[1]]
        )
    sweep, start_index = _downsample_candidates(
        full_sweep,
        0 if hide_gains else _find_start_index(full_sweep, node, feature),
        by_direction=not hide_gains,
    )
    x, heights = sweep.threshold.astype(float), sweep.gain
    if node.forced and node.split.feature == feature and not hide_gains:
        x[start_index] = node.split.threshold
    x = x.clip(axis.low, axis.high)
    _draw_sides(top, axis, g, x[start_index], bool(sweep.missing_left[start_index]), sweep.is_one_vs_rest)
    if hide_gains:
        heights = np.zeros(len(sweep))
        _draw_placeholder(bottom, "Where is the gain highest?")
    else:
        _draw_gains(bottom, sweep, x, run.params.gamma)
    for name, axes in (("cursor-rows", top), ("cursor-gain", bottom)):
        axes.axvline(x[start_index], color=palette.ACCENT, linewidth=1.5, gid=name, clip_on=False)
    canvas.draw_points(
        bottom,
        x[[start_index]],
        heights[[start_index]],
        palette.ACCENT,
        12,
        gid="cursor-dot",
        clip_on=False,
        zorder=4,
    )
    band_half_width = (
        round(bottom.bbox.width / np.ptp(bottom.get_xlim()) / 2, 1) if sweep.is_one_vs_rest else 0
    )
    return SweepPlot(
        figure,
        sweep,
        canvas.to_pixels(bottom, x, heights),
        start_index,
        len(full_sweep),
        float(band_half_width),
    )


def _find_start_index(sweep: Sweep, node: Node, feature: int) -> int:
    if node.forced and node.split.feature == feature:
        return selection.find_candidate_index(sweep, node.candidate)
    return int(sweep.gain.argmax()) if sweep.best is None else sweep.best


def _draw_placeholder(axes: Axes, text: str) -> None:
    axes.set(yticks=[], ylim=(0, 1))
    axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes, **canvas.TEXT_STYLE)


def _shade_bins(axes: Axes, edges: NDArray) -> None:
    visible_edges = np.unique(edges.astype(float).clip(*axes.get_xlim()))
    if len(visible_edges) <= MAX_EDGE_COUNT:
        bands, transform = (
            np.column_stack([visible_edges[:-1], np.diff(visible_edges)])[::2],
            axes.get_xaxis_transform(),
        )
        axes.broken_barh(bands.tolist(), (0, 1), transform=transform, color=palette.MUTED, alpha=0.16, lw=0)


def _draw_sides(
    axes: Axes, axis: FeatureAxis, g: NDArray, threshold: float, missing_left: bool, is_one_vs_rest: bool
) -> None:
    """Draw every row in both colors, each clipped to its side, so that moving the threshold needs no new frame."""
    is_missing = axis.compute_x(axis.rows) > axis.high
    for side, color, x_range in (
        ("left", palette.LEFT, (axis.low, axis.high if is_one_vs_rest else threshold)),
        (
            "right",
            palette.RIGHT,
            (threshold - 0.5, threshold + 0.5) if is_one_vs_rest else (threshold, axis.high),
        ),
    ):
        line = axis.draw_rows(axes, g, color, axis.rows[~is_missing], gid=f"rows-{side}")
        line.set_clip_box(
            TransformedBbox(Bbox([[x_range[0], -0.1], [x_range[1], 1.1]]), axes.get_xaxis_transform())
        )
    if is_missing.any():
        color = palette.LEFT if missing_left else palette.RIGHT
        axis.draw_rows(axes, g, color, axis.rows[is_missing], gid="rows-missing")
    axis.finalize_axes(axes, g)
    canvas.draw_legend(axes, [("◀ yes", palette.LEFT), ("no ▶", palette.RIGHT)])


def _draw_gains(axes: Axes, sweep: Sweep, x: NDArray, gamma: float) -> None:
    has_both_directions = sweep.missing_left.any() and not sweep.missing_left.all()
    entries = (
        [("╌ missing left", palette.LEFT), ("─ missing right", palette.RIGHT)] if has_both_directions else []
    )
    size = canvas.choose_marker_size(len(sweep)) - 2
    for missing_left in np.unique(sweep.missing_left):
        scan = sweep.missing_left == missing_left
        color = (
            (palette.LEFT if missing_left else palette.RIGHT) if has_both_directions else palette.FOREGROUND
        )
        linestyle = "--" if has_both_directions and missing_left else "-"
        if not sweep.is_one_vs_rest:
            gains = np.where(sweep.allowed, sweep.gain, np.nan)
            canvas.draw_line(axes, x[scan], gains[scan], color, 1.4, linestyle=linestyle)
        canvas.draw_points(axes, x[scan & sweep.allowed], sweep.gain[scan & sweep.allowed], color, size)
    if not sweep.allowed.all():
        axes.plot(
            x[~sweep.allowed], sweep.gain[~sweep.allowed], "x", color=palette.MUTED, markersize=size + 2
        )
        causes = {reason.split()[-1] for reason in sweep.reason[~sweep.allowed]}
        shows_cause = len(causes) == 1 and not has_both_directions and axes.bbox.width <= 600
        entries.append((f"× fails {causes.pop()}" if shows_cause else "× not allowed", palette.MUTED))
    heights = sweep.gain
    if gamma:
        axes.axhline(gamma, color=palette.FOREGROUND, linewidth=1, linestyle=":")
        axes.text(
            0.01, gamma, "gamma", va="bottom", transform=axes.get_yaxis_transform(), **canvas.TEXT_STYLE
        )
        heights = np.append(heights, [gamma])
    marks.set_limits_with_zero(axes, heights, 0.09)
    canvas.draw_legend(axes, entries)
