"""Two boosting rounds on a generated or user dataset, where each answer depends on the previous ones."""

from dataclasses import replace

import numpy as np

from ...analysis import Lesson, train_lesson
from ...analysis.timeline import Step, StepKind
from ...data.dataset import Dataset
from ...engine import formulas as engine
from ...engine.params import Params
from ...engine.record import TrainingRecord
from ...formatting.latex import Formula, to_latex, to_latex_operand
from ...formatting.names import shorten_text
from ...formatting.notation import latex_symbols
from ...formatting.numbers import DEFAULT_DIGITS, MAX_DIGITS, format_exact, format_number
from ...rendering import formulas, row_formulas
from ...rendering.names import format_class_name, format_condition, format_feature_name, format_feature_value
from ...rendering.selection import find_leaf_path
from ...rendering.tables import NamedColumns
from ...scenes.scene import UnsupportedDataError
from . import mistakes
from .grading import RELATIVE_TOLERANCE, Blank
from .problem import Problem, build_loss_formula, describe_base_score, format_eta, format_lambda
from .row_problems import ROW_INDEX, SIDES, build_sum_passage
from .tables import STUMP_SETTINGS

MAX_ROW_COUNT = 8
LABELS = ("Tree 1, left", "Tree 1, right", "Row 1's new g", "Tree 2's leaf value", "Row 1's final ŷ")
ACCUMULATED_ROUNDING_ERROR = 0.0151  # The error of rounding to two decimals three times.
STALE_GRADIENTS = "reuse round 1's g and h for tree 2 instead of recomputing them"


def _compute_answers(run: TrainingRecord, params: Params, use_stale_gradients: bool = False) -> list[float]:
    """Return the answers under `params`, so that a mistake in round 1 is still recognized in round 2."""
    margin, updates = run.margins[0].astype(float), []
    for tree in (0, 1):
        g, h = run.loss.gradients(run.train.y, run.margins[0] if use_stale_gradients else margin)
        update = np.zeros_like(margin)
        for rows in (run.rows(tree, path) for path in SIDES):
            weight = engine.compute_leaf_weight(
                float(g[rows].sum()), float(h[rows].sum()), params.root_params
            )
            update[rows] = engine.compute_leaf_value(weight, params.root_params)
        margin = margin + update
        updates.append(update[:, 0])
    first_leaf_values = [updates[0][run.rows(0, path)[0]] for path in SIDES]
    return list(
        map(float, [*first_leaf_values, g[ROW_INDEX, 0], updates[1][ROW_INDEX], margin[ROW_INDEX, 0]])
    )


def _build_blanks(lesson: Lesson) -> list[Blank]:
    run, params = lesson.run, lesson.run.params
    left_value, right_value = (run.node(0, path).value for path in SIDES)
    g, update = float(run.gradients(1)[0][ROW_INDEX]), run.node(1, find_leaf_path(lesson, 1, ROW_INDEX)).value
    answers = [left_value, right_value, g, update, float(run.margins[2, ROW_INDEX, 0])]
    answers_by_mistake = {
        mistakes.NO_LAMBDA: _compute_answers(run, replace(params, reg_lambda=0)),
        mistakes.NO_ETA: _compute_answers(run, replace(params, learning_rate=1)),
        STALE_GRADIENTS: _compute_answers(run, params, use_stale_gradients=True),
    }
    sign_mistakes = [
        *({mistakes.NO_MINUS_SIGN: -value} for value in (left_value, right_value)),
        {mistakes.RESIDUAL_AS_G: -g},
        {mistakes.NO_MINUS_SIGN: -update},
        {},
    ]
    scale = max(abs(left_value), abs(right_value))  # The user's y can have any order of magnitude.
    tolerance = max(RELATIVE_TOLERANCE * scale, min(ACCUMULATED_ROUNDING_ERROR, scale / 10))
    return [
        Blank(
            label,
            answers[index],
            {mistake: wrong_answers[index] for mistake, wrong_answers in answers_by_mistake.items()}
            | sign_mistakes[index],
            fixed_tolerance=tolerance,
        )
        for index, label in enumerate(LABELS)
    ]


def _format_split(lesson: Lesson, tree: int) -> str:
    split = lesson.run.node(tree, "").split
    has_missing = np.isnan(lesson.run.train.X[:, split.feature]).any()
    missing_note = f" (missing goes {'left' if split.missing_left else 'right'})"
    return format_condition(lesson, tree, "", split) + (missing_note if has_missing else "")


def _build_table(lesson: Lesson) -> NamedColumns:
    """Return a table of the features that the trees split on, at full precision."""
    run = lesson.run
    used_features = sorted({run.node(tree, "").split.feature for tree in (0, 1)})
    return [
        ("row", lesson.dataset.row_numbers),
        *(
            (
                format_feature_name(lesson, feature),
                np.array([format_feature_value(lesson, feature, x) for x in run.train.X[:, feature]]),
            )
            for feature in used_features
        ),
        ("y", np.array([format_exact(y) for y in run.train.y])),
    ]


def build_two_rounds_problem(lesson: Lesson) -> Problem:
    run, initial_state_text = lesson.run, describe_base_score(lesson)
    if lesson.dataset.classes:
        initial_state_text += f" The margin is ŷ = {format_number(run.base_margin[0])}."

    def build_leaf_passage(tree: int, path: str) -> list[str | Formula]:
        node, (rows, *sums) = run.node(tree, path), build_sum_passage(lesson, path, tree)
        value = rf"\eta \cdot {latex_symbols.optimal_weight} = {to_latex(node.value)}"
        weight = formulas.build_weight_formula(node, run.params)._replace(symbols="").latex
        # Tree 1's sums follow from the table, so only tree 2's are shown.
        return [f"Tree {tree + 1}. {rows}", *(sums if tree else ()), Formula("", rf"{weight} \qquad {value}")]

    def format_margin_update(tree: int) -> str:
        """Format the margin update with enough digits to show the leaf value beside a large ŷ."""
        old_margin, new_margin = run.margins[tree : tree + 2, ROW_INDEX, 0].tolist()
        update = run.node(tree, find_leaf_path(lesson, tree, ROW_INDEX)).value
        digits = min(MAX_DIGITS, DEFAULT_DIGITS + int(np.log10(max(1, abs(new_margin / (update or 1))))))
        return (
            rf"\hat{{y}}^{{({tree + 1})}} = {to_latex(old_margin, digits)} + {to_latex_operand(update)} = "
            rf"{to_latex(new_margin, digits)}"
        )

    new_g = row_formulas.build_gradient_formulas(run, 1, ROW_INDEX)[0]._replace(symbols="")
    return Problem(
        [
            f"{initial_state_text} Tree 1 splits on {_format_split(lesson, 0)}, and tree 2 on {_format_split(lesson, 1)}. "
            f"Rows that meet a condition go left. Use {format_lambda(lesson)}, {format_eta(lesson)} and the loss",
            build_loss_formula(lesson),
        ],
        _build_table(lesson),
        "Find tree 1's leaf values. Then find row 1's gradient g in round 2, its leaf value in tree 2, and its final ŷ.",
        _build_blanks(lesson),
        "A leaf value is −η·G / (H + λ). Add tree 1's leaf value to each row's ŷ, and then recompute g and h for tree 2.",
        [
            *build_leaf_passage(0, "L"),
            *build_leaf_passage(0, "R"),
            Formula("", rf"{format_margin_update(0)} \qquad {new_g.latex}"),
            *build_leaf_passage(1, find_leaf_path(lesson, 1, ROW_INDEX)),
            Formula("", format_margin_update(1)),
        ],
        Step(StepKind.UPDATE, 1),
        instructions="Keep every digit in the intermediate steps.",
    )


def build_user_data_problem(dataset: Dataset) -> Problem:
    if dataset.task == "multiclass":
        raise UnsupportedDataError(
            "This problem needs a numeric target or two classes, but this dataset has more classes."
        )
    sample = dataset.sample_rows(MAX_ROW_COUNT)
    base_score = round(sample.y.mean(), 1) if sample.classes else float(f"{sample.y.mean():.3g}")
    settings = STUMP_SETTINGS | {"n_estimators": 2, "learning_rate": 0.5, "base_score": float(base_score)}
    lesson = train_lesson(replace(sample, held_out_share=0.0, settings=settings, weights=None, model=None))
    if any(tree[""].is_leaf for tree in lesson.run.trees):
        raise UnsupportedDataError(
            f"On {len(sample.y)} rows of this dataset, a tree finds no split. Try another dataset."
        )
    target_text = (
        f"1 where {shorten_text(dataset.target)} is {format_class_name(lesson, 1)}"
        if sample.classes
        else shorten_text(dataset.target)
    )
    sample_note = (
        f" These are {len(sample.y)} of the dataset's {len(dataset.y):,} rows."
        if sample is not dataset
        else ""
    )
    weights_note = " Ignore the sample weights." if dataset.weights is not None else ""
    problem = build_two_rounds_problem(lesson)
    return problem._replace(
        statement=[f"Here y is {target_text}.{sample_note}{weights_note}", *problem.statement], step=None
    )
