"""The chapter's plots. They take a size in pixels instead of a scene, so that a notebook shows them too."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ...analysis.fit_diagnosis import FitDiagnosis
from ...analysis.param_diagnosis import ParamDiagnosis
from ...analysis.scoring import get_metric_sign
from ...analysis.tuning import TuningResult
from ...engine.node import Stop
from ...formatting.numbers import format_compact, format_number
from ...rendering import canvas, marks, palette
from .text import LIMIT_NAMES, STOP_LABELS, format_percent

type Size = tuple[float, float]

MAX_GAMMA_TICK_COUNT = 6
SHRINKAGE_BIN_COUNT = 20


def plot_curves(diagnosis: FitDiagnosis, size: Size) -> Axes:
    _, axes = canvas.create_plot(*size, 56)
    train, held_out, best_round = diagnosis.train, diagnosis.held_out, diagnosis.best_round
    is_maximized = get_metric_sign(diagnosis.metric) > 0
    first_round = int(len(train) > 3)  # The base score would flatten the rest of the curves.
    axes.set_ylim(canvas.compute_limits(np.append(train[first_round:], held_out[first_round:]), 0.08))
    axes.set_xlim(canvas.compute_limits([0, len(train) - 1], 0.02))
    canvas.use_integer_ticks(axes)
    canvas.set_labels(axes, diagnosis.metric, x="boosting round")
    rounds, legend = np.arange(first_round, len(train)), [("─ training", palette.FOREGROUND)]
    canvas.draw_line(axes, rounds, train[first_round:], palette.FOREGROUND, 3)
    if best_round:
        legend.append(("╌ validation", palette.HELD_OUT))
        canvas.draw_line(axes, rounds, held_out[first_round:], palette.HELD_OUT, 3, linestyle="--")
        label, y_offset = f"best round: {best_round:,}", -24 if is_maximized else 14
        canvas.draw_labeled_point(axes, best_round, held_out[best_round], label, palette.ACCENT, y_offset)
    canvas.draw_legend(axes, legend)
    return axes


def plot_stop_reasons(diagnosis: ParamDiagnosis, size: Size) -> Axes:
    """Draw a bar for each reason, and an empty one for each limit that stops no leaf."""
    counts = dict(diagnosis.stop_counts)
    counts |= {name: 0 for name in LIMIT_NAMES if name not in counts and name != Stop.MAX_LEAVES}
    axes = marks.create_blank_axes(*size)
    row_count = max(len(counts), 5)
    axes.set_xlim(0, 1)
    axes.set_ylim((len(counts) + row_count) / 2, (len(counts) - row_count) / 2)
    bar_width = min(26, 0.32 * size[1] / row_count)
    for index, (reason, count) in enumerate(counts.items()):
        fraction, y = count / diagnosis.leaf_count, index + 0.65
        is_limit = reason in LIMIT_NAMES
        label = (
            f"{reason} = {format_number(getattr(diagnosis.params, reason))}"
            if is_limit
            else STOP_LABELS[reason]
        )
        axes.text(
            0.02, index + 0.36, label, **canvas.build_text_style(weight="bold" if is_limit else "normal")
        )
        count_label = f"{count:,} ({format_percent(fraction)})" if count else "0"
        axes.text(0.98, index + 0.36, count_label, **canvas.build_text_style(ha="right"))
        canvas.draw_segments(axes, (0.02, y), (0.98, y), palette.MUTED, bar_width, alpha=0.15)
        color = palette.ACCENT if is_limit else palette.MUTED
        canvas.draw_segments(axes, (0.02, y), (0.02 + 0.96 * fraction, y), color, bar_width)
    return axes


def plot_shrinkage(diagnosis: ParamDiagnosis, reg_lambda: float, size: Size) -> Axes:
    _, axes = canvas.create_plot(*size, 56)
    percentages = 100 * diagnosis.compute_shrinkage(reg_lambda)
    counts, edges = np.histogram(percentages, SHRINKAGE_BIN_COUNT, (0, 100))
    axes.set_xlim(0, 100)
    axes.set_ylim(0, 1.15 * counts.max())
    axes.set_xticks(range(0, 101, 25), [f"{percent}%" for percent in range(0, 101, 25)])
    canvas.use_integer_ticks(axes, "y")
    canvas.set_labels(axes, "Leaves", x="reduction of the leaf weight, λ / (H + λ)")
    marks.draw_histogram(axes, edges, counts, color=palette.H, linewidth=0)
    median = float(np.median(percentages))
    canvas.draw_segments(axes, (median, 0), (median, 1.05 * counts.max()), palette.ACCENT, gid="move-median")
    canvas.draw_annotation(axes, median, 1.05 * counts.max(), "median", palette.ACCENT, 6)
    return axes


def plot_removed_splits(diagnosis: ParamDiagnosis, gammas: Sequence[float], index: int, size: Size) -> Axes:
    """Plot the count at evenly spaced `gammas`, with a cursor at `index`."""
    _, axes = canvas.create_plot(*size, 56)
    counts = [diagnosis.count_removed_splits(gamma) for gamma in gammas]
    axes.set_xlim(-0.5, len(gammas) - 0.5)
    axes.set_ylim(canvas.compute_limits([0, max(diagnosis.split_count, 1)], 0.1))
    step = -(-len(gammas) // (MAX_GAMMA_TICK_COUNT * (1 if size[0] < 500 else 2)))
    axes.set_xticks(range(0, len(gammas), step), list(map(format_compact, gammas[::step])))
    canvas.use_integer_ticks(axes, "y")
    canvas.set_labels(axes, "Splits removed", x="gamma")
    canvas.draw_line(axes, range(len(gammas)), counts, palette.FOREGROUND, 3, marker="o")
    marks.draw_cursor(axes, index, counts[index], f"{counts[index]:,}", palette.ACCENT, "gamma")
    return axes


def plot_trials(result: TuningResult, size: Size) -> Axes:
    """Draw each trial's improvement as a point on a band of its noise. An arrow marks one beyond the axis."""
    _, axes = canvas.create_plot(*size, 164)
    trials = result.trials
    noises = [trial.noise for trial in trials if 0 < trial.noise < np.inf]
    improvements = [trial.improvement for trial in trials if np.isfinite(trial.improvement)]
    # One very bad trial must not compress the others.
    typical_extent = 3 * np.median(noises or np.abs(improvements or [0]))
    largest_extent = max(map(abs, [0, *noises, *improvements]))
    relevant_values = [
        value for trial in trials if trial.improvement > 0 for value in (trial.improvement, trial.noise)
    ]
    limit = max([min(typical_extent, largest_extent), *filter(np.isfinite, relevant_values)]) or 1.0
    axes.set_xlim(-1.08 * limit, 1.08 * limit)
    axes.set_ylim(len(trials) - 0.4, -0.6)
    labels = [f"{trial.name} = {format_compact(trial.value)}" for trial in trials]
    axes.set_yticks(range(len(trials)), labels)
    canvas.set_labels(axes, x=f"improvement in {result.metric}")
    canvas.draw_legend(axes, [("■ noise", palette.MUTED), ("● improvement", palette.HELD_OUT)])
    marks.draw_vertical_lines(axes, 0, palette.MUTED)
    band_width = min(16, 0.65 * axes.bbox.height / len(trials))
    for y, trial in enumerate(trials):
        if not np.isfinite(trial.improvement):
            canvas.draw_annotation(axes, 0, y, "diverges", y_offset=-5)
            continue
        noise = min(trial.noise, 1.08 * limit)
        canvas.draw_segments(axes, (-noise, y), (noise, y), palette.MUTED, band_width, alpha=0.3)
        if trial.improvement < -limit:
            canvas.draw_line(axes, -limit, y, palette.HELD_OUT, 0, marker="<", markersize=10)
        elif trial is result.recommendation:
            canvas.draw_points(axes, trial.improvement, y, palette.ACCENT, 14)
        else:
            canvas.draw_points(axes, trial.improvement, y, palette.HELD_OUT, 10)
    return axes


def list_slider_values(low: float, high: float, current_value: float) -> list[float]:
    """Return 0, `current_value`, and the values 1, 3, 10, 30… from the decade of `low` to the first above `high`."""
    exponents = range(int(np.floor(np.log10(low))), int(np.floor(np.log10(high))) + 2)
    values = [float(f"{digit}e{exponent}") for exponent in exponents for digit in (1, 3)]
    values = values[: np.searchsorted(values, high, "right") + 1]
    return sorted({0.0, current_value, *values})


def list_gammas(diagnosis: ParamDiagnosis) -> list[float]:
    """Return values of gamma from one that removes few splits to one that removes all."""
    gains = diagnosis.subtree_gains
    gains = gains[np.isfinite(gains) & (gains > 0)]
    low, high = (np.quantile(gains, 0.02), gains[-1]) if len(gains) else (1, 1)
    return list_slider_values(max(low, 1e-8 * high), high, diagnosis.params.gamma)
