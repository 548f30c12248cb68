"""Scenes on monotone constraints, which reject candidates and bound leaf weights, and on interaction constraints."""

import numpy as np
from markupsafe import Markup

from ...data import builtin
from ...formatting.latex import highlight_latex, to_latex, to_latex_operand
from ...formatting.notation import format_gain, latex_symbols, symbols
from ...rendering import apartments, canvas, marks, palette
from ...rendering.apartments import format_integer, format_signed
from ...rendering.names import format_feature_name
from ...rendering.tree import build_tree_diagram
from ...scenes import Panels, SceneContext
from .datasets import AREA, BASE_SCORE, FIGURE_HEIGHT, UNREGULARIZED_SETTINGS, create_basement_dataset

INCREASING_IN_AREA = "(1,0)"
OUTLIER_DATASET = create_basement_dataset([700, 900, 1000, 1200, 1300, 1200, 1300, 400])
TWO_LEVEL_RENTS = (600, 600, 700, 700, 1500, 1600, 1700)
GROUP_LABELS = {
    "all": "no constraint",
    "[[0,1],[2]]": "A with B",
    "[[0,2],[1]]": "A with C",
    "[[0],[1],[2]]": "each feature alone",
}


def draw_monotone_constraint(context: SceneContext) -> Panels:
    run = context.train_independent(OUTLIER_DATASET, max_depth=1, monotone_constraints=INCREASING_IN_AREA).run
    sweep = run.sweep(0, "", 0)
    threshold = context.add_slider(
        "threshold", "Threshold", sweep.threshold, float(sweep.threshold[sweep.gain.argmax()])
    )
    index = sweep.threshold.tolist().index(threshold)
    left, right = -sweep.G_left[index] / sweep.H_left[index], -sweep.G_right[index] / sweep.H_right[index]
    is_allowed, colors = sweep.allowed[index], np.where(sweep.allowed, palette.FOREGROUND, palette.MUTED)
    predictions = BASE_SCORE + np.where(threshold > AREA, left, right)
    axes = apartments.configure_axes(context.create_axes(0.66, FIGURE_HEIGHT), limits=(250, 1500))
    apartments.draw_step_function(axes, predictions)
    apartments.draw_points(
        axes, AREA, OUTLIER_DATASET.y, np.where(threshold > AREA, palette.LEFT, palette.RIGHT), predictions
    )

    gain_axes = context.create_axes(0.34, 180 if context.is_narrow else FIGURE_HEIGHT, 14)
    gain_axes.set(
        xlim=canvas.compute_limits(sweep.threshold, 0.12),
        ylim=(0, 1.15 * sweep.gain.max()),
        xticks=sweep.threshold,
        yticks=[],
    )
    marks.draw_vertical_lines(gain_axes, threshold, palette.MUTED + "33", 34, gid="move-here")
    for x, gain, color, is_candidate_allowed in zip(
        sweep.threshold, sweep.gain, colors.tolist(), sweep.allowed, strict=True
    ):
        canvas.draw_segments(gain_axes, (x, 0), (x, gain), color, 20)
        canvas.draw_annotation(gain_axes, x, gain, "" if is_candidate_allowed else "✗", color, 6)
    best_index = sweep.best
    assert best_index is not None
    canvas.draw_annotation(
        gain_axes, sweep.threshold[best_index], sweep.gain[best_index], "best", palette.ACCENT, 6
    )
    canvas.set_labels(gain_axes, symbols.gain.capitalize(), x="threshold (✗ rejected)")
    outcome = (
        "The prediction increases with area, so this split is <b>allowed</b>."
        if is_allowed
        else "The prediction decreases with area, so this split is <b>rejected</b>."
    )
    sign, weight_latex = r"\leq" if is_allowed else ">", latex_symbols.optimal_weight
    return Panels(
        [
            context.render_figure(axes, "The two leaves of one candidate split", x="threshold"),
            context.render_figure(
                gain_axes,
                f"The {symbols.gain} of each threshold, with a cross on each rejected one",
                x="threshold",
            ),
        ],
        Markup(outcome + " Its gain is {}. The best allowed threshold, {}, has a gain of {}.").format(
            format_gain(sweep.gain[index], gamma=0),
            format_integer(sweep.threshold[best_index]),
            format_gain(sweep.gain[best_index], gamma=0),
        ),
        Markup(
            "A <b>monotone constraint</b> requires that the predicted rent never decreases as the area increases. "
            "Here one large, inexpensive apartment contradicts that trend."
        ),
        [
            rf"{weight_latex}_\text{{left}} = {to_latex(left)} \; {highlight_latex(sign)} \; "
            rf"{weight_latex}_\text{{right}} = {to_latex(right)}"
        ],
        f"Each leaf weight is added to the base score of {format_integer(BASE_SCORE)}. "
        "In monotone_constraints, 1 means increasing, −1 decreasing and 0 unconstrained.",
    )


def draw_weight_bounds(context: SceneContext) -> Panels:
    rent = context.add_slider("rent", "Rent of the basement apartment", range(400, 1301, 100), 600)
    dataset = create_basement_dataset([*TWO_LEVEL_RENTS, rent])
    run = context.train_independent(dataset, max_depth=2, monotone_constraints=INCREASING_IN_AREA).run
    threshold, bound = run.node(0, "").split.threshold, run.rules(0, "R").lower
    leaf, (left, right) = run.node(0, "RL"), (run.node(0, side).weight for side in "LR")
    unbounded_weight, residuals = -leaf.G / leaf.H, dataset.y - BASE_SCORE
    axes = apartments.configure_axes(
        context.create_axes(height=FIGURE_HEIGHT),
        f"Residuals and leaf weights {symbols.optimal_weight}",
        (-750, 850),
    )
    x_limits = apartments.AREA_EDGES[[0, -1]]
    for x_range, edge in (((x_limits[0], threshold), 850), ((threshold, x_limits[1]), -750)):
        axes.fill(np.repeat(x_range, 2), [bound, edge, edge, bound], color=palette.MUTED + "33", linewidth=0)
        canvas.draw_annotation(axes, sum(x_range) / 2, 0.85 * edge, "no leaf weight allowed", palette.MUTED)
    canvas.draw_line(axes, x_limits, [bound] * 2, palette.FOREGROUND, 1.5, linestyle="--", gid="move-bound")
    canvas.draw_annotation(axes, x_limits[0], bound, f" bound {format_signed(bound)}", y_offset=8)
    apartments.draw_step_function(axes, run.trees[0].predict(run.train.X))
    apartments.draw_points(axes, AREA, residuals, np.where(threshold > AREA, palette.LEFT, palette.RIGHT))
    apartments.draw_label(axes, AREA[-1], residuals[-1], "basement", palette.FOREGROUND, -18)
    clipped_text = "That weight is <b>clipped to {}</b>, which preserves the constraint."
    outcome = (
        clipped_text
        if leaf.weight > unbounded_weight
        else "That weight is within the bound, so it remains <b>{}</b>."
    )
    return Panels(
        [
            context.render_figure(
                axes, "The midpoint of the weights of the root's children bounds every leaf weight"
            )
        ],
        Markup(
            "The right child splits on the unconstrained feature “floor”. Without the bound, the basement's "
            "leaf weight would be {}. " + outcome
        ).format(format_signed(unbounded_weight), format_signed(leaf.weight)),
        "The root splits on area. The midpoint of its two children's weights becomes an upper bound for every leaf on "
        "the left, and a lower bound for every leaf on the right. The largest apartment is in a basement.",
        [
            rf"\text{{bound}} = ({to_latex(left)} + {to_latex_operand(right)}) / 2 = {to_latex(bound)} \qquad "
            rf"{latex_symbols.optimal_weight} = \max({to_latex(unbounded_weight)}, {highlight_latex(to_latex(bound))})"
            f" = {to_latex(leaf.weight)}"
        ],
        "The line may drop at the basement, because the constraint only compares apartments on the same floor.",
    )


def draw_interaction_constraints(context: SceneContext) -> Panels:
    groups = context.add_choice("groups", "Groups", GROUP_LABELS, "[[0],[1],[2]]")
    dataset, settings = builtin.load("six_rows"), UNREGULARIZED_SETTINGS | {"max_depth": 2}
    unconstrained_lesson = context.train_independent(dataset, **settings)
    lesson = (
        unconstrained_lesson
        if groups == "all"
        else context.train_independent(dataset, **settings, interaction_constraints=groups)
    )
    run = lesson.run
    root_feature, *child_features = (
        format_feature_name(lesson, feature)
        for feature in (run.node(0, "").split.feature, *run.drawn_features(0, "L"))
    )
    gain, unconstrained_gain = (
        format_gain(sum(node.split.gain for node in trained_lesson.run.trees[0].splits), 0)
        for trained_lesson in (lesson, unconstrained_lesson)
    )
    comparison_text = (
        f", compared with {unconstrained_gain} without the constraint"
        if lesson is not unconstrained_lesson
        else ""
    )
    return Panels(
        [
            context.render_figure(
                build_tree_diagram(lesson, 0, simplified=True),
                f"A tree that splits only on {', '.join(child_features)}",
            )
        ],
        Markup(
            "The root splits on {}, so its children may split on <b>{}</b>. The total gain is {}{}."
        ).format(
            root_feature,
            " or ".join(child_features) + (" alone" if len(child_features) == 1 else ""),
            gain,
            comparison_text,
        ),
        Markup(
            "Features on the same path interact: the effect of one can depend on the value of another. An "
            "<b>interaction constraint</b> lets the root use any feature, but keeps each path within one group of features."
        ),
        note=f"Here λ = {run.params.reg_lambda:g} and interaction_constraints = {groups}, "
        "where A, B and C have the indices 0, 1 and 2."
        if lesson is not unconstrained_lesson
        else "",
    )
