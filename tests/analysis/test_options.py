"""Weights, categories, constraints and objectives, from a URL to a run."""

import html
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.memory import define_numeric_dataset, make_categorical_dataset
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import build_default_settings, train_lesson
from xgb_edu.analysis.url_settings import parse_setting, serialize_settings
from xgb_edu.data.builtin import load
from xgb_edu.training.cost import estimate_cost


def render_sidebar(query):
    return html.unescape(RenderedScene(f"train?{query}").panels["sidebar"])


def test_category_codes_and_one_hot_encoding_round_trip():
    penguins = load("penguins_mass")
    lesson = train_lesson(penguins, {"enable_categorical": True, "n_estimators": 1})
    coded_dataset = lesson.dataset
    assert [feature.codes for feature in coded_dataset.features[4:]] == [
        ("Biscoe", "Dream", "Torgersen"),
        ("female", "male"),
    ]
    assert_array_equal(
        coded_dataset.X[:2, 3:], [[0, 2, 1], [0, 2, 0]]
    )  # Adelie, Torgersen: a male, then a female
    assert dict(lesson.run.categories) == {3: 3, 4: 3, 5: 2}
    one_hot_dataset = train_lesson(coded_dataset, {"n_estimators": 1}).dataset
    assert one_hot_dataset.features == penguins.features
    assert_array_equal(one_hot_dataset.X, penguins.X)


def test_weight_of_two_equals_duplicated_row():
    apartments, row_indices = load("flats"), [0, 0, *range(1, 8)]
    weighted_run = train_lesson(replace(apartments, weights=np.bincount(row_indices))).run
    repeated_run = train_lesson(
        replace(apartments, X=apartments.X[row_indices], y=apartments.y[row_indices])
    ).run
    assert_allclose(weighted_run.predict(apartments.X), repeated_run.predict(apartments.X), rtol=1e-6)
    assert_allclose(weighted_run.train_loss, repeated_run.train_loss, rtol=1e-4)


def test_boolean_and_text_settings_round_trip_through_url():
    settings = {"enable_categorical": True, "monotone_constraints": "(1,-1)", "release": "3.5"}
    assert {
        name: parse_setting(name, text) for name, text in serialize_settings(settings).items()
    } == settings
    assert parse_setting("enable_categorical", "0") is False
    with pytest.raises(ValueError, match="True or False"):
        parse_setting("enable_categorical", "perhaps")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dataset=flats", ""),
        ("dataset=flats&objective=reg:tweedie", "tweedie_variance_power"),
        ("dataset=flats&objective=reg:pseudohubererror", "huber_slope"),
        ("dataset=flats&huber_slope=2", "huber_slope"),
        ("dataset=moons", "scale_pos_weight"),
        ("dataset=penguins_mass", "enable_categorical"),
        (
            "dataset=penguins_mass&enable_categorical=1",
            "enable_categorical max_cat_to_onehot max_cat_threshold",
        ),
    ],
)
def test_sidebar_shows_only_applicable_settings(query, expected):
    assert (
        re.findall(r'name="((?:huber|tweedie|scale|enable|max_cat)_\w+)"', render_sidebar(query))
        == expected.split()
    )


def test_rejected_objective_keeps_other_settings():
    frame = RenderedScene(
        "train?dataset=dosage_regression&gamma=2&objective=count:poisson&max_delta_step=1"
    ).frame
    assert frame["refused"] == {"objective": "count:poisson needs a y of 0 or more, but it is -10 in row 1."}
    assert frame["carried"] == {"dataset": "dosage_regression", "gamma": "2", "max_delta_step": "1"}


def test_constraints_show_feature_names_and_reset_when_features_change():
    query = "dataset=penguins_mass&monotone_constraints=(1,0,0,-1)&interaction_constraints=[[0,5]]"
    assert "rises with bill length; falls with species is Adelie<" in render_sidebar(query)
    assert "bill length + sex<" in render_sidebar(query + "&enable_categorical=1")
    scene = RenderedScene(f"train?{query}")
    for cause in ("dataset", "enable_categorical"):
        assert {"monotone_constraints", "interaction_constraints"} <= set(scene.frame["resets"][cause])
    assert scene.context.train_variant(n_estimators=1).run.params.monotone_constraints == "(1,0,0,-1)"
    assert (
        scene.context.train_variant(enable_categorical=True, n_estimators=1).run.params.monotone_constraints
        is None
    )
    assert scene.context.train_variant(load("flats")).run.params.monotone_constraints is None


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_high_cardinality_table_is_rejected_before_encoding():
    table = make_categorical_dataset()
    RenderedScene("train")  # so that imports are not counted
    for page in ("train", "importance?at=gini"):
        scene, peak = measure_peak_memory(lambda page=page: RenderedScene(page, table))
        assert "sample" in scene.error_message
        assert "enable_categorical" in scene.error_message
        assert peak < 50e6  # the one-hot table alone is 216 MB
    assert (
        RenderedScene("train?enable_categorical=1&n_estimators=1", table).context.lesson.run.n_features == 9
    )


@pytest.mark.parametrize("overrides", [{"max_depth": 12}, {"tree_method": "hist", "max_bin": 1024}])
def test_memory_estimate_is_within_factor_of_two(overrides):
    dataset, overrides = define_numeric_dataset(1500, 100)(), overrides | {"n_estimators": 2}
    train_lesson(dataset, overrides)  # compiles
    # `fit_booster` frees an untouched 30 MB array, which is not resident, so the peak is measured after it.
    tracemalloc.start()
    peaks = []

    def record_peak(_):
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.reset_peak()

    try:
        train_lesson(dataset, overrides, record_peak)
    finally:
        tracemalloc.stop()
    estimated_bytes = estimate_cost(dataset, build_default_settings(dataset) | overrides).peak_bytes
    assert 0.5 < estimated_bytes / (peaks[1] + dataset.X.nbytes) < 2


def test_rejected_integer_is_reported_as_typed():
    with pytest.raises(ValueError, match=r"got 2000\.$"):
        parse_setting("n_estimators", "2000")
