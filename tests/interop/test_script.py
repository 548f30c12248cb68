"""Run the generated training script with the installed XGBoost."""

import runpy

import numpy as np
import pytest
import xgboost

from tests.interop.oracle import SETTINGS_BY_CASE, train_case
from xgb_edu.analysis import train_lesson
from xgb_edu.data import builtin
from xgb_edu.interop import script
from xgb_edu.interop.installed import find_installed_release

TYPED_LOSS_SETTINGS = {"loss": "sqrt(1 + (y - m)**2)"}


def run_script(run, directory):
    (directory / "train.py").write_text(script.render_training_script(run))
    (directory / script.ROWS_FILENAME).write_text(script.format_training_csv(run))
    return runpy.run_path(str(directory / "train.py"))


@pytest.mark.filterwarnings("error::UserWarning")  # XGBoost warns about an unknown parameter.
@pytest.mark.parametrize("name", SETTINGS_BY_CASE)
def test_script_passes_every_option(name, tmp_path, capsys):
    run = train_case(name, release=find_installed_release())
    script_globals = run_script(run, tmp_path)
    assert f"XGBoost {xgboost.__version__} (xgb_edu followed {run.params.release})" in capsys.readouterr().out
    np.testing.assert_allclose(
        script_globals["booster"].predict(script_globals["matrix"]), run.predict(run.train.X), atol=1e-5
    )


@pytest.mark.parametrize(
    ("key", "overrides"),
    [("penguins", {"gamma": 1}), ("curve", {"objective": "reg:textbook"}), ("curve", TYPED_LOSS_SETTINGS)],
)
def test_script_trains_the_same_model(key, overrides, tmp_path):
    run = train_lesson(builtin.load(key), overrides | {"release": find_installed_release()}).run
    run_script(run, tmp_path)
    booster = xgboost.Booster({"nthread": 1}, model_file=tmp_path / script.MODEL_FILENAME)
    X = run.held_out.X
    np.testing.assert_allclose(booster.predict(xgboost.DMatrix(X, nthread=1)), run.predict(X), atol=1e-5)
