"""A node becomes a leaf."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....analysis import Lesson
from ....analysis.timeline import Step, StepKind
from ....engine import formulas as engine_formulas
from ....engine import grower
from ....engine.node import Node, Stop
from ....engine.node_params import NodeParams
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.notation import format_gain, is_paper_notation, symbols
from ....formatting.numbers import format_count, format_exact, format_number
from ....rendering import formulas
from ....rendering.selection import list_searched_features

DERIVATION_STEP = 6  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 2  # the number of formulas shown at level 2
MAX_DIAGNOSED_FEATURE_COUNT = 20


def explain_stop(lesson: Lesson, tree: int, node: Node) -> str:
    """Return why `node` is a leaf, as a clause to follow "because". It names the parameter, if any."""
    params = lesson.run.params
    allowed_features = lesson.run.drawn_features(tree, node.path)
    min_weight_text = f"min_child_weight = {format_exact(params.min_child_weight)}"
    constraint_text = " or violate a monotone constraint" if params.monotone_constraints else ""
    match node.stop:
        case Stop.NOT_SAVED:
            return (
                "it is at the model's greatest depth"
                if len(node.path) == params.max_depth
                else "the loaded model has no split here (the file does not say why)"
            )
        case Stop.MAX_DEPTH:
            return f"it has reached max_depth = {params.max_depth}"
        case Stop.NO_CURVATURE:
            return "its best split gives a child H = 0, which tree_method = hist does not allow"
        case Stop.MAX_LEAVES:
            return f"the tree has reached max_leaves = {params.max_leaves}"
        case Stop.GAMMA if node.best:
            comparison = describe_gamma_failure(node.best.gain, params.gamma)
            return f"the best split's {comparison}, so hist stops here (pre-pruning)"
        case Stop.NO_THRESHOLD if node.n_rows == 0:
            return (
                "no row reaches it"
                if node.path
                else f"subsample = {format_exact(params.subsample)} selected no rows"
            )
        case Stop.NO_THRESHOLD if node.n_rows > 1 and len(allowed_features) < lesson.run.n_features:
            return "its rows have the same value of every available feature"
        case Stop.NO_THRESHOLD if node.n_rows > 1 and params.tree_method == "hist":
            return f"its rows fall in the same bin of every feature (max_bin = {params.max_bin})"
        case Stop.NO_THRESHOLD:
            return "it contains a single row" if node.n_rows == 1 else "no feature separates its rows"
        case Stop.MIN_CHILD_WEIGHT | Stop.BARRED:
            H = format_number(node.H)
            return f"its H is {H}, and every split would give a child an H below {min_weight_text}{constraint_text}"
    searched_features = list_searched_features(lesson, Step(StepKind.LEAF, tree, node.path))
    sweeps = [
        lesson.run.sweep(tree, node.path, feature)
        for feature in searched_features[:MAX_DIAGNOSED_FEATURE_COUNT]
    ]
    min_gain, node_params = params.compute_min_gain(node.score), lesson.run.rules(tree, node.path)
    if any((sweep.gain > min_gain).any() for sweep in sweeps):
        return f"every split with a positive {symbols.gain} would give a child an H below {min_weight_text}{constraint_text}"
    if node_params.bounded and any(
        (sweep.with_node_params(node_params._replace(bounded=False), node.G, node.H, 0).gain > min_gain).any()
        for sweep in sweeps
    ):
        return f"no split has a positive {symbols.gain} while {_describe_bound(lesson, node_params)} limits the leaf weights"
    for overrides in ({"reg_alpha": 0.0}, {"reg_lambda": 0.0}, {"reg_alpha": 0.0, "reg_lambda": 0.0}):
        relaxed_params = node_params._replace(**overrides)  # type: ignore[arg-type]
        gains = np.concatenate(
            [sweep.with_node_params(relaxed_params, node.G, node.H, 0).gain for sweep in sweeps]
        )
        rounding_error = 1e-5 * engine_formulas.compute_score(node.G, node.H, relaxed_params)
        if gains.max() > min_gain + rounding_error:
            settings = " and ".join(f"{name} = {format_exact(getattr(params, name))}" for name in overrides)
            return f"no split has a positive {symbols.gain} with the regularization {settings}"
    scope_text = " on the available features" if len(allowed_features) < lesson.run.n_features else ""
    return f"no single split{scope_text} separates its high gradients from its low ones, so no {symbols.gain} is positive"


def describe_gamma_failure(gain: float, gamma: float) -> str:
    """Return a clause, starting with "gain", that says `gain` fails the test against `gamma`."""
    if is_paper_notation():
        penalty = f"γ = {format_exact(gamma / 2)} (gamma = {format_exact(gamma)})"
        return f"gain of {format_gain(gain, gamma)} is negative with {penalty}"
    return f"gain of {format_number(gain)} is below gamma = {format_exact(gamma)}"


def _describe_bound(lesson: Lesson, node_params: NodeParams, weight: float | None = None) -> str:
    """Name the parameter that bounds T*, or that clips it to `weight`."""
    limit = lesson.run.params.step_limit
    is_step_limit = node_params == lesson.run.params.root_params if weight is None else abs(weight) == limit
    if limit and is_step_limit:
        return f"max_delta_step = {format_exact(limit)}"
    return "a monotone constraint or max_delta_step" if limit and weight is None else "a monotone constraint"


def describe_step(lesson: Lesson, step: Step) -> str:
    node = lesson.run.node(step.tree, step.path)
    subject = f"Node {step.path} becomes a leaf" if step.path else "This tree is a single leaf"
    weight_text = "The optimal leaf weight is"
    if formulas.is_weight_clipped(node, lesson.run.params):
        bound = _describe_bound(lesson, lesson.run.params.root_params, node.weight)
        weight_text = f"The leaf weight is clipped by {bound} to"
    return (
        f"{subject} because {explain_stop(lesson, step.tree, node)}. {weight_text} "
        f"{symbols.optimal_weight} = {format_number(node.weight)}, so the tree adds the leaf value "
        f"η·{symbols.optimal_weight} = {format_number(node.value)} for {format_count(node.n_rows, 'row')}."
    )


def describe_simply(lesson: Lesson, step: Step) -> str:
    node, params = lesson.run.node(step.tree, step.path), lesson.run.params
    is_mean = lesson.run.loss.name == "reg:squarederror" and not params.reg_lambda and not params.reg_alpha
    is_clipped = formulas.is_weight_clipped(node, params)
    weight_text = (
        f"Its leaf weight is the mean residual, {format_number(node.weight)}"
        if is_mean and not is_clipped and lesson.run.weights.scaled is None
        else f"Its leaf weight, the best {'allowed ' if is_clipped else ''}correction, is {format_number(node.weight)}"
    )
    shrinkage_text = (
        f"Multiplying by the learning rate, {format_exact(params.learning_rate)}, gives the leaf value "
        f"that the tree adds: {format_number(node.value)}"
        if params.learning_rate < 1
        else "The learning rate is 1, so the tree adds the whole leaf weight"
    )
    row_count = format_count(node.n_rows, "row")
    reason = "is at the maximum depth" if node.stop == Stop.MAX_DEPTH else "is not split"
    return f"This node {reason}, so it becomes a leaf with {row_count}. {weight_text}. {shrinkage_text}."


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    node, params = lesson.run.node(step.tree, step.path), lesson.run.params
    builders = formulas.build_weight_formula, formulas.build_value_formula, formulas.build_objective_formula
    caption = "G is inferred from the model's leaf value" if lesson.is_approximate(step.tree) else ""
    return [build_formula(node, params) for build_formula in builders], caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    return [
        grower.create_node,
        grower.find_stop_reason,
        engine_formulas.compute_leaf_weight,
        engine_formulas.compute_leaf_value,
    ]


def list_traced_calls(lesson: Lesson, step: Step) -> tuple[list[tuple], str]:
    node, node_params = lesson.run.node(step.tree, step.path), lesson.run.rules(step.tree, step.path)
    return [
        (engine_formulas.compute_leaf_weight, node.G, node.H, node_params),
        (engine_formulas.compute_leaf_value, node.weight, node_params),
    ], ""


def build_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    return build_node_json(lesson, step) | {"stop": lesson.run.node(step.tree, step.path).stop}


def build_node_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    node = lesson.run.node(step.tree, step.path)
    sums = {name: float(getattr(node, name)) for name in ("G", "H", "weight", "value")}
    return {"tree": step.tree, "path": step.path, "rows": int(node.n_rows), **sums}
