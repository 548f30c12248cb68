"""Before any tree: the one prediction that every row gets."""

from collections.abc import Callable
from typing import Any

from ....analysis import Lesson
from ....analysis.timeline import Step
from ....engine import booster
from ....engine.losses import LOSSES
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.names import shorten_text
from ....formatting.numbers import format_number
from ....rendering import row_formulas
from ....rendering.names import format_class_name
from ....rendering.row_formulas import lacks_best_constant, uses_newton_base_score

DERIVATION_STEP = 1  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 3  # the number of formulas shown at level 2
ROW_BASE_MARGIN_TEXT = (
    "Before the first tree, each row starts from its own initial margin, which was passed as base_margin. "
    "The base score applies only to rows without one."
)


def describe_step(lesson: Lesson, step: Step) -> str:
    run = lesson.run
    if run.has_row_base_margins:
        return ROW_BASE_MARGIN_TEXT
    is_specified = run.params.base_score is not None
    base = format_number(run.base_score[0])
    prefix = f"Before the first tree, every {lesson.row_noun} gets the same prediction, the base score"
    if run.loss.task == "multiclass":
        explanation = f"Each class's probability is its fraction of the {_get_frequency_unit(run)}"
        if run.origin:
            explanation = "The loaded model stores these initial values"
        elif isinstance(run.params.base_score, tuple):
            explanation = "The parameter base_score sets these initial values"
        elif is_specified:
            explanation = "Every class starts with the same probability"
        return f"{prefix}. {explanation}. The model keeps one margin (raw score) ŷ for each class."
    explanation = (
        f"which is that class's fraction of the {_get_frequency_unit(run)}"
        if run.loss.task == "binary"
        else f"the {_get_mean_label(run)} of {shorten_text(lesson.dataset.target)}"
    )
    if run.origin:
        explanation = "as stored in the loaded model"
    elif is_specified:
        explanation = "as set by base_score"
    elif uses_newton_base_score(run):
        explanation = "found by one Newton step from ŷ = 0"
    elif lacks_best_constant(run):
        explanation = "because no constant minimizes this loss"
    elif run.loss.name not in LOSSES:
        explanation = "the constant that minimizes the loss"
    if run.loss.task == "binary":
        base = f"a probability of {base} for “{format_class_name(lesson, 1)}”"
    elif not run.loss.link_latex:
        return f"{prefix}: {base}, {explanation}."
    return (
        f"{prefix}: {base}, {explanation}. The trees add to the base score's "
        f"{'log-odds' if run.loss.is_logistic else 'logarithm'}, the margin ŷ = {format_number(run.base_margin[0])}."
    )


def _get_frequency_unit(run: TrainingRecord) -> str:
    return "training set" if run.weights.scaled is None else "total sample weight"


def _is_estimated(run: TrainingRecord) -> bool:
    return run.params.base_score is None and not run.origin


def _get_mean_label(run: TrainingRecord) -> str:
    return "mean" if run.weights.scaled is None else "weighted mean"


def describe_simply(lesson: Lesson, step: Step) -> str:
    run = lesson.run
    if run.has_row_base_margins:
        return ROW_BASE_MARGIN_TEXT
    prefix = f"Before the first tree, the model makes the same prediction for every {lesson.row_noun}"
    ending = "This initial prediction is called the base score."
    if lesson.dataset.classes:
        return f"{prefix}: one fixed probability for each class. {ending}"
    is_mean = _is_estimated(run) and run.loss.name in LOSSES and not uses_newton_base_score(run)
    explanation = f", the {_get_mean_label(run)} {shorten_text(lesson.dataset.target)}" if is_mean else ""
    return f"{prefix}: {format_number(run.base_score[0])}{explanation}. {ending}"


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    uses_frequencies = lesson.run.n_outputs > 1 and _is_estimated(lesson.run)
    caption = (
        f"s is each class's fraction of the {_get_frequency_unit(lesson.run)}" if uses_frequencies else ""
    )
    return row_formulas.build_base_formulas(lesson.run), caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    return [booster.compute_base_score, type(run.loss).base_score, type(run.loss).base_margin]


def list_traced_calls(lesson: Lesson, step: Step) -> tuple[list[tuple], str]:
    run, loss_type = lesson.run, type(lesson.run.loss)
    calls: list[tuple] = [(booster.compute_base_score, run.train.y, run.loss, run.params, run.weights)]
    if run.origin:
        calls = []
    elif run.params.base_score is None and uses_newton_base_score(run):
        calls.append((type(run.weights).estimate_base_score, run.weights, run.loss, run.train.y, run.params))
    elif run.params.base_score is None:
        weight_arguments = () if run.weights.scaled is None else (run.weights.scaled,)
        calls.append((loss_type.base_score, run.loss, run.train.y, *weight_arguments))
    return [*calls, (loss_type.base_margin, run.loss, run.base_score)], ""


def build_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    return {"base_margin": lesson.run.base_margin.tolist()}
