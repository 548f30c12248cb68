"""Bins, the histogram method, and the order in which a tree grows."""

import json

import numpy as np
import pytest
from sklearn import datasets as sklearn_datasets

import xgb_edu
from tests.engine.xgboost_oracle import (
    CLASS_COUNTS,
    assert_same_model,
    insert_missing_values,
    make_noisy_data,
    make_target,
    make_tied_data,
    sample_settings,
)
from xgb_edu.engine.node import Stop

HIST = {"tree_method": "hist"}
POLICIES = ["depthwise", "lossguide"]


def list_splits(run):
    return [[(node.path, node.split) for node in tree.splits] for tree in run.trees]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("missing_fraction", [0, 0.15])
@pytest.mark.parametrize(
    ("name", "objective"),
    [("wine", "multi:softprob"), ("breast_cancer", "binary:logistic"), ("diabetes", "reg:squarederror")],
)
def test_sklearn_datasets_match_xgboost(name, objective, missing_fraction, policy):
    rng = np.random.default_rng(4)
    X, y = getattr(sklearn_datasets, f"load_{name}")(return_X_y=True)
    X = insert_missing_values(X, missing_fraction, rng)
    for settings in (
        {},
        {"max_bin": 16, "max_leaves": 7, "max_depth": 0},
        sample_settings(rng) | {"max_leaves": 5},
    ):
        assert_same_model(X, y, objective=objective, n_estimators=10, grow_policy=policy, **HIST, **settings)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("objective", CLASS_COUNTS)
def test_tied_gains_match_xgboost(objective, policy):
    rng = np.random.default_rng(5)
    for _ in range(30):
        settings = sample_settings(rng) | {"max_leaves": int(rng.choice([0, 1, 3, 6]))}
        X, y = make_tied_data(objective, rng)
        assert_same_model(X, y, objective=objective, n_estimators=4, grow_policy=policy, **HIST, **settings)


def test_lossguide_node_order_matches_xgboost():
    run, booster = assert_same_model(
        *make_noisy_data(), n_estimators=3, grow_policy="lossguide", max_leaves=9, **HIST
    )
    models = run.to_xgboost(), json.loads(booster.save_raw("json"))
    actual, expected = (
        [tree["left_children"] for tree in model["learner"]["gradient_booster"]["model"]["trees"]]
        for model in models
    )
    assert actual == expected


def test_constant_and_missing_columns_match_xgboost():
    X, y = make_noisy_data()
    X = np.column_stack([np.full(len(y), np.nan), np.ones(len(y)), np.where(y > 1, 1, np.nan), X])
    assert_same_model(X, y, n_estimators=3, **HIST)


@pytest.mark.parametrize("sentinels", [(-np.inf, np.inf), (-1.1, 1.1)])
def test_sentinels_are_made_finite_and_beyond_the_data(sentinels):
    X, y = make_noisy_data()
    run = xgb_edu.train(X, y, n_estimators=1, cuts=[[sentinels[0], -1, 0, 1, sentinels[1]]] * 5, **HIST)
    bins = run.histogram(0, "", 0)
    assert np.isfinite(bins.edges).all() and bins.edges[1:-1].tolist() == [-1, 0, 1]
    assert bins.counts.sum() == (~np.isnan(X[:, 0])).sum()


@pytest.mark.parametrize("method", ["exact", "hist"])
def test_histogram_equals_row_sums(method):
    X, y = make_noisy_data()
    run = xgb_edu.train(
        X,
        make_target("binary:logistic", y),
        objective="binary:logistic",
        n_estimators=2,
        max_bin=6,
        subsample=0.8,
        tree_method=method,
    )
    bins, rows = run.histogram(1, "L", 1), run.rows(1, "L")
    values = run.train.X[rows, 1]
    assert len(bins.counts) == 6
    for weights, actual, missing_sum in zip(
        (*run.gradients(1), np.ones(len(y))),
        (bins.G, bins.H, bins.counts),
        (bins.G_missing, bins.H_missing, bins.count_missing),
        strict=True,
    ):
        is_present, weights = ~np.isnan(values), weights[rows].astype(float)
        assert actual == pytest.approx(
            np.histogram(values[is_present], bins.edges, weights=weights[is_present])[0]
        )
        assert missing_sum == pytest.approx(weights[~is_present].sum())


def test_gamma_stops_hist_at_the_root_of_xor_but_not_exact():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10 + [[0, 0]], [0, 1, 1, 0] * 10 + [0]
    exact, hist = (
        xgb_edu.train(X, y, n_estimators=1, gamma=1, tree_method=method).trees[0]
        for method in ("exact", "hist")
    )
    assert len(exact.leaves) == 4
    assert hist[""].stop is Stop.GAMMA and 0 < hist[""].best.gain < 1


@pytest.mark.parametrize("method", ["exact", "hist"])
def test_lossguide_splits_pending_node_with_largest_gain(method):
    settings = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 12, "tree_method": method}
    tree = xgb_edu.train(*make_noisy_data(), n_estimators=1, **settings).trees[0]
    assert len(tree.leaves) == 12 and any(leaf.stop is Stop.MAX_LEAVES for leaf in tree.leaves)
    pending_paths = {""}
    for path, node in tree.nodes.items():
        pending_nodes = tree.waiting(path)
        assert (
            pending_nodes[0] is node
            and {pending_node.path for pending_node in pending_nodes} == pending_paths
        )
        pending_paths.remove(path)
        if node.stop is None:
            assert node.split.gain == max(pending_node.best.gain for pending_node in pending_nodes)
            pending_paths |= {path + "L", path + "R"}


@pytest.mark.parametrize("method", ["exact", "hist"])
def test_policies_differ_only_in_order_without_max_leaves(method):
    runs = [
        xgb_edu.train(*make_noisy_data(), n_estimators=3, gamma=1, grow_policy=policy, tree_method=method)
        for policy in POLICIES
    ]
    level_wise, leaf_wise = map(list_splits, runs)
    assert level_wise != leaf_wise
    assert list(map(sorted, level_wise)) == list(map(sorted, leaf_wise))
