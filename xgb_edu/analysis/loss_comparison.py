"""Summarize the losses of a run, and compare two models on the same validation rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.record import TrainingRecord

DIVERGENCE_ADVICE = (
    "When H + λ is near 0, the leaf weight −G / (H + λ) becomes too large. Raise λ or min_child_weight."
)


def compute_divergence_threshold(run: TrainingRecord) -> float:
    """Return the loss above which training has diverged: about ten times the base score's loss."""
    initial_losses = np.array([run.train_loss[0], run.held_out_loss[0]])
    return float(initial_losses.max() + 9 * np.abs(initial_losses).max())


class LossSummary(NamedTuple):
    rounds: int  # The number of rounds that remain after early stopping.
    training: float
    held_out: float
    diverges: bool

    @classmethod
    def from_run(cls, run: TrainingRecord) -> LossSummary:
        round_count = run.effective_round_count
        losses = float(run.train_loss[round_count]), float(run.held_out_loss[round_count])
        return cls(round_count, *losses, not np.max(losses) <= compute_divergence_threshold(run))


def compute_paired_change(
    old_values: NDArray, new_values: NDArray, weights: NDArray | None = None
) -> tuple[float, float]:
    """Return the weighted mean of `new_values - old_values`, and its standard error."""
    count, differences = len(new_values), new_values - old_values
    normalized_weights = np.full(count, 1 / count) if weights is None else weights / weights.sum(dtype=float)
    mean = normalized_weights @ differences
    error = (
        np.linalg.norm(normalized_weights * (differences - mean)) * np.sqrt(count / (count - 1))
        if count > 1
        else np.inf
    )
    return float(mean), float(error)


def compute_loss_change(baseline_run: TrainingRecord, regularized_run: TrainingRecord) -> tuple[float, float]:
    """Return the change in mean held-out loss, and its standard error from the paired row differences."""
    assert baseline_run.held_out is not None
    old_losses, new_losses = (
        run.loss.value(baseline_run.held_out.y, run.held_out_margins[run.effective_round_count].astype(float))
        for run in (baseline_run, regularized_run)
    )
    return compute_paired_change(old_losses, new_losses, baseline_run.weights.held_out)
