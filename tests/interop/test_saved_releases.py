"""Load the files that each XGBoost release saved, without importing XGBoost."""

import gzip
import json
import sys

import numpy as np
import pytest

import xgb_edu
from tests.interop.models.make import CASES, MODELS_DIRECTORY, make_training_data


@pytest.mark.parametrize("release", ["2.1.4", "3.0.5", "3.1.1", "3.2.0", "3.3.0", "3.4.1", "3.5.0"])
@pytest.mark.parametrize("case", CASES)
def test_model_of_each_release_loads(release, case, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    fixture = json.loads(gzip.decompress((MODELS_DIRECTORY / f"{release}.json.gz").read_bytes()))[case]
    X, y, weights = make_training_data(case)
    run = xgb_edu.from_xgboost(fixture["model"].encode(), X, y, weights)
    np.testing.assert_allclose(run.predict(X)[:20], fixture["predictions"], rtol=1e-5, atol=1e-6)
    assert run.origin.agrees, str(run.origin)
    assert run.params.release == max(release[:3], "3.2")
    assert run.params.subsample == CASES[case].get("subsample", 1)
    assert (run.params.learning_rate, run.params.reg_lambda) == (CASES[case].get("eta", 0.4), 2)
    assert ("was the best" in str(run.origin)) == (case == "early stopping")
