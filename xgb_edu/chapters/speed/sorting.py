"""Pre-sorting, and the column blocks that store the sorted order."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...analysis.feature_column import FeatureColumn
from ...formatting.numbers import format_count, format_number, format_thresholds, should_group_digits
from ...rendering import canvas, marks, palette
from ...rendering.formulas import format_arithmetic
from ...rendering.gain_plots import create_stacked_plots
from ...rendering.names import format_feature_name
from ...scenes import Panels, SceneContext
from ...scenes.feature_selector import select_root_feature

MAX_SLIDER_VALUE_COUNT, BLOCK_ROW_COUNT = 300, 8


def count_additions(column: FeatureColumn) -> tuple[int, int]:
    """Return the operation counts of the naive search and of a sweep.

    The naive search adds every row per threshold. A sweep adds each row once and subtracts once per threshold.
    """
    threshold_count = len(column.thresholds)
    return len(column.sorted_rows) * threshold_count, int(
        column.count_rows_below(column.thresholds)[-1]
    ) + threshold_count


def draw_running_sum(context: SceneContext) -> Panels:
    _, name, full_column, source_note = select_root_feature(context, context.lesson)
    column = full_column.select_rows(full_column.sorted_rows)
    x, g, scan = column.values, column.g, column.scan_thresholds(column.thresholds)
    slider_indices = canvas.downsample_indices(len(scan.threshold), MAX_SLIDER_VALUE_COUNT)
    slider_values = scan.threshold[slider_indices].tolist()
    texts = dict(
        zip(slider_values, format_thresholds(slider_values, x, should_group_digits(name, x)), strict=True)
    )
    threshold = context.add_slider(
        "threshold",
        "Threshold",
        slider_values,
        slider_values[len(slider_values) // 2],
        texts.__getitem__,
        True,
    )
    index = int(np.searchsorted(scan.threshold, threshold))
    just_passed = (x < threshold) & (x >= (scan.threshold[index - 1] if index else -np.inf))

    row_axes, sum_axes = create_stacked_plots(
        context.compute_figure_size(), {"Gradient g of each row": 0.4, "Running sum of g": 0.6}, column, name
    )
    marks.draw_rows(row_axes, x, g, np.where(x < threshold, palette.LEFT, palette.RIGHT))
    canvas.draw_points(
        row_axes,
        x[just_passed][: canvas.MAX_POINT_COUNT],
        g[just_passed][: canvas.MAX_POINT_COUNT],
        palette.ACCENT,
        13,
    )
    canvas.draw_legend(
        row_axes, [("left", palette.LEFT), ("just moved", palette.ACCENT), ("right", palette.RIGHT)]
    )
    # The running sum changes at a row's value, not at a threshold.
    step_x = x[column.count_rows_below(scan.threshold) - 1]
    for visible_indices, end, color, width in (
        (slider_indices, x[-1], palette.MUTED, 1),
        (slider_indices[slider_indices <= index], threshold, palette.LEFT, 3),
    ):
        edges, levels = np.append(step_x[visible_indices], end), scan.G_left[visible_indices]
        canvas.draw_line(sum_axes, edges.repeat(2)[1:-1], levels.repeat(2), color, width)
    for axes, heights, gid in ((row_axes, g, "move-cut"), (sum_axes, scan.G_left, "move-cut-below")):
        marks.set_limits_with_zero(axes, heights, 0.18)
        marks.draw_vertical_lines(axes, threshold, palette.FOREGROUND, gid=gid)
    previous_G, G_left, G = map(
        column.round_near_zero, (scan.G_left[index - 1] if index else 0, scan.G_left[index], g.sum())
    )
    canvas.draw_labeled_point(
        sum_axes, threshold, G_left, f"left sum = {format_number(G_left)}", palette.LEFT
    )

    passed_g, G_right = column.round_near_zero(G_left - previous_G), column.round_near_zero(G - G_left)
    naive_count, sweep_count = count_additions(column)
    return Panels(
        [
            context.render_figure(
                sum_axes, "Each row's gradient, above the running sum up to the threshold", x="threshold"
            )
        ],
        Markup(
            "For {}, summing from scratch takes <b>{:,}</b> additions. The running sum takes <b>{:,}</b>."
        ).format(format_count(len(scan.threshold), "threshold"), naive_count, sweep_count),
        Markup(
            "The <b>exact greedy algorithm</b> tries every threshold. It sorts the rows by the feature once, "
            "which is called <b>pre-sorting</b>. Move the threshold. When a row crosses to the left side, "
            "its gradient is added to a running sum."
        ),
        [
            rf"G_L = G_\text{{before}} + g_\text{{moved}} = {format_arithmetic(previous_G, '+', passed_g, G_left)}"
            rf"\qquad G_R = G - G_L = {format_arithmetic(G, '-', G_left, G_right)}"
        ],
        "The right sum is the total minus the left sum, and we count these subtractions too. "
        f"The Hessian sum H is updated in the same way (paper, §3.1). {source_note}"
        + (f" The {len(x):,} rows with a value are used." if len(x) < len(full_column.g) else ""),
    )


def draw_column_blocks(context: SceneContext) -> Panels:
    feature, _, full_column, _ = select_root_feature(context, context.lesson)
    name = format_feature_name(context.lesson, feature, 14 if context.is_narrow else 32)
    # Sample evenly spaced rows: adjacent rows are often similar, which would hide the random access.
    present_rows = np.flatnonzero(~full_column.is_missing)
    column = full_column.select_rows(
        present_rows[
            np.linspace(0, len(present_rows) - 1, min(len(present_rows), BLOCK_ROW_COUNT)).astype(int)
        ]
    )
    n_rows = len(column.g)
    fetched_rows = column.sorted_rows[
        : context.add_slider("read", "Entries read", range(1, n_rows + 1), min(4, n_rows), animated=True)
    ]
    read_value, read_row = column.values[fetched_rows[-1]], fetched_rows[-1]

    def render_cache_section() -> Markup:
        mean_distance = np.abs(np.diff(full_column.sorted_rows)).mean()
        return Markup(
            "<p>A processor reads neighboring memory addresses quickly, because it keeps them in its cache. "
            "Over all {} of this feature, consecutive lookups of g and h are <b>{:,.1f}</b> rows apart on "
            "average. In a large dataset, distant lookups cause cache misses, so the paper prefetches g and "
            "h into a buffer (§4.2).</p>"
        ).format(format_count(len(present_rows), "row"), mean_distance)

    return Panels(
        [
            context.render_figure(
                _draw_block(context, column, name, fetched_rows),
                "A sorted column, whose row numbers point to each row's g and h",
            )
        ],
        Markup(
            "Entry {} has the value {} and points to <b>row {}</b>, where the search finds g = {} and h = {}."
        ).format(
            len(fetched_rows),
            format_number(float(read_value), 5, should_group_digits(name, column.values)),
            read_row + 1,
            format_number(float(column.g[read_row]), 3),
            format_number(float(column.h[read_row]), 3),
        ),
        Markup(
            "A <b>column block</b> stores a feature's values in sorted order, each with its row number. The "
            "values never change, so one sort serves every tree. The gradients g and Hessians h change every "
            "round, so they are stored separately and looked up by row number."
        ),
        note=f"The figure shows {n_rows} rows, renumbered. The paper describes column blocks in §4.1.",
        sections={"Cache misses": render_cache_section},
    )


def _draw_block(context: SceneContext, column: FeatureColumn, name: str, fetched_rows: NDArray) -> Axes:
    axes, n_rows = marks.create_blank_axes(*context.compute_figure_size()), len(column.g)
    axes.set(xlim=(0, 100), ylim=(n_rows, -2))
    row_height = 0.9 * axes.bbox.height / (n_rows + 2)
    row_y, rows = np.arange(n_rows) + 0.5, np.arange(1, n_rows + 1)
    for (left, right), highlighted_rows in (
        ((2, 36), np.arange(len(fetched_rows))),
        ((56, 98), fetched_rows),
    ):
        for y, color in ((row_y, palette.MUTED + "22"), (row_y[highlighted_rows], palette.ACCENT + "44")):
            canvas.draw_segments(axes, (left, y), (right, y), color, row_height)
    canvas.draw_segments(
        axes, (36, row_y[: len(fetched_rows)]), (56, row_y[fetched_rows]), palette.MUTED, 1.5
    )
    canvas.draw_line(
        axes,
        [36, 56],
        [len(fetched_rows) - 0.5, fetched_rows[-1] + 0.5],
        palette.ACCENT,
        3.5,
        gid="move-fetch",
    )
    table_columns = (
        (13, "value", column.values[column.sorted_rows], 5),
        (30, "row", rows[column.sorted_rows], 3),
        (61, "row", rows, 3),
        (74, "g", column.g, 3),
        (90, "h", column.h, 3),
    )
    style = canvas.build_text_style(ha="center", va="center", fontsize=13 if context.is_narrow else 18)
    for x, header, values, digits in table_columns:
        is_grouped = should_group_digits(name if header == "value" else header, values)
        for line, text in enumerate(
            [header, *(format_number(float(value), digits, is_grouped) for value in values)]
        ):
            axes.text(x, line - 0.45, text, **style)
    for x, title in ((19, f"{name}, sorted"), (77, "In row order")):
        axes.text(x, -1.4, title, weight="bold", **style)
    return axes
