"""With the same seed, row and column sampling make the draws of the installed XGBoost release."""

import sys

import numpy as np
import pytest
import xgboost

import xgb_edu
from tests.engine.xgboost_oracle import RELEASE, make_noisy_data, make_target
from xgb_edu.engine.random_stream import create_stream, draw_word
from xgb_edu.interop.comparison import MatchStatus, compare_nodes, compare_trees
from xgb_edu.interop.installed import read_json_trees, read_tree, train_xgboost

SEEDS = (0, 1, 42, 2**32 - 1)
ALL_RATES = {"subsample": 0.8, "colsample_bytree": 0.9, "colsample_bylevel": 0.7, "colsample_bynode": 0.6}
RATES = {name: {name: 0.55} for name in ALL_RATES} | {"all": ALL_RATES}
EXACT, HIST = {"tree_method": "exact"}, {"tree_method": "hist", "max_bin": 32}
MULTICLASS = {"objective": "multi:softprob", "max_depth": 3}
INTERACTIONS = {"interaction_constraints": "[[0,1,2,3],[3,4,5,6,7,8]]"}
CONFIGURATIONS = {
    "exact": EXACT,
    "exact, pruned": EXACT | {"gamma": 6, "min_child_weight": 20},
    "exact, multiclass": EXACT | MULTICLASS,
    "exact, interactions": EXACT | INTERACTIONS,
    "exact, threads": EXACT | {"n_jobs": 2},
    "hist": HIST,
    "hist, small siblings": HIST | {"min_child_weight": 20, "max_depth": 6, "gamma": 2},
    "hist, max_leaves": HIST | {"max_leaves": 6},
    "hist, lossguide": HIST | {"grow_policy": "lossguide"},
    "hist, lossguide, max_leaves": HIST | {"grow_policy": "lossguide", "max_leaves": 7, "max_depth": 0},
    "hist, binary": HIST | {"objective": "binary:logistic"},
    "hist, multiclass": HIST | MULTICLASS,
    "hist, interactions": HIST | INTERACTIONS,
    "hist, categories": HIST | {"feature_types": list("qqqqqqqcc"), "max_cat_to_onehot": 4},
    "hist, threads": HIST | {"n_jobs": 2},
}
CASES = [  # XGBoost's `exact` rejects colsample_bynode.
    (configuration, rates)
    for configuration in CONFIGURATIONS
    for rates in RATES
    if configuration.startswith("hist") or rates != "colsample_bynode"
]

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="std::shuffle depends on the platform")


def train_both_models(configuration, rates, seed):
    """Return the run, and XGBoost's trees."""
    settings = {"objective": "reg:squarederror", "max_depth": 4, "min_child_weight": 3, "random_state": seed}
    settings |= CONFIGURATIONS[configuration] | RATES[rates]
    if settings["tree_method"] == "exact":
        settings.pop("colsample_bynode", None)
    X, y = make_noisy_data(300, 9, missing_fraction=0.1 * (seed % 2), seed=seed)
    if feature_types := settings.pop("feature_types", None):
        X[:, 7:] = np.random.default_rng(seed).integers(0, [3, 8], (len(y), 2))
        y = y + np.sin(5 * X[:, 7:]).sum(axis=1)
    y = make_target(settings["objective"], y)
    class_count = {"num_class": 3} if settings["objective"] == "multi:softprob" else {}
    booster, _ = train_xgboost(X, y, {"n_jobs": 1} | settings | class_count, 4, feature_types=feature_types)
    run = xgb_edu.train(
        X,
        y,
        n_estimators=4,
        release=RELEASE,
        feature_types=feature_types,
        enable_categorical=True,
        **settings,
    )
    return run, [read_tree(tree, run.params) for tree in read_json_trees(booster)]


def count_identical_trees(run, xgboost_trees):
    return sum(
        all(comparison.status is MatchStatus.MATCH for comparison in compare_nodes(*trees))
        for trees in zip(run.trees, xgboost_trees, strict=True)
    )


@requires_linux
@pytest.mark.parametrize(("configuration", "rates"), CASES)
def test_sampled_trees_match_xgboost(configuration, rates, monkeypatch):
    monkeypatch.setattr("xgb_edu.engine.threads.MIN_PARALLEL_CELL_COUNT", 0)
    identical_model_count = 0
    for seed in SEEDS:
        run, xgboost_trees = train_both_models(configuration, rates, seed)
        if count_identical_trees(run, xgboost_trees) == len(run.trees):
            identical_model_count += 1
        else:  # Only a tie may cause a difference.
            statuses = {tree.status for tree in compare_trees(run, xgboost_trees)}
            assert statuses - {MatchStatus.MATCH} and MatchStatus.MISMATCH not in statuses, seed
    assert identical_model_count >= len(SEEDS) / 2


@requires_linux
def test_sampled_predictions_match_the_scikit_learn_interface():
    X, y = make_noisy_data(600, 9)
    settings = HIST | ALL_RATES | {"n_estimators": 8, "max_depth": 3, "random_state": 7}
    expected = xgboost.XGBRegressor(**settings, n_jobs=1).fit(X, y).predict(X)
    np.testing.assert_allclose(
        xgb_edu.train(X, y, release=RELEASE, **settings).predict(X), expected, atol=1e-5
    )


@pytest.mark.parametrize("rates", RATES)
def test_comparison_detects_another_seed(rates):
    X, y = make_noisy_data(300, 9)
    run, other_run = (
        xgb_edu.train(X, y, n_estimators=3, random_state=seed, **HIST, **RATES[rates]) for seed in (0, 1)
    )
    assert {tree.status for tree in compare_trees(run, run.trees)} == {MatchStatus.MATCH}
    assert {tree.status for tree in compare_trees(run, other_run.trees)} == {MatchStatus.MISMATCH}


@pytest.mark.parametrize("seed", SEEDS)
def test_stream_equals_numpy_mersenne_twister(seed):
    stream, expected = create_stream(seed), np.random.RandomState(seed).randint(0, 2**32, 1500, np.uint32)
    assert [draw_word(stream) for _ in expected] == expected.tolist()


@pytest.mark.parametrize(
    ("releases", "method", "expected_rows", "expected_features"),
    [
        ("3.2", "exact", "5 6 7 8 9 11 / 1 2 3 9 11", "1 3 4 7 8 / 1 4 5 6 8"),
        ("3.3 3.4 3.5", "exact", "5 6 7 8 9 11 / 0 2 4 6 8", "1 3 4 7 8 / 1 4 5 6 8"),
        ("3.3 3.4 3.5", "hist", "0 1 2 3 4 5 11 / 0 1 3 4 5 6 10", "1 3 4 7 8 / 1 4 5 6 8"),
        ("3.2", "hist", "0 1 3 4 5 6 10 / 0 1 2 3 4 5 6 7 9", "3 5 7 8 9 / 0 4 5 8 9"),
    ],
)
def test_first_two_trees_have_the_draws_recorded_from_xgboost(
    releases, method, expected_rows, expected_features
):
    def format_draws(get_draw):
        return " / ".join(" ".join(map(str, get_draw(tree))) for tree in (0, 1))

    X, y = make_noisy_data(12, 10)
    for release in releases.split():
        settings = {"n_estimators": 2, "tree_method": method, "release": release, "random_state": 0}
        assert format_draws(xgb_edu.train(X, y, subsample=0.5, **settings).drawn_rows) == expected_rows
        assert (
            format_draws(xgb_edu.train(X, y, colsample_bytree=0.5, **settings).drawn_features)
            == expected_features
        )
