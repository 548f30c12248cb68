"""Save small models with the installed XGBoost. Run it once under each release: `python tests/interop/models/make.py`."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd

MODELS_DIRECTORY = Path(__file__).parent
CASES = {
    "weights": {"objective": "binary:logistic", "scale_pos_weight": 2, "alpha": 0.3},
    "categories": {"objective": "multi:softprob", "num_class": 3, "max_cat_to_onehot": 2},
    "constraints": {"objective": "count:poisson", "monotone_constraints": "(0,1)"},
    "pruned": {"tree_method": "exact", "gamma": 3},
    "sampling": {"subsample": 0.6},
    "early stopping": {"eta": 0.9},
}


def make_training_data(case):
    rng = np.random.RandomState(0)  # RandomState's stream is stable across NumPy releases.
    X = pd.DataFrame(rng.normal(size=(300, 2)).round(1), columns=["a", "b"])
    town, noise, weights = (
        rng.randint(5, size=300),
        rng.normal(size=300),
        rng.uniform(1, 2, 300).round(2),
    )
    y = (X.a + np.sin(3 * X.b) + town % 2 + noise).round(3).to_numpy()
    X.loc[::9, "a"] = np.nan
    if case == "categories":
        X["town"] = pd.Categorical.from_codes(town, list("edcba"))
    y = {"weights": (y > 0) * 1, "categories": np.digitize(y, [0, 1]), "constraints": np.abs(y).round()}.get(
        case, y
    )
    return X, y, weights if case == "weights" else None


if __name__ == "__main__":
    import xgboost

    fixtures = {}
    for case, settings in CASES.items():
        X, y, weights = make_training_data(case)
        matrix = xgboost.DMatrix(X, y, weight=weights, enable_categorical=True)
        early_stopping_arguments = (
            {"evals": [(xgboost.DMatrix(X, y[::-1]), "other")], "early_stopping_rounds": 2}
            if "early" in case
            else {}
        )
        booster = xgboost.train(
            {"eta": 0.4, "lambda": 2, "max_depth": 3} | settings,
            matrix,
            6,
            verbose_eval=False,
            **early_stopping_arguments,
        )
        fixtures[case] = {
            "model": booster.save_raw("json").decode(),
            "predictions": booster.predict(matrix)[:20].tolist(),
        }
    (MODELS_DIRECTORY / f"{xgboost.__version__}.json.gz").write_bytes(
        gzip.compress(json.dumps(fixtures).encode(), mtime=0)
    )
