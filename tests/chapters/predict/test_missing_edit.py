"""Setting a column to "missing" predicts as a blank cell in the file does, with XGBoost as the oracle."""

import numpy as np
import pandas as pd
import pytest
import xgboost

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis.loaded_model import load_lesson
from xgb_edu.data.dataset import ModelFile
from xgb_edu.formatting.numbers import format_number
from xgb_edu.interop.model_dataset import prepare_model_dataset
from xgb_edu.interop.saved_model import read_model
from xgb_edu.table_io.prepare import DatasetOptions
from xgb_edu.table_io.table import read_table

TOWNS = pd.DataFrame({"town": ["Ayr", "Bath", "Cork", None] * 20, "floor": 1})
RENTS = np.array([10, 30, 55, 90] * 20)
FRAMES_BY_ENCODING = {
    "dummies": pd.get_dummies(TOWNS),
    "drop_first": pd.get_dummies(TOWNS, drop_first=True),
    "dummy_na": pd.get_dummies(TOWNS, dummy_na=True),
    "marker": pd.get_dummies(TOWNS.fillna("?")),
    "native": TOWNS.astype({"town": "category"}),
    "native_marker": TOWNS.fillna("?").astype({"town": "category"}),
}


@pytest.mark.parametrize("encoding", FRAMES_BY_ENCODING)
def test_missing_edit_matches_empty_cell(encoding):
    frame = FRAMES_BY_ENCODING[encoding]
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, n_jobs=1).fit(frame, RENTS)
    file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    table = read_table(TOWNS.assign(rent=RENTS).to_csv(index=False).encode())
    prepared = prepare_model_dataset(
        file, read_model(file.data), table, "rents.csv", DatasetOptions(target="rent")
    )
    dataset = load_lesson(prepared.dataset).dataset
    edit = f"value.{dataset.columns.index('town')}=missing"
    expected = f"ŷ = {format_number(model.predict(frame)[3], 5)}"
    for query in ("row=4", f"row=2&{edit}"):
        assert expected in RenderedScene(f"predict?{query}", dataset).get_text("words")
    assert "town = missing" in RenderedScene(f"predict?row=2&{edit}", dataset).get_text("pictures")
