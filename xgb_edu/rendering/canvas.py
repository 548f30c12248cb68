"""Create figures and draw on them. Sizes are in CSS pixels, which equal points at 72 dpi."""

import json
import pickle
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from ..formatting.numbers import format_number, is_year_range
from . import palette, svg
from .artists import PlotLine
from .axes import TICK_FONT_SIZE, LazyTickAxes, request_autoscale

FONT_SIZE = 14
MAX_POINT_COUNT = 600
# parse_math=False renders "$" literally.
TEXT_STYLE: dict[str, Any] = {"fontsize": FONT_SIZE, "color": palette.FOREGROUND, "parse_math": False}
# Each entry is (minimum magnitude, unit, suffix).
_TICK_UNITS = ((1e9, 1e9, "e9"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))

_style_lock, _style_stack = threading.Lock(), ExitStack()
_active_context_count = 0


@contextmanager
def use_default_style() -> Iterator[None]:
    """Apply matplotlib's default rcParams, as a context manager or a decorator.

    rcParams are global, so the first thread to enter replaces the user's, and the last to exit restores them.
    """
    global _active_context_count
    with _style_lock:
        if not _active_context_count:
            _style_stack.enter_context(matplotlib.style.context("default"))
        _active_context_count += 1
    try:
        yield
    finally:
        with _style_lock:
            _active_context_count -= 1
            if not _active_context_count:
                _style_stack.close()


def build_text_style(**changes: Any) -> dict[str, Any]:
    return TEXT_STYLE | changes


def create_figure(width: float, height: float) -> Figure:
    """Create a figure without pyplot, whose global state is not thread-safe."""
    return Figure((width / 72, height / 72), dpi=72, frameon=False)


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add axes at a fixed pixel position, which is stable between frames and needs no layout engine."""
    figure_width, figure_height = figure.get_size_inches() * 72
    axes = figure.add_axes(
        LazyTickAxes(
            figure,
            (left / figure_width, bottom / figure_height, width / figure_width, height / figure_height),
        )
    )
    axes.spines[["top", "right"]].set_visible(False)
    for axis, tick_count in ((axes.xaxis, width / 60), (axes.yaxis, height / 44)):
        axis.set_major_locator(MaxNLocator(min(10, max(3, int(tick_count))), steps=[1, 2, 5, 10]))
        axis.set_major_formatter(_TickFormatter())
    axes.xaxis.set_label_coords(0.5, -21 / height)
    axes.yaxis.set_label_coords((17 - left) / width, 0.5)
    return axes


@lru_cache(256)
@use_default_style()
def _build_plot_template(width: float, height: float, left: float) -> tuple[Figure, bytes]:
    figure = create_figure(width, height)
    add_axes(figure, left, 40, width - left - 14, height - 66)
    return figure, pickle.dumps(figure)


def create_plot(width: float, height: float, left: float = 50) -> tuple[Figure, Axes]:
    """Create a figure with one axes and margins for a title and an x label."""
    template, pickled_template = _build_plot_template(width, height, left)
    figure = pickle.loads(pickled_template)  # This takes a third of the constructors' time.
    # An unpickled transform indexes its dependents by their `id` in `template`. If `template` were freed, a new
    # transform could reuse an id and displace a dependent, which would then miss changes of limits or size.
    figure.template = template
    return figure, figure.axes[0]


class _TickFormatter(Formatter):
    """A formatter that uses one unit for all ticks of an axis, such as 8k and 10k."""

    unit, suffix, is_grouped = 1.0, "", True

    def set_locs(self, locs: Any) -> None:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        max_magnitude = max((abs(location) for location in locs if low <= location <= high), default=0)
        self.is_grouped = not is_year_range(low, high)
        self.unit, self.suffix = next(
            (
                (unit, suffix)
                for min_magnitude, unit, suffix in _TICK_UNITS
                if min_magnitude <= max_magnitude < 1e12
            ),
            (1.0, ""),
        )

    def __call__(self, x: float, pos: int | None = None) -> str:
        value = round(x / self.unit, 12)
        return format_number(value, 6, self.is_grouped) + self.suffix if value else "0"


def use_integer_ticks(axes: Axes, axis_name: str = "x") -> None:
    getattr(axes, f"{axis_name}axis").get_major_locator().set_params(integer=True)


def _draw_offset_text(
    axes: Axes, x: float, y: float, offset: tuple[float, float], text: str, **style: Any
) -> None:
    transform = style.pop("transform", axes.transAxes) + Affine2D().translate(*offset)
    axes.text(x, y, text, transform=transform, **build_text_style(**style))


def set_labels(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    """Set the title and axis labels. `title` is drawn above the y axis, which it usually names."""
    if title:
        _draw_offset_text(axes, 0, 1, (-min(46, axes.bbox.x0 - 2), 10), title, weight="bold")
    if x:
        axes.set_xlabel(x, **TEXT_STYLE)
    if y:
        axes.set_ylabel(y, **TEXT_STYLE)


def draw_legend(axes: Axes, entries: Sequence[tuple[str, str]], y: float = 1.0, y_offset: float = 10) -> None:
    """Draw (text, color) `entries` right-aligned along the top edge. This is much faster than `Axes.legend`."""
    offset = 8.0
    for text, color in reversed(entries):
        _draw_offset_text(
            axes,
            1,
            y,
            (offset, y_offset),
            text,
            color=color,
            fontsize=TICK_FONT_SIZE,
            ha="right",
            gid=svg.HALO_GID,
        )
        offset -= 6.6 * len(text) + 12


def draw_annotation(
    axes: Axes, x: float, y: float, text: str, color: str = palette.FOREGROUND, y_offset: float = 10
) -> None:
    """Draw `text` above (x, y), aligned to stay inside the axes. Set the limits first."""
    (left, right), (bottom, top) = axes.get_xlim(), sorted(axes.get_ylim())
    if left <= x <= right and bottom <= y <= top:
        half_width, x_fraction = 3.8 * len(text) / axes.bbox.width, (x - left) / (right - left)
        alignment = (
            "left" if x_fraction < half_width else "right" if x_fraction > 1 - half_width else "center"
        )
        style: dict[str, Any] = {
            "color": color,
            "weight": "bold",
            "ha": alignment,
            "gid": svg.HALO_GID,
            "zorder": 6,
        }
        _draw_offset_text(axes, x, y, (0, y_offset), text, transform=axes.transData, **style)


def draw_labeled_point(axes: Axes, x: float, y: float, text: str, color: str, y_offset: float = 10) -> None:
    draw_points(axes, [x], [y], color, 12, zorder=4)
    draw_annotation(axes, x, y, text, color, y_offset)


def draw_line(axes: Axes, x: ArrayLike, y: ArrayLike, color: str, width: float = 2, **style: Any) -> Line2D:
    """Draw a line, faster than `Axes.plot`. The frontend animates a line whose gid starts with "move-"."""
    line = axes.add_line(PlotLine(np.atleast_1d(x), np.atleast_1d(y), color=color, linewidth=width, **style))
    request_autoscale(axes)
    return line


def draw_segments(
    axes: Axes,
    start: Sequence[ArrayLike],
    end: Sequence[ArrayLike],
    color: str,
    width: float = 2,
    **style: Any,
) -> Line2D:
    """Draw segments from each (x, y) of `start` to the corresponding one of `end`, as one path."""
    x, y = np.full((2, np.broadcast(*start, *end).size, 3), np.nan)  # NaN separates the segments.
    (x[:, 0], y[:, 0]), (x[:, 1], y[:, 1]) = start, end
    return draw_line(axes, x.ravel(), y.ravel(), color, width, **style)


def draw_points(axes: Axes, x: ArrayLike, y: ArrayLike, color: str, size: float, **style: Any) -> Line2D:
    """Draw a fast single-color scatter plot, as zero-length segments with round caps."""
    return draw_segments(axes, (x, y), (x, y), color, size, solid_capstyle="round", **style)


def draw_zero_line(axes: Axes) -> None:
    axes.add_artist(
        PlotLine([0, 1], [0, 0], color=palette.MUTED, lw=0.8, transform=axes.get_yaxis_transform())
    )


def highlight_point(axes: Axes, x: float, y: float) -> None:
    """Draw a ring around the followed row's point."""
    style: dict[str, Any] = {"markersize": 17, "markeredgewidth": 2.5, "fillstyle": "none", "clip_on": False}
    draw_line(axes, x, y, palette.FOREGROUND, 0, marker="o", zorder=5, gid="followed", **style)


def register_row_points(axes: Any, row_numbers: ArrayLike, x: ArrayLike, y: ArrayLike) -> None:
    """Record the rows' coordinates for hit testing in the frontend. `row_numbers` are 1-based."""
    axes.rows = np.column_stack([row_numbers, x, y])


def jitter_duplicates(x: NDArray, y: NDArray) -> NDArray:
    """Return `y` with coincident points spread over at most an eighth of the range."""
    _, group, sizes = np.unique(x + 1j * y, return_inverse=True, return_counts=True)
    order = np.argsort(group, kind="stable")
    rank = np.empty(len(y))
    rank[order] = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[group[order]]
    spacing = np.minimum(0.04, 0.12 / sizes[group]) * (np.ptp(np.append(y, 0)) or 1)
    return y + (rank - (sizes[group] - 1) / 2) * spacing


def choose_marker_size(n_rows: int) -> float:
    return 11 if n_rows <= 12 else 7 if n_rows <= 60 else 5


def downsample_indices(n_rows: int, max_count: int = MAX_POINT_COUNT) -> NDArray:
    """Return all row indices or, if there are more than `max_count`, a sorted sample with a fixed seed."""
    if n_rows <= max_count:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, max_count, replace=False))


def compute_limits(values: ArrayLike, margin: float = 0.07) -> tuple[float, float]:
    """Return axis limits around the finite `values`, even if there are none or all are equal."""
    array = np.asarray(values, float)
    array = array[np.isfinite(array)]
    low, high = (array.min(), array.max()) if array.size else (0.0, 0.0)
    padding = (high - low) * margin or abs(high) * 0.5 or 1.0
    return float(low - padding), float(high + padding)


def to_pixels(axes: Axes, x: ArrayLike, y: ArrayLike) -> NDArray:
    """Convert data coordinates to SVG coordinates, shape (n_points, 2)."""
    axes.get_xlim()  # Apply pending autoscaling.
    points = axes.transData.transform(np.column_stack(np.broadcast_arrays(x, y)))
    points[:, 1] = axes.figure.bbox.height - points[:, 1]
    return points.round(1)


def to_svg(figure: Figure, description: str, attributes: str = "") -> str:
    """Render `figure` as inline SVG, with `description` as its alternative text."""
    registered_rows = [(axes, axes.rows) for axes in figure.axes if hasattr(axes, "rows")]
    if registered_rows:
        row_pixels = np.vstack(
            [np.column_stack([rows[:, 0], to_pixels(axes, *rows[:, 1:].T)]) for axes, rows in registered_rows]
        )
        finite_pixels = row_pixels[np.isfinite(row_pixels).all(axis=1)].round().astype(int)
        attributes += f' data-rows="{json.dumps(finite_pixels.tolist(), separators=(",", ":"))}"'
    with use_default_style():
        return svg.render_figure(figure, description, attributes)
