"""Under each option, a scene renders, or it names the option and links to a state without it."""

from dataclasses import replace

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from tests.scenes.test_every_scene import render_and_validate
from xgb_edu.course import COURSE
from xgb_edu.data import builtin

PAGES = ("derivation", "classification", "speed", "overfitting", "importance", "sparse")
SCENE_URLS = [
    f"{chapter.page}?at={scene.id}"
    for chapter in COURSE
    if chapter.page in PAGES
    for scene in chapter.scenes
    if scene.dataset
]


def load_small_dataset(key, **changes):
    settings = {"n_estimators": 3, "max_depth": 2, "release": "3.2"}  # The cases name any other release.
    return replace(builtin.load(key).sample_rows(60), settings=settings, **changes)


BINARY, MULTICLASS, REGRESSION = (
    load_small_dataset("penguins_sex"),
    load_small_dataset("penguins"),
    load_small_dataset("penguins_mass"),
)
FRACTIONS = replace(REGRESSION, y=REGRESSION.y / 7000)  # Targets in (0, 1) are valid for every objective.
WEIGHTS = {"weights": 1.0 + np.arange(60) % 3, "weight_column": "count"}
CASES = {  # Keyed by the name that the error message must contain.
    "weights": [("", replace(table, **WEIGHTS)) for table in (BINARY, MULTICLASS)],
    "scale_pos_weight": [("scale_pos_weight=3", BINARY)],
    "max_delta_step": [("max_delta_step=0.2", MULTICLASS), ("objective=count:poisson", REGRESSION)],
    "monotone_constraints": [("monotone_constraints=(1,-1,1)", MULTICLASS)],
    "interaction_constraints": [("interaction_constraints=[[0,1],[2,7]]", MULTICLASS)],
    "enable_categorical": [("enable_categorical=true&tree_method=hist", MULTICLASS)],
    "release": [
        ("release=3.5", MULTICLASS),
        ("release=3.5&objective=reg:pseudohubererror", FRACTIONS),
        ("release=3.4&min_child_weight=100", BINARY),
    ],
    "never": [(f"objective=reg:{name}", FRACTIONS) for name in ("gamma", "tweedie", "logistic")],
}


@pytest.mark.parametrize("scene", SCENE_URLS)
def test_scene_renders_or_names_unsupported_option(scene):
    for name, cases in CASES.items():
        for query, table in cases:
            rendered = render_and_validate(f"{scene}&{query}", table)
            if "teaches the case without" in (rendered.error_message or ""):
                assert name in rendered.error_message
                if name != "weights":  # Weights are part of the dataset, so no setting disables them.
                    recovered = RenderedScene(
                        f"{scene}&{query}&{rendered.find_link('Show it without')[1:]}", table
                    )
                    assert "teaches the case without" not in (recovered.error_message or "")


@pytest.mark.parametrize(
    ("url", "table", "expected_text"),
    [
        ("derivation?at=6&max_delta_step=0.2", BINARY, "Leaf weights are clipped by max_delta_step = 0.2."),
        (
            "derivation?at=8&objective=count:poisson",
            REGRESSION,
            "max_delta_step = 0.7, the default for count:poisson",
        ),
        ("derivation?at=5&max_delta_step=0.2&scale_pos_weight=3", BINARY, "both equal"),
        ("derivation?at=3&objective=count:poisson", REGRESSION, "the second derivative times exp(0.7)"),
        ("derivation?at=2&release=3.5", MULTICLASS, "h is a substitute"),
        ("derivation?at=6&min_child_weight=100", BINARY, "uses a leaf weight of 0"),
        ("derivation?at=6&min_child_weight=100&release=3.4", BINARY, "keeps its optimal weight"),
        (
            "derivation?at=8",
            replace(REGRESSION, y=REGRESSION.y * 1e-8),
            "XGBoost treats a gain of up to 1e−6",
        ),
        (
            "derivation?at=8&release=3.5",
            replace(REGRESSION, y=REGRESSION.y * 1e-8),
            "justifies the extra leaf",
        ),
        ("classification?at=cover", replace(BINARY, **WEIGHTS), "Sample weights from “count”"),
        ("classification?at=class-gradients&release=3.5", MULTICLASS, "XGBoost uses h = |g|"),
        ("classification?at=doubled-h&release=3.5", MULTICLASS, "With release = 3.5"),
        ("sparse?at=missing&monotone_constraints=(1)", MULTICLASS, "Show it without monotone_constraints"),
        ("importance?at=waterfall&objective=reg:gamma", REGRESSION, "a prediction of μ ="),
    ],
)
def test_scene_text_reflects_option(url, table, expected_text):
    assert expected_text in RenderedScene(url, table).get_text()
