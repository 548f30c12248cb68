"""Format a lesson's features, classes, values and splits as text."""

import math
from collections.abc import Iterable
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ..analysis import Lesson
from ..data.dataset import Dataset, Feature
from ..engine.node import CategorySet, Split
from ..engine.sweep import Sweep
from ..formatting.numbers import GROUPING_SAMPLE_SIZE, format_exact, format_thresholds, should_group_digits


def format_feature_name(lesson: Lesson, feature: int, limit: int = 32) -> str:
    return lesson.dataset.short_names(lesson.dataset.features[feature].name, limit)


def format_class_name(lesson: Lesson, index: int, limit: int = 24) -> str:
    return lesson.dataset.short_names(lesson.dataset.classes[int(index)], limit)


def should_group_feature(dataset: Dataset, feature: int) -> bool:
    """Return whether the values and thresholds of `feature` get thousands separators."""
    return should_group_digits(dataset.features[feature].column, dataset.X[:GROUPING_SAMPLE_SIZE, feature])


def format_feature_thresholds(
    lesson: Lesson, feature: int, thresholds: ArrayLike, extra_value: float = math.nan
) -> list[str]:
    """Format `thresholds` so that they partition all rows, held-out ones and `extra_value` as the model does."""
    column, held_out = lesson.dataset.X[:, feature], lesson.run.held_out
    # The held-out rows were passed separately, as an eval_set.
    if held_out and len(column) == len(lesson.run.train.y):
        column = np.append(column, held_out.X[:, feature])
    if not math.isnan(extra_value):
        column = np.concatenate([column, [extra_value]], dtype=column.dtype)
    return format_thresholds(thresholds, column, should_group_feature(lesson.dataset, feature))


def format_split_threshold(lesson: Lesson, split: Split) -> str:
    return format_feature_thresholds(lesson, split.feature, split.threshold)[0]


def get_category_names(lesson: Lesson, feature: int, codes: Iterable[int]) -> list[str]:
    names = lesson.dataset.features[feature].codes
    return [names[code] if code < len(names) else str(code) for code in codes]


def format_missing_label(feature: Feature) -> str:
    """Return what NaN stands for in `feature`. A sparse matrix omits its zeros, so those are NaN too."""
    if feature.absent_value is None:
        return "missing"
    return "any other" if feature.category is not None else f"{format_exact(feature.absent_value)} or missing"


def format_feature_value(lesson: Lesson, feature: int, value: float) -> str:
    if np.isnan(value):
        return format_missing_label(lesson.dataset.features[feature])
    if feature in lesson.run.categories:
        return lesson.dataset.short_names(get_category_names(lesson, feature, [int(value)])[0], 8)
    return format_exact(value, should_group_feature(lesson.dataset, feature))


def format_category_test(lesson: Lesson, feature: int, right_set: CategorySet, max_length: float = 40) -> str:
    """Format a categorical split's test by its smaller set. Names beyond `max_length` characters are only
    counted.
    """
    n_codes = max(lesson.run.categories[feature], len(lesson.dataset.features[feature].codes))
    left_codes = sorted(set(range(n_codes)) - set(right_set.codes))
    verb, codes = (
        ("is", left_codes)
        if 0 < len(left_codes) <= len(right_set.codes)
        else ("is not", list(right_set.codes))
    )
    names = get_category_names(lesson, feature, codes)
    if max_length < math.inf:
        names = [
            lesson.dataset.short_names(name, min(int(max_length), 28 if len(codes) == 1 else 14))
            for name in names[: int(max_length)]
        ]
    if len(codes) == 1:
        return f"{verb} {names[0]}"
    listed_count = max(1, sum(end <= max_length for end in accumulate(len(name) + 2 for name in names)))
    remainder = f", +{len(codes) - listed_count}" if listed_count < len(codes) else ""
    return f"{verb} in {{{', '.join(names[:listed_count])}{remainder}}}"


def format_candidate_tests(lesson: Lesson, feature: int, sweep: Sweep, max_length: float = 40) -> list[str]:
    """Format the test of each candidate in `sweep`."""
    if sweep.categories:
        thresholds = (sweep.get_split(feature, index).threshold for index in range(len(sweep)))
        return [
            format_category_test(lesson, feature, threshold, max_length)
            for threshold in thresholds
            if isinstance(threshold, CategorySet)
        ]
    source, texts = (
        lesson.dataset.features[feature],
        format_feature_thresholds(lesson, feature, sweep.threshold),
    )
    is_sparse_indicator = source.category is not None and source.absent_value is not None
    return [
        format_condition_parts(lesson, feature, text, not missing_left if is_sparse_indicator else None)[1]
        for text, missing_left in zip(texts, sweep.missing_left, strict=True)
    ]


def format_condition_parts(
    lesson: Lesson, feature_index: int, threshold: str, present_left: bool | None = None, max_length: int = 40
) -> tuple[str, str]:
    """Return a split's condition as (subject, test). Rows that satisfy it go left."""
    feature = lesson.dataset.features[feature_index]
    if feature.category is not None and (present_left is None or feature.absent_value is not None):
        category = lesson.dataset.short_names(feature.category, min(max_length, 28))
        return feature.column, f"is {category}" if present_left else f"is not {category}"
    if present_left is not None:
        exception = "" if feature.absent_value is None else f", and not {format_exact(feature.absent_value)}"
        return (
            feature.column,
            f"is present{exception}" if present_left else f"is {format_missing_label(feature)}",
        )
    return feature.column, f"< {threshold}"


def is_missingness_split(lesson: Lesson, tree: int, path: str, split: Split) -> bool:
    """Return whether the threshold lies outside the node's values, so that it separates only missing values."""
    column = lesson.run.train.X[:, split.feature]
    if split.feature in lesson.run.categories or not np.isnan(column).any():
        return False
    values = column[lesson.run.rows(tree, path)]
    return not (values >= split.threshold if not split.missing_left else values < split.threshold).any()


def format_split_parts(
    lesson: Lesson, tree: int, path: str, split: Split, threshold: str = "", max_length: int = 40
) -> tuple[str, str]:
    """Return the condition of `split` as (subject, test).

    For many splits, pass each `threshold` from `format_feature_thresholds`, which sorts the column only once.
    """
    if isinstance(split.threshold, CategorySet):
        return lesson.dataset.features[split.feature].column, format_category_test(
            lesson, split.feature, split.threshold, max_length
        )
    present_left = not split.missing_left if is_missingness_split(lesson, tree, path, split) else None
    subject, test = format_condition_parts(
        lesson, split.feature, threshold or format_split_threshold(lesson, split), present_left, max_length
    )
    absent_value = lesson.dataset.features[split.feature].absent_value
    if (
        present_left is None
        and absent_value is not None
        and (absent_value < split.threshold) != split.missing_left
    ):
        test += f"{' or is' if split.missing_left else ', except'} {format_exact(absent_value)}"
    return subject, test


def format_condition(lesson: Lesson, tree: int, path: str, split: Split, threshold: str = "") -> str:
    subject, test = format_split_parts(lesson, tree, path, split, threshold)
    return f"{lesson.dataset.short_names(subject)} {test}"


def get_residual_name(lesson: Lesson) -> str:
    """Return the display name of −g: "residual" if it equals the target minus the prediction, else "pseudo-residual"."""
    return (
        "residual"
        if lesson.run.loss.latex[1] == "$p - $y" and lesson.run.weights.scaled is None
        else "pseudo-residual"
    )
