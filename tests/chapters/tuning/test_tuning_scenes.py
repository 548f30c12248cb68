"""Test the scenes of the tuning chapter."""

from dataclasses import replace

import pytest
import xgboost

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.tuning import scenes
from xgb_edu.data import builtin
from xgb_edu.data.dataset import ModelFile
from xgb_edu.scenes.progress import ComputationCancelled, Requester, use_requester


def test_default_model_overfits_and_gets_a_recommendation():
    assert "The model is overfitting." in RenderedScene("tuning?at=curves").get_text()
    text = RenderedScene("tuning?at=trials").get_text()
    assert "The recommended model" in text
    assert "XGBRegressor(" in text


def test_missing_validation_set_gets_advice():
    assert "choose a validation set" in RenderedScene("tuning?at=curves&dataset=xor").get_text()
    assert "choose a validation set" in RenderedScene("tuning?at=trials&dataset=xor").error_message


def test_slow_trials_wait_for_the_start_button(monkeypatch):
    monkeypatch.setattr(scenes, "MAX_UNCONFIRMED_SECONDS", 0)
    url = "tuning?at=trials&dataset=moons&n_estimators=4"
    plan = RenderedScene(url)
    assert "XGBClassifier(" not in plan.get_text()
    assert "trials.start=1" in plan.find_link("Start retraining")
    assert "XGBClassifier(" in RenderedScene(f"{url}&trials.start=1").get_text()


def test_trials_stop_when_the_requester_disconnects():
    messages = []
    requester = Requester(lambda: any("model 3 " in message for message in messages), messages.append)
    with pytest.raises(ComputationCancelled), use_requester(requester):
        RenderedScene("tuning?at=trials&dataset=moons&n_estimators=5")
    assert messages[-1] == "Training model 3 of 17: round 1"


@pytest.mark.parametrize("scene_id", ["curves", "limits", "lambda", "gamma"])
def test_scene_shows_a_loaded_model(scene_id):
    dataset = builtin.load("moons")
    model = xgboost.XGBClassifier(n_estimators=4, n_jobs=1).fit(dataset.X, dataset.y)
    model_file = ModelFile("model.json", bytes(model.get_booster().save_raw("json")))
    table = replace(dataset, key="upload", held_out_share=0, settings={}, model=model_file)
    rendered = RenderedScene(f"tuning?at={scene_id}", table)
    assert not rendered.error_message
    assert "<svg" in rendered.panels["pictures"]
