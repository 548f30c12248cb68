"""Scenes on Friedman's gradient boosting, and on where XGBoost agrees with it and differs from it."""

from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...engine.record import TrainingRecord
from ...formatting.latex import highlight_latex, to_latex, to_latex_operand
from ...formatting.notation import format_gain, latex_symbols, symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...scenes import Panels, SceneContext
from . import figures
from .dataset import FEATURE_NAMES, ROUND_COUNT, X, Y
from .figures import FEATURE_LIMITS, GRADIENT_BOOSTING_COLOR, GRID, XGBOOST_COLOR, describe_stump
from .methods import (
    GradientBoostingRound,
    Stump,
    compute_sigmoid,
    extract_stump,
    fit_trees,
    fit_xgboost_stump,
    train_gradient_boosting,
    train_xgboost_regressor,
)

FIRST_DIFFERING_ROUND = 3  # Under log loss with λ = 0.


class SplitSearch(NamedTuple):
    stump: Stump
    thresholds: list[NDArray]  # One array for each feature.
    gains: list[NDArray]


def compute_rounds(is_log_loss: bool) -> list[GradientBoostingRound]:
    return train_gradient_boosting(X, Y, ROUND_COUNT, is_log_loss)


def compute_xgboost_stumps(reg_lambda: float) -> list[Stump]:
    return train_xgboost_regressor(X, Y, ROUND_COUNT, reg_lambda)


def extract_split_search(run: TrainingRecord) -> SplitSearch:
    sweeps = [run.sweep(0, "", feature) for feature in range(X.shape[1])]
    thresholds, gains = [sweep.threshold for sweep in sweeps], [sweep.gain for sweep in sweeps]
    return SplitSearch(extract_stump(run), thresholds, gains)


def compare_split_searches(round_number: int, reg_lambda: float) -> tuple[SplitSearch, SplitSearch]:
    """Return gradient boosting's search and XGBoost's, both from gradient boosting's margins."""
    _, g, h, *_ = train_gradient_boosting(X, Y, round_number)[-1]
    return extract_split_search(fit_trees(X, -g)), extract_split_search(
        fit_xgboost_stump(X, g, h, reg_lambda)
    )


def compute_log_loss(margins: NDArray) -> float:
    return float(np.mean(np.logaddexp(0, margins) - Y * margins))


def draw_gradient_boosting(context: SceneContext) -> Panels:
    round_number = figures.select_round(context, 2)
    rounds = context.get_cached(compute_rounds, True)
    margins, g, h, least_squares_stump, stump = rounds[round_number - 1]

    fit_axes = context.create_axes(0.5, figures.FIGURE_HEIGHT)
    y_limits = canvas.compute_limits([item.stump.leaf_weights for item in rounds], 0.1)
    fit_axes.set(xlim=FEATURE_LIMITS, ylim=y_limits, xticks=figures.FEATURE_TICKS)
    canvas.draw_zero_line(fit_axes)
    canvas.draw_line(fit_axes, [stump.threshold] * 2, y_limits, palette.MUTED, 1, gid="move-threshold")
    starts, ends = (
        np.array([FEATURE_LIMITS[0], stump.threshold]),
        np.array([stump.threshold, FEATURE_LIMITS[1]]),
    )
    means, steps = least_squares_stump.leaf_weights, stump.leaf_weights
    canvas.draw_segments(
        fit_axes, (starts, means), (ends, means), palette.FOREGROUND, linestyle="--", gid="move-means"
    )
    canvas.draw_segments(
        fit_axes, (starts, steps), (ends, steps), GRADIENT_BOOSTING_COLOR, 4, gid="move-steps"
    )
    for center, step in zip((starts + ends) / 2, steps, strict=True):
        canvas.draw_annotation(
            fit_axes, center, step, format_number(step), GRADIENT_BOOSTING_COLOR, 9 if step > 0 else -19
        )
    figures.draw_samples(fit_axes, X[:, stump.feature], -g)
    canvas.set_labels(fit_axes, "Pseudo-residuals", FEATURE_NAMES[stump.feature])
    canvas.draw_legend(fit_axes, [("╌ mean", palette.FOREGROUND), ("━ Newton step", GRADIENT_BOOSTING_COLOR)])

    model_axes = figures.create_feature_plane(context, f"Probability p after round {round_number}")
    grid_margins = rounds[0].margins[0] + np.sum(
        [item.stump.predict(GRID) for item in rounds[:round_number]], 0
    )
    updated_margins = margins + stump.predict(X)
    figures.shade_predictions(model_axes, 2 * compute_sigmoid(grid_margins) - 1)
    figures.draw_split(model_axes, stump, GRADIENT_BOOSTING_COLOR, gid="move-split")
    figures.draw_samples(model_axes, *X.T)
    figures.label_samples(model_axes, compute_sigmoid(updated_margins), "{:.2f}".format, [stump])
    canvas.draw_legend(model_axes, figures.BINARY_LEGEND)

    is_left = stump.find_leaves(X) == 0
    residual_sum = to_latex(-g[is_left].sum())
    return Panels(
        [
            context.render_figure(fit_axes, "The pseudo-residuals, with each leaf's mean and Newton step"),
            context.render_figure(model_axes, "The ensemble's predicted probability of class 1"),
        ],
        Markup(
            "Least squares chooses the split {}. The left leaf's mean is {}, and the Newton step replaces the mean "
            "with <b>{}</b>. The log loss changes from {} to <b>{}</b>."
        ).format(
            describe_stump(stump),
            *map(format_number, (means[0], steps[0], *map(compute_log_loss, (margins, updated_margins)))),
        ),
        Markup(
            "<b>Gradient boosting</b> (Friedman, 2001) accepts any differentiable loss. Each round fits a tree to "
            "the pseudo-residuals −g by least squares (minimizing squared error), and then recomputes each "
            "leaf weight to lower the actual loss. Under log loss, the new weight is the Newton step, −G/H."
        ),
        [
            rf"-g = y - p \qquad \text{{left leaf's mean}} = {{-G}}/n = {residual_sum} / {is_left.sum()} = "
            rf"{to_latex(means[0])}",
            rf"h = p(1 - p) \qquad \text{{its Newton step}} = {{-G}}/H = {residual_sum} / {to_latex(h[is_left].sum())} = "
            rf"{highlight_latex(to_latex(steps[0]))}",
        ],
        "The targets are now 0 and 1, the learning rate is 1, and n counts a leaf's samples.",
    )


def plot_regressor(context: SceneContext, name: str, stumps: list[Stump], color: str) -> Axes:
    axes = figures.create_feature_plane(context, f"{name}: {describe_stump(stumps[-1])}")
    grid_predictions, predictions = (
        Y.mean() + np.sum([stump.predict(points) for stump in stumps], 0) for points in (GRID, X)
    )
    figures.shade_predictions(axes, 2 * grid_predictions - 1)
    figures.draw_split(axes, stumps[-1], color, gid=f"move-split-{color[1:]}")
    figures.draw_samples(axes, *X.T)
    figures.label_samples(axes, predictions, lambda value: f"{value:z.2f}".replace("-", "−"), stumps[-1:])
    return axes


def draw_same_trees(context: SceneContext) -> Panels:
    round_number, reg_lambda = figures.select_round(context, 2), figures.select_lambda(context)
    stumps = [item.stump for item in context.get_cached(compute_rounds, False)[:round_number]]
    xgboost_stumps = context.get_cached(compute_xgboost_stumps, reg_lambda)[:round_number]
    axes = plot_regressor(context, "Gradient boosting", stumps, GRADIENT_BOOSTING_COLOR)
    xgboost_axes = plot_regressor(context, "XGBoost", xgboost_stumps, XGBOOST_COLOR)
    canvas.draw_legend(xgboost_axes, figures.BINARY_LEGEND)

    predictions, xgboost_predictions = (
        Y.mean() + np.cumsum([np.zeros(len(X)), *(stump.predict(X) for stump in ensemble)], axis=0)
        for ensemble in (stumps, xgboost_stumps)
    )
    max_difference = np.abs(predictions[-1] - xgboost_predictions[-1]).max()
    if max_difference < 1e-6:  # The engine rounds leaf weights to float32.
        conclusion = Markup(
            "With λ = 0, the two methods build <b>the same trees</b>. After {}, they agree on all {} predictions."
        ).format(format_count(round_number, "round"), len(X))
    else:
        conclusion = Markup(
            "With λ = {}, XGBoost shrinks its leaf weights toward 0, and its splits can change. After {}, "
            "the predictions differ by up to <b>{}</b>."
        ).format(
            format_number(reg_lambda), format_count(round_number, "round"), format_number(max_difference, 2)
        )

    is_left, is_xgboost_left = (ensemble[-1].find_leaves(X) == 0 for ensemble in (stumps, xgboost_stumps))
    residual_sum = (Y - predictions[-2])[is_left].sum()
    xgboost_residual_sum = (Y - xgboost_predictions[-2])[is_xgboost_left].sum()
    return Panels(
        [
            context.render_figure(axes, "Gradient boosting's predictions under squared error"),
            context.render_figure(xgboost_axes, "XGBoost's predictions under squared error"),
        ],
        conclusion,
        "Now treat y as a number, and use squared error. Every Hessian h is 1, so a leaf's sum H equals its sample "
        "count n. With λ = 0, XGBoost's gain then measures the decrease in squared error. Each figure shows the latest "
        "split and every sample's prediction. Step through the rounds, and then raise λ.",
        [
            rf"\text{{Gradient boosting's left leaf:}} \qquad {{-G}}/n = {to_latex(residual_sum)} / {is_left.sum()} = "
            rf"{to_latex(stumps[-1].leaf_weights[0])}",
            rf"\text{{XGBoost's left leaf:}} \qquad {latex_symbols.optimal_weight} = {{-G}}/(H + \lambda) = "
            rf"{to_latex(xgboost_residual_sum)} / ({is_xgboost_left.sum()} + "
            rf"{highlight_latex(to_latex(reg_lambda))}) = {to_latex(xgboost_stumps[-1].leaf_weights[0])}",
        ],
    )


def plot_criterion(axes: Axes, search: SplitSearch, title: str, color: str) -> None:
    """Draw one bar for each candidate, with the features side by side and the best candidate labeled."""
    offsets = len(X) * np.arange(len(FEATURE_NAMES)) * 1.05
    ticks = np.array([2.5, 6.5, 10.5])
    gains = np.concatenate(search.gains)
    positions = np.concatenate(
        [values + offset for values, offset in zip(search.thresholds, offsets, strict=True)]
    )
    axes.set(xlim=(0.5, positions.max() + 1), ylim=(min(0, 1.1 * gains.min()), 1.3 * gains.max()))
    axes.set_xticks((offsets[:, None] + ticks).ravel(), list(map(format_number, ticks)) * len(offsets))
    style: dict[str, Any] = {"width": 0.6 * axes.bbox.width / len(gains), "solid_capstyle": "butt"}
    best_position, best_gain = offsets[search.stump.feature] + search.stump.threshold, search.stump.gain
    canvas.draw_segments(
        axes, (positions, 0), (positions, gains), color, alpha=0.4, gid=f"move-{color[1:]}", **style
    )
    canvas.draw_segments(axes, (best_position, 0), (best_position, best_gain), color, **style)
    canvas.draw_annotation(axes, best_position, best_gain, describe_stump(search.stump), color, 6)
    canvas.set_labels(axes, title)
    for name, offset in zip(FEATURE_NAMES, offsets, strict=True):
        text_style = canvas.build_text_style(ha="center", va="top", transform=axes.get_xaxis_transform())
        axes.text(offset + ticks[1], -19 / axes.bbox.height, f"threshold on {name}", **text_style)


def format_criterion(
    stump: Stump, g: NDArray, denominators: NDArray, symbol: str, reg_lambda: float | None = None
) -> str:
    """Return the split criterion of `stump` in LaTeX. `symbol` names a node's sum of `denominators`."""
    is_left = stump.find_leaves(X) == 0
    masks = (is_left, ~is_left, np.full(len(X), True))
    penalty = "" if reg_lambda is None else r" + \lambda"
    terms = [rf"\frac{{G{side}^2}}{{{symbol}{side}{penalty}}}" for side in ("_L", "_R", "")]
    values = [
        rf"\frac{{{to_latex_operand(round(g[mask].sum(), 6))}^2}}"
        rf"{{{to_latex(denominators[mask].sum() + (reg_lambda or 0))}}}"
        for mask in masks
    ]
    return " = ".join(["{} + {} - {}".format(*terms), "{} + {} - {}".format(*values), to_latex(stump.gain)])


def draw_different_splits(context: SceneContext) -> Panels:
    round_number = figures.select_round(context, FIRST_DIFFERING_ROUND)
    reg_lambda = figures.select_lambda(context)
    _, g, h, *_ = context.get_cached(compute_rounds, True)[round_number - 1]
    search, xgboost_search = context.get_cached(compare_split_searches, round_number, reg_lambda)
    stump, xgboost_stump = search.stump, xgboost_search.stump

    plane_axes = figures.create_feature_plane(context, "Hessians h", 0.44)
    sizes = figures.compute_marker_sizes(h)
    figures.draw_split(plane_axes, stump, GRADIENT_BOOSTING_COLOR, 4, gid="move-split")
    figures.draw_split(plane_axes, xgboost_stump, XGBOOST_COLOR, 4, linestyle="--", gid="move-xgboost-split")
    figures.draw_samples(plane_axes, X[:, 0], X[:, 1], sizes)
    figures.label_samples(plane_axes, h, "{:.2f}".format, [stump, xgboost_stump], sizes)
    canvas.draw_legend(
        plane_axes, [("━ gradient boosting", GRADIENT_BOOSTING_COLOR), ("╍ XGBoost", XGBOOST_COLOR)]
    )

    width, height = context.compute_figure_size(0.56, figures.FIGURE_HEIGHT)
    figure = canvas.create_figure(width, height)
    upper_axes, lower_axes = (
        canvas.add_axes(figure, 50, bottom + 40, width - 64, height / 2 - 68) for bottom in (height / 2, 0)
    )
    plot_criterion(
        upper_axes, search, "Gradient boosting: decrease in squared error", GRADIENT_BOOSTING_COLOR
    )
    plot_criterion(lower_axes, xgboost_search, f"XGBoost: {symbols.gain}", XGBOOST_COLOR)

    is_same_split = describe_stump(stump) == describe_stump(xgboost_stump)
    template = (
        "In round {0}, both methods choose <b>{1}</b>. Its gain is {3}."
        if is_same_split
        else "In round {0}, gradient boosting chooses <b>{1}</b>, but XGBoost chooses <b>{2}</b>, with a gain of {3}."
    )
    return Panels(
        [
            context.render_figure(figure, "Each candidate split's score under the two criteria"),
            context.render_figure(plane_axes, "The two methods' splits, with marker areas proportional to h"),
        ],
        Markup(template).format(
            round_number,
            describe_stump(stump),
            describe_stump(xgboost_stump),
            format_gain(xgboost_stump.gain, 0),
        ),
        Markup(
            "Under log loss, the Hessians can differ between samples. Gradient boosting ignores them when it chooses "
            "a split. XGBoost (Chen and Guestrin, 2016) divides each node's G² by H\N{NO-BREAK SPACE}+\N{NO-BREAK SPACE}λ "
            "instead of the sample count n. Each bar scores one candidate split."
        ),
        [
            rf"\text{{Gradient boosting:}} \qquad {format_criterion(stump, g, np.ones(len(X)), 'n')}",
            rf"\text{{XGBoost's }} {latex_symbols.gain} \text{{:}} \qquad "
            f"{format_criterion(xgboost_stump, g, h, 'H', reg_lambda)}",
        ],
        "For a fair comparison, both methods use the same gradients. A marker's area shows h.",
    )
