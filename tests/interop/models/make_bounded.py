"""Save models with reg_alpha and a bound on T*. Run it under XGBoost 3.2, whose gain then differs."""

import gzip
import json
from pathlib import Path

import numpy as np

BOUNDED_MODELS_PATH = Path(__file__).parent / "bounded-3.2.json.gz"
PENALTIES = {"eta": 0.3, "lambda": 1, "alpha": 2}
BOUNDED_CASES = {
    "poisson": PENALTIES | {"objective": "count:poisson"},
    "poisson, other penalties": {"objective": "count:poisson", "eta": 0.073, "lambda": 12.5, "alpha": 0.15},
    "poisson, depth 2": PENALTIES | {"objective": "count:poisson", "lambda": 0, "max_depth": 2},
    "max_delta_step": PENALTIES | {"max_delta_step": 1.5},
    "inactive max_delta_step": PENALTIES | {"max_delta_step": 100},
    "monotone": PENALTIES | {"monotone_constraints": "(0,1)"},
}


def make_count_data():
    rng = np.random.RandomState(0)  # RandomState's stream is stable across NumPy releases.
    X = rng.normal(size=(300, 2)).round(1)
    return X, rng.poisson(np.exp(X[:, 0] / 2 + np.sin(3 * X[:, 1])))


if __name__ == "__main__":
    import xgboost

    matrix = xgboost.DMatrix(*make_count_data())
    models = {
        case: xgboost.train({"max_depth": 4} | params, matrix, 6).save_raw("json").decode()
        for case, params in BOUNDED_CASES.items()
    }
    BOUNDED_MODELS_PATH.write_bytes(gzip.compress(json.dumps(models).encode(), mtime=0))
