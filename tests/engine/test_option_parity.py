"""Weights, clipping, constraints, categories and further objectives, against the installed XGBoost."""

import numpy as np
import pytest
import xgboost

import xgb_edu
from tests.engine.xgboost_oracle import RELEASE, make_noisy_data, make_target, sample_settings
from xgb_edu.interop.comparison import MatchStatus, compare_trees
from xgb_edu.interop.installed import read_json_trees, read_tree

BASIC_OBJECTIVES = ("reg:squarederror", "binary:logistic", "multi:softprob")
TARGET_FACTORIES = {
    "count:poisson": lambda y, rng: rng.poisson(np.exp(y / 3)),
    "reg:gamma": lambda y, rng: rng.gamma(2, np.exp(y / 3)),
    "reg:tweedie": lambda y, rng: rng.gamma(2, np.exp(y / 3)) * (rng.random(len(y)) < 0.7),
    "reg:logistic": lambda y, rng: 1 / (1 + np.exp(-y)),
    "reg:pseudohubererror": lambda y, rng: y,
}
OPTION_FACTORIES = {
    "weights": lambda rng, row_count: {"sample_weight": rng.integers(1, 9, row_count) / 3},
    "scale_pos_weight": lambda rng, row_count: {
        "scale_pos_weight": rng.choice([0.4, 3]),
        "objective": "binary:logistic",
    },
    "max_delta_step": lambda rng, row_count: {"max_delta_step": rng.choice([0.2, 0.7, 2])},
    "monotone": lambda rng, row_count: {"monotone_constraints": tuple(rng.integers(-1, 2, 3).tolist())},
    "interaction": lambda rng, row_count: {
        "interaction_constraints": ["[[0,1],[2,3,4]]", "[[0,4],[0,1,3]]"][rng.integers(2)]
    },
    "categories": lambda rng, row_count: {
        "tree_method": "hist",
        "enable_categorical": True,
        "feature_types": ["q", "q", "q", "c", "c"],
        "max_cat_to_onehot": int(rng.choice([1, 4, 20])),
        "max_cat_threshold": int(rng.choice([4, 64])),
    },
    "count:poisson": lambda rng, row_count: {"objective": "count:poisson"},
    "reg:gamma": lambda rng, row_count: {"objective": "reg:gamma"},
    "reg:tweedie": lambda rng, row_count: {
        "objective": "reg:tweedie",
        "tweedie_variance_power": rng.choice([1.2, 1.5]),
    },
    "reg:logistic": lambda rng, row_count: {"objective": "reg:logistic"},
    "reg:pseudohubererror": lambda rng, row_count: {
        "objective": "reg:pseudohubererror",
        "huber_slope": rng.choice([2.0, 5]),
    },
}
OPTION_COMBINATIONS = (
    "weights+scale_pos_weight+monotone+max_delta_step",
    "weights+categories+interaction+reg:tweedie",
    "weights+count:poisson+monotone+categories",
)


def train_both_models(names, seed):
    rng = np.random.default_rng(seed)
    X, y = make_noisy_data(150, 5, missing_fraction=[0, 0.1][seed % 2], seed=seed)
    settings = sample_settings(rng) | {
        "objective": BASIC_OBJECTIVES[seed % 3],
        "tree_method": ["exact", "hist"][seed // 2 % 2],
    }
    settings["reg_lambda"] = max(settings["reg_lambda"], 0.3)
    for name in names.split("+"):
        settings |= OPTION_FACTORIES[name](rng, len(y))
    if "feature_types" in settings:
        X[:, 3:] = np.where(np.isnan(X[:, 3:]), np.nan, rng.integers(0, [3, 12], (len(y), 2)))
        y = y + np.sin(np.nan_to_num(X[:, 3:]) * 5).sum(axis=1)
    objective = settings["objective"]
    y = TARGET_FACTORIES[objective](y, rng) if objective in TARGET_FACTORIES else make_target(objective, y)
    xgboost_params = {
        name: value
        for name, value in settings.items()
        if name not in ("sample_weight", "feature_types", "enable_categorical")
    }
    matrix = xgboost.DMatrix(
        X,
        y,
        weight=settings.get("sample_weight"),
        feature_types=settings.get("feature_types"),
        enable_categorical=True,
        nthread=1,
    )
    booster = xgboost.train(
        xgboost_params | {"nthread": 1} | ({"num_class": 3} if objective == "multi:softprob" else {}),
        matrix,
        10,
    )
    return xgb_edu.train(X, y, n_estimators=10, release=RELEASE, **settings), booster, matrix, X


@pytest.mark.parametrize("names", [*OPTION_FACTORIES, *OPTION_COMBINATIONS])
def test_at_least_300_trees_match_xgboost(names):
    all_statuses, identical_model_count = [], 0
    for seed in range(32):
        run, booster, matrix, X = train_both_models(names, seed)
        comparisons = compare_trees(run, [read_tree(tree, run.params) for tree in read_json_trees(booster)])
        statuses = [tree.status for tree in comparisons]
        assert MatchStatus.MISMATCH not in statuses, (seed, statuses.index(MatchStatus.MISMATCH), run.params)
        # After rounding has decided a tie differently, `compare_trees` regrows each tree from XGBoost's margins.
        if set(statuses) == {MatchStatus.MATCH} and all(
            comparison.engine_tree is tree for comparison, tree in zip(comparisons, run.trees, strict=True)
        ):
            identical_model_count += 1
            np.testing.assert_allclose(run.predict(X), booster.predict(matrix), rtol=1e-4, atol=1e-5)
        all_statuses += statuses
    assert (
        all_statuses.count(MatchStatus.MATCH) >= max(300, 0.9 * len(all_statuses))
        and identical_model_count >= 20
    )
