"""A heatmap of gain, with a column for each range of rounds and a row for each feature."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_template
from ...rendering.names import format_class_name
from ...scenes import Panels, SceneContext
from ...scenes.scene import UnsupportedDataError
from .splits import SplitIndex, build_player_link_prefix, format_split_location, get_split_index

MAX_ROW_COUNT = 16
MAX_COLUMN_COUNT, MAX_NARROW_COLUMN_COUNT = 100, 20  # Cells must be wide enough to click.
MIN_OPACITY = 0.08  # A cell with any split is visible.


class GainGrid(NamedTuple):
    names: list[str]
    edges: NDArray  # Column c covers the zero-based rounds from edges[c] up to edges[c + 1].
    gain: NDArray  # Shape (n_rows, n_columns).
    best_splits: dict[tuple[int, int], int]  # Maps each cell to the index of the split that it links to.


def _build_grid(
    splits: SplitIndex, split_indices: NDArray, round_indices: NDArray, edges: NDArray
) -> GainGrid:
    """Sum the gains by cell. The features with the most gain get a row each; the others share the last."""
    group, gain = (
        splits.group[split_indices],
        splits.gain[split_indices].clip(0),
    )  # A forced split's gain can be negative.
    used_groups = np.unique(group)
    ranked_groups = used_groups[np.argsort(-np.bincount(group, gain)[used_groups], kind="stable")]
    names = [splits.groups.names[group_index] for group_index in ranked_groups]
    if len(names) > MAX_ROW_COUNT:
        names[MAX_ROW_COUNT - 1 :] = [f"{len(names) - MAX_ROW_COUNT + 1:,} others"]
    row_by_group = np.zeros(len(splits.groups.names), int)
    row_by_group[ranked_groups] = np.arange(len(ranked_groups)).clip(max=MAX_ROW_COUNT - 1)
    rows, columns = row_by_group[group], np.searchsorted(edges, round_indices[split_indices], "right") - 1
    sums = np.zeros((len(names), len(edges) - 1))
    np.add.at(sums, (rows, columns), gain)
    cells, first_indices = np.unique(rows * sums.shape[1] + columns, return_index=True)
    best_splits = {
        divmod(int(cell), sums.shape[1]): int(index)
        for cell, index in zip(cells, split_indices[first_indices], strict=True)
    }
    return GainGrid(names, edges, sums, best_splits)


def _select_round_edges(context: SceneContext, n_rounds: int) -> NDArray:
    """Return column edges for all rounds, grouped if necessary, or for a range with one round per column."""
    max_columns = MAX_NARROW_COLUMN_COUNT if context.is_narrow else MAX_COLUMN_COUNT
    round_ranges = {
        str(start + 1): f"{start + 1} to {min(start + max_columns, n_rounds)}"
        for start in range(0, n_rounds, max_columns)
    }
    selection = context.add_choice(
        "rounds", "Rounds", {"all": "all"} | (round_ranges if n_rounds > max_columns else {})
    )
    if selection == "all":
        return np.append(np.arange(0, n_rounds, -(-n_rounds // max_columns)), n_rounds)
    return np.arange(int(selection) - 1, min(int(selection) - 1 + max_columns, n_rounds) + 1)


def _draw_heatmap(context: SceneContext, grid: GainGrid, values: NDArray, title: str) -> Axes:
    axes = context.create_axes(
        height=min(480, 120 + 60 * len(grid.names)), left=110 if context.is_narrow else 150
    )
    colors = np.tile(to_rgba(palette.ACCENT), (*values.shape, 1))
    colors[..., 3] = 0
    for cell in grid.best_splits:
        colors[*cell, 3] = np.interp(values[cell], (0, values.max() or 1), (MIN_OPACITY, 1))
    rounds = np.repeat(colors, np.diff(grid.edges), axis=1)
    extent = (grid.edges[0] + 0.5, grid.edges[-1] + 0.5, len(grid.names) - 0.5, -0.5)
    axes.imshow(rounds, extent=extent, aspect="auto", interpolation="none")
    separator_y = np.arange(1, len(grid.names)) - 0.5
    canvas.draw_segments(axes, (extent[0], separator_y), (extent[1], separator_y), palette.BACKGROUND, 2)
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.set_yticks(
        range(len(grid.names)),
        [context.lesson.dataset.short_names(name, 14 if context.is_narrow else 20) for name in grid.names],
    )
    canvas.use_integer_ticks(axes)
    canvas.set_labels(axes, title, x="boosting round")
    return axes


def draw_gain_map(context: SceneContext) -> Panels:
    lesson, splits = context.lesson, get_split_index(context)
    run = lesson.run
    edges = _select_round_edges(context, run.n_rounds)
    round_indices, output = np.divmod(splits.tree, run.n_outputs)
    is_selected = (edges[0] <= round_indices) & (round_indices < edges[-1])
    if run.n_outputs > 1:
        classes = {
            class_index: format_class_name(lesson, class_index) for class_index in range(run.n_outputs)
        }
        if (selected_class := context.add_choice("class", "Class", {-1: "all", **classes})) >= 0:
            is_selected &= output == selected_class
    as_shares = (
        context.add_choice(
            "shade", "Shade by", {"share": "percentage of gain", "gain": symbols.gain}, kind="buttons"
        )
        == "share"
    )
    if not is_selected.any():
        raise UnsupportedDataError("None of these trees has a split.")
    grid = _build_grid(splits, np.flatnonzero(is_selected), round_indices, edges)
    totals = grid.gain.sum(axis=0)
    values = grid.gain / np.where(totals > 0, totals, 1) if as_shares else grid.gain
    max_label = (
        f"{values.max():.0%} of a column's gain"
        if as_shares
        else f"{symbols.gain} {format_number(values.max())}"
    )
    axes = _draw_heatmap(context, grid, values, f"Strongest color: {max_label}")

    xs = canvas.to_pixels(axes, edges + 0.5, 0)[:, 0].tolist()
    ys = canvas.to_pixels(axes, 0, np.arange(len(grid.names) + 1) - 0.5)[:, 1].tolist()
    cells = []
    for (row, column), index in grid.best_splits.items():
        outline = f"M{xs[column]} {ys[row]}H{xs[column + 1]}V{ys[row + 1]}H{xs[column]}z"
        tooltip = (
            f"{symbols.gain.capitalize()} {format_number(grid.gain[row, column])}. Best split: "
            f"{format_split_location(lesson, splits, index)}"
        )
        cells.append((outline, splits.format_address(index), tooltip))
    figure = context.render_figure(axes, "Each feature's gain in each round").removesuffix("</svg>")
    width, half_gain_column = edges[1] - edges[0], int(np.searchsorted(totals.cumsum(), totals.sum() / 2)) + 1
    link_prefix = build_player_link_prefix(context)
    return Panels(
        [
            render_template(
                "chapters/overview/map.html", figure=Markup(figure), cells=cells, link_prefix=link_prefix
            )
        ],
        intro=f"Each column of this heatmap spans {format_count(int(width), 'round')}, and each horizontal "
        "band is one feature. A stronger color means that the feature's splits had more "
        + ("of that column's gain." if as_shares else "gain there.")
        + (" Click a cell to see how its best split was chosen." if link_prefix else ""),
        conclusion=f"The figure shows {format_count(int(is_selected.sum()), 'split')} in "
        f"{format_count(int(edges[-1] - edges[0]), 'round')}. "
        f"Half of the total {symbols.gain} is reached by the end of round {edges[half_gain_column]}.",
        note="A blank cell has no split. One-hot features are grouped under their original feature."
        + (" The percentages in each column add up to 100%." if as_shares else ""),
    )
