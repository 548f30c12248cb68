"""Test the optional problems and the LaTeX export against answers derived from the displayed text."""

import math
import re
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pytest

from tests.chapters.player.calculator import remove_separators
from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.practice import conceptual_problems, loss_problems, mistakes
from xgb_edu.chapters.practice.catalog import build_problem
from xgb_edu.chapters.practice.grading import Verdict, evaluate_formula, grade_answer
from xgb_edu.chapters.practice.latex_worksheet import escape_latex
from xgb_edu.chapters.practice.tables import OPTIONAL_TITLES, ProblemId
from xgb_edu.chapters.practice.two_rounds import STALE_GRADIENTS, build_user_data_problem
from xgb_edu.data.builtin import load
from xgb_edu.data.dataset import Dataset, Feature

FULL_WORKSHEET_URL = "practice?at=worksheet&" + "&".join(
    f"worksheet.with-{kind}=1" for kind in (*OPTIONAL_TITLES, "own")
)
SPECIAL_NAME = r"\bad{ 5% $a_b #&~^ é含"
EDGE_CASE_DATASET = Dataset(
    "upload",
    "odd",
    np.array([[1.0], [2], [np.nan], [4], [5]]),
    1e5 + np.array([1.0, 2, 9, 8, 14]),
    (Feature(SPECIAL_NAME),),
    SPECIAL_NAME,
)


def solve_two_rounds(problem, mistake=None):
    text = " ".join(getattr(part, "latex", part) for part in problem.statement).replace("−", "-")
    text = remove_separators(text)
    columns = {name: [remove_separators(str(cell)) for cell in cells] for name, cells in problem.table}
    y = [float(cell.replace("−", "-")) for cell in columns["y"]]
    start, reg_lambda, eta = (float(re.search(rf"{name} = (-?[\d.]*\d)", text)[1]) for name in "ŷλη")
    margins, first_leaf_values, factor = [start] * len(y), None, 1 if "frac" in text else 2
    for name, threshold, missing_left in re.findall(
        r"(?:splits|tree 2) on (.*?) < ([\d.]*\d)( \(missing goes left)?", text
    ):
        left = [bool(missing_left) if x == "missing" else float(x) < float(threshold) for x in columns[name]]
        gradient_margins = [start] * len(y) if mistake == STALE_GRADIENTS else margins
        if "probability" in text:
            p = np.array([1 / (1 + math.exp(-margin)) for margin in gradient_margins])
            g, h = p - y, p * (1 - p)
        else:
            g, h = factor * np.subtract(gradient_margins, y), np.full(len(y), factor)
        sides = {is_left: np.equal(left, is_left) for is_left in (True, False)}
        value = {
            side: -eta
            * g[mask].sum()
            / (h[mask].sum() + (0 if mistake == mistakes.NO_LAMBDA else reg_lambda))
            for side, mask in sides.items()
        }
        margins, first_leaf_values = (
            [margin + value[is_left] for margin, is_left in zip(margins, left, strict=True)],
            first_leaf_values or value,
        )
    return [first_leaf_values[True], first_leaf_values[False], g[0], value[left[0]], margins[0]]


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_two_rounds_answers_follow_from_displayed_text(task):
    for seed in range(1, 9):
        problem = build_problem(ProblemId("rounds", task, seed))
        for blank, answer in zip(problem.blanks, solve_two_rounds(problem), strict=True):
            assert blank.answer == pytest.approx(answer, abs=3e-4)
            assert grade_answer(blank, f"{answer:.2f}").verdict is Verdict.CORRECT
        for mistake in (STALE_GRADIENTS, mistakes.NO_LAMBDA):
            wrong_answers = [blank.mistakes[mistake] for blank in problem.blanks]
            assert wrong_answers == pytest.approx(solve_two_rounds(problem, mistake), abs=1e-3)


@pytest.mark.parametrize(
    "dataset",
    [load("flats"), load("curve"), load("moons"), EDGE_CASE_DATASET],
    ids=lambda dataset: dataset.key,
)
def test_two_rounds_on_user_dataset(dataset):
    if dataset.key == "moons":
        dataset = replace(dataset, X=dataset.X + 5)  # solve_two_rounds cannot parse minus signs in cells.
    problem = build_user_data_problem(dataset)
    for blank, answer in zip(problem.blanks, solve_two_rounds(problem), strict=True):
        assert grade_answer(blank, f"{answer:.3f}").verdict is Verdict.CORRECT
        assert grade_answer(blank, blank.answer_text).verdict is Verdict.CORRECT
        assert (
            grade_answer(blank, f"{answer + 0.2 * abs(problem.blanks[0].answer):.3f}").verdict
            is Verdict.INCORRECT
        )


def test_unsupported_dataset_reports_reason():
    assert "more classes" in RenderedScene("practice?at=own&dataset=blobs").error_message
    assert (
        "no split" in RenderedScene("practice?at=own", replace(EDGE_CASE_DATASET, y=np.ones(5))).error_message
    )


@pytest.mark.parametrize("seed", range(1, 13))
def test_answer_key_formulas_are_loss_derivatives(seed):
    problem = build_problem(ProblemId("derive", "regression", seed))
    y, m = re.search(r"y = (\d) and ŷ = ([\d.]*\d)", problem.question).groups()
    g, h, *values = problem.blanks
    for formula, value in zip(
        (g, h), values, strict=True
    ):  # The formulas are hard-coded; SymPy gives the values.
        assert evaluate_formula(formula.answer, float(y), float(m)) == pytest.approx(value.answer)
        assert grade_answer(formula, f"2*({formula.answer.replace('m', 'ŷ')})/2").verdict is Verdict.CORRECT
        assert grade_answer(formula, f"{formula.answer} + 0.1").verdict is Verdict.INCORRECT
        assert all(
            mistake in grade_answer(formula, wrong_formula).feedback
            for mistake, wrong_formula in formula.mistakes.items()
        )
    assert loss_problems.FIRST_DERIVATIVE_ONLY in grade_answer(h, g.answer).feedback


@pytest.mark.parametrize("text", ["2m", "x", "(m", "1/0", "9^9^9", "__import__('os')", "m.real", "m" * 300])
def test_invalid_formula_is_ungraded(text):
    verdict, feedback = grade_answer(build_problem(ProblemId("derive", "regression", 1)).blanks[0], text)
    assert verdict is Verdict.UNGRADED
    assert "loss" not in feedback


def test_loss_curves_match_answers():
    seen_answers = set()
    for seed in range(1, 7):
        problem = build_problem(ProblemId("overfit", "regression", seed))
        overfit_title, underfit_title = (f"Model {blank.answer}" for blank in problem.blanks)
        assert [plot.title for plot in problem.curves if plot.held_out[-1] > 1.1 * min(plot.held_out)] == [
            overfit_title
        ]
        assert max(problem.curves, key=lambda plot: plot.training[-1]).title == underfit_title
        problem = build_problem(ProblemId("changed", "regression", seed))
        baseline_loss, changed_loss = (plot.training for plot in problem.curves)
        is_flat = changed_loss[-1] > 0.99 * changed_loss[15]
        expected = (
            conceptual_problems.HIGHER_DEPTH
            if changed_loss[-1] < baseline_loss[-1]
            else conceptual_problems.HIGHER_GAMMA
            if is_flat
            else conceptual_problems.LOWER_ETA
        )
        assert problem.blanks[0].answer == expected
        seen_answers |= {overfit_title, expected}
    assert len(seen_answers) == 6


def test_lambda_shrinks_smaller_leaf_most():
    for seed in range(1, 13):
        problem = build_problem(ProblemId("lambda", "regression", seed))
        left_count = sum(
            dict(problem.table)["x"] < float(re.search(r"< ([\d.]*\d)", problem.statement[0])[1])
        )
        assert [blank.answer for blank in problem.blanks] == [
            "toward 0",
            "left" if left_count < 3 else "right",
            "rises",
        ]


@pytest.mark.parametrize("kind", OPTIONAL_TITLES)
def test_correct_answers_reveal_solution(kind):
    problem_id = ProblemId(kind, "regression", 7)
    blanks = build_problem(problem_id).blanks
    keys = {
        control.label: control.key for control in RenderedScene(f"practice?at={problem_id}").context.controls
    }
    solved = RenderedScene(
        f"practice?at={problem_id}&{urlencode({keys[blank.label]: blank.answer_text for blank in blanks})}"
    )
    assert solved.get_text("words").count("Correct.") == len(blanks)
    assert 'class="working"' in solved.panels["pictures"]


def test_optional_kinds_only_append_to_worksheet():
    default_sheet, full_sheet = (
        RenderedScene(url).download_file("worksheet-1.html").decode()
        for url in ("practice?at=worksheet", FULL_WORKSHEET_URL)
    )
    assert full_sheet.startswith(default_sheet.removesuffix("</html>"))
    assert (default_sheet.count("<section>"), full_sheet.count("<section>")) == (9, 15)


def test_latex_escapes_special_characters():
    expected = r"\textbackslash{}bad\{ 5\% \$a\_b \#\&\textasciitilde{}\textasciicircum{} é含"
    assert escape_latex(SPECIAL_NAME) == expected
    assert escape_latex('a--b,,c"') == r"a-{}-b,{},c\textquotedbl{}"
    sheet = RenderedScene(FULL_WORKSHEET_URL, EDGE_CASE_DATASET).download_file("worksheet-1.tex").decode()
    assert expected in sheet
    assert r"\bad" not in sheet
    assert "overfits: its" not in sheet


def test_answer_key_prints_simplified_formulas():
    answer_key = RenderedScene(FULL_WORKSHEET_URL).download_file("answer-key-1.html").decode()
    assert "g: 2·(ŷ − y)³; h: 6·(ŷ − y)²;" in answer_key
    assert loss_problems.LOSS_FAMILIES[0](5)[1:3] == ("10*(5*m - y)", "50")
    assert loss_problems.LOSS_FAMILIES[1](4)[1:3] == ("(m - y)^3", "3*(m - y)^2")
    assert loss_problems.LOSS_FAMILIES[1](5)[1:3] == ("4*(m - y)^3/5", "12*(m - y)^2/5")
    assert loss_problems.LOSS_FAMILIES[2](3).h == "9*exp(3*m)"
