"""Sampling, threads, early stopping, importance, forced splits and custom losses."""

import threading
from collections import Counter

import numpy as np
import pytest
import xgboost

import xgb_edu
from tests.engine.xgboost_oracle import RELEASE, assert_same_model, make_noisy_data, make_target
from xgb_edu.engine.importance import IMPORTANCE_TYPES
from xgb_edu.engine.losses import SquaredError

METHODS = pytest.mark.parametrize("method", ["exact", "hist"])
X, y = make_noisy_data(n_features=8)
HALF_SAMPLING = dict.fromkeys(["subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode"], 0.5)
DOSAGE = {
    "X": [[10], [20], [25], [35]],
    "y": [-10, 7, 8, -7],
    "n_estimators": 1,
    "base_score": 0.5,
    "reg_lambda": 0,
    "max_depth": 2,
}


def list_nodes(run):
    return [[node._replace(feature_gains=None) for node in tree.nodes.values()] for tree in run.trees]


def test_sampled_tree_matches_xgboost_on_the_sample():
    settings = {"n_estimators": 1, "base_score": 0, "max_depth": 3}
    X_complete = np.nan_to_num(X)
    run = xgb_edu.train(X_complete, y, subsample=0.6, colsample_bytree=0.5, **settings)
    rows, features = run.drawn_rows(0), run.drawn_features(0)
    assert 55 < len(rows) < 90 and len(features) == 4
    subset_run, _ = assert_same_model(X_complete[np.ix_(rows, features)], y[rows], **settings)
    np.testing.assert_array_equal(run.margins[1, :, 0], subset_run.predict(X_complete[:, features]))


@METHODS
@pytest.mark.parametrize("policy", ["depthwise", "lossguide"])
def test_node_uses_best_sampled_feature(method, policy):
    run = xgb_edu.train(
        X,
        y,
        n_estimators=3,
        max_depth=3,
        tree_method=method,
        grow_policy=policy,
        **HALF_SAMPLING | {"colsample_bytree": 0.99},
    )
    for index, tree in enumerate(run.trees):
        assert len(run.drawn_features(index)) == 7
        assert tree[""].n_rows == len(run.drawn_rows(index))
        features_by_level = {}
        for node in tree.splits:
            (feature,) = run.drawn_features(index, node.path)
            sweep = run.sweep(index, node.path, feature)
            assert node.split == sweep.get_split(feature, sweep.best)
            assert np.flatnonzero(~np.isnan(node.feature_gains)).tolist() == [feature]
            features_by_level.setdefault(len(node.path), set()).add(feature)
        assert all(
            len(level_features) <= 3 and level_features <= set(run.drawn_features(index))
            for level_features in features_by_level.values()
        )


def test_samples_are_determined_by_the_seed():
    def list_samples(**overrides):
        run = xgb_edu.train(X, y, n_estimators=6, **HALF_SAMPLING | overrides)
        return [
            (run.drawn_rows(tree_index).tolist(), run.drawn_features(tree_index, "").tolist())
            for tree_index in range(6)
        ]

    assert list_samples() == list_samples() != list_samples(random_state=1)
    assert list_samples()[0] != list_samples()[1]


@METHODS
def test_sample_has_at_least_one_row_and_feature(method):
    run = xgb_edu.train(X, y, n_estimators=2, tree_method=method, **dict.fromkeys(HALF_SAMPLING, 1e-9))
    assert len(run.drawn_rows(1)) == len(run.drawn_features(1, "")) == 1


@METHODS
def test_threads_partition_features_and_build_identical_trees(method):
    features, target = make_noisy_data(n_rows=25_000, n_features=16)
    data = features + np.random.default_rng(0).random(features.shape) / 10, target
    settings = {"n_estimators": 2, "max_depth": 3, "colsample_bytree": 0.75, "tree_method": method}
    settings["max_bin"] = 4096  # a scan of few bins does not use a second thread
    scanned_features, barrier = [], threading.Barrier(2)

    def around_scan(job):
        if job.tree == 0 and job.paths == ("",):
            barrier.wait(timeout=60)  # passes only if two jobs run concurrently
            scanned_features.extend(job.features)
        job.run()

    run = xgb_edu.train(*data, n_jobs=2, around_scan=around_scan, **settings)
    assert Counter(scanned_features) == dict.fromkeys(run.drawn_features(0).tolist(), 1)
    assert (
        list_nodes(run)
        == list_nodes(xgb_edu.train(*data, **settings))
        == list_nodes(xgb_edu.train(*data, n_jobs=5, **settings))
    )
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("scan")]


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic", "multi:softprob"])
@pytest.mark.parametrize("stopping_rounds", [1, 4])
def test_early_stopping_matches_xgboost(objective, stopping_rounds):
    target = make_target(objective, y)
    rows, held_out = (X[:80], target[:80]), (X[80:], target[80:])
    run = xgb_edu.train(
        *rows, eval_set=held_out, objective=objective, early_stopping_rounds=stopping_rounds, release=RELEASE
    )
    settings = {"objective": objective, "tree_method": "exact", "nthread": 1}
    settings |= {"num_class": 3} if run.n_outputs > 1 else {}
    matrix = xgboost.DMatrix(*held_out, nthread=1)
    booster = xgboost.train(
        settings,
        xgboost.DMatrix(*rows, nthread=1),
        100,
        evals=[(matrix, "held_out")],
        early_stopping_rounds=stopping_rounds,
        verbose_eval=False,
    )
    assert run.best_round == booster.best_iteration + 1
    assert run.n_rounds == booster.num_boosted_rounds() == run.best_round + stopping_rounds
    np.testing.assert_allclose(run.predict(held_out[0]), booster.predict(matrix), atol=1e-5)


@METHODS
@pytest.mark.parametrize("objective", ["reg:squarederror", "multi:softprob"])
def test_importance_matches_xgboost(objective, method):
    X_with_constant = np.column_stack([X, np.ones(len(y))])
    settings = {"objective": objective, "tree_method": method, "n_estimators": 5, "gamma": 0.7}
    run, booster = assert_same_model(X_with_constant, make_target(objective, y), **settings)
    for kind in IMPORTANCE_TYPES:
        expected = booster.get_score(importance_type=kind)
        assert run.importance(kind) == pytest.approx([expected.get(f"f{i}", 0) for i in range(9)], rel=1e-5)
    assert not xgb_edu.train(X, y, n_estimators=1, gamma=1e9).importance("gain").any()


def test_forced_split_has_computed_gain_and_is_not_pruned():
    run = xgb_edu.train(**DOSAGE, gamma=1000, forced={(0, ""): (0, 21)})
    root = run.node(0, "")
    assert root.forced and root.split == (0, 21, True, 4) and root.best.threshold == 15
    assert [leaf.path for leaf in run.trees[0].leaves] == ["L", "R"]
    assert run.forced == {(0, ""): (0, 21)} and not run.unapplied
    assert run.predict([[10], [35]]) == pytest.approx([0.5 - 0.3 * 2, 0.5])


@METHODS
def test_forced_split_may_have_negative_gain(method):
    run = xgb_edu.train(
        **DOSAGE | {"reg_lambda": 1, "max_depth": 3}, tree_method=method, forced={(0, "RL"): (0, 25)}
    )
    assert run.node(0, "RL").split.gain == pytest.approx(6.5**2 / 2 + 7.5**2 / 2 - 14**2 / 3)
    assert len(run.trees[0].leaves) == 4


@METHODS
def test_forcing_greedy_splits_builds_identical_trees(method):
    settings = {"n_estimators": 2, "max_depth": 4, "tree_method": method, "subsample": 0.8}
    greedy_run = xgb_edu.train(X, y, **settings)
    forced = {
        (tree_index, node.path): (node.split.feature, node.split.threshold)
        for tree_index, tree in enumerate(greedy_run.trees)
        for node in tree.splits
    }
    run = xgb_edu.train(X, y, forced=forced, **settings)
    assert all(
        run.node(*address).forced and run.node(*address).split == greedy_run.node(*address).split
        for address in forced
    )


@pytest.mark.parametrize(
    ("address", "threshold", "overrides", "reason"),
    [
        ((3, ""), 21, {}, "tree does not exist"),
        ((0, "LL"), 21, {}, "node does not exist"),
        ((0, "RL"), 21, {}, "max_depth"),
        ((0, ""), 99, {}, "one side empty"),
        ((0, "L"), 10, {}, "one side empty"),
        ((0, ""), 15, {"min_child_weight": 2}, "min_child_weight"),
        ((0, "R"), 21, {"max_leaves": 2}, "max_leaves"),
        ((0, ""), 15, {"tree_method": "hist", "max_bin": 2}, "inside a bin"),
    ],
)
def test_unapplied_forced_split_reports_reason(address, threshold, overrides, reason):
    run = xgb_edu.train(**DOSAGE | overrides, forced={address: (0, threshold)})
    assert reason in run.unapplied[address]
    assert list_nodes(run) == list_nodes(xgb_edu.train(**DOSAGE | overrides))


def test_unsampled_feature_cannot_be_forced():
    settings = {"n_estimators": 1, "colsample_bytree": 0.5}
    feature = min(set(range(8)) - set(xgb_edu.train(X, y, **settings).drawn_features(0)))
    assert "not drawn" in xgb_edu.train(X, y, forced={(0, ""): (feature, 0)}, **settings).unapplied[0, ""]


class ScaledLoss(SquaredError):
    name = "scaled"

    def __init__(self, g_factor, h_factor):
        self.factors = g_factor, h_factor

    def gradients(self, y, margin):
        g, h = super().gradients(y, margin)
        return g.astype(float) * self.factors[0], h * self.factors[1]


def test_custom_loss_matches_equivalent_objective():
    run = xgb_edu.train(X, y, n_estimators=3, loss=ScaledLoss(2, 2))
    assert list_nodes(run) == list_nodes(xgb_edu.train(X, y, n_estimators=3, objective="reg:textbook"))


@METHODS
@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (ScaledLoss(1, 1e-3), "diverged in tree .*reg_lambda"),
        (ScaledLoss(1e30, 1), "in tree 1: a leaf or a gain overflowed"),
        (ScaledLoss(np.nan, 1), "in round 1: g overflowed or is undefined"),
        (ScaledLoss(1, np.inf), "in round 1: h overflowed"),
        (ScaledLoss(1, np.ones(2)), "shape"),
    ],
)
def test_divergence_raises_descriptive_error(loss, message, method):
    with pytest.raises(ValueError, match=message):
        xgb_edu.train(X, y, loss=loss, reg_lambda=0, min_child_weight=0, tree_method=method)


@METHODS
@pytest.mark.parametrize(("min_child_weight", "is_split"), [(2, True), (2.001, False)])
def test_node_is_searched_down_to_twice_min_child_weight(method, min_child_weight, is_split):
    rows, target = [[1], [2], [3], [4]], [0, 0, 9, 9]
    root = xgb_edu.train(rows, target, min_child_weight=min_child_weight, tree_method=method).node(0, "")
    assert root.stop == (None if is_split else "min_child_weight")
