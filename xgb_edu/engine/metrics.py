"""XGBoost's evaluation metrics. scikit-learn computes those that it defines in the same way.

`y` and `weights` have shape (rows,). A prediction `p` has been through the link, and has shape (rows,),
or (rows, classes) under softmax.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import gammaln
lazy from sklearn import config_context
lazy from sklearn import metrics as sklearn_metrics

from .errors import InputError
from .losses import Loss, LossParams

MIN_PREDICTION = 1e-16  # XGBoost's lower bound on a prediction inside a logarithm
GAMMA_OFFSET = 1e-6  # XGBoost adds it to y and p in gamma-deviance


class MetricInputs(NamedTuple):
    y: NDArray
    p: NDArray
    weights: NDArray | None
    argument: float  # the number after "@" in the metric's name, or huber_slope for mphe

    def compute_mean(self, row_values: NDArray) -> float:
        return float(np.average(row_values, weights=self.weights))


def compute_mean_loss(loss: Loss, y: NDArray, margin: NDArray, weights: NDArray | None = None) -> float:
    losses = loss.value(y, margin.astype(np.float64))
    return float(losses.mean() if weights is None else np.average(losses, weights=weights))


def _delegate_to_sklearn(function_name: str, offset: float = 0) -> Callable[[MetricInputs], float]:
    """Wrap a regression metric. It is looked up on each call, so that the import stays lazy."""
    return lambda inputs: getattr(sklearn_metrics, function_name)(
        inputs.y + offset, inputs.p + offset, sample_weight=inputs.weights
    )


def _compute_mphe(inputs: MetricInputs) -> float:
    y, p, _, slope = inputs
    return inputs.compute_mean(slope**2 * (np.hypot(1, (y - p) / slope) - 1))


def _compute_poisson_nloglik(inputs: MetricInputs) -> float:
    y, p = inputs.y, np.maximum(inputs.p, MIN_PREDICTION)
    return inputs.compute_mean(gammaln(y + 1) + p - y * np.log(p))


def _compute_tweedie_nloglik(inputs: MetricInputs) -> float:
    y, p, _, rho = inputs
    return inputs.compute_mean(p ** (2 - rho) / (2 - rho) - y * p ** (1 - rho) / (1 - rho))


def _compute_negative_log(probability: NDArray) -> NDArray:
    return -np.log(np.maximum(probability, MIN_PREDICTION))


def _compute_logloss(inputs: MetricInputs) -> float:
    """scikit-learn's `log_loss` clips at another bound, and rejects a y between 0 and 1."""
    y, p = inputs.y, inputs.p
    return inputs.compute_mean(y * _compute_negative_log(p) + (1 - y) * _compute_negative_log(1 - p))


def _compute_mlogloss(inputs: MetricInputs) -> float:
    y, p = inputs.y, inputs.p
    return inputs.compute_mean(_compute_negative_log(p[np.arange(len(y)), y.astype(int)]))


def _compute_error_rate(inputs: MetricInputs) -> float:
    y, p, weights, threshold = inputs
    labels = p > np.float32(threshold) if p.ndim == 1 else p.argmax(axis=1)
    return sklearn_metrics.zero_one_loss(y.astype(int), labels.astype(int), sample_weight=weights)


def _count_positives(inputs: MetricInputs) -> list[tuple[NDArray, NDArray]]:
    """Return the weighted false and true positives at each threshold, from 0, for each one-vs-rest problem."""
    y, p, weights, _ = inputs
    counts = []
    for label, scores in [(1, p)] if p.ndim == 1 else enumerate(p.T):
        _, fp, _, tp, _ = sklearn_metrics.confusion_matrix_at_thresholds(
            y == label, scores.astype(np.float32), pos_label=True, sample_weight=weights
        )
        counts.append((np.append(0, fp), np.append(0, tp)))
    return counts


def _compute_auc(inputs: MetricInputs) -> float:
    """Integrate counts, not rates as `roc_auc_score` does, so that rounding cannot break a tie between rounds."""
    counts = _count_positives(inputs)
    areas = [np.trapezoid(tp, fp) / (fp[-1] * tp[-1]) for fp, tp in counts]
    return float(np.average(areas, weights=[tp[-1] for _, tp in counts]))


def _integrate_precision(fp: NDArray, tp: NDArray) -> float:
    """Integrate tp / (tp + fp) over recall, with fp linear in tp between thresholds.

    scikit-learn's `average_precision_score` integrates a step function instead.
    """
    starts = np.flatnonzero(np.diff(tp))
    tp_steps, start_totals = np.diff(tp)[starts], (tp + fp)[starts]
    total_steps = np.diff(tp + fp)[starts]
    slopes = tp_steps / total_steps  # tp = slope · (tp + fp) + intercept
    intercepts = tp[starts] - slopes * start_totals
    log_ratios = np.log1p(total_steps / np.where(start_totals > 0, start_totals, np.inf))
    return float((slopes * (tp_steps + intercepts * log_ratios)).sum() / tp[-1])


def _compute_aucpr(inputs: MetricInputs) -> float:
    return float(np.mean([_integrate_precision(fp, tp) for fp, tp in _count_positives(inputs)]))


class Metric(NamedTuple):
    compute: Callable[[MetricInputs], float]
    tasks: tuple[str, ...] = ("regression", "binary")
    domain: str = ""  # the values at which it is defined, for error messages
    is_maximized: bool = False


METRICS = {
    "rmse": Metric(_delegate_to_sklearn("root_mean_squared_error")),
    "mae": Metric(_delegate_to_sklearn("mean_absolute_error")),
    "mape": Metric(_delegate_to_sklearn("mean_absolute_percentage_error")),
    "rmsle": Metric(_delegate_to_sklearn("root_mean_squared_log_error"), domain="above -1"),
    "mphe": Metric(_compute_mphe),
    "poisson-nloglik": Metric(_compute_poisson_nloglik, domain="of 0 or more"),
    "gamma-deviance": Metric(_delegate_to_sklearn("mean_gamma_deviance", GAMMA_OFFSET), domain="above 0"),
    "tweedie-nloglik": Metric(_compute_tweedie_nloglik, domain="above 0"),
    "logloss": Metric(_compute_logloss, ("binary",)),
    "error": Metric(_compute_error_rate, ("binary",)),
    "mlogloss": Metric(_compute_mlogloss, ("multiclass",)),
    "merror": Metric(_compute_error_rate, ("multiclass",)),
    "auc": Metric(_compute_auc, ("binary", "multiclass"), is_maximized=True),
    "aucpr": Metric(_compute_aucpr, ("binary", "multiclass"), is_maximized=True),
}
# Every metric as `eval_metric` spells it. As in XGBoost, tweedie-nloglik needs its power, between 1 and 2.
METRIC_NAMES = tuple(f"{name}@1.5" if name == "tweedie-nloglik" else name for name in METRICS)
METRIC_PATTERN = "|".join(
    [
        *(name for name in METRIC_NAMES if "@" not in name),
        r"error@-?[0-9]{0,9}\.?[0-9]{1,20}",
        r"tweedie-nloglik@1\.(?!0*$)[0-9]{1,9}",
    ]
)


def get_metric(name: str) -> Metric:
    return METRICS[name.partition("@")[0]]


def list_metrics(task: str) -> list[str]:
    return [name for name in METRIC_NAMES if task in get_metric(name).tasks]


class MetricEvaluator:
    """One metric on one set of rows. The constructor raises `InputError` if the metric does not fit them."""

    def __init__(
        self,
        name: str,
        y: NDArray,
        weights: NDArray | None,
        loss: Loss,
        params: LossParams,
        output_count: int,
    ) -> None:
        self.name, self.metric, self.loss = name, get_metric(name), loss
        self.y = y.astype(np.float64)
        self.weights = None if weights is None else weights.astype(np.float64)
        self.argument = params.huber_slope if name == "mphe" else float(name.partition("@")[2] or 0.5)
        self._check_task(output_count)
        self._check_target(output_count)

    def compute_value(self, margin: NDArray) -> float:
        """Return the metric at one margin of shape (rows, outputs)."""
        p = self.loss.link(margin).astype(np.float64)
        inputs = MetricInputs(self.y, p[:, 0] if p.shape[1] == 1 else p, self.weights, self.argument)
        with config_context(assume_finite=True, skip_parameter_validation=True), np.errstate(all="ignore"):
            try:
                value = float(self.metric.compute(inputs))
            except ValueError:  # scikit-learn rejects the values at which XGBoost returns NaN
                if not self.metric.domain:
                    raise
                value = math.nan
        if not math.isfinite(value):
            raise InputError(
                f"The metric {self.name} is undefined: it needs targets and predictions "
                f"{self.metric.domain or 'that are finite'}, and the lowest are {self.y.min():g} and {p.min():g}."
            )
        return value

    def compute_values(self, margins: Iterable[NDArray]) -> NDArray:
        return np.array([self.compute_value(margin) for margin in margins])

    def _check_task(self, output_count: int) -> None:
        task = self.loss.task
        if task == "regression":
            if output_count > 1:
                raise InputError(
                    f"The metric {self.name} needs one output, and the model has {output_count}."
                )
            # logloss needs probabilities. The other binary metrics need only labels, under any loss.
            is_binary = self.loss.is_logistic if self.name == "logloss" else np.isin(self.y, (0, 1)).all()
            task = "binary" if is_binary else task
        if task not in self.metric.tasks:
            raise InputError(
                f"The metric {self.name} does not fit this {self.loss.task} task; "
                f"use one of {', '.join(list_metrics(self.loss.task))}."
            )

    def _check_target(self, output_count: int) -> None:
        if self.name == "mape" and not self.y.all():
            raise InputError(
                "The metric mape is undefined: it divides by the target, which is 0 in some rows."
            )
        if self.name in ("auc", "aucpr"):
            class_weights = np.bincount(self.y.astype(int), self.weights, minlength=max(2, output_count))
            if not class_weights.all():
                raise InputError(
                    f"The metric {self.name} is undefined: it needs rows of every class, and class "
                    f"{class_weights.argmin()} (counting from 0) has none. Use other validation rows or "
                    "another eval_metric."
                )
