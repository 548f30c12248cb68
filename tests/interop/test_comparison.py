"""The tree comparison tolerates rounding differences only."""

import pytest

import xgb_edu
from tests.interop.oracle import train_reference_booster
from xgb_edu.analysis import train_lesson
from xgb_edu.data import builtin
from xgb_edu.interop import installed
from xgb_edu.interop.comparison import MatchStatus, compare_trees


def compute_statuses(run, json_trees):
    return [
        tree.status
        for tree in compare_trees(run, [installed.read_tree(tree, run.params) for tree in json_trees])
    ]


@pytest.mark.parametrize(
    ("field", "node_id", "corrupt_value"),
    [
        ("split_conditions", 0, lambda threshold: threshold + 0.5),
        ("split_conditions", -1, lambda leaf: leaf * 1.01),
        ("split_indices", 0, lambda feature: 1 - feature),
        ("default_left", 0, lambda side: 1 - side),
        ("loss_changes", 0, lambda gain: gain / 2),
        ("sum_hessian", 1, lambda cover: cover + 1),
        ("left_children", 1, lambda _: -1),
    ],
)
def test_corrupted_tree_is_a_mismatch(field, node_id, corrupt_value):
    run = train_lesson(builtin.load("moons"), {"n_estimators": 2}).run
    json_trees = installed.read_json_trees(train_reference_booster(run))
    json_trees[1][field][node_id] = corrupt_value(json_trees[1][field][node_id])
    assert compute_statuses(run, json_trees) == [MatchStatus.MATCH, MatchStatus.MISMATCH]


@pytest.mark.parametrize(
    ("perturbation", "expected_status"),
    [(0, MatchStatus.MISMATCH), (2e-6, MatchStatus.NEAR_TIE), (0.01, MatchStatus.MISMATCH)],
)
def test_different_split_is_a_near_tie_only_within_rounding(perturbation, expected_status):
    """Without the perturbation, the outer thresholds have equal gains and the tie-break selects 3.5."""
    X, y = [[1], [2], [3], [4]], [1, 0, 0, 1 + perturbation]
    settings = {
        "n_estimators": 3,
        "max_depth": 1,
        "reg_lambda": 0,
        "release": "3.2",
    }  # identical gain rounding
    run, forced_run = (
        xgb_edu.train(X, y, **settings),
        xgb_edu.train(X, y, forced={(0, ""): (0, 1.5)}, **settings),
    )
    assert [tree.status for tree in compare_trees(run, forced_run.trees)] == [
        expected_status,
        MatchStatus.MATCH,
        MatchStatus.MATCH,
    ]


def test_different_threshold_with_same_partition_is_equivalent():
    run = train_lesson(builtin.load("dosage_regression"), {"n_estimators": 1}).run
    json_trees = installed.read_json_trees(train_reference_booster(run))
    json_trees[0]["split_conditions"][0] += 1
    json_trees[0]["loss_changes"][0] *= 1 + 1e-6
    assert compute_statuses(run, json_trees) == [MatchStatus.EQUIVALENT]


@pytest.mark.parametrize(("engine_factor", "xgboost_factor"), [(1 + 1e-6, 1 - 1e-6), (1 - 1e-6, 1 + 1e-6)])
def test_gain_within_rounding_of_gamma_is_a_near_tie(engine_factor, xgboost_factor):
    dataset, stump = builtin.load("dosage_regression"), {"n_estimators": 1, "max_depth": 1}
    gain = train_lesson(dataset, stump).run.node(0, "").split.gain
    run = train_lesson(dataset, stump | {"gamma": gain * engine_factor}).run
    assert compute_statuses(
        run, installed.read_json_trees(train_reference_booster(run, gamma=gain * xgboost_factor))
    ) == [MatchStatus.NEAR_TIE]
