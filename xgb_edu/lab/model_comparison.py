"""Train the student's whole model on built-in datasets, and show the first node that differs from XGBoost's."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any, TypedDict
from urllib.parse import urlencode

import numpy as np
from numpy.typing import NDArray

from . import reference
from .cases import Case, convert_example
from .drawing import ACTUAL_COLOR, EXPECTED_COLOR, GainCurve, read_split, render_gain_curves, render_tree
from .execution import call_with_timeout, replace_items
from .grading import TaskResult
from .loading import Submission
from .resources import MODEL_EXAMPLES
from .rules import Rules
from .trees import NodeDifference, find_first_difference, is_split
from .values import is_close, read_numbers


class ModelDifference(TypedDict):
    message: str
    dataset: str
    tree: int
    path: str
    url: str
    figures: list[str]  # SVG: both trees, and then the gain curves of each feature.


def _train_model(submission: Submission, case: Case, has_booster: bool) -> tuple[Any, list]:
    """Return the student's trees, and the g and h that each top-level call of their grow_tree received."""
    grow_tree: Any = submission.namespace.get("grow_tree")
    gradients, depth = [], 0

    def record_gradients(*arguments: Any, **keywords: Any) -> Any:
        nonlocal depth
        if depth == 0:
            gradients.append(copy.deepcopy([*arguments[1:3], keywords.get("g"), keywords.get("h")]))
        depth += 1
        tree = grow_tree(*arguments, **keywords)
        depth -= 1
        return tree

    if not has_booster:
        g, h = reference.compute_gradients(
            case["y"], np.full(len(case["y"]), case["base_margin"]), case["objective"]
        )
        return [
            grow_tree(case["X"], g, h, case["max_depth"], case["reg_lambda"], case["min_child_weight"])
        ], []
    with replace_items(submission.namespaces, {"grow_tree": record_gradients}):
        trees = submission.namespace["train_booster"](*case.values())
    return list(trees), [[value for value in values if value is not None] for values in gradients]


def _compute_student_gains(
    submission: Submission, difference: NodeDifference, g: NDArray, h: NDArray, reg_lambda: float
) -> tuple[NDArray, str]:
    """Return the student's gain for each candidate, in XGBoost's convention, and a label that says so."""
    compute_gain = submission.namespace["compute_split_gain"]
    gains = [
        compute_gain(
            g[item.left].sum(), h[item.left].sum(), g[~item.left].sum(), h[~item.left].sum(), reg_lambda
        )
        for item in difference.search.candidates
    ]
    is_halved = is_close(compute_gain(1.0, 1.0, -1.0, 1.0, 0.0), 1.0)  # XGBoost's gain for these sums is 2.
    return np.array(gains, float).reshape(len(gains)) * (1 + is_halved), "yours × 2" if is_halved else "yours"


def _find_node(tree: Any, path: str) -> Any:
    for side in path:
        tree = tree["left" if side == "L" else "right"] if is_split(tree) else None
    return tree


def _render_figures(
    submission: Submission,
    case: Case,
    names: list[str],
    difference: NodeDifference,
    gradients: list,
    timeout: float,
) -> list[str]:
    figures = [
        render_tree(
            difference.expected_tree, f"XGBoost, round {difference.tree_index + 1}", names, difference.path
        ),
        render_tree(
            difference.actual_tree, f"Yours, round {difference.tree_index + 1}", names, difference.path
        ),
    ]
    search = difference.search
    recorded = gradients[difference.tree_index] if difference.tree_index < len(gradients) else None
    student_gradients = read_numbers(recorded, (2, len(case["y"])))
    g, h = (search.g, search.h) if student_gradients is None else student_gradients[:, difference.rows]
    outcome = call_with_timeout(
        partial(_compute_student_gains, submission, difference, g, h, case["reg_lambda"]), timeout, []
    )
    student_gains, label = outcome.value or (np.full(len(search.candidates), np.nan), "yours")
    sources = [
        (
            "XGBoost",
            EXPECTED_COLOR,
            np.array([item.gain for item in search.candidates]),
            difference.expected_tree,
        ),
        (f"{label} (dashed)", ACTUAL_COLOR, student_gains, difference.actual_tree),
    ]
    for feature, name in enumerate(names):
        indices = [index for index, item in enumerate(search.candidates) if item.feature == feature]
        curves = []
        for label, color, gains, tree in sources:
            split = read_split(_find_node(tree, difference.path), len(names))
            threshold = split[1] if split and split[0] == feature else None
            curves.append(GainCurve(label, color, gains[indices].tolist(), threshold))
        if indices:
            figures.append(
                render_gain_curves(name, [search.candidates[i].threshold for i in indices], curves)
            )
    return figures


def _build_player_url(app_url: str, dataset_key: str, case: Case, difference: NodeDifference) -> str:
    """Return the player's URL for the node. It forces the student's choice at each earlier tie."""
    setting_names = ("n_estimators", "learning_rate", "max_depth", "reg_lambda", "min_child_weight")
    base_score = reference.predict([{"weight": 0}], case["X"], case["objective"], case["base_margin"], 0)[0]
    query = {"dataset": dataset_key, "base_score": f"{base_score:g}"}
    query.update({name: f"{case[name]:g}" for name in setting_names})
    if difference.tie_choices:
        query["forced"] = ",".join(
            f"{tree}.{path or 'root'}_{feature}_{threshold:.9g}"
            for (tree, path), (feature, threshold) in difference.tie_choices.items()
        )
    query["step"] = f"{difference.tree_index}.{difference.path or 'root'}"
    return f"{app_url.rstrip('/')}/train?{urlencode(query, safe=',')}"


def compare_model(
    submission: Submission, results: Mapping[str, TaskResult], timeout: float, app_url: str
) -> ModelDifference | None:
    """Return the first difference, if there is one. Without train_booster, only the first tree is compared."""
    statuses = {name: result["status"] for name, result in results.items() if not result["optional"]}
    if "failed" not in statuses.values() or "timeout" in statuses.values():
        return None  # The datasets are among train_booster's cases, so a difference implies a failed task.
    has_booster = statuses.get("train_booster") in ("passed", "failed")
    for example in MODEL_EXAMPLES:
        case, dataset = convert_example(example), example["dataset"]
        outcome = call_with_timeout(
            partial(_train_model, submission, copy.deepcopy(case), has_booster), timeout, []
        )
        if outcome.error is not None:
            return None
        trees, gradients = outcome.value
        if difference := find_first_difference(Rules(), case, trees[: case["n_estimators"]]):
            return ModelDifference(
                message=f"On the dataset “{dataset['title']}”, your model first differs from XGBoost's at "
                f"{difference.format_location()}. {difference.reason}",
                dataset=dataset["key"],
                tree=difference.tree_index,
                path=difference.path,
                url=_build_player_url(app_url, dataset["key"], case, difference),
                figures=_render_figures(
                    submission, case, dataset["feature_names"], difference, gradients, timeout
                ),
            )
    return None
