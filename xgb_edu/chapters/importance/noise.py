"""Scenes in which a random feature receives splits, and permutation importance detects it."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...analysis import Lesson
from ...analysis.lesson import RETRAINING_ERROR_MESSAGE
from ...data.dataset import Dataset, Feature
from ...formatting.numbers import format_count, format_number
from ...scenes import Panels, SceneContext, UnsupportedDataError
from ...scenes.unsupported_options import INTERACTION, MONOTONE, WEIGHTS, UnsupportedOption, reject_options
from ...training.budget import compute_round_budget, downsample_dataset
from .rankings import (
    MAX_BAR_COUNT,
    BarStyle,
    apply_early_stopping,
    format_top_feature,
    rank_descending,
    render_importance_bars,
    select_feature_groups,
)

MIN_ROW_COUNT, MAX_ROW_COUNT, MAX_TREE_COUNT, SHUFFLE_COUNT = 40, 2000, 120, 5
CARDINALITY_LABELS = {MAX_ROW_COUNT: "one per row", 20: "20", 5: "5", 2: "2"}


def add_noise_feature(source_dataset: Dataset, columns: tuple[int, ...], cardinality: int) -> Dataset:
    """Return a sample of `source_dataset` with its `columns` and, as the last feature, random noise."""
    dataset = downsample_dataset(
        replace(source_dataset, X=source_dataset.X[:, columns]), MAX_ROW_COUNT, MAX_ROW_COUNT * MAX_BAR_COUNT
    )
    n_rows = len(dataset.y)
    column = np.random.default_rng(1).permutation(n_rows) * min(cardinality, n_rows) // n_rows
    features = (*(source_dataset.features[feature] for feature in columns), Feature("added noise"))
    return replace(dataset, X=np.column_stack([dataset.X, column]), features=features, held_out_share=0.3)


def compute_permutation_importance(lesson: Lesson, group_indices: tuple[int, ...]) -> NDArray:
    """Return the increase in validation loss from permuting each group's features together.

    The result has shape (groups, SHUFFLE_COUNT). `group_indices` holds each feature's group.
    """
    run, rng = lesson.run, np.random.default_rng(2)
    assert run.held_out
    permuted_X = np.tile(run.held_out.X, (max(group_indices) + 1, 1 + SHUFFLE_COUNT, 1, 1))
    permutations = rng.permuted(np.indices(permuted_X[:, 1:, :, 0].shape)[2], axis=2)
    for feature, group in enumerate(group_indices):
        permuted_X[group, 1:, :, feature] = run.held_out.X[permutations[group], feature]
    margins = run.predict(permuted_X.reshape(-1, run.n_features), output_margin=True).reshape(
        -1, run.n_outputs
    )
    losses = run.loss.value(np.resize(run.held_out.y, len(margins)), margins.astype(float))
    means = losses.reshape(permuted_X.shape[:3]).mean(axis=2)
    return means[:, 1:] - means[:, :1]


def _train_with_noise(context: SceneContext, *unsupported_options: UnsupportedOption) -> tuple[Lesson, str]:
    if context.dataset.model:  # Report this first, because changing an option would not help.
        raise UnsupportedDataError(RETRAINING_ERROR_MESSAGE)
    # These constraints refer to features by index, and the experiment adds and removes columns.
    reject_options(context, (MONOTONE, INTERACTION, *unsupported_options))
    source_dataset = context.dataset.encode_categories(context.state.settings["enable_categorical"])
    cardinality = context.add_choice("distinct", "Distinct noise values", CARDINALITY_LABELS, kind="buttons")
    columns = list(range(source_dataset.X.shape[1]))
    if len(columns) > MAX_BAR_COUNT:
        columns = sorted(
            rank_descending(context.train_variant().run.importance("total_gain"))[:MAX_BAR_COUNT]
        )
    dataset = context.get_cached(add_noise_feature, source_dataset, tuple(columns), cardinality)
    if len(dataset.y) < MIN_ROW_COUNT or not dataset.is_held_out.any() or not np.ptp(dataset.y):
        raise UnsupportedDataError(
            f"This experiment needs a validation set, so the dataset must have at least {MIN_ROW_COUNT} rows "
            "and a target that varies."
        )
    max_rounds = compute_round_budget(dataset, MAX_TREE_COUNT, MAX_TREE_COUNT * dataset.X.size)
    overrides = {"n_estimators": max_rounds} if context.state.settings["n_estimators"] > max_rounds else {}
    lesson, note = apply_early_stopping(context, context.train_variant(dataset, **overrides))
    sample_note = (
        f", in a subset of the data with {len(columns)} real features"
        if dataset.X[:, 1:].shape != source_dataset.X.shape
        else ""
    )
    return (
        lesson,
        f"The model is trained for {format_count(lesson.run.n_rounds, 'round')}. The validation set has "
        f"{dataset.is_held_out.sum()} of the {len(dataset.y):,} rows{sample_note}. {note}",
    )


def draw_noise_importance(context: SceneContext) -> Panels:
    lesson, note = _train_with_noise(context)
    groups = select_feature_groups(context, lesson)
    counts = groups.compute_importance(lesson.run.trees, "weight")
    return Panels(
        [render_importance_bars(context, groups, "Number of splits", counts, len(counts) - 1)],
        f"The noise feature is used in {counts[-1]:,.0f} of {counts.sum():,.0f} splits, which ranks it above "
        f"{(counts < counts[-1]).sum()} of {format_count(len(counts) - 1, 'real feature')}."
        if counts[-1]
        else "No tree splits on the noise feature, so its importance is 0 here.",
        "We add a feature of random numbers, which carries no information about the target. The more "
        "distinct values it has, the more thresholds it offers, and the more likely one of them fits the "
        "training set by chance.",
        note=note,
    )


def draw_permutation_importance(context: SceneContext) -> Panels:
    lesson, note = _train_with_noise(context, WEIGHTS)
    groups = select_feature_groups(context, lesson)
    loss_increases = context.get_cached(
        compute_permutation_importance, lesson, tuple(groups.group_indices.tolist())
    )
    means = loss_increases.mean(axis=1)
    top_feature_text = (
        f"Shuffling {format_top_feature(groups, means)} increases the loss most."
        if means.max() > 0
        else "No feature increases the loss when shuffled."
    )
    return Panels(
        [
            render_importance_bars(
                context,
                groups,
                "Increase in validation loss",
                means,
                len(means) - 1,
                BarStyle(lambda increase: format_number(increase, 3)),
            )
        ],
        Markup(
            "{} Shuffling the noise feature changes the loss by {}\xa0±\xa0{}, which is due to chance."
        ).format(
            top_feature_text,
            format_number(means[-1], 3),
            format_number(loss_increases[-1].std(ddof=1), 2),
        ),
        Markup(
            "Shuffle one feature's values among the validation rows, and measure how much the loss "
            "increases. This increase is the feature's <b>permutation importance</b>. Correlated features "
            "can each look unimportant, because the model can still use the others."
        ),
        note=f"Before shuffling, the loss is {format_number(lesson.run.held_out_loss[-1], 3)}. We report "
        f"the mean ± standard deviation of {SHUFFLE_COUNT} shuffles. {note}",
    )
