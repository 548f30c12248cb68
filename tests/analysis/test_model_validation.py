"""A saved model's validation table, missing-value marker and seed, in the app and on the command line."""

import json

import numpy as np
import pytest
import xgboost

from tests.analysis.test_loaded_model import X, Y
from xgb_edu.analysis.loaded_model import load_lesson
from xgb_edu.cli import main
from xgb_edu.course import COURSE
from xgb_edu.data.dataset import ModelFile
from xgb_edu.engine.errors import InputError
from xgb_edu.interop.model_dataset import prepare_model_dataset
from xgb_edu.interop.saved_model import read_model
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.frame import create_context
from xgb_edu.scenes.sidebar import render_sidebar
from xgb_edu.table_io.prepare import DatasetOptions
from xgb_edu.table_io.table import read_table

FEATURES = X.assign(area=X[" size"].where(X.index % 5 > 0, -999), town=X.town.replace("?", "Dover"))
FEATURES = FEATURES[["area", "town", "floor"]].astype({"town": "category"})
TABLE = FEATURES.assign(sold=Y.map({True: "yes", False: "no"}))
TRAIN_ROWS, VALIDATION_ROWS = TABLE[:150], TABLE[150:].query("town != 'Ayr'")
TRAIN_CSV = TRAIN_ROWS.to_csv(index=False).encode()
VALIDATION_CSV = VALIDATION_ROWS.iloc[:, ::-1].to_csv(index=False).encode()


def train_sampled_model():
    params = {"n_estimators": 4, "max_depth": 3, "subsample": 0.8, "random_state": 7, "missing": -999}
    return xgboost.XGBClassifier(enable_categorical=True, n_jobs=1, **params).fit(FEATURES[:150], Y[:150])


def prepare_validated_dataset(model, validation_csv=VALIDATION_CSV):
    file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    saved_model = read_model(file.data).with_input_format(missing=-999)
    return prepare_model_dataset(
        file, saved_model, read_table(TRAIN_CSV), "train.csv", DatasetOptions(), read_table(validation_csv)
    ).dataset


def test_validation_rows_are_held_out_and_predicted_as_in_xgboost():
    model = train_sampled_model()
    dataset = prepare_validated_dataset(model)
    run = load_lesson(dataset, {"random_state": 7}).run
    assert run.origin.agrees
    assert dataset.is_held_out.tolist() == [False] * 150 + [True] * len(VALIDATION_ROWS)
    np.testing.assert_array_equal(run.held_out.y, VALIDATION_ROWS.sold == "yes")
    expected = model.predict(VALIDATION_ROWS[FEATURES.columns], output_margin=True)
    np.testing.assert_allclose(run.held_out_margins[-1, :, 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"yes", b"maybe", "maybe"), (b"floor", b"level", "floor"), (b"sold", b"y", "sold")],
)
def test_mismatched_validation_table_is_rejected(old, new, message):
    with pytest.raises(InputError, match=f"In the validation table: .*{message}"):
        prepare_validated_dataset(train_sampled_model(), VALIDATION_CSV.replace(old, new))


def test_seed_in_url_recovers_subsample_in_sidebar():
    lesson = load_lesson(prepare_validated_dataset(train_sampled_model()))
    query = {"dataset": "upload", "random_state": "7"}
    context = create_context(COURSE, "train", query, ClientContext("ann", lambda _: lesson.dataset))
    assert context.lesson.run.origin.agrees and not lesson.run.origin.agrees
    assert 'value="0.8"' in render_sidebar(context).partition("Sampling")[2]


def test_cli_takes_validation_table_marker_and_seed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    train_sampled_model().save_model("model.json")
    (tmp_path / "train.csv").write_bytes(TRAIN_CSV)
    (tmp_path / "test.csv").write_bytes(VALIDATION_CSV)
    flags = "--validation test.csv --missing -999 --random-state 7 --json --trees 0"
    main(f"explain train.csv --model model.json {flags}".split())
    record = json.loads(capsys.readouterr().out)
    assert record["model"]["agrees"] and record["held_out_rows"] == len(VALIDATION_ROWS)
