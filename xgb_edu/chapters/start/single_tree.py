"""Scenes that lead from a dataset to one decision tree, and to overfitting as its depth grows."""

import numpy as np
from numpy.typing import NDArray

from ...formatting.latex import to_latex
from ...formatting.notation import format_gain, is_paper_notation, symbols
from ...formatting.numbers import format_number
from ...rendering import apartments, canvas, html, palette
from ...rendering.apartments import format_integer, format_signed
from ...rendering.names import format_condition
from ...scenes import Panels, SceneContext
from ...scenes.scene import Sections
from .common import (
    FULL_HEIGHT,
    ONE_FORMULA_HEIGHT,
    THRESHOLDS,
    TWO_FORMULA_HEIGHT,
    add_quiz_slider,
    add_reveal_button,
    compute_side_colors,
    create_side_axes,
    draw_base_line,
    draw_curve_with_marker,
    draw_guess_marker,
    draw_held_out_rows,
    draw_residual_squares,
    draw_threshold_line,
    format_gain_formula,
    format_markup,
    format_sum_of_squares,
    render_stump,
)
from .held_out import build_held_out_section
from .models import (
    APARTMENTS,
    AREA,
    HELD_OUT_RENT,
    HELD_OUT_X,
    MAX_DEPTH,
    RENT,
    compute_mean_loss,
    train_unshrunk,
    train_with_forced_split,
)

GUESSES = range(500, 1501, 50)
DEPTHS = range(1, MAX_DEPTH + 1)
QUIZ_ROW = 4  # The user guesses the rent of this held-out row.


def draw_dataset(context: SceneContext) -> Panels:
    guess = context.add_slider("guess", "Your guess", GUESSES, 700)
    navigations, area, rent = add_reveal_button(context), HELD_OUT_X[QUIZ_ROW, 0], HELD_OUT_RENT[QUIZ_ROW]
    axes = apartments.configure_axes(context.create_axes(0.6, FULL_HEIGHT))
    draw_threshold_line(axes, area)
    apartments.draw_points(axes, AREA, RENT, predictions=0)
    canvas.draw_points(axes, area, guess, palette.ACCENT, 18, gid="move-guess", zorder=5)
    apartments.draw_label(axes, area, guess, f"your guess: {format_integer(guess)}", palette.ACCENT, -24)
    if not navigations:
        canvas.draw_points(axes, area, rent, palette.HELD_OUT, 14, zorder=5)
        apartments.draw_label(axes, area - 7, rent, "actual", palette.HELD_OUT, 0)
    rows = [[format_integer(value) for value in row] for row in np.column_stack([APARTMENTS.X, RENT])]
    return Panels(
        [
            context.render_figure(axes, "Eight apartments, whose rent rises with their area", y="guess"),
            html.render_html_table(("area", "floor", "rent"), rows, "Eight apartments"),
        ],
        f"A new apartment has an area of {format_integer(area)} m². Drag the orange dot to the rent "
        "that you expect."
        if navigations
        else format_markup(
            "The actual rent is {}, so your guess was {}. You used a *feature*, the area, to predict a "
            "*target*, the rent. A rule that makes such predictions is called a *model*.",
            format_integer(rent),
            "exactly right" if guess == rent else f"off by {format_integer(abs(rent - guess))}",
        ),
        format_markup(
            "The table is our dataset, and each gray dot is one of its apartments. One entry in a dataset "
            "is called a *sample*, or row."
        ),
        navigations=navigations,
    )


def draw_constant_model(context: SceneContext) -> Panels:
    guess = context.add_slider("line", "Prediction", GUESSES, 700)
    axes = apartments.draw_fit(context.create_axes(height=FULL_HEIGHT), APARTMENTS, guess)
    return Panels(
        [
            context.render_figure(
                axes, f"A constant prediction of {guess}, with each apartment's residual", y="line"
            )
        ],
        format_markup(
            "The actual rent minus the prediction is called the *residual*. The largest apartment rents "
            "for {} and the model predicts {}, so its residual is {}.",
            format_integer(RENT[-1]),
            format_integer(guess),
            format_signed(RENT[-1] - guess),
        ),
        "The simplest model, the orange line, predicts the same rent for every apartment. The "
        "vertical segments show its errors. Drag the line up and down.",
    )


def draw_squared_residuals(context: SceneContext) -> Panels:
    guess = context.add_slider("line", "Prediction", GUESSES, 700)
    width, strip_height = context.compute_figure_size()[0], 75 if context.is_narrow else 125
    figure = canvas.create_figure(width, FULL_HEIGHT)
    axes = apartments.draw_fit(
        canvas.add_axes(figure, 50, strip_height + 40, width - 64, FULL_HEIGHT - strip_height - 66),
        APARTMENTS,
        guess,
    )
    square_axes, x = canvas.add_axes(figure, 0, 0, width, strip_height), canvas.to_pixels(axes, AREA, 0)[:, 0]
    square_axes.set(xlim=(0, width), ylim=(0, strip_height))
    square_axes.set_axis_off()
    draw_residual_squares(
        square_axes, x, RENT - guess, min(x[1] - x[0], strip_height - 32) / np.ptp(RENT), 32, "square"
    )
    return Panels(
        [
            context.render_figure(
                axes, f"The residuals of the prediction {guess}, each above its square", y="line"
            )
        ],
        format_markup(
            "The squared residuals add up to {}. Their average, {}, is called the *mean squared error* "
            "(MSE). The lower the MSE, the better the model fits.",
            format_integer(np.sum((RENT - guess) ** 2)),
            format_integer(np.mean((RENT - guess) ** 2)),
        ),
        "The square below each apartment shows its residual squared. Squaring keeps positive and "
        "negative residuals from canceling, and makes large residuals count most.",
    )


def draw_loss_minimum(context: SceneContext) -> Panels:
    mean = round(RENT.mean())
    prediction, guess, navigations = add_quiz_slider(context, "line", "Prediction", GUESSES, 700, mean)
    axes, loss_axes = (
        apartments.draw_fit(context.create_axes(0.68, ONE_FORMULA_HEIGHT), APARTMENTS, prediction),
        create_side_axes(context, ONE_FORMULA_HEIGHT),
    )
    losses = np.array([compute_mean_loss(RENT, candidate) for candidate in GUESSES])
    loss_axes.set(xlim=canvas.compute_limits(GUESSES), ylim=(0, 1.1 * losses.max()))
    visible_mask = np.array(GUESSES) == prediction if navigations else slice(None)
    draw_curve_with_marker(
        loss_axes,
        "Mean loss",
        "prediction",
        np.array(GUESSES)[visible_mask],
        losses[visible_mask],
        prediction,
    )
    draw_guess_marker(loss_axes, guess)
    return Panels(
        [
            context.render_figure(axes, f"The residuals of the prediction {prediction}", y="line"),
            context.render_figure(loss_axes, "The mean loss of each constant prediction", x="line"),
        ],
        "Drag the orange line. Which prediction gives the lowest mean loss?"
        if navigations
        else format_markup(
            "The mean loss is lowest, {}, when we predict the mean rent, {}. This initial prediction is "
            "called the *base score*. Adjusting a model to lower its mean loss is called *training*.",
            format_integer(compute_mean_loss(RENT, mean)),
            format_integer(mean),
        ),
        format_markup(
            "One sample's *loss* is half of its squared residual. The *mean loss* is the average over all "
            "the samples, so it is half of the MSE."
        ),
        [
            rf"\text{{mean loss}} = \text{{sum of squares}} \div 2 \div {len(RENT)} = "
            rf"{format_integer(np.sum((RENT - prediction) ** 2))} \div 2 \div {len(RENT)} = "
            rf"{format_integer(compute_mean_loss(RENT, prediction))}"
        ],
        note="Halving does not change which prediction is best, and it simplifies a derivative later.",
        navigations=navigations,
    )


def draw_split(context: SceneContext) -> Panels:
    threshold = context.add_slider("threshold", "Threshold", THRESHOLDS, 45)
    lesson = train_with_forced_split(context, 0, 0, threshold)
    run, predictions = lesson.run, lesson.run.margins[1, :, 0]
    axes = apartments.draw_fit(
        context.create_axes(0.7, FULL_HEIGHT), APARTMENTS, predictions, compute_side_colors(AREA, threshold)
    )
    draw_base_line(axes, run.base_margin[0])
    canvas.draw_legend(axes, [("◂ yes", palette.LEFT), ("no ▸", palette.RIGHT)])
    draw_threshold_line(axes, threshold)
    return Panels(
        [
            context.render_figure(
                axes, f"The apartments split at {format_integer(threshold)} m²", x="threshold"
            ),
            render_stump(context, lesson, 0),
        ],
        format_markup(
            "The diagram is a *decision tree*, and each box is a *node*. The question is a *split*, and "
            "each answer leads to a *leaf*. Each leaf adds a number to the base score, {}, in order to "
            "predict its group's mean rent, {} or {}. A tree with only one split is called a *stump*.",
            format_integer(run.base_margin[0]),
            format_integer(predictions[0]),
            format_integer(predictions[-1]),
        ),
        format_markup(
            "Asking whether the area is below a *threshold* divides the apartments into two groups, each "
            "with its own prediction. Drag the dashed line to move the threshold."
        ),
    )


def draw_gain(context: SceneContext) -> Panels:
    greedy_lesson = train_unshrunk(context)
    feature = context.add_choice("feature", "Feature", dict(enumerate(APARTMENTS.columns)), kind="buttons")
    context.reset_on_change("feature", "threshold")
    sweep, best_split, values = (
        greedy_lesson.run.sweep(0, "", feature),
        greedy_lesson.run.node(0, "").split,
        APARTMENTS.X[:, feature],
    )
    first_threshold, best_threshold = float(sweep.threshold[0]), float(sweep.threshold[np.argmax(sweep.gain)])
    threshold, guess, navigations = add_quiz_slider(
        context,
        "threshold",
        "Threshold",
        sweep.threshold,
        first_threshold,
        best_threshold,
        True,
        feature=best_split.feature,
    )
    base_predictions, split_predictions = train_with_forced_split(context, 0, feature, threshold).run.margins[
        :, :, 0
    ]
    axes, colors = context.create_axes(0.68, TWO_FORMULA_HEIGHT), compute_side_colors(values, threshold)
    if feature:
        # Offset apartments on the same floor horizontally, so that they do not overlap.
        x = values + [
            0.4 * (np.sum(values[:row] == value) - (np.sum(values == value) - 1) / 2)
            for row, value in enumerate(values)
        ]
        edges = np.array([values.min() - 0.6, threshold, values.max() + 0.6])
        axes.set(xlim=edges[[0, -1]], ylim=apartments.RENT_LIMITS, xticks=np.unique(values))
        canvas.set_labels(axes, "Monthly rent", x="floor")
        apartments.draw_step_function(axes, split_predictions[[values.argmin(), values.argmax()]], edges)
        # A narrow screen has no space for the residuals' labels.
        draw_residuals = apartments.draw_residuals if context.is_narrow else apartments.draw_labeled_residuals
        draw_residuals(axes, x, RENT, split_predictions)
        apartments.draw_points(axes, x, RENT, colors, split_predictions)
    else:
        apartments.draw_fit(axes, APARTMENTS, split_predictions, colors)
    draw_threshold_line(axes, threshold)
    gain_axes, visible_mask = (
        create_side_axes(context, TWO_FORMULA_HEIGHT),
        sweep.threshold <= threshold if navigations else slice(None),
    )
    gain_axes.set(
        xlim=canvas.compute_limits(sweep.threshold, 0.12),
        ylim=(0, 1.15 * best_split.gain),
        xticks=sweep.threshold,
    )
    draw_curve_with_marker(
        gain_axes,
        symbols.gain.capitalize(),
        "threshold",
        sweep.threshold[visible_mask],
        sweep.gain[visible_mask],
        threshold,
    )
    canvas.draw_points(
        gain_axes, sweep.threshold[visible_mask], sweep.gain[visible_mask], palette.FOREGROUND, 8
    )
    draw_guess_marker(gain_axes, guess)
    squares_before, squares_after = (
        round(float(np.sum((RENT - predictions) ** 2)))
        for predictions in (base_predictions, split_predictions)
    )
    return Panels(
        [
            context.render_figure(axes, f"The apartments split at {format_number(threshold)}", x="threshold"),
            context.render_figure(gain_axes, f"The {symbols.gain} at each threshold", x="threshold"),
        ],
        "Try every threshold of area, and then of floor. Which split has the largest gain?"
        if navigations
        else format_markup(
            "The split “{}?” has the largest gain, {}. Trying every split and taking the best one, "
            "without planning later splits, is a *greedy* search. The standard algorithm for growing a tree, "
            "*CART* (classification and regression trees), works this way.",
            format_condition(greedy_lesson, 0, "", best_split),
            format_gain(best_split.gain, gamma=0),
        ),
        format_markup(
            "A good split makes the residuals smaller. Its *gain* is half of the decrease in the sum of "
            "squared residuals. XGBoost reports the whole decrease, without the factor ½."
            if is_paper_notation()
            else "A good split makes the residuals smaller. The decrease in the sum of squared residuals is called the "
            "split's *gain*."
        ),
        [
            rf"\text{{sum of squares with the base score alone}} = {format_sum_of_squares(RENT - base_predictions)}",
            format_gain_formula(
                rf"{to_latex(squares_before)} \text{{ (before)}} - {to_latex(squares_after)} \text{{ (after)}}",
                squares_before - squares_after,
            ),
        ],
        note="The figure shows the residuals after the split. Before it, every prediction was the base score.",
        navigations=navigations,
    )


def _render_depth_figures(
    context: SceneContext, depth: int, shows_held_out: bool, guess: int | None = None
) -> list[str]:
    """Render the tree of `depth` and the mean loss by depth, with held-out losses if `shows_held_out`."""
    runs = [train_unshrunk(context, max_depth=max_depth).run for max_depth in DEPTHS]
    run, train_losses, held_out_losses = (
        runs[depth - 1],
        np.array([depth_run.train_loss[1] for depth_run in runs]),
        _compute_held_out_losses(context),
    )
    axes, loss_axes = context.create_axes(0.68, FULL_HEIGHT), create_side_axes(context, FULL_HEIGHT)
    loss_axes.set(xlim=(0.5, MAX_DEPTH + 0.5), ylim=(-300, 1.15 * held_out_losses.max()), xticks=DEPTHS)
    if shows_held_out:
        apartments.draw_step_function(apartments.configure_axes(axes), run.margins[1, :, 0])
        draw_held_out_rows(axes, run.predict(HELD_OUT_X).ravel())
        canvas.draw_line(loss_axes, DEPTHS, train_losses, palette.MUTED)
        draw_curve_with_marker(
            loss_axes, "Validation loss", "depth", DEPTHS, held_out_losses, depth, palette.HELD_OUT
        )
        apartments.draw_label(loss_axes, 2.9, train_losses[1], "training loss", palette.MUTED, 0, 4)
        draw_guess_marker(loss_axes, guess)
    else:
        apartments.draw_fit(axes, APARTMENTS, run.margins[1, :, 0])
        draw_curve_with_marker(loss_axes, "Mean loss", "depth", DEPTHS, train_losses, depth, palette.MUTED)
    return [
        context.render_figure(axes, f"A tree of depth {depth}"),
        context.render_figure(loss_axes, "The mean loss at each depth", x="depth"),
    ]


def _compute_held_out_losses(context: SceneContext) -> NDArray:
    runs = (train_unshrunk(context, max_depth=depth).run for depth in DEPTHS)
    return np.array([compute_mean_loss(HELD_OUT_RENT, run.predict(HELD_OUT_X).ravel()) for run in runs])


def _build_depth_section(context: SceneContext, depth: int) -> Sections:
    predictions = train_unshrunk(context, max_depth=depth).run.predict(HELD_OUT_X).ravel()
    return build_held_out_section(predictions, f"the tree of depth {depth}")


def draw_depth(context: SceneContext) -> Panels:
    best_depth = DEPTHS[np.argmin(_compute_held_out_losses(context))]
    depth, guess, navigations = add_quiz_slider(context, "depth", "Depth", DEPTHS, 1, best_depth, True)
    return Panels(
        _render_depth_figures(context, depth, not navigations, guess),
        "Deeper trees fit these eight apartments better. Which depth do you expect to predict best "
        "for apartments that the tree has never seen?"
        if navigations
        else format_markup(
            "The tree learned from the eight gray apartments, the *training set*. The purple apartments "
            "were kept out of training and form the *validation set*. Their mean loss, the *validation "
            "loss*, is lowest at depth {}.",
            best_depth,
        ),
        format_markup(
            "Each leaf can be split again. A tree's *depth* is the largest number of splits that a sample "
            "passes through on its way to a leaf."
        ),
        sections={} if navigations else _build_depth_section(context, depth),
        navigations=navigations,
    )


def draw_depth_overfitting(context: SceneContext) -> Panels:
    depth, held_out_losses = (
        context.add_slider("depth", "Depth", DEPTHS, MAX_DEPTH),
        _compute_held_out_losses(context),
    )
    return Panels(
        _render_depth_figures(context, depth, True),
        format_markup(
            "The deepest tree's validation loss is {}, compared with {} at the best depth. The deepest "
            "tree has fitted not only the trend but also the noise, the chance variation in the training "
            "rents. This is called *overfitting*.",
            format_integer(held_out_losses[-1]),
            format_integer(held_out_losses.min()),
        ),
        f"At depth {MAX_DEPTH} the tree predicts every training sample exactly, so its training loss "
        "(the mean loss on the training set) is 0. The purple segments show its residuals on the "
        "validation set."
        if depth == MAX_DEPTH
        else f"At depth {depth} the tree does not fit the training set exactly, and its validation loss is "
        f"{format_integer(held_out_losses[depth - 1])}. Compare this tree with the tree of depth "
        f"{MAX_DEPTH}.",
        sections=_build_depth_section(context, depth),
    )
