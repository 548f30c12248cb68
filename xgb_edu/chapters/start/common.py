"""Controls, formatters and drawing functions that the chapter's scenes share."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ...analysis import Lesson
from ...formatting.notation import compute_net_gain, is_paper_notation, latex_symbols
from ...formatting.numbers import format_number
from ...rendering import apartments, canvas, marks, palette
from ...rendering.names import format_condition
from ...rendering.tree import build_tree_diagram
from ...scenes import SceneContext
from .models import AREA, HELD_OUT_RENT, HELD_OUT_X, RENT

# Figure heights in pixels, above zero, one and two formula lines.
FULL_HEIGHT, ONE_FORMULA_HEIGHT, TWO_FORMULA_HEIGHT = 490, 430, 390
THRESHOLDS = apartments.AREA_EDGES[1:-1]
DATASET_LEGEND = (("● training set", palette.MUTED), ("● validation set", palette.HELD_OUT))


def format_markup(text: str, *values: object) -> Markup:
    """Format `text` with `values` as HTML, with *starred* terms in bold and no line break inside “λ = 0”."""
    parts = text.split("*")
    fragments = (Markup("<b>{}</b>").format(part) if index % 2 else part for index, part in enumerate(parts))
    html = str(Markup("").join(fragments).format(*values))
    return Markup(re.sub(r" (=|×|&lt;) ", "\u00a0\\1\u00a0", html))


def add_reveal_button(
    context: SceneContext, label: str = "Show me", /, **control_values: object
) -> dict[str, str]:
    """Add a button that reveals the answer and sets `control_values`.

    Return navigations that make Next do the same, or an empty dict if the answer is already revealed.
    """
    if context.get_raw_value("shown"):
        return {}
    reveal_link = context.link_to_values(label, shown=1, **control_values)
    context.add_buttons(reveal_link)
    return {"next": reveal_link.navigation}


class Quiz(NamedTuple):
    """The state of a slider on which the user guesses an answer."""

    value: Any
    guess: Any  # This is None unless the user submitted an incorrect guess.
    navigations: dict[str, str]


def add_quiz_slider(
    context: SceneContext,
    name: str,
    label: str,
    values: Iterable[Any],
    default: float,
    answer: float,
    animated: bool = False,
    **control_values: object,
) -> Quiz:
    """Add a slider that starts at `default` and moves to `answer` once the answer is revealed."""
    options = np.asarray([*values]).tolist()
    value = context.add_slider(
        name, label, options, answer if context.get_raw_value("shown") else default, animated=animated
    )
    guess = next(
        (
            option
            for option in options
            if f"{option:g}" == context.get_raw_value("guess") and option != answer
        ),
        None,
    )
    return Quiz(
        value, guess, add_reveal_button(context, **{name: None, "guess": f"{value:g}"}, **control_values)
    )


def draw_guess_marker(axes: Axes, x: float | None) -> None:
    """Mark `x`, the slider's value before the answer was revealed, unless it is None."""
    if x is not None:
        marks.draw_vertical_lines(axes, x, palette.MUTED, 1.5, linestyle=":")
        canvas.draw_legend(axes, [("┊ your guess", palette.MUTED)])


def format_sum(values: NDArray) -> str:
    """Return the sum of `values`, term by term, in LaTeX."""
    return apartments.format_integer(values[0]) + "".join(
        f" {'-' if value < 0 else '+'} {apartments.format_integer(abs(value))}" for value in values[1:]
    )


def format_sum_of_squares(residuals: NDArray) -> str:
    """Return the squares of `residuals` and their sum in LaTeX."""
    squares = " + ".join(f"{apartments.format_integer(abs(residual))}^2" for residual in residuals)
    return f"{squares} = {apartments.format_integer(np.sum(residuals**2))}"


def format_gain_formula(expression: str, gain: float) -> str:
    """Return the LaTeX equation for XGBoost's `gain`, which equals the LaTeX `expression`.

    The paper's notation leads with equation 7's gain, with γ = 0.
    """
    reported_gain = format_number(gain)
    if not is_paper_notation():
        return f"{latex_symbols.gain} = {expression} = {reported_gain}"
    return (
        rf"{latex_symbols.net_gain} = \tfrac{{1}}{{2}} \left[ {expression} \right] = {format_number(compute_net_gain(gain, 0))} "
        rf"\qquad {latex_symbols.gain} = {reported_gain}"
    )


def draw_residual_squares(
    axes: Axes, x: NDArray, residuals: NDArray, scale: float, baseline: float, id_prefix: str
) -> None:
    """Draw each residual as a square above a label of its area.

    `axes` uses pixel coordinates, and `scale` is the side length in pixels for a residual of 1.
    """
    is_crowded = x[1] - x[0] < 60
    for row, (center, residual) in enumerate(zip(x, residuals, strict=True)):
        side = abs(residual) * scale
        x_values, y_values = (
            center + side * np.array([-0.5, 0.5, 0.5, -0.5]),
            baseline + side * np.array([0, 0, 1, 1]),
        )
        axes.fill(x_values, y_values, color=palette.G, alpha=0.5, gid=f"move-{id_prefix}-{row}")
        apartments.draw_label(
            axes,
            center,
            baseline,
            apartments.format_integer(residual**2),
            palette.G,
            -24 if is_crowded and row % 2 else -11,
        )


def draw_base_line(axes: Axes, base: float) -> None:
    canvas.draw_line(axes, apartments.AREA_EDGES[[0, -1]], [base, base], palette.MUTED, 1)
    apartments.draw_label(axes, apartments.AREA_EDGES[0], base, "base score", palette.MUTED, 12, 4)


def draw_reference_steps(axes: Axes, heights: NDArray, label: str) -> None:
    """Draw another model's predictions, `heights`, as a dashed step function."""
    canvas.draw_line(
        axes, apartments.AREA_EDGES.repeat(2)[1:-1], heights.repeat(2), palette.MUTED, 1.5, linestyle="--"
    )
    canvas.draw_legend(axes, [(f"- - {label}", palette.MUTED)])


def compute_side_colors(values: NDArray, threshold: float) -> NDArray:
    return np.where(values < threshold, palette.LEFT, palette.RIGHT)


def draw_threshold_line(axes: Axes, threshold: float) -> None:
    marks.draw_vertical_lines(axes, threshold, palette.FOREGROUND, 1.5, linestyle="--", gid="move-divider")


def render_stump(context: SceneContext, lesson: Lesson, tree: int) -> str:
    condition = format_condition(lesson, tree, "", lesson.run.node(tree, "").split)
    diagram = build_tree_diagram(lesson, tree, simplified=True)
    # The solid style hides that the user's split is forced.
    diagram.node("n", label=f"{condition}?", style="solid")
    # In a strict graph, the calls below label the existing edges instead of adding new ones.
    diagram.strict = True
    for leaf, answer, angle in (("nL", "yes", "85"), ("nR", "no", "-85")):
        diagram.edge("n", leaf, headlabel=answer, labelangle=angle, labeldistance="2.3")
    figure = context.render_figure(diagram, f"A decision tree with the single split “{condition}?”")
    return figure.replace('style="', f'style="flex-grow: {context.compute_figure_size(0.3)[0]}; ', 1)


def draw_residual_plot(
    axes: Axes,
    residuals: NDArray,
    colors: ArrayLike = palette.MUTED,
    predictions: ArrayLike | None = 0,
    limits: tuple[float, float] = apartments.RESIDUAL_LIMITS,
) -> Axes:
    """Plot `residuals` around zero. Labels avoid the line at `predictions`; None omits the labels."""
    apartments.configure_axes(axes, "Residual", limits)
    canvas.draw_zero_line(axes)
    apartments.draw_residuals(axes, AREA, residuals, 0)
    apartments.draw_points(axes, AREA, residuals, colors)
    if predictions is not None:
        for area, residual, prediction in zip(
            AREA, residuals, np.broadcast_to(predictions, len(AREA)), strict=True
        ):
            sign = 1 if residual >= 0 else -1
            label_y = prediction if 0 < sign * (prediction - residual) < 120 else residual
            apartments.draw_label(
                axes, area, label_y, apartments.format_signed(residual), palette.G, 18 * sign
            )
    return axes


def draw_held_out_rows(axes: Axes, predictions: NDArray) -> None:
    """Draw the held-out apartments and their residuals together with the training apartments."""
    area = HELD_OUT_X[:, 0]
    apartments.draw_points(axes, AREA, RENT)
    canvas.draw_segments(
        axes, (area, predictions), (area, HELD_OUT_RENT), palette.HELD_OUT, 3, gid="move-new-sticks"
    )
    canvas.draw_points(axes, area, HELD_OUT_RENT, palette.HELD_OUT, 14, gid="move-new", zorder=4)
    for x, rent, prediction in zip(area, HELD_OUT_RENT, predictions, strict=True):
        apartments.draw_label(
            axes,
            x,
            rent,
            apartments.format_integer(rent),
            palette.HELD_OUT,
            18 if rent > round(prediction) else -18,
        )
    canvas.draw_legend(axes, DATASET_LEGEND)


def draw_curve_with_marker(
    axes: Axes,
    name: str,
    x_label: str,
    x: ArrayLike,
    y: NDArray,
    marker_x: float,
    color: str = palette.FOREGROUND,
) -> None:
    """Draw a curve with a marker at `marker_x`. Its value goes in the title, where no line can overlap it."""
    value = y[np.asarray(x) == marker_x][0]
    canvas.set_labels(axes, f"{name}: {apartments.format_integer(value)}", x=x_label)
    canvas.draw_line(axes, x, y, color)
    canvas.draw_points(axes, marker_x, value, palette.ACCENT, 14, gid="move-here", zorder=5, clip_on=False)


def create_side_axes(context: SceneContext, height: float) -> Axes:
    """Create axes beside the main plot. On a narrow screen they are short, to keep the controls near that plot."""
    return context.create_axes(0.32, 180 if context.is_narrow else height)
