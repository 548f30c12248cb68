"""Score a model in the mean loss or in a metric, and estimate the noise of a difference between two scores."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import stdtrit

from ..engine.early_stopping import get_stopping_metric
from ..engine.errors import InputError
from ..engine.metrics import MetricEvaluator, compute_mean_loss, get_metric
from ..engine.params import PARAM_SPECS
from ..engine.record import TrainingRecord
from .loss_comparison import compute_paired_change

type ProgressCallback = Callable[[str], object]

MEAN_LOSS = "loss"  # The name of the objective's mean, as opposed to a value of `eval_metric`.
JACKKNIFE_GROUP_COUNT = 40
FALSE_POSITIVE_RATE = 0.05


class Improvement(NamedTuple):
    amount: float  # Positive if the score is better, whether the metric is minimized or maximized.
    noise: float  # The largest amount that the choice of validation rows explains.

    @property
    def is_significant(self) -> bool:
        return self.amount > self.noise


class Evaluation(NamedTuple):
    score: float
    samples: NDArray  # Each row's loss, or each group's jackknife pseudo-value of the metric.


def ignore_progress(message: str) -> None:
    """Discard a progress message."""


def resolve_metric(run: TrainingRecord, metric: str | None) -> str:
    """Validate `metric`. The default is the one that selects the best round of `run`."""
    if not len(run.train.y):
        raise InputError(
            f"This needs the model's training rows and loss. {run.origin and run.origin.verdict}"
        )
    if metric is None:
        return get_stopping_metric(run.loss, run.params) or MEAN_LOSS
    return metric if metric == MEAN_LOSS else PARAM_SPECS["eval_metric"].validate_value("metric", metric)


def get_metric_sign(metric: str) -> int:
    """Return 1 if a higher score is better, and −1 if a lower one is."""
    return 1 if metric != MEAN_LOSS and get_metric(metric).is_maximized else -1


class Scorer:
    """Scores margins of shape (rows, outputs) against the target `y`, with the loss and the parameters of `run`."""

    def __init__(self, run: TrainingRecord, metric: str, y: NDArray, weights: NDArray | None) -> None:
        self.run, self.metric, self.y, self.weights = run, metric, y, weights
        self.evaluator = None if metric == MEAN_LOSS else self._create_evaluator(slice(None))

    def _create_evaluator(self, rows: NDArray | slice) -> MetricEvaluator:
        run, weights = self.run, None if self.weights is None else self.weights[rows]
        return MetricEvaluator(self.metric, self.y[rows], weights, run.loss, run.params, run.n_outputs)

    @cached_property
    def _jackknife_evaluators(self) -> list[tuple[NDArray, MetricEvaluator]]:
        """For each group of rows, the mask of the other rows and their evaluator. Empty if one is undefined."""
        group_count = min(JACKKNIFE_GROUP_COUNT, len(self.y))
        order = np.random.default_rng(0).permutation(len(self.y))
        if self.run.loss.task != "regression":  # Stratify, so that no group holds a whole class.
            order = order[np.argsort(self.y[order], kind="stable")]
        groups = np.argsort(order) % group_count
        masks = [groups != group for group in range(group_count)] if group_count > 1 else []
        try:
            return [(mask, self._create_evaluator(mask)) for mask in masks]
        except InputError:  # AUC, with one row of a class
            return []

    @np.errstate(all="ignore")
    def compute_score(self, margin: NDArray) -> float:
        if self.evaluator:
            return self.evaluator.compute_value(margin)
        return compute_mean_loss(self.run.loss, self.y, margin, self.weights)

    @np.errstate(all="ignore")
    def evaluate_margin(self, margin: NDArray) -> Evaluation:
        """A metric such as AUC is not a mean over rows, so a delete-a-group jackknife supplies its samples."""
        score = self.compute_score(margin)
        if not self.evaluator:
            return Evaluation(score, self.run.loss.value(self.y, margin.astype(float)))
        scores = [evaluator.compute_value(margin[mask]) for mask, evaluator in self._jackknife_evaluators]
        return Evaluation(score, len(scores) * score - (len(scores) - 1) * np.array(scores))

    def compute_improvement(self, old: Evaluation, new: Evaluation, comparison_count: int = 1) -> Improvement:
        """Apply a one-sided paired t-test, with the Bonferroni correction for `comparison_count` tests."""
        amount = get_metric_sign(self.metric) * (new.score - old.score)
        if len(old.samples) < 2:
            return Improvement(amount, np.inf)
        _, error = compute_paired_change(old.samples, new.samples, None if self.evaluator else self.weights)
        critical_value = stdtrit(len(old.samples) - 1, 1 - FALSE_POSITIVE_RATE / comparison_count)
        return Improvement(amount, float(critical_value * error))
