"""Build the problem that a problem ID identifies."""

from ...analysis import train_lesson
from . import conceptual_problems, loss_problems, row_problems, split_problems, two_rounds
from .problem import Problem, build_loss_formula
from .tables import ProblemId, generate_dataset

_BUILDERS_FROM_LESSON = {
    "gradients": row_problems.build_gradients_problem,
    "sums": row_problems.build_sums_problem,
    "leaf": row_problems.build_leaf_problem,
    "gain": split_problems.build_gain_problem,
    "split": split_problems.build_split_problem,
    "prune": split_problems.build_prune_problem,
    "prediction": row_problems.build_prediction_problem,
    "softmax": row_problems.build_softmax_problem,
    "missing": split_problems.build_missing_value_problem,
    "rounds": two_rounds.build_two_rounds_problem,
    "lambda": conceptual_problems.build_lambda_problem,
}
_BUILDERS_FROM_ID = {
    "derive": loss_problems.build_derivative_problem,
    "overfit": conceptual_problems.build_overfit_problem,
    "changed": conceptual_problems.build_changed_setting_problem,
}


def build_problem(problem_id: ProblemId) -> Problem:
    if problem_id.kind in _BUILDERS_FROM_ID:
        return _BUILDERS_FROM_ID[problem_id.kind](problem_id)
    lesson = train_lesson(generate_dataset(problem_id))
    problem = _BUILDERS_FROM_LESSON[problem_id.kind](lesson)
    notes = (
        [split_problems.describe_gain_convention()]
        if split_problems.GAIN_CONVENTION in problem.question
        else []
    )
    if lesson.run.loss.name == "reg:textbook":
        if build_loss_formula(lesson) in problem.statement:
            notes.append("Unlike the squared error in the lessons, this loss has no ½ in front.")
        elif "h" in dict(problem.table):
            notes.append("Each h is 2 because this problem's loss is (y − ŷ)², without a factor of ½.")
    return problem._replace(note=" ".join(notes))
