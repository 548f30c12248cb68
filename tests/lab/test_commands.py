"""`xgb-edu lab`, `xgb-edu check`, and the generated files."""

import ast
import csv
import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from benchmarks.server import ROOT
from tests.lab.solutions import REFERENCE, edit_source
from xgb_edu.cli import main
from xgb_edu.lab import bundle, processes, reference
from xgb_edu.lab.assignment import render_checker, render_notebook, render_starter
from xgb_edu.lab.tasks import TASKS

WRONG_SIGN = edit_source("return -G /", "return G /")
FIRST_FUNCTIONS = REFERENCE.partition("def find_best_split")[0]


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments):
    try:
        main(arguments)
    except SystemExit as error:
        return error.code
    return 0


def test_lab_writes_a_starter_and_never_overwrites(capsys):
    assert run_command("lab", "-o", "work") == 0
    capsys.readouterr()
    assert run_command("check", "work/my_xgboost.py", "--json") == 1
    output = capsys.readouterr()
    assert {name: result["status"] for name, result in json.loads(output.out)["tasks"].items()} == {
        task.name: "missing" for task in TASKS
    }
    assert "runs the code" in output.err
    Path("work/my_xgboost.py").unlink()
    Path("work/my_xgboost.ipynb").write_text("my work")
    assert "exists" in run_command("lab", "-o", "work")
    assert Path("work/my_xgboost.ipynb").read_text() == "my work"
    assert not Path("work/my_xgboost.py").exists()


def test_class_is_graded_into_a_csv_of_text_cells():
    notebook = json.loads(render_notebook())
    notebook["cells"].append({"cell_type": "code", "source": FIRST_FUNCTIONS.splitlines(keepends=True)})
    sources = {
        "=1+1.py": REFERENCE,
        "random.py": WRONG_SIGN,
        "李.ipynb": json.dumps(notebook),
        "broken.ipynb": "{",
    }
    for name, source in sources.items():
        Path(name).write_text(source, "utf-8")
    assert (
        run_command("check", "*.py", "*.ipynb", "random.py", "--csv", "grades.csv", "--reports", "reports")
        == 1
    )
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert {name: row["required_passed"] for name, row in rows.items()} == {
        "'=1+1.py": "8",
        "random.py": "7",
        "broken.ipynb": "0",
        "李.ipynb": "2",
    }
    assert "sign of the weight" in rows["random.py"]["compute_leaf_weight_message"]
    assert "cannot be read" in rows["broken.ipynb"]["notes"] and not rows["李.ipynb"]["notes"]
    assert Path("reports/random.py.report.html").read_text("utf-8").count("<svg") >= 3


@pytest.mark.parametrize(
    "arguments", [("absent*.py",), (".",), ("a.py", "--csv", "a.py"), ("a.py", "--timeout", "0")]
)
def test_invalid_arguments_exit_with_2(arguments):
    Path("a.py").write_text("my work")
    assert run_command("check", *arguments) == 2
    assert Path("a.py").read_text() == "my work"


@pytest.mark.parametrize(
    ("statement", "expected_text"),
    [
        ("import os; os._exit(3)", "exit code 3"),
        ("import time; time.sleep(1000)", "line 16: import time"),
        (
            "import itertools; sum(itertools.repeat(0))",
            "did not finish in time",
        ),  # It never releases the GIL.
    ],
)
def test_other_tasks_run_after_a_crash_or_a_hang(monkeypatch, statement, expected_text):
    monkeypatch.setattr(processes, "GRACE_SECONDS", 1.0)
    Path("a.py").write_text(edit_source("return -G / (H + reg_lambda)", statement, FIRST_FUNCTIONS), "utf-8")
    (report,) = processes.check_files([Path("a.py")], 1.0, "")
    assert expected_text in report.tasks["compute_leaf_weight"]["message"]
    assert report.tasks["compute_split_gain"]["passed"]


def test_standalone_checker_needs_only_numpy_and_shows_no_solution():
    for name in bundle.BUNDLED_MODULES:
        module = ast.parse(
            Path(reference.__file__).with_name(f"{name}.py").read_text("utf-8"), feature_version=(3, 10)
        )
        for node in ast.walk(module):
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and node.level != 1):
                package = getattr(node, "module", None) or node.names[0].name
                assert package.partition(".")[0] in {"numpy", *sys.stdlib_module_names}
    assert "H + reg_lambda" not in render_checker() + render_starter() + render_notebook()
    Path("checker.py").write_text(render_checker(), "utf-8")
    Path("my_xgboost.py").write_text(WRONG_SIGN, "utf-8")
    process = subprocess.run(
        [sys.executable, "-X", "utf8", "checker.py"], capture_output=True, encoding="utf-8"
    )
    assert process.returncode == 1
    assert "sign of the weight" in process.stdout and "Passed 7 of 8" in process.stdout
    assert "<svg" in Path("my_xgboost.py.report.html").read_text("utf-8")


def test_notebook_checks_its_own_functions():
    notebook = nbformat.reads(render_notebook(), 4)
    nbformat.validate(notebook)
    source = edit_source("return np.bincount", "input(); return np.bincount", WRONG_SIGN)
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(source))
    NotebookClient(notebook, timeout=120).execute()
    assert "Not written yet" in notebook.cells[4].outputs[0].data["text/plain"]
    html = notebook.cells[-1].outputs[0].data["text/html"]
    assert "sign of the weight" in html and "called input()" in html and "<svg" in html


def test_check_of_a_passing_file_imports_no_slow_package():
    slow_packages = "{'numba', 'pandas', 'streamlit', 'matplotlib'}"
    code = f"import sys, xgb_edu.cli; xgb_edu.cli.main(sys.argv[1:]); assert not {slow_packages} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, "check", reference.__file__], cwd=ROOT, check=True)
