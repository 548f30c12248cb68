"""On a model trained by XGBoost, each scene renders the model's trees or reports why it cannot."""

import re
from dataclasses import replace
from functools import cache

import pytest

from tests.interop.test_loading import TOWNS, train_booster
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis.loaded_model import load_lesson
from xgb_edu.course import COURSE
from xgb_edu.data.dataset import ModelFile
from xgb_edu.interop.feature_matching import build_model_encoding
from xgb_edu.interop.model_dataset import prepare_model_only
from xgb_edu.interop.saved_model import read_model

SCENE_URLS = [
    f"{chapter.page}?at={scene.id}" for chapter in COURSE for scene in chapter.scenes if scene.dataset
]
CASES = {
    "checked": {"objective": "binary:logistic"},
    "sampled": {"objective": "multi:softprob", "subsample": 0.5, "seed": 1},
    "lacking": {"objective": "reg:absoluteerror"},
    "alone": {"objective": "binary:logistic"},
}
EXPECTED_ERROR_PATTERN = "would not be your model's|own g and h|case without|no g, h or rival|needs three or more|validation set|needs the rows|needs at least|no two values"


@cache
def create_model_dataset(case):
    rows = TOWNS.drop(columns="town") if case == "checked" else TOWNS
    booster, _, y = train_booster(rows, rounds=3, max_depth=2, **CASES[case])
    model_file = ModelFile("model.json", bytes(booster.save_raw("json")))
    saved_model = read_model(model_file.data)
    dataset = prepare_model_only(model_file, saved_model).dataset
    if case != "alone":
        encoding = build_model_encoding(saved_model, rows)
        dataset = replace(
            dataset, X=encoding.transform_frame(rows), y=y.astype(float), features=encoding.features
        )
    return load_lesson(dataset).dataset


@pytest.mark.parametrize("case", CASES)
def test_scene_renders_or_reports_expected_error(case):
    errors = {scene: RenderedScene(scene, create_model_dataset(case)).error_message for scene in SCENE_URLS}
    assert {
        scene: error
        for scene, error in errors.items()
        if error and not re.search(EXPECTED_ERROR_PATTERN, error)
    } == {}
    rendered_urls = {scene for scene, error in errors.items() if not error}
    assert {"importance?at=types", "predict?at=why", "overview?at=tree"} <= rendered_urls
    assert ("derivation?at=8" in rendered_urls) == (case == "checked")
    assert ("train?at=player" in rendered_urls) == (case in ("checked", "sampled"))
    assert "compare?at=trees" not in rendered_urls
