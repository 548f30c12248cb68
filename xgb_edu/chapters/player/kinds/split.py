"""A node is split."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....analysis import Lesson
from ....analysis.timeline import Step
from ....engine import exact, grower, hist, scan
from ....engine import formulas as engine_formulas
from ....engine.node import CategorySet
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.notation import format_gain, is_paper_notation
from ....formatting.numbers import format_count, format_number, round_significant
from ....rendering import formulas
from ....rendering.names import format_condition, format_feature_name, get_category_names, get_residual_name
from ....rendering.selection import find_candidate_index, find_runner_up, list_disallowed_features
from .leaf import build_node_json, list_traced_calls  # noqa: F401 (traces a feature with no candidate)

DERIVATION_STEP = 8  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 1  # the number of formulas shown at level 2


def describe_step(lesson: Lesson, step: Step) -> str:
    run = lesson.run
    node = run.node(step.tree, step.path)
    split = node.split
    if node.forced and node.best:
        gamma = run.params.gamma
        forced_gain, best_gain = (
            formulas.to_notation_gain(gain, gamma) for gain in (split.gain, node.best.gain)
        )
        gain_difference = format_number(float(round_significant(best_gain) - round_significant(forced_gain)))
        return (
            f"You forced {format_condition(lesson, step.tree, step.path, split)}, "
            f"with a gain of {format_gain(split.gain, gamma)}. "
            f"The greedy algorithm would choose {format_condition(lesson, step.tree, step.path, node.best)}, with a gain of "
            f"{format_number(best_gain)}, so your split gives up {gain_difference}."
        )
    text = _describe_model_split(lesson, step) if run.origin else _describe_best_split(lesson, step)
    if disallowed_features := list_disallowed_features(lesson, step.tree, step.path):
        feature_text = (
            format_feature_name(lesson, disallowed_features[0])
            if len(disallowed_features) == 1
            else format_count(len(disallowed_features), "feature")
        )
        text += f" The interaction constraints exclude {feature_text} here."
    missing_count = int(np.isnan(run.train.X[run.rows(step.tree, step.path), split.feature]).sum())
    side = "left" if split.missing_left else "right"
    if not missing_count and np.isnan(lesson.dataset.X[:, split.feature]).any():
        text += (
            f" Missing values go {side} by default; with none in this node, the direction was not learned."
        )
    if missing_count:
        source, cause = lesson.dataset.features[split.feature], "a missing value"
        if source.absent_value is not None:
            cause = (
                "any other category"
                if source.category is not None
                else "a value absent from the sparse input"
            )
        text += f" The {format_count(missing_count, 'row')} with {cause} {'goes' if missing_count == 1 else 'go'} {side}."
    return text


def _format_reported_suffix(gain: float) -> str:
    """Return the number that the feature ranking shows, where the sentence gives equation 7's instead."""
    return f" (reported {format_number(gain)})" if is_paper_notation() else ""


def _describe_best_split(lesson: Lesson, step: Step) -> str:
    run, split = lesson.run, lesson.run.node(step.tree, step.path).split
    pending_count = (
        len(run.trees[step.tree].waiting(step.path)) if run.params.grow_policy == "lossguide" else 1
    )
    prefix = (
        f"Of the {pending_count} unsplit nodes, this one has the highest gain. " if pending_count > 1 else ""
    )
    condition, gamma = format_condition(lesson, step.tree, step.path, split), run.params.gamma
    text = f"{prefix}Split on {condition}. Its gain of {format_gain(split.gain, gamma)} "
    match find_runner_up(lesson, step.tree, step.path):
        case None if run.n_features == 1:
            text += "is the highest of any allowed threshold."
        case None:
            text += "is the highest, and no other feature has an allowed split here."
        case (feature, gain) if gain == split.gain:
            text += f"ties with the best split on {format_feature_name(lesson, feature)}, and the earlier column is chosen."
        case (feature, gain):
            best_gain, runner_up_gain = (
                formulas.to_notation_gain(value, gamma) for value in (split.gain, gain)
            )
            # Subtract the rounded gains as displayed, unless they round to the same value.
            difference = format_number(
                float(round_significant(best_gain) - round_significant(runner_up_gain))
                or best_gain - runner_up_gain
            )
            text += (
                f"is the highest. The next best feature, {format_feature_name(lesson, feature)}, reaches "
                f"{format_number(runner_up_gain, reference=best_gain)}{_format_reported_suffix(gain)}, "
                f"which is {difference} less."
            )
    return text


def _describe_model_split(lesson: Lesson, step: Step) -> str:
    """Describe a loaded model's split, which need not be the best one that the engine finds."""
    run, split = lesson.run, lesson.run.node(step.tree, step.path).split
    condition = format_condition(lesson, step.tree, step.path, split)
    gamma = run.params.gamma
    text = f"The model splits on {condition}, with a gain of {format_gain(split.gain, gamma)}."
    gains = run.feature_gains(step.tree, step.path)
    if gains is None or np.isnan(gains).all():
        return text
    if lesson.is_approximate(step.tree):
        return f"{text} The plotted gains are approximate, because the recomputed g and h differ from the model's."
    best_feature = int(np.nanargmax(gains))
    if gains[best_feature] > split.gain * 1.001:
        reason = (
            "the model's bins did not include that threshold"
            if best_feature == split.feature
            else "column subsampling, a constraint or binning excluded that split"
        )
        name = format_feature_name(lesson, best_feature)
        best_gain = format_number(formulas.to_notation_gain(gains[best_feature], gamma))
        return f"{text} A split on {name} reaches {best_gain}; perhaps {reason}."
    match find_runner_up(lesson, step.tree, step.path):
        case (feature, gain):
            runner_up_gain = format_number(formulas.to_notation_gain(gain, gamma), reference=split.gain)
            name = format_feature_name(lesson, feature)
            text += (
                f" The next best feature, {name}, reaches {runner_up_gain}{_format_reported_suffix(gain)}."
            )
    return text


def describe_simply(lesson: Lesson, step: Step) -> str:
    node = lesson.run.node(step.tree, step.path)
    feature, test = node.split.feature, format_condition(lesson, step.tree, step.path, node.split)
    is_number = lesson.dataset.features[feature].category is None and feature not in lesson.run.categories
    question = f"The node asks, “Is {test}?”" if is_number else f"The node tests “{test}.”"
    params = lesson.run.params
    gain, hint = format_gain(node.split.gain, params.gamma), "Drag the vertical line to try other thresholds."
    if node.forced:
        return f"{question} You forced this split, and its gain is {gain}."
    if lesson.run.origin:
        return f"{question} The loaded model chose this split, with a gain of {gain}. {hint}"
    allowed = "allowed " if params.monotone_constraints or params.interaction_constraints else ""
    return (
        f"{question} Of all {allowed}splits of these {node.n_rows:,} rows, this one best separates "
        f"high {get_residual_name(lesson)}s from low ones, so it has the highest gain. {hint}"
    )


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    node, params = lesson.run.node(step.tree, step.path), lesson.run.params
    sweep = lesson.run.sweep(step.tree, step.path, node.split.feature)
    if not len(sweep):  # a table other than a loaded model's training table may have no threshold here
        return [], ""
    split_numbers = formulas.format_split_numbers(
        sweep.select_candidates(np.array([find_candidate_index(sweep, node.candidate)])), params
    )
    caption = (
        "Approximate, from the recomputed g and h"
        if lesson.is_approximate(step.tree)
        else formulas.format_bounds_caption(sweep.node_params)
    )
    return formulas.build_split_formulas(split_numbers[0], params), caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    search_type = hist.HistSearch if run.params.tree_method == "hist" else exact.ExactSearch
    return [
        scan.scan_feature,
        scan.evaluate_split,
        engine_formulas.compute_score,
        engine_formulas.compute_gain,
        search_type.scan_numeric_feature,
        grower.choose_splits,
        grower.grow_tree,
    ]


def build_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    split = lesson.run.node(step.tree, step.path).split
    test_fields: dict[str, Any] = {"threshold": float(split.threshold)}
    if isinstance(split.threshold, CategorySet):
        test_fields = {"categories_right": get_category_names(lesson, split.feature, split.threshold.codes)}
    return build_node_json(lesson, step) | {
        "feature": lesson.dataset.features[split.feature].name,
        **test_fields,
        "missing_left": bool(split.missing_left),
        "gain": float(split.gain),
    }
