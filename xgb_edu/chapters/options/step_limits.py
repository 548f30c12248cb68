"""Two ways in which XGBoost reduces a step: it clips T*, and it enlarges h for the Poisson objective."""

import numpy as np
from markupsafe import Markup

from ...engine import formulas as engine
from ...formatting.latex import highlight_latex, to_latex
from ...formatting.notation import latex_symbols, symbols
from ...formatting.numbers import format_exact, format_number
from ...rendering import canvas, marks, palette
from ...scenes import Panels, SceneContext
from ...typed_loss.presets import PRESETS
from .datasets import FIGURE_HEIGHT, create_single_feature_dataset

BALANCED_DATASET = create_single_feature_dataset(np.zeros(10), np.arange(10) % 2, ("no", "yes"))
COUNT_DATASET = create_single_feature_dataset(np.arange(4).repeat(2), [1, 1, 2, 4, 4, 6, 6, 8])


def draw_step_clipping(context: SceneContext) -> Panels:
    p = context.add_slider("p", "Current probability p", (0.03, 0.05, 0.1, 0.2, 0.3), 0.05)
    limit = context.add_slider("limit", "max_delta_step", (1, 2, 3, 5, 8, 12, 16), 2)
    unclipped_run, run = (
        context.train_independent(BALANCED_DATASET, base_score=p, max_delta_step=float(max_delta_step)).run
        for max_delta_step in (0, limit)
    )
    leaf, T = unclipped_run.node(0, ""), run.node(0, "").weight
    grid, y = np.linspace(-1, 17, 91), run.train.y

    def compute_loss(step: float) -> float:
        return float(run.loss.value(y, run.margins[0].astype(float) + step).sum())

    axes = context.create_axes(height=FIGURE_HEIGHT)
    axes.set(xlim=grid[[0, -1]], ylim=(-25, 70))
    canvas.draw_zero_line(axes)
    canvas.draw_line(axes, grid, [*map(compute_loss, grid)], palette.FOREGROUND, 2.5, gid="move-loss")
    parabola = compute_loss(0) + engine.evaluate_leaf_objective(
        leaf.G, leaf.H, grid, unclipped_run.params.root_params
    )
    canvas.draw_line(axes, grid, parabola, palette.H, 3, linestyle="--", gid="move-parabola")
    marks.draw_vertical_lines(axes, limit, palette.ACCENT, 1.5, linestyle=":", gid="move-limit")
    predicted_loss = compute_loss(0) - leaf.score / 2
    canvas.draw_line(
        axes, [leaf.weight] * 2, [predicted_loss, compute_loss(leaf.weight)], palette.H, 1.5, gid="move-miss"
    )
    canvas.draw_labeled_point(axes, 0, compute_loss(0), "current", palette.FOREGROUND)
    marks.draw_cursor(axes, leaf.weight, compute_loss(leaf.weight), "no limit", palette.H, "free")
    marks.draw_cursor(axes, T, compute_loss(T), "with the limit", palette.ACCENT, "clipped", -24)
    canvas.set_labels(axes, "Loss of the leaf", x=f"{symbols.weight}, the leaf weight")
    canvas.draw_legend(axes, [("─ actual loss", palette.FOREGROUND), ("╌ approximation", palette.H)])
    outcome = (
        Markup("Clipped to {}, the weight gives a loss of <b>{}</b>.").format(
            format_number(T), format_number(compute_loss(T), 3)
        )
        if leaf.weight > T
        else "That weight is within the limit."
    )
    return Panels(
        [
            context.render_figure(
                axes,
                "The loss of a leaf and its quadratic approximation, with and without a limit on the weight",
                x="limit",
            )
        ],
        Markup("A leaf weight of {} changes the loss from {} to <b>{}</b>. {}").format(
            format_number(leaf.weight),
            format_number(compute_loss(0), 3),
            format_number(compute_loss(leaf.weight), 3),
            outcome,
        ),
        f"Half of these {len(y)} rows have y = 1, but the model predicts p = {p}. A confident model has small Hessians, "
        "so the leaf weight −G/H can overshoot. The hyperparameter max_delta_step limits its size.",
        [
            rf"{{-G}} / H = {to_latex(-leaf.G)} / {to_latex(leaf.H)} = {to_latex(leaf.weight)} \qquad "
            rf"{latex_symbols.optimal_weight} = \min({to_latex(leaf.weight)}, {highlight_latex(str(limit))}) = {to_latex(T)}"
        ],
        "The limit applies to the weight's absolute value, before scaling by the learning rate η. Here λ = 0.",
    )


def draw_poisson_comparison(context: SceneContext) -> Panels:
    release = context.add_choice(
        "release", "XGBoost's Hessian", {"3.4": "Scaled", "3.5": "Averaged with y"}, kind="buttons"
    )
    loss_settings = {"loss": PRESETS["Poisson"]}, {"objective": "count:poisson", "release": release}
    runs = [context.train_independent(COUNT_DATASET, **settings).run for settings in loss_settings]
    typed_leaves, built_in_leaves = (run.trees[0].predict(run.train.X)[::2] for run in runs)
    means, mu = COUNT_DATASET.y.reshape(-1, 2).mean(axis=1), float(runs[1].base_score[0])
    axes, indices = context.create_axes(height=FIGURE_HEIGHT), np.arange(len(means))
    axes.set_xlim(-0.6, len(means) - 0.4)
    axes.set_xticks(indices, [format_number(mean) for mean in means])
    marks.set_limits_with_zero(axes, (-1.05, 0.8))
    for offset, leaves, color in ((-0.2, typed_leaves, palette.LEFT), (0.2, built_in_leaves, palette.ACCENT)):
        x = indices + offset
        canvas.draw_segments(
            axes, (x, 0), (x, leaves), color, 0.085 * axes.bbox.width, gid=f"move-bars{offset > 0}"
        )
        for bar_x, value in zip(x, leaves, strict=True):
            canvas.draw_annotation(
                axes,
                bar_x,
                value,
                format_number(value, 2 if context.is_narrow else 4),
                color,
                7 if value > 0 else -18,
            )
    canvas.set_labels(axes, f"Leaf weight {symbols.optimal_weight}", x="mean observed count y in the leaf")
    canvas.draw_legend(axes, [("■ exact Hessian", palette.LEFT), ("■ count:poisson", palette.ACCENT)])
    ratios, step_limit = typed_leaves / built_in_leaves, runs[1].params.step_limit
    if runs[1].loss.uses_bounded_h:
        h = highlight_latex(r"(2 \mu + y) / 3")
        conclusion = Markup(
            "This Hessian of count:poisson also depends on y. The exact Hessian gives leaf weights that are "
            "from <b>{}</b> to <b>{}</b> times as large."
        ).format(format_number(ratios.min(), 3), format_number(ratios.max(), 3))
    else:
        h = (
            rf"\mu \cdot {highlight_latex(f'e^{{{format_exact(step_limit)}}}')} = {to_latex(mu)} \times "
            rf"{to_latex(np.exp(step_limit))} = {to_latex(runs[1].h[0, 0, 0])}"
        )
        conclusion = Markup(
            "The count:poisson loss enlarges the Hessian to take cautious steps. The exact Hessian gives leaf "
            "weights that are <b>{}</b> times as large."
        ).format(format_number(ratios[0]))
    return Panels(
        [
            context.render_figure(
                axes, "The leaf weights under the exact Poisson Hessian and under count:poisson"
            )
        ],
        conclusion,
        f"Poisson regression predicts an expected count μ = exp(margin), which is {format_number(mu)} before this tree. "
        "The gradient is g = μ − y. The exact Hessian is h = μ, but XGBoost's Poisson loss, count:poisson, modifies it "
        "in one of two ways, depending on the release.",
        [rf"h_\text{{exact}} = \mu = {to_latex(mu)} \qquad h_\text{{count:poisson}} = {h}"],
        (
            f"The exponent {format_exact(step_limit)} is max_delta_step, which also clips the leaf weights. "
            if step_limit
            else ""
        )
        + "Here λ = 0.",
        sections={
            "XGBoost releases": lambda: (
                "<p>XGBoost 3.2 to 3.4 scales the Poisson Hessian by exp(max_delta_step). "
                "XGBoost 3.5 uses a weighted average of μ and y instead.</p>"
            )
        },
    )
