"""Benchmark logistic regression against boosted trees on wide, sparse synthetic data."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_matrix
lazy from scipy.special import stdtrit
lazy from sklearn.linear_model import LogisticRegression

from ...engine.losses import LOSSES
from ...engine.metrics import compute_mean_loss
from ...engine.params import Params
from ...training.fit import fit_booster, validate_rows

N_TRAIN, N_TUNE, N_TEST = 1500, 500, 2000
N_PAIRS = 3
LOG_ODDS_STD = 2.5
C_VALUES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
DEPTHS = (1, 4)
MAX_ROUND_COUNT, EARLY_STOPPING_ROUNDS, LEARNING_RATE = 200, 15, 0.3
MIN_LOSS_DIFFERENCE = 0.005  # A smaller difference in log loss is a tie, even if it is significant.
LOG_LOSS = LOSSES["binary:logistic"]


class SyntheticSpec(NamedTuple):
    width: int
    density: float
    has_interactions: bool


class SyntheticData(NamedTuple):
    X: NDArray
    y: NDArray
    log_odds: NDArray  # The true log-odds from which y was sampled.


def compute_frequencies(spec: SyntheticSpec) -> NDArray:
    """Return each column's probability of being 1. As with word frequencies, most are small."""
    zipf_weights = 1 / (np.arange(spec.width) + 4)
    scales = np.geomspace(1e-3, spec.width + 4, 400)
    densities = np.minimum(scales[:, None] * zipf_weights, 0.5).mean(axis=1)
    return np.minimum(np.interp(spec.density, densities, scales) * zipf_weights, 0.5)


def generate_data(spec: SyntheticSpec, seed: int, n_rows: int = N_TRAIN + N_TUNE + N_TEST) -> SyntheticData:
    rng = np.random.default_rng(seed)
    frequency = compute_frequencies(spec)
    X = (rng.random((n_rows, spec.width)) < frequency).astype(np.float32)
    if spec.has_interactions:
        signal = (X[:, 0 : 2 * N_PAIRS : 2] != X[:, 1 : 2 * N_PAIRS : 2]).sum(axis=1)
    else:
        signal = X @ rng.choice([-1.0, 1.0], spec.width)
    log_odds = LOG_ODDS_STD * (signal - signal.mean()) / (signal.std() or 1)
    return SyntheticData(X, (rng.random(n_rows) < LOG_LOSS.link(log_odds)).astype(np.float32), log_odds)


class TrialResult(NamedTuple):
    """One seed's test log losses, and the hyperparameters selected on the validation rows."""

    linear_loss: float
    booster_loss: float
    baseline_loss: float  # The loss of predicting the positive rate for every row.
    oracle_loss: float  # The loss of the true probabilities.
    C: float
    depth: int
    rounds: int


def _compute_log_loss(y: NDArray, margin: NDArray) -> float:
    return compute_mean_loss(LOG_LOSS, y, margin[:, None])


def run_trial(spec: SyntheticSpec, seed: int) -> TrialResult:
    """Train, tune and score both models on the same training, validation and test sets."""
    data = generate_data(spec, seed)
    edges = [N_TRAIN, N_TRAIN + N_TUNE]
    parts = zip(np.split(data.X, edges), np.split(data.y, edges), strict=True)
    training, validation, test = (validate_rows(X, y, LOG_LOSS) for X, y in parts)

    sparse_X = csr_matrix(training.X, dtype=float)
    # C scales the loss against the penalty. Passing it as a sample weight avoids deprecated parameters.
    linear_models = {
        C: LogisticRegression(max_iter=1000).fit(sparse_X, training.y, np.full(N_TRAIN, C)) for C in C_VALUES
    }
    C = min(
        linear_models,
        key=lambda C: _compute_log_loss(validation.y, linear_models[C].decision_function(validation.X)),
    )

    # A stump updates one column, so it needs a higher learning rate, especially if the columns are rare.
    stump_rate = 0.9 if spec.density < 0.05 else 0.5
    # A min_child_weight of 1 would exclude the rarest columns for the booster only.
    params = Params(
        LOG_LOSS.name,
        MAX_ROUND_COUNT,
        tree_method="hist",
        min_child_weight=0,
        early_stopping_rounds=EARLY_STOPPING_ROUNDS,
    )
    runs = [
        fit_booster(training, validation, LOG_LOSS, replace(params, max_depth=depth, learning_rate=rate))
        for depth, rate in zip(DEPTHS, (stump_rate, LEARNING_RATE), strict=True)
    ]
    run = min(runs, key=lambda run: run.held_out_loss[1:].min())
    return TrialResult(
        _compute_log_loss(test.y, linear_models[C].decision_function(test.X)),
        _compute_log_loss(test.y, run.predict(test.X, output_margin=True, rounds=run.effective_round_count)),
        _compute_log_loss(test.y, np.full(N_TEST, run.base_margin[0])),
        _compute_log_loss(test.y, data.log_odds[-N_TEST:]),
        C,
        run.params.max_depth,
        run.effective_round_count,
    )


class BenchmarkResult(NamedTuple):
    trials: tuple[TrialResult, ...]

    @property
    def linear_losses(self) -> NDArray:
        return np.array([trial.linear_loss for trial in self.trials])

    @property
    def booster_losses(self) -> NDArray:
        return np.array([trial.booster_loss for trial in self.trials])

    @property
    def loss_differences(self) -> NDArray:
        """The booster's loss minus the linear model's in each trial; positive where the latter is better."""
        return self.booster_losses - self.linear_losses

    @property
    def margin_of_error(self) -> float:
        """The half-width of the mean difference's 95% confidence interval, from Student's t distribution."""
        trial_count = len(self.trials)
        return float(
            stdtrit(trial_count - 1, 0.975) * self.loss_differences.std(ddof=1) / np.sqrt(trial_count)
        )

    @property
    def winner(self) -> str | None:
        mean_difference = self.loss_differences.mean()
        return (
            None
            if abs(mean_difference) <= max(self.margin_of_error, MIN_LOSS_DIFFERENCE)
            else "linear"
            if mean_difference > 0
            else "trees"
        )
