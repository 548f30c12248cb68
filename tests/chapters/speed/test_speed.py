"""Test the fast split scenes against the engine's split search and manual calculations."""

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu import train
from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.feature_column import FeatureColumn
from xgb_edu.chapters.speed import scaling
from xgb_edu.chapters.speed.sampling import find_sampled_features
from xgb_edu.chapters.speed.sorting import count_additions
from xgb_edu.chapters.speed.threads import build_schedule
from xgb_edu.data import builtin
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.engine.binning import compute_quantile_cuts
from xgb_edu.engine.params import Params
from xgb_edu.scenes import SceneContext


@pytest.mark.parametrize(
    ("scene_query", "phrases"),
    [
        ("sorting", ["297 thresholds", "95,040 additions", "takes 616"]),
        ("blocks", ["Entry 4", "points to row"]),
        ("histograms", ["151.4 among all 297 thresholds", "135.8 among the 7 bin edges"]),
        ("histograms&notation=paper", ["(XGBoost reports 151.4) among all 297 thresholds", "Reported gain"]),
        ("histograms&histograms.bins=64", ["148.3 among the 63 bin edges"]),
        ("histograms&dataset=six_rows", ["gain is 144.5"]),
        ("histograms&dataset=penguins", ["7 bin edges", "Missing values"]),
        ("subtraction", ["134 rows of 320", "−4−(−9)=5", "11−4.5=6.5"]),
        ("quantiles", ["17.82 with equal counts and 17.7", "Equal counts are better"]),
        ("quantiles&step=1.gradients", ["73.07 with equal counts and 76.87", "Equal H is better"]),
        ("quantiles&dataset=curve", ["choose the same bins"]),
        ("threads", ["14 steps instead of 30"]),
        ("columns", ["Of 10 features, the tree keeps 8, each level keeps 6, and each node searches only 3"]),
    ],
)
def test_scene_shows_expected_numbers(scene_query, phrases):
    text = RenderedScene(f"speed?at={scene_query}").get_text()
    assert [phrase for phrase in phrases if phrase.replace(" ", "") not in text.replace(" ", "")] == []


def test_cache_section_shows_mean_lookup_distance():
    text = RenderedScene("speed?at=blocks&more=cache-misses").get_text("more")
    assert "320 rows" in text and "109.7 rows" in text


def test_addition_count_with_duplicate_values():
    column = FeatureColumn(np.float32([3, 1, 3, 6, 8]), np.arange(5.0), np.ones(5), Params())
    assert count_additions(column) == (5 * 3, 4 + 3)


def test_running_sum_matches_engine_and_naive_sums():
    run = train_lesson(builtin.load("moons"), {"reg_alpha": 0.5}).run
    column, sweep = FeatureColumn.from_node(run, 3, "L", 0), run.sweep(3, "L", 0)
    scan = column.scan_thresholds(column.thresholds)
    np.testing.assert_allclose(scan.threshold, sweep.threshold)
    np.testing.assert_allclose(scan.gain, np.where(sweep.allowed, sweep.gain, np.nan), atol=1e-4)
    np.testing.assert_allclose(
        scan.G_left, np.array(scaling.compute_naive_sums(column.values, column.g))[:, 0], atol=1e-9
    )


@pytest.mark.parametrize("max_bin", [2, 8, 64])
def test_binned_gains_match_hist_training(max_bin):
    run = train_lesson(
        builtin.load("penguins"), {"tree_method": "hist", "max_bin": max_bin, "n_estimators": 1}
    ).run
    for feature in range(4):
        column = FeatureColumn.from_node(run, 0, "", feature)
        cuts = compute_quantile_cuts(column.values, max_bin, None, run.params.release)
        engine_histogram = run.histogram(0, "", feature)
        assert column.scan_both_directions(cuts[1:-1]).best_gain == pytest.approx(
            run.node(0, "").feature_gains[feature]
        )
        np.testing.assert_allclose(
            column.compute_histogram(cuts), [engine_histogram.G, engine_histogram.H], atol=1e-9
        )


@pytest.mark.parametrize("n_threads", [1, 4, 6])
def test_only_scans_run_concurrently_on_distinct_threads(n_threads):
    tasks = build_schedule(n_threads)
    assert len({(task.start, task.thread) for task in tasks}) == len(tasks)
    assert [task.feature for task in tasks if task.feature] == [1, 2, 3, 4, 5, 6] * 4
    assert all(
        sum(other_task.start == task.start for other_task in tasks) == 1 for task in tasks if not task.feature
    )


def test_node_level_and_tree_samples_are_nested():
    shares = {"colsample_bytree": 0.8, "colsample_bylevel": 0.75, "colsample_bynode": 0.5}
    run = train_lesson(builtin.load("penguins_mass"), shares | {"n_estimators": 2}).run
    for node in run.trees[1].splits:
        tree_features, level_features, node_features = map(set, find_sampled_features(run, 1, node.path))
        assert node.split.feature in node_features < level_features < tree_features
    assert set(find_sampled_features(run, 1, "L")[1]) == set(find_sampled_features(run, 1, "R")[1])


@pytest.mark.parametrize("method", scaling.METHODS)
def test_threshold_count_matches_engine(method):
    X = np.random.default_rng(0).permuted(np.tile(np.arange(2000.0), (10, 1)), axis=1).T
    run = train(X, X[:, 0], n_estimators=1, max_depth=1, **scaling.METHODS[method])
    threshold_count = sum(len(run.sweep(0, "", feature)) for feature in run.drawn_features(0))
    assert scaling.count_operations("rows", 2000, 10)[method] == threshold_count


@pytest.mark.parametrize(("dimension", "last_size"), [("rows", "8,000 rows"), ("sweep", "1,000 rows")])
def test_timing_runs_on_request_and_stops_at_budget(dimension, last_size, monkeypatch):
    monkeypatch.setattr(scaling, "TIME_BUDGET_SECONDS", 0)
    monkeypatch.setattr(scaling, "MAX_REPEAT_COUNT", 1)
    url = f"speed?at=growth&growth.what={dimension}"
    assert "the running time is" not in RenderedScene(url).get_text()
    assert (
        f"With {last_size}, the running time is"
        in RenderedScene(f"{url}&{RenderedScene(url).find_link('Measure').lstrip('?')}").get_text()
    )


@pytest.mark.parametrize("rows", [[[1]], [[1, np.nan, 5], [2, np.nan, 5]], [[1], [2], [np.nan]]])
@pytest.mark.parametrize(
    "url",
    [
        f"speed?at={index}"
        for index in ("sorting", "blocks", "histograms", "columns", "subtraction", "quantiles")
    ]
    + ["sparse?at=missing", "sparse?at=zeros"],
)
def test_tiny_dataset_renders_or_reports_reason(url, rows):
    X = np.array(rows, float)
    features = tuple(Feature(str(index)) for index in range(X.shape[1]))
    dataset = Dataset(
        "upload", "tiny", X, np.arange(len(X)) % 2 * 1.0, features, "y", settings={"n_estimators": 1}
    )
    error_message = RenderedScene(url, dataset).error_message
    assert not error_message or "so there is nothing" in error_message or "no children" in error_message


def test_running_sum_changes_at_row_values(monkeypatch):
    plots = []
    monkeypatch.setattr(SceneContext, "render_figure", lambda _, axes, *__, **___: plots.append(axes) or "")
    RenderedScene("speed?at=sorting&dataset=dosage_regression")
    full_line, partial_line = (line.get_xydata().tolist() for line in plots[0].lines[:2])
    # The doses are 10, 20, 25 and 35, and g starts 10.5, −6.5, −7.5.
    assert full_line == [[10, 10.5], [20, 10.5], [20, 4], [25, 4], [25, -3.5], [35, -3.5]]
    assert partial_line == [*full_line[:3], [22.5, 4]]


def test_narrow_layout_shows_full_block_name():
    assert (
        "flipper length, sorted"
        in RenderedScene("speed?at=blocks&dataset=penguins_mass", is_narrow=True).get_text()
    )
