"""Early stopping, as in XGBoost: only a strict improvement counts, and the base score is not a candidate."""

import math

import numpy as np
from numpy.typing import NDArray

from .losses import LogisticRegressionLoss, Loss
from .metrics import MetricEvaluator, compute_mean_loss
from .params import Params


def get_stopping_metric(loss: Loss, params: Params) -> str | None:
    """Return the name of the metric that selects the best round, or None for the mean loss.

    XGBoost's default metric is an increasing function of the mean loss for every objective but reg:logistic.
    """
    return params.eval_metric or ("rmse" if type(loss) is LogisticRegressionLoss else None)


def describe_criterion(loss: Loss, params: Params) -> str:
    """Return the noun phrase for the quantity that selects the best round."""
    name = get_stopping_metric(loss, params)
    return f"validation metric ({name})" if name else "validation loss"


class EarlyStopping:
    """Tracks the best round on the validation `rows`, a pair (X, y)."""

    def __init__(
        self, rows: tuple[NDArray, NDArray], weights: NDArray | None, loss: Loss, params: Params
    ) -> None:
        _, self.y = rows
        self.weights, self.loss, self.params = weights, loss, params
        self.metric_name = get_stopping_metric(loss, params)
        self.evaluator: MetricEvaluator | None = None
        self.round_count, self.best_round, self.best_score = 0, 0, math.inf

    def should_stop(self, margin: NDArray) -> bool:
        """Record the margin after one more round. Return whether `early_stopping_rounds` rounds follow the best."""
        self.round_count += 1
        score = self._compute_score(margin)
        if score < self.best_score:
            self.best_round, self.best_score = self.round_count, score
        return self.round_count - self.best_round == self.params.early_stopping_rounds

    def _compute_score(self, margin: NDArray) -> float:
        """Return the mean loss or the metric, negated if it is maximized, so that lower is better."""
        if not self.metric_name:
            return compute_mean_loss(self.loss, self.y, margin, self.weights)
        self.evaluator = self.evaluator or MetricEvaluator(
            self.metric_name, self.y, self.weights, self.loss, self.params, margin.shape[1]
        )
        value = self.evaluator.compute_value(margin)
        return -value if self.evaluator.metric.is_maximized else value


def find_best_round(
    rows: tuple[NDArray, NDArray], weights: NDArray | None, loss: Loss, params: Params, margins: NDArray
) -> int:
    """Return the number of rounds at the best score. `margins[k]` is the margin of `rows` after k rounds."""
    early_stopping = EarlyStopping(rows, weights, loss, params)
    with np.errstate(all="ignore"):  # as in training, which has checked these margins
        for margin in margins[1:]:
            early_stopping.should_stop(margin)
    return early_stopping.best_round
