"""A weak split is removed."""

from collections.abc import Callable

from ....analysis import Lesson
from ....analysis.timeline import Step
from ....engine import formulas as engine_formulas
from ....engine import pruning
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.names import format_node_name
from ....formatting.notation import format_gain, is_paper_notation, symbols
from ....formatting.numbers import format_exact, format_number
from ....rendering import formulas
from .leaf import describe_gamma_failure
from .split import build_json  # noqa: F401 (those of the pruned split)

DERIVATION_STEP = 8  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 3  # the number of formulas shown at level 2


def describe_step(lesson: Lesson, step: Step) -> str:
    node = lesson.run.node(step.tree, step.path)
    result = "The node becomes a leaf" if step.path else "The tree becomes a single leaf"
    return (
        f"The split at {format_node_name(step.path)} is pruned because its "
        f"{describe_gamma_failure(node.split.gain, lesson.run.params.gamma)}. "
        f"{result} with the leaf value η·{symbols.optimal_weight} = {format_number(node.value)}."
    )


def describe_simply(lesson: Lesson, step: Step) -> str:
    gain, gamma = lesson.run.node(step.tree, step.path).split.gain, lesson.run.params.gamma
    requirement = (
        "is negative"
        if is_paper_notation()
        else f"is below the required minimum, gamma = {format_exact(gamma)}"
    )
    return (
        f"This split's gain of {format_gain(gain, gamma)} {requirement}. "
        "The split is therefore removed, or pruned, and the node becomes a leaf."
    )


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    node, params = lesson.run.node(step.tree, step.path), lesson.run.params
    builders = formulas.build_prune_formula, formulas.build_weight_formula, formulas.build_value_formula
    caption = "XGBoost's gamma = 2γ, twice the penalty per leaf"
    return [build_formula(node, params) for build_formula in builders], caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    return [pruning.prune_tree, engine_formulas.meets_gamma]


def list_traced_calls(lesson: Lesson, step: Step) -> tuple[list[tuple], str]:
    gain = lesson.run.node(step.tree, step.path).split.gain
    return [(engine_formulas.meets_gamma, gain, lesson.run.params.root_params)], ""
