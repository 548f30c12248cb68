"""`xgb-edu explain`."""

import json
import math
import os
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from benchmarks.server import ROOT
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player.kinds import describe_step
from xgb_edu.cli import commands, main
from xgb_edu.data import builtin
from xgb_edu.formatting.plain_text import to_plain_text

DOSAGE_CSV = "id;dosage;effect\n1;10;-10\n2;20;7\n3;25;8\n4;35;-7\n5;40;\n"
WORKED_EXAMPLE_FLAGS = ["--n-estimators", "1", "--max_depth", "2", "--base-score", "0.5", "--reg-lambda", "0"]


@pytest.fixture
def csv_path(tmp_path):
    (tmp_path / "dosage.csv").write_text(DOSAGE_CSV)
    return str(tmp_path / "dosage.csv")


def test_json_contains_data_summary_and_worked_example_values(csv_path, capsys):
    main(["explain", csv_path, "--target", "effect", "--json", *WORKED_EXAMPLE_FLAGS])
    output = capsys.readouterr()
    record = json.loads(output.out)
    assert record["data"] == {
        "rows": 4,
        "task": "regression",
        "features": ["dosage"],
        "left_out": {"id": "row numbers"},
    }
    root = record["steps"][2]
    assert (root["step"], root["feature"], root["threshold"]) == ("0.root", "dosage", 15)
    assert root["gain"] == pytest.approx(10.5**2 + 6.5**2 / 3 - 4**2 / 4)
    assert output.err == "note: Dropped 1 row without a value for “effect”.\n"


@pytest.mark.parametrize("key", builtin.load_datasets())
def test_text_contains_player_sentences_and_no_latex(key, capsys):
    main(["explain", key, "--n-estimators", "1", "--reg-alpha", "0.1", "--gamma", "3"])
    text = capsys.readouterr().out
    lesson = train_lesson(builtin.load(key), {"n_estimators": 1, "reg_alpha": 0.1, "gamma": 3})
    assert all(describe_step(lesson, step) in text for step in lesson.timeline.steps)
    assert not set(text) & set("\\{}")


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{G_L^2}{H_L + \lambda}", "G_L² / (H_L + λ)"),
        (r"T^* = -\frac{{{-6.5}}}{{3} + {1}}", "T* = −(−6.5) / (3 + 1)"),
        (r"\ln\frac{b}{1 - b}", "ln(b / (1 − b))"),
        (r"\frac{1}{1 + e^{-\hat{y}}}", "1 / (1 + e^(−ŷ))"),
        (r"\tfrac{1}{2}(y - \hat{y})^2", "½(y − ŷ)²"),
    ],
)
def test_latex_converts_to_equivalent_plain_text(latex, text):
    assert to_plain_text(latex) == text


def test_flags_set_read_options_and_dataset_options(tmp_path, capsys):
    (tmp_path / "t").write_bytes("9;9;9\n1;7;é\n2;8;b\n4;9;b\n3;5;é".encode("cp1252"))
    flags = "--encoding cp1252 --separator ; --skip 1 --no-header --features x1 --positive b --held-out 0.5"
    main(["explain", str(tmp_path / "t"), "--json", *flags.split()])
    record = json.loads(capsys.readouterr().out)
    assert (record["data"]["features"], record["classes"], record["held_out_rows"]) == (["x1"], ["é", "b"], 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.csv", "no file called 'nowhere.csv'"),
        (".", "'.'"),
        ("FILE --target price", "no column called “price”"),
        ("FILE --max-depth deep", "max_depth must be an integer"),
        ("FILE --positive 7", "one of two classes"),
        ("moons --target x1", "--target is for files"),
        ("moons --objective reg:textbook", "does not fit"),
    ],
)
def test_invalid_arguments_exit_with_error_message(arguments, message, csv_path, capsys):
    with pytest.raises(SystemExit, match=message):
        main(["explain", *(csv_path if part == "FILE" else part for part in arguments.split())])
    assert not capsys.readouterr().out


def test_stdin_is_read_in_ascii_locale_without_heavy_imports():
    heavy_modules = {"matplotlib", "streamlit", "sklearn", "sympy", "xgboost", "graphviz", "openpyxl"}
    code = f"import sys, xgb_edu.cli; xgb_edu.cli.main(['explain', '-']); assert not {heavy_modules} & set(sys.modules)"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=DOSAGE_CSV.encode(), cwd=ROOT, env=environment
    )
    assert "T* = −G / (H + λ)" in output.decode()


def test_weight_categorical_and_objective_flags_apply_to_training(tmp_path, capsys):
    path = tmp_path / "visits.csv"
    path.write_text("shop,visits,days\na,1,3\nb,9,1\nc,2,1\nd,8,1\na,1,1\nb,7,1\n")
    flags = "--weight days --objective count:poisson --release 3.2 --n-estimators 1 --max-depth 1 --json"
    main(["explain", "--enable-categorical", str(path), *flags.split(), "--monotone-constraints", "(0)"])
    record = json.loads(capsys.readouterr().out)
    assert (record["target"], record["weight"], record["data"]["task"]) == ("visits", "days", "regression")
    assert record["settings"]["enable_categorical"]
    # The split is {b, d} versus {a, c}, from a weighted mean of 30 / 8. One-hot could isolate only one shop.
    G, H = 3 * 3.75 - 24, 3 * 3.75 * math.exp(0.7)
    assert min(step["G"] for step in record["steps"] if "G" in step) == pytest.approx(G)
    assert any(step.get("H") == pytest.approx(H) for step in record["steps"])


def test_trees_flag_preserves_steps_of_full_run(capsys):
    main(["explain", "six_rows", "--json"])
    all_steps = json.loads(capsys.readouterr().out)["steps"]
    main(["explain", "six_rows", "--json", "--trees", "1"])
    assert json.loads(capsys.readouterr().out)["steps"] == [
        step for step in all_steps if step["step"].startswith(("base", "1."))
    ]


def test_insufficient_memory_exits_with_error_message(monkeypatch):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(commands, "train_lesson", raise_memory_error)
    monkeypatch.setattr(commands.psutil, "virtual_memory", lambda: SimpleNamespace(available=2e6))
    with pytest.raises(SystemExit, match=r"could need \d+ MB of memory, and 2 MB are free"):
        main(["explain", "moons", "--n-estimators", "500"])
    with pytest.raises(SystemExit, match="Out of memory"):
        main(["explain", "moons"])


def test_each_note_names_flag_that_reverses_its_guess(tmp_path, capsys):
    path = tmp_path / "plants.csv"
    path.write_text("the gene,mass\nBb,412\nBB,377\nbb,298\nBb,405\nTotal,1492\n")
    main(["explain", str(path), "--json"])
    record = json.loads(capsys.readouterr().out)
    assert record["data"]["rows"] == 4
    assert record["notes"][0].endswith("--undo totals)")
    assert record["notes"][1].endswith("--apply 'case:the gene')")
    main(["explain", "--undo", "totals", "--apply", "case:the gene", str(path), "--json"])
    record = json.loads(capsys.readouterr().out)
    assert record["data"]["rows"] == 5
    assert "letter case is ignored" in record["notes"][0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--undo", "total"], "matches no guess"),
        (["--undo", "totals", "--apply", "totals"], "both --undo and --apply"),
    ],
)
def test_invalid_guess_name_is_rejected(csv_path, flags, message, capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["explain", csv_path, *flags])
    assert message in f"{exit_info.value}{capsys.readouterr().err}"


def test_na_is_missing_for_model_trained_through_pandas(tmp_path, capsys):
    xgboost, table_path, model_path = pytest.importorskip("xgboost"), tmp_path / "a.csv", tmp_path / "a.json"
    table_path.write_text("zone,sales\n" + "NA,80\nSA,41\nEMEA,17\nNA,84\nSA,45\nEMEA,12\n")
    frame = pd.read_csv(table_path, dtype={"zone": "category"})
    model = xgboost.XGBRegressor(n_estimators=2, enable_categorical=True).fit(frame[["zone"]], frame["sales"])
    model.save_model(model_path)
    main(["explain", str(table_path), "--model", str(model_path), "--json"])
    assert json.loads(capsys.readouterr().out)["model"]["agrees"]
