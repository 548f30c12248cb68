"""Tests of the comparison, the downloads and the twelve answers against XGBoost."""

import json
import runpy
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import xgboost

import xgb_edu
from tests.interop.oracle import SETTINGS_BY_CASE, train_case, train_reference_booster
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.compare.questions import QUESTIONS
from xgb_edu.chapters.compare.report import compare_with_xgboost, describe_limitations
from xgb_edu.chapters.compare.tree_comparison import format_summary
from xgb_edu.data import builtin
from xgb_edu.engine.releases import RELEASES
from xgb_edu.formatting.numbers import format_number
from xgb_edu.interop import installed
from xgb_edu.interop.comparison import MatchStatus, compare_trees

TYPED_LOSS_SETTINGS = {"loss": "sqrt(1 + (y - m)**2)"}


@pytest.mark.parametrize("key", ["penguins", "six_rows"])
def test_every_node_of_a_built_in_dataset_matches(key):
    trees = train_lesson(builtin.load(key), {"release": installed.find_installed_release()}).run.trees
    node_count = sum(len(tree.reachable_nodes) for tree in trees)
    assert (
        f"{node_count} of {node_count} nodes match"
        in RenderedScene(f"compare?at=trees&dataset={key}").get_text()
    )


@pytest.mark.parametrize(
    ("key", "overrides"),
    [
        ("penguins", {"gamma": 1}),
        ("penguins_sex", {"tree_method": "hist", "max_bin": 8, "grow_policy": "lossguide", "max_leaves": 5}),
        ("penguins_mass", {"objective": "reg:textbook", "reg_alpha": 50}),
        ("curve", {"early_stopping_rounds": 1, "learning_rate": 1}),
        ("penguins_mass", {"tree_method": "hist", "max_bin": 16, "subsample": 0.7, "random_state": 5}),
        ("curve", {"subsample": 0.6}),
        ("blobs", {"learning_rate": 0, "base_score": 0.3}),
    ],
)
def test_every_tree_matches(key, overrides):
    lesson = train_lesson(builtin.load(key), overrides | {"release": installed.find_installed_release()})
    report = compare_with_xgboost(lesson)
    assert report.tree_counts == {MatchStatus.MATCH: len(lesson.run.trees)}
    assert report.node_counts.total() == sum(len(tree.reachable_nodes) for tree in lesson.run.trees)
    assert report.differences["final margin"].absolute_error < 1e-3
    assert not describe_limitations(lesson)


@pytest.mark.parametrize("name", SETTINGS_BY_CASE)
def test_every_option_is_passed_to_xgboost_for_any_lesson_release(name):
    run = train_case(name, release="3.2" if installed.find_installed_release() == "3.5" else "3.5")
    report = compare_with_xgboost(run.lesson)
    assert set(report.tree_counts) <= {MatchStatus.MATCH, MatchStatus.EQUIVALENT}
    expected_run = train_case(
        name, release=installed.find_installed_release(), **installed.find_unsupported_settings(run)
    )
    np.testing.assert_allclose(report.lesson.run.margins, expected_run.margins, atol=1e-5)


def test_scenes_report_release_in_use():
    release = installed.find_installed_release()
    other_release = "3.2" if release == "3.5" else "3.5"
    query = f"release={other_release}&more=xgboost-releases"
    comparison = RenderedScene(f"compare?at=trees&dataset=penguins&{query}")
    assert "30 of 30 trees" in comparison.get_text()
    assert "may cause differences" not in comparison.get_text()
    for rendered in (comparison, RenderedScene(f"compare?at=download&{query}")):
        assert f"This model follows the rules of XGBoost {other_release}" in rendered.get_text("more")
        assert f"The installed XGBoost follows the rules of {release}" in rendered.get_text("more")


@pytest.mark.parametrize("version", ["3.10.0", "4.0.0rc1", "3.1.1"])
@pytest.mark.parametrize("scene", ["trees", "download"])
def test_unsupported_xgboost_version_shows_warning(scene, version, monkeypatch):
    monkeypatch.setattr(xgboost, "__version__", version)
    assert (
        f"The installed version is {version}, which may cause"
        in RenderedScene(f"compare?at={scene}&dataset=curve&n_estimators=1").get_text()
    )


def test_categories_under_exact_are_compared_under_hist():
    text = RenderedScene(
        "compare?at=trees&dataset=penguins_mass&enable_categorical=true&n_estimators=3"
    ).get_text()
    assert "exact method cannot split by category" in text
    assert "3 of 3 trees" in text


def test_typed_loss_is_passed_as_custom_objective():
    lesson = train_lesson(builtin.load("curve"), TYPED_LOSS_SETTINGS | {"n_estimators": 4})
    report = compare_with_xgboost(lesson)
    assert report.tree_counts == {MatchStatus.MATCH: 4}
    assert np.array_equal(report.lesson.run.margins, lesson.run.margins)
    assert "custom objective" in RenderedScene("compare?dataset=curve&loss=sqrt(1%2B(y-m)^2)").get_text()


def test_unsupported_settings_and_forced_splits_are_reported_and_disabled():
    text = RenderedScene("compare?dataset=moons&subsample=0.5&max_leaves=3&forced=0.root_0_0").get_text()
    for expected in ("cannot force", "max_leaves", "10 of 10 trees"):
        assert expected in text


@pytest.mark.skipif(sys.platform != "linux", reason="XGBoost samples other features on this platform")
@pytest.mark.parametrize(("platform", "expected_fraction"), [("linux", 0.5), ("darwin", 1)])
def test_column_sampling_is_compared_only_on_linux(platform, expected_fraction, monkeypatch):
    monkeypatch.setattr(installed, "sys", SimpleNamespace(platform=platform))
    rendered = RenderedScene(
        "compare?dataset=penguins_mass&n_estimators=4&subsample=0.5&colsample_bytree=0.5"
    )
    params = compare_with_xgboost(rendered.context.lesson).lesson.run.params
    assert (params.subsample, params.colsample_bytree) == (0.5, expected_fraction)
    assert "4 of 4 trees" in rendered.get_text()
    assert ("only on Linux" in rendered.get_text()) == (platform != "linux")


def test_custom_cuts_are_reported():
    assert not describe_limitations(train_case("categories").lesson)
    run = train_case("weights", tree_method="hist", cuts=[[-1, 3, 30]] * 3)
    assert "your bin edges" in describe_limitations(run.lesson)


def test_mismatch_is_reported_without_affecting_later_trees():
    lesson = train_lesson(builtin.load("moons"), {"n_estimators": 3})
    run = lesson.run
    forced_run = xgb_edu.train(
        *run.train, objective=run.loss.name, n_estimators=3, max_depth=3, forced={(0, ""): (0, 0.0)}
    )
    report = replace(compare_with_xgboost(lesson), trees=compare_trees(run, forced_run.trees))
    assert [tree.status for tree in report.trees] == [
        MatchStatus.MISMATCH,
        MatchStatus.MATCH,
        MatchStatus.MATCH,
    ]
    assert "2 of 3 trees" in format_summary(report)
    assert "mismatch: 1" in format_summary(report)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "dataset=penguins",
        "dataset=penguins_mass&enable_categorical=true&tree_method=hist&max_bin=512&objective=reg:gamma",
        "dataset=curve&tree_method=hist&max_bin=16&subsample=0.6&random_state=7",
        "dataset=curve&early_stopping_rounds=1&learning_rate=1",
        "dataset=curve&loss=sqrt(1%2B(y-m)^2)",
    ],
)
def test_downloaded_script_reproduces_downloaded_model(query, tmp_path):
    rendered = RenderedScene(f"compare?at=download&release={installed.find_installed_release()}&{query}")
    for name in rendered.context.files:
        (tmp_path / name).write_bytes(rendered.download_file(name))
    script_globals = runpy.run_path(str(tmp_path / "train_with_xgboost.py"))
    exported_booster, matrix = (
        xgboost.Booster({"nthread": 1}, model_file=tmp_path / "model.json"),
        xgboost.DMatrix(script_globals["X"], nthread=1),
    )
    assert exported_booster.num_boosted_rounds() == script_globals["booster"].num_boosted_rounds()
    np.testing.assert_allclose(
        exported_booster.predict(matrix), script_globals["booster"].predict(matrix), rtol=1e-5, atol=1e-5
    )


def test_download_warns_when_script_cannot_reproduce_model():
    url = f"compare?at=download&release={installed.find_installed_release()}"
    assert "can differ" not in RenderedScene(f"{url}&subsample=0.5&tree_method=hist").get_text()
    for override in ("max_leaves=3", "forced=0.root_2_206.5"):
        assert "can differ" in RenderedScene(f"{url}&{override}").get_text()


@pytest.mark.parametrize("name", ["subsample", "colsample_bylevel"])
def test_download_and_script_name_the_platform_of_column_sampling(name):
    rendered = RenderedScene(f"compare?at=download&{name}=0.5")
    script = rendered.download_file("train_with_xgboost.py").decode()
    # The scene has the note once in the script's listing, and once in its text.
    counts = script.count("only on Linux"), rendered.get_text().count("only on Linux")
    assert counts == ((0, 0) if name == "subsample" else (1, 2))


def test_scene_shows_install_command_when_xgboost_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert "pip install" in RenderedScene("compare?at=trees").get_text()
    assert json.loads(RenderedScene("compare?at=download").download_file("model.json"))["learner"]
    assert not any(
        RenderedScene(f"compare?at=questions&questions.question={slug}").error_message for slug in QUESTIONS
    )


def explain_question(slug):
    question = QUESTIONS[slug]
    lesson = train_lesson(builtin.load(question.dataset), question.settings)
    return question.explain(lesson), lesson


@pytest.mark.parametrize("slug", QUESTIONS)
def test_each_example_matches_xgboost_and_has_valid_step(slug):
    lesson, step = explain_question(slug)[1], QUESTIONS[slug].step
    assert set(compare_with_xgboost(lesson).tree_counts) == {MatchStatus.MATCH}
    question = QUESTIONS[slug]
    for release in RELEASES:
        release_lesson = train_lesson(lesson.dataset, {**question.settings, "release": release})
        assert question.explain(release_lesson) == question.explain(lesson)
    assert not step or step in [step.address for step in lesson.timeline.steps]


@pytest.mark.parametrize(
    ("slug", "expected"),
    [
        ("gain", "reports 140.2, where the paper's equation 7 gives 70.08"),
        ("cover", "4 × 0.25 = 1."),
        ("no_split", "each child needs 4 rows"),
        ("one_leaf", "0.5 → 0.2 → −0.01 → −0.157"),
        ("sum", "log-odds are −1.099"),
        (
            "softmax",
            "0.2222. XGBoost's bound is either 2p(1 − p) = 0.4444 or |p − y| = 0.3333",
        ),
        ("missing", "exact sends them left and hist sends them right"),
        ("midpoints", "exact splits at 15 and hist at 20"),
    ],
)
def test_answers_match_hand_calculation(slug, expected):
    assert expected in explain_question(slug)[0]


def test_answers_match_xgboost_output():
    text, lesson = explain_question("total_gain")
    gain = sum(installed.read_json_trees(train_reference_booster(lesson.run))[0]["loss_changes"])
    assert f"mean loss, {format_number(gain / 2 * 0.51 / 4)}." in text

    text, lesson = explain_question("importances")
    settings = {name: value for name, value in lesson.dataset.settings.items() if name != "release"}
    model = xgboost.XGBRegressor(tree_method="exact", n_jobs=1, **settings).fit(*lesson.run.train)
    assert text.endswith(f"= {format_number(model.feature_importances_.max())}.")

    text, lesson = explain_question("learning_rate")
    leaf = json.loads(train_reference_booster(lesson.run).get_dump(with_stats=True, dump_format="json")[0])
    while "children" in leaf:
        leaf = leaf["children"][0]
    assert text.endswith(f"= {format_number(-leaf['leaf'] / 0.3 * (leaf['cover'] + 1))}.")

    text, lesson = explain_question("dump")
    stored_threshold = text.split("stored as ")[1].split(". ")[0]
    assert f"<{stored_threshold}]" in train_reference_booster(lesson.run).get_dump()[0]


@pytest.mark.parametrize("key", builtin.load_datasets())
@pytest.mark.parametrize("overrides", [{}, {"gamma": 1e12}], ids=["default", "single-leaf trees"])
def test_matching_trees_have_small_relative_error(key, overrides):
    report = compare_with_xgboost(train_lesson(builtin.load(key), overrides))
    max_relative_error = max(difference.relative_error for difference in report.differences.values())
    assert max_relative_error < 1e-4
    if max_relative_error and set(report.node_counts) == {MatchStatus.MATCH}:
        assert (
            f"The largest relative difference is {format_number(max_relative_error, 2)}."
            in format_summary(report)
        )
