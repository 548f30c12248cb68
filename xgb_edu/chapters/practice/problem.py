"""The `Problem` record, and text that several kinds of problem share."""

from collections.abc import Sequence
from typing import NamedTuple

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...formatting.latex import Formula
from ...formatting.numbers import format_number
from ...rendering.names import format_condition
from ...rendering.row_formulas import build_loss_formulas
from ...rendering.tables import NamedColumns, build_row_table
from .curves import LossCurves
from .grading import Blank

type Passage = Sequence[str | Formula]


class Problem(NamedTuple):
    statement: Passage
    table: NamedColumns
    question: str
    blanks: Sequence[Blank]
    hint: str
    solution: Passage
    step: Step | None = None  # The player's step that shows the solution.
    curves: Sequence[LossCurves] = ()
    instructions: str = "Give each number as a fraction or to two decimal places."
    note: str = ""  # Follows the question, and states a convention that the learner could not infer.

    @property
    def answers_text(self) -> str:
        return "; ".join(f"{blank.label}: {blank.answer_text}" for blank in self.blanks)


def build_loss_formula(lesson: Lesson) -> Formula:
    return build_loss_formulas(lesson.run.loss)[0]


def describe_base_score(lesson: Lesson) -> str:
    base_score = format_number(lesson.run.base_score[0])
    if lesson.dataset.classes:
        return f"The model starts by predicting the probability p = {base_score} that y is 1 for every row."
    return f"The model starts by predicting ŷ = {base_score} for every row."


def format_root_condition(lesson: Lesson) -> str:
    return format_condition(lesson, 0, "", lesson.run.node(0, "").split)


def describe_root_split(lesson: Lesson) -> str:
    return f"The tree splits on {format_root_condition(lesson)}, and rows that meet this condition go left."


def format_lambda(lesson: Lesson) -> str:
    return f"λ = {format_number(lesson.run.params.reg_lambda)}"


def format_eta(lesson: Lesson) -> str:
    return f"η = {format_number(lesson.run.params.learning_rate)}"


def build_problem_table(lesson: Lesson, *extra_columns: str) -> NamedColumns:
    """Return the row numbers, the features, y and the `extra_columns` of the player's row table."""
    columns = dict(build_row_table(lesson, Step(StepKind.GRADIENTS)))
    return [(name, columns[name]) for name in ("row", *lesson.dataset.columns, "y", *extra_columns)]
