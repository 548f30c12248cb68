"""Plots of a model's fit, and of its losses by round and by regularization strength."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from ...analysis import Lesson
from ...analysis.loss_comparison import LossSummary, compute_divergence_threshold
from ...engine.record import TrainingRecord
from ...rendering import canvas, marks, palette
from ...rendering.model import plot_model
from ...scenes import SceneContext


def draw_model_fit(context: SceneContext, lesson: Lesson, rounds: int) -> str:
    """Plot the model after `rounds` rounds. A one-feature regression also shows the held-out rows."""
    run, axes = lesson.run, plot_model(lesson, rounds, *context.compute_figure_size(0.5)).axes
    if run.held_out and run.n_features == 1 and not lesson.dataset.classes:
        rows = canvas.downsample_indices(len(run.held_out.y), 150)
        x, y = run.held_out.X[rows, 0], run.held_out.y[rows]
        canvas.draw_line(axes, x, y, palette.HELD_OUT, 0, marker="+", markersize=9, markeredgewidth=2)
        axes.set_ylim(canvas.compute_limits(np.append(y, axes.get_ylim()), 0.02))
        canvas.draw_legend(
            axes, [("● training", palette.MUTED), ("+ validation", palette.HELD_OUT)], y=0, y_offset=9
        )
    return context.render_figure(axes, "The model's predictions and the samples")


def _create_loss_axes(
    context: SceneContext, width_share: float, x_label: str, visible_losses: Sequence[float]
) -> Axes:
    axes = context.create_axes(width_share, left=56)
    floor = min([0.0, *visible_losses])  # A typed loss can be negative.
    axes.set_ylim(canvas.compute_limits([floor, *visible_losses], 0.05))
    canvas.set_labels(axes, "Mean loss", x=x_label)
    canvas.draw_legend(axes, [("─ training", palette.FOREGROUND), ("╌ validation", palette.HELD_OUT)])
    return axes


def _draw_loss_curves(
    axes: Axes, training: Sequence[float], held_out: Sequence[float], width: float, **style: object
) -> None:
    low, high = axes.get_ylim()
    for losses, color, linestyle in ((training, palette.FOREGROUND, "-"), (held_out, palette.HELD_OUT, "--")):
        # Clip the losses: an extremely long dashed line stalls the browser.
        clipped_losses = np.minimum(losses, high + 20 * (high - low))
        canvas.draw_line(
            axes, np.arange(len(losses)), clipped_losses, color, width, linestyle=linestyle, **style
        )


def draw_loss_by_round(
    context: SceneContext, baseline_run: TrainingRecord, run: TrainingRecord, round_count: int
) -> str:
    """Plot all of `baseline_run` in thin lines, and `round_count` rounds of `run` in thick lines."""
    pairs = [(record.train_loss.tolist(), record.held_out_loss.tolist()) for record in (baseline_run, run)]
    (baseline_training, baseline_held_out), (training, held_out) = pairs
    bounded_losses = [
        loss
        for pair in pairs
        for losses in pair
        for loss in losses
        if loss <= compute_divergence_threshold(baseline_run)
    ]
    current_loss, final_baseline_loss = held_out[round_count], baseline_held_out[-1]
    # Only round 0 and diverged losses may exceed the y limit: they would flatten the rest of the curves.
    trained_losses = [
        loss
        for pair in pairs
        for losses in pair
        for loss in losses[1:]
        if loss <= compute_divergence_threshold(baseline_run)
    ]
    y_limit = (
        max(2 * final_baseline_loss, 1.15 * current_loss, *trained_losses)
        if min(bounded_losses) >= 0
        else np.inf
    )
    if max(bounded_losses) <= 1.5 * y_limit:  # Round 0 fits without flattening the curves.
        y_limit = max(bounded_losses)
    axes = _create_loss_axes(context, 0.5, "round", [min(bounded_losses), min(max(bounded_losses), y_limit)])
    _draw_loss_curves(axes, baseline_training, baseline_held_out, 1.2, alpha=0.6)
    _draw_loss_curves(axes, training[: round_count + 1], held_out[: round_count + 1], 3)
    axes.set_xlim(canvas.compute_limits([0, max(baseline_run.n_rounds, run.n_rounds)], 0.03))
    canvas.use_integer_ticks(axes)
    if best_index := int(run.held_out_loss[: round_count + 1].argmin()):
        canvas.draw_labeled_point(
            axes, best_index, held_out[best_index], "lowest", palette.ACCENT, y_offset=-24
        )
    return context.render_figure(axes, "The training loss and the validation loss after each round", x="step")


def draw_loss_by_strength(
    context: SceneContext, name: str, scores: Mapping[str, LossSummary], selected_index: int
) -> str:
    """Plot `scores` at evenly spaced ticks. A diverged model is labeled, and does not affect the y limits."""
    losses = np.array(
        [[np.nan] * 2 if score.diverges else [score.training, score.held_out] for score in scores.values()]
    )
    axes = _create_loss_axes(
        context, 1, f"{name}, from weak to strong regularization", losses[np.isfinite(losses)].tolist()
    )
    axes.set_xticks(range(len(scores)), list(scores))
    axes.set_xlim(-0.5, len(scores) - 0.5)
    marks.draw_vertical_lines(axes, selected_index, palette.MUTED, 1.5, gid="move-strength")
    _draw_loss_curves(axes, losses[:, 0].tolist(), losses[:, 1].tolist(), 3, marker="o")
    for index in np.flatnonzero(np.isnan(losses[:, 1])).tolist():
        canvas.draw_annotation(
            axes,
            index,
            axes.get_ylim()[1],
            "↑" if context.is_narrow else "↑ diverges",
            palette.ACCENT,
            y_offset=-16,
        )
    if np.isfinite(losses).any():
        best_index = int(np.nanargmin(losses[:, 1]))
        canvas.draw_labeled_point(axes, best_index, losses[best_index, 1], "lowest", palette.ACCENT, 14)
    return context.render_figure(
        axes, f"The training loss and the validation loss for each value of {name}", x="strength"
    )
