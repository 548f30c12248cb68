"""Parsing of URL state, including invalid values."""

from dataclasses import replace

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.data.builtin import load
from xgb_edu.data.dataset import Feature

# The scene ids of version 1, which every later release must accept.
RELEASED_SCENE_IDS = {
    "derivation": "1 2 3 4 5 6 7 8",
    "classification": "sigmoid leaf cover trees softmax regions doubled-h",
    "speed": "sorting blocks threads histograms subtraction quantiles growth",
    "overfitting": "remedies range growth pruning",
    "importance": "types trees gini noise waterfall",
    "sparse": "missing linear one-hot",
    "practice": "problems worksheet gain-regression-7",
    "compare": "trees questions download",
}


@pytest.mark.parametrize("page", RELEASED_SCENE_IDS)
def test_released_urls_open_their_scene(page):
    for scene_id in RELEASED_SCENE_IDS[page].split():
        rendered = RenderedScene(f"{page}?dataset=penguins&max_depth=2&step=3.L&at={scene_id}&view=presenter")
        assert (rendered.frame["step"], rendered.frame["refused"], rendered.error_message) == (
            f"{page}/{scene_id}",
            {},
            None,
        )


def test_next_visits_every_required_scene():
    page, scene_id, visited = "derivation", "1", []
    while True:
        visited.append((page, scene_id))
        navigation = RenderedScene(f"{page}?at={scene_id}").frame["moves"].get("next")
        if not navigation:
            break
        page, scene_id = navigation.split("?")[0] or page, navigation.split("at=")[1].split("&")[0]
    required_scenes = [
        (chapter.page, scene.id) for chapter in COURSE for scene in chapter.scenes if not scene.is_optional
    ]
    assert visited == required_scenes[required_scenes.index(("derivation", "1")) :]


@pytest.mark.parametrize(
    ("invalid_query", "expected_error"),
    [
        ("early_stopping_rounds=3", "needs a validation set"),
        ("loss=y%2Bm", "curves"),
        ("objective=binary:logistic", "does not fit"),
        ("max_depth=0", "needs a max_leaves"),
        ("forced=0.root_9_1", "forced feature"),
    ],
)
def test_invalid_setting_is_rejected_and_valid_settings_apply(invalid_query, expected_error):
    rendered = RenderedScene(f"train?dataset=six_rows&reg_lambda=4&{invalid_query}&gamma=2")
    assert list(rendered.frame["refused"]) == [invalid_query.split("=")[0]]
    assert expected_error in rendered.frame["refused"][invalid_query.split("=")[0]]
    assert rendered.frame["carried"] == {"dataset": "six_rows", "reg_lambda": "4", "gamma": "2"}


def test_interleaved_invalid_settings_are_both_rejected():
    rendered = RenderedScene("train?dataset=six_rows&early_stopping_rounds=3&reg_lambda=4&loss=y%2Bm&gamma=2")
    assert set(rendered.frame["refused"]) == {"early_stopping_rounds", "loss"}
    assert rendered.context.lesson.run.params.reg_lambda == 4


def test_missing_upload_prompts_for_file_and_renders_no_figure():
    rendered = RenderedScene("train?dataset=upload&max_depth=2&step=1.L")
    assert "Upload the file" in rendered.error_message
    assert "<svg" not in "".join(rendered.panels.values())
    assert rendered.find_link("Upload the table") == "data?dataset=upload&max_depth=2&step=1.L&back=train"


def test_cost_limit_error_links_to_sampling_and_reset():
    X = np.zeros((200_000, 30), np.float32)
    large_dataset = replace(
        load("curve"), X=X, y=np.zeros(len(X)), features=tuple(Feature(str(i)) for i in range(30))
    )
    rendered = RenderedScene("train?n_estimators=300&max_depth=6", large_dataset)
    assert "too much for the app" in rendered.error_message
    assert rendered.find_link("Train on a sample").startswith("?sample=")
    assert rendered.find_link("Reset the settings") == "?n_estimators=&max_depth="
    assert 'name="n_estimators"' in rendered.panels["sidebar"]


def test_dataset_from_link_does_not_persist_across_chapters():
    assert "only=here" in RenderedScene("train?step=0.root&level=2").find_link("Derive this")
    assert "only=here" not in RenderedScene("train?dataset=moons&step=0.root").find_link("Derive this")
    assert RenderedScene("derivation?dataset=moons&only=here").frame["carried"] is None


def test_derivation_link_preserves_round_and_row():
    link = RenderedScene("train?dataset=six_rows&step=0.update").find_link("Derive this")
    formula_text = RenderedScene("train?dataset=six_rows&step=0.update").get_text("formula")
    assert "For row 1" in formula_text
    assert "=15" in formula_text
    assert "=15" in RenderedScene(link).get_text("formula")


def test_step_resets_the_controls_of_other_scenes_only():
    resets = RenderedScene("derivation?at=7&8.threshold=45&7.slip=none").frame["resets"]
    assert resets["step"] == ["8.threshold"]
    # An edited row's values are not scene controls.
    assert RenderedScene("predict?value.0=40").frame["resets"]["step"] == []


def test_unknown_notation_is_reported_and_ignored():
    assert RenderedScene("derivation?notation=greek").frame["refused"] == {
        "notation": "notation must be paper or default; got 'greek'."
    }
