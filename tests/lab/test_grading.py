"""Correct solutions pass, and faulty ones get the right diagnosis or none."""

import re

import numpy as np
import pytest

from tests.lab.solutions import (
    PLAIN_PYTHON,
    REFERENCE,
    VECTORIZED_FLOAT32,
    check_source,
    edit_source,
    list_failures,
)
from xgb_edu.lab import check, reference
from xgb_edu.lab.cases import list_cases
from xgb_edu.lab.grading import grade_task
from xgb_edu.lab.loading import Submission
from xgb_edu.lab.tasks import TASKS, TASKS_BY_NAME
from xgb_edu.lab.values import format_value

WEIGHT, GAIN = "return -G / (H + reg_lambda)", "left_score + right_score - parent_score"
CHILD_TEST, THRESHOLDS = "min(H_left, H_right) >= min_child_weight", "(values[:-1] + values[1:])[::-1] / 2"
UPDATE = "margin += learning_rate * predict_tree(trees[-1], X)"
SUM = "base_margin + learning_rate * np.sum("
SCALE_LEAVES = """def scale(node):
            if "weight" in node:
                node["weight"] *= learning_rate
            else:
                scale(node["left"]), scale(node["right"])
        scale(trees[-1])
        """
# Each fault has the task that it fails, an edit, and part of its hint. An empty hint means no diagnosis.
FAULTS = [
    ("compute_leaf_weight", WEIGHT, "return G / (H + reg_lambda)", "sign of the weight"),
    ("compute_leaf_weight", WEIGHT, "return -G / H", "reg_lambda is missing"),
    ("compute_leaf_weight", WEIGHT, "return -G / H + reg_lambda", "parentheses"),
    ("compute_leaf_weight", WEIGHT, "return G / H", ""),
    ("compute_leaf_weight", WEIGHT, "return -G / (H + 1)", ""),
    ("compute_leaf_weight", WEIGHT, "pass", ""),
    ("compute_leaf_weight", WEIGHT, "return float('nan')", ""),
    ("compute_leaf_weight", WEIGHT, "return str(-G / (H + reg_lambda))", ""),
    ("compute_split_gain", GAIN, "left_score + right_score", "not subtracted"),
    ("compute_split_gain", GAIN, "(left_score + right_score) / 2", "not subtracted"),
    ("compute_split_gain", GAIN, "parent_score - left_score - right_score", "sign of the gain"),
    ("compute_split_gain", GAIN, "0.5 * (left_score + right_score) - parent_score", "children only"),
    (
        "compute_split_gain",
        "H_right + reg_lambda)\n    return",
        "H_right)\n    return",
        "from the parent's score",
    ),
    ("compute_split_gain", "(G_left + G_right) ** 2", "(G_left**2 + G_right**2)", "Add first"),
    ("compute_split_gain", GAIN, f"({GAIN}) / (1 + (reg_lambda > 0))", ""),
    ("compute_split_gain", GAIN, f"max(0, {GAIN})", ""),
    ("find_best_split", CHILD_TEST, "True", "is ignored"),
    ("find_best_split", CHILD_TEST, CHILD_TEST.replace(">=", ">"), "equals min_child_weight"),
    ("find_best_split", CHILD_TEST, "min(left.sum(), (~left).sum()) >= min_child_weight", "number of rows"),
    ("find_best_split", CHILD_TEST, "H_left >= min_child_weight", "left child only"),
    (
        "find_best_split",
        "    best_split, best_gain = None",
        "    h = h * 0 + 1\n    best_split, best_gain = None",
        "Rows are counted",
    ),
    ("find_best_split", "None, 0.0", "None, -np.inf", "gain is negative"),
    ("find_best_split", "enumerate(X.T)", "enumerate(X.T[:1])", "first feature"),
    ("find_best_split", THRESHOLDS, f"({THRESHOLDS})[1:]", "highest threshold"),
    ("find_best_split", "= (feature, threshold, gain)", "= (feature, column[left].max(), gain)", "not <="),
    ("find_best_split", "= (feature, threshold, gain)", "= (threshold, feature, gain)", ""),
    ("find_best_split", "= (feature, threshold, gain)", "= (feature, threshold)", ""),
    ("find_best_split", "gain > best_gain + MIN_GAIN", "gain > 0", ""),
    ("grow_tree", "max_depth > 0", "max_depth >= 0", "too deep"),
    ("grow_tree", "max_depth > 0", "max_depth > 1", "too shallow"),
    ("grow_tree", "max_depth - 1", "max_depth", "never stops"),
    ("grow_tree", "g.sum(), h.sum()", "g.sum(), len(h)", "leaf weight counts rows"),
    ("grow_tree", '("left", left), ("right", ~left)', '("left", ~left), ("right", left)', ""),
    ("grow_tree", 'return {"weight": compute_leaf_weight(g.sum(), h.sum(), reg_lambda)}', "return 0.0", ""),
    ("predict_tree", '< tree["threshold"]', '<= tree["threshold"]', "not <="),
    ("predict_tree", "np.where(left,", "np.where(~left,", "swapped"),
    ("compute_gradients", "return margin - y", "return y - margin", "reversed for squared error"),
    ("compute_gradients", "margin - y, np.ones(len(y))", "2 * (margin - y), np.full(len(y), 2)", "doubled"),
    ("compute_gradients", "p = 1 / (1 + np.exp(-margin))", "p = margin", "sigmoid first"),
    ("compute_gradients", "p = 1 / (1 + np.exp(-margin))", "p = 1 / (1 + np.exp(margin))", ""),
    (
        "train_booster",
        "compute_gradients(y, margin, objective)",
        "compute_gradients(y, y * 0 + base_margin, objective)",
        "stale",
    ),
    ("train_booster", UPDATE, UPDATE.replace("learning_rate * ", ""), "without learning_rate"),
    ("train_booster", UPDATE, f"{UPDATE} * learning_rate", "twice in the update"),
    ("train_booster", UPDATE, SCALE_LEAVES + UPDATE, "twice: to the stored"),
    ("train_booster", UPDATE, UPDATE.replace("+=", "-="), "subtracted"),
    ("train_booster", UPDATE, UPDATE.replace("+=", "= base_margin +"), "only the latest"),
    ("train_booster", "float(base_margin)", "0.0", "start at 0"),
    ("train_booster", "range(n_estimators)", "range(n_estimators + 1)", ""),
    ("predict", SUM, "base_margin + learning_rate**2 * np.sum(", "twice"),
    ("predict", SUM, "learning_rate * np.sum(", "not added"),
    ("predict", SUM, "base_margin + learning_rate * np.mean(", "averaged"),
    (
        "find_best_split_with_missing",
        "(False, extreme), (True, -extreme)",
        "(False, extreme),",
        "always go right",
    ),
    (
        "build_histogram",
        "np.bincount(bins, h, bin_count)",
        "np.bincount(bins, None, bin_count)",
        "number of rows",
    ),
]


def grade_alone(task_name, source):
    namespace = {}
    exec(source, namespace)
    return grade_task(TASKS_BY_NAME[task_name], Submission(namespace), {}, 20), namespace


@pytest.mark.parametrize(
    "source", [REFERENCE, PLAIN_PYTHON, VECTORIZED_FLOAT32], ids=["reference", "lists", "float32"]
)
def test_correct_solution_passes(tmp_path, source):
    report = check_source(tmp_path, source)
    written_names = [task.name for task in TASKS if task.name in source]
    assert len(written_names) >= 8
    assert not set(written_names) & set(list_failures(report)), report
    assert report.passed and not report.notes and not report.model


@pytest.mark.parametrize(
    ("task_name", "old", "new", "hint"),
    FAULTS,
    ids=[f"{fault[0]}-{index}" for index, fault in enumerate(FAULTS)],
)
def test_fault_gets_its_diagnosis_and_a_small_reproducible_input(task_name, old, new, hint):
    result, namespace = grade_alone(task_name, edit_source(old, new))
    assert result["status"] == "failed"
    assert hint in result["mistake"] if hint else not result["mistake"], result["message"]
    call = re.search(r"Input: +(.*)", result["message"])[1]
    arguments = eval(call, {"np": np, task_name: dict})
    assert len(arguments.get("X", ())) <= 6, call
    if task_name != "train_booster":  # Its message shows only the tree that differs.
        assert f"Actual:   {format_value(eval(call, namespace))}" in result["message"]


def test_split_between_equal_values_is_diagnosed():
    result, _ = grade_alone(
        "find_best_split", edit_source("X[i][j] == X[following][j] or ", "", PLAIN_PYTHON)
    )
    assert "equal values" in result["mistake"]


def test_smallest_input_is_shown_with_both_values():
    result, _ = grade_alone("compute_leaf_weight", edit_source(WEIGHT, "return -G / H"))
    assert result["message"].splitlines()[1:] == [
        "Input:    compute_leaf_weight(G=1.0, H=1.0, reg_lambda=1.0)",
        "Expected: -0.5",
        "Actual:   -1.0",
    ]


def test_one_mistake_fails_one_task_also_with_lists(tmp_path):
    source = edit_source("if gain > 0 and", "if gain > 5 and", PLAIN_PYTHON)
    report = check_source(tmp_path, source)
    assert list_failures(report) == ["find_best_split", "find_best_split_with_missing", "build_histogram"]
    assert "replaced your find_best_split" in report.tasks["grow_tree"]["message"]


@pytest.mark.parametrize(
    ("old", "new"), [("def compute_leaf_weight", "def misspelled"), (WEIGHT, "raise NotImplementedError")]
)
def test_absent_function_fails_the_tasks_that_need_it(tmp_path, old, new):
    report = check_source(tmp_path, edit_source(old, new))
    assert list_failures(report) == ["compute_leaf_weight", "grow_tree", "train_booster"]
    assert "needs compute_leaf_weight" in report.tasks["train_booster"]["message"]


@pytest.mark.parametrize(
    ("statement", "expected_text"),
    [
        ("return G / 0", "raised ZeroDivisionError"),
        ("raise SystemExit(0)", "called exit()"),
        ("return float(input())", "called input()"),
        ("return compute_leaf_weight(G, H, reg_lambda)", "RecursionError"),
        ("return -G / (H + reg_lambda", "SyntaxError"),
        ("return '''", "SyntaxError"),
        ("break", "SyntaxError"),
    ],
)
def test_error_fails_only_its_task_and_quotes_the_line(tmp_path, statement, expected_text):
    source = edit_source("return 0 - G / (lam + H)", statement.replace("reg_lambda", "lam"), PLAIN_PYTHON)
    report = check_source(tmp_path, source, "grow_tree")
    assert report.passed, report
    message = check_source(tmp_path, source, "compute_leaf_weight").tasks["compute_leaf_weight"]["message"]
    assert expected_text in message
    assert f"line 16: {statement.replace('reg_lambda', 'lam')}" in message


def test_error_in_top_level_code_is_a_note(tmp_path):
    report = check_source(
        tmp_path, f"open('absent.csv')\n%matplotlib inline\nprint 1\n{REFERENCE}", "compute_leaf_weight"
    )
    assert report.passed
    assert [re.search(r"\w+Error", note)[0] for note in report.notes] == ["FileNotFoundError", "SyntaxError"]


def test_check_stops_an_endless_loop_and_restores_the_namespace(capsys):
    def compute_leaf_weight(G, H, reg_lambda):
        while True:
            try:
                print("again")
            except Exception:
                continue

    namespace = {
        "compute_leaf_weight": compute_leaf_weight,
        "compute_split_gain": reference.compute_split_gain,
    }
    original_namespace = dict(namespace)
    report = check(namespace=namespace, timeout=1.0)
    assert "endless loop" in report.tasks["compute_leaf_weight"]["message"]
    assert report.tasks["compute_split_gain"]["passed"]
    assert namespace == original_namespace
    assert not capsys.readouterr().out


def test_students_text_is_escaped_in_html(tmp_path):
    report = check_source(
        tmp_path, edit_source(WEIGHT, "raise ValueError('<img src=x>\\x1b[2J')"), "compute_leaf_weight"
    )
    assert "<img" not in report.render_page("<img>") and "\x1b" not in repr(report)


def test_cases_include_nodes_without_a_split():
    task = TASKS_BY_NAME["find_best_split"]
    has_split = [bool(task.solution(**case)) for case in list_cases(task.name, task.parameters)]
    assert 5 <= has_split.count(False) <= len(has_split) / 2


def test_malformed_results_fail_without_an_error_in_the_checker():
    class Unreadable:
        def __float__(self):
            raise RuntimeError

        __repr__ = __float__

    cyclic_tree = {"feature": 0, "threshold": 0.5}
    cyclic_tree.update(left=cyclic_tree, right=cyclic_tree)
    for value in ([cyclic_tree], {Unreadable(): 1}, [Unreadable()] * 3, 10**5000):
        report = check(namespace={task.name: lambda *_, value=value: value for task in TASKS[:4]})
        assert "Passed 0 of 8" in report.render_page("")
