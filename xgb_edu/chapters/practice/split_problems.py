"""Problems about splits: a gain, the best candidate, pruning, and missing values."""

from typing import NamedTuple

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...engine.formulas import meets_gamma
from ...engine.sweep import Sweep
from ...formatting.latex import Formula, to_latex
from ...formatting.notation import compute_net_gain, is_paper_notation, latex_symbols, symbols
from ...formatting.numbers import format_number
from ...rendering import formulas
from ...rendering.names import format_condition
from . import mistakes
from .grading import Blank
from .problem import Problem, build_problem_table, describe_root_split, format_lambda, format_root_condition
from .tables import select_missing_directions

ROOT_SPLIT_STEP = Step(StepKind.SPLIT)
GAIN_CONVENTION = "as XGBoost reports it"


def describe_gain_convention() -> str:
    subject = "Unlike the paper's equation 7, the reported gain" if is_paper_notation() else "This gain"
    return f"{subject} has no factor of ½, and the penalty γ is not subtracted."


def _format_gain_hint() -> str:
    return (
        f"A node's similarity score is G² / (H + λ). The {symbols.gain} is the sum of the two children's "
        "scores minus the parent's score."
    )


def _build_net_gain_passage(gain: float, gamma: float) -> list[str | Formula]:
    """Return equation 7's gain in the paper's notation, and nothing in the default one."""
    if not is_paper_notation():
        return []
    return [
        "In the paper's equation 7, where γ is half of XGBoost's gamma, the same split has",
        Formula(
            latex_symbols.net_gain,
            rf"\tfrac{{1}}{{2}} \cdot {latex_symbols.gain} - \gamma",
            rf"\tfrac{{1}}{{2}} \cdot {to_latex(gain)} - {to_latex(gamma / 2)} = "
            + to_latex(compute_net_gain(gain, gamma)),
        ),
    ]


class CandidateSolution(NamedTuple):
    name: str
    gain: float
    wrong_gains: mistakes.Mistakes
    formula: Formula

    def create_blank(self, label: str) -> Blank:
        return Blank(label, self.gain, self.wrong_gains)


def _solve_candidates(lesson: Lesson, feature: int, sweep: Sweep) -> list[CandidateSolution]:
    run = lesson.run
    return [
        CandidateSolution(
            format_condition(lesson, 0, "", sweep.get_split(feature, index)),
            float(sweep.gain[index]),
            mistakes.compute_gain_mistakes(run, feature, sweep, index),
            formulas.build_gain_formula(numbers, run.params),
        )
        for index, numbers in enumerate(formulas.format_split_numbers(sweep, run.params))
    ]


def _solve_root_candidates(lesson: Lesson) -> dict[str, CandidateSolution]:
    sweeps = [lesson.run.sweep(0, "", feature) for feature in range(lesson.run.n_features)]
    return {
        candidate.name: candidate
        for feature, sweep in enumerate(sweeps)
        for candidate in _solve_candidates(lesson, feature, sweep)
    }


def _create_choice_blank(label: str, candidates: dict[str, CandidateSolution], best_name: str) -> Blank:
    """Create a choice among `candidates`. Each mistake maps to the candidate that it would select."""
    names = tuple(candidates)
    wrong_answers = {
        mistake: names[int(np.argmax([candidate.wrong_gains[mistake] for candidate in candidates.values()]))]
        for mistake in (mistakes.NO_LAMBDA, mistakes.ROW_COUNT_AS_H)
    }
    worst_name = min(names, key=lambda name: candidates[name].gain)
    return Blank(
        label,
        best_name,
        wrong_answers | {"choose the smallest gain instead of the largest": worst_name},
        names,
    )


def _build_comparison_passage(candidates: dict[str, CandidateSolution]) -> list[str | Formula]:
    symbolic_formula = next(iter(candidates.values())).formula._replace(numbers="")
    lines = (
        Formula("", rf"\text{{{name}:}}\quad {candidate.formula.numbers}")
        for name, candidate in candidates.items()
    )
    return [symbolic_formula, *lines]


def build_gain_problem(lesson: Lesson) -> Problem:
    root_candidate = _solve_root_candidates(lesson)[format_root_condition(lesson)]
    children = {"left": lesson.run.node(0, "L"), "right": lesson.run.node(0, "R")}
    child_sums = ", and ".join(
        f"G = {format_number(child.G)} and H = {format_number(child.H)} in the {side} child"
        for side, child in children.items()
    )
    return Problem(
        [f"{describe_root_split(lesson)} Use {format_lambda(lesson)}."],
        build_problem_table(lesson, "g", "h"),
        f"Find the gain of this split, {GAIN_CONVENTION}.",
        [root_candidate.create_blank(symbols.gain.capitalize())],
        _format_gain_hint(),
        [
            f"Summing g and h gives {child_sums}. The parent's G and H are the totals.",
            root_candidate.formula,
            *_build_net_gain_passage(root_candidate.gain, lesson.run.params.gamma),
        ],
        ROOT_SPLIT_STEP,
    )


def build_split_problem(lesson: Lesson) -> Problem:
    candidates, best_name = _solve_root_candidates(lesson), format_root_condition(lesson)
    return Problem(
        [f"The exact greedy algorithm is choosing the split at a tree's root. Use {format_lambda(lesson)}."],
        build_problem_table(lesson, "g", "h"),
        f"Which candidate is the best split, and what is its gain, {GAIN_CONVENTION}?",
        [
            _create_choice_blank("Best split", candidates, best_name),
            candidates[best_name].create_blank(symbols.gain.capitalize()),
        ],
        f"Compute the {symbols.gain} of each candidate, and choose the largest. {_format_gain_hint()}",
        [
            *_build_comparison_passage(candidates),
            f"The best split is {best_name}, because it has the largest {symbols.gain}.",
        ],
        ROOT_SPLIT_STEP,
    )


def build_prune_problem(lesson: Lesson) -> Problem:
    root_candidate, params = _solve_root_candidates(lesson)[format_root_condition(lesson)], lesson.run.params
    is_pruned, gamma = lesson.run.node(0, "").pruned, format_number(params.gamma)
    choices = ("keep", "prune")
    wrong_answers = {
        mistake: "keep" if meets_gamma(root_candidate.wrong_gains[mistake], params.root_params) else "prune"
        for mistake in (mistakes.HALVED_GAIN, mistakes.NO_LAMBDA)
    }
    outcome = (
        f"below gamma = {gamma}, so the split is pruned"
        if is_pruned
        else f"above gamma = {gamma}, so the split is kept"
    )
    return Problem(
        [
            f"{describe_root_split(lesson)} Both children are leaves. Use {format_lambda(lesson)} and "
            f"XGBoost's gamma = {gamma}."
        ],
        build_problem_table(lesson, "g", "h"),
        f"Find the gain, {GAIN_CONVENTION}. Is the split kept or pruned?",
        [
            root_candidate.create_blank(symbols.gain.capitalize()),
            Blank("Decision", "prune" if is_pruned else "keep", wrong_answers, choices),
        ],
        f"{_format_gain_hint()} A split is kept if its {symbols.gain} is at least gamma.",
        [
            root_candidate.formula,
            f"The {symbols.gain} is {outcome}.",
            *_build_net_gain_passage(root_candidate.gain, params.gamma),
        ],
        Step(StepKind.PRUNE) if is_pruned else ROOT_SPLIT_STEP,
    )


def build_missing_value_problem(lesson: Lesson) -> Problem:
    candidates = dict(
        zip(
            ("left", "right"),
            _solve_candidates(lesson, 0, select_missing_directions(lesson.run)),
            strict=True,
        )
    )
    default_side = "left" if lesson.run.node(0, "").split.missing_left else "right"
    return Problem(
        [f"{describe_root_split(lesson)} In two rows, x is missing. Use {format_lambda(lesson)}."],
        build_problem_table(lesson, "g", "h"),
        f"Send the missing values left, then right, and find each gain, {GAIN_CONVENTION}. Which is the default direction?",
        [
            *(
                candidate.create_blank(f"{symbols.gain.capitalize()}, {side}")
                for side, candidate in candidates.items()
            ),
            _create_choice_blank("Default direction", candidates, default_side),
        ],
        f"Add both rows' g and h to the left child, and then to the right child instead. {_format_gain_hint()}",
        [
            *_build_comparison_passage({f"sent {side}": candidate for side, candidate in candidates.items()}),
            f"The {symbols.gain} is larger when the missing values go {default_side}, so that is the default direction.",
        ],
        ROOT_SPLIT_STEP,
    )
