"""Histograms: fewer thresholds, sibling subtraction, and quantiles weighted by h."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...analysis.feature_column import FeatureColumn
from ...engine.binning import compute_quantile_cuts
from ...engine.params import DEFAULTS
from ...formatting.notation import format_gain, latex_symbols, symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, marks, palette
from ...rendering.formulas import format_arithmetic
from ...rendering.gain_plots import create_stacked_plots, draw_gain_curve, mark_best_split
from ...rendering.html import render_html_table
from ...rendering.names import format_condition
from ...scenes import Panels, SceneContext, UnsupportedDataError
from ...scenes.feature_selector import select_root_feature

MAX_BIN_OPTIONS = (2, 4, 8, 16, 32, 64, 128, 256)
DEFAULT_BIN_COUNT = 8


def _draw_bin_edges(axes: Axes, cuts: NDArray) -> None:
    marks.draw_vertical_lines(axes, cuts[1:-1], palette.MUTED, 0.8 if len(cuts) < 40 else 0.3)


def _draw_bin_sums(axes: Axes, cuts: NDArray, heights: NDArray, color: str, limit_values: NDArray) -> None:
    marks.draw_histogram(axes, cuts.clip(*axes.get_xlim()), heights, color=color + "aa", linewidth=0)
    marks.set_limits_with_zero(axes, limit_values)
    _draw_bin_edges(axes, cuts)


def draw_histograms(context: SceneContext) -> Panels:
    # This scene compares both methods with its own max_bin, so it overrides the sidebar's values.
    lesson = context.train_variant(tree_method="exact", max_bin=DEFAULTS["max_bin"])
    feature, name, column, source_note = select_root_feature(context, lesson)
    max_bin, values = (
        context.add_slider("bins", "Bins", MAX_BIN_OPTIONS, DEFAULT_BIN_COUNT),
        lesson.run.train.X[:, feature],
    )
    release = lesson.run.params.release
    cuts = compute_quantile_cuts(values, max_bin, None, release)
    exact_scan, binned_scan = (
        column.scan_both_directions(column.thresholds),
        column.scan_both_directions(cuts[1:-1]),
    )

    titles = {"Gradient sum G per bin": 0.2, "Hessian sum H per bin": 0.15, symbols.gain.capitalize(): 0.65}
    *histogram_axes, gain_axes = create_stacked_plots(context.compute_figure_size(), titles, column, name)
    for axes, sums, color in zip(
        histogram_axes, column.compute_histogram(cuts), (palette.G, palette.H), strict=True
    ):
        _draw_bin_sums(axes, cuts, sums, color, sums)
        axes.locator_params("y", nbins=2)
    marks.set_limits_with_zero(gain_axes, exact_scan.gain, 0.16)
    _draw_bin_edges(gain_axes, cuts)
    draw_gain_curve(gain_axes, column, exact_scan, palette.FOREGROUND)
    canvas.draw_points(
        gain_axes,
        binned_scan.threshold,
        binned_scan.gain,
        palette.ACCENT,
        canvas.choose_marker_size(len(cuts)) - 2,
        zorder=3,
    )
    mark_best_split(gain_axes, exact_scan, format_number(exact_scan.best_gain), palette.FOREGROUND)
    mark_best_split(gain_axes, binned_scan, format_number(binned_scan.best_gain), palette.ACCENT, -22)
    canvas.draw_legend(gain_axes, [("─ exact", palette.FOREGROUND), ("● bin edges", palette.ACCENT)])

    def render_gain_table() -> str:
        scans = {
            bin_count: column.scan_both_directions(
                compute_quantile_cuts(values, bin_count, None, release)[1:-1]
            )
            for bin_count in MAX_BIN_OPTIONS
        }
        rows = [
            (bin_count, len(scan.gain), format_number(scan.best_gain)) for bin_count, scan in scans.items()
        ]
        return render_html_table(
            ("max_bin", "bin edges", f"best {symbols.gain}"),
            rows,
            f"XGBoost's default is the histogram method (hist), with {DEFAULTS['max_bin']} bins",
        )

    exact_gain, binned_gain = exact_scan.best_gain, binned_scan.best_gain
    lost_gain = 0.0 if np.isclose(exact_gain, binned_gain, rtol=1e-6, atol=0) else exact_gain - binned_gain
    gamma = lesson.run.params.gamma
    missing_note = " Missing values join the better side, and never form a child alone here."
    return Panels(
        [
            context.render_figure(
                gain_axes, "G and H of each bin, above the gain at every threshold and at the bin edges"
            )
        ],
        Markup("The best gain is <b>{}</b> among all {}, and <b>{}</b> among the {}.").format(
            format_gain(exact_gain, gamma),
            format_count(len(exact_scan.gain), "threshold"),
            format_gain(binned_gain, gamma),
            format_count(len(binned_scan.gain), "bin edge"),
        ),
        Markup(
            "An <b>approximate algorithm</b> groups a feature's values into bins and tries only the bin "
            "edges. The sums of g and h per bin form a histogram. The <b>histogram method</b> chooses the "
            "bins once, before training. Each bin holds about the same number of rows."
        ),
        [
            rf"{latex_symbols.gain}\text{{ lost}} = "
            + format_arithmetic(exact_gain, "-", binned_gain, lost_gain)
        ],
        f"The paper describes the approximate algorithm (§3.2). {source_note}"
        + (missing_note if column.is_missing.any() else ""),
        [context.link_to_page("Train with these bins", "train", lesson, tree_method="hist", max_bin=max_bin)],
        {"Gain by number of bins": render_gain_table},
    )


def draw_sibling_subtraction(context: SceneContext) -> Panels:
    lesson = context.lesson
    run, root = lesson.run, lesson.run.node(0, "")
    if root.stop is not None:
        raise UnsupportedDataError(
            f"The first tree's root is not split ({root.stop}), so it has no children to compare."
        )
    # List the split's feature last: each of its bins belongs entirely to one child.
    feature, name, parent, source_note = select_root_feature(context, lesson, last_feature=root.split.feature)
    smaller_child, larger_child = sorted(
        (FeatureColumn.from_node(run, 0, side, feature) for side in "LR"), key=lambda child: len(child.g)
    )
    cuts = compute_quantile_cuts(run.train.X[:, feature], DEFAULT_BIN_COUNT, None, run.params.release)
    bin_numbers = np.arange(1, len(cuts))
    selected_bin = context.add_slider("bin", "Bin", bin_numbers, min(4, len(bin_numbers)))
    G, H = np.array(
        [node.compute_histogram(cuts) for node in (parent, smaller_child, larger_child)]
    ).swapaxes(0, 1)

    axes = context.create_axes()
    axes.set(xlim=(0.5, len(bin_numbers) + 0.5), xticks=bin_numbers)
    marks.set_limits_with_zero(axes, G)
    bin_width = axes.bbox.width / len(bin_numbers)
    marks.draw_vertical_lines(axes, selected_bin, palette.MUTED + "33", bin_width, gid="move-bin")
    legend = [("parent", palette.MUTED), ("− smaller child", palette.G), ("= larger child", palette.ACCENT)]
    for shift, heights, (_, color) in zip((-0.26, 0, 0.26), G, legend, strict=True):
        x = bin_numbers + shift
        canvas.draw_segments(axes, (x, 0), (x, heights), color, 0.24 * bin_width)
    canvas.set_labels(axes, "Sum G", f"bin of {name}")
    canvas.draw_legend(axes, legend)
    lines = [
        rf"{symbol}_\text{{larger}} = " + format_arithmetic(parent_sum, "-", smaller_sum, larger_sum)
        for symbol, (parent_sum, smaller_sum, larger_sum) in (
            ("G", map(parent.round_near_zero, G[:, selected_bin - 1])),
            ("H", H[:, selected_bin - 1]),
        )
    ]
    return Panels(
        [
            context.render_figure(
                axes, "The parent's histogram minus the smaller child's is the larger child's", x="bin"
            )
        ],
        Markup(
            "Only the smaller child's rows are read: <b>{}</b> of {:,}. Subtracting its histogram from the "
            "parent's histogram gives all {} of the larger child."
        ).format(
            format_count(len(smaller_child.g), "row"), len(parent.g), format_count(len(bin_numbers), "bin")
        ),
        f"The root's split is {format_condition(lesson, 0, '', root.split)}. Each row goes to exactly one "
        "child, so in every bin the parent's G is the sum of its children's G. The same holds for H. "
        "Choose a bin to check this.",
        [r"\qquad ".join(lines)],
        f"{source_note} This app uses histogram subtraction only when a node has many rows per bin.",
    )


def draw_weighted_quantiles(context: SceneContext) -> Panels:
    lesson = context.lesson
    _, name, column, source_note = select_root_feature(
        context, lesson, context.select_tree(lesson, default=5)
    )
    max_bin, h = context.add_slider("bins", "Bins", range(2, 17), DEFAULT_BIN_COUNT), column.h
    # A constant h is passed as None, because rounding in its float32 sums could move a cut.
    cuts = {
        method: compute_quantile_cuts(column.values, max_bin, weights, lesson.run.params.release)
        for method, weights in (("Equal counts", None), ("Equal H", h.clip(0) if np.ptp(h) else None))
    }
    sums = {method: column.compute_histogram(edges)[1] for method, edges in cuts.items()}
    figures = []
    for method, edges in cuts.items():
        row_axes, bin_axes = create_stacked_plots(
            context.compute_figure_size(0.5),
            {f"{method}: Hessian h of each row": 0.55, "Hessian sum H per bin": 0.45},
            column,
            name,
        )
        marks.draw_rows(row_axes, column.values, h, palette.H)
        marks.set_limits_with_zero(row_axes, h)
        _draw_bin_edges(row_axes, edges)
        _draw_bin_sums(bin_axes, edges, sums[method], palette.H, np.concatenate([*sums.values()]))
        figures.append(context.render_figure(bin_axes, f"{method}: the bin edges and each bin's H"))
    unweighted_gain, weighted_gain = (
        column.scan_both_directions(edges[1:-1]).best_gain for edges in cuts.values()
    )
    better_bins = "Equal H is" if weighted_gain > unweighted_gain else "Equal counts are"
    is_tie = format_number(unweighted_gain) == format_number(weighted_gain)
    outcome = "The two are tied here." if is_tie else f"{better_bins} better here."
    template = Markup("The best gain is <b>{}</b> with equal counts and <b>{}</b> with equal H. {}")
    gamma, tree_output = lesson.run.params.gamma, f"{latex_symbols.tree}(x_i)"
    return Panels(
        figures,
        template.format(format_gain(unweighted_gain, gamma), format_gain(weighted_gain, gamma), outcome)
        if np.ptp(h)
        else f"Every row has h = {format_number(h[0])}, so both methods choose the same bins.",
        Markup(
            "The formula rewrites the objective as a squared error, in which each row is weighted by its "
            "Hessian h. Rows with a large h matter more, so the <b>weighted quantile sketch</b> chooses bins "
            "with about equal Hessian sums H."
        ),
        [
            rf"\sum_i \left[ g_i {tree_output} + \tfrac12 h_i {tree_output}^2 \right] = "
            rf"\sum_i \tfrac12 h_i \left( {tree_output} + g_i / h_i \right)^2 + \text{{constant}}"
        ],
        "XGBoost's approximate algorithm uses equal H (paper, §3.3), and its histogram method uses equal "
        f"counts. Neither is always better. {source_note}",
    )
