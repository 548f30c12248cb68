"""Test practice problems against exact fractional answers derived only from the displayed text."""

import math
import re
from fractions import Fraction
from functools import cache
from html import unescape

import numpy as np
import pytest

from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.practice import catalog, mistakes
from xgb_edu.chapters.practice.grading import Blank, Verdict, grade_answer, parse_number
from xgb_edu.chapters.practice.markup import render_passage, render_problem
from xgb_edu.chapters.practice.tables import DEFAULT_TITLES, ProblemId, generate_dataset, get_supported_tasks

problem_for = cache(catalog.build_problem)
KIND_TASK_PAIRS = [(kind, task) for kind in DEFAULT_TITLES for task in get_supported_tasks(kind)]
SEEDS = range(1, 61)


class ReferenceSolver:
    """Solves a problem from its rendered HTML, optionally making the given `mistake`."""

    def __init__(self, problem, mistake=None):
        html = str(render_problem(problem))
        self.text, self.mistake = unescape(html).replace("−", "-").replace("\xa0", " "), mistake
        header, *body = (re.findall(r"<t[hd]>(.*?)</", row) for row in re.findall("<tr.*?</tr>", self.text))
        self.rows = [dict(zip(header, cells, strict=True)) for cells in body]
        self.halved_loss = "<mfrac>" in html
        self.choices = problem.blanks[0].choices

    def read_constant(self, name):
        match = re.search(rf"{name} (-?\d+(?:\.\d+)?)", self.text)
        return match and Fraction(match[1])

    def compute_gradients(self, row):
        if "g" in row:
            return Fraction(row["g"]), Fraction(row["h"])
        if p := self.read_constant(" p ="):
            return p - int(row["y"]), p * (1 - p)
        factor = 1 if self.halved_loss else 2
        return factor * (self.read_constant("ŷ =") - int(row["y"])), factor

    def sum_gradients(self, rows):
        G, H = map(sum, zip(*map(self.compute_gradients, rows), strict=True))
        return G, len(rows) if self.mistake == mistakes.ROW_COUNT_AS_H else H

    def partition_rows(self, question=None, missing_left=False):
        name, threshold = re.search(r"(x\d?) < ([\d.]*\d)", question or self.text).groups()
        left = [
            r
            for r in self.rows
            if (missing_left if r[name] == "missing" else int(r[name]) < float(threshold))
        ]
        return left, [row for row in self.rows if row not in left]

    def compute_ratio(self, rows, power):
        G, H = self.sum_gradients(rows)
        return G**power / (H + (0 if self.mistake == mistakes.NO_LAMBDA else self.read_constant("λ =")))

    def compute_gain(self, left, right):
        gain = self.compute_ratio(left, 2) + self.compute_ratio(right, 2) - self.compute_ratio(self.rows, 2)
        return gain / 2 if self.mistake == mistakes.HALVED_GAIN else gain

    def read_eta(self):
        return 1 if self.mistake == mistakes.NO_ETA else self.read_constant("η =")

    def solve_gradients(self):
        return self.compute_gradients(self.rows[0])

    def solve_sums(self):
        return self.sum_gradients(self.partition_rows()["right leaf" in self.text])

    def solve_leaf(self):
        sign = 1 if self.mistake == mistakes.NO_MINUS_SIGN else -1
        return [
            sign * self.read_eta() * self.compute_ratio(self.partition_rows()["right leaf" in self.text], 1)
        ]

    def solve_gain(self):
        return [self.compute_gain(*self.partition_rows())]

    def select_best(self, gains):
        second, best = sorted(gains.values())[-2:]
        assert self.mistake or best > 1.1 * second, "rounding by hand could change the winner"
        return max(gains, key=gains.get)

    def solve_split(self):
        assert len(self.choices) == sum(len({row[x] for row in self.rows}) - 1 for x in ("x1", "x2"))
        gains = {choice: self.compute_gain(*self.partition_rows(choice)) for choice in self.choices}
        return self.select_best(gains), max(gains.values())

    def solve_prune(self):
        [gain] = self.solve_gain()
        return gain, self.select_best({"keep": gain, "prune": self.read_constant("gamma =")})

    def solve_missing(self):
        gains = {
            side: self.compute_gain(*self.partition_rows(missing_left=side == "left"))
            for side in ("left", "right")
        }
        return *gains.values(), self.select_best(gains)

    def solve_prediction(self):
        weight = re.findall(r"T\* = (\S+)", self.text)[self.rows[0] in self.partition_rows()[1]]
        margin = self.read_constant("ŷ =") + self.read_eta() * Fraction(weight)
        return [1 / (1 + math.exp(-margin)) if self.read_constant(" p =") else margin]

    def solve_softmax(self):
        powers = {name: math.exp(float(self.rows[0][f"margin of {name}"])) for name in "ABC"}
        return [powers[self.rows[0]["y"]] / sum(powers.values())]


def format_answer(answer):
    return answer if isinstance(answer, str) else f"{float(answer):.2f}"


@pytest.mark.parametrize(("kind", "task"), KIND_TASK_PAIRS)
def test_answer_is_unique_and_matches_reference_solver(kind, task):
    rendered_problems = set()
    for seed in SEEDS:
        problem_id = ProblemId(kind, task, seed)
        problem = problem_for(problem_id)
        rendered_problems.add(render_problem(problem))
        for blank, answer in zip(
            problem.blanks, getattr(ReferenceSolver(problem), f"solve_{kind}")(), strict=True
        ):
            assert blank.answer == (answer if blank.choices else pytest.approx(float(answer), 2e-4, 2e-4)), (
                problem_id
            )
            assert grade_answer(blank, format_answer(answer)).verdict is Verdict.CORRECT, problem_id
            wrong_answers = (
                set(blank.choices) - {answer}
                if blank.choices
                else [format_answer(answer * 1.1 + np.sign(answer) / 9)]
            )
            assert all(
                grade_answer(blank, wrong_answer).verdict is Verdict.INCORRECT
                for wrong_answer in wrong_answers
            ), problem_id
        assert problem.step in train_lesson(generate_dataset(problem_id)).timeline.steps
        solution_text = unescape(re.sub("<[^>]*>", " ", render_passage(problem.solution)))
        assert not re.search(r"\\|nan|\de−|0000\d|9999", solution_text), (problem_id, solution_text)
    assert len(rendered_problems) > 0.9 * len(SEEDS)


@pytest.mark.parametrize(
    ("kind", "mistake"),
    [
        *(
            ("leaf", mistake)
            for mistake in (
                mistakes.NO_MINUS_SIGN,
                mistakes.NO_LAMBDA,
                mistakes.NO_ETA,
                mistakes.ROW_COUNT_AS_H,
            )
        ),
        *(
            ("gain", mistake)
            for mistake in (mistakes.HALVED_GAIN, mistakes.NO_LAMBDA, mistakes.ROW_COUNT_AS_H)
        ),
        ("sums", mistakes.ROW_COUNT_AS_H),
        ("prediction", mistakes.NO_ETA),
        ("prune", mistakes.HALVED_GAIN),
        ("missing", mistakes.NO_LAMBDA),
    ],
)
def test_feedback_names_mistake(kind, mistake):
    for seed in SEEDS:
        problem = problem_for(ProblemId(kind, "binary", seed))
        grades = map(
            grade_answer,
            problem.blanks,
            map(format_answer, getattr(ReferenceSolver(problem, mistake), f"solve_{kind}")()),
            strict=True,
        )
        feedback_texts = [feedback for verdict, feedback in grades if verdict is Verdict.INCORRECT]
        assert feedback_texts, seed
        assert all(mistake in feedback for feedback in feedback_texts), seed


def test_mistake_within_tolerance_is_incorrect():
    [blank] = problem_for(ProblemId("gain", "regression", 11)).blanks
    assert blank.answer == pytest.approx(41.06, abs=0.005)  # The seed's problem is unchanged.
    assert grade_answer(blank, "41.2").verdict is Verdict.INCORRECT
    assert "You get this answer if" in grade_answer(blank, "41.2").feedback
    assert {grade_answer(blank, text).verdict for text in ("41.06", "41.1", "41", "40.9")} == {
        Verdict.CORRECT
    }


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("41", Verdict.UNGRADED),
        ("41.00", Verdict.INCORRECT),
        ("82/2", Verdict.INCORRECT),
        ("41,06", Verdict.CORRECT),
    ],
)
def test_ambiguous_rounding_requires_more_digits(text, verdict):
    assert grade_answer(Blank("gain", 41.06, {"slip": 41.0}), text).verdict is verdict


@pytest.mark.parametrize(("kind", "task"), KIND_TASK_PAIRS)
def test_two_decimals_distinguish_mistakes_from_answer(kind, task):
    blanks = [
        blank
        for seed in SEEDS
        for blank in problem_for(ProblemId(kind, task, seed)).blanks
        if not blank.choices
    ]
    for blank in blanks:
        assert grade_answer(blank, f"{blank.answer:.2f}").verdict is Verdict.CORRECT
        for value in blank.mistakes.values():
            if abs(round(value, 2) - blank.answer) > 0.00501:
                assert grade_answer(blank, f"{value:.2f}").verdict is Verdict.INCORRECT


@pytest.mark.parametrize(("kind", "blank_index"), [("split", 0), ("prune", 1), ("missing", 2)])
def test_correct_choices_are_balanced(kind, blank_index):
    blanks = [problem_for(ProblemId(kind, "regression", seed)).blanks[blank_index] for seed in SEEDS]
    counts = np.bincount([blank.choices.index(blank.answer) for blank in blanks], minlength=2)
    assert counts.max() < 0.7 * len(blanks)


@pytest.mark.parametrize("text", ["-0.5", "−0,5", " - 1 / 2 ", "1/-2", "-.5", "-1,5/3", "-50%", "–0.50"])
def test_parse_number_accepts_common_formats(text):
    assert parse_number(text) == -0.5


@pytest.mark.parametrize(
    "text", ["", " ", "half", "nan", "inf", "1/0", "1 1/2", "1,2,3", "2**3", "9" * 400, "²"]
)
def test_invalid_number_is_ungraded(text):
    assert grade_answer(Blank("g", 0.5), text).verdict is Verdict.UNGRADED


def test_near_miss_gets_distinct_feedback():
    feedback = [
        grade_answer(Blank("g", 10 / 3), text).feedback.split(".")[0] for text in ("3.33", "3.4", "4")
    ]
    assert feedback == ["Correct", "Close", "Incorrect"]
