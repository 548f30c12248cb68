"""Problems about rows and leaves: from g and h to the new prediction."""

from collections.abc import Iterable

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...engine.losses import Logistic
from ...formatting.latex import Formula, to_latex, to_latex_operand
from ...formatting.notation import symbols
from ...formatting.numbers import format_number
from ...rendering import formulas, row_formulas
from ...rendering.selection import find_leaf_path
from . import mistakes
from .grading import Blank
from .problem import (
    Problem,
    build_loss_formula,
    build_problem_table,
    describe_base_score,
    describe_root_split,
    format_eta,
    format_lambda,
)

SIDES = {"L": "left", "R": "right"}
ROW_INDEX = 0
ONE_DECIMAL_TOLERANCE = 0.0501


def _get_derivatives_hint(lesson: Lesson) -> str:
    if lesson.dataset.classes:
        return "The derivatives are taken with respect to the margin, not p. For log loss, g = p − y and h = p(1 − p)."
    return "Differentiate L with respect to ŷ, once for g and twice for h. Check whether L has a factor of ½."


def _compute_loss_mistakes(lesson: Lesson, value: float) -> mistakes.Mistakes:
    return {
        "reg:squarederror": {"omit this loss's factor of ½": 2 * value},
        "reg:textbook": {"include a factor of ½, which this loss does not have": value / 2},
    }.get(lesson.run.loss.name, {})


def build_gradients_problem(lesson: Lesson) -> Problem:
    g, h = (float(values[ROW_INDEX]) for values in lesson.run.gradients(0))
    h_mistakes = (
        {"use the Hessian of squared error instead of log loss": 1.0}
        if lesson.dataset.classes
        else _compute_loss_mistakes(lesson, h)
    )
    variable = "the margin (the log-odds of p)" if lesson.dataset.classes else "ŷ"
    return Problem(
        [f"{describe_base_score(lesson)} The loss is", build_loss_formula(lesson)],
        build_problem_table(lesson),
        f"Find row 1's gradient g and Hessian h, the first and second derivatives of L with respect to {variable}.",
        [
            Blank("g", g, {mistakes.RESIDUAL_AS_G: -g} | _compute_loss_mistakes(lesson, g)),
            Blank("h", h, h_mistakes),
        ],
        _get_derivatives_hint(lesson),
        row_formulas.build_gradient_formulas(lesson.run, 0, ROW_INDEX),
        Step(StepKind.GRADIENTS),
    )


def _sort_leaves_by_size(lesson: Lesson) -> tuple[str, str]:
    """Return the paths of the two leaves, the one with more rows first."""
    larger_path, smaller_path = sorted(SIDES, key=lambda path: -lesson.run.node(0, path).n_rows)
    return larger_path, smaller_path


def build_sum_passage(lesson: Lesson, path: str, tree: int = 0) -> list[str | Formula]:
    def build_sum_formula(name: str, values: Iterable[float], result: float) -> Formula:
        terms = f"{' + '.join(map(to_latex_operand, values))} = " if len(rows) > 1 else ""
        return Formula(name.upper(), rf"\Sigma {name}", terms + to_latex(result))

    run = lesson.run
    node, rows, (g, h) = run.node(tree, path), run.rows(tree, path), run.gradients(tree)
    row_list = ", ".join(map(str, rows + 1))
    return [
        f"Rows {row_list} go {SIDES[path]}." if len(rows) > 1 else f"Row {row_list} goes {SIDES[path]}.",
        build_sum_formula("g", g[rows], node.G),
        build_sum_formula("h", h[rows], node.H),
    ]


def build_sums_problem(lesson: Lesson) -> Problem:
    path, sibling_path = _sort_leaves_by_size(lesson)
    node, sibling = lesson.run.node(0, path), lesson.run.node(0, sibling_path)

    def create_blank(
        name: str, value: float, sibling_value: float, specific_mistakes: mistakes.Mistakes
    ) -> Blank:
        common_mistakes = {
            "compute the mean instead of the sum": value / node.n_rows,
            mistakes.WRONG_SIDE: sibling_value,
        }
        return Blank(name, value, specific_mistakes | common_mistakes | _compute_loss_mistakes(lesson, value))

    _, *row_derivatives = row_formulas.build_loss_formulas(lesson.run.loss)
    return Problem(
        [
            f"{describe_base_score(lesson)} {describe_root_split(lesson)} The loss is",
            build_loss_formula(lesson),
        ],
        build_problem_table(lesson),
        f"For the {SIDES[path]} leaf, find the sum of gradients G and the sum of Hessians H.",
        [
            create_blank("G", node.G, sibling.G, {mistakes.RESIDUAL_AS_G: -node.G}),
            create_blank("H", node.H, sibling.H, {mistakes.ROW_COUNT_AS_H: float(node.n_rows)}),
        ],
        f"Compute g and h for each row in the leaf, and then sum each of them. {_get_derivatives_hint(lesson)}",
        [*row_derivatives, *build_sum_passage(lesson, path)],
        Step(StepKind.LEAF, 0, path),
    )


def build_leaf_problem(lesson: Lesson) -> Problem:
    path, sibling_path = _sort_leaves_by_size(lesson)
    node, params = lesson.run.node(0, path), lesson.run.params
    wrong_answers = mistakes.compute_leaf_mistakes(node, params) | {
        mistakes.WRONG_SIDE: lesson.run.node(0, sibling_path).value
    }
    return Problem(
        [f"{describe_root_split(lesson)} Use {format_lambda(lesson)} and {format_eta(lesson)}."],
        build_problem_table(lesson, "g", "h"),
        f"Find the leaf value of the {SIDES[path]} leaf: the amount that it adds to its rows' predictions.",
        [Blank("Leaf value", node.value, wrong_answers)],
        f"Sum g and h over the leaf's rows to get G and H. The optimal leaf weight is "
        f"{symbols.optimal_weight} = −G / (H + λ), and the leaf value is η times that weight.",
        [
            *build_sum_passage(lesson, path),
            formulas.build_weight_formula(node, params),
            formulas.build_value_formula(node, params),
        ],
        Step(StepKind.LEAF, 0, path),
    )


def build_prediction_problem(lesson: Lesson) -> Problem:
    run, path = lesson.run, find_leaf_path(lesson, 0, ROW_INDEX)
    node, sibling = run.node(0, path), run.node(0, "R" if path == "L" else "L")
    old_margin, new_margin = run.margins[:, ROW_INDEX, 0].tolist()
    wrong_margins = {
        mistakes.NO_ETA: old_margin + node.weight,
        "subtract the leaf value instead of adding it": old_margin - node.value,
        mistakes.WRONG_SIDE: old_margin + sibling.value,
    }
    initial_state_text = describe_base_score(lesson)
    hint = f"Find row 1's leaf. Multiply its weight {symbols.optimal_weight} by η, and add the result to the old ŷ."
    wrong_answers = wrong_margins | {"forget to add the old prediction": node.value}
    blank = Blank("New prediction", new_margin, wrong_answers, fixed_tolerance=ONE_DECIMAL_TOLERANCE)
    if lesson.dataset.classes:
        initial_state_text += f" The corresponding margin is ŷ = {format_number(old_margin)}."
        hint += " The sigmoid, 1 / (1 + exp(−ŷ)), converts the new margin to a probability."
        wrong_answers = {
            mistake: float(run.loss.link(np.array(margin))) for mistake, margin in wrong_margins.items()
        } | {
            "give the margin without applying the sigmoid": new_margin,
            "add the leaf value to p instead of to the margin": float(run.base_score[0]) + node.value,
        }
        blank = Blank("New probability", float(run.loss.link(run.margins[1])[ROW_INDEX, 0]), wrong_answers)
    weights = " and ".join(
        f"{symbols.optimal_weight} = {format_number(run.node(0, leaf_path).weight)} on the {side}"
        for leaf_path, side in SIDES.items()
    )
    return Problem(
        [
            initial_state_text,
            f"{describe_root_split(lesson)} The leaf weights are {weights}. Use {format_eta(lesson)}.",
        ],
        build_problem_table(lesson),
        f"Find the {blank.label.lower()} of row 1.",
        [blank],
        hint,
        [
            f"Row 1 goes {SIDES[path]}.",
            formulas.build_value_formula(node, run.params),
            *row_formulas.build_update_formulas(run, 0, ROW_INDEX),
        ],
        Step(StepKind.UPDATE),
    )


def build_softmax_problem(lesson: Lesson) -> Problem:
    run, classes = lesson.run, lesson.dataset.classes
    margins, true_class = run.margins[1, ROW_INDEX], int(run.train.y[ROW_INDEX])

    def compute_probability(margins: np.ndarray) -> float:
        return float(run.loss.link(margins[None])[0, true_class])

    wrong_answers = {
        "apply the sigmoid to one margin and ignore the others": float(Logistic().link(margins)[true_class]),
        "put a minus sign in the exponents": compute_probability(-margins),
        "forget to divide by the sum of the exponentials": float(np.exp(margins[true_class])),
    }
    if abs(margins.sum()) > 1e-3:
        wrong_answers["normalize the margins instead of their exponentials"] = float(
            margins[true_class] / margins.sum()
        )
    columns = [
        (f"margin of {name}", run.margins[1, :, class_index].astype(float).round(2))
        for class_index, name in enumerate(classes)
    ]
    return Problem(
        [
            "The first boosting round has added one tree for each of three classes, so each row has three margins."
        ],
        build_problem_table(lesson) + columns,
        f"Use softmax to find the predicted probability of row 1's true class, {classes[true_class]}.",
        [Blank(f"Probability of {classes[true_class]}", compute_probability(margins), wrong_answers)],
        "Compute exp(margin) for each of row 1's three margins. "
        "A class's probability is its exponential divided by the sum of all three.",
        [
            f"Here c is class {classes[true_class]}, and the sum over k includes all three classes.",
            row_formulas.build_link_formula(run, margins, true_class),
        ],
        Step(StepKind.UPDATE, run.n_outputs - 1),
    )
