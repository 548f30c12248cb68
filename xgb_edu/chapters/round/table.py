"""The text of the drawn rows. A one-hot feature is shown as its source column."""

import numpy as np

from ...analysis import Lesson
from ...formatting.names import measure_width
from ...formatting.numbers import format_number
from ...rendering.names import format_class_name, format_feature_value
from .snapshot import Snapshot

MAX_TABLE_WIDTH = 23  # In characters.
MAX_HEADER_LENGTH, MAX_CELL_LENGTH = 14, 9


def format_column_name(lesson: Lesson, feature: int) -> str:
    return lesson.dataset.short_names(lesson.dataset.features[feature].column, MAX_HEADER_LENGTH)


def format_cell(lesson: Lesson, row: int, feature: int) -> str:
    features, values = lesson.dataset.features, lesson.run.train.X[row]
    value, source = float(values[feature]), features[feature]
    if np.isnan(value) or feature in lesson.run.categories:
        return format_feature_value(lesson, feature, value)
    if source.category is None:
        return format_number(value)
    categories = (
        features[index].category
        for index in np.flatnonzero(values == 1)
        if features[index].column == source.column
    )
    return lesson.dataset.short_names(next(categories, None) or source.otherwise or "other", MAX_CELL_LENGTH)


def build_table(snapshot: Snapshot) -> list[list[str]]:
    """Return the header and then each row's cells: one or two columns that the tree tests, and the target."""
    lesson, dataset = snapshot.lesson, snapshot.lesson.dataset
    tested_features = [node.split.feature for node in lesson.run.trees[snapshot.tree].splits]
    features_by_column = {
        dataset.features[feature].column: feature
        for feature in (*tested_features, *range(lesson.run.n_features))
    }
    features = list(features_by_column.values())
    table = _format_table(snapshot, sorted(features[:2]))
    width = len(str(snapshot.traces[-1].row_number)) + sum(
        1 + max(3, *map(measure_width, cells)) for cells in zip(*table[1:], strict=True)
    )
    return table if width <= MAX_TABLE_WIDTH else _format_table(snapshot, features[:1])


def _format_table(snapshot: Snapshot, features: list[int]) -> list[list[str]]:
    lesson, dataset = snapshot.lesson, snapshot.lesson.dataset
    table = [
        [
            *(format_column_name(lesson, feature) for feature in features),
            dataset.short_names(dataset.target, MAX_HEADER_LENGTH),
        ]
    ]
    for trace in snapshot.traces:
        y = float(lesson.run.train.y[trace.row_index])
        target = format_class_name(lesson, int(y), MAX_CELL_LENGTH) if dataset.classes else format_number(y)
        table.append([*(format_cell(lesson, trace.row_index, feature) for feature in features), target])
    return table


def compute_column_widths(table: list[list[str]]) -> list[int]:
    """Return each column's relative width. A header wraps, so only its longest word counts."""
    return [
        1 + max(3, *map(measure_width, cells), *(min(measure_width(word), 7) for word in header.split()))
        for header, *cells in zip(*table, strict=True)
    ]
