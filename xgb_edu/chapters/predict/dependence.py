"""Dependence on one column: the prediction as its value varies, and its contribution across rows."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...analysis import Lesson
from ...formatting.names import shorten_text
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, marks, palette
from ...scenes import Panels, SceneContext, UnsupportedDataError
from .columns import InputColumn
from .row_explanation import RowExplanation, explain_selected_row, format_signed, select_column
lazy from ...analysis.tree_shap import TreeExplainer

MAX_CATEGORY_COUNT, MAX_ROW_COUNT, MAX_THRESHOLD_COUNT = 12, 500, 1000


class ColumnAxis:
    """Maps a column's values to x coordinates. Each category and "missing" gets its own coordinate."""

    def __init__(self, column: InputColumn, values: NDArray, row_value: float, is_narrow: bool) -> None:
        self.column, self.has_missing = column, bool(np.isnan(values).any() or np.isnan(row_value))
        self.low, self.high = canvas.compute_limits(np.append(values, row_value), 0.04)
        self.missing_offset = 0.12 * (self.high - self.low)
        self.codes: list[float] = []
        if column.labels:
            codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            frequent_codes = codes[np.argsort(-counts, kind="stable")][
                : MAX_CATEGORY_COUNT // 3 if is_narrow else MAX_CATEGORY_COUNT
            ]
            self.codes = sorted({*frequent_codes.tolist(), *([] if np.isnan(row_value) else [row_value])})
            self.low, self.high, self.missing_offset = -0.5, len(self.codes) - 0.5, 0.5

    def to_coordinates(self, values: NDArray) -> NDArray:
        """Return the x coordinate of each of `values`, or NaN for a category that is not displayed."""
        coordinate_by_code = {code: float(index) for index, code in enumerate(self.codes)}
        coordinates = (
            np.array([coordinate_by_code.get(value, np.nan) for value in values.tolist()])
            if self.column.labels
            else values
        )
        return np.where(np.isnan(values), self.high + self.missing_offset, coordinates)

    def configure_axes(self, axes: Axes, name: str) -> None:
        axes.set_xlim(self.low, self.high + 2 * self.missing_offset if self.has_missing else self.high)
        if self.column.labels:
            max_length = int(axes.bbox.width / (len(self.codes) + self.has_missing) / 7.5)
            ticks: list[float] = list(range(len(self.codes)))
            tick_labels = [self.column.format_value(code, max_length) for code in self.codes]
            if len(ticks) < len(self.column.labels):
                name += f" ({len(ticks)} of {len(self.column.labels):,})"
        else:
            ticks = [
                tick for tick in axes.get_xticks() if self.low <= tick <= self.high - self.missing_offset / 3
            ]
            tick_labels = axes.xaxis.get_major_formatter().format_ticks(ticks)
        if self.has_missing:
            ticks, tick_labels = [*ticks, self.high + self.missing_offset], [*tick_labels, "missing"]
        axes.set_xticks(ticks, tick_labels)
        canvas.set_labels(axes, x=name)


def _find_thresholds(explanation: RowExplanation, column: int) -> NDArray:
    routes, feature = explanation.explainer.forest.routes, explanation.columns[column].feature_indices[0]
    return np.unique(routes["threshold"][(routes["height"] > 0) & (routes["feature"] == feature)])


def _find_top_numeric_column(explanation: RowExplanation) -> int | None:
    return next(
        (
            column_index
            for column_index in explanation.ranking
            if explanation.contributions[column_index] and not explanation.columns[column_index].labels
        ),
        None,
    )


def draw_prediction_curve(context: SceneContext) -> Panels:
    explanation, axes = explain_selected_row(context), context.create_axes(height=480, left=60)
    column_index = select_column(context, explanation, _find_top_numeric_column(explanation))
    context.controls.append(explanation.create_value_control(column_index, "Value"))
    column, row_value, X, sampling_note = (
        explanation.columns[column_index],
        explanation.get_value(column_index),
        explanation.lesson.dataset.X,
        "",
    )
    if column.labels:
        observed_values = np.append(
            np.arange(len(column.labels)), column.read_values(X[canvas.downsample_indices(len(X))])
        )
        column_axis = ColumnAxis(column, np.append(observed_values, np.nan), row_value, context.is_narrow)
        values = np.array(column_axis.codes)
    else:
        thresholds, observed_values = _find_thresholds(explanation, column_index), column.read_values(X)
        column_axis = ColumnAxis(
            column,
            np.append(thresholds if np.isnan(observed_values).all() else observed_values, np.nan),
            row_value,
            context.is_narrow,
        )
        thresholds = thresholds[(column_axis.low < thresholds) & (thresholds < column_axis.high)]
        sampling_note = (
            f" {MAX_THRESHOLD_COUNT:,} of {len(thresholds):,} thresholds are evaluated."
            if len(thresholds) > MAX_THRESHOLD_COUNT
            else ""
        )
        values = np.unique(
            [
                column_axis.low,
                *thresholds[canvas.downsample_indices(len(thresholds), MAX_THRESHOLD_COUNT)],
                column_axis.high,
            ]
        )
    values = np.append(values, np.nan)
    *y, row_prediction = explanation.predict_rows(
        column.substitute_values(explanation.row, np.append(values, row_value))
    )
    x = column_axis.to_coordinates(values)
    axes.set_ylim(canvas.compute_limits([*y, row_prediction], 0.15))
    column_axis.configure_axes(axes, explanation.format_name(column_index, 44))
    if not column.labels:
        canvas.draw_line(axes, np.repeat(x[:-1], 2)[1:], np.repeat(y[:-1], 2)[:-1], palette.ACCENT, 3)
    discrete_slice = slice(None) if column.labels else slice(-1, None)
    canvas.draw_points(axes, x[discrete_slice], y[discrete_slice], palette.ACCENT, 12)
    _highlight_row(axes, column_axis, row_value, row_prediction, format_number(row_prediction))
    is_probability = explanation.has_link and explanation.lesson.dataset.classes
    class_name = (
        shorten_text(explanation.class_name, 10 if context.is_narrow else 24) if is_probability else ""
    )
    canvas.set_labels(axes, f"Probability of “{class_name}”" if is_probability else "Prediction")
    low, high = min(*y, row_prediction), max(*y, row_prediction)
    range_text = (
        f"gives predictions from {format_number(low)} to {format_number(high)}"
        if low < high
        else "does not change the prediction"
    )
    return Panels(
        [context.render_figure(axes, "The prediction as one feature's value changes")],
        f"With {explanation.format_name_and_value(column_index)}, the prediction is "
        f"{format_number(row_prediction)}. Changing only this feature {range_text}.",
        "The figure varies one feature while the row's other values stay fixed. The prediction changes only "
        "where a split sends the row to a different leaf.",
        note="This describes the model, not cause and effect: the changed row may never occur in reality. "
        f"{explanation.note}{sampling_note}",
        sections=explanation.edit_sections,
    )


def _highlight_row(axes: Axes, column_axis: ColumnAxis, value: float, height: float, text: str) -> None:
    canvas.highlight_point(axes, column_axis.to_coordinates(np.array([value]))[0], height)
    canvas.draw_legend(axes, [(f"○ this row: {text}", palette.FOREGROUND)])


def _sample_contributions(lesson: Lesson, explainer: TreeExplainer) -> tuple[NDArray, NDArray]:
    """Return sampled rows and their contributions. A wide dataset gets fewer rows, to limit cache size."""
    X = lesson.dataset.X
    X = X[
        canvas.downsample_indices(
            len(X), min(MAX_ROW_COUNT, 2_000_000 // (X.shape[1] * lesson.run.n_outputs) + 20)
        )
    ]
    return X, explainer.compute_contributions(X)


def draw_contribution_scatter(context: SceneContext) -> Panels:
    explanation, axes = explain_selected_row(context), context.create_axes(height=480, left=60)
    if explanation.row_index is None:
        raise UnsupportedDataError("This figure needs the rows of a dataset.")
    X, contributions = context.get_cached(_sample_contributions, explanation.lesson, explanation.explainer)
    column_index = select_column(context, explanation, _find_top_numeric_column(explanation))
    column_contributions = explanation.groups.sum_by_group(contributions[:, explanation.output])
    column, mean_magnitudes, n_rows = (
        explanation.columns[column_index],
        abs(column_contributions).mean(axis=0),
        len(explanation.lesson.dataset.X),
    )
    values, y = column.read_values(X), column_contributions[:, column_index]
    column_axis = ColumnAxis(column, values, explanation.get_value(column_index), context.is_narrow)
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, len(X)) * column_axis.missing_offset
    x = column_axis.to_coordinates(values) + jitter * (bool(column.labels) | np.isnan(values))
    marks.set_limits_with_zero(axes, [*y, explanation.contributions[column_index]])
    column_axis.configure_axes(axes, explanation.format_name(column_index, 44))
    canvas.draw_points(axes, x, y, palette.ACCENT + "99", canvas.choose_marker_size(len(X)))
    _highlight_row(
        axes,
        column_axis,
        explanation.get_value(column_index),
        explanation.contributions[column_index],
        format_signed(explanation.contributions[column_index]),
    )
    canvas.set_labels(
        axes, "Contribution" + ("" if context.is_narrow else f" to the {explanation.scale_label}")
    )
    return Panels(
        [context.render_figure(axes, "One feature's contribution in each row")],
        f"The contribution of {explanation.format_name(column_index)} ranges from {format_signed(y.min())} "
        f"to {format_signed(y.max())}. Its mean absolute value is "
        f"{format_number(mean_magnitudes[column_index])}, or "
        f"{mean_magnitudes[column_index] / (mean_magnitudes.sum() or 1):.0%} of the total over all features.",
        "Each dot shows one row's value of the feature and the feature's contribution in that row. Rows with "
        "the same value can have different contributions, because the trees combine this feature with "
        "others. This is called an interaction.",
        note=(f"The figure shows {len(X):,} of {format_count(n_rows, 'row')}. " if len(X) < n_rows else "")
        + explanation.note,
    )
