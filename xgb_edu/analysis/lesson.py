"""A dataset paired with a training run on it, which is the input of every renderer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.losses import list_objectives
from ..engine.params import DEFAULTS, Params
from ..engine.record import TrainingRecord
from ..engine.releases import find_default_release
from ..engine.validation import RowError
from ..training.cost import MAX_STORED_GRADIENT_COUNT
from ..training.fit import FitOptions, fit_booster, resolve_loss, validate_rows
from .timeline import Excerpt, Step, StepKind, Timeline

RETRAINING_ERROR_MESSAGE = (
    "This needs trees trained under other settings or on other data, and those would not be your model's."
)


@dataclass(frozen=True, eq=False)
class Lesson:
    dataset: Dataset
    run: TrainingRecord
    settings: Mapping[str, Any] = field(default_factory=dict)  # the complete training settings
    followed_row: int | None = None  # the training row to highlight in every figure
    excerpt: Excerpt | None = None  # of a partial replay; None for the whole run

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.run, self.excerpt)

    def follow_row(self, row_index: int) -> Lesson:
        """Return a copy that highlights a training row. It shares the timeline, which is slow to build."""
        lesson = replace(self, followed_row=row_index)
        vars(lesson)["timeline"] = self.timeline
        return lesson

    @property
    def row_noun(self) -> str:
        """The term for a row of `run.train`. A loaded model that fails verification may not have trained on it."""
        return "row" if self.run.origin and not self.run.origin.agrees else "training row"

    def is_approximate(self, tree: int) -> bool:
        """Return whether the computed g and h fail to reproduce the statistics that a loaded model stores for `tree`."""
        return bool(self.run.origin and tree in self.run.origin.differing)

    def get_round_index(self, tree: int) -> int:
        return tree // self.run.n_outputs

    def get_output_index(self, tree: int) -> int:
        return tree % self.run.n_outputs

    def count_completed_rounds(self, step: Step) -> int:
        """Return the number of rounds in the model at `step`."""
        return self.get_round_index(step.tree) + (step.kind is StepKind.UPDATE)


def build_default_settings(dataset: Dataset) -> dict[str, Any]:
    return DEFAULTS | {"objective": list_objectives(dataset.task)[0]} | dict(dataset.settings)


def build_release_override(dataset: Dataset) -> dict[str, str]:
    """Return the override with which a user's new table follows the installed XGBoost.

    It is an override rather than a default so that the URL records it: a URL without `release` means
    `BASE_RELEASE`. It is empty if `dataset` has a model or names its own release.
    """
    return {} if dataset.model or "release" in dataset.settings else {"release": find_default_release()}


def train_lesson(
    dataset: Dataset,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[int], object] | None = None,
) -> Lesson:
    """Train on `dataset` with its default settings and `overrides`.

    The lesson's dataset has the run's columns: text is category codes with `enable_categorical`, and else one-hot.
    """
    if dataset.model:
        raise InputError(RETRAINING_ERROR_MESSAGE)
    settings = build_default_settings(dataset) | dict(overrides or {})
    valid_objectives = list_objectives(dataset.task)
    if settings["objective"] not in valid_objectives:
        raise InputError(
            f"objective {settings['objective']!r:.40} does not fit this {dataset.task} target; "
            f"use {' or '.join(valid_objectives)}."
        )
    if settings.get("loss") and dataset.classes:
        raise InputError("A typed loss needs a numeric target, and this dataset has classes.")
    is_held_out = dataset.is_held_out
    if settings["early_stopping_rounds"] and not is_held_out.any():
        raise InputError("early_stopping_rounds needs a validation set, and this dataset has none.")
    params = Params.from_settings(
        {name: value for name, value in settings.items() if name not in ("loss", "forced")}
    )
    loss = resolve_loss(settings.get("loss"), params)
    dataset = dataset.encode_categories(params.enable_categorical)
    categorical_indices = [index for index, feature in enumerate(dataset.features) if feature.codes]
    row_weights = dataset.weights
    weights = (None, None) if row_weights is None else (row_weights[~is_held_out], row_weights[is_held_out])
    try:
        rows = validate_rows(dataset.X[~is_held_out], dataset.y[~is_held_out], loss)
        held_out_rows = (
            validate_rows(dataset.X[is_held_out], dataset.y[is_held_out], loss, rows)
            if is_held_out.any()
            else None
        )
        gradient_count = len(rows.y) * params.n_estimators * loss.count_outputs(rows.y)
        options = FitOptions(
            weights,
            categorical_indices,
            settings.get("forced"),
            progress=progress,
            stores_gradients=gradient_count <= MAX_STORED_GRADIENT_COUNT,
        )
        run = fit_booster(rows, held_out_rows, loss, params, options)
    except RowError as error:  # The app numbers a row by its index in the whole table.
        index = int(np.flatnonzero(is_held_out == error.held_out)[error.row_index])
        raise RowError(error.prefix, index, error.suffix, error.held_out) from None
    return Lesson(dataset, run, settings)
