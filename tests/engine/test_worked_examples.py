"""Four rows each, to check on paper.

The examples are those of StatQuest's XGBoost Part 1 and Part 2. The trees are what XGBoost 3.2.0 builds.
"""

import pytest

import xgb_edu

COMMON_SETTINGS = {"n_estimators": 1, "max_depth": 2, "base_score": 0.5, "reg_lambda": 0}
REGRESSION = COMMON_SETTINGS | {"X": [[10], [20], [25], [35]], "y": [-10, 7, 8, -7]}
CLASSIFICATION = COMMON_SETTINGS | {
    "X": [[2], [8], [12], [18]],
    "y": [0, 1, 1, 0],
    "objective": "binary:logistic",
    "min_child_weight": 0,
}

# A split is (threshold, missing goes left, gain, H), and a leaf is (value, H).
CASES = [
    (
        REGRESSION,
        {},
        {
            "": (15.0, True, 120.333336, 4.0),
            "L": (-3.15, 1.0),
            "R": (30.0, True, 140.166672, 3.0),
            "RL": (2.1, 2.0),
            "RR": (-2.25, 1.0),
        },
        [-2.65, 2.6, 2.6, -1.75],
    ),
    (
        REGRESSION,
        {"gamma": 130},
        {
            "": (15.0, True, 120.333336, 4.0),
            "L": (-3.15, 1.0),
            "R": (30.0, True, 140.166672, 3.0),
            "RL": (2.1, 2.0),
            "RR": (-2.25, 1.0),
        },
        [-2.65, 2.6, 2.6, -1.75],
    ),
    (REGRESSION, {"gamma": 150}, {"": (-0.3, 4.0)}, [0.2, 0.2, 0.2, 0.2]),
    (
        REGRESSION,
        {"reg_lambda": 1},
        {
            "": (15.0, True, 62.487499, 4.0),
            "L": (-1.575, 1.0),
            "R": (30.0, True, 82.895836, 3.0),
            "RL": (1.4, 2.0),
            "RR": (-1.125, 1.0),
        },
        [-1.075, 1.9, 1.9, -0.625],
    ),
    (REGRESSION, {"reg_lambda": 1, "gamma": 130}, {"": (-0.24, 4.0)}, [0.26, 0.26, 0.26, 0.26]),
    (
        REGRESSION,
        {"tree_method": "hist"},
        {
            "": (20.0, False, 120.333336, 4.0),
            "L": (-3.15, 1.0),
            "R": (35.0, False, 140.166672, 3.0),
            "RL": (2.1, 2.0),
            "RR": (-2.25, 1.0),
        },
        [-2.65, 2.6, 2.6, -1.75],
    ),
    (REGRESSION, {"tree_method": "hist", "gamma": 130}, {"": (-0.3, 4.0)}, [0.2, 0.2, 0.2, 0.2]),
    (
        REGRESSION,
        {"base_score": None},
        {
            "": (15.0, True, 120.333336, 4.0),
            "L": (-2.85, 1.0),
            "R": (30.0, True, 140.166672, 3.0),
            "RL": (2.4, 2.0),
            "RR": (-1.95, 1.0),
        },
        [-3.35, 1.9, 1.9, -2.45],
    ),
    (
        CLASSIFICATION,
        {},
        {
            "": (15.0, True, 1.333333, 1.0),
            "L": (5.0, True, 2.666667, 0.75),
            "LL": (-0.6, 0.25),
            "LR": (0.6, 0.5),
            "R": (-0.6, 0.25),
        },
        [0.354344, 0.645656, 0.645656, 0.354344],
    ),
    (
        CLASSIFICATION,
        {"gamma": 2},
        {
            "": (15.0, True, 1.333333, 1.0),
            "L": (5.0, True, 2.666667, 0.75),
            "LL": (-0.6, 0.25),
            "LR": (0.6, 0.5),
            "R": (-0.6, 0.25),
        },
        [0.354344, 0.645656, 0.645656, 0.354344],
    ),
    (CLASSIFICATION, {"gamma": 3}, {"": (0.0, 1.0)}, [0.5, 0.5, 0.5, 0.5]),
    (
        CLASSIFICATION,
        {"reg_lambda": 1},
        {
            "": (15.0, True, 0.342857, 1.0),
            "L": (5.0, True, 0.72381, 0.75),
            "LL": (-0.12, 0.25),
            "LR": (0.2, 0.5),
            "R": (-0.12, 0.25),
        },
        [0.470036, 0.549834, 0.549834, 0.470036],
    ),
    (CLASSIFICATION, {"min_child_weight": 1}, {"": (0.0, 1.0)}, [0.5, 0.5, 0.5, 0.5]),
    (
        CLASSIFICATION,
        {"tree_method": "hist"},
        {
            "": (8.0, False, 1.333333, 1.0),
            "L": (-0.6, 0.25),
            "R": (18.0, False, 2.666667, 0.75),
            "RL": (0.6, 0.5),
            "RR": (-0.6, 0.25),
        },
        [0.354344, 0.645656, 0.645656, 0.354344],
    ),
]


@pytest.mark.parametrize(("example", "overrides", "nodes", "predictions"), CASES)
def test_trees_and_predictions_match_published_example(example, overrides, nodes, predictions):
    run = xgb_edu.train(**example | overrides)
    assert {node.path for node in run.trees[0].reachable_nodes} == set(nodes)
    for node in run.trees[0].reachable_nodes:
        values = (
            (node.value,)
            if node.is_leaf
            else (node.split.threshold, node.split.missing_left, node.split.gain)
        )
        assert pytest.approx(nodes[node.path], rel=1e-6, abs=1e-6) == (*values, node.H)
    assert run.predict(example["X"]) == pytest.approx(predictions, abs=1e-6)


@pytest.mark.parametrize(
    ("example", "path", "gains"),
    [
        (REGRESSION, "", {15: 120.333336, 22.5: 4, 30: 56.333332}),
        (REGRESSION, "R", {22.5: 28.166668, 30: 140.166672}),
        (CLASSIFICATION, "", {5: 1.333333, 10: 0, 15: 1.333333}),
        (CLASSIFICATION, "L", {5: 2.666667, 10: 0.666667}),
    ],
)
def test_candidate_gains_match_published_example(example, path, gains):
    sweep = xgb_edu.train(**example).sweep(0, path, 0)
    assert sweep.threshold.tolist() == list(gains)
    assert sweep.gain == pytest.approx(list(gains.values()), rel=1e-6, abs=1e-6)


def test_leaf_weight_excludes_learning_rate():
    tree = xgb_edu.train(**REGRESSION).trees[0]
    assert tree[""].score == 4
    assert [leaf.weight for leaf in tree.leaves] == [-10.5, 7, -7.5]


def test_pruning_is_bottom_up_and_retains_pruned_nodes():
    tree = xgb_edu.train(**REGRESSION, gamma=150).trees[0]
    assert tree.pruned_paths == ("R", "")
    assert list(tree.nodes) == ["", "L", "R", "RL", "RR"]
