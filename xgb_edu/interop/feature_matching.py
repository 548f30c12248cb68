"""Match a model's features and categories to a table's columns and values, by name."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from ..data.dataset import Feature
from ..data.encoding import (
    MISSING_CATEGORY,
    Encoding,
    WarningCallback,
    create_missing_column_error,
    format_names,
    list_categories,
    warn_unmatched,
)
from ..data.name_matching import NameIndex, match_names
from ..engine.errors import InputError
from .saved_model import SavedModel

# These separate a column name from a category in the name of a one-hot feature.
DUMMY_SEPARATOR = "_"  # in `pandas.get_dummies`
ONE_HOT_SEPARATOR = " is "  # in `Feature.name`
INDICATOR_THRESHOLDS = {0.5, 1.0}  # where `exact` and `hist` split a 0/1 feature without missing values


class FeatureSource(NamedTuple):
    """The source column of a model's feature. Only a one-hot feature has a separator and a category."""

    column: str
    separator: str = ""
    category: str = ""


def list_model_features(model: SavedModel) -> tuple[Feature, ...]:
    """Return the features with the names and categories that the model file stores."""
    names = model.feature_names or [f"x{index}" for index in range(model.n_features)]
    categories = model.categories
    return tuple(Feature(name, codes=categories.get(index, ())) for index, name in enumerate(names))


def find_feature_sources(names: Collection[str], columns: Collection[str]) -> list[FeatureSource]:
    """Return the source of each feature in `names`. A name that matches no column is its own source."""
    matches = match_names(names, columns)
    direct_columns = set(matches.values())
    other_columns = NameIndex(column for column in columns if column not in direct_columns)

    def find_column(name: str) -> str | None:
        """Return the column that matches `name`. An unnamed column is 0 in pandas, and x0 in `table_io`."""
        if name in columns:
            return name
        return other_columns.find_name(name) or (find_column(f"x{name}") if name.isdecimal() else None)

    direct_columns |= {column for name in names if name.isdecimal() and (column := find_column(name))}

    def find_source(name: str) -> FeatureSource:
        if column := matches.get(name) or (find_column(name) if name.isdecimal() else None):
            return FeatureSource(column)
        candidates = [
            FeatureSource(column, separator_match[1], name[separator_match.end(1) :])
            for separator_match in re.finditer(f"(?=({DUMMY_SEPARATOR}|{ONE_HOT_SEPARATOR}))", name)
            if (
                column := matches.get(name[: separator_match.start()])
                or find_column(name[: separator_match.start()])
            )
        ]
        # Prefer the longest column name, unless that column is itself a feature of the model.
        return min(
            reversed(candidates),
            key=lambda candidate: candidate.column in direct_columns,
            default=FeatureSource(name),
        )

    return list(map(find_source, names))


def uses_get_dummies(sources: Sequence[FeatureSource]) -> bool:
    return any(source.separator == DUMMY_SEPARATOR for source in sources)


def build_model_encoding(
    model: SavedModel, frame: pd.DataFrame, report: WarningCallback = warn_unmatched
) -> Encoding:
    """Return the encoding from `frame`'s columns to the model's features.

    A model without names takes the columns in order. `report` is called with a warning about unmatched features.
    """
    frame = frame.set_axis(list(map(str, frame.columns)), axis=1)
    names = model.feature_names or tuple(frame.columns)
    if len(names) != model.n_features:
        raise InputError(
            f"The model's {model.n_features} features have no names, so the table needs exactly those columns, "
            f"in order. It has {len(names)}."
        )
    sources, model_categories = find_feature_sources(names, frame.columns), model.categories
    source_frame = frame.loc[:, frame.columns.isin([source.column for source in sources])]
    table_categories = {
        feature.column: feature.codes for feature in Encoding.from_frame(source_frame, as_codes=True).features
    }
    features: dict[int, Feature] = {}
    one_hot_sources: dict[str, dict[int, FeatureSource]] = {}
    for index, (name, source) in enumerate(zip(names, sources, strict=True)):
        codes = table_categories.get(source.column)
        if codes is None:
            raise create_missing_column_error(name)
        if source.separator:
            one_hot_sources.setdefault(source.column, {})[index] = source
        elif index in model_categories:
            _check_overlap(model_categories[index], frame[source.column])
            # If the file has no category names, use the table's order, which verification then tests.
            features[index] = Feature(source.column, codes=model_categories[index] or codes)
        elif set(codes) <= {"False", "True"}:
            features[index] = Feature(source.column)
        else:
            raise InputError(
                f"The model takes {name!r:.40} as numbers, but the table holds text there. Encode it as in training."
            )
    thresholds, baselines = collect_thresholds(model), []
    for column, members in one_hot_sources.items():
        labels = list(table_categories[column]) or list_categories(frame[column])
        matches = match_names([source.category for source in members.values()], labels)
        _check_absent_categories(names, members, matches, thresholds, report)
        features |= {
            index: Feature(column, matches.get(source.category, source.category))
            for index, source in members.items()
        }
        # `drop_first` omits the first category, and `Feature.to_one_hot` the first of two.
        baselines += [Feature(column, label) for label in labels[:1] if label not in matches.values()]
    ordered_features = tuple(features[index] for index in range(len(names)))
    return Encoding(ordered_features, uses_get_dummies(sources), tuple(baselines))


def _check_overlap(categories: Sequence[str], values: pd.Series) -> None:
    labels, index = list_categories(values), NameIndex(categories)
    if categories and labels and all(index.find_name(label) is None for label in labels):
        raise InputError(
            f"Column {values.name!r:.40} holds {format_names(labels)}, but the model's categories are "
            f"{format_names(categories)}. Pass the values used in training."
        )


def collect_thresholds(model: SavedModel) -> dict[int, list[object]]:
    """Return the thresholds of each feature that has a split."""
    thresholds: dict[int, list[object]] = {}
    for tree in model.trees:
        for node in tree.splits:
            thresholds.setdefault(node.split.feature, []).append(node.split.threshold)
    return thresholds


def _check_absent_categories(
    names: Sequence[str],
    members: dict[int, FeatureSource],
    matches: Collection[str],
    thresholds: dict[int, list[object]],
    report: WarningCallback,
) -> None:
    """Warn of a category that the rows lack, but raise for a derived feature, such as town_encoded beside town."""
    absent_indices = []
    for index, (_, separator, category) in members.items():
        if category in matches:
            continue
        is_indicator = separator == ONE_HOT_SEPARATOR or all(
            threshold in INDICATOR_THRESHOLDS for threshold in thresholds.get(index, ())
        )
        if not matches or not is_indicator:
            raise create_missing_column_error(names[index])
        if index in thresholds and (separator, category) != (DUMMY_SEPARATOR, MISSING_CATEGORY):
            absent_indices.append(index)
    if absent_indices:
        report(
            f"No value of column {members[absent_indices[0]].column!r:.40} matches the model's "
            f"{format_names([names[index] for index in absent_indices])}. Such a feature is taken for a one-hot category that "
            "these rows lack, and is 0. If it is a column of its own, add it to the table."
        )
