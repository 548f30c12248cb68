"""The small table beside a step's formula: some rows, or each feature's best candidate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...formatting.notation import symbols
from ...formatting.numbers import format_number
from ...rendering import selection, tables
from ...rendering.html import render_template
from ...rendering.names import (
    format_class_name,
    format_condition,
    format_feature_name,
)
from ...scenes import build_navigation

LISTED_FEATURE_COUNT = 5


class FeatureEntry(NamedTuple):
    label: str
    value: str
    bar_fraction: float


def render_side_panel(lesson: Lesson, step: Step, feature: int | None) -> str:
    if step.has_node and lesson.run.feature_gains(step.tree, step.path) is not None:
        return _render_ranking(lesson, step, feature)
    weight_symbol = symbols.sample_weight
    short_names = {
        "margin": "ŷ",
        "prediction": "ŷ",
        "probability": "p",
        "μ": "μ",
        "weight": weight_symbol,
        "after": "new ŷ",
    }
    table = tables.build_row_table(lesson, step)[: -lesson.run.n_features]
    columns = {short_names.get(name.split()[0], name): values for name, values in table}
    if step.has_node:
        node, rows = lesson.run.node(step.tree, step.path), lesson.run.rows(step.tree, step.path)
        subject = f"First 5 of {len(rows):,} rows" if len(rows) > 5 else "The node's rows"
        title = f"{subject}: G = Σg = {format_number(node.G)}, H = Σh = {format_number(node.H)}"
        column_names, rows = [weight_symbol, "g", "h"], rows[:5]
        if lesson.is_approximate(step.tree):
            title = f"{subject}, with recomputed g and h. The model's H is {format_number(node.H)}"
    else:
        column_names = ["ŷ", "p", "μ", weight_symbol, "g", "h"]
        if step.kind is StepKind.UPDATE:
            column_names = ["ŷ", "leaf", tables.LEAF_VALUE_COLUMN, "new ŷ"]
        elif step.kind is StepKind.GRADIENTS and ("p" in columns or "μ" in columns):
            column_names.remove("ŷ")
        rows = selection.select_example_rows(lesson)
        title = "The rows" if len(rows) == len(lesson.run.train.y) else "A few rows"
        if lesson.run.n_outputs > 1:
            title += f", for class {format_class_name(lesson, lesson.get_output_index(step.tree))}"
    return tables.render_table_rows(
        [
            (tables.get_column_label(name), columns[name])
            for name in ("row", "y", *column_names)
            if name in columns
        ],
        rows,
        4,
        title,
    )


def _render_ranking(lesson: Lesson, step: Step, selected_feature: int | None) -> str:
    gains = lesson.run.feature_gains(step.tree, step.path)
    assert gains is not None

    def create_entry(feature: int) -> FeatureEntry:
        sweep = lesson.run.sweep(step.tree, step.path, feature)
        if sweep.best is None:
            return FeatureEntry(
                format_feature_name(lesson, feature), "not allowed" if len(sweep) else "no split", 0
            )
        best = sweep.get_split(feature, sweep.best)
        bar_fraction = best.gain / np.nanmax(gains) if best.gain > 0 else 0
        return FeatureEntry(
            format_condition(lesson, step.tree, step.path, best),
            format_number(best.gain, reference=np.nanmax(gains)),
            bar_fraction,
        )

    suffix = " (approximate)" if lesson.is_approximate(step.tree) else ""
    return render_feature_list(
        lesson,
        f"Best {symbols.gain} per feature{suffix}",
        selection.list_searched_features(lesson, step),
        selected_feature,
        create_entry,
        step,
    )


def render_feature_list(
    lesson: Lesson,
    title: str,
    features: list[int],
    selected_feature: int | None,
    create_entry: Callable[[int], FeatureEntry],
    step: Step | None = None,
) -> str:
    """Render a button for each of the first features, and a menu of all of them."""
    listed_features = features[:LISTED_FEATURE_COUNT]
    if selected_feature is not None and selected_feature not in listed_features:
        listed_features[-1] = selected_feature
    default_feature = (
        selection.choose_axis_feature(lesson, step) if step and step.kind is not StepKind.LEAF else None
    )
    navigations = {
        feature: build_navigation(feature=None)
        if feature == default_feature
        else build_navigation(feature=feature, threshold="best")
        for feature in listed_features
    }
    buttons = [
        (*create_entry(feature), navigations[feature], feature == selected_feature)
        for feature in listed_features
    ]
    unsearched_features = sorted(set(range(lesson.run.n_features)) - set(features)) if step else []
    disallowed_features = selection.list_disallowed_features(lesson, step.tree, step.path) if step else []
    unused_features = [
        (
            format_feature_name(lesson, feature),
            "excluded by constraint" if feature in disallowed_features else "not sampled",
        )
        for feature in unsearched_features
    ]
    menu = {feature: format_feature_name(lesson, feature) for feature in features}
    return render_template(
        "chapters/player/features.html",
        title=title,
        buttons=buttons,
        selected_feature=selected_feature,
        is_guess=step is None,
        unused_features=unused_features,
        free_slot_count=LISTED_FEATURE_COUNT - len(buttons),
        menu=menu if lesson.run.n_features > LISTED_FEATURE_COUNT else {},
    )
