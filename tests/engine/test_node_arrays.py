"""Trees as arrays: the workspace's capacity, the conversion to and from nodes, and prediction."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import xgb_edu
from tests.engine.xgboost_oracle import assert_same_model, make_noisy_data, make_target
from xgb_edu.engine import tree_builder
from xgb_edu.engine.errors import InputError
from xgb_edu.engine.node import CategorySet
from xgb_edu.engine.node_array import decode_nodes, encode_nodes
from xgb_edu.engine.prediction import BLOCK_SIZE, Forest

CODE_COUNT = 19
X, Y = make_noisy_data(200, 5)
X[:, 3] = np.where(np.isnan(X[:, 3]), np.nan, np.arange(len(Y)) % CODE_COUNT)
Y = Y + 2 * np.sin(5 * np.nan_to_num(X[:, 3]))
CATEGORIES = {"enable_categorical": True, "feature_types": list("qqqcq"), "max_cat_to_onehot": 4}
SETTINGS_BY_CASE = {
    "pruned": {"tree_method": "exact", "gamma": 8},
    "single leaf": {"tree_method": "exact", "gamma": 1e6},
    "lossguide": {"tree_method": "hist", "max_bin": 8, "grow_policy": "lossguide", "max_leaves": 14},
    "categories": CATEGORIES | {"tree_method": "hist"},
    "pruned categories": CATEGORIES | {"tree_method": "exact", "gamma": 8},
    "one-hot": CATEGORIES | {"tree_method": "exact", "max_cat_to_onehot": 32},
    "sampled, 3.2": {"tree_method": "hist", "subsample": 0.7, "colsample_bynode": 0.6, "release": "3.2"},
    "sampled, 3.5": {"tree_method": "exact", "subsample": 0.7, "colsample_bylevel": 0.6, "release": "3.5"},
    "forced": {"tree_method": "exact", "forced": {(0, ""): (1, 0.25), (0, "L"): (2, 0.0, "right")}},
    "multiclass": {"objective": "multi:softprob", "y": make_target("multi:softprob", Y)},
}


def train_case(name):
    return xgb_edu.train(X, **{"y": Y, "n_estimators": 3, "max_depth": 5} | SETTINGS_BY_CASE[name])


def describe_nodes(nodes):
    """Return the nodes as a comparable list, with each category set's codes and without per-feature arrays."""
    return [
        (
            node._replace(feature_gains=None, feature_mask=None),
            getattr(node.best and node.best.threshold, "codes", None),
        )
        for node in nodes.values()
    ]


def find_leaf_value(tree, row):
    path = ""
    while not tree[path].is_leaf:
        feature, threshold, missing_left, _ = tree[path].split
        if math.isnan(row[feature]):
            goes_left = missing_left
        elif isinstance(threshold, CategorySet):
            goes_left = row[feature] not in threshold.codes
        else:
            goes_left = row[feature] < threshold
        path += "L" if goes_left else "R"
    return tree[path].value


@pytest.mark.parametrize("name", SETTINGS_BY_CASE)
def test_regrown_workspace_builds_the_same_trees(name, monkeypatch):
    expected_run, capacities, create_workspace = train_case(name), [], tree_builder.create_workspace

    def record_capacity(*arguments):
        capacities.append(arguments[-1])
        return create_workspace(*arguments)

    monkeypatch.setattr(tree_builder, "INITIAL_WORKSPACE_BYTES", 1)
    monkeypatch.setattr(tree_builder, "create_workspace", record_capacity)
    run = train_case(name)
    assert len(set(capacities)) > 1
    assert_array_equal(run.margins, expected_run.margins)
    for tree, expected_tree in zip(run.trees, expected_run.trees, strict=True):
        assert describe_nodes(tree.nodes) == describe_nodes(expected_tree.nodes)
        assert_array_equal(tree.arrays.feature_gains, expected_tree.arrays.feature_gains)
        assert_array_equal(tree.arrays.feature_masks, expected_tree.arrays.feature_masks)


def test_bin_indices_beyond_16_bits_match_xgboost():
    features = np.random.default_rng(0).normal(size=(1000, 67))
    target = np.sign(features[:, -1]) + features[:, 0] / 2
    run, _ = assert_same_model(
        features, target, tree_method="hist", max_bin=1024, n_estimators=2, max_depth=2
    )
    assert run.columns.starts[run.node(0, "").split.feature] > 2**16


@pytest.mark.parametrize("name", [name for name in SETTINGS_BY_CASE if name != "forced"])
def test_encoded_nodes_decode_to_the_same_nodes(name):
    for tree in train_case(name).trees:
        arrays = encode_nodes(tree.nodes)
        assert describe_nodes(decode_nodes(arrays)) == describe_nodes(tree.nodes)
        for field in ("parent", "left", "depth", "decision_index"):
            assert_array_equal(arrays.nodes[field], tree.arrays.nodes[field])


def test_encoded_nodes_hold_the_forced_split():
    tree = train_case("forced").trees[0]
    nodes = decode_nodes(encode_nodes(tree.nodes))
    assert tree[""].split != tree[""].best
    assert [nodes[node.path].split for node in tree.splits] == [node.split for node in tree.splits]


@pytest.mark.parametrize("name", SETTINGS_BY_CASE)
def test_forest_equals_a_walk_over_the_nodes(name):
    run, rng = train_case(name), np.random.default_rng(1)
    assert any(tree.pruned_paths for tree in run.trees) == ("gamma" in SETTINGS_BY_CASE[name])
    rows = rng.permuted(X, axis=0)[: 2 * BLOCK_SIZE + 1].astype(np.float32)
    rows[::4, 3] = np.resize([-1, 2.5, CODE_COUNT, 24, 1e9], len(rows[::4]))  # unknown codes
    for row, node in zip(rows[1::4], run.trees[0].splits, strict=False):
        row[node.split.feature] = node.split.threshold
    expected = np.tile(run.base_margin, (len(rows), 1))
    forests = [
        Forest([tree.arrays for tree in run.trees]),
        Forest([encode_nodes(tree.nodes) for tree in run.trees]),
    ]
    for index, tree in enumerate(run.trees):
        expected[:, index % run.n_outputs] += np.float32(
            [find_leaf_value(tree, row) for row in rows.tolist()]
        )
        for forest in forests:
            assert_array_equal(forest.predict_margins(rows, run.base_margin, index + 1), expected)


def test_forest_rejects_rows_with_too_few_features():
    with pytest.raises(InputError, match="X has 2 features"):
        train_case("categories").trees[0].predict(X[:, :2])


@pytest.mark.parametrize("method", ["exact", "hist"])
def test_stump_without_allowed_features_is_a_leaf(method):
    run = xgb_edu.train([[1], [2], [3]], [1, 2, 9], n_estimators=1, tree_method=method)
    nodes = tree_builder.build_stump(run.ground(0), np.arange(3), np.arange(0), run.params.root_params)
    assert [node.stop for node in nodes.values()] == ["no threshold"]
