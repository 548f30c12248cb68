"""Train XGBoost and the engine on the same data, and compare their trees node by node."""

import numpy as np
import xgboost

import xgb_edu
from xgb_edu.engine.params import Params
from xgb_edu.engine.releases import find_release
from xgb_edu.interop.comparison import MatchStatus, compare_nodes, compare_trees
from xgb_edu.interop.installed import read_json_trees, read_tree, train_xgboost

# The engine rounds as versions 3.2 and 3.3 do. Later ones differ in the last digit of a gain, which can break a tie.
HAS_SAME_ROUNDING = xgboost.__version__.startswith(("3.2.", "3.3."))
RELEASE = find_release(xgboost.__version__)
CLASS_COUNTS = {"reg:squarederror": 0, "reg:textbook": 0, "binary:logistic": 2, "multi:softprob": 3}


def train_reference_model(X, y, **settings):
    """Return XGBoost's booster and its training matrix."""
    settings = {"tree_method": "exact", "objective": "reg:squarederror", "nthread": 1, "seed": 0} | settings
    rounds = settings.pop("n_estimators")
    if settings["objective"] == "multi:softprob":
        settings["num_class"] = int(max(y)) + 1
    if settings["objective"] == "reg:textbook":  # g and h are doubled, which halves every penalty's effect
        penalties = {"reg_lambda": 1, "reg_alpha": 0, "gamma": 0, "min_child_weight": 1}
        settings |= {name: settings.get(name, default) / 2 for name, default in penalties.items()}
        settings["objective"] = "reg:squarederror"
    return train_xgboost(X, y, settings, rounds)


def read_cuts(matrix):
    starts, values = matrix.get_quantile_cut()
    return np.split(values, starts[1:-1].astype(int))


def assert_same_tree(tree, xgboost_tree, scale=1):
    """Assert that every node matches exactly. The ties that `compare_trees` tolerates fail here."""
    scaled_fields = {
        name: [scale * value for value in xgboost_tree[name]] for name in ("sum_hessian", "loss_changes")
    }
    comparisons = list(compare_nodes(tree, read_tree(xgboost_tree | scaled_fields, Params())))
    assert [comparison for comparison in comparisons if comparison.status is not MatchStatus.MATCH] == []
    assert len(comparisons) == len(tree.reachable_nodes)


def assert_same_model(X, y, **settings):
    """Assert that both boosters build the same trees. Return the run and XGBoost's booster."""
    booster, matrix = train_reference_model(X, y, **settings)
    run = xgb_edu.train(X, y, **settings, release=RELEASE)
    if not HAS_SAME_ROUNDING and run.loss.name != "reg:textbook":
        statuses = {
            tree.status
            for tree in compare_trees(
                run, [read_tree(json_tree, run.params) for json_tree in read_json_trees(booster)]
            )
        }
        assert MatchStatus.MISMATCH not in statuses
        if statuses != {MatchStatus.MATCH}:
            return run, booster
    for tree, xgboost_tree in zip(run.trees, read_json_trees(booster), strict=True):
        assert_same_tree(tree, xgboost_tree, scale=2 if run.loss.name == "reg:textbook" else 1)
    np.testing.assert_allclose(run.predict(X), booster.predict(matrix), rtol=1e-5, atol=1e-5)
    return run, booster


def insert_missing_values(X, fraction, rng):
    return np.where(rng.random(X.shape) < fraction, np.nan, X)


def make_random_target(objective, n_rows, rng):
    if not CLASS_COUNTS[objective]:
        return rng.integers(-5, 6, n_rows).astype(float)
    return rng.permutation(np.arange(n_rows) % CLASS_COUNTS[objective])


def make_tied_data(objective, rng):
    """Return a few rows of small integers, which produce many equal gains."""
    X = rng.integers(0, 5, (rng.integers(8, 31), rng.integers(1, 5))).astype(float)
    return insert_missing_values(X, rng.choice([0, 0.2]), rng), make_random_target(objective, len(X), rng)


def sample_settings(rng):
    options = {
        "max_depth": [1, 2, 3, 4, 6],
        "learning_rate": [0.1, 0.3, 0.7],
        "reg_lambda": [0, 0.3, 1, 5],
        "reg_alpha": [0, 0, 0.2, 1],
        "gamma": [0, 0, 0.1, 1.5],
        "min_child_weight": [0, 0, 0.5, 1, 3],
    }
    return {name: values[rng.integers(len(values))] for name, values in options.items()}


def make_noisy_data(n_rows=120, n_features=5, missing_fraction=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features)).round(1)
    y = 2 * X[:, 0] + X[:, 1] * X[:, -1] + rng.normal(size=n_rows)
    return insert_missing_values(X, missing_fraction, rng), y


def make_target(objective, y):
    """Return `y` for regression, or `y` binned into classes of equal size."""
    class_count = CLASS_COUNTS[objective]
    return np.digitize(y, np.quantile(y, np.arange(1, class_count) / class_count)) if class_count else y
