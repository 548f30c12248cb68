"""The default direction for missing values, and the effect of replacing them with zeros."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from ...analysis.feature_column import FeatureColumn, ThresholdScan
from ...engine.binning import compute_sentinels
from ...formatting.notation import format_gain, symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, marks, palette
from ...rendering.gain_plots import create_stacked_plots, draw_gain_curve, mark_best_split
from ...scenes import Panels, SceneContext
from ...scenes.feature_selector import FeatureSelection, select_root_feature

MASKING_MODES = {
    "largest": "the largest values",
    "smallest": "the smallest values",
    "random": "values at random",
}
SIDE_COLORS = {"left": palette.LEFT, "right": palette.RIGHT}
NOTHING_MISSING = "No values are missing. Hide some values to see which way their rows go."


def mask_values(column: FeatureColumn, share: float, mode: str) -> FeatureColumn:
    """Return `column` with `share` of its non-missing values set to NaN. At least one value remains."""
    present_rows = np.random.default_rng(0).permutation(np.flatnonzero(~column.is_missing))
    if mode != "random":
        sign = -1 if mode == "largest" else 1
        present_rows = present_rows[np.argsort(sign * column.values[present_rows], kind="stable")]
    values = column.values.copy()
    values[present_rows[: min(int(np.ceil(share * len(present_rows))), len(present_rows) - 1)]] = np.nan
    return replace(column, values=values)


def scan_missing_directions(column: FeatureColumn) -> dict[str, ThresholdScan]:
    """Scan each default direction, in tie-breaking order.

    A threshold beyond all values separates the missing rows from the others.
    """
    if not column.is_missing.any():
        return {"left": column.scan_thresholds(column.thresholds)}
    low, high = compute_sentinels(column.values[column.sorted_rows])
    right_scan = column.scan_thresholds(np.append(column.thresholds, high))
    left_scan = column.scan_thresholds(np.append(low, column.thresholds), missing_left=True)
    return (
        {"right": right_scan, "left": left_scan}
        if len(column.thresholds)
        else {"left": left_scan, "right": right_scan}
    )


def _find_default_direction(scans: dict[str, ThresholdScan]) -> str:
    return max(scans, key=lambda side: scans[side].best_gain)


def _select_masked_feature(context: SceneContext) -> FeatureSelection:
    selection = select_root_feature(context, context.lesson)
    percent = context.add_slider("hidden", "Hide", range(0, 61, 5), 20, "{}%".format)
    mode = context.add_choice("hiding", "Values to hide", MASKING_MODES)
    return selection._replace(column=mask_values(selection.column, percent / 100, mode))


def _draw_split_and_gains(
    context: SceneContext,
    column: FeatureColumn,
    name: str,
    title: str,
    width_share: float = 1,
    min_y_limit: float = 0,
) -> str:
    """Plot the rows by their side of the best split, above the gain curve of each default direction."""
    scans, is_missing = scan_missing_directions(column), column.is_missing
    default_side, x = _find_default_direction(scans), column.values.astype(float)
    row_axes, gain_axes = create_stacked_plots(
        context.compute_figure_size(width_share), {title: 0.42, symbols.gain.capitalize(): 0.58}, column, name
    )
    (low, high), best_scan = row_axes.get_xlim(), scans[default_side]
    marks.set_limits_with_zero(row_axes, column.g, 0.3)
    marks.set_limits_with_zero(
        gain_axes, np.concatenate([[min_y_limit], *(scan.gain for scan in scans.values())]), 0.2
    )
    if is_missing.any():  # Missing values have no x coordinate, so they are drawn in a strip beside the axis.
        strip_width = 0.16 * (high - low)
        x[is_missing] = high + strip_width * np.random.default_rng(0).uniform(0.2, 0.9, is_missing.sum())
        row_axes.axvspan(
            high + 0.1 * strip_width, high + strip_width, color=palette.MUTED + "33", linewidth=0
        )
        gain_axes.set_xticks([tick for tick in gain_axes.get_xticks() if low <= tick <= high])
    for direction, scan in scans.items():
        color = SIDE_COLORS[direction] if is_missing.any() else palette.FOREGROUND
        draw_gain_curve(
            gain_axes, column, scan, color, "--" if is_missing.any() and direction == "left" else "-"
        )
        mark_best_split(
            gain_axes, scan, format_number(scan.best_gain), color, 10 if direction == default_side else -22
        )
    colors = np.full(len(x), palette.MUTED)
    if best_scan.best_gain:
        threshold = best_scan.threshold[best_scan.best_index]
        goes_left = np.where(is_missing, default_side == "left", column.values < threshold)
        colors = np.where(goes_left, palette.LEFT, palette.RIGHT)
        gid = "move-cut" if is_missing.any() else None
        marks.draw_vertical_lines(row_axes, np.clip(threshold, low, high), palette.ACCENT, 2, gid=gid)
    marks.draw_rows(row_axes, x, column.g, colors)
    if (n_zeros := int((column.values == 0).sum())) > 1:  # These markers overlap.
        canvas.draw_annotation(row_axes, 0, 0, f"{n_zeros:,} zeros", y_offset=-4)
    canvas.draw_legend(row_axes, [(f"go {direction}", color) for direction, color in SIDE_COLORS.items()])
    if is_missing.any():
        for axes in (row_axes, gain_axes):
            axes.set_xlim(low, high + strip_width)
        canvas.draw_annotation(row_axes, high + 0.55 * strip_width, 0, "missing", y_offset=-4)
        canvas.draw_legend(
            gain_axes, [("╌ missing go left", palette.LEFT), ("─ missing go right", palette.RIGHT)]
        )
    return context.render_figure(gain_axes, f"{title}, above the gain at each threshold")


def draw_missing_values(context: SceneContext) -> Panels:
    _, name, column, source_note = _select_masked_feature(context)
    scans = scan_missing_directions(column)
    if not column.is_missing.any():
        conclusion = NOTHING_MISSING
    elif not scans[_find_default_direction(scans)].best_gain:
        conclusion = "No allowed split on this feature has a positive gain."
    else:
        gamma = context.lesson.run.params.gamma
        left_gain, right_gain = (format_gain(scans[side].best_gain, gamma) for side in SIDE_COLORS)
        count_text = format_count(int(column.is_missing.sum()), "missing value")
        reason = (
            "The default direction is"
            if left_gain != right_gain
            else "A tie keeps the direction tried first,"
        )
        template = Markup(
            "The best gain is <b>{}</b> with the {} sent left, and <b>{}</b> with the same rows sent right. {} <b>{}</b>."
        )
        conclusion = template.format(
            left_gain, count_text, right_gain, reason, _find_default_direction(scans)
        )
    return Panels(
        [_draw_split_and_gains(context, column, name, "Gradient g of each row")],
        conclusion,
        Markup(
            "A missing value cannot be compared with a threshold. XGBoost tries sending all missing values left, "
            "then right, and stores the better choice as the node's <b>default direction</b>. This is "
            "<b>sparsity-aware split finding</b>."
        ),
        note=f"We hide some values to make them missing. The method is Algorithm 3 of the paper (§3.4). {source_note}",
    )


def draw_zero_imputation(context: SceneContext) -> Panels:
    _, name, masked_column, source_note = _select_masked_feature(context)
    columns = {
        "With missing values: g": masked_column,
        "With zeros: g": replace(masked_column, values=np.nan_to_num(masked_column.values)),
    }
    missing_gain, imputed_gain = (
        max(scan.best_gain for scan in scan_missing_directions(column).values())
        for column in columns.values()
    )
    outcome = (
        "the same as"
        if format_number(missing_gain) == format_number(imputed_gain)
        else "down from"
        if imputed_gain < missing_gain
        else "up from"
    )
    template = Markup("With zeros, the best gain is <b>{}</b>, {} <b>{}</b> with missing values.")
    gamma = context.lesson.run.params.gamma
    return Panels(
        [
            _draw_split_and_gains(context, column, name, title, 0.5, max(missing_gain, imputed_gain))
            for title, column in columns.items()
        ],
        template.format(format_gain(imputed_gain, gamma), outcome, format_gain(missing_gain, gamma))
        if masked_column.is_missing.any()
        else NOTHING_MISSING,
        "The second plot replaces each missing value with 0. Zero is an ordinary value, so those rows can no "
        "longer take a learned default direction: they go to whichever side of the threshold contains 0.",
        note="A sparse matrix saves memory by omitting zeros, and XGBoost treats the omitted entries as "
        f"missing. {source_note}",
    )
