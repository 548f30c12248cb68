"""Scenes on boosting: shallow trees, each fitted to the residuals of the previous trees."""

import numpy as np

from ...engine.record import TrainingRecord
from ...formatting.latex import to_latex
from ...formatting.notation import format_gain
from ...formatting.numbers import format_count, format_number
from ...rendering import apartments, canvas, marks, palette
from ...rendering.apartments import format_integer, format_signed
from ...rendering.names import format_condition
from ...rendering.sum_of_trees import plot_tree_sum
from ...scenes import Panels, SceneContext
from .common import (
    DATASET_LEGEND,
    FULL_HEIGHT,
    ONE_FORMULA_HEIGHT,
    THRESHOLDS,
    add_quiz_slider,
    add_reveal_button,
    compute_side_colors,
    create_side_axes,
    draw_base_line,
    draw_curve_with_marker,
    draw_guess_marker,
    draw_held_out_rows,
    draw_reference_steps,
    draw_residual_plot,
    draw_threshold_line,
    format_markup,
    format_sum,
    render_stump,
)
from .held_out import build_held_out_section
from .models import (
    APARTMENTS,
    AREA,
    HELD_OUT_RENT,
    HELD_OUT_X,
    RENT,
    compute_mean_loss,
    predict_by_method,
    train_unshrunk,
    train_with_forced_split,
)

MAX_ROUND_COUNT, MAX_TREE_COUNT = 30, 10
EXERCISE_ROUND_COUNT = 2  # These rounds start from integer predictions.
METHOD_LABELS = {"tree": "one tree", "forest": "bagging", "boosting": "boosting"}
METHOD_DESCRIPTIONS = {
    "tree": "A single deep tree fits the training set exactly, including its noise. Compare it with two "
    "kinds of ensemble.",
    "forest": "An alternative to boosting, called *bagging*, averages the predictions of deep trees. Each "
    "tree is trained on rows chosen at random, with repeats allowed. "
    "A *random forest* is bagging that also limits each split to a random subset of the features.",
    "boosting": "Boosting adds shallow trees one after another, and each tree corrects the errors of the "
    "earlier trees. In bagging, the trees are trained independently.",
}


def draw_residuals(context: SceneContext) -> Panels:
    run, axes = train_unshrunk(context).run, context.create_axes(height=FULL_HEIGHT)
    predictions, navigations = run.margins[1, :, 0], add_reveal_button(context, "Plot the residuals")
    base = run.base_margin[0]
    if navigations:
        draw_base_line(apartments.draw_fit(axes, APARTMENTS, predictions), base)
    else:
        context.add_buttons(context.link_to_values("Plot the rents", shown=None))
        apartments.draw_step_function(draw_residual_plot(axes, RENT - predictions), 0)
    return Panels(
        [context.render_figure(axes, "The residuals of the first tree")],
        "The vertical segments are the stump's residuals. Plot them on their own to see what remains "
        "to be predicted."
        if navigations
        else "These are the same residuals, now measured from zero. The key idea is to use the residuals "
        "as the target of a second tree.",
        format_markup(
            "Instead of growing a deeper tree, we keep the stump, which adds {} or {} to the base score of {}. "
            "Such a simple model, with limited accuracy on its own, is called a *weak learner*.",
            format_signed(predictions[0] - base),
            format_signed(predictions[-1] - base),
            format_integer(base),
        ),
        navigations=navigations,
    )


def draw_second_tree(context: SceneContext) -> Panels:
    greedy_lesson = train_unshrunk(context, 2)
    best_split = greedy_lesson.run.node(1, "").split
    threshold, guess, navigations = add_quiz_slider(
        context, "threshold", "Threshold", THRESHOLDS, 85, best_split.threshold
    )
    lesson = train_with_forced_split(context, 1, 0, threshold)
    run, is_left = lesson.run, threshold > AREA
    residuals = RENT - run.margins[1, :, 0]
    leaf_values = run.trees[1].predict(run.train.X)
    axes = draw_residual_plot(
        context.create_axes(0.7, ONE_FORMULA_HEIGHT),
        residuals,
        compute_side_colors(AREA, threshold),
        leaf_values,
    )
    apartments.draw_step_function(axes, leaf_values)
    draw_threshold_line(axes, threshold)
    draw_guess_marker(axes, guess)
    mean_formulas = (
        rf"\text{{{side} leaf}} = \frac{{{format_sum(leaf_residuals)}}}{{{len(leaf_residuals)}}} = "
        rf"{to_latex(leaf_residuals.mean())}"
        for side, leaf_residuals in (("left", residuals[is_left]), ("right", residuals[~is_left]))
    )
    gain_text = f"This split has a gain of {format_gain(run.node(1, '').split.gain, gamma=0)}. "
    if navigations:
        comparison_text = "Drag the threshold to find the split with the largest gain."
    else:
        comparison_text = format_markup(
            "{} Tree 2 therefore asks “{}?” and lowers the predictions for the two smallest apartments.",
            "No other split has a larger gain."
            if threshold == best_split.threshold
            else "The best split has a larger gain.",
            format_condition(greedy_lesson, 1, "", best_split),
        )
    return Panels(
        [
            context.render_figure(axes, "The second tree, fitted to the residuals", x="threshold"),
            render_stump(context, lesson, 1),
        ],
        gain_text + comparison_text,
        "Tree 2 is grown in the same way as tree 1, but its targets are the residuals that remain "
        "after tree 1. Each leaf predicts the mean residual of its samples.",
        [r" \qquad ".join(mean_formulas)],
        navigations=navigations,
    )


def draw_tree_sum(context: SceneContext) -> Panels:
    lesson = train_unshrunk(context, 2)
    row = AREA.tolist().index(context.add_slider("area", "Apartment's area", AREA, 40))
    navigations = add_reveal_button(context, "Add tree 2")
    run, round_count = lesson.run, 1 if navigations else 2
    if not navigations:
        context.add_buttons(context.link_to_values("Remove tree 2", shown=None))
    row_margins, axes = run.margins[: round_count + 1, row, 0], context.create_axes(height=350)
    apartments.draw_fit(
        axes,
        APARTMENTS,
        run.margins[round_count, :, 0],
        np.where(AREA[row] == AREA, palette.FOREGROUND, palette.MUTED),
    )
    marks.draw_vertical_lines(
        axes, AREA[row], palette.MUTED, axes.bbox.width / len(AREA), alpha=0.13, gid="move-band"
    )
    tree_terms = "".join(rf" + \text{{tree {k + 1}}}" for k in range(round_count))
    sum_figure = context.render_figure(
        plot_tree_sum(lesson, round_count, 0, 400, 76), "The base score and the trees add up to the model"
    )
    return Panels(
        [
            apartments.render_stacked(
                context.render_figure(axes, f"The model after {format_count(round_count, 'tree')}", x="area"),
                sum_figure,
            )
        ],
        f"With one tree, the training loss is {format_integer(run.train_loss[1])}. Which residuals "
        "will tree 2 make smaller?"
        if navigations
        else format_markup(
            "The training loss falls from {} to {}. In one *round*, we compute the residuals, fit a tree to "
            "them, and add that tree. Building an ensemble round by round is called *boosting*.",
            *map(format_integer, run.train_loss[1:]),
        ),
        format_markup(
            "A model that combines several models is an *ensemble*. Ours is an *additive model*: it starts "
            "at the base score, and each tree adds the number in the leaf that the sample reaches. "
            "Drag to select an apartment."
        ),
        [
            rf"\text{{prediction}} = \text{{base score}}{tree_terms} = "
            rf"{format_sum(np.diff(row_margins, prepend=0))} = {format_integer(row_margins[-1])}"
        ],
        navigations=navigations,
    )


def draw_learning_rate(context: SceneContext) -> Panels:
    eta = context.add_slider("eta", "Learning rate η", np.arange(1, 11) / 10, 0.5)
    lesson = context.train_independent(APARTMENTS, learning_rate=eta, n_estimators=1)
    run, leaf = lesson.run, lesson.run.node(0, "R")
    axes = apartments.configure_axes(context.create_axes(0.7, ONE_FORMULA_HEIGHT))
    apartments.draw_step_function(axes, run.margins[1, :, 0])
    apartments.draw_residuals(axes, AREA, RENT, run.margins[1, :, 0])
    apartments.draw_points(axes, AREA, RENT)
    draw_base_line(axes, run.base_margin[0])
    draw_reference_steps(axes, train_unshrunk(context).run.margins[1, :, 0], "with η = 1")
    return Panels(
        [
            context.render_figure(axes, f"Tree 1, scaled by {format_number(eta)}"),
            render_stump(context, lesson, 0),
        ],
        format_markup(
            "Before tree 1 is added, the mean residual in its right leaf is {}. "
            "Multiplying it by η gives the *leaf value*, {}, which "
            "is added to the prediction. {}",
            format_integer(leaf.weight),
            format_integer(leaf.value),
            "Later trees can correct the error that remains."
            if eta < 1
            else "With η = 1 there is no shrinkage.",
        ),
        format_markup(
            "Any tree may fit some noise, so we multiply its output by a *learning rate* "
            "η (“eta”) between 0 and 1. "
            "This is called *shrinkage*. The figure shows its effect on tree 1."
        ),
        [
            rf"\text{{leaf value}} = \eta \times \text{{mean residual}} = {to_latex(eta)} \times "
            rf"{to_latex(leaf.weight)} = {to_latex(leaf.value)}"
        ],
        note=format_markup(
            "A value that you choose before training, such as η or the depth, is called a *hyperparameter*."
        ),
    )


def _train_with_selected_eta(context: SceneContext) -> TrainingRecord:
    eta = context.add_choice(
        "eta", "Learning rate η", {eta: format_number(eta) for eta in (0.1, 0.5, 1.0)}, 0.5, "buttons"
    )
    return context.train_independent(APARTMENTS, learning_rate=eta, n_estimators=MAX_ROUND_COUNT).run


def draw_rounds(context: SceneContext) -> Panels:
    round_count, run = (
        context.add_slider("rounds", "Rounds", range(MAX_ROUND_COUNT + 1), 2, animated=True),
        _train_with_selected_eta(context),
    )
    axes, loss_axes = (
        apartments.draw_fit(
            context.create_axes(0.68, FULL_HEIGHT), APARTMENTS, run.margins[round_count, :, 0]
        ),
        create_side_axes(context, FULL_HEIGHT),
    )
    loss_axes.set(xlim=(-1, MAX_ROUND_COUNT + 1), ylim=(0, 1.1 * run.train_loss[0]))
    draw_curve_with_marker(
        loss_axes,
        "Training loss",
        "rounds",
        range(MAX_ROUND_COUNT + 1),
        np.asarray(run.train_loss),
        round_count,
        palette.MUTED,
    )
    if not round_count:
        note = "With no trees, the model predicts the base score."
    elif run.params.learning_rate < 1:
        note = "A smaller learning rate needs more rounds, but limits the influence of each tree."
    else:
        note = (
            "Without shrinkage the training loss falls quickly, but any noise that a tree fits is added "
            "in full."
        )
    uses_floor_feature = any(tree[""].split.feature for tree in run.trees[:round_count])
    return Panels(
        [
            context.render_figure(axes, f"The model after {format_count(round_count, 'round')}"),
            context.render_figure(loss_axes, "The training loss after each round", x="rounds"),
        ],
        f"After {format_count(round_count, 'round')}, the training loss is "
        f"{format_integer(run.train_loss[round_count])}. {note}",
        "Each round adds one stump to the ensemble. Press Play and watch the residuals get smaller. "
        "Then try a smaller and a larger learning rate.",
        note="Some trees now split on floor, so each step of the orange line shows the prediction for one "
        "apartment only."
        if uses_floor_feature
        else "",
    )


def draw_round_overfitting(context: SceneContext) -> Panels:
    run, round_counts, axes = (
        _train_with_selected_eta(context),
        range(1, MAX_ROUND_COUNT + 1),
        context.create_axes(height=FULL_HEIGHT),
    )
    held_out_losses = np.array(
        [compute_mean_loss(HELD_OUT_RENT, run.predict(HELD_OUT_X, rounds=k).ravel()) for k in round_counts]
    )
    train_losses, best_round = run.train_loss[1:], round_counts[np.argmin(held_out_losses)]
    axes.set(xlim=(0, MAX_ROUND_COUNT + 1), ylim=(0, 1.1 * max(*held_out_losses, *train_losses)))
    canvas.set_labels(axes, "Mean loss", x="rounds")
    canvas.draw_line(axes, round_counts, train_losses, palette.MUTED, 3, gid="move-own")
    canvas.draw_line(axes, round_counts, held_out_losses, palette.HELD_OUT, 3, gid="move-held-out")
    canvas.draw_legend(axes, DATASET_LEGEND)
    marks.draw_cursor(axes, best_round, held_out_losses.min(), "lowest", palette.HELD_OUT, "best", 24)
    return Panels(
        [context.render_figure(axes, "The training loss and the validation loss after each round")],
        f"The validation loss is lowest after {format_count(best_round, 'round')}, at "
        f"{format_integer(held_out_losses.min())}, and rises to {format_integer(held_out_losses[-1])} "
        f"by round {MAX_ROUND_COUNT}. Too many rounds cause overfitting, just as too much depth does.",
        "The training loss falls in every round. To see whether the predictions for new apartments "
        "improve too, we measure the validation loss after each round.",
        sections=build_held_out_section(
            run.predict(HELD_OUT_X, rounds=best_round).ravel(),
            f"the model after {format_count(best_round, 'round')}",
        ),
    )


def draw_method_comparison(context: SceneContext) -> Panels:
    method = context.add_choice("method", "Model", METHOD_LABELS, "forest", "buttons")
    n_trees = context.add_slider("trees", "Trees", range(1, MAX_TREE_COUNT + 1), 6, animated=True)
    edges, held_out_count = np.arange(25.0, 106, 5), len(HELD_OUT_RENT)
    predictions_by_method = context.get_cached(
        predict_by_method, MAX_TREE_COUNT, (*HELD_OUT_X[:, 0].tolist(), *(edges[1:] - 2.5).tolist())
    )
    losses = {
        key: compute_mean_loss(HELD_OUT_RENT, predictions[n_trees - 1, :held_out_count])
        for key, predictions in predictions_by_method.items()
    }
    axes, bar_axes = (
        apartments.configure_axes(context.create_axes(0.68, FULL_HEIGHT)),
        create_side_axes(context, FULL_HEIGHT),
    )
    apartments.draw_step_function(axes, predictions_by_method[method][n_trees - 1, held_out_count:], edges)
    draw_held_out_rows(axes, predictions_by_method[method][n_trees - 1, :held_out_count])
    bar_axes.set(ylim=(0, 1.15 * max(losses.values())), yticks=[])
    colors = [palette.HELD_OUT] * len(METHOD_LABELS)
    marks.draw_bars(
        bar_axes, [*METHOD_LABELS.values()], np.array([*losses.values()]), colors, "rivals", format_integer
    )
    canvas.set_labels(bar_axes, "Validation loss")
    better_methods = [METHOD_LABELS[key] for key in ("forest", "boosting") if losses[key] < losses["tree"]]
    return Panels(
        [
            context.render_figure(axes, f"The predictions of the model “{METHOD_LABELS[method]}”"),
            context.render_figure(bar_axes, "Each model's validation loss"),
        ],
        f"With {format_count(n_trees, 'tree')}, {' and '.join(better_methods) or 'neither ensemble'} "
        f"{'has' if len(better_methods) < 2 else 'have'} a lower validation loss than the single deep "
        "tree.",
        format_markup(METHOD_DESCRIPTIONS[method]),
        note="All three models use area as their only feature. A dataset this small cannot show which "
        "method is best in general.",
        sections=build_held_out_section(
            predictions_by_method[method][n_trees - 1, :held_out_count],
            f"the model “{METHOD_LABELS[method]}”",
        ),
    )


def draw_round_exercise(context: SceneContext) -> Panels:
    round_number = context.add_slider("round", "Round", range(1, EXERCISE_ROUND_COUNT + 1), 2)
    reg_lambda = context.add_choice("lambda", "λ", {0: "0", 1: "1"}, 1, "buttons")
    for control in ("round", "lambda"):
        context.reset_on_change(control, "shown")
    lesson, navigations = (
        context.train_independent(APARTMENTS, reg_lambda=float(reg_lambda)),
        add_reveal_button(context),
    )
    run = lesson.run
    axes = apartments.draw_fit(
        context.create_axes(0.7, ONE_FORMULA_HEIGHT),
        APARTMENTS,
        run.margins[round_number - 1 if navigations else round_number, :, 0],
    )
    root, leaf, eta = (
        run.node(round_number - 1, ""),
        run.node(round_number - 1, "L"),
        run.params.learning_rate,
    )
    residuals = (RENT - run.margins[round_number - 1, :, 0])[run.rows(round_number - 1, "L")]
    draw_threshold_line(axes, root.split.threshold)
    figures = [
        context.render_figure(axes, f"The model {'before' if navigations else 'after'} round {round_number}")
    ]
    symbolic_formula = r"\text{leaf value} = \eta \times \frac{-G}{H + \lambda}"
    numeric_formula = (
        rf" = {to_latex(eta)} \times \frac{{{to_latex(-leaf.G)}}}{{{to_latex(leaf.H)} + "
        rf"{reg_lambda}}} = {to_latex(leaf.value)}"
    )
    return Panels(
        figures if navigations else [*figures, render_stump(context, lesson, round_number - 1)],
        format_markup(
            "Tree {} asks “{}?” With η = {} and λ = {}, what is the value of its left leaf?",
            round_number,
            format_condition(lesson, round_number - 1, "", root.split),
            format_number(eta),
            reg_lambda,
        )
        if navigations
        else format_markup(
            "The residuals in the left leaf were {} and {}, so G = {} and H = {}. The leaf value is {}. "
            "The figure now shows the residuals after this round.",
            ", ".join(map(format_signed, residuals[:-1])),
            format_signed(residuals[-1]),
            format_integer(leaf.G),
            format_integer(leaf.H),
            format_number(leaf.value),
        ),
        "In each round, we compute the gradients (the residuals with their signs reversed), choose "
        "the split with the largest gain, and multiply each leaf weight by η. The figure shows the "
        "residuals.",
        [symbolic_formula if navigations else symbolic_formula + numeric_formula],
        navigations=navigations,
    )


def draw_summary(context: SceneContext) -> Panels:
    lesson = context.train_independent(APARTMENTS)
    run = lesson.run
    round_count = context.add_slider("rounds", "Rounds", range(run.n_rounds + 1), run.n_rounds, animated=True)
    axes = apartments.draw_fit(context.create_axes(height=330), APARTMENTS, run.margins[round_count, :, 0])
    figure = apartments.render_stacked(
        context.render_figure(axes, f"The ensemble after {format_count(round_count, 'round')}"),
        context.render_figure(
            plot_tree_sum(lesson, round_count, 0, *context.compute_figure_size(height=80)),
            "The base score and the trees add up to the model",
        ),
    )
    player_link = context.link_to_page("Step through training", "train", lesson)
    return Panels(
        [figure],
        format_markup(
            "This method is *gradient boosting*, and *XGBoost* stands for Extreme Gradient Boosting. XGBoost "
            "also uses Hessians and regularization to choose each split and leaf weight, and is engineered "
            "to be fast on large datasets."
        ),
        f"You have built an ensemble of decision trees. Each of its {run.n_rounds} trees is fitted to the "
        "residuals (in general, the pseudo-residuals) of the model so far. The tree's output is then "
        "multiplied by the learning rate and added to the model.",
        note=format_markup(
            "Next, step through the training of this ensemble, with λ = {}.",
            format_number(run.params.reg_lambda),
        ),
        links=[
            player_link,
            context.link_to_page("Where XGBoost comes from", "history"),
            context.link_to_page("Read it as one page", "notes"),
        ],
        navigations={"next": player_link.navigation},
    )
