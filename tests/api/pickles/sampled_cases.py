"""Runs with sampling or native categories, and the values that are recomputed at each of their nodes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import xgb_edu
from xgb_edu import Run
from xgb_edu.analysis.what_if import find_breakpoints, regrow_node

from .cases import to_builtins

_rng = np.random.default_rng(0)
X = _rng.integers(0, [9, 9, 12, 12, 3, 7], (48, 6)).astype(float)
Y = np.sin(X).sum(axis=1) + _rng.normal(0, 0.3, len(X))
X[::7, 1] = X[3::9, 5] = np.nan
_HIST = {"tree_method": "hist", "max_bin": 6}
_CATEGORIES = {"enable_categorical": True, "feature_types": list("qqqqcc"), "max_cat_to_onehot": 4}
_train_run = partial(
    xgb_edu.train, X, y=Y, n_estimators=2, max_depth=3, tree_method="exact", release="3.2", random_state=5
)

SAMPLED_CASES: dict[str, Callable[[], Run]] = {
    "rows": partial(_train_run, subsample=0.6, gamma=1.5),
    "levels": partial(_train_run, colsample_bytree=0.9, colsample_bylevel=0.5),
    "nodes": partial(_train_run, colsample_bynode=0.6, interaction_constraints="[[0,1,2],[2,3,4,5]]"),
    "lossguide": partial(
        _train_run,
        **_HIST,
        grow_policy="lossguide",
        max_leaves=5,
        colsample_bylevel=0.7,
        colsample_bynode=0.5,
    ),
    "multiclass": partial(
        _train_run, y=np.digitize(Y, [0, 1.5]), objective="multi:softprob", max_depth=1, subsample=0.7
    ),
    "hist_categories": partial(_train_run, **_HIST, **_CATEGORIES),
    "sampled_categories": partial(_train_run, **_HIST, **_CATEGORIES, subsample=0.8, colsample_bynode=0.6),
}


def record_node_values(run: Run) -> dict[str, Any]:
    """Return the samples of every tree and node, and the sweeps and what-ifs of every split."""
    values: dict[str, Any] = {"predict": run.predict(X)}
    for index, tree in enumerate(run.trees):
        values[f"{index}"] = [run.drawn_rows(index), run.drawn_features(index)]
        for path, node in tree.nodes.items():
            features = run.drawn_features(index, path).tolist()
            values[f"{index}.{path}"] = node_values = {"rows": run.rows(index, path), "features": features}
            if node.stop is None:
                sweeps = [run.sweep(index, path, feature) for feature in features]
                regrown_node = regrow_node(run, index, path, reg_lambda=9, gamma=0.5).node(index, path)
                node_values |= {
                    "sweeps": [[sweep.threshold, sweep.G_left, sweep.gain] for sweep in sweeps],
                    "what_if": [regrown_node.weight, regrown_node.best, regrown_node.stop],
                }
        if tree.splits:
            features = run.drawn_features(index, "").tolist()
            values[f"{index}.breakpoints"] = find_breakpoints(run, index, "", features)
    return to_builtins(values)
