"""A small run for each option, and XGBoost trained with the same settings."""

import numpy as np

import xgb_edu
from xgb_edu.interop import installed

_rng = np.random.default_rng(1)
X = np.column_stack([_rng.integers(0, 20, (120, 2)), _rng.integers(0, 7, 120)]).astype(float)
POSITIVE_TARGET = np.exp(np.sin(X / [3, 4, 0.5]).sum(axis=1) / 2 + _rng.normal(0, 0.2, 120))
WEIGHTS = _rng.integers(1, 9, 120) / 3
CATEGORICAL_SETTINGS = {"enable_categorical": True, "feature_types": ["q", "q", "c"], "max_cat_to_onehot": 2}
SETTINGS_BY_CASE = {
    "softmax": {"objective": "multi:softprob", "y": np.digitize(POSITIVE_TARGET, [0.8, 1.4])},
    "poisson": {"objective": "count:poisson", "y": POSITIVE_TARGET.round()},
    "gamma": {"objective": "reg:gamma"},
    "tweedie": {"objective": "reg:tweedie", "tweedie_variance_power": 1.2},
    "shares": {"objective": "reg:logistic", "y": POSITIVE_TARGET / (1 + POSITIVE_TARGET)},
    "huber": {"objective": "reg:pseudohubererror", "huber_slope": 2},
    "weights": {"sample_weight": WEIGHTS},
    "weighted textbook": {"objective": "reg:textbook", "sample_weight": WEIGHTS},
    "scaled": {"objective": "binary:logistic", "y": 1 * (POSITIVE_TARGET > 1.4), "scale_pos_weight": 3},
    "clipped": {"max_delta_step": 0.3},
    "constraints": {"monotone_constraints": "(1,-1)", "interaction_constraints": "[[0,1],[2]]"},
    "categories": CATEGORICAL_SETTINGS
    | {"tree_method": "hist", "max_cat_threshold": 3, "sample_weight": WEIGHTS},
    "categories under exact": CATEGORICAL_SETTINGS,
}


def train_case(name, **overrides):
    return xgb_edu.train(
        X, **{"y": POSITIVE_TARGET, "n_estimators": 4, "max_depth": 3} | SETTINGS_BY_CASE[name] | overrides
    )


def train_reference_booster(run, **overrides):
    return installed.train_xgboost_from_run(run, run.n_rounds, **overrides)[0]
