"""Render every scene at each control's limits, on every dataset, and under settings that caused regressions."""

import json
import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.number_checks import find_number_defects
from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.data.builtin import load_datasets
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.scenes.frame import draw_scene, slugify
from xgb_edu.scenes.scene import UnsupportedDataError

SCENE_URLS = [f"{chapter.page}?at={scene.id}" for chapter in COURSE for scene in chapter.scenes]
SETTINGS_QUERIES = (
    "dataset=penguins&forced=0.root_2_206.5",
    "dataset=six_rows&forced=0.root_2_3&reg_alpha=2&gamma=30&objective=reg:textbook",
    "dataset=outliers&loss=sqrt(1%2B(y-m)^2)",
    "dataset=penguins_mass&loss=exp(m)-y*m",
    "dataset=penguins_sex&tree_method=hist&max_bin=8&subsample=0.5&colsample_bynode=0.5",
    "dataset=curve&early_stopping_rounds=2&n_estimators=60&learning_rate=1",
    "dataset=moons&n_estimators=1&gamma=1e6",
)
MARKUP_NAME = '<img src=x> $\\bad{$ "q" **b** {{7*7}}'


def create_edge_case_dataset(classes=()):
    """Return a dataset with markup in its names, constant and all-missing columns, NaNs and a rare category."""
    rng = np.random.default_rng(0)
    x = np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40) * 1e6)
    X = np.column_stack([x, np.ones(40), np.full(40, np.nan), np.arange(40) == 3])
    y = np.arange(40) % len(classes) if classes else np.nan_to_num(x) / 1e9
    features = (Feature(MARKUP_NAME), Feature("含糖率"), Feature("مدينة"), Feature("kind", MARKUP_NAME))
    return Dataset(
        "upload",
        MARKUP_NAME,
        X,
        y * 1.0,
        features,
        MARKUP_NAME,
        classes,
        0.2,
        {"n_estimators": 3, "max_depth": 2},
    )


def render_and_validate(url, table=None, is_narrow=False):
    rendered = RenderedScene(url, table, is_narrow)
    json.dumps(rendered.frame, allow_nan=False)
    assert not rendered.frame["refused"], url
    if rendered.error_message:  # The only acceptable error is UnsupportedDataError.
        with pytest.raises(UnsupportedDataError):
            draw_scene(rendered.context)
    markup = "".join(rendered.panels.values())
    assert "<img" not in markup, url
    for svg in re.findall("<svg.*?</svg>", markup, re.S):
        svg_element = ElementTree.fromstring(svg)
        assert svg_element.get("aria-label") or svg_element.get("aria-hidden"), url
    text = rendered.get_text(*(name for name in rendered.panels if name != "more"))
    text = re.sub(r"\\b(ad|a?…)", "", text)  # Remove MARKUP_NAME's own backslash, whole or truncated.
    assert not re.search(r"\b(nan|inf|None)\b|\\[a-z]|\u2060|np\.float", text), url
    assert not find_number_defects(rendered), url
    return rendered


def generate_control_queries(rendered):
    for control in rendered.context.controls:
        options = list(control.options) or {"toggle": ["0", "1"]}.get(control.kind, [])
        for value in (
            options if len(options) <= 12 and control.kind != "slider" else (options[0], options[-1])
        ):
            if value != control.value:
                yield urlencode({control.key: value})
    yield from (f"more={slugify(label)}" for label in rendered.context.sections)


@pytest.mark.parametrize("scene", SCENE_URLS)
def test_scene_renders_for_all_controls_and_datasets(scene):
    default_scene = render_and_validate(scene)
    assert not default_scene.error_message
    assert not render_and_validate(scene, is_narrow=True).error_message
    for control_query in generate_control_queries(default_scene):
        assert not render_and_validate(f"{scene}&{control_query}").error_message, control_query
    if not default_scene.context.uses_data:
        return
    for query in (*(f"dataset={key}" for key in load_datasets()), *SETTINGS_QUERIES):
        render_and_validate(f"{scene}&{query}")
    for table in (
        create_edge_case_dataset(),
        create_edge_case_dataset((MARKUP_NAME, "b")),
        create_edge_case_dataset((MARKUP_NAME, "b", "c")),
    ):
        for control_query in generate_control_queries(render_and_validate(scene, table)):
            render_and_validate(f"{scene}&{control_query}", table)
