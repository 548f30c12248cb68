"""After a round's trees: every row's margin is updated."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....analysis import Lesson
from ....analysis.timeline import Step
from ....engine import history, metrics
from ....engine.early_stopping import describe_criterion
from ....engine.record import TrainingRecord
from ....formatting.latex import Formula
from ....formatting.numbers import format_number
from ....rendering import row_formulas, selection
from ....rendering.names import format_class_name

DERIVATION_STEP = 1  # the scene of the derivation chapter that explains this kind of step
BRIEF_FORMULA_COUNT = 3  # the number of formulas shown at level 2


def _describe_loss_change(losses: np.ndarray, round_index: int) -> str:
    old_loss, new_loss = losses[round_index : round_index + 2]
    digits = next(
        (
            digit_count
            for digit_count in range(4, 8)
            if format_number(old_loss, digit_count) != format_number(new_loss, digit_count)
        ),
        None,
    )
    if digits is None:
        return f"stays at {format_number(new_loss)}"
    verb = "falls" if new_loss < old_loss else "rises"
    return f"{verb} from {format_number(old_loss, digits)} to {format_number(new_loss, digits)}"


def describe_step(lesson: Lesson, step: Step) -> str:
    run, round_index = lesson.run, lesson.get_round_index(step.tree)
    is_linked = run.loss.task != "regression" or run.loss.link_latex
    addition_text = f"Each row's leaf value is added to its {'margin' if is_linked else 'prediction'}"
    if run.n_outputs > 1:
        addition_text = f"Each of the {run.n_outputs} new trees adds a leaf value to its own class's margin"
    mean = "mean" if run.weights.train is None else "weighted mean"
    text = f"{addition_text}. The {mean} training loss {_describe_loss_change(run.train_loss, round_index)}"
    if run.held_out:
        text += f", and the validation loss {_describe_loss_change(run.held_out_loss, round_index)}"
    if round_index + 1 < run.n_rounds:
        return text + "."
    if run.n_rounds < run.params.n_estimators:
        criterion = describe_criterion(run.loss, run.params)
        return (
            text
            + f". Training stops early, because the {criterion} has not improved since round {run.best_round}."
        )
    return text + ". This was the last boosting round."


def describe_simply(lesson: Lesson, step: Step) -> str:
    round_index, tree_count = lesson.get_round_index(step.tree), lesson.run.n_outputs
    subject = f"The {tree_count} new trees are" if tree_count > 1 else f"Tree {step.tree + 1} is"
    ending = (
        "This was the last boosting round."
        if round_index + 1 == lesson.run.n_rounds
        else "The next round will work on the errors that remain."
    )
    change = _describe_loss_change(lesson.run.train_loss, round_index)
    return f"{subject} added to the model. The training loss, which measures the prediction errors, {change}. {ending}"


def build_formulas(lesson: Lesson, step: Step) -> tuple[list[Formula], str]:
    run, row = lesson.run, int(selection.select_example_rows(lesson)[0])
    caption = f"For row {lesson.dataset.row_numbers[row]}"
    if run.n_outputs > 1:
        caption += f" and its true class, c = {format_class_name(lesson, int(run.train.y[row]))}"
    return row_formulas.build_update_formulas(run, lesson.get_round_index(step.tree), row), caption


def list_source_functions(run: TrainingRecord) -> list[Callable]:
    return [history.add_round, metrics.compute_mean_loss, type(run.loss).value]


def list_traced_calls(lesson: Lesson, step: Step) -> tuple[list[tuple], str]:
    run, round_index = lesson.run, lesson.get_round_index(step.tree)
    row = selection.select_example_rows(lesson)[:1]
    tree_outputs = [
        tree.predict(run.train.X[row]) for tree in run.trees[step.tree + 1 - run.n_outputs : step.tree + 1]
    ]
    return [
        (history.add_round, run.margins[round_index, row], np.array(tree_outputs)),
        (metrics.compute_mean_loss, run.loss, run.train.y, run.margins[round_index + 1], run.weights.train),
    ], f"With the margin of row {lesson.dataset.row_numbers[row[0]]} and the mean loss over all rows"


def build_json(lesson: Lesson, step: Step) -> dict[str, Any]:
    run, round_count = lesson.run, lesson.count_completed_rounds(step)
    held_out_loss = float(run.held_out_loss[round_count]) if run.held_out else None
    return {"train_loss": float(run.train_loss[round_count]), "held_out_loss": held_out_loss}
