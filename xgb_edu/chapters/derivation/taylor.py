"""Step 2: one row's loss and its second-order Taylor expansion."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...formatting.latex import color_latex, highlight_latex, to_latex
from ...formatting.notation import symbols
from ...formatting.numbers import format_number
from ...rendering import canvas, marks, palette
from ...scenes import Link, SceneContext, build_navigation
from . import equations
from .common import (
    HALF,
    MISTAKE_COLOR,
    apply_mistake,
    compute_slider_values,
    create_axes,
    create_player_link,
    describe_hessian,
    format_operands,
    select_mistake,
    select_row,
    snap_to_zero,
)
from .layout import Line, StepContent
from .quantities import RowLoss, evaluate_parabola


def _select_row_loss(context: SceneContext) -> tuple[RowLoss, NDArray, Link]:
    """Return the selected row's loss, slider values of T that span its plot, and a link to the player."""
    lesson = context.lesson
    tree, row = context.select_tree(lesson), select_row(context, lesson)
    row_loss = RowLoss.from_run(lesson.run, tree, row)
    return (
        row_loss,
        compute_slider_values(-0.6 * row_loss.plot_step, 2 * row_loss.plot_step),
        create_player_link(context, lesson, tree, row=row),
    )


def _plot_loss_and_parabola(context: SceneContext, row_loss: RowLoss, grid: NDArray) -> Axes:
    axes, current_loss = create_axes(context), float(row_loss.evaluate(0.0))
    canvas.draw_line(axes, grid, row_loss.evaluate(grid), palette.FOREGROUND, 2.5, gid="move-loss")
    canvas.draw_line(axes, grid, row_loss.evaluate_taylor(grid), palette.H, 3.5, ls="--", gid="move-parabola")
    axes.set(
        xlim=canvas.compute_limits(grid, 0.02),
        ylim=canvas.compute_limits([*row_loss.evaluate(grid), *row_loss.evaluate_taylor(grid)], 0.15),
    )
    tangent = current_loss + float(row_loss.compute_gradients()[0]) * grid
    is_visible = tangent == tangent.clip(*axes.get_ylim())
    canvas.draw_line(axes, grid[is_visible], tangent[is_visible], palette.G, 2.5, ls=":", gid="move-tangent")
    canvas.draw_labeled_point(axes, 0, current_loss, "current loss", palette.FOREGROUND)
    canvas.set_labels(
        axes, f"Loss {symbols.loss} of this row", x=f"{symbols.tree}, the new tree's output for this row"
    )
    return axes


def draw_taylor_expansion(context: SceneContext) -> StepContent:
    row_loss, slider_values, link = _select_row_loss(context)
    current_loss, (g, h) = float(row_loss.evaluate(0.0)), map(float, row_loss.compute_gradients())
    slider_values = slider_values[np.isfinite(row_loss.evaluate(slider_values))]
    # The default T is large enough to show the approximation error.
    default_T = slider_values[np.abs(slider_values - 1.5 * row_loss.plot_step).argmin()]
    T = context.add_slider("output", f"Tree output {symbols.tree}", slider_values, float(default_T))
    mistake = select_mistake(context, equals="Writing = in place of ≈", square="Omitting the square")
    for name in ("step", "row"):
        context.reset_on_change(name, "output")
    grid = np.linspace(slider_values[0], slider_values[-1], 81)
    losses, approximations = row_loss.evaluate(grid), row_loss.evaluate_taylor(grid)
    true_loss, approximation = (
        snap_to_zero(value, 1e-3 * current_loss)
        for value in (row_loss.evaluate(T), row_loss.evaluate_taylor(T))
    )
    error = snap_to_zero(true_loss - approximation, [true_loss, current_loss])
    is_exact = np.allclose(losses, approximations, atol=1e-9 * np.abs(losses).max())

    axes, legend_entries = (
        _plot_loss_and_parabola(context, row_loss, grid),
        [("─ loss", palette.FOREGROUND), ("┄ tangent", palette.G), ("╌ approximation", palette.H)],
    )
    if mistake == "equals":
        canvas.draw_segments(axes, (grid, losses), (grid, approximations), MISTAKE_COLOR, zorder=1)
    elif mistake == "square":
        canvas.draw_line(axes, grid, current_loss + (g + h / 2) * grid, MISTAKE_COLOR, 3, ls="-.")
    marks.draw_residual(axes, T, true_loss, approximation)
    canvas.draw_annotation(
        axes, T, max(true_loss, approximation), f"error {format_number(error)}", palette.ACCENT, 14
    )
    canvas.draw_legend(axes, legend_entries + ([("✗ mistake", MISTAKE_COLOR)] if mistake != "none" else []))

    L_latex, g_latex, h_latex, T_latex = format_operands(
        lambda L, g, h, T: L + evaluate_parabola(g, h, T), current_loss, g, h, T
    )
    updated_loss_latex, current_loss_latex, output_latex, squared_output_latex = (
        equations.format_taylor_terms()
    )
    linear_term = rf"g \cdot {output_latex}"
    loss_change = rf"{linear_term} + {HALF} h \cdot {squared_output_latex}"
    linear_value = color_latex(rf"{g_latex} \times {T_latex}", palette.G)
    quadratic_value = color_latex(rf"{HALF} \times {h_latex} \times {T_latex}^2", palette.H)
    correct_prefix = rf"{updated_loss_latex} \approx {current_loss_latex} + "
    content = StepContent(
        [
            context.render_figure(
                axes,
                "A row's loss against the new tree's output, and its quadratic approximation",
                x="output",
            )
        ],
        f"This loss is itself quadratic, so the error is 0 at every {symbols.tree}."
        if is_exact
        else f"At {symbols.tree} = {format_number(T)}, the loss is {format_number(true_loss)} and the approximation is "
        f"{format_number(approximation)}, so their difference is {format_number(error)}. "
        f"This error vanishes as {symbols.tree} approaches 0.",
        Markup(
            "A parabola is easy to minimize, so we replace the loss with its <b>second-order Taylor expansion</b>: "
            "the parabola with the same value, slope (gradient g) and curvature (Hessian h)."
        ),
        [
            Line("previous", "From step 1", equations.format_additive_model()),
            Line("result", "Expand the loss", equations.format_taylor_expansion()),
            Line(
                "example",
                "This row",
                rf"\text{{true loss}} = {to_latex(true_loss)} \qquad "
                rf"\text{{approximation}} = {L_latex} + {linear_value} + {quadratic_value} = {to_latex(approximation)}",
            ),
        ],
        f"The paper makes this approximation just before equation 3. {describe_hessian(row_loss.loss)}".strip(),
        (
            [Link("See the error under log loss", build_navigation(dataset=None, only="here"))]
            if is_exact
            else []
        )
        + [link],
    )
    if mistake == "equals":
        explanation = (
            "This loss is quadratic, so equality holds here and hides the mistake. Equality fails under log loss."
            if is_exact
            else "The loss and its approximation differ in the hatched region. "
            f"At {symbols.tree} = {format_number(T)}, the error is {format_number(error)}."
        )
        return apply_mistake(
            content,
            rf"{updated_loss_latex} \; {highlight_latex('=')} \; {current_loss_latex} + {loss_change}",
            correct_prefix + loss_change,
            explanation,
        )
    if mistake == "square":
        explanation = (
            f"Without the square, the approximation is a straight line with slope g + ½h = {format_number(g + h / 2)}. "
            f"A sloping line has no minimum, so there is no optimal {symbols.tree}."
        )
        return apply_mistake(
            content,
            correct_prefix + f"{linear_term} + " + highlight_latex(rf"{HALF} h \cdot {output_latex}"),
            correct_prefix + loss_change,
            explanation,
        )
    return content


def draw_newton_step(context: SceneContext) -> StepContent:
    row_loss, slider_values, link = _select_row_loss(context)
    current_loss, g, step = (
        float(row_loss.evaluate(0.0)),
        float(row_loss.compute_gradients()[0]),
        row_loss.newton_step,
    )
    grid = np.linspace(slider_values[0], slider_values[-1], 81)
    axes = _plot_loss_and_parabola(context, row_loss, grid)
    canvas.draw_labeled_point(axes, -g, float(row_loss.evaluate(-g)), "gradient step", palette.G, 14)
    canvas.draw_labeled_point(axes, step, float(row_loss.evaluate(step)), "Newton step", palette.H, -22)
    canvas.draw_legend(axes, [("┄ tangent", palette.G), ("╌ approximation", palette.H)])

    def describe_loss(T: float) -> str:
        loss = row_loss.evaluate(T)
        return (
            f"a loss of {format_number(snap_to_zero(loss, current_loss))}"
            if np.isfinite(loss)
            else "a loss that is not finite"
        )

    gradient_step_name = color_latex(r"\text{gradient step}", palette.G)
    newton_step_name = color_latex(r"\text{Newton step}", palette.H)
    return StepContent(
        [context.render_figure(axes, "The loss of one row after a gradient step and after a Newton step")],
        f"The current loss is {format_number(current_loss)}. The gradient step gives {describe_loss(-g)}, "
        f"and the Newton step gives {describe_loss(step)}."
        + (
            " The Newton step overshoots, because the approximation is inaccurate so far from the current margin."
            if row_loss.evaluate(step) > current_loss
            else ""
        ),
        Markup(
            "Gradient descent chooses its step from the gradient g alone. <b>Newton's method</b>, on which XGBoost "
            "is based, also uses the Hessian h, and steps to the minimum of the quadratic approximation."
        ),
        [
            Line("previous", "From step 2", equations.format_taylor_expansion()),
            Line("working", "Use g alone", rf"{gradient_step_name} = -g"),
            Line("result", "Use g and h", f"{newton_step_name} = " + highlight_latex(r"-\frac{g}{h}")),
            Line(
                "example",
                "This row",
                rf"{gradient_step_name} = {to_latex(-g)} \qquad {newton_step_name} = {to_latex(step)}",
            ),
        ],
        f"The Newton step is the paper's equation 5 for one row with λ = 0. {describe_hessian(row_loss.loss)}".strip(),
        [link],
    )
