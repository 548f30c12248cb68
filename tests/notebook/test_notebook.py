"""DataFrames and labels in `train`, what a notebook shows, and the Python docs."""

import gc
import re
import subprocess
import sys
import weakref
from dataclasses import replace
from xml.etree import ElementTree

import graphviz
import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure
from nbclient import NotebookClient

import xgb_edu
from benchmarks.server import ROOT
from xgb_edu.data.builtin import load
from xgb_edu.engine.params import DEFAULTS, PARAM_SPECS
from xgb_edu.typed_loss import PRESETS

PENGUINS = pd.read_csv(ROOT / "xgb_edu/data/penguins.csv")
X = PENGUINS[["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "island", "sex"]]
SMALL_PARAMS = {"n_estimators": 2, "max_depth": 2}
TINY_TABLE = pd.DataFrame(
    {"size": [1, 2, 3, 4], "color": ["red", "red", "blue", "green"]}, index=list("abcd")
)
DOCS = (ROOT / "docs/python.md").read_text("utf-8")


@pytest.fixture(scope="module")
def run():
    return xgb_edu.train(X, PENGUINS.species, **SMALL_PARAMS)


def format_display_data(displayable):
    return DisplayFormatter().format(displayable)[0]


def test_dataframe_trains_as_builtin_dataset(run):
    dataset = load("penguins")
    array_run = xgb_edu.train(dataset.X, dataset.y, objective="multi:softprob", **SMALL_PARAMS)
    frame_learner, array_learner = (source_run.to_xgboost()["learner"] for source_run in (run, array_run))
    assert frame_learner == array_learner | {"feature_names": list(run.feature_names), "feature_types": []}
    assert run.classes == dataset.classes
    np.testing.assert_array_equal(run.predict(PENGUINS[PENGUINS.columns[::-1]]), array_run.predict(dataset.X))
    np.testing.assert_array_equal(run.predict(X.iloc[[300]]), array_run.predict(dataset.X[[300]]))


@pytest.mark.parametrize(
    "y",
    [
        ["no", "no", "yes", "yes"],
        np.array([False, False, True, True]),
        pd.Series([7, 7, 9, 9], dtype="category"),
    ],
)
def test_labels_select_objective_and_round_trip(y):
    run = xgb_edu.train(TINY_TABLE, y, min_child_weight=0, **SMALL_PARAMS)
    assert run.params.objective == run.loss.name == "binary:logistic"
    assert run.predict(TINY_TABLE)[-1] > 0.5
    assert run.predict_labels(TINY_TABLE).tolist() == list(y)


def test_numeric_target_stays_regression():
    assert xgb_edu.train(TINY_TABLE, pd.Series([0, 0, 1, 1], dtype=object), **SMALL_PARAMS).classes == ()
    assert (
        xgb_edu.train(TINY_TABLE, [False, False, True, True], loss="(y - m)^2", **SMALL_PARAMS).base_score
        == 0.5
    )


def test_eval_set_uses_training_classes_and_categories():
    is_gentoo = PENGUINS.species == "Gentoo"
    run = xgb_edu.train(
        X, PENGUINS.species, eval_set=[(X[is_gentoo], PENGUINS.species[is_gentoo])], **SMALL_PARAMS
    )
    assert set(run.held_out.y) == {2}
    np.testing.assert_array_equal(run.held_out_margins, run.margins[:, is_gentoo])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"y": list("aaaa")}, r"only one class \('a'\)"),
        ({"y": ["a", None, "b", "b"]}, "missing .* row 2"),
        ({"y": list("abcc"), "objective": "binary:logistic"}, "3 classes"),
        ({"objective": "reg:squarederror"}, "y must hold numbers"),
        ({"X": np.ones((40, 1)), "y": [f"n{n}" for n in range(40)]}, "40 different labels"),
        ({"eval_set": (TINY_TABLE, list("abbz"))}, "In eval_set, y has the label 'z'"),
        ({"eval_set": (TINY_TABLE[["size"]], list("abba"))}, "In eval_set, .*'color'"),
        ({"forced": {(0, ""): ("weight", 1)}}, "no feature called 'weight'"),
    ],
)
def test_invalid_table_error_names_the_cause(overrides, message):
    with pytest.raises(ValueError, match=message):
        xgb_edu.train(**{"X": TINY_TABLE, "y": list("aabb")} | overrides)


def test_forced_split_accepts_feature_name():
    run = xgb_edu.train(TINY_TABLE, [1, 2, 9, 9], forced={(0, ""): ("color is green", 0.5)}, **SMALL_PARAMS)
    assert run.node_table(0).loc[0, ["feature", "forced"]].tolist() == ["color is green", True]


def test_replace_keeps_schema(run):
    truncated_run = replace(run, trees=run.trees[:3])
    assert isinstance(truncated_run, xgb_edu.Run)
    np.testing.assert_array_equal(truncated_run.predict(X), run.predict(X, rounds=1))


def test_run_is_freed_without_garbage_collector():
    gc.disable()
    try:
        margins = weakref.ref(xgb_edu.train(TINY_TABLE, [1, 2, 9, 9], **SMALL_PARAMS).margins)
        assert margins() is None
    finally:
        gc.enable()


def test_tables_match_hand_computed_values():
    run = xgb_edu.train(TINY_TABLE.rename(columns={"size": "g"}), [1, 3, 7, 9], n_estimators=1, max_depth=1)
    rows = run.gradient_table()
    assert rows.g.to_dict() == {"a": 4, "b": 2, "c": -2, "d": -4}
    assert rows["g (feature)"].tolist() == [1, 2, 3, 4]
    assert run.candidate_table(0, "", "g").sort_values("threshold").gain.tolist() == [12, 24, 12]
    assert set(run.candidate_table().feature) == set(run.feature_names)
    assert run.node_table()[["path", "kind", "T*"]].values.tolist() == [
        ["", "split", 0],
        ["L", "leaf", -2],
        ["R", "leaf", 2],
    ]
    assert run.importance_table().total_gain["g"] == 24


def test_pruned_nodes_are_marked():
    nodes = xgb_edu.train(TINY_TABLE, [1, 3, 7, 9], n_estimators=1, max_depth=1, gamma=25).node_table()
    assert nodes.kind.tolist() == ["leaf", "removed", "removed"]
    assert nodes["not split because"][0] == "pruned"


@pytest.mark.parametrize("name", ["plot_model", "plot_loss", "plot_gradients", "plot_split", "plot_leaf"])
def test_plots_are_displayable_figures(run, name, tmp_path):
    figure = getattr(run, name)()
    assert type(figure) is Figure
    assert ElementTree.fromstring(format_display_data(figure)["image/svg+xml"]).tag.endswith("svg")
    figure.savefig(tmp_path / "plot.png")


def test_trees_display_without_dot_program(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert isinstance(run.diagram(2), graphviz.Digraph)
    for tree in (run.diagram(2), run.trees[2]):
        assert 'data-go="2.root"' in format_display_data(tree)["text/html"]
        ElementTree.fromstring(format_display_data(tree)["image/svg+xml"])


def test_step_accepts_address_or_index(run):
    assert run.step("0.gradients").next() == run.step(2) == run.step("0.root")
    assert run.step(-1).address == "5.update"
    assert "Split on bill_length_mm < 42.35" in format_display_data(run.step(2))["text/plain"]
    assert "Split on bill_length_mm" in format_display_data(run.step(2))["text/html"]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("step", ["0.LLLL"], "nearest is 0.LL"),
        ("step", [999], "step must be"),
        ("diagram", [6], "tree must be"),
        ("gradient_table", [-1], "tree must be"),
        ("node_table", [6], "tree must be"),
        ("plot_model", [3], "rounds must be"),
        ("plot_gradients", [0, 99], "feature must be"),
        ("plot_split", [0, "X"], "no node at path"),
        ("candidate_table", [0, "", "beak"], "no feature called"),
    ],
)
def test_invalid_method_argument_error_names_the_cause(run, name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(run, name)(*arguments)


def test_names_are_html_escaped():
    name = "<b>$x$ 企鹅"
    y = pd.Series(["<b>no", "<b>no", "<b>yes", "<b>yes"], name=name)
    run = xgb_edu.train(pd.DataFrame({name: [1, 2, 3, 4]}), y, min_child_weight=0, **SMALL_PARAMS)
    for displayable in (run, run.trees[0], run.plot_split()):
        html = format_display_data(displayable)["text/html"]
        assert "&lt;b&gt;$x$ 企鹅" in html
        assert "<b>" not in html


def test_training_on_arrays_loads_neither_pandas_nor_matplotlib():
    code = (
        "import sys, xgb_edu; xgb_edu.train([[1], [2]], [1, 2]).predict([[1]]);"
        "assert not {'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_import_loads_neither_pandas_matplotlib_nor_numba():
    code = "import sys, xgb_edu; assert not {'pandas', 'matplotlib', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_example_notebook_displays_html_in_every_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs/example.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    import_check = "import sys\nassert not {'streamlit', 'matplotlib.pyplot'} & set(sys.modules)"
    notebook.cells.append(nbformat.v4.new_code_cell(import_check))
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    for cell in notebook.cells[:-1]:
        if cell.cell_type == "code":
            assert [list(output.get("data", {})).count("text/html") for output in cell.outputs] == [1], (
                cell.source
            )


def test_documented_parameter_table_matches_param_specs():
    defaults = DEFAULTS | {"release": None}  # `train` resolves it from the installed XGBoost.
    lines = [
        f"| `{name}` | `{defaults[name]}` | {spec.describe_range()} | {spec.help} |"
        for name, spec in PARAM_SPECS.items()
    ]
    section = DOCS.split("## Parameters")[1].split("\n## ")[0]
    assert re.findall(r"^\| `.*", section, re.M) == lines


def test_docs_cover_every_method_and_preset_and_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # one example saves a model
    methods = [name for name in dir(xgb_edu.Run) if callable(getattr(xgb_edu.Run, name)) and name[0] != "_"]
    assert [name for name in methods if f"{name}(" not in DOCS] == []
    assert all(f"`{formula}`" in DOCS for formula in PRESETS.values())
    exec("\n".join(re.findall(r"```python\n(.*?)```", DOCS, re.S)), {})
