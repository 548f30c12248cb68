"""A loaded model with its training table, in the app and on the command line."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.loaded_model import load_lesson
from xgb_edu.cli import main
from xgb_edu.course import COURSE
from xgb_edu.data.dataset import ModelFile
from xgb_edu.interop.model_dataset import prepare_model_dataset
from xgb_edu.interop.saved_model import read_model
from xgb_edu.scenes.client import ClientContext, get_upload_id
from xgb_edu.scenes.frame import create_context
from xgb_edu.table_io.prepare import DatasetOptions, prepare_dataset
from xgb_edu.table_io.table import read_table
from xgb_edu.training import cost

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        " size": RNG.integers(20, 99, 200),
        "town": RNG.choice(["Ayr", "bath", "Cork", "?"], 200),
        "floor": RNG.integers(1, 4, 200),
        "lift": RNG.random(200) < 0.5,
    }
)
Y = X[" size"] + 30 * (X.town == "?") + 20 * (X.floor == 2) + 25 * X.lift + RNG.normal(0, 9, 200) > 85
CSV = X.assign(sold=Y.map({True: "yes", False: "no"})).iloc[:, ::-1].to_csv(index=False).encode()
FRAMES = {
    "dummies": pd.get_dummies(X, columns=["town", "floor"]),
    "categories": X.astype({"town": "category", "floor": "category"}),
}


def train_classifier(kind="dummies"):
    model = xgboost.XGBClassifier(
        n_estimators=3, max_depth=3, reg_lambda=2, enable_categorical=True, n_jobs=1
    )
    return model.fit(FRAMES[kind], Y)


def prepare_csv_dataset(model):
    file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    return prepare_model_dataset(
        file, read_model(file.data), read_table(CSV), "flats.csv", DatasetOptions()
    ).dataset


@pytest.mark.parametrize("kind", FRAMES)
def test_csv_is_encoded_as_training_frame(kind):
    model = train_classifier(kind)
    lesson = load_lesson(prepare_csv_dataset(model))
    assert lesson.run.origin.agrees and lesson.dataset.target == "sold"
    margins = model.predict(FRAMES[kind], output_margin=True)
    np.testing.assert_allclose(lesson.run.margins[-1, :, 0], margins, atol=1e-5)


def test_app_overrides_params_and_never_retrains_loaded_model():
    dataset = load_lesson(prepare_csv_dataset(train_classifier())).dataset
    query = {
        "dataset": "upload",
        "max_depth": "1",
        "sample": "50",
        "forced": "0.root_0_30",
        "reg_lambda": "5",
    }
    context = create_context(COURSE, "train", query, ClientContext("ann", lambda _: dataset))
    run = context.lesson.run
    assert set(context.state.errors) == {"max_depth", "sample", "forced"}
    assert (run.params.reg_lambda, context.state.defaults["reg_lambda"], len(run.train.y)) == (5, 2, 200)
    assert not run.origin.agrees and context.train_variant() is context.lesson
    for retrain in (
        lambda: context.train_variant(learning_rate=1.0),
        lambda: context.train_variant(dataset.sample_rows(50)),
        lambda: train_lesson(dataset),
    ):
        with pytest.raises(ValueError, match="would not be your model's"):
            retrain()


def test_model_over_memory_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(cost, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(ValueError, match="from_xgboost"):
        load_lesson(prepare_csv_dataset(train_classifier()), enforce_limits=True)


def test_cli_reports_verdict_and_rejects_training_flags(tmp_path, capsys):
    table, model = tmp_path / "flats.csv", tmp_path / "model.json"
    table.write_bytes(CSV)
    train_classifier().save_model(model)
    command = ["explain", str(table), "--model", str(model)]
    main(command)
    assert "Checked: this table gives the model's own" in capsys.readouterr().out
    main([*command, "--json", "--reg-lambda", "9"])
    record = json.loads(capsys.readouterr().out)
    assert record["settings"]["reg_lambda"] == 9 and not record["model"]["agrees"]
    with pytest.raises(SystemExit, match="--max-depth, --held-out cannot be used with a model"):
        main([*command, "--max-depth", "2", "--held-out", "0"])


def test_positive_class_is_inferred_unless_specified(tmp_path, capsys):
    table, model = tmp_path / "flats.csv", tmp_path / "model.json"
    X.assign(sold=Y.map({True: "ja", False: "nein"})).to_csv(table, index=False)
    train_classifier().save_model(model)
    for flags, positive in (([], "ja"), (["--positive", "nein"], "nein")):
        main(["explain", str(table), "--model", str(model), "--json", "--trees", "0", *flags])
        record = json.loads(capsys.readouterr().out)
        assert (record["classes"][1], record["model"]["agrees"]) == (positive, positive == "ja")
    assert prepare_dataset(read_table(table.read_bytes()), "flats.csv").dataset.classes == ("ja", "nein")


def test_cli_lists_stored_trees_of_model_without_table(tmp_path, capsys):
    model, file = train_classifier(), str(tmp_path / "model.json")
    model.save_model(file)
    main(["explain", file, "--json"])
    gains = [step.get("gain", 0) for step in json.loads(capsys.readouterr().out)["steps"]]
    assert sum(gains) == pytest.approx(
        sum(model.get_booster().get_score(importance_type="total_gain").values())
    )
    with pytest.raises(SystemExit, match="no steps to replay"):
        main(["replay", "--model", file, "-o", str(tmp_path / "out.html")])


def test_upload_id_is_stable():
    text = b"size,town,lift,price\n50,Ayr,yes,110\n80,Bath,no,240\n,Cork,yes,150\n65,,no,175\n72,Ayr,,160\n"
    assert get_upload_id(prepare_dataset(read_table(text), "flats.csv").dataset) == "6bcc9e7603"


def test_missing_column_is_reported_when_another_is_its_prefix():
    model = xgboost.XGBClassifier(n_estimators=1, n_jobs=1).fit(pd.get_dummies(X).assign(floor_area=1), Y)
    with pytest.raises(ValueError, match="column 'floor_area', which this table lacks"):
        prepare_csv_dataset(model)


def test_unnamed_columns_match_pandas_integer_names():
    rows = X.set_axis(range(4), axis=1)
    model = xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(pd.get_dummies(rows).rename(columns=str), Y)
    file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    table = read_table(rows.assign(y=Y * 1).to_csv(index=False, header=False).encode())
    dataset = prepare_model_dataset(file, read_model(file.data), table, "flats.csv", DatasetOptions()).dataset
    assert load_lesson(dataset).run.origin.agrees


def prepare_table(model, frame):
    file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    table = read_table(frame.to_csv(index=False).encode())
    return prepare_model_dataset(file, read_model(file.data), table, "flats.csv", DatasetOptions(target="y"))


@pytest.mark.parametrize("labels", [("low", "medium", "high"), ("1", "2", "3"), ("2", "0", "1")])
def test_multiclass_labels_follow_the_training_order(labels):
    class_indices = np.digitize(X[" size"], [40, 70])
    model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(FRAMES["dummies"], class_indices)
    dataset, _, notes = prepare_table(model, X.assign(y=np.array(labels)[class_indices]))
    assert dataset.classes == labels and load_lesson(dataset).run.origin.agrees
    assert any(f"class 0 is “{labels[0]}”" in note for note in notes)


def test_unmatched_category_becomes_a_note():
    notes = prepare_table(train_classifier("categories"), X.replace("Cork", "Derry").assign(y=Y)).notes
    assert any("'Derry'" in note for note in notes)
