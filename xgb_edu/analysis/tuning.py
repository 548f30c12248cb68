"""Retrain a model with one hyperparameter changed at a time, and test each change on the validation set."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..data.dataset import Dataset, Feature
from ..engine.errors import InputError
from ..engine.losses import LOSSES
from ..engine.params import DEFAULTS, PARAM_SPECS, Params
from ..engine.record import Rows, TrainingRecord
from ..engine.releases import find_default_release
from ..interop.installed import find_unsupported_settings
from ..training.budget import MIN_ROW_COUNT
from ..training.cost import MAX_SECONDS, CostEstimate, estimate_cost
from ..training.fit import FitOptions, fit_booster, validate_rows
from .estimator_call import format_estimator_call
from .regularizers import list_strengths
from .scoring import ProgressCallback, Scorer, ignore_progress, resolve_metric

TUNED_PARAMS = (
    *("n_estimators", "learning_rate", "max_depth", "min_child_weight"),
    *("reg_lambda", "gamma", "subsample", "colsample_bytree"),
)
MIN_VALIDATION_SAMPLE_SIZE = 5000
SAMPLE_SIZE_FACTOR = 0.8  # between the successive sample sizes that are tried against the budget
VALIDATION_ADVICE = (
    "In the app, choose a validation set on the page Your data. In Python, pass eval_set=(X_valid, y_valid)."
)


class TuningPlan(NamedTuple):
    params: Params  # of the copy with which each trial is compared
    changes: tuple[tuple[str, Any], ...]  # each trial's parameter name and value
    row_count: int  # of the training rows that are used
    seconds: float  # estimated, for all trials


class Trial(NamedTuple):
    name: str
    value: Any
    score: float  # NaN if training diverges
    improvement: float  # positive if the score is better
    noise: float  # the largest improvement that chance explains
    code: str | None  # None if XGBoost lacks the loss, or training diverges


@dataclass(frozen=True, eq=False)
class TuningResult:
    metric: str
    params: Params  # of the baseline copy
    is_loaded: bool
    model_score: float  # of the model itself
    baseline_score: float  # of the copy
    baseline_code: str | None
    trials: tuple[Trial, ...]
    row_count: int
    total_row_count: int
    validation_row_count: int

    @property
    def recommendation(self) -> Trial | None:
        """The trial with the largest improvement among those that exceed their noise."""
        significant_trials = (trial for trial in self.trials if trial.improvement > trial.noise)
        return max(significant_trials, key=lambda trial: trial.improvement, default=None)

    @property
    def code(self) -> str | None:
        """The call that trains the recommended model or, without a recommendation, the baseline."""
        return self.recommendation.code if self.recommendation else self.baseline_code


def list_trial_values(run: TrainingRecord, params: Params, name: str) -> list[Any]:
    """Return at most two values of `name` around its value in `params`."""
    value, spec = getattr(params, name), PARAM_SPECS[name]
    values: list[float]
    match name:
        case "n_estimators" if run.n_rounds < params.n_estimators:
            values = []  # Early stopping has chosen it.
        case "colsample_bytree" if run.n_features == 1:
            values = []
        case "n_estimators":
            values = [math.ceil(value / 3), 2 * value]
        case "learning_rate":
            values = [float(f"{value / 3:.2g}"), 2 * value]
        case "max_depth":
            values = [math.ceil(value / 2), value + 2] if value else [3, 6]
        case "subsample" | "colsample_bytree":
            values = [0.5, 0.8] if value == 1 else [float(f"{0.6 * value:.1g}"), 1]
        case _ if value <= DEFAULTS[name] and (stronger_values := list_strengths(name, run)[1:]):
            values = [stronger_values[quarter * len(stronger_values) // 4] for quarter in (1, 3)]
        case _:
            values = [value / 4, 4 * value]
    return sorted({spec.kind(min(trial_value, spec.high)) for trial_value in values} - {value})


def _wrap_rows(run: TrainingRecord, rows: Rows, weights: NDArray | None) -> Dataset:
    """Return `rows` as a nameless dataset, for the cost estimate and for sampling."""
    features = tuple(
        Feature("", codes=("",) * run.categories.get(index, 0)) for index in range(run.n_features)
    )
    classes = () if run.loss.task == "regression" else ("",) * max(2, run.n_outputs)
    return Dataset("", "", rows.X, rows.y, features, "", classes, weights=weights)


def plan_tuning(
    run: TrainingRecord, names: Sequence[str] = TUNED_PARAMS, max_seconds: float = MAX_SECONDS
) -> TuningPlan:
    """Choose the trials, and the largest sample of rows on which they fit into `max_seconds` and the memory limit."""
    resolve_metric(run, None)
    if not run.held_out:
        raise InputError(f"Comparing models requires a validation set. {VALIDATION_ADVICE}")
    if run.has_row_base_margins:
        raise InputError("This model starts from a base_margin for each row, so it cannot be retrained here.")
    if unknown_names := [name for name in names if name not in TUNED_PARAMS]:
        raise InputError(f"params must be among {', '.join(TUNED_PARAMS)}; got {unknown_names[0]!r:.40}.")
    # The copies follow the installed XGBoost, so that it reproduces them from their calls.
    params = replace(run.params, release=find_default_release(), **find_unsupported_settings(run))
    changes = tuple(
        (name, value) for name in dict.fromkeys(names) for value in list_trial_values(run, params, name)
    )
    if not changes:
        raise InputError("None of the names in params has another value to try in this model.")

    dataset, row_count = _wrap_rows(run, run.train, None), len(run.train.y)
    settings = asdict(params) | {"enable_categorical": bool(run.categories)}
    while True:
        costs = [
            estimate_cost(dataset, settings | change, row_count)
            for change in ({}, *({name: value} for name, value in changes))
        ]
        seconds, record_bytes, peak_bytes = zip(*costs, strict=True)
        if CostEstimate(sum(seconds), max(record_bytes), max(peak_bytes)).is_within_limits(max_seconds):
            return TuningPlan(params, changes, row_count, sum(seconds))
        if row_count <= MIN_ROW_COUNT:
            raise InputError(
                f"Even on {row_count:,} rows, training {len(costs)} models of this size exceeds the limit of "
                f"{max_seconds:g} seconds or the memory limit. In Python, pass a larger max_seconds or fewer "
                "params to run.tune."
            )
        factor = min(SAMPLE_SIZE_FACTOR, 2 * max_seconds / sum(seconds))
        row_count = max(MIN_ROW_COUNT, int(float(f"{factor * row_count:.2g}")))


def run_trials(
    run: TrainingRecord,
    plan: TuningPlan,
    metric: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> TuningResult:
    """Train the baseline copy and each trial on the same rows. Only one of their records is in memory at a time."""
    assert run.held_out
    metric = resolve_metric(run, metric)
    train = _wrap_rows(run, run.train, run.weights.train).sample_rows(plan.row_count)
    held_out = _wrap_rows(run, run.held_out, run.weights.held_out).sample_rows(
        max(plan.row_count, MIN_VALIDATION_SAMPLE_SIZE)
    )
    rows = validate_rows(train.X, train.y, run.loss)
    scorer = Scorer(run, metric, held_out.y, held_out.weights)

    def train_copy(model_number: int, **change: Any) -> tuple[NDArray, str | None]:
        """Return the copy's final validation margin and its call."""
        params = replace(plan.params, **change)
        options = FitOptions(
            (train.weights, held_out.weights),
            run.categories,
            progress=lambda round_number: progress(
                f"Training model {model_number} of {len(plan.changes) + 1}: round {round_number}"
            ),
            stores_gradients=False,
        )
        loss = run.loss.with_params(params) if run.loss.name in LOSSES else run.loss
        copy = fit_booster(rows, Rows(held_out.X, held_out.y), loss, params, options)
        return copy.held_out_margins[copy.effective_round_count].copy(), format_estimator_call(copy)

    baseline_margin, baseline_code = train_copy(1)
    baseline, trials = scorer.evaluate_margin(baseline_margin), []
    for model_number, (name, value) in enumerate(plan.changes, 2):
        try:
            margin, code = train_copy(model_number, **{name: value})
            evaluation = scorer.evaluate_margin(margin)
        except InputError:  # A margin has overflowed, or left the metric's domain.
            trials.append(Trial(name, value, math.nan, math.nan, math.nan, None))
            continue
        improvement = scorer.compute_improvement(baseline, evaluation, len(plan.changes))
        trials.append(Trial(name, value, evaluation.score, *improvement, code))

    model_margin = run.predict(held_out.X, output_margin=True, rounds=run.effective_round_count)
    return TuningResult(
        metric=metric,
        params=plan.params,
        is_loaded=run.origin is not None,
        model_score=scorer.compute_score(model_margin.reshape(baseline_margin.shape)),
        baseline_score=baseline.score,
        baseline_code=baseline_code,
        trials=tuple(trials),
        row_count=len(train.y),
        total_row_count=len(run.train.y),
        validation_row_count=len(held_out.y),
    )
