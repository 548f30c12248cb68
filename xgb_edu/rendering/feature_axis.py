"""Plot rows against one feature: as points or, if many rows share a few values, as bars."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..analysis import Lesson
from ..engine.sweep import Sweep
from ..formatting.names import shorten_text
from ..formatting.numbers import format_exact, should_group_digits
from . import canvas, palette
from .names import format_missing_label, get_category_names
from .selection import to_sweep_coordinates

MAX_BAR_COUNT, MIN_ROWS_FOR_BARS = 6, 25
CHAR_WIDTH, MIN_LABEL_LENGTH = 8, 8  # A character's width in pixels, and the minimum length of a tick label.
MEAN_CHAR_WIDTH = 6.2  # The mean width, which is accurate enough for a whole label.


class FeatureAxis:
    """An x axis for one feature, with a band at the right for missing values."""

    def __init__(
        self,
        lesson: Lesson,
        feature: int,
        rows: NDArray,
        background_rows: NDArray | None = None,
        sweep: Sweep | None = None,
    ) -> None:
        """Lay out `rows`, and `background_rows`, which are unsampled or outside the node and drawn translucent.

        Categories follow the order of `sweep`, if it is given.
        """
        background_rows = rows[:0] if background_rows is None else background_rows
        self._column, self._row_numbers = lesson.run.train.X[:, feature], lesson.dataset.row_numbers
        codes: Sequence[int] = range(lesson.run.categories.get(feature, 0))
        if sweep is not None:
            self._column, codes = to_sweep_coordinates(sweep, self._column), sweep.categories
        self._categories = get_category_names(lesson, feature, codes)
        self._feature, values = (
            lesson.dataset.features[feature],
            self._column[np.append(rows, background_rows)],
        )
        self._unique_values = np.arange(len(codes)) if codes else np.unique(values[~np.isnan(values)])
        self.uses_bars = (
            bool(codes or 0 < len(self._unique_values) <= MAX_BAR_COUNT) and len(rows) >= MIN_ROWS_FOR_BARS
        )
        self._min_spacing = (
            np.diff(self._unique_values).min() if self.uses_bars and len(self._unique_values) > 1 else 1
        )
        self.low, self.high = canvas.compute_limits(values)
        if self.uses_bars or codes:
            self.low = float(self._unique_values[0] - self._min_spacing / 2)
            self.high = float(self._unique_values[-1] + self._min_spacing / 2)
        self.missing_width = 0.2 * (self.high - self.low) if np.isnan(values).any() else 0.0
        self._x_range = self.high + self.missing_width - self.low
        self.rows = rows if self.uses_bars else rows[canvas.downsample_indices(len(rows))]
        self.background_rows = background_rows[canvas.downsample_indices(len(background_rows))]
        self.marker_size = canvas.choose_marker_size(len(values))
        # `label_suffix` is appended to the feature's name in the axis label.
        self._shorten_name, self.label_suffix = lesson.dataset.short_names, ""
        self._sample_note = (
            f" ({len(self.rows)} of {len(rows):,} rows shown)" if len(self.rows) < len(rows) else ""
        )
        self._followed_row = (
            lesson.followed_row if lesson.followed_row in np.append(rows, background_rows) else None
        )

    def compute_x(self, rows: NDArray) -> NDArray:
        return np.nan_to_num(self._column[rows].astype(float), nan=self.high + self.missing_width / 2)

    def format_title(self, quantity: str) -> str:
        return f"Mean {quantity}" if self.uses_bars else f"Each row's {quantity}"

    def configure_axes(self, axes: Axes, labeled: bool) -> None:
        axes.set_xlim(self.low, self.high + self.missing_width)
        if self.missing_width:
            axes.axvspan(
                self.high, self.high + self.missing_width, color=palette.MUTED, alpha=0.15, linewidth=0
            )
        if not labeled:
            axes.set_xticks([])
            return
        ticks = [tick for tick in axes.get_xticks() if self.low <= tick <= self.high - self.missing_width / 3]
        if self._feature.category is not None:
            ticks, names = [0, 1], ["any other", self._shorten_name(self._feature.category, 22)]
            if (
                self._feature.absent_value is not None
            ):  # The other categories are in the band of missing values.
                ticks, names = ticks[1:], names[1:]
        elif self._categories:
            ticks, names = self._choose_category_ticks(axes.bbox.width / self._x_range / CHAR_WIDTH)
        elif self.uses_bars:
            ticks = self._unique_values.tolist()
            names = [
                format_exact(tick, should_group_digits(self._feature.column, self._column)) for tick in ticks
            ]
        else:
            names = axes.xaxis.get_major_formatter().format_ticks(ticks)
        if self.missing_width:
            ticks, names = (
                [*ticks, self.high + self.missing_width / 2],
                [*names, format_missing_label(self._feature)],
            )
        axes.set_xticks(ticks, names)
        suffix = self.label_suffix + self._sample_note
        max_length = int(axes.bbox.width / MEAN_CHAR_WIDTH) - len(suffix)
        if max_length < MIN_LABEL_LENGTH:
            suffix, max_length = self._sample_note, max_length + len(self.label_suffix)
        canvas.set_labels(axes, x=self._shorten_name(self._feature.column, min(max_length, 44)) + suffix)

    def _choose_category_ticks(self, chars_per_category: float) -> tuple[list, list[str]]:
        """Return tick locations and labels. Names are cut to prefixes or, if those collide, some ticks are
        omitted.
        """
        if 3 <= chars_per_category < MIN_LABEL_LENGTH:
            prefixes = [
                shorten_text(name[: int(chars_per_category)], int(chars_per_category))
                for name in self._categories
            ]
            if len(set(prefixes)) == len(prefixes):
                return list(range(len(prefixes))), prefixes
        stride = math.ceil(MIN_LABEL_LENGTH / chars_per_category)
        ticks = list(range(0, len(self._categories), stride))
        return ticks, [
            self._shorten_name(self._categories[index], int(stride * chars_per_category) - 1)
            for index in ticks
        ]

    def compute_y(self, values: NDArray) -> NDArray:
        """Return each training row's y coordinate, with vertical jitter for coincident points."""
        heights, rows = values.astype(float), np.append(self.rows, self.background_rows)
        if not self.uses_bars and len(rows):
            heights[rows] = canvas.jitter_duplicates(self.compute_x(rows), heights[rows])
        return heights

    def draw_rows(
        self, axes: Axes, heights: NDArray, color: str, rows: NDArray | None = None, **style: Any
    ) -> Artist:
        rows = self.rows if rows is None else rows
        if not self.uses_bars:
            return canvas.draw_points(
                axes, self.compute_x(rows), heights[rows], color, self.marker_size, **style
            )
        x, _, means = self._compute_bars(rows, heights)
        width = min(
            56, 0.7 * axes.bbox.width * min(self._min_spacing, self.missing_width or np.inf) / self._x_range
        )
        return canvas.draw_segments(
            axes, (x, 0), (x, means), color, max(4, width), solid_capstyle="butt", **style
        )

    def _compute_bars(self, rows: NDArray, heights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        x, group, counts = np.unique(self.compute_x(rows), return_inverse=True, return_counts=True)
        return x, counts, np.bincount(group, heights[rows]) / np.maximum(counts, 1)

    def plot_values(self, axes: Axes, values: NDArray, color: str, **style: Any) -> None:
        """Plot `values`, which has one element per training row."""
        heights = self.compute_y(values)
        self.draw_rows(axes, heights, color, **style)
        self.finalize_axes(axes, heights)

    def finalize_axes(self, axes: Axes, heights: NDArray, extra_y: Any = ()) -> None:
        """Draw the background rows or bar counts and the followed row, and fit the y limits to include
        `extra_y`.
        """
        plotted_rows = np.append(self.rows, self.background_rows)
        if self._followed_row is not None:
            canvas.highlight_point(
                axes, self.compute_x(np.array([self._followed_row]))[0], heights[self._followed_row]
            )
            extra_y = [*extra_y, heights[self._followed_row]]
        canvas.draw_zero_line(axes)
        if self.uses_bars:
            x, counts, means = self._compute_bars(self.rows, heights)
            axes.set_ylim(canvas.compute_limits([0, *means, *extra_y], 0.25))
            is_crowded = len(self._unique_values) > MAX_BAR_COUNT
            for bar_x, n_rows, mean in () if is_crowded else zip(x, counts, means, strict=True):
                label = f"n={n_rows:,}" if len(x) > 3 else f"{n_rows:,} rows"
                canvas.draw_annotation(axes, bar_x, 0, label, y_offset=-15 if mean > 0 else 5)
            return
        if len(self.background_rows):
            self.draw_rows(axes, heights, palette.MUTED + "55", self.background_rows, zorder=1)
        canvas.register_row_points(
            axes, self._row_numbers[plotted_rows], self.compute_x(plotted_rows), heights[plotted_rows]
        )
        axes.set_ylim(canvas.compute_limits([0, *heights[plotted_rows], *extra_y], 0.09))
