"""Steps 6 and 7: the optimal leaf weight, and the resulting objective."""

import re
from dataclasses import replace

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...engine import formulas as engine
from ...engine.node import Node
from ...engine.params import Params
from ...formatting.latex import color_latex, highlight_latex, to_latex
from ...formatting.names import format_node_name, shorten_text
from ...formatting.notation import latex_symbols, symbols
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering import canvas, formulas, marks, palette
from ...rendering.tree_marks import get_sign_color
from ...scenes import SceneContext
from . import equations
from .common import (
    HALF,
    LAMBDA_VALUES,
    MISTAKE_COLOR,
    PLOT_WIDTH_FRACTION,
    apply_mistake,
    compute_slider_values,
    create_axes,
    create_player_link,
    format_l1_term,
    format_operands,
    format_sum,
    render_labeled_tree,
    select_mistake,
    select_node,
    snap_to_zero,
)
from .layout import Line, StepContent
from .quantities import (
    UNREGULARIZED_PARAMS,
    collect_leaf_stats,
    compute_loss_changes,
    evaluate_parabola,
    list_leaves,
)
from .typesetting import PENALTY_COLOR

MAX_PARABOLA_COUNT = 12
WEIGHT_FRACTIONS = np.arange(41) / 20  # These fractions of T* are the slider's values and the curves' grid.
CURVE_LABEL_INDICES = (15, 25, 10, 30, 5, 35)  # Into WEIGHT_FRACTIONS, one for each plotted leaf.
MAX_CELL_COUNT = 1_000_000  # This limits the margins evaluated for the curve of the true loss.


def _describe_min_child_weight(node: Node, params: Params) -> str:
    if engine.meets_min_child_weight(node.H, params.root_params):
        return ""
    if params.release_rules.zeroes_weight_below_min_child_weight:
        return " H is below min_child_weight, so XGBoost uses a leaf weight of 0 instead."
    return " H is below min_child_weight, but a root keeps its optimal weight."


def _format_optimal_weight(node: Node, params: Params) -> str:
    """Return the right side of the optimal weight's formula, with the leaf index on G and H."""
    return re.sub(r"\b([GH])\b", r"\1_j", formulas.build_weight_formula(node, params).symbols)


def draw_optimal_weight(context: SceneContext) -> StepContent:
    lesson = context.lesson
    run, tree = lesson.run, context.select_tree(lesson)
    leaves, trained_params = list_leaves(run, tree), replace(run.params, min_child_weight=0)
    default_leaf = max(leaves, key=lambda leaf: (leaf.n_rows > 1, leaf.score))
    node = select_node(context, lesson, tree, list(run.trees[tree].nodes.values()), default_leaf)
    g, h = (values[run.rows(tree, node.path)] for values in run.gradients(tree))
    G, H = snap_to_zero(node.G, np.abs(g).sum()), node.H
    unregularized_weight, trained_weight = (
        float(engine.compute_leaf_weight(G, H, params.root_params))
        for params in (UNREGULARIZED_PARAMS, trained_params)
    )
    plot_step = float(np.clip(unregularized_weight, -2 * abs(trained_weight), 2 * abs(trained_weight)))
    plot_step = plot_step or max(abs(float(leaf.weight)) for leaf in leaves) or 1
    slider_values = compute_slider_values(-1.1 * plot_step, 1.8 * plot_step, 60)
    T = context.add_slider(
        "value",
        f"Leaf weight {symbols.weight_j}",
        slider_values,
        float(slider_values[np.abs(slider_values - 0.3 * plot_step).argmin()]),
    )
    params = replace(
        trained_params,
        reg_lambda=context.add_slider("lambda", "λ (L2)", LAMBDA_VALUES, trained_params.reg_lambda),
    )
    mistake = select_mistake(context, swap="G in place of H", sign="Omitting the minus sign")
    context.reset_on_change("step", "value")
    optimal_weight, grid = (
        float(engine.compute_leaf_weight(G, H, params.root_params)),
        np.linspace(slider_values[0], slider_values[-1], 61),
    )

    def evaluate_objective(G: engine.Values, H: engine.Values, T: engine.Values) -> NDArray:
        return np.asarray(engine.evaluate_leaf_objective(G, H, T, params.root_params))

    user_objective, min_objective, negated_objective = evaluate_objective(
        G, H, np.array([T, optimal_weight, -optimal_weight])
    ).tolist()

    axes, visible_indices = (
        create_axes(context, PLOT_WIDTH_FRACTION),
        canvas.downsample_indices(len(g), MAX_PARABOLA_COUNT),
    )
    canvas.draw_zero_line(axes)
    # The NaN separator lets one line artist hold every row's parabola.
    separated_grid = np.append(grid, np.nan)
    row_parabolas = evaluate_parabola(g[visible_indices, None], h[visible_indices, None], separated_grid)
    canvas.draw_line(
        axes, np.tile(separated_grid, len(visible_indices)), row_parabolas.ravel(), palette.MUTED, 1
    )
    canvas.draw_line(
        axes, grid, evaluate_objective(0, 0, grid), PENALTY_COLOR, 2.5, ls=":", gid="move-penalty"
    )
    canvas.draw_line(axes, grid, evaluate_objective(G, H, grid), palette.FOREGROUND, 3, gid="move-sum")
    # The limits are independent of λ, so that the vertex visibly moves. They clip the steep sides.
    y_min = evaluate_parabola(G, H, grid).min()
    y_max = np.minimum(
        engine.evaluate_leaf_objective(G, H, grid, trained_params.root_params).max(), -1.5 * y_min or np.inf
    )
    heights = [y_min, y_max, user_objective, negated_objective if mistake == "sign" else 0.0]
    axes.set(xlim=canvas.compute_limits(grid, 0.02), ylim=canvas.compute_limits(heights, 0.2))
    if mistake == "swap":
        canvas.draw_line(axes, grid, evaluate_objective(G, G, grid), MISTAKE_COLOR, 3, ls="-.")
    elif mistake == "sign":
        canvas.draw_labeled_point(axes, -optimal_weight, negated_objective, "✗ wrong sign", MISTAKE_COLOR)
    canvas.draw_labeled_point(
        axes, optimal_weight, min_objective, symbols.optimal_weight_j, palette.ACCENT, -22
    )
    marks.draw_cursor(axes, T, user_objective, f"your {symbols.weight_j}", palette.FOREGROUND, "yours")
    canvas.set_labels(axes, "Objective of the leaf", x=f"{symbols.weight_j}, the weight of leaf j")
    rows_label = "rows" if len(visible_indices) == len(g) else f"{len(visible_indices)} rows"
    last_legend_entry = ("✗ mistake", MISTAKE_COLOR) if mistake == "swap" else ("━ sum", palette.FOREGROUND)
    canvas.draw_legend(
        axes, [(f"─ {rows_label}", palette.MUTED), ("┄ penalty", PENALTY_COLOR), last_legend_entry]
    )

    G_latex, H_latex, T_latex = format_operands(evaluate_objective, G, H, T)
    l1_value = format_l1_term(
        params, rf" + {to_latex(format_exact(params.reg_alpha))} \times {to_latex(abs(T))}"
    )
    weight_latex, optimal_latex = latex_symbols.weight_j, latex_symbols.optimal_weight_j
    l1_term, l1_derivative = (
        format_l1_term(params, rf" + \alpha |{weight_latex}|"),
        format_l1_term(params, rf" + \alpha \, \text{{sign}}({weight_latex})"),
    )
    weight_formula = formulas.build_weight_formula(node._replace(G=G, weight=optimal_weight), params)
    solution_latex = _format_optimal_weight(node._replace(G=G, weight=optimal_weight), params)
    optimal_name = color_latex(optimal_latex, palette.ACCENT)
    objective_formula = rf"G_j {weight_latex} + {HALF} (H_j + \lambda) {weight_latex}^2"
    content = StepContent(
        [
            context.render_figure(
                axes, "The objective of a leaf as the sum of its rows' parabolas and the penalty", x="value"
            ),
            render_labeled_tree(context, lesson, tree, node.path),
        ],
        f"Your weight gives an objective of {format_number(user_objective)}. The minimum, {format_number(min_objective)}, "
        f"is at the optimal weight {symbols.optimal_weight_j} = {format_number(optimal_weight)}. "
        + (
            f"Without the penalty, {symbols.optimal_weight_j} = {format_number(unregularized_weight)}."
            if params.reg_lambda or params.reg_alpha
            else "With λ = 0, there is no penalty."
        ),
        "A leaf's objective sums its rows' parabolas and the weight penalty. Move the weight to the minimum.",
        [
            Line("previous", "From step 5", equations.format_leaf_objective(params)),
            Line(
                "working",
                "Set the derivative to 0",
                rf"\frac{{d}}{{d{weight_latex}}} [{objective_formula}{l1_term}] = "
                rf"G_j + (H_j + \lambda) {weight_latex}{l1_derivative} = 0",
            ),
            Line("result", "Solve", f"{optimal_name} = {highlight_latex(solution_latex)}"),
            Line(
                "example",
                "This leaf",
                rf"{G_latex} \times {T_latex} + {HALF} ({H_latex} + {to_latex(format_exact(params.reg_lambda))}) "
                rf"\times {T_latex}^2{l1_value} = {to_latex(user_objective)}"
                rf" \qquad {optimal_name} = {weight_formula.numbers}",
            ),
        ],
        "This is the paper's equation 5, also called a Newton step."
        + _describe_min_child_weight(node, run.params)
        + (" The node is treated as a leaf." if not node.is_leaf else ""),
        [create_player_link(context, lesson, tree, node.path)],
    )
    if mistake == "swap":
        incorrect_curvature, min_gradient_leaf = G + params.reg_lambda, min(leaves, key=lambda leaf: leaf.G)
        shape_text = (
            "The parabola then opens downward and has no minimum."
            if incorrect_curvature < 0
            else "Whenever G + λ is negative, the parabola opens downward."
        )
        if min_gradient_leaf.G + params.reg_lambda < 0 <= incorrect_curvature:
            shape_text += f" Choose {format_node_name(min_gradient_leaf.path)} to see an example."
        explanation = (
            f"The curvature would be G + λ = {format_number(incorrect_curvature)} instead of H + λ = "
            f"{format_number(H + params.reg_lambda)}. {shape_text}"
        )
        return apply_mistake(
            content,
            rf"G_j {weight_latex} + {HALF} ({highlight_latex('G_j')} + \lambda) {weight_latex}^2",
            objective_formula,
            explanation,
        )
    if mistake == "sign":
        explanation = (
            f"Without the minus sign, the leaf moves its rows in the wrong direction. A weight of "
            f"{format_number(-optimal_weight)} raises the objective by {format_number(negated_objective)}, whereas "
            f"{format_number(optimal_weight)} lowers it by {format_number(-min_objective)}."
            if optimal_weight
            else f"Here {symbols.optimal_weight_j} is 0, which hides the mistake."
        )
        return apply_mistake(
            content,
            f"{optimal_latex} = {highlight_latex('+')} {solution_latex[1:]}",
            f"{optimal_latex} = {solution_latex}",
            explanation,
        )
    return content


def draw_optimal_objective(context: SceneContext) -> StepContent:
    lesson = context.lesson
    tree, params = context.select_tree(lesson), replace(lesson.run.params, min_child_weight=0)
    leaves, fraction = (
        list_leaves(lesson.run, tree),
        context.add_slider("share", f"Multiple of {symbols.optimal_weight_j}", WEIGHT_FRACTIONS, 1.0),
    )
    # A root below min_child_weight may store 0 as its weight and score, which is not its parabola's minimum.
    G, H, _ = collect_leaf_stats(leaves)
    T, scores = (
        np.asarray(formula(G, H, params.root_params), float)
        for formula in (engine.compute_leaf_weight, engine.compute_score)
    )
    curves = (
        engine.evaluate_leaf_objective(G, H, np.outer([*WEIGHT_FRACTIONS, fraction], T), params.root_params)
        + params.gamma / 2
    )
    totals, min_objective = (
        curves.sum(axis=1),
        float(np.sum(engine.compute_objective(scores, params.root_params))),
    )

    axes, visible_indices = (
        create_axes(context, PLOT_WIDTH_FRACTION),
        np.argsort(curves[len(WEIGHT_FRACTIONS) // 2])[: len(CURVE_LABEL_INDICES)].tolist(),
    )
    canvas.draw_zero_line(axes)
    axes.set(
        xlim=(-0.04, 2.04),
        ylim=canvas.compute_limits([0, *totals, *curves[:, visible_indices].ravel()], 0.2),
    )
    # Curves have the colors of the tree's leaves. Their labels are staggered, because curves can coincide.
    for index, label_index in zip(visible_indices, CURVE_LABEL_INDICES, strict=False):
        color, name = get_sign_color(T[index]), shorten_text(leaves[index].path or "root", 8)
        canvas.draw_line(axes, WEIGHT_FRACTIONS, curves[:-1, index], color, gid=f"move-leaf-{index}")
        canvas.draw_annotation(
            axes, WEIGHT_FRACTIONS[label_index], curves[label_index, index], name, color, 5
        )
    canvas.draw_line(axes, WEIGHT_FRACTIONS, totals[:-1], palette.FOREGROUND, 3.5, gid="move-total")
    canvas.draw_labeled_point(
        axes, 1, min_objective, f"minimum: {format_number(min_objective)}", palette.ACCENT, -22
    )
    canvas.draw_points(axes, fraction, curves[-1, visible_indices], palette.FOREGROUND, 8, gid="move-parts")
    canvas.draw_points(axes, fraction, totals[-1], palette.FOREGROUND, 16, gid="move-share", zorder=2)
    canvas.set_labels(axes, "Objective", x=f"leaf weights, as a multiple of {symbols.optimal_weight_j}")
    legend_entries = [("─ negative weight", get_sign_color(-1)), ("─ positive weight", get_sign_color(1))]
    canvas.draw_legend(axes, [*([] if context.is_narrow else legend_entries), ("━ tree", palette.FOREGROUND)])

    score, optimal_latex = formulas.format_symbolic_score(params, "_j"), latex_symbols.optimal_weight_j
    intermediate_term = (
        rf" + \alpha |{optimal_latex}|" if params.reg_alpha else rf" = -{score} + {HALF} {score}"
    )
    return StepContent(
        [
            context.render_figure(
                axes,
                "The objective of each leaf and of the tree, against the scale of the leaf weights",
                x="share",
            ),
            render_labeled_tree(context, lesson, tree),
        ],
        Markup(
            "Your weights, {} × {}, give an objective of {}. The lowest possible objective, {}, is the "
            "<b>structure score</b> of this tree with {}. A lower score means a better tree structure."
        ).format(
            format_number(fraction),
            symbols.optimal_weight_j,
            format_number(min_objective if fraction == 1 else snap_to_zero(totals[-1], totals)),
            format_number(min_objective),
            format_count(len(leaves), "leaf", "leaves"),
        ),
        "Each thin curve is the objective of one leaf, including its γ, and the thick curve is their sum. "
        "Substituting the optimal weights gives the minimum in terms of G and H.",
        [
            Line("previous", "From step 6", f"{optimal_latex} = {_format_optimal_weight(leaves[0], params)}"),
            Line(
                "working",
                "Substitute",
                rf"G_j {optimal_latex} + {HALF} (H_j + \lambda) {{{optimal_latex}}}^2{intermediate_term} = -{HALF} {score}",
            ),
            Line("result", "Sum the leaves", equations.format_structure_score(params)),
            Line(
                "example",
                "This tree",
                rf"\text{{Obj}}_\text{{min}} = -{HALF} ({format_sum(scores)}) + "
                rf"{to_latex(format_exact(params.gamma / 2))} \times {len(leaves)} = {to_latex(min_objective)}",
            ),
        ],
        "The structure score is the paper's equation 6."
        + _describe_min_child_weight(leaves[0], lesson.run.params)
        + (
            f" The plot shows the {len(visible_indices)} leaves with the lowest objectives."
            if len(visible_indices) < len(leaves)
            else ""
        ),
        [create_player_link(context, lesson, tree)],
    )


def draw_loss_prediction(context: SceneContext) -> StepContent:
    lesson = context.lesson
    run, tree = lesson.run, context.select_tree(lesson)
    fraction = context.add_slider("share", f"Multiple of {symbols.optimal_weight_j}", WEIGHT_FRACTIONS, 1.0)
    sampled_fractions = tuple(
        np.linspace(0, 2, int(np.clip(MAX_CELL_COUNT // run.margins[0].size, 3, 21))).tolist()
    )
    G, H, T = collect_leaf_stats(list_leaves(run, tree))
    *curve, predicted_change = (
        evaluate_parabola(G, H, np.outer([*WEIGHT_FRACTIONS, fraction], T)).sum(axis=1).tolist()
    )
    predicted_change = snap_to_zero(predicted_change, curve)
    measured_changes, true_change = (
        context.get_cached(compute_loss_changes, run, tree, sampled_fractions),
        float(compute_loss_changes(run, tree, (fraction,))[0]),
    )

    axes = create_axes(context)
    canvas.draw_zero_line(axes)
    canvas.draw_line(axes, WEIGHT_FRACTIONS, curve, palette.H, 3, ls="--", gid="move-predicted")
    canvas.draw_points(axes, sampled_fractions, measured_changes, palette.FOREGROUND, 8, gid="move-real")
    marks.draw_residual(axes, fraction, true_change, predicted_change)
    axes.set(xlim=(-0.04, 2.04), ylim=canvas.compute_limits([*curve, *measured_changes]))
    canvas.set_labels(axes, "Change in loss", x=f"leaf weights, as a multiple of {symbols.optimal_weight_j}")
    canvas.draw_legend(axes, [("╌ predicted", palette.H), ("● actual", palette.FOREGROUND)])

    change_name, weight = color_latex(r"\text{predicted change}", palette.H), latex_symbols.weight_j
    leaf_sum = rf"\sum_j [G_j {weight} + {HALF} H_j {weight}^2]"
    is_close = np.isclose(predicted_change, true_change, rtol=1e-5, atol=1e-12)
    return StepContent(
        [
            context.render_figure(
                axes,
                "The predicted and the actual change in loss, against the scale of the leaf weights",
                x="share",
            )
        ],
        f"At {format_number(fraction)} × {symbols.optimal_weight_j}, the Taylor expansion predicts that "
        "the total loss changes by "
        f"{format_number(predicted_change)}. "
        + (
            f"The actual change is {format_number(true_change)}. "
            if np.isfinite(true_change)
            else "The actual loss is not finite. "
        )
        + (
            "The two values agree."
            if is_close
            else "The difference is the sum of the rows' approximation errors."
        ),
        "The optimal leaf weights minimize the quadratic approximation, which can differ from the actual loss. "
        f"Training multiplies these weights by the learning rate, η = {format_number(run.params.learning_rate)}.",
        [
            Line("previous", "From step 5", equations.format_leaf_objective(run.params)),
            Line("result", "Drop the penalty", f"{change_name} = {highlight_latex(leaf_sum)}"),
            Line("example", "This tree", f"{change_name} = {to_latex(predicted_change)}"),
        ],
        "This is the paper's equation 4 without the regularization term."
        + _describe_min_child_weight(list_leaves(run, tree)[0], run.params)
        + (" The margins of the other classes are held fixed." if run.n_outputs > 1 else ""),
        [create_player_link(context, lesson, tree)],
    )
