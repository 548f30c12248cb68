"""Compile the LaTeX worksheet and answer key. Without TeX these tests skip, except in CI, where they fail."""

import os
import shutil
import subprocess

import pytest

from tests.chapters.practice.test_homework import EDGE_CASE_DATASET, SPECIAL_NAME
from xgb_edu.chapters.practice.homework import Assignment
from xgb_edu.chapters.practice.latex_worksheet import render_worksheet_latex
from xgb_edu.chapters.practice.tables import TITLES_BY_KIND, ProblemId
from xgb_edu.chapters.practice.two_rounds import build_user_data_problem
from xgb_edu.chapters.practice.worksheet import Worksheet, WorksheetEntry, build_entry, select_problem_ids
from xgb_edu.formatting.notation import use_notation


def has_tex():
    return (
        shutil.which("pdflatex")
        and not subprocess.run(["kpsewhich", "pgfplots.sty", "lmodern.sty"], capture_output=True).returncode
    )


pytestmark = pytest.mark.skipif(
    not os.environ.get("CI") and not has_tex(), reason="needs pdflatex with pgfplots and lmodern"
)


@pytest.fixture(scope="module")
def worksheets():
    """Return a worksheet with every kind, task and loss, and a student's worksheet in the paper's notation."""
    problem_ids = [
        *select_problem_ids(1, TITLES_BY_KIND, ["regression"], 1),
        *select_problem_ids(1, TITLES_BY_KIND.keys() - {"overfit", "changed"}, ["binary"], 1),
        *(ProblemId("derive", "regression", seed) for seed in range(1, 7)),
    ]
    user_data_entry = WorksheetEntry("Your table", "own", build_user_data_problem(EDGE_CASE_DATASET))
    assignment = Assignment(b"secret", SPECIAL_NAME, ["leaf", "gain", "prune", "lambda"], ["regression"], 1)
    with use_notation("paper"):
        student_worksheet = assignment.build_worksheet(rf"Zoë Nguyễn Иван \input{{x}} {SPECIAL_NAME}")
    return [Worksheet("worksheet 1", [*map(build_entry, problem_ids), user_data_entry]), student_worksheet]


@pytest.mark.parametrize("program", ["pdflatex", *filter(shutil.which, ["xelatex"])])
@pytest.mark.parametrize("is_answer_key", [False, True])
def test_latex_compiles_without_missing_characters_or_overflow(worksheets, is_answer_key, program, tmp_path):
    (tmp_path / "sheet.tex").write_text(render_worksheet_latex(worksheets, is_answer_key), "utf-8")
    command = [program, "-interaction=nonstopmode", "-halt-on-error", "sheet.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout[-2000:]
    log_lines = (tmp_path / "sheet.log").read_text("latin-1").splitlines()
    assert not [line for line in log_lines if line.startswith(("Missing character", "Overfull"))]
    assert b"mktexpk" not in result.stderr  # A bitmap font would be blurred, and slow to generate.
