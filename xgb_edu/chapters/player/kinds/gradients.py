"""Before each tree: every row's g and h."""

from collections.abc import Callable
from typing import Any

from ....analysis import Lesson
from ....analysis.timeline import Step
from ....engine import booster
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.names import shorten_text
from ....rendering import row_formulas, selection
from ....rendering.names import format_class_name, get_residual_name

DERIVATION_STEP = 3  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 3  # the number of formulas shown at level 2


def _format_positive_class(lesson: Lesson, step: Step) -> str:
    return format_class_name(lesson, lesson.get_output_index(step.tree) if lesson.run.n_outputs > 1 else 1)


def describe_step(lesson: Lesson, step: Step) -> str:
    quantity = (
        f"probability of “{_format_positive_class(lesson, step)}”" if lesson.dataset.classes else "prediction"
    )
    run = lesson.run
    row_count, feature_count = len(run.drawn_rows(step.tree)), len(run.drawn_features(step.tree))
    sample_texts = []
    if row_count < len(run.train.y):
        sample_texts.append(f"{row_count:,} of {len(run.train.y):,} rows")
    if feature_count < run.n_features:
        sample_texts.append(f"{feature_count} of {run.n_features} features")
    tree_text = (
        f"uses a random sample of {' and '.join(sample_texts)}"
        if sample_texts
        else "will group rows with similar gradients"
    )
    weight_note = ", both times the sample weight" if run.weights.scaled is not None else ""
    return (
        f"Each row gets a gradient g (the slope of its loss) and a Hessian h (the curvature){weight_note}. "
        f"Where g is negative, a higher {quantity} lowers the loss. The new tree {tree_text}."
    )


def describe_simply(lesson: Lesson, step: Step) -> str:
    meaning = "the negative slope of its loss, which says whether its prediction should rise or fall"
    if lesson.dataset.classes:
        positive_class = _format_positive_class(lesson, step)
        meaning = f"its target (1 for “{positive_class}”, otherwise 0) minus the predicted probability of that class"
    elif get_residual_name(lesson) == "residual":
        meaning = f"its actual {shorten_text(lesson.dataset.target)} minus the model's prediction"
    if lesson.run.weights.scaled is not None:
        meaning += ", multiplied by the sample weight"
    residual_name = get_residual_name(lesson)
    return f"Each row's {residual_name} is {meaning}. Tree {step.tree + 1} will be fitted to these {residual_name}s."


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    run, row = lesson.run, int(selection.select_example_rows(lesson)[0])
    caption = f"For row {lesson.dataset.row_numbers[row]}"
    if run.n_outputs > 1:
        caption += f" and class c = {_format_positive_class(lesson, step)}"
    first_formula = row_formulas.build_loss_formulas(run.loss)[0]
    if run.loss.link_latex:  # the prediction μ replaces the loss formula, as g and h use it
        first_formula = row_formulas.build_link_formula(
            run, run.margins[lesson.get_round_index(step.tree), row]
        )
    return [first_formula, *row_formulas.build_gradient_formulas(run, step.tree, row)], caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    return [type(run.loss).gradients, type(run.loss).link, booster.boost]


def list_traced_calls(lesson: Lesson, step: Step) -> tuple[list[tuple], str]:
    run, row = lesson.run, selection.select_example_rows(lesson)[:1]
    y, margin, loss_type = (
        run.train.y[row],
        run.margins[lesson.get_round_index(step.tree), row],
        type(run.loss),
    )
    calls: list[tuple] = [(loss_type.gradients, run.loss, y, margin)]
    if lesson.dataset.classes or run.loss.link_latex:
        calls.append((loss_type.link, run.loss, margin))
    if run.weights.scaled is not None:
        weights = run.weights._replace(scaled=run.weights.scaled[row])
        calls.append((type(weights).scale_gradients, weights, *run.loss.gradients(y, margin)))
    return calls, f"With the values of row {lesson.dataset.row_numbers[row[0]]}"


def build_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    return {"tree": step.tree}
