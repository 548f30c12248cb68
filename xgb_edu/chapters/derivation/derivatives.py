"""Step 3: g and h, derived analytically and checked by finite differences."""

import numpy as np
from markupsafe import Markup

from ...analysis import Lesson
from ...data import builtin
from ...engine.losses import LOSSES
from ...formatting.latex import highlight_latex, render_equations, to_latex
from ...formatting.notation import latex_symbols
from ...formatting.numbers import format_number
from ...rendering import canvas, marks, palette, row_formulas
from ...rendering.html import render_html_table
from ...rendering.names import format_class_name
from ...scenes import SceneContext
from ...scenes.class_selector import select_class
from . import equations
from .common import (
    compute_log_steps,
    create_axes,
    create_player_link,
    describe_hessian,
    select_row,
    snap_to_zero,
)
from .layout import Line, StepContent
from .quantities import RowLoss

DATASET_BY_TASK = {"regression": "six_rows", "binary": "dosage_classification", "multiclass": "penguins"}
MAX_CLASS_COUNT = 10
GENERAL_EXPLANATION = (
    "Hold y fixed, and differentiate the loss with respect to the margin ŷ: once for g, and twice for h."
)
EXPLANATION_BY_LOSS = {
    "reg:squarederror": "The chain rule gives a factor of 2, which cancels the ½, and a factor of −1, which turns "
    "y − ŷ into ŷ − y.",
    "reg:textbook": "Without the ½, g and h are twice XGBoost's. This loss therefore builds the trees that XGBoost "
    "builds with reg_lambda, gamma and min_child_weight halved.",
    "binary:logistic": "The derivative of the probability p is p(1 − p). By the chain rule, g is that derivative "
    "times (−y/p + (1 − y)/(1 − p)), which simplifies to p − y. Because y is constant, h is the derivative of p.",
    "multi:softprob": "Write the loss as ln Σ exp(ŷ), summed over the classes, minus the margin of the true class. The "
    "derivative of the first term is p, and the derivative of p is p(1 − p). All margins change at once, so XGBoost "
    "uses a bound for h: 2p(1 − p) up to release 3.4, and |p − y| in release 3.5.",
}


def _select_loss_example(context: SceneContext) -> tuple[Lesson, int, int]:
    """Return a lesson trained with the selected loss, a tree index and a row index.

    A loss for another task uses that task's dataset from `DATASET_BY_TASK`.
    """
    # `context.lesson` would show a sidebar that may not apply.
    current_loss = context.state.lesson.run.loss
    # A loss that restricts y does not suit every dataset, so it is listed only if the user's model uses it.
    titles = {name: loss.title for name, loss in LOSSES.items() if np.isinf(loss.min_y)}
    default_name = current_loss.name if current_loss.name in LOSSES else "typed"
    name = context.add_choice("of", "Loss", titles | {default_name: current_loss.title}, default_name)
    loss = LOSSES.get(name, current_loss)
    if loss.task == current_loss.task:
        lesson = (
            context.lesson
            if loss.name == current_loss.name
            else context.train_variant(objective=name, loss=None)
        )
        return lesson, context.select_tree(lesson), select_row(context, lesson)
    # The URL's `step` and `row` refer to the user's dataset, so they are left unchanged.
    release = context.state.settings["release"]
    lesson = context.train_independent(
        builtin.load(DATASET_BY_TASK[loss.task]), objective=name, n_estimators=2, release=release
    )
    return lesson, lesson.run.n_outputs + select_class(context, lesson), 0


def _render_class_table(lesson: Lesson, row_loss: RowLoss) -> str:
    y, margins = np.array([row_loss.y]), row_loss.margins[None]
    columns = np.vstack([row_loss.loss.link(margins), *row_loss.loss.gradients(y, margins)]).T
    visible_classes = sorted({*range(min(len(columns), MAX_CLASS_COUNT)), row_loss.output, int(row_loss.y)})
    table_rows = [
        [
            format_class_name(lesson, class_index, 10) + (" ✓" if class_index == row_loss.y else ""),
            *map(format_number, columns[class_index]),
        ]
        for class_index in visible_classes
    ]
    caption = "This row has a gradient and a Hessian for each class" + (
        " (some are shown)" if len(visible_classes) < len(columns) else ""
    )
    return render_html_table(
        ("class (✓ true)", "p", "g", "h"),
        table_rows,
        caption,
        text_columns=[0],
        highlighted_rows=[visible_classes.index(row_loss.output)],
    )


def draw_derivatives(context: SceneContext) -> StepContent:
    lesson, tree, row = _select_loss_example(context)
    run, row_loss = lesson.run, RowLoss.from_run(lesson.run, tree, row)
    half_width = 1.5 * abs(row_loss.plot_step)
    epsilons = [step for step in compute_log_steps(half_width / 1.5) if step <= half_width / 1.5]
    epsilon = context.add_slider("epsilon", "Step size ε", epsilons, epsilons[-4])
    context.reset_on_change("of", "epsilon")
    grid, probes = np.linspace(-half_width, half_width, 61), np.linspace(-half_width, half_width, 9)
    (g, h), (slope, curvature) = (
        map(float, row_loss.compute_gradients()),
        map(float, row_loss.compute_finite_differences(0.0, epsilon)),
    )
    slope = snap_to_zero(slope, 1e-6 * row_loss.evaluate(epsilon) / epsilon)

    axes = create_axes(context, 0.6 if run.n_outputs > 1 else 1)
    analytic_values, numeric_values = (
        row_loss.compute_gradients(grid),
        row_loss.compute_finite_differences(probes, epsilon),
    )
    axes.set_xlim(canvas.compute_limits(row_loss.margin + grid, 0.03))
    marks.set_limits_with_zero(axes, analytic_values, 0.15)
    marks.draw_vertical_lines(axes, row_loss.margin, palette.MUTED)
    for index, (name, color, value) in enumerate((("g", palette.G, g), ("h", palette.H, h))):
        canvas.draw_line(axes, row_loss.margin + grid, analytic_values[index], color, 3, gid=f"move-{name}")
        canvas.draw_points(
            axes,
            row_loss.margin + probes,
            numeric_values[index],
            palette.FOREGROUND,
            7,
            gid=f"move-measured-{name}",
        )
        y_offset = 14 if (g > h) == (name == "g") else -24
        canvas.draw_labeled_point(
            axes, row_loss.margin, value, f"{name} = {format_number(value)}", color, y_offset
        )
    canvas.set_labels(axes, "Gradient g and Hessian h", x="this row's margin ŷ")
    canvas.draw_legend(axes, [("● finite differences", palette.FOREGROUND)])

    definitions = (
        row_formulas.build_loss_formulas(run.loss)[0],
        row_formulas.build_symbolic_link_formula(run.loss),
    )
    g_formula, h_formula = row_formulas.build_gradient_formulas(run, tree, row)
    difference_formulas = (
        rf"\frac{{{latex_symbols.loss}_+ - {latex_symbols.loss}_-}}{{2 \epsilon}} = {to_latex(slope)} \qquad "
        rf"\frac{{{latex_symbols.loss}_+ - 2{latex_symbols.loss} + {latex_symbols.loss}_-}}{{\epsilon^2}} = {to_latex(curvature)}"
    )
    explanation = Markup(
        "<p>{} {}</p><p>To estimate g and h by finite differences, "
        "evaluate the loss at ŷ + ε (marked +) and at ŷ − ε (marked −).</p>"
    ).format(GENERAL_EXPLANATION, EXPLANATION_BY_LOSS.get(run.loss.name, ""))
    row_number = lesson.dataset.row_numbers[row]
    return StepContent(
        [
            context.render_figure(
                axes, "The gradient and the Hessian against the margin, with finite differences as dots"
            )
        ]
        + ([_render_class_table(lesson, row_loss)] if run.n_outputs > 1 else []),
        f"Finite differences give a first derivative of {format_number(slope)}, compared with g = {format_number(g)}, "
        f"and a second derivative of {format_number(curvature)}, compared with h = {format_number(h)}. "
        f"{describe_hessian(run.loss)}".strip(),
        "The gradient g and the Hessian h are the first and second derivatives of the loss with respect to the margin. "
        "The lines are exact, and the dots are estimates from the loss at ŷ ± ε (finite differences).",
        [
            Line("previous", "From step 2", equations.format_taylor_expansion()),
            Line(
                "working",
                "The loss",
                r" \qquad ".join(formula.latex for formula in definitions if formula.latex),
            ),
            Line(
                "result",
                "Its derivatives",
                r" \qquad ".join(
                    f"{formula.name} = {highlight_latex(formula.symbols)}"
                    for formula in (g_formula, h_formula)
                ),
            ),
            Line(
                "example",
                "This row",
                r" \qquad ".join(
                    formula._replace(symbols="" if formula.numbers else formula.symbols).latex
                    for formula in (g_formula, h_formula)
                ),
            ),
        ],
        "In the paper's equation 3, the loss appears only through g and h."
        + (
            "" if context.uses_data else f" This is row {row_number} of “{lesson.dataset.title}”, in round 2."
        ),
        [create_player_link(context, lesson, tree, row=row)],
        {"The working": lambda: str(explanation) + render_equations(difference_formulas)},
    )
