"""Build a lesson from a model that XGBoost trained. Its dataset holds the model file, and is never trained on."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from numpy.typing import NDArray

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.params import SAMPLING_RATES
from ..training.cost import check_loading_cost
from .lesson import Lesson, build_default_settings

# Numba is slow to import.
lazy from ..interop.loading import ModelData, load_model, resolve_model_loss
lazy from ..interop.saved_model import read_model

# A model file does not store these.
RECOVERED_PARAMS = ("learning_rate", "reg_lambda", "reg_alpha")
SAMPLING_PARAMS = ("random_state", *SAMPLING_RATES)
OVERRIDABLE_PARAMS = (*RECOVERED_PARAMS, *SAMPLING_PARAMS)


def load_lesson(
    dataset: Dataset,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], object] = lambda completed_rounds, total_rounds: None,
    enforce_limits: bool = False,
) -> Lesson:
    """Load and verify `dataset.model`. A dataset without settings receives the recovered ones.

    `progress` is called with the number of completed rounds and the total number of rounds.
    """
    assert dataset.model
    model = read_model(dataset.model.data)
    output_count = len(model.base_score)
    if output_count > 1 and resolve_model_loss(model).task == "regression":
        raise InputError(
            f"This {model.objective} model has {output_count} outputs, and the app shows a regression with one. "
            "In Python, xgb_edu.from_xgboost opens it."
        )
    if enforce_limits:
        check_loading_cost(dataset, model.trees)
    run = load_model(
        model,
        _select_rows(dataset, ~dataset.is_held_out),
        _select_rows(dataset, dataset.is_held_out),
        overrides,
        lambda completed_rounds: progress(completed_rounds, model.n_rounds),
    )
    if not dataset.settings:
        dataset = replace(dataset, settings=asdict(run.params))
    return Lesson(dataset, run, build_default_settings(dataset) | dict(overrides or {}))


def _select_rows(dataset: Dataset, mask: NDArray) -> ModelData | None:
    if not mask.any():
        return None
    rows = slice(None) if mask.all() else mask  # A slice does not copy the table.
    return ModelData(
        dataset.X[rows], dataset.y[rows], None if dataset.weights is None else dataset.weights[rows]
    )
