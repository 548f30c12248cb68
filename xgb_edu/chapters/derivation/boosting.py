"""Step 1: the model as a sum of trees."""

from ...analysis import Lesson
from ...engine.errors import InputError
from ...formatting.notation import is_paper_notation, symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette, row_formulas
from ...rendering.loss_format import format_distinct_losses
from ...rendering.names import format_class_name
from ...scenes import SceneContext
from ...scenes.player_links import get_round_end_address, link_to_player
from . import equations
from .common import create_axes, select_row
from .layout import Line, StepContent
from .quantities import RowLoss

# Above these limits, retraining is too slow for a slider.
MAX_TREE_COUNT, MAX_CELL_COUNT = 100, 1_000_000


def _train_with_selected_eta(context: SceneContext, base_lesson: Lesson) -> tuple[Lesson, str]:
    """Return the lesson trained with the slider's η, or `base_lesson` and a note if that is not possible."""
    n_trees, base_eta = len(base_lesson.run.trees), base_lesson.run.params.learning_rate
    if n_trees > MAX_TREE_COUNT or base_lesson.run.train.X.size * n_trees > MAX_CELL_COUNT:
        return base_lesson, "This model is too large to retrain with a slider, so set η in the sidebar. "
    eta = context.add_slider("eta", "Learning rate η", (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1), base_eta)
    if eta == base_eta:
        return base_lesson, ""
    try:
        return context.train_independent(
            base_lesson.dataset, **{**base_lesson.settings, "learning_rate": eta}
        ), ""
    except InputError as error:
        # A large η can move the margins outside a typed loss's domain.
        return base_lesson, f"Training fails with η = {format_number(eta)}: {error} "


def draw_sum_of_trees(context: SceneContext) -> StepContent:
    base_lesson = context.lesson
    round_count, row = (
        context.select_round_count(base_lesson, base_lesson.run.n_rounds),
        select_row(context, base_lesson),
    )
    lesson, note = _train_with_selected_eta(context, base_lesson)
    run, y = lesson.run, float(base_lesson.run.train.y[row])
    round_count, output = min(round_count, run.n_rounds), int(y) if run.n_outputs > 1 else 0
    margins, base_margins = run.margins[:, row, output], base_lesson.run.margins[:, row, output]
    round_indices, heights, legend_entries = range(round_count + 1), [*margins, *base_margins], []

    axes = create_axes(context)
    if lesson is not base_lesson:
        canvas.draw_line(
            axes, range(len(base_margins)), base_margins, palette.MUTED, ls="--", drawstyle="steps-post"
        )
        legend_entries.append((f"╌ η = {format_number(base_lesson.run.params.learning_rate)}", palette.MUTED))
    # The loss's minimum need not be at margin y: for Poisson it is at ln y.
    loss = RowLoss.from_run(run, 0, row)
    if (
        run.loss.task == "regression"
        and not run.loss.link_latex
        and loss.evaluate(y - loss.margin) <= loss.evaluate(0.0)
    ):
        canvas.draw_line(axes, [0, base_lesson.run.n_rounds], [y, y], palette.FOREGROUND, ls=":")
        legend_entries.append(("┄ target y", palette.FOREGROUND))
        heights.append(y)
    canvas.draw_line(
        axes, round_indices, margins[round_indices], palette.ACCENT, 3, drawstyle="steps-post", gid="move-sum"
    )
    canvas.draw_points(
        axes,
        round_indices,
        margins[round_indices],
        palette.ACCENT,
        canvas.choose_marker_size(round_count),
        gid="move-rounds",
    )
    axes.set(
        xlim=canvas.compute_limits([0, base_lesson.run.n_rounds]), ylim=canvas.compute_limits(heights, 0.12)
    )
    # Keep the label clear of the last step.
    y_offset = -22 if round_count and margins[round_count] < margins[round_count - 1] else 12
    canvas.draw_annotation(
        axes, round_count, margins[round_count], format_number(margins[round_count]), palette.ACCENT, y_offset
    )
    canvas.use_integer_ticks(axes)
    class_suffix = f" for {format_class_name(lesson, output, 12)}" if run.n_outputs > 1 else ""
    canvas.set_labels(axes, f"Margin ŷ{class_suffix}", x="boosting rounds")
    canvas.draw_legend(axes, legend_entries)

    if round_count:
        initial_loss, final_loss = format_distinct_losses(run.train_loss[[0, round_count]].tolist())
        conclusion = (
            f"After {format_count(round_count, 'round')}, this row's margin has moved from {format_number(margins[0])} to "
            f"{format_number(margins[round_count])}, and the "
            f"{'weighted ' if run.weights.train is not None else 'mean '}training loss "
            f"from {initial_loss} to {final_loss}. Earlier trees stay fixed, so each round optimizes only the new tree."
        )
        numeric_formula = row_formulas.build_update_formulas(run, round_count - 1, row)[0]
    else:
        conclusion = f"Before the first tree, every row has the same margin, ŷ = {format_number(margins[0])}."
        numeric_formula = row_formulas.build_base_formulas(run)[-1]
    if round_count > run.effective_round_count:
        note += f"Early stopping keeps only {format_count(run.effective_round_count, 'round')}. "
    start_formula = r"\hat{y}^{(0)} = \text{base score}"
    if is_paper_notation():
        start_formula += r" \qquad \hat{y}^{(t - 1)} = \hat{y}^{(0)} + \eta \sum_{k=1}^{t - 1} f_k(x)"
    return StepContent(
        [context.render_figure(axes, "The margin of one row after each boosting round", x="step")],
        conclusion,
        "Boosting builds an additive model. A row's raw score, or margin ŷ, starts at the base score, and round "
        f"{symbols.round} adds a new tree's output {symbols.tree}(x), multiplied by the learning rate η.",
        [
            Line("previous", "Start", start_formula),
            Line("result", "Add a tree", equations.format_additive_model()),
            Line("example", "This row", numeric_formula.latex),
        ],
        note
        + "See equation 1 of the XGBoost paper (Chen and Guestrin, 2016), and its section 2.3 for shrinkage by η.",
        [
            link_to_player(
                context,
                "Watch these rounds in the player",
                lesson,
                get_round_end_address(lesson, round_count),
                row,
            )
        ],
    )
