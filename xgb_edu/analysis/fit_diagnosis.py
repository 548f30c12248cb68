"""Read a model's training and validation curves as underfitting, overfitting or neither."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..engine.record import TrainingRecord
from .loss_comparison import LossSummary
from .scoring import Improvement, ProgressCallback, Scorer, get_metric_sign, ignore_progress, resolve_metric

# A change below these fractions of the validation score's whole improvement is negligible, even if it is significant.
MIN_RELATIVE_DECLINE, MIN_RELATIVE_PROGRESS = 0.01, 0.03
MIN_TRAINING_LOSS_REDUCTION = 0.1  # as a fraction of the base score's loss
MIN_GENERALIZED_FRACTION = 2 / 3  # of the training score's improvement, which the validation score must share


class Finding(Enum):
    NO_VALIDATION_SET = auto()
    DIVERGENCE = auto()
    NOTHING_LEARNED = auto()
    STILL_IMPROVING = auto()
    PAST_BEST_ROUND = auto()
    LARGE_GAP = auto()
    NO_PROBLEM = auto()


VERDICTS = {
    Finding.NOTHING_LEARNED: "underfitting",
    Finding.STILL_IMPROVING: "underfitting",
    Finding.PAST_BEST_ROUND: "overfitting",
    Finding.LARGE_GAP: "overfitting",
    Finding.NO_PROBLEM: "neither",
}


@dataclass(frozen=True, eq=False)
class FitDiagnosis:
    metric: str
    train: NDArray = field(repr=False)  # (rounds + 1,)
    held_out: NDArray = field(repr=False)  # likewise; empty without a validation set
    round_count: int  # the rounds that count after early stopping
    best_round: int | None
    finding: Finding

    @property
    def verdict(self) -> str | None:
        """One of the values of `VERDICTS`. None without a validation set, or if training diverges."""
        return VERDICTS.get(self.finding)


def get_last_quarter_start(round_count: int) -> int:
    return 3 * round_count // 4


def diagnose_fit(
    run: TrainingRecord, metric: str | None = None, progress: ProgressCallback = ignore_progress
) -> FitDiagnosis:
    metric, round_count = resolve_metric(run, metric), run.effective_round_count

    def compute_curve(scorer: Scorer, margins: NDArray, name: str) -> NDArray:
        scores = np.empty(len(margins))
        for index, margin in enumerate(margins):
            progress(f"Scoring the {name} set: round {index} of {run.n_rounds}")
            scores[index] = scorer.compute_score(margin)
        return scores

    train = compute_curve(Scorer(run, metric, run.train.y, run.weights.train), run.margins, "training")
    if not run.held_out:
        return FitDiagnosis(metric, train, np.empty(0), round_count, None, Finding.NO_VALIDATION_SET)
    scorer = Scorer(run, metric, run.held_out.y, run.weights.held_out)
    held_out, sign = compute_curve(scorer, run.held_out_margins, "validation"), get_metric_sign(metric)
    best_round = 1 + int(np.argmax(sign * held_out[1:]))
    finding = _classify_curves(run, scorer, sign * (train - train[0]), best_round)
    return FitDiagnosis(metric, train, held_out, round_count, best_round, finding)


def _classify_curves(run: TrainingRecord, scorer: Scorer, train_gains: NDArray, best_round: int) -> Finding:
    """`train_gains[k]` is the improvement of the training score from the base score to round k."""
    if LossSummary.from_run(run).diverges:
        return Finding.DIVERGENCE
    evaluate_round = cache(lambda index: scorer.evaluate_margin(run.held_out_margins[index]))

    def compare_rounds(old_round: int, new_round: int) -> Improvement:
        return scorer.compute_improvement(evaluate_round(old_round), evaluate_round(new_round))

    last_round, best_gain = run.effective_round_count, compare_rounds(0, best_round)

    def is_substantial(improvement: Improvement, min_fraction: float) -> bool:
        return improvement.is_significant and improvement.amount > min_fraction * best_gain.amount

    loss_reduction = run.train_loss[0] - run.train_loss[last_round]
    if not best_gain.is_significant and loss_reduction <= MIN_TRAINING_LOSS_REDUCTION * abs(
        run.train_loss[0]
    ):
        return Finding.NOTHING_LEARNED
    if (
        best_round < last_round
        and train_gains[last_round] >= train_gains[best_round]
        and is_substantial(compare_rounds(last_round, best_round), MIN_RELATIVE_DECLINE)
    ):
        return Finding.PAST_BEST_ROUND
    is_stopped_early = run.n_rounds < run.params.n_estimators
    if (
        not is_stopped_early
        and best_round >= 0.9 * last_round
        and is_substantial(
            compare_rounds(get_last_quarter_start(last_round), last_round), MIN_RELATIVE_PROGRESS
        )
    ):
        return Finding.STILL_IMPROVING
    final_gain = compare_rounds(0, last_round)
    if final_gain.amount + final_gain.noise < MIN_GENERALIZED_FRACTION * train_gains[last_round]:
        return Finding.LARGE_GAP
    return Finding.NO_PROBLEM
